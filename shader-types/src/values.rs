//! A material's uniforms by name, for tools that have no generated Rust: editors, panels and the command line.

use crate::{BindingKind, Field, FieldError, Material, Setting};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A value for every field of every uniform of one material. It serves all of the material's variants.
#[derive(Clone, Debug)]
pub struct Values {
    material: Arc<Material>,
    set: BTreeMap<String, Vec<f64>>,
}

impl Values {
    /// Every field at its [initial value](Field::initial).
    pub fn new(material: &Arc<Material>) -> Self {
        Self { material: material.clone(), set: BTreeMap::new() }
    }

    /// The material whose [fields](Material::fields) these are.
    pub fn material(&self) -> &Arc<Material> {
        &self.material
    }

    /// The numbers of a field, named as for [`Material::field`].
    pub fn get(&self, name: &str) -> Result<Vec<f64>, FieldError> {
        Ok(self.value(self.material.field(name)?))
    }

    /// Checks `values` against the field's type and range, and keeps them.
    pub fn set(&mut self, name: &str, values: &[f64]) -> Result<(), FieldError> {
        let field = self.material.field(name)?;
        field.check_all(values)?;
        self.set.insert(field.name.clone(), values.to_vec());
        Ok(())
    }

    /// Like [`set`](Self::set), but passes over switches and overrides, which the compiler has dealt with.
    pub fn apply(&mut self, setting: &Setting) -> Result<(), FieldError> {
        if self.material.build_names().any(|name| name == setting.name) {
            return Ok(());
        }
        self.set(&setting.name, &setting.values)
    }

    /// The bytes of the uniform with this index in [`bindings`](crate::MaterialData::bindings), as the variant with this index reads them.
    /// Empty if that is not a uniform.
    pub fn binding_bytes(&self, binding: u32, variant: u32) -> Vec<u8> {
        match self.material.bindings.get(binding as usize).map(|binding| (binding.kind, &binding.fields)) {
            Some((BindingKind::Uniform { size }, fields)) => self.bytes(size, fields, variant),
            _ => Vec::new(),
        }
    }

    /// The same for an index into [`immediates`](crate::MaterialData::immediates).
    pub fn immediate_bytes(&self, block: u32, variant: u32) -> Vec<u8> {
        let block = self.material.immediates.get(block as usize);
        block.map(|block| self.bytes(block.size, &block.fields, variant)).unwrap_or_default()
    }

    fn value(&self, field: &Field) -> Vec<f64> {
        let set = self.set.get(&field.name).filter(|values| values.len() == field.count());
        set.cloned().unwrap_or_else(|| field.initial())
    }

    fn bytes(&self, size: u32, fields: &[Field], variant: u32) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        for field in fields.iter().filter(|field| field.variants.contains(&variant)) {
            field.store(&mut bytes, &self.value(field));
        }
        bytes
    }
}

impl Material {
    /// The fields of every uniform and `var<immediate>`.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let bound = self.bindings.iter().flat_map(|binding| &binding.fields);
        bound.chain(self.immediates.iter().flat_map(|block| &block.fields))
    }

    /// The field with this full name, or the only one with this [short name](Field::short_name).
    pub fn field(&self, name: &str) -> Result<&Field, FieldError> {
        if let Some(field) = self.fields().find(|field| field.name == name) {
            return Ok(field);
        }
        let mut matches: Vec<_> = self.fields().filter(|field| field.short_name() == name).collect();
        matches.dedup_by_key(|field| &field.name);
        match matches[..] {
            [field] => Ok(field),
            [first, second, ..] => {
                Err(FieldError::Ambiguous { name: name.into(), first: first.name.clone(), second: second.name.clone() })
            }
            [] => {
                let fields = self.fields().flat_map(|field| [field.name.as_str(), field.short_name()]);
                let nearest = nearest(name, fields.chain(self.build_names())).map(str::to_owned);
                Err(FieldError::Unknown { material: self.name.clone(), name: name.into(), nearest })
            }
        }
    }

    /// Whether `name` is one of its switches, overrides or fields.
    #[doc(hidden)]
    pub fn has_setting(&self, name: &str) -> bool {
        self.build_names().any(|known| known == name) || !matches!(self.field(name), Err(FieldError::Unknown { .. }))
    }

    /// The names of its switches and overrides.
    #[doc(hidden)]
    pub fn build_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.switches.iter().map(|switch| &switch.name).chain(&self.overrides).map(String::as_str)
    }
}

/// The known name that `name` is most likely a slip for.
#[doc(hidden)]
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&name, &known.to_lowercase()), known));
    scored.filter(|&(score, _)| score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

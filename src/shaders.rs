//! The run-time half of the Rust that `tercet_shader_compiler::Build` generates.

use crate::reflect::{FieldError, Target, embedded, nearest};
use crate::{BACKENDS, Field, Material, Packed, Shader};
use glam::{IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use std::sync::{Arc, OnceLock};

/// Includes the modules that `Build` generated in this crate's build script: one for each material.
///
/// Give it the name of the build, if the build was given one. Only the code for the enabled backends is embedded.
#[macro_export]
macro_rules! include_shaders {
    () => {
        $crate::include_shaders!("shaders");
    };
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! embed_material {
    ($stem:literal: $($target:literal)*) => {
        $crate::generated::Embedded::new(
            $crate::embed_material!($stem, "reflection"),
            [$($crate::embed_material!($stem, $target)),*],
            $crate::embed_material!($stem, "recipe"),
        )
    };
    ($stem:literal, $part:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $stem, ".", $part, ".bin"))
    };
}

/// A material's parameters by name, for editors. Each generated `@material` struct has it.
///
/// A name is a member's own, as in `gloss` or `lights[1].color`, and may start with the variable's, as in `oil.gloss`.
pub trait Parameters {
    /// Each parameter's name, type, docs, range and place.
    fn fields(&self) -> Vec<&'static Field>;
    /// A parameter's numbers: by element, then column, then row.
    fn get(&self, name: &str) -> Result<Vec<f64>, FieldError>;
    /// Checks `values` against the parameter's type and range, and keeps them.
    fn set(&mut self, name: &str, values: &[f64]) -> Result<(), FieldError>;
}

/// What generated code provides for [`Parameters`].
pub trait Reflected: Copy {
    /// The name of the `@material` variable.
    const VARIABLE: &'static str;
    /// The material that declares it.
    fn material() -> &'static Material;
    /// Visits each number in the order of the fields, but for those that are baked.
    fn each(&mut self, visit: &mut dyn FnMut(&mut f64));
}

impl<T: Reflected> Parameters for T {
    fn fields(&self) -> Vec<&'static Field> {
        fields(T::material(), T::VARIABLE)
    }

    fn get(&self, name: &str) -> Result<Vec<f64>, FieldError> {
        let (field, start) = find(T::material(), T::VARIABLE, name)?;
        if field.baked {
            return Ok(field.initial());
        }
        let mut all = Vec::new();
        { *self }.each(&mut |number| all.push(*number));
        Ok(all[start..][..field.count()].to_vec())
    }

    fn set(&mut self, name: &str, values: &[f64]) -> Result<(), FieldError> {
        let (field, start) = find(T::material(), T::VARIABLE, name)?;
        field.check_all(values)?;
        let mut new = std::iter::repeat_n(None, start).chain(values.iter().copied().map(Some));
        self.each(&mut |number| *number = new.next().flatten().unwrap_or(*number));
        Ok(())
    }
}

fn fields(material: &'static Material, variable: &str) -> Vec<&'static Field> {
    material.fields().filter(|field| field.parameter && field.name.split('.').next() == Some(variable)).collect()
}

/// The field, and how many numbers [`Reflected::each`] visits before its first.
fn find(material: &'static Material, variable: &str, name: &str) -> Result<(&'static Field, usize), FieldError> {
    let fields = fields(material, variable);
    let own_name = |field: &&'static Field| &field.name[variable.len() + 1..];
    let Some(index) = fields.iter().position(|field| own_name(field) == name || field.name == name) else {
        let nearest = nearest(name, fields.iter().map(own_name)).map(str::to_owned);
        return Err(FieldError::Unknown { material: material.name.clone(), name: name.into(), nearest });
    };
    Ok((fields[index], fields[..index].iter().filter(|field| !field.baked).map(|field| field.count()).sum()))
}

/// A value made of numbers.
pub trait Numbers {
    /// Visits each, and keeps what `visit` leaves.
    fn each(&mut self, visit: &mut dyn FnMut(&mut f64));
}

macro_rules! numbers {
    (scalars $($type:ty),*) => {$(
        impl Numbers for $type {
            fn each(&mut self, visit: &mut dyn FnMut(&mut f64)) {
                let mut number = f64::from(*self);
                visit(&mut number);
                *self = number as $type;
            }
        }
    )*};
    (arrays $($type:ty),*) => {$(
        impl Numbers for $type {
            fn each(&mut self, visit: &mut dyn FnMut(&mut f64)) {
                self.as_mut().each(visit);
            }
        }
    )*};
}

numbers!(scalars f32, i32, u32);
numbers!(arrays Vec2, Vec3, Vec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Mat2, Mat3, Mat4);

impl Numbers for bool {
    fn each(&mut self, visit: &mut dyn FnMut(&mut f64)) {
        let mut number = f64::from(*self);
        visit(&mut number);
        *self = number != 0.0;
    }
}

impl<T: Numbers, const N: usize> Numbers for [T; N] {
    fn each(&mut self, visit: &mut dyn FnMut(&mut f64)) {
        self.iter_mut().for_each(|element| element.each(visit));
    }
}

/// Writes `value` to `bytes[START..END]`. It does not compile unless the Rust type fills just what WGSL gives it.
#[inline(always)]
pub fn put<const START: usize, const END: usize, T: Packed>(bytes: &mut [u8], value: &T) {
    const { assert!(START.is_multiple_of(4) && START + T::SIZE == END, "the Rust type does not match WGSL's layout") };
    value.pack(&mut bytes[START..END]);
}

/// The name of the variant with these switches, which are sorted.
pub fn variant_name(switches: &[(&str, bool)]) -> String {
    let on: Vec<_> = switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect();
    if on.is_empty() { "default".into() } else { on.join("+") }
}

/// Any variant will do to make a group from.
pub fn first_variant(material: &Arc<Material>) -> Shader {
    material.shaders().next().expect("a material has a variant")
}

/// A material's code for each of [`Target::ALL`].
type CodeParts = [&'static [u8]; Target::ALL.len()];

/// A material in the program's own bytes, decoded on first use.
pub struct Embedded {
    reflection: &'static [u8],
    code: CodeParts,
    #[cfg_attr(not(feature = "hot-reload"), expect(dead_code))]
    recipe: &'static [u8],
    material: OnceLock<Arc<Material>>,
}

impl Embedded {
    /// This runs at compile time, so what it drops never reaches the program.
    pub const fn new(reflection: &'static [u8], mut code: CodeParts, recipe: &'static [u8]) -> Self {
        let mut index = 0;
        while index < code.len() {
            if !NEEDED_TARGETS[index] {
                code[index] = &[];
            }
            index += 1;
        }
        let recipe = if cfg!(feature = "hot-reload") { recipe } else { &[] };
        Self { reflection, code, recipe, material: OnceLock::new() }
    }

    /// The material.
    pub fn get(&self) -> &Arc<Material> {
        self.material.get_or_init(|| {
            let Some(material) = embedded::join(self.reflection, &self.code) else {
                panic!("tercet and tercet-shader-compiler must be one version")
            };
            let material = Arc::new(material);
            #[cfg(feature = "hot-reload")]
            crate::hot_reload::register(&material, self.recipe);
            material
        })
    }
}

/// For each of [`Target::ALL`], whether a backend of this program runs it, or a target that shares its text.
const NEEDED_TARGETS: [bool; Target::ALL.len()] = {
    let mut needed = [false; Target::ALL.len()];
    let mut backends = BACKENDS;
    while let [backend, other_backends @ ..] = backends {
        let mut targets = backend.targets();
        while let [target, other_targets @ ..] = targets {
            needed[*target as usize] = true;
            if let Some(base) = target.base() {
                needed[base as usize] = true;
            }
            targets = other_targets;
        }
        backends = other_backends;
    }
    needed
};

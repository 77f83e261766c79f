//! A compiled material as one file, which a program can load without the compiler.
//!
//! The file is [`MAGIC`], the version and the CRC-32 of the rest as little-endian `u32`s, then CBOR as `material.cddl`
//! lays down.

mod cbor;
mod consistency;
mod v1;
mod v2;
mod v3;

use crate::{Material, MaterialData};
use std::sync::Arc;

const MAGIC: [u8; 8] = *b"\x89TERCET\n";
const VERSION: u32 = 4;
/// Each turns one version's body into the next one's, from version 1 on.
const MIGRATIONS: [fn(&mut ciborium::Value) -> Option<()>; VERSION as usize - 1] =
    [v1::migrate, v2::migrate, v3::migrate];

/// Why bytes are not a [`Material`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AssetError {
    /// They are some other kind of file.
    #[error("this is not a compiled Tercet material")]
    NotAMaterial,
    /// They were written in this version of the format, which this release does not read.
    #[error(
        "the material has format version {0}, and this program reads versions 1 to {VERSION}; compile it again, or update Tercet"
    )]
    Version(u32),
    /// They were cut short or changed.
    #[error("the material is damaged: {0}")]
    Damaged(String),
}

impl Material {
    /// The material as the contents of a file, with the code of every target that it has.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        ciborium::into_writer(self, &mut body).expect("CBOR can hold any material, and a vector any bytes");
        seal(&body)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) or `tercet compile --asset` wrote.
    ///
    /// Damage is detected, but the code inside goes to the driver as it is: load only files that you would trust as
    /// part of the program.
    pub fn from_bytes(bytes: &[u8]) -> Result<Arc<Self>, AssetError> {
        let damaged = |cause: &str| AssetError::Damaged(cause.into());
        let word = |bytes| <[u8]>::split_first_chunk(bytes).map(|(word, rest)| (u32::from_le_bytes(*word), rest));
        let rest = bytes.strip_prefix(&MAGIC).ok_or(AssetError::NotAMaterial)?;
        let (version, rest) = word(rest).ok_or_else(|| damaged("it is cut short"))?;
        if !(1..=VERSION).contains(&version) {
            return Err(AssetError::Version(version));
        }
        let (checksum, body) = word(rest).ok_or_else(|| damaged("it is cut short"))?;
        if checksum != crc32fast::hash(body) {
            return Err(damaged("its checksum does not match, so it was cut short or changed"));
        }
        let data: MaterialData = if version == VERSION {
            ciborium::from_reader(body).map_err(|error| damaged(&error.to_string()))?
        } else {
            let mut value = ciborium::from_reader(body).map_err(|error| damaged(&error.to_string()))?;
            for migrate in &MIGRATIONS[version as usize - 1..] {
                migrate(&mut value).ok_or_else(|| damaged("it lacks a part that its version has"))?;
            }
            value.deserialized().map_err(|error| damaged(&error.to_string()))?
        };
        Self::try_from(data).map(Arc::new)
    }
}

fn seal(body: &[u8]) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(body).to_le_bytes(), body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::Output;
    use crate::glsl::{Glsl, UniformArray};
    use crate::{Binding, BindingKind, Block, EntryPoint, Field, Target, Values, Variant};
    use proptest::prelude::*;

    const HEADER_BYTES: usize = 16;

    fn material() -> Material {
        let field = Field {
            name: "u.tint".into(),
            rows: 2,
            columns: 1,
            elements: 1,
            offsets: vec![8, 12],
            variants: vec![0],
            ..Field::default()
        };
        let binding = Binding { kind: BindingKind::Uniform { size: 16 }, fields: vec![field], ..Binding::default() };
        let entry_points = vec![EntryPoint { bindings: vec![0], ..EntryPoint::default() }];
        Material(MaterialData {
            bindings: vec![binding],
            variants: vec![Variant { entry_points, ..Variant::default() }],
            ..MaterialData::default()
        })
    }

    #[test]
    fn a_material_comes_back_whole() {
        assert_eq!(*Material::from_bytes(&material().to_bytes()).unwrap(), material());
    }

    #[test]
    fn each_kind_of_wrong_file_is_named() {
        let mut bytes = material().to_bytes();
        assert_eq!(Material::from_bytes(b"@fragment fn main() {}"), Err(AssetError::NotAMaterial));
        for length in MAGIC.len()..bytes.len() {
            assert!(matches!(Material::from_bytes(&bytes[..length]), Err(AssetError::Damaged(_))), "cut to {length}");
        }
        bytes[MAGIC.len()] = 5;
        assert_eq!(Material::from_bytes(&bytes), Err(AssetError::Version(5)));
    }

    #[test]
    fn sizes_that_would_exhaust_memory_are_refused() {
        let edits: [fn(&mut Binding); 4] = [
            |binding| binding.kind = BindingKind::Uniform { size: u32::MAX },
            |binding| binding.fields[0].rows = u32::MAX,
            |binding| binding.fields[0].columns = u32::MAX,
            |binding| binding.fields[0].elements = u32::MAX,
        ];
        for edit in edits {
            let mut edited = material();
            edit(&mut edited.0.bindings[0]);
            assert!(matches!(Material::from_bytes(&edited.to_bytes()), Err(AssetError::Damaged(_))), "{edited:?}");
        }
    }

    #[test]
    fn glsl_cannot_be_fed_more_immediates_than_their_block_has() {
        let opens = |length| {
            let glsl = Glsl { immediates: Some(UniformArray { name: "rows".into(), length }), ..Glsl::default() };
            let mut edited = material();
            edited.0.immediates.push(Block { size: 20, ..Block::default() });
            let entry = &mut edited.0.variants[0].entry_points[0];
            entry.immediates = Some(0);
            entry.code.insert(Target::Glsl300, Output::Glsl(Box::new(glsl)));
            Material::from_bytes(&edited.to_bytes()).is_ok()
        };
        assert_eq!([2, 3, u32::MAX].map(opens), [true, false, false]);
    }

    proptest! {
        #[test]
        fn any_changed_byte_is_noticed(at: prop::sample::Index, change in 1..=255u8) {
            let mut bytes = material().to_bytes();
            *at.get_mut(&mut bytes) ^= change;
            prop_assert!(Material::from_bytes(&bytes).is_err());
        }

        #[test]
        fn changes_under_a_right_checksum_give_an_error_or_a_usable_material(changes: Vec<(prop::sample::Index, u8)>) {
            let mut body = material().to_bytes().split_off(HEADER_BYTES);
            changes.iter().take(2).for_each(|(at, byte)| *at.get_mut(&mut body) = *byte);
            if let Ok(material) = Material::from_bytes(&seal(&body)) {
                prop_assert!(material.shaders().next().is_some());
                Values::new(&material).binding_bytes(0, 0);
            }
        }
    }
}

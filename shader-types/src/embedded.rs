//! How a build hands a material to the program that it is part of. Both ends are one version, so it is not stable.
#![doc(hidden)]

use crate::Material;

/// The interface, then the code of each of [`Target::ALL`](crate::Target::ALL), so that a program can leave some out.
pub fn split(material: &Material) -> Result<[Vec<u8>; 6], postcard::Error> {
    use postcard::to_allocvec as encode;
    let mut interface = material.clone();
    let code = std::mem::take(&mut interface.code);
    Ok([
        encode(&interface)?,
        encode(&code.glsl100)?,
        encode(&code.glsl300)?,
        encode(&code.glsl330)?,
        encode(&code.spirv)?,
        encode(&code.wgsl)?,
    ])
}

/// The reverse of [`split`]. A target's part may be empty.
pub fn join([interface, glsl100, glsl300, glsl330, spirv, wgsl]: [&[u8]; 6]) -> Result<Material, postcard::Error> {
    fn decode<T: Default + serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, postcard::Error> {
        if bytes.is_empty() { Ok(T::default()) } else { postcard::from_bytes(bytes) }
    }
    let mut material: Material = decode(interface)?;
    let code = &mut material.code;
    (code.glsl100, code.glsl300, code.glsl330) = (decode(glsl100)?, decode(glsl300)?, decode(glsl330)?);
    (code.spirv, code.wgsl) = (decode(spirv)?, decode(wgsl)?);
    Ok(material)
}

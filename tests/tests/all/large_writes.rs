//! Writes that are larger than the staging memory that `wgpu` and `vulkan` send at a time.

use crate::harness::on_every_backend;
use anyhow::ensure;
use tercet::{BackendKind, Format, TextureDesc};

/// The first is split between layers, as its padded rows take 75 MiB, and the second between rows.
#[test]
fn a_large_texture_arrives_whole() {
    on_every_backend(|device| {
        if !matches!(device.caps().backend(), BackendKind::Wgpu | BackendKind::Vulkan) {
            return Ok(());
        }
        let layers = TextureDesc::new("layers", Format::R8Unorm, 3, 2048).layers(150);
        for desc in [layers, TextureDesc::new("rows", Format::Rgba8Unorm, 4099, 4097)] {
            // A prime period, so that no row or layer is like its neighbour.
            let (period, size) = ((0..251).collect::<Vec<u8>>(), desc.format.byte_size(desc.size) as usize);
            let bytes = &period.repeat(size.div_ceil(period.len()))[..size];
            let texture = device.create_texture_with(desc.clone(), bytes)?;
            ensure!(device.read_texture(texture)? == bytes, "`{}` differs", desc.label);
            device.destroy(texture)?;
        }
        Ok(())
    });
}

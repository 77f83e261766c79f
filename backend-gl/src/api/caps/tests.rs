use super::*;
use glow as gl;
use tercet_renderer_core::backend::{BackendResult, Workarounds};

/// What ES 2 can be asked. Asking a driver for more than its version has is an error, and here a panic.
const ES2_NAMES: [u32; 13] = [
    gl::MAX_TEXTURE_SIZE,
    gl::MAX_RENDERBUFFER_SIZE,
    gl::MAX_VIEWPORT_DIMS,
    gl::MAX_CUBE_MAP_TEXTURE_SIZE,
    gl::MAX_VERTEX_ATTRIBS,
    gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS,
    gl::MAX_TEXTURE_IMAGE_UNITS,
    gl::MAX_VERTEX_TEXTURE_IMAGE_UNITS,
    gl::MAX_VERTEX_UNIFORM_VECTORS,
    gl::MAX_FRAGMENT_UNIFORM_VECTORS,
    gl::MAX_VARYING_VECTORS,
    gl::MAX_DRAW_BUFFERS,
    gl::MAX_COLOR_ATTACHMENTS,
];
const ES3_NAMES: [u32; 10] = [
    gl::MAX_3D_TEXTURE_SIZE,
    gl::MAX_ARRAY_TEXTURE_LAYERS,
    gl::MAX_UNIFORM_BLOCK_SIZE,
    gl::MAX_VERTEX_UNIFORM_BLOCKS,
    gl::MAX_FRAGMENT_UNIFORM_BLOCKS,
    gl::MAX_COMBINED_UNIFORM_BLOCKS,
    gl::MAX_UNIFORM_BUFFER_BINDINGS,
    gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT,
    gl::MAX_ELEMENT_INDEX,
    gl::NUM_PROGRAM_BINARY_FORMATS,
];
const LARGEST: u32 = i32::MAX as u32;
const KINDS: [BackendKind; 3] = [BackendKind::Gles2, BackendKind::Gles3, BackendKind::Gl3];

fn derive(kind: BackendKind, renderer: &str, extensions: &str, get: Answers) -> BackendResult<(Abilities, Caps)> {
    let extensions = extensions.split_whitespace().map(str::to_owned).collect();
    let driver = Driver { renderer: renderer.into(), version: String::new(), extensions };
    let abilities = Abilities::new(kind, &driver, get, Workarounds::default())?;
    Ok((abilities, caps(&driver, get, &abilities, &Formats::new(&driver, &abilities))))
}

/// An ES device with these answers, in the order of the lists above.
fn device(renderer: &str, extensions: &str, es2: [u32; 13], es3: Option<[u32; 10]>) -> (Abilities, Caps) {
    let answers = || ES2_NAMES.into_iter().zip(es2).chain(ES3_NAMES.into_iter().zip(es3.into_iter().flatten()));
    let get = |name| answers().find(|answer| answer.0 == name).unwrap_or_else(|| panic!("{name:#x} was asked")).1;
    derive(if es3.is_some() { BackendKind::Gles3 } else { BackendKind::Gles2 }, renderer, extensions, &get).unwrap()
}

#[test]
fn answers_of_zero_give_limits_of_zero() {
    for kind in KINDS {
        let (abilities, Caps { limits, .. }) = derive(kind, "", "EXT_draw_buffers", &|_| 0).unwrap();
        assert_eq!([limits.texture_size, limits.cube_size, limits.volume_size, limits.color_targets], [0; 4]);
        assert_eq!(limits.shader, Default::default());
        assert_eq!((abilities.uniform_alignment, abilities.units), (16, 0));
    }
}

#[test]
fn the_largest_answers_stay_within_the_backends_own_tables() {
    let get = |name| if name == gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT { 256 } else { LARGEST };
    for kind in KINDS {
        let (abilities, Caps { limits, .. }) = derive(kind, "", "EXT_draw_buffers", &get).unwrap();
        assert_eq!([limits.texture_size, limits.cube_size, abilities.texture_size], [1 << 15; 3]);
        assert_eq!(limits.volume_size, if kind == BackendKind::Gles2 { 1024 } else { 1 << 15 });
        assert_eq!([limits.color_targets, limits.uniform_blocks, limits.uniform_size], [8, 24, 1 << 16]);
        assert_eq!([limits.shader.attributes, limits.shader.fragment_units, abilities.units], [16, 16, 32]);
    }
}

#[test]
fn an_alignment_that_the_core_cannot_keep_is_refused() {
    for alignment in [48, 512, LARGEST] {
        let refusal = derive(BackendKind::Gles3, "", "", &|_| alignment).err().unwrap().to_string();
        assert!(refusal.contains(&format!("to {alignment} bytes")), "{refusal}");
    }
}

/// The least that ES 2.0 and ES 3.0 allow, which is all that Android promises for each. ES 2.0 sets no least size of a
/// renderbuffer or viewport that would matter.
#[test]
fn the_least_of_each_es_version() {
    let (abilities, es2) = device("", "", [64, 64, 64, 16, 8, 8, 8, 0, 128, 16, 8, 0, 0], None);
    assert_eq!(
        [es2.limits.texture_size, es2.limits.volume_size, es2.limits.color_targets, abilities.units],
        [64, 16, 1, 8]
    );
    assert!(!es2.has(Feature::VertexTextures) && !es2.format(Format::Depth24).target.is_available());

    let least = [256, 256, 16384, 12, 12, 24, 24, 256, (1 << 24) - 1, 0];
    let (abilities, es3) = device("", "", [2048, 2048, 2048, 2048, 16, 32, 16, 16, 256, 224, 15, 4, 4], Some(least));
    assert_eq!([es3.limits.uniform_blocks, es3.limits.shader.varying_rows, abilities.uniform_alignment], [12, 15, 256]);
    assert_eq!(es3.limits.index_value, (1 << 24) - 1);
    assert!(!abilities.program_binaries() && !es3.format(Format::Rgba16Float).target.is_available());
}

// The figures below are what Mesa 26.1's drivers answer, with the extensions that each test is about.

#[test]
fn raspberry_pi_3() {
    let extensions = "OES_depth_texture OES_depth24 EXT_sRGB EXT_draw_buffers";
    let (_, caps) =
        device("VC4 V3D 2.1", extensions, [2048, 2048, 2048, 2048, 8, 128, 16, 16, 4088, 4095, 8, 1, 1], None);
    assert_eq!(caps.adapter.kind, AdapterKind::Integrated);
    assert_eq!([caps.limits.texture_size, caps.limits.volume_size, caps.limits.shader.attributes], [2048, 161, 8]);
    assert!(!caps.has(Feature::MultipleTargets) && !caps.has(Feature::Derivatives));
    assert!(caps.has(Feature::ComparisonSamplers) && caps.format(Format::Rgba8Srgb).blend == Native);
}

#[test]
fn raspberry_pi_4() {
    let es2 = [4096, 4096, 4096, 4096, 16, 160, 24, 24, 4088, 4095, 16, 4, 4];
    let es3 = [4096, 2048, 65536, 15, 15, 69, 108, 256, LARGEST, 1];
    let (abilities, caps) = device("V3D 4.2.14.0", "EXT_color_buffer_float", es2, Some(es3));
    assert_eq!(
        [caps.limits.uniform_blocks, caps.limits.shader.vertex_units, abilities.uniform_alignment],
        [15, 16, 256]
    );
    let floats = caps.format(Format::Rgba32Float);
    assert_eq!([floats.target, floats.filter, floats.blend], [Native, Absent, Absent]);
}

#[test]
fn amd_navi_10() {
    let es2 = [16384, 16384, 16384, 16384, 16, 192, 32, 32, 4096, 4096, 32, 8, 8];
    let es3 = [8192, 8192, LARGEST, 15, 15, 75, 114, 4, LARGEST, 1];
    let (abilities, caps) =
        device("AMD Radeon RX 5700 XT (radeonsi, navi10)", "EXT_disjoint_timer_query", es2, Some(es3));
    assert_eq!(caps.adapter.kind, AdapterKind::Discrete);
    assert_eq!([caps.limits.uniform_size, caps.limits.color_targets, abilities.uniform_alignment], [1 << 16, 8, 16]);
    assert!(caps.has(Feature::Timers) && caps.limits.index_value == u32::MAX);
}

#[test]
fn intel_945() {
    let answers = [2048, 2048, 2048, 2048, 16, 104, 8, 0, 4096, 32, 10, 1, 1];
    let (_, caps) = device("i915 (chipset: 945GM)", "EXT_instanced_arrays EXT_draw_buffers", answers, None);
    assert_eq!([caps.limits.shader.fragment_rows, caps.limits.shader.fragment_units], [32, 8]);
    assert_eq!([caps.feature(Feature::Instancing), caps.feature(Feature::VertexTextures)], [Native, Absent]);
    assert!(matches!(caps.format(Format::Rgba8Srgb).blend, Emulated(_)));
}

#[test]
fn vivante_gc2000() {
    let answers = [8192, 8192, 8192, 8192, 16, 108, 8, 4, 168, 64, 11, 4, 4];
    let (_, caps) = device("Vivante GC2000 rev 5108", "OES_standard_derivatives EXT_draw_buffers", answers, None);
    assert_eq!(
        [caps.limits.shader.vertex_rows, caps.limits.shader.vertex_units, caps.limits.color_targets],
        [168, 4, 4]
    );
    assert!(caps.has(Feature::Derivatives));
    assert_eq!(caps.limits.vertex_stride, 128);
}

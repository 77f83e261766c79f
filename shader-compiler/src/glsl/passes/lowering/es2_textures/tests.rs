//! For each kind of lookup: the call, the reader that it calls, and what the interface then lists.

use crate::glsl::print;
use crate::glsl::testing::{lowered, written};
use crate::glsl::tree::Program;
use tercet_shader_types::Target;
use tercet_shader_types::glsl::{Hidden, HiddenValue, Lookup, LookupKind, Unit};

/// Binding 0 is the texture `t`, 1 the sampler `s` and 2 the comparison sampler `less`.
fn source(texture: &str, stage: &str) -> String {
    format!(
        "@group(0) @binding(0) var t: {texture}; @group(0) @binding(1) var s: sampler;
         @group(0) @binding(2) var less: sampler_comparison; {stage}"
    )
}

fn fragment_source(texture: &str, value: &str) -> String {
    source(texture, &format!("@fragment fn f(@location(0) p: vec4f) -> @location(0) vec4f {{ return {value}; }}"))
}

fn fragment(texture: &str, value: &str) -> Lowered {
    Lowered(lowered(Target::Glsl100, &[super::run], &fragment_source(texture, value)))
}

fn vertex(texture: &str, value: &str) -> Lowered {
    let stage = format!("@vertex fn f(@location(0) p: vec4f) -> @builtin(position) vec4f {{ return {value}; }}");
    Lowered(lowered(Target::Glsl100, &[super::run], &source(texture, &stage)))
}

fn compact(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

struct Lowered(Program);

impl Lowered {
    #[track_caller]
    fn body(self, expected: &str) -> Self {
        let glsl = print::run(&self.0);
        let (_, rest) = glsl.split_once("vec4 f(vec4 p) {").unwrap();
        assert_eq!(compact(rest.split_once('}').unwrap().0), compact(expected));
        self
    }

    #[track_caller]
    fn defines(self, name: &str, expected: &str) -> Self {
        assert_eq!(compact(self.0.helpers.needed_by([name]).last().unwrap()), compact(expected));
        self
    }

    #[track_caller]
    fn reader(self, expected: &str) -> Self {
        self.defines("tc_read0_t", expected)
    }

    /// The kind and the sampler of each unit, and whether a macro switches it to its atlas.
    #[track_caller]
    fn units(self, expected: &[(LookupKind, Option<u32>, bool)]) -> Self {
        let (interface, prefix) = (&self.0.interface, self.0.uniform_prefix());
        assert_eq!((interface.units.len(), interface.lookups.len()), (expected.len(), expected.len()));
        for (index, &(kind, sampler, has_switch)) in expected.iter().enumerate() {
            assert_eq!(interface.units[index], Unit { name: format!("{prefix}_unit{index}_t"), texture: 0, sampler });
            let switch = has_switch.then(|| format!("TC_ATLAS{index}"));
            assert_eq!(interface.lookups[index], Lookup { kind, switch, ..interface.lookups[index] });
        }
        self
    }

    /// The uniforms that are always read, and those that are read only under a macro.
    #[track_caller]
    fn uniforms(self, hidden: &[&str], switched: &[&str]) -> Self {
        let names = |list: &[Hidden]| list.iter().map(|uniform| uniform.name.clone()).collect::<Vec<_>>();
        assert_eq!(names(&self.0.interface.hidden), hidden);
        assert_eq!(names(&self.0.interface.switched), switched);
        self
    }

    #[track_caller]
    fn directives(self, expected: &[&str]) -> Self {
        assert_eq!(self.0.directives, expected);
        self
    }
}

const PLANE: &str = "texture_2d<f32>";
const BOTH: &[&str] = &["fs_size0", "fs_atlas0"];
const DERIVATIVES: &str = "#ifdef TC_DERIVATIVES\n#extension GL_OES_standard_derivatives : enable\n#endif";
const TEXTURE_LOD: &str = "#ifdef TC_TEXTURE_LOD\n#extension GL_EXT_shader_texture_lod : enable\n#endif";
/// The arguments that open every sampling of an atlas.
const UNIT: &str = "fs_unit0_t, fs_size0, fs_atlas0, fs_layout0, tc_modes(fs_sampler0, fs_layout0, false)";
const LAYERED_UNIT: &str = "fs_unit0_t, fs_size0, fs_atlas0, fs_layout0, tc_modes(fs_sampler0, fs_layout0, true)";
const NO_OFFSET: &str = "vec3(0.0, 0.0, 0.0)";

#[test]
fn a_plain_sampling_costs_no_uniform_until_it_is_switched() {
    let Lowered(program) = fragment(PLANE, "textureSample(t, s, p.xy)")
        .body("return tc_read0_t(p.xy);")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at) {{
             #ifdef TC_ATLAS0
                 return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET}, tc_level_2d(at * fs_size0.xy, 0.0));
             #else
                 return texture2D(fs_unit0_t, at);
             #endif
             }}"
        ))
        .defines("fs_unit0_t", "uniform highp sampler2D fs_unit0_t;")
        .defines("fs_atlas0", "uniform highp vec4 fs_atlas0;")
        .units(&[(LookupKind::Automatic, Some(1), true)])
        .uniforms(&[], BOTH)
        .directives(&[DERIVATIVES]);
    let values: Vec<_> = program.interface.switched.iter().map(|uniform| uniform.value).collect();
    assert_eq!(values, [HiddenValue::TextureSize(0), HiddenValue::Atlas(0)]);
    assert!(!program.interface.lookups[0].offset && program.interface.extensions.is_empty());
}

#[test]
fn a_bias_is_added_to_the_level_and_an_offset_needs_the_size() {
    let Lowered(program) = fragment(PLANE, "textureSampleBias(t, s, p.xy, p.z, vec2(1, -2))")
        .body("return tc_read0_t(p.xy, p.z);")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at, float bias) {{
             #ifdef TC_ATLAS0
                 return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0), vec3(1.0, -2.0, 0.0),
                     tc_level_2d(at * fs_size0.xy, clamp(bias, -16.0, 15.99)));
             #else
                 return texture2D(fs_unit0_t, at + vec2(1.0, -2.0) / fs_size0.xy, bias);
             #endif
             }}"
        ))
        .units(&[(LookupKind::Automatic, Some(1), true)])
        .uniforms(&["fs_size0"], &["fs_atlas0"]);
    assert!(program.interface.lookups[0].offset);
}

#[test]
fn level_zero_needs_no_extension() {
    let reads = format!(
        "#ifdef TC_ATLAS0 return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET}, 0.0);
         #else return texture2D(fs_unit0_t, at); #endif"
    );
    fragment(PLANE, "textureSampleLevel(t, s, p.xy, 0)")
        .body("return tc_read0_t(p.xy);")
        .reader(&format!("vec4 tc_read0_t(vec2 at) {{ {reads} }}"))
        .units(&[(LookupKind::Base, Some(1), true)])
        .uniforms(&[], BOTH)
        .directives(&[]);
    fragment(PLANE, "textureSampleBaseClampToEdge(t, s, p.xy)")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at) {{ at = clamp(at, 0.5 / fs_size0.xy, 1.0 - 0.5 / fs_size0.xy); {reads} }}"
        ))
        .units(&[(LookupKind::Base, Some(1), true)])
        .uniforms(&["fs_size0"], &["fs_atlas0"]);
}

#[test]
fn a_given_level_needs_an_extension_only_in_a_fragment_stage() {
    let from_atlas = format!("return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET}, level);");
    fragment(PLANE, "textureSampleLevel(t, s, p.xy, p.z)")
        .body("return tc_read0_t(p.xy, p.z);")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at, float level) {{
             #ifdef TC_ATLAS0 {from_atlas}
             #elif defined(TC_TEXTURE_LOD) return texture2DLodEXT(fs_unit0_t, at, level);
             #else return texture2D(fs_unit0_t, at);
             #endif }}"
        ))
        .units(&[(LookupKind::Explicit, Some(1), true)])
        .directives(&[TEXTURE_LOD]);
    vertex(PLANE, "textureSampleLevel(t, s, p.xy, p.z)")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at, float level) {{
             #ifdef TC_ATLAS0 {}
             #else return texture2DLod(vs_unit0_t, at, level);
             #endif }}",
            from_atlas.replace("fs_", "vs_")
        ))
        .units(&[(LookupKind::Explicit, Some(1), true)])
        .uniforms(&[], &["vs_size0", "vs_atlas0"])
        .directives(&[]);
}

#[test]
fn gradients_need_an_atlas_in_a_vertex_stage() {
    let head = "vec4 tc_read0_t(vec2 at, vec2 across, vec2 down) {";
    let from_atlas = format!(
        "return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET},
             tc_slope_level(vec3(across * fs_size0.xy, 0.0), vec3(down * fs_size0.xy, 0.0)));"
    );
    fragment(PLANE, "textureSampleGrad(t, s, p.xy, p.yz, p.zw)")
        .body("return tc_read0_t(p.xy, p.yz, p.zw);")
        .reader(&format!(
            "{head} #ifdef TC_ATLAS0 {from_atlas}
             #elif defined(TC_TEXTURE_LOD) return texture2DGradEXT(fs_unit0_t, at, across, down);
             #else return texture2D(fs_unit0_t, at);
             #endif }}"
        ))
        .units(&[(LookupKind::Explicit, Some(1), true)])
        .directives(&[TEXTURE_LOD]);
    vertex(PLANE, "textureSampleGrad(t, s, p.xy, p.yz, p.zw)")
        .reader(&format!("{head} {} }}", from_atlas.replace("fs_", "vs_")))
        .units(&[(LookupKind::Atlas, Some(1), false)])
        .uniforms(&["vs_size0", "vs_atlas0"], &[]);
}

#[test]
fn a_cube_changes_the_type_of_its_uniform_with_its_macro() {
    fragment("texture_cube<f32>", "textureSample(t, s, p.xyz)")
        .reader(&format!(
            "vec4 tc_read0_t(vec3 at) {{
             #ifdef TC_ATLAS0
                 return tc_sample_cube({LAYERED_UNIT}, vec4(at, 0.0), {NO_OFFSET},
                     tc_level_cube(at, fs_size0.x, 0.0));
             #elif defined(TC_NATIVE0)
                 return textureCube(fs_unit0_t, tc_inside_border(at, fs_size0, fs_atlas0));
             #else
                 return textureCube(fs_unit0_t, at);
             #endif
             }}"
        ))
        .defines(
            "fs_unit0_t",
            "#ifdef TC_ATLAS0 uniform highp sampler2D fs_unit0_t; #else uniform highp samplerCube fs_unit0_t; #endif",
        )
        .units(&[(LookupKind::Automatic, Some(1), true)]);
}

#[test]
fn a_line_is_a_plane_of_one_row() {
    fragment("texture_1d<f32>", "textureSample(t, s, p.x)").reader(&format!(
        "vec4 tc_read0_t(float at) {{
         #ifdef TC_ATLAS0
             return tc_sample_slice({UNIT}, vec4(at, 0.0, 0.0, 0.0), {NO_OFFSET},
                 tc_level_2d(vec2(at * fs_size0.x, 0.0), 0.0));
         #else
             return texture2D(fs_unit0_t, vec2(at, 0.0));
         #endif
         }}"
    ));
}

#[test]
fn layers_and_volumes_are_atlases_unless_a_volume_is_native() {
    fragment("texture_2d_array<f32>", "textureSample(t, s, p.xy, u32(p.z))")
        .body("return tc_read0_t(p.xy, float(int(uint(p.z))));")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at, float layer) {{
                 return tc_sample_slice({LAYERED_UNIT}, vec4(at, clamp(layer, 0.0, fs_size0.z - 1.0), 0.0),
                     {NO_OFFSET}, tc_level_2d(at * fs_size0.xy, 0.0));
             }}"
        ))
        .units(&[(LookupKind::Atlas, Some(1), false)])
        .uniforms(BOTH, &[])
        .directives(&[DERIVATIVES]);
    fragment("texture_3d<f32>", "textureSample(t, s, p.xyz, vec3(1, 2, 3))")
        .reader(&format!(
            "vec4 tc_read0_t(vec3 at) {{
             #ifdef TC_NATIVE0
                 return texture3D(fs_unit0_t, at + vec3(1.0, 2.0, 3.0) / fs_size0.xyz);
             #else
                 return tc_sample_volume({LAYERED_UNIT}, vec4(at, 0.0), vec3(1.0, 2.0, 3.0),
                     tc_level_3d(at * fs_size0.xyz, 0.0));
             #endif
             }}"
        ))
        .units(&[(LookupKind::Atlas, Some(1), false)]);
}

#[test]
fn a_comparison_hands_its_reference_to_the_atlas() {
    fragment("texture_depth_2d", "vec4(textureSampleCompareLevel(t, less, p.xy, p.z))")
        .body("return vec4(tc_read0_t(p.xy, p.z));")
        .reader(&format!(
            "float tc_read0_t(vec2 at, float reference) {{
                 return tc_sample_slice({UNIT}, vec4(at, 0.0, clamp(reference, 0.0, 1.0)), {NO_OFFSET}, 0.0).r;
             }}"
        ))
        .units(&[(LookupKind::Atlas, Some(2), false)])
        .uniforms(BOTH, &[]);
}

#[test]
fn a_gather_picks_one_channel_of_four_texels() {
    fragment(PLANE, "textureGather(2, t, s, p.xy)")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at) {{
                 vec2 part;
                 return vec4(0.0, 0.0, 1.0, 0.0) * tc_quad_slice({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET}, 0.0, part);
             }}"
        ))
        .units(&[(LookupKind::Atlas, Some(1), false)]);
    fragment("texture_2d<i32>", "vec4f(textureGather(0, t, s, p.xy))").reader(&format!(
        "vec4 tc_read0_t(vec2 at, bool high) {{
             return vec4(1.0, 0.0, 0.0, 0.0) * tc_quad_halves({UNIT}, vec4(at, 0.0, 0.0), {NO_OFFSET}, high);
         }}"
    ));
}

#[test]
fn only_a_load_from_level_zero_can_use_the_hardware() {
    let locate = |level| format!("tc_locate(fs_size0, fs_atlas0, fs_layout0, vec3(at, 0.0), {level}, false)");
    fragment(PLANE, "textureLoad(t, vec2i(p.xy), 0)")
        .body("return tc_read0_t(vec2(ivec2(p.xy)));")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at) {{
             #ifdef TC_ATLAS0 return tc_texel(fs_unit0_t, fs_atlas0, fs_layout0, {}, 0.0);
             #else return texture2D(fs_unit0_t, (at + 0.5) / fs_size0.xy);
             #endif }}",
            locate("0.0")
        ))
        .units(&[(LookupKind::Load, None, true)])
        .uniforms(&["fs_size0"], &["fs_atlas0"]);
    fragment(PLANE, "textureLoad(t, vec2i(p.xy), i32(p.z))")
        .body("return tc_read0_t(vec2(ivec2(p.xy)), float(int(p.z)));")
        .reader(&format!(
            "vec4 tc_read0_t(vec2 at, float level) {{ return tc_texel(fs_unit0_t, fs_atlas0, fs_layout0, {}, 0.0); }}",
            locate("level")
        ))
        .units(&[(LookupKind::Atlas, None, false)])
        .uniforms(&["fs_size0", "fs_atlas0"], &[]);
}

#[test]
fn an_integer_texel_is_read_as_two_halves() {
    fragment("texture_2d<u32>", "vec4f(textureLoad(t, vec2i(p.xy), 0))")
        .body(
            "vec2 t = vec2(ivec2(p.xy)); float t_2 = float(0);
             return vec4(tc_from_halves(tc_read0_t(t, t_2, false), tc_read0_t(t, t_2, true)));",
        )
        .reader(
            "vec4 tc_read0_t(vec2 at, float level, bool high) {
                 return tc_halves(fs_unit0_t, fs_atlas0, fs_layout0,
                     tc_locate(fs_size0, fs_atlas0, fs_layout0, vec3(at, 0.0), level, false), high);
             }",
        )
        .units(&[(LookupKind::Atlas, None, false)]);
}

#[test]
fn measuring_declares_no_sampler_and_borrows_the_unit_of_a_read() {
    let sizes = "vec4f(vec4(textureDimensions(t, i32(p.x)), textureNumLayers(t), textureNumLevels(t)))";
    let Lowered(program) = fragment("texture_2d_array<f32>", sizes)
        .body("return vec4(uvec4(uvec2(tc_level_size(fs_size0, float(clamp(int(p.x), 0, int(uint(fs_size0.w)) - 1))).xy), uint(fs_size0.z), uint(fs_size0.w)));")
        .units(&[(LookupKind::Size, None, false)])
        .uniforms(&["fs_size0"], &[]);
    assert!(!print::run(&program).contains("sampler"));
    fragment(PLANE, "vec2f(textureDimensions(t)).xyxy * textureSample(t, s, p.xy)")
        .body("return vec2(uvec2(fs_size0.xy)).xyxy * tc_read0_t(p.xy);")
        .units(&[(LookupKind::Automatic, Some(1), true)])
        .uniforms(&["fs_size0"], &["fs_atlas0"]);
}

#[test]
fn reads_share_a_unit_if_their_kind_is_the_same_and_a_reader_if_all_is() {
    let reads = "textureSample(t, s, p.xy) + textureSample(t, s, p.zw) + textureSample(t, s, p.xy, vec2(1))
        + textureSampleLevel(t, s, p.xy, 0)";
    let Lowered(program) = fragment(PLANE, reads)
        .body("return tc_read0_t(p.xy) + tc_read0_t(p.zw) + tc_read1_t(p.xy) + tc_read2_t(p.xy);")
        .units(&[(LookupKind::Automatic, Some(1), true), (LookupKind::Base, Some(1), true)]);
    assert_eq!(program.interface.lookups.iter().map(|lookup| lookup.offset).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_driver_sees_the_library_only_if_some_unit_reads_an_atlas() {
    let probe = "#ifndef TC_DERIVATIVES uniform highp sampler2D fs_level_probe; #endif";
    fragment(PLANE, "textureSample(t, s, p.xy)")
        .defines("fs_level_probe", &format!("#ifdef TC_ATLASES {probe} #endif"));
    fragment("texture_3d<f32>", "textureSample(t, s, p.xyz)").defines("fs_level_probe", probe);
}

#[test]
fn without_macros_a_read_is_the_usual_one_and_a_gather_keeps_the_hardware_from_filtering() {
    let constant = |name: &str, value: &str| {
        let macro_name = format!("TC_{}0", name.to_uppercase());
        format!("#ifndef {macro_name} #define {macro_name} {value} #endif const highp vec4 fs_{name}0 = {macro_name};")
    };
    let layers = "texture_2d_array<f32>";
    let Lowered(alone) = fragment(layers, "textureSample(t, s, p.xy, 1)")
        .defines("fs_sampler0", &constant("sampler", "vec4(0, 0, 0, 15)"));
    let Lowered(gathered) = fragment(layers, "textureSample(t, s, p.xy, 1) + textureGather(0, t, s, p.xy, 1)")
        .defines("fs_sampler0", &constant("sampler", "vec4(0, 0, 0, 7)"));
    assert_eq!([alone, gathered].map(|program| program.interface.lookups[0].filtered), [true, false]);
    fragment("texture_depth_2d", "vec4(textureSampleCompareLevel(t, less, p.xy, p.z))")
        .defines("fs_layout0", &constant("layout", "vec4(5, 0, 0, 0)"));
}

#[test]
fn a_gather_from_an_integer_cube_is_refused() {
    let source = fragment_source("texture_cube<u32>", "vec4f(textureGather(0, t, s, p.xyz))");
    let refusal = written(Target::Glsl100, &source).unwrap_err();
    assert_eq!((refusal.diagnostic.code, refusal.out_of_scope), ("unsupported", false));
    assert_eq!(&source.as_str()[refusal.diagnostic.span], "textureGather");
    written(Target::Glsl300, &source).unwrap();
}

//! Random uniform structs, each scalar with a value of its own, read back through both stages.
//!
//! `TERCET_LAYOUT_CASES=200` tries more of each kind.

use super::random_struct::{Generator, Number, Type};
use super::{draw_pixel, draw_row, pipeline};
use crate::harness::{compile, on_every_backend};
use tercet::{Place, Profile, Shader, Values};

const AT_BINDING: Place = Place::Binding { group: 0, binding: 0 };

/// The number of each scalar: not zero, and negative where the type is `i32`.
fn value(index: usize, number: &Number) -> i32 {
    (index as i32 + 1) * if number.scalar == "i32" { -1 } else { 1 }
}

/// Seeds with their structs, of those that take at most `most_bytes`.
fn structs(first_seed: u64, depth: u32, most_members: u32, most_bytes: u32) -> impl Iterator<Item = (String, Type)> {
    let cases = std::env::var("TERCET_LAYOUT_CASES").map_or(3, |text| text.parse().unwrap());
    let make = move |seed| {
        let mut generator = Generator::new(seed);
        let made = generator.structure(depth, most_members);
        (generator.wgsl, made)
    };
    (first_seed..).map(make).filter(move |(_, made)| made.size <= most_bytes).take(cases)
}

/// Pixel `i` shows scalar `i` as two bytes from the vertex stage and two from the fragment stage.
fn reader(declarations: &str, numbers: &[Number]) -> String {
    let case = |(index, number): (usize, &Number)| {
        format!("    if index == {index} {{ found = f32(u{}) * {}.0; }}\n", number.path, value(index, number).signum())
    };
    let (cases, count) = (numbers.iter().enumerate().map(case).collect::<String>(), numbers.len());
    format!(
        "{declarations}
fn number(index: i32) -> f32 {{
    var found = 0.0;
{cases}    return found;
}}
struct Varyings {{ @builtin(position) position: vec4f, @location(0) number: f32 }}
@vertex fn vs(@builtin(vertex_index) vertex: u32) -> Varyings {{
    let index = i32(vertex) / 3;
    let corner = array(vec2f(0.0, -3.0), vec2f(1.0, -3.0), vec2f(0.5, 3.0))[i32(vertex) - index * 3];
    return Varyings(vec4f((f32(index) + corner.x) / {count}.0 * 2.0 - 1.0, corner.y, 0.0, 1.0), number(index));
}}
@fragment fn fs(in: Varyings) -> @location(0) vec4f {{
    let both = vec2f(floor(in.number + 0.5), number(i32(in.position.x)));
    return vec4f(floor(both / 256.0), both - 256.0 * floor(both / 256.0)) / 255.0;
}}"
    )
}

struct Case {
    source: String,
    shader: Shader,
    count: u32,
    bytes: Vec<u8>,
}

impl Case {
    /// With the bytes where the specification has them, which is also where reflection must.
    fn as_declared((structs, made): (String, Type), variable: &str) -> Self {
        let source = reader(&format!("{structs}{variable} u: {};", made.name), &made.numbers);
        let shader = compile("layout.wgsl", &source);
        let reflected: Vec<_> = shader.material().fields().flat_map(|field| field.offsets.clone()).collect();
        assert_eq!(reflected, Vec::from_iter(made.numbers.iter().map(|number| number.offset)), "{source}");
        let mut bytes = vec![0x7f; made.size as usize];
        for (index, number) in made.numbers.iter().enumerate() {
            let value = value(index, number);
            let word = if number.scalar == "f32" { (value as f32).to_le_bytes() } else { value.to_le_bytes() };
            bytes[number.offset as usize..][..4].copy_from_slice(&word);
        }
        Self { source, shader, count: made.numbers.len() as u32, bytes }
    }

    /// With the bytes where the slot table has them.
    fn allocated((structs, made): (String, Type), variable: &str) -> Self {
        let source = reader(&format!("{structs}{variable} u: {};", made.name), &made.numbers);
        let shader = compile("slots.wgsl", &source);
        let mut values = Values::new(shader.material());
        let mut numbers = made.numbers.iter().enumerate().map(|(index, number)| f64::from(value(index, number)));
        for field in shader.material().fields().filter(|field| field.parameter) {
            values.set(&field.name, &Vec::from_iter(numbers.by_ref().take(field.count()))).unwrap();
        }
        Self { bytes: values.binding_bytes(0, 0), source, shader, count: made.numbers.len() as u32 }
    }
}

fn check(cases: impl Iterator<Item = Case>, place: Place) {
    for case in cases {
        let expected: Vec<_> =
            (1..=case.count).map(|n| [n / 256, n / 256, n % 256, n % 256].map(|byte| byte as u8)).collect();
        on_every_backend(|device| {
            let pipeline = pipeline(device, case.shader.clone())?;
            let row = draw_row(device, case.count, |pass| {
                pass.set_pipeline(pipeline);
                pass.set_uniform_bytes(place, &case.bytes);
                pass.draw(0..3 * case.count);
            })?;
            let wrong = row.iter().zip(&expected).position(|(found, expected)| found != expected);
            assert!(wrong.is_none(), "scalar {wrong:?} is {:?} in\n{}", wrong.map(|index| row[index]), case.source);
            Ok(())
        });
    }
}

#[test]
fn a_uniform_has_the_same_bytes_everywhere() {
    let cases = structs(0, 3, 9, 1024).map(|made| Case::as_declared(made, "@group(0) @binding(0) var<uniform>"));
    check(cases, AT_BINDING);
}

#[test]
fn an_immediate_has_the_same_bytes_everywhere() {
    check(structs(1 << 20, 0, 6, 128).map(|made| Case::as_declared(made, "var<immediate>")), Place::Immediates);
}

#[test]
fn each_parameter_is_read_from_its_own_components() {
    let variable = "/// @material\n@group(0) @binding(0) var<uniform>";
    check(structs(2 << 20, 2, 9, 768).map(|made| Case::allocated(made, variable)), AT_BINDING);
}

#[test]
fn each_parameter_is_read_from_the_lanes_that_it_borrows() {
    // Whole rows for matrices, then rows in which no vector fits whole.
    let broken_rows = (0..6).map(|row| {
        format!("\n/// @spare\na{row}: u32, b{row}: vec2f,\n/// @spare\nc{row}: i32, @size(12) d{row}: f32,")
    });
    let variable = format!(
        "struct Shared {{\n/// @spare\nrows: array<vec4f, 4>, {} }}
         @group(0) @binding(0) var<uniform> block: Shared;
         /// @material(into = block)
         @group(1) @binding(0) var<uniform>",
        broken_rows.collect::<String>()
    );
    check(structs(3 << 20, 0, 8, 96).map(|made| Case::allocated(made, &variable)), AT_BINDING);
}

#[test]
fn a_lane_of_a_uniform_is_chosen_at_run_time() {
    let source = "@group(0) @binding(0) var<uniform> u: vec4f;
        @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(f32(index == 1u) * 4.0 - 1.0, f32(index == 2u) * 4.0 - 1.0, u[index] / 64.0, 1.0);
        }
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
            let x = i32(at.x);
            return vec4f(u[x + 3], u[x + 2], u[x + 1], u[x]) / 255.0;
        }";
    let shader = compile("components.wgsl", source);
    let bytes = bytemuck::bytes_of(&[10.0f32, 20.0, 30.0, 40.0]);
    on_every_backend(|device| {
        let pipeline = pipeline(device, shader.clone())?;
        assert_eq!(draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(AT_BINDING, bytes))?, [40, 30, 20, 10]);
        Ok(())
    });
}

#[test]
fn an_array_read_by_constant_and_run_time_indices_takes_its_rows_once() {
    let source = "@group(0) @binding(0) var<uniform> u: array<vec4f, 3>;
        @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(f32(index == 1u) * 4.0 - 1.0, f32(index == 2u) * 4.0 - 1.0, 0.0, 1.0);
        }
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(u[i32(at.x)].yw, u[2].w, u[1].y) / 255.0;
        }";
    let shader = compile("table.wgsl", source);
    // This profile counts no constants among the rows.
    assert_eq!(shader.variant().entry_points[1].usage(Profile::VideoCore4)[0].used, 3);
    let bytes: Vec<_> = (0..12u8).flat_map(|number| f32::from(number).to_le_bytes()).collect();
    on_every_backend(|device| {
        let pipeline = pipeline(device, shader.clone())?;
        assert_eq!(draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(AT_BINDING, &bytes))?, [1, 3, 11, 5]);
        Ok(())
    });
}

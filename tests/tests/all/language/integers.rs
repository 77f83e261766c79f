//! Integer operations on every pair of awkward operands, which arrive in uniforms so that no compiler can fold them.

use super::probes::WHOLE_TARGET;
use super::{Built, Way, draw, draw_with};
use crate::harness::on_every_backend;
use tercet::{Filter, Format, GroupDesc, PipelineDesc, SamplerDesc, TextureDesc, Wrap};

/// WGSL that gives a `u32` from `a` and `b`, or from `i` and `j` which are the same bits as `i32`, and its meaning.
type Operation = (&'static str, fn(u32, u32) -> u32);

const LIMIT: i32 = 1 << 24;

const DIVISIONS: [Operation; 4] = [
    ("a / b", |a, b| a.checked_div(b).unwrap_or(a)),
    ("a % b", |a, b| a.checked_rem(b).unwrap_or(0)),
    ("u32(i / j)", |a, b| (a as i32).checked_div(b as i32).map_or(a, i32::cast_unsigned)),
    ("u32(i % j)", |a, b| (a as i32).checked_rem(b as i32).map_or(0, i32::cast_unsigned)),
];

/// Draws a tile of 16 by 16 pairs for each operation. `read` makes an operand from a `word` of type `scalar`.
#[track_caller]
fn check(operations: &[Operation], scalar: &str, read: &str, operands: [u32; 16]) {
    let cases: String =
        (0..).zip(operations).map(|(at, (wgsl, _))| format!("case {at} {{ result = {wgsl}; }}\n")).collect();
    let wgsl = format!(
        "{WHOLE_TARGET}
        @group(0) @binding(0) var<uniform> words: array<vec4<{scalar}>, 4>;
        fn operand(at: u32) -> u32 {{ let word = words[at % 16u / 4u][at % 4u]; return {read}; }}
        @fragment fn tiles(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let pixel = vec2u(at.xy);
            let a = operand(pixel.x); let b = operand(pixel.y); let i = i32(a); let j = i32(b);
            var result = 0u;
            switch pixel.y / 16u * 4u + pixel.x / 16u {{ {cases} default {{}} }}
            return unpack4x8unorm(result);
        }}"
    );
    let built = Built::new("operations.wgsl", &wgsl).unwrap();
    Way::check_all(|way, device| {
        let pixels = draw(device, built.pipeline(way), 64, 3, &[operands.to_vec()])?;
        let fault = |(tile, (wgsl, meaning)): (usize, &Operation)| {
            (0..256).find_map(|pair| {
                let (a, b) = (operands[pair % 16], operands[pair / 16]);
                let (found, expected) =
                    (pixels[(tile / 4 * 16 + pair / 16) * 64 + tile % 4 * 16 + pair % 16], meaning(a, b));
                (found != expected).then(|| format!("{wgsl} of {a:#x} and {b:#x} is {found:#x}, not {expected:#x}"))
            })
        };
        Ok(operations.iter().enumerate().filter_map(fault).collect())
    });
}

#[test]
fn a_flat_varying_keeps_all_its_bits() {
    let wgsl = "@group(0) @binding(0) var<uniform> words: vec4u;
        struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat) id: u32 }
        @vertex fn corner(@builtin(vertex_index) i: u32) -> Corner {
            return Corner(vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.0, 1.0), words.x);
        }
        @fragment fn show(corner: Corner) -> @location(0) vec4f {
            return vec4f(f32(corner.id % 251u) / 255.0, f32(corner.id) / 4294967296.0, 0.0, 0.0);
        }";
    let (built, id) = (Built::new("flat.wgsl", wgsl).unwrap(), 0xff80_40c1);
    Way::check_all(|way, device| {
        let pixels = draw(device, built.pipeline(way), 4, 3, &[vec![id, 0, 0, 0]])?;
        let expected = [0xfe00, 0xff00].map(|green| green + id % 251);
        Ok(pixels.iter().filter(|pixel| !expected.contains(pixel)).map(|pixel| format!("{pixel:#x}")).collect())
    });
}

#[test]
fn all_32_bits_are_exact() {
    let others: [Operation; 12] = [
        ("a * b", u32::wrapping_mul),
        ("a - b", u32::wrapping_sub),
        ("a ^ b", |a, b| a ^ b),
        ("a << b", u32::wrapping_shl),
        ("a >> b", u32::wrapping_shr),
        ("u32(i >> b)", |a, b| (a as i32).wrapping_shr(b) as u32),
        ("min(a, b) + u32(max(i, j))", |a, b| a.min(b).wrapping_add((a as i32).max(b as i32) as u32)),
        ("reverseBits(a) + countOneBits(b)", |a, b| a.reverse_bits().wrapping_add(b.count_ones())),
        ("countLeadingZeros(a) * 64u + countTrailingZeros(b)", |a, b| a.leading_zeros() * 64 + b.trailing_zeros()),
        // Every exponent but those of denormals and infinities.
        ("bitcast<u32>(-bitcast<f32>((a & 0x807fffffu) | ((b % 254u + 1u) << 23u)))", |a, b| {
            !a & 1 << 31 | a & 0x7f_ffff | (b % 254 + 1) << 23
        }),
        ("pack2x16float(unpack2x16float((a & 0xbfffbfffu) | 0x04000400u).yx)", |a, _| {
            (a & 0xbfff_bfff | 0x0400_0400).rotate_left(16)
        }),
        ("u32(f32(a >> 8u) * 256.0)", |a, _| a & !0xff),
    ];
    let operands = [
        0,
        1,
        3,
        16,
        31,
        253,
        0xffff,
        0x1_0000,
        0x1_0001,
        0xff_ffff,
        0x5555_5555,
        0x7fff_ffff,
        0x8000_0000,
        0xdead_beef,
        0xffff_0000,
        0xffff_ffff,
    ];
    check(&[&DIVISIONS[..], &others].concat(), "u32", "word", operands);
}

#[test]
fn small_division_is_exact_up_to_the_limit() {
    let operands =
        [0, 1, -1, 2, 3, -3, 7, 41, 4095, 4097, 5_592_405, LIMIT / 2 + 1, LIMIT - 3, LIMIT - 1, 1 - LIMIT, LIMIT];
    let read = format!("u32(clamp(word, {}, {LIMIT}))", -LIMIT);
    check(&DIVISIONS[2..], "i32", &read, operands.map(i32::cast_unsigned));
}

#[test]
fn a_gather_keeps_all_bits_and_follows_the_sampler() {
    let wgsl = format!(
        "{WHOLE_TARGET}
        @group(0) @binding(0) var words: texture_2d<u32>;
        @group(0) @binding(1) var tiling: sampler;
        @fragment fn gather(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let four = textureGather(1, words, tiling, (at.xy + 0.25) / vec2f(5, 3), vec2(-2, 1));
            return unpack4x8unorm(dot(four, vec4u(1, 3, 5, 7)));
        }}"
    );
    let shader = Built::new("gather.wgsl", &wgsl).unwrap().usual;
    let words: Vec<u32> = (1..=5 * 3 * 4).map(|at: u32| at.wrapping_mul(0x9e37_79b9)).collect();
    let expected = |pixel: usize| {
        let green = |x, y| words[4 * ((pixel / 8 + y + 1) % 3 * 5 + (pixel % 8 + x + 3) % 5) + 1];
        let four = [green(0, 1), green(1, 1), green(1, 0), green(0, 0)].into_iter().zip([1, 3, 5, 7]);
        four.fold(0u32, |sum, (word, weight)| sum.wrapping_add(word.wrapping_mul(weight)))
    };
    on_every_backend(|device| {
        let texture = device
            .create_texture_with(TextureDesc::new("words", Format::Rgba32Uint, 5, 3), bytemuck::cast_slice(&words))?;
        let sampler = device.create_sampler(SamplerDesc::new("tiling", Filter::Nearest).wrap(Wrap::Repeat))?;
        let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture).sampler(1, sampler))?;
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), 8, |pass| {
            pass.set_group(0, group);
            pass.draw(0..3);
        })?;
        assert_eq!(pixels, (0..64).map(expected).collect::<Vec<_>>());
        Ok(())
    });
}

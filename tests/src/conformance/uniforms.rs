//! Uniforms from recorded bytes and from buffers, and `var<immediate>`.

use super::*;
use bytemuck::bytes_of;

const LONE: Place = Place::Binding { group: 1, binding: 0 };
const UNUSED: Place = Place::Binding { group: 1, binding: 3 };
const CANCELLED: Place = Place::Binding { group: 1, binding: 7 };

fn blocks(entry: &'static str) -> PipelineDesc {
    PipelineDesc::new(wgsl::blocks::shader()).vertex_shader(wgsl::quad::shader()).fragment(entry).target(RGBA)
}

pub async fn a_block_may_be_one_float(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(blocks("single"))?;
    let buffer = rig.create_buffer_with(BufferDesc::new("one float", 4).uniform(), &[0.7f32])?;
    let group = rig.create_group(GroupDesc::new(&wgsl::blocks::shader(), 1).buffer(0, buffer))?;
    let draw = |pass: &mut Pass| {
        pass.set_uniform_bytes(LONE, bytes_of(&0.3f32));
        Quad::new(row(1), Vec4::ZERO).draw(pass);
        pass.set_group(1, group);
        Quad::new(row(2), Vec4::ZERO).draw(pass);
    };
    rig.draw(pipeline, draw).await?.expect(painted(&[(row(1), Vec4::splat(0.3)), (row(2), Vec4::splat(0.7))]))
}

pub async fn a_uniform_that_the_driver_drops_can_be_set(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(blocks("times_zero"))?;
    let draw = |pass: &mut Pass| {
        pass.set_uniform_bytes(LONE, bytes_of(&0.3f32));
        pass.set_uniform_bytes(UNUSED, bytes_of(&tone(0)));
        pass.set_uniform_bytes(CANCELLED, bytes_of(&tone(1)));
        Quad::new(WHOLE, Vec4::ZERO).draw(pass);
    };
    rig.draw(pipeline, draw).await?.expect(|_, _| Vec4::splat(0.3))
}

pub async fn members_lie_where_wgsl_puts_them(rig: &mut Rig<'_>) -> Result<()> {
    let word = |offset: u32| tone(offset).x;
    let mut words: Vec<_> = (0..40).map(|at| word(4 * at).to_bits()).collect();
    (words[32 / 4], words[120 / 4], words[136 / 4]) = (77, -91i32 as u32, -140i32 as u32);
    let expected = [
        [0, 4, 8, 12].map(word).into(),
        [16, 20, 24, 28].map(word).into(),
        vec4(77.0 / 255.0, word(36), word(64), word(72)),
        [96, 100, 104, 84].map(word).into(),
        vec4(word(112), word(116), 91.0 / 255.0, 1.0),
        vec4(word(128), word(132), 140.0 / 255.0, 1.0),
    ];
    let pipeline = rig.create_pipeline(blocks("members"))?;
    let buffer = rig.create_buffer(BufferDesc::new("at an offset", 256 + 160).uniform())?;
    rig.write(buffer.at(256), &words)?;
    let group = rig.create_group(GroupDesc::new(&wgsl::blocks::shader(), 3).buffer(21, buffer.at(256)))?;
    let draw = |pass: &mut Pass| {
        pass.set_pipeline(pipeline);
        pass.set_uniform_bytes(Place::Binding { group: 3, binding: 21 }, bytemuck::cast_slice(&words));
        Quad::new(row(0), Vec4::ZERO).draw(pass);
        pass.set_group(3, group);
        Quad::new(row(1), Vec4::ZERO).draw(pass);
    };
    rig.draw_with([6, 2], None, draw).await?.expect(|x, _| expected[x as usize])
}

pub async fn a_group_mixes_a_changing_buffer_with_recorded_bytes(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, target) = (rig.create_pipeline(blocks("both"))?, rig.target(SIZE)?);
    let buffer = rig.create_buffer(BufferDesc::new("changing", 16).uniform().dynamic())?;
    let group = rig.create_group(GroupDesc::new(&wgsl::blocks::shader(), 1).buffer(7, buffer))?;
    for y in 0..SIZE[1] {
        let mut pass = rig.pass(over_ground(target).keep())?;
        pass.set_pipeline(pipeline);
        pass.set_group(1, group);
        for x in 0..SIZE[0] {
            pass.set_uniform_bytes(LONE, bytes_of(&tone(x).x));
            Quad::new(Rect::new(x, y, 1, 1), Vec4::ZERO).draw(&mut pass);
        }
        // After recording, which is soon enough.
        rig.write(buffer, &[tone(y)])?;
        rig.submit([pass])?;
    }
    rig.picture(target).await?.expect(|x, y| tone(x).x * tone(y))
}

/// More bytes than any backend starts with, so that its pages grow while frames are in flight.
pub async fn thousands_of_draws_each_have_their_own(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, target) = (rig.filler()?, rig.target([65, 85])?);
    for rows in [0..1, 1..5, 5..85] {
        let mut halves = [rig.pass(over_ground(target).keep())?, rig.pass(over_ground(target).keep())?];
        halves.iter_mut().for_each(|pass| pass.set_pipeline(filler));
        for (x, y) in rows.flat_map(|y| (0..65).map(move |x| (x, y))) {
            Quad::new(Rect::new(x, y, 1, 1), tone(65 * y + x)).draw(&mut halves[x as usize % 2]);
        }
        rig.submit(halves)?;
    }
    rig.picture(target).await?.expect(|x, y| tone(65 * y + x))
}

fn set_dot(pass: &mut Pass, x: u32, y: u32) {
    let mut rows: [Vec4; 8] = std::array::from_fn(|at| tone(y * 8 + at as u32));
    rows[0] = (clip(centre(x, y), SIZE), f32::from_bits(x % 7), 0.0).into();
    pass.set_uniform_bytes(Place::Immediates, bytes_of(&rows));
}

pub async fn immediates_last_until_they_are_set_again(rig: &mut Rig<'_>) -> Result<()> {
    let desc = PipelineDesc::new(wgsl::immediate::shader()).topology(Topology::Points).target(RGBA);
    let plain = rig.create_pipeline(desc.clone().fragment("plain"))?;
    let (tinted, filler) = (rig.create_pipeline(desc.fragment("tinted"))?, rig.filler()?);
    let draw = |pass: &mut Pass| {
        pass.set_uniform_bytes(Place::Binding { group: 3, binding: 0 }, bytes_of(&tone(99)));
        for (pipeline, y) in [(plain, 0), (tinted, 1)] {
            pass.set_pipeline(pipeline);
            for x in 0..SIZE[0] {
                set_dot(pass, x, y);
                pass.draw(0..1);
            }
        }
        set_dot(pass, 3, 2);
        pass.set_pipeline(filler);
        Quad::new(row(2), GROUND).draw(pass);
        pass.set_pipeline(plain);
        pass.draw(0..1);
    };
    rig.draw(plain, draw).await?.expect(|x, y| match (x, y, tone(y * 8 + 1 + x % 7)) {
        (_, 0, color) | (3, 2, color) => color,
        (_, 1, color) => color * tone(99),
        _ => GROUND,
    })
}

//! Many instances, which ES 2 without instancing draws in batches.

use super::*;
use crate::harness::{gl_setups, on, on_every_backend};
use crate::reliability::allocations::our_allocations;
use anyhow::{Context, ensure};
use fastrand::Rng;
use tercet::glam::vec4;
use tercet_tests::drawing::GROUND;

const CELLS: u32 = EDGE / 2;

/// Each sprite covers one of the picture's cells of two pixels, and the last on a cell is seen.
#[test]
fn sprites_keep_their_order_and_numbers_while_they_change() {
    const COUNT: u32 = 12_000;
    on_every_backend(|device| {
        let (mesh, mut rng) = (sprites(device, COUNT)?, Rng::with_seed(1));
        let mut cells = vec![(0, 0); COUNT as usize];
        for (written, drawn) in [
            (0..COUNT, 5..6000),
            (0..0, 5..COUNT),
            (11_990..COUNT, 5..11_000),
            (0..0, 5..COUNT),
            (10_920..10_930, 5..COUNT),
            (0..COUNT, 0..9),
        ] {
            let new = &mut cells[written.start as usize..written.end as usize];
            new.fill_with(|| (rng.u32(..CELLS * CELLS), rng.u8(..)));
            let place = |cell: u32| 2.0 * cell as f32;
            let bytes: Vec<_> =
                new.iter().map(|&(cell, green)| element(place(cell % CELLS), place(cell / CELLS), green)).collect();
            if !bytes.is_empty() {
                device.write_buffer(
                    mesh.instances.buffer.at(STRIDE as u64 * u64::from(written.start)),
                    bytes.as_flattened(),
                )?;
            }
            let mut seen = vec![None; (CELLS * CELLS) as usize];
            drawn.clone().for_each(|instance| seen[cells[instance as usize].0 as usize] = Some(instance));
            let expected = |x: u32, y: u32| {
                let Some(instance) = seen[(y / 2 * CELLS + x / 2) as usize] else { return GROUND };
                // The corners count 0, 1, 2 and 3, which is x plus twice y.
                let vertex = ((x % 2) as f32 + 0.5) / 2.0 + (y % 2) as f32 + 0.5;
                vec4(200.0, cells[instance as usize].1.into(), 16.0 * vertex, (16 * (instance % 16)) as f32) / 255.0
            };
            mesh.picture(device, [drawn.clone()])?.expect(expected).context(format!("{drawn:?} after {written:?}"))?;
        }
        Ok(())
    });
}

/// They take more than is kept, so each call's are sent by themselves.
#[test]
fn the_last_of_very_many_sprites_is_drawn() -> Result<()> {
    const COUNT: u32 = 270_000;
    gl_setups().filter(|setup| setup.bare).try_for_each(|setup| {
        on(setup, |device| {
            let mesh = sprites(device, COUNT)?;
            let mut bytes = element(-9.0, -9.0, 0).repeat(COUNT as usize - 1);
            bytes.extend(element(4.0, 6.0, 77));
            device.write_buffer(mesh.instances, &bytes)?;
            let picture = mesh.picture(device, std::iter::once(0..COUNT))?;
            ensure!(picture.at(4, 6) == vec4(200.0, 77.0, 12.0, 240.0) / 255.0, "{}", picture.at(4, 6));
            Ok(device.destroy(mesh.instances.buffer)?)
        })
    })
}

fn matches_single_instances(device: &mut Device, topology: Topology, is_flat: bool, rng: &mut Rng) -> Result<()> {
    let mut elements = |count, spread: u32| -> Vec<u8> {
        (0..count)
            .flat_map(|_| element(rng.u32(..spread) as f32 + 0.3, rng.u32(..spread) as f32 + 0.1, rng.u8(..)))
            .collect()
    };
    let colors = if is_flat { VertexFormat::Unorm8x4 } else { VertexFormat::Snorm8x4 };
    let (vertices, instances) = (device.create_vertices("mesh", &elements(60, 24))?, elements(44, 70));
    let gap = if topology.is_strip() { u32::MAX } else { 6 };
    let near = device.create_indices("near", &[0u16, 3, 4, 5, 6, gap as u16, 7, 4, 3, 8, 5, 7, 4, 6])?;
    let far = device.create_indices("far", &[0u32, 50, 3, 21, 9, gap, 40, 3, 17, 50, 33, 9, 21, 4])?;
    let mut mesh = Mesh {
        pipeline: pipeline(device, topology, is_flat, colors)?,
        vertices: vertices.at(STRIDE as u64),
        instances: device.create_vertices("instances", &instances)?.at(2 * STRIDE as u64),
        indices: None,
        elements: 1..14,
        base_vertex: 0,
    };
    for (indices, base_vertex) in [(None, 0), (Some(near), 5), (Some(far), -2)] {
        (mesh.indices, mesh.base_vertex) = (indices, base_vertex);
        for round in 0..3 {
            let singly = mesh.picture(device, (3..40).map(|instance| instance..instance + 1))?;
            let at_once = mesh.picture(device, std::iter::once(3..40))?;
            if at_once != singly {
                at_once.expect(|x, y| singly.at(x, y)).context(format!("base vertex {base_vertex}, round {round}"))?;
            }
            match (round, indices) {
                (1, Some(indices)) => {
                    device.write_buffer(indices.at(8), &[9, 0, if indices == near { 3 } else { 0 }, 0])?
                }
                _ => device.write_buffer(vertices.at(8 * STRIDE as u64), &elements(4, 24))?,
            }
        }
    }
    Ok(())
}

#[test]
fn a_draw_of_many_instances_gives_the_picture_of_a_draw_for_each() -> Result<()> {
    gl_setups().filter(|setup| setup.backend == BackendKind::Gles2).try_for_each(|setup| {
        on(setup, |device| {
            let mut rng = Rng::with_seed(2);
            for (topology, is_flat) in TOPOLOGIES.into_iter().flat_map(|topology| [(topology, false), (topology, true)])
            {
                let matched = matches_single_instances(device, topology, is_flat, &mut rng);
                matched.context(format!("{setup}, {topology:?}, flat: {is_flat}"))?;
            }
            Ok(())
        })
    })
}

#[test]
fn sprites_that_change_in_each_frame_allocate_nothing() -> Result<()> {
    gl_setups().try_for_each(|setup| {
        on(setup, |device| {
            let (mesh, target, bytes) = (sprites(device, 500)?, target(device)?, element(1.0, 1.0, 9).repeat(500));
            let mut frame = |number: u32| {
                device
                    .write_buffer(mesh.instances, &bytes[..if number.is_multiple_of(2) { 500 } else { 3 } * STRIDE])?;
                mesh.submit(device, target, std::iter::once(0..300 + number))
            };
            (0..10).try_for_each(&mut frame)?;
            let found = our_allocations(|| (10..14).try_for_each(frame))?;
            ensure!(found.is_empty(), "{setup}: {} allocations, the first at\n{}", found.len(), found[0]);
            Ok(())
        })
    })
}

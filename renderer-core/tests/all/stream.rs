//! The exact commands that a backend gets for a valid pass.

use crate::rig::{CAMERA, EDGE, Rig, SHADER, STRIDE, compile};
use crate::spy::UNIFORM_ALIGNMENT;
use tercet_renderer_core::backend::Command::{self, *};
use tercet_renderer_core::backend::{ColdCommand, StorageUse};
use tercet_renderer_core::*;
use tercet_shader_compiler::Compiler;

/// One that no recorded uniform comes before.
fn set_group(index: u8, group: Group) -> Command {
    SetGroup { index, group, offsets: 0 }
}

fn set_vertices(buffer: Buffer) -> Command {
    SetVertices { stream: 0, buffer, offset: 0 }
}

fn set_indices(buffer: Buffer) -> Command {
    SetIndices { buffer, format: IndexFormat::U16 }
}

#[test]
fn repeated_state_is_dropped() {
    let mut rig = Rig::new();
    let (pipeline, group) = (rig.pipeline("plain", "textured"), rig.image_group());
    let (vertices, indices) = (rig.vertices(3), rig.indices(&[0, 1, 2]));
    let whole = Rect::new(0, 0, EDGE, EDGE);
    let got = rig.run(|pass| {
        for _ in 0..2 {
            pass.set_indices(indices);
            pass.set_vertices(0, vertices);
            pass.set_group(1, group);
            pass.set_pipeline(pipeline);
            pass.set_scissor(whole);
            pass.set_viewport(whole);
            pass.draw_indexed(0..3);
        }
    });
    let state = [SetPipeline(pipeline), set_group(1, group), set_vertices(vertices), set_indices(indices)];
    assert_eq!(got.commands[..4], state);
    assert_eq!(got.commands[4..], [IndexedDraws(0..1), IndexedDraws(1..2)]);
    assert_eq!(got.cold, []);
    let stats = rig.device.take_stats();
    assert_eq!(
        [stats.passes, stats.draws, stats.vertices, stats.pipeline_changes, stats.group_changes],
        [1, 2, 6, 1, 1]
    );
}

#[test]
fn state_that_no_draw_uses_is_dropped() {
    let mut rig = Rig::new();
    let (pipeline, other_pipeline) = (rig.pipeline("plain", "textured"), rig.pipeline("plain", "white"));
    let (group, other_group) = (rig.image_group(), rig.image_group());
    let (vertices, other_vertices, indices) = (rig.vertices(3), rig.vertices(3), rig.indices(&[0]));
    let got = rig.run(|pass| {
        for _ in 0..2 {
            pass.set_pipeline(pipeline);
            pass.set_group(1, group);
            pass.set_vertices(0, vertices);
            pass.draw(0..3);
            pass.set_vertices(0, other_vertices);
            pass.set_vertices(1, other_vertices);
            pass.set_indices(indices);
            pass.set_group(1, other_group);
            pass.set_group(0, other_group);
            pass.set_pipeline(other_pipeline);
        }
    });
    let expected = [SetPipeline(pipeline), set_group(1, group), set_vertices(vertices), Draws(0..1), Draws(1..2)];
    assert_eq!(got.commands, expected);
}

#[test]
fn groups_are_set_again_only_after_a_change_of_layout() {
    let mut rig = Rig::new();
    let (first, same_layout) = (rig.pipeline("plain", "textured"), rig.pipeline("plain", "textured"));
    let other_layout = rig.pipeline("moved", "textured");
    let buffer = rig.buffer(BufferDesc::new("camera", 16).uniform());
    let (camera, image, vertices) = (rig.group(0, |desc| desc.buffer(0, buffer)), rig.image_group(), rig.vertices(3));
    let got = rig.run(|pass| {
        pass.set_group(1, image);
        pass.set_group(0, camera);
        pass.set_vertices(0, vertices);
        pass.set_uniform_bytes(Place::Immediates, &[0; 16]);
        for pipeline in [first, same_layout, other_layout] {
            pass.set_pipeline(pipeline);
            pass.draw(0..3);
        }
    });
    let expected = [
        &[SetPipeline(first), set_group(1, image), set_vertices(vertices), Draws(0..1)][..],
        &[SetPipeline(same_layout), Draws(1..2)],
        &[SetPipeline(other_layout), set_group(0, camera), set_group(1, image), Draws(2..3)],
    ];
    assert_eq!(got.commands, expected.concat());
}

#[test]
fn draws_of_one_kind_form_a_run_and_carry_their_immediates() {
    let mut rig = Rig::new();
    let pipeline = rig.pipeline("moved", "white");
    let (implicit, vertices, indices) = (rig.last_group(), rig.vertices(6), rig.indices(&[0, 1, 2]));
    let got = rig.run(|pass| {
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.set_uniform_bytes(CAMERA, &[0; 16]);
        pass.set_uniform_bytes(Place::Immediates, &[1; 16]);
        pass.draw(0..3);
        pass.draw(3..3);
        pass.draw_instanced(0..3, 2..2);
        pass.draw_instanced(3..6, 2..7);
        pass.set_uniform_bytes(Place::Immediates, &[2; 16]);
        pass.draw(1..2);
        pass.draw_indexed_instanced(1..3, 3, 0..1);
    });
    assert_eq!(got.commands[..3], [SetPipeline(pipeline), set_group(0, implicit), set_vertices(vertices)]);
    assert_eq!(got.commands[3..], [Draws(0..3), set_indices(indices), IndexedDraws(3..4)]);
    let numbers =
        got.draws.iter().map(|d| (d.first, d.count, d.base_vertex, d.first_instance, d.instances, d.immediates));
    let expected = [(0, 3, 0, 0, 1, 0), (3, 3, 0, 2, 5, 0), (1, 1, 0, 0, 1, 16), (1, 2, 3, 0, 1, 16)];
    assert_eq!(numbers.collect::<Vec<_>>(), expected);
    assert_eq!(got.immediates, [[1; 16], [2; 16]].concat());
}

#[test]
fn each_recorded_uniform_gets_an_aligned_offset() {
    let mut rig = Rig::new();
    let pipeline = rig.pipeline("moved", "white");
    let (group, vertices) = (rig.last_group(), rig.vertices(3));
    let got = rig.run(|pass| {
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices);
        pass.set_uniform_bytes(Place::Immediates, &[0; 16]);
        pass.set_uniform_bytes(CAMERA, &[1; 16]);
        pass.draw(0..3);
        pass.set_uniform_bytes(CAMERA, &[2; 16]);
        pass.set_uniform_bytes(CAMERA, &[3; 16]);
        pass.draw(0..3);
    });
    assert_eq!(got.commands[..4], [SetPipeline(pipeline), set_group(0, group), set_vertices(vertices), Draws(0..1)]);
    assert_eq!(got.commands[4..], [SetGroup { index: 0, group, offsets: 1 }, Draws(1..2)]);
    assert_eq!(got.offsets, [0, 2 * UNIFORM_ALIGNMENT]);
    let blocks: Vec<_> = got.uniforms.chunks(UNIFORM_ALIGNMENT as usize).map(|block| block[15]).collect();
    assert_eq!(blocks, [1, 2, 3]);
    assert_eq!(rig.device.take_stats().uniform_bytes, u64::from(3 * UNIFORM_ALIGNMENT + 16));
}

#[test]
fn a_recorded_uniform_that_nothing_reads_still_has_bytes_behind_it() {
    let source = "
        @group(0) @binding(0) var<uniform> read: vec4f;
        @group(0) @binding(1) var<uniform> unread: array<vec4f, 10>;
        @compute @workgroup_size(1) fn first() { let value = read.x; }
        @compute @workgroup_size(1) fn second() { let value = unread[0].x; }";
    let mut rig = Rig::new();
    let desc = ComputePipelineDesc::new(compile(&Compiler::new(), source)).entry_point("first");
    let pipeline = rig.device.create_compute_pipeline(desc).unwrap();
    let mut pass = rig.device.compute_pass("pass").unwrap();
    pass.set_pipeline(pipeline);
    pass.set_uniform_bytes(CAMERA, &[7; 16]);
    pass.dispatch(1, 1, 1);
    let got = rig.submit(pass).unwrap();
    assert_eq!(got.offsets, [0, 0]);
    assert_eq!(got.uniforms.len() as u32, 160u32.next_multiple_of(UNIFORM_ALIGNMENT));
    assert_eq!(got.uniforms[..16], [7; 16]);
}

#[test]
fn a_scissor_is_cut_to_the_target() {
    let got = Rig::new().run(|pass| {
        pass.set_scissor(Rect::new(0, 0, u32::MAX, EDGE + 1));
        pass.set_scissor(Rect::new(4, 6, 100, 2));
        pass.set_scissor(Rect::new(4, 6, 200, 2));
        pass.set_scissor(Rect::new(1 << 20, 0, 1, 1));
    });
    let expected = [Rect::new(4, 6, EDGE - 4, 2), Rect::new(EDGE, 0, 0, 1)];
    assert_eq!(got.commands, expected.map(|rect| SetScissor(rect.into())));
}

#[test]
fn the_end_of_a_pass_closes_its_debug_groups() {
    let got = Rig::new().run(|pass| {
        pass.push_debug_group("outer");
        pass.push_debug_group("first");
        pass.pop_debug_group();
        pass.push_debug_group("second");
    });
    let expected =
        [PushDebugGroup(0), PushDebugGroup(1), PopDebugGroup, PushDebugGroup(2), PopDebugGroup, PopDebugGroup];
    assert_eq!(got.commands, expected);
    assert_eq!(got.debug_groups, ["outer", "first", "second"]);
}

#[test]
fn an_indirect_draw_is_bounded_by_the_buffers_that_are_set() {
    let mut rig = Rig::new();
    let pipeline = rig.pipeline("instanced", "white");
    let (vertices, instances, indices) = (rig.vertices(10), rig.vertices(5), rig.indices(&[0; 6]));
    let buffer = rig.buffer(BufferDesc::new("arguments", 64).indirect());
    let got = rig.run(|pass| {
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices.range(STRIDE.into()..(8 * STRIDE).into()));
        pass.set_vertices(1, instances);
        pass.set_indices(indices);
        pass.draw_indirect(buffer.range(4..36), 2);
        pass.draw_indexed_indirect(buffer, 3);
    });
    let expected = [
        SetPipeline(pipeline),
        SetVertices { stream: 0, buffer: vertices, offset: STRIDE },
        SetVertices { stream: 1, buffer: instances, offset: 0 },
        Cold(0),
        set_indices(indices),
        Cold(1),
    ];
    assert_eq!(got.commands, expected);
    let expected = [
        ColdCommand::DrawIndirect { buffer, offset: 4, count: 2, indexed: false, immediates: 0, bounds: [7, 5] },
        ColdCommand::DrawIndirect { buffer, offset: 0, count: 3, indexed: true, immediates: 0, bounds: [6, 5] },
    ];
    assert_eq!(got.cold, expected);
}

#[test]
fn a_compute_pass_lists_the_storage_that_it_writes_once() {
    let mut rig = Rig::new();
    let pipeline = rig.device.create_compute_pipeline(ComputePipelineDesc::new(SHADER.clone())).unwrap();
    let counts = rig.buffer(BufferDesc::new("counts", 16).storage());
    let group = rig.group(2, |desc| desc.buffer(0, counts));
    let mut pass = rig.device.compute_pass("pass").unwrap();
    for workgroups in [1, 2] {
        pass.set_pipeline(pipeline);
        pass.set_group(2, group);
        pass.dispatch(workgroups, 1, 1);
    }
    let got = rig.submit(pass).unwrap();
    assert_eq!(got.commands, [SetComputePipeline(pipeline), set_group(2, group), Cold(0), Cold(1)]);
    assert_eq!(got.cold, [1, 2].map(|x| ColdCommand::Dispatch { workgroups: [x, 1, 1], immediates: 0 }));
    assert_eq!(got.storage, [StorageUse::Buffer(counts)]);
}

#[test]
fn a_pass_has_nothing_of_the_one_whose_memory_it_reuses() {
    let mut rig = Rig::new();
    let (pipeline, vertices) = (rig.pipeline("moved", "counting"), rig.vertices(3));
    let counts = rig.buffer(BufferDesc::new("counts", 16).storage());
    let group = rig.group(2, |desc| desc.buffer(0, counts));
    let unused = format!("{:?}", rig.run(|_| {}));
    for has_mistake in [false, true] {
        let mut pass = rig.device.pass(PassDesc::new("full").color(rig.target).timed()).unwrap();
        pass.push_debug_group("group");
        pass.set_stencil_reference(1);
        pass.set_pipeline(pipeline);
        pass.set_group(2, group);
        pass.set_vertices(0, vertices);
        pass.set_uniform_bytes(CAMERA, &[1; 16]);
        pass.set_uniform_bytes(Place::Immediates, &[1; 16]);
        pass.draw(0..3 + u32::from(has_mistake));
        assert_eq!(rig.submit(pass).is_err(), has_mistake);
        assert_eq!(format!("{:?}", rig.run(|_| {})), unused);
    }
}

#[test]
fn a_lone_16_bit_index_is_written_with_its_neighbour() {
    let mut rig = Rig::new();
    let indices = rig.indices(&[1, 2, 3, 4]);
    rig.device.write(indices.at(2), &[8u16, 9]).unwrap();
    assert_eq!(rig.log.borrow().buffer_writes.last(), Some(&(0, vec![1, 0, 8, 0, 9, 0, 4, 0])));
}

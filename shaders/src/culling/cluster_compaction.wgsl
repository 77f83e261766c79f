//! Moves each batch's surviving instances to its front, and writes their number into its indirect draw.
//!
//! They keep their order, so that surfaces at equal depth come out the same in every frame and mode.

import super::super::culling::records::{DRAWN, record_texel};

/// The most instances in a batch.
const BATCH_SIZE: u32 = 128;

struct IndirectDraw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(1) @binding(0) var verdicts: texture_2d<f32>;
@group(1) @binding(1) var<storage> instances: array<mat4x4f>;
@group(1) @binding(2) var<storage, read_write> survivors: array<mat4x4f>;
/// One for each batch, and a last one that marks where the instances end.
@group(1) @binding(3) var<storage, read_write> draws: array<IndirectDraw>;

var<workgroup> kept: array<atomic<u32>, BATCH_SIZE / 32>;

@compute @workgroup_size(BATCH_SIZE)
fn cs_main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) invocation: u32,
) {
    let batch = group.y * groups.x + group.x;
    let exists = batch + 1 < arrayLength(&draws);
    var first = 0u;
    var keep = false;
    if exists {
        first = draws[batch].first_instance;
        if first + invocation < draws[batch + 1].first_instance {
            keep = textureLoad(verdicts, record_texel(i32(first + invocation)), 0).r == DRAWN;
        }
    }
    let bit = 1u << (invocation % 32);
    if keep {
        atomicOr(&kept[invocation / 32], bit);
    }
    workgroupBarrier();

    var rank = countOneBits(atomicLoad(&kept[invocation / 32]) & (bit - 1));
    for (var word = 0u; word < invocation / 32; word++) {
        rank += countOneBits(atomicLoad(&kept[word]));
    }
    if keep {
        survivors[first + rank] = instances[first + invocation];
    }
    if exists && invocation == BATCH_SIZE - 1 {
        draws[batch].instance_count = rank + u32(keep);
    }
}

//! Keeps rejected clusters out of the picture on devices without indirect draws.
//! @switch COLLAPSE Read each cluster's verdict in the vertex stage.

import super::super::culling::cluster::ClusterInstance;
import super::super::culling::records::{DRAWN, record_texel};

@if(COLLAPSE) @group(2) @binding(0) var verdicts: texture_2d<f32>;

/// `clip`, or for a rejected cluster one point outside the view.
@if(COLLAPSE)
fn unless_rejected(clip: vec4f, instance: ClusterInstance) -> vec4f {
    let verdict = textureLoad(verdicts, record_texel(i32(instance.tint.w)), 0).r;
    return select(vec4f(2.0, 2.0, 2.0, 1.0), clip, verdict == DRAWN);
}

@if(!COLLAPSE)
fn unless_rejected(clip: vec4f, instance: ClusterInstance) -> vec4f {
    return clip;
}

//! Checks that a pipeline's stages, streams and targets fit each other and the device.

use super::stage::{self, mismatch};
use crate::backend::{ComputeInfo, PipelineInfo};
use crate::error::Checked;
use crate::resources::{ComputeRecord, PipelineRecord, StreamRequirements, TargetFormats};
use crate::validate::{Checker, aligned, within};
use crate::{
    Blend, BlendFactor, BlendOp, Caps, ColorTarget, Compare, ComputePipelineDesc, DepthState, Feature, Format,
    MAX_COLOR_TARGETS, MAX_STREAMS, PipelineDesc, Topology, VertexAttribute, VertexFormat, VertexLayout,
};
use std::iter::once;
use tercet_shader_types::{EntryPoint, Port, Scalar, Shader, Stage};

/// `current` maps a shader to the one that has replaced it.
pub(crate) fn render(desc: PipelineDesc, current: impl Fn(&Shader) -> Shader, caps: &Caps) -> Checked<PipelineRecord> {
    let (label, check) = (&desc.label, Checker::new(&desc.label, caps));
    let mut vertex = stage::find(&current(&desc.vertex_shader), Stage::Vertex, desc.vertex.as_deref(), check)?;
    let mut fragment = match &desc.fragment_shader {
        Some(shader) => Some(stage::find(&current(shader), Stage::Fragment, desc.fragment.as_deref(), check)?),
        None => None,
    };
    stage::choose_target(once(&mut vertex).chain(&mut fragment).collect(), caps);
    if let Some(fragment) = &fragment {
        varyings(vertex.entry_point(), fragment.entry_point(), label)?;
        super::sample_shading::check(fragment, desc.samples, check)?;
    }
    let streams = streams(&desc.streams, vertex.entry_point(), check)?;
    let formats = targets(&desc, fragment.as_ref().map(|stage| stage.entry_point()), check)?;
    let stages: Vec<_> = once(&vertex).chain(&fragment).collect();
    let requirements = stage::requirements(&stages, check)?;
    for stage in &stages {
        varying_components(stage.entry_point(), desc.topology, check)?;
    }

    let stream_requirements = (0..).zip(&streams).filter_map(stream_requirements).collect();
    let info = PipelineInfo {
        label: label.clone(),
        vertex,
        fragment,
        layout: requirements.layout,
        streams,
        targets: desc.targets.clone(),
        depth: desc.depth,
        topology: desc.topology,
        cull: desc.cull,
        front_face: desc.front_face,
        samples: desc.samples,
        alpha_to_coverage: desc.alpha_to_coverage,
        warm: Vec::new(),
    };
    Ok(PipelineRecord { desc, info, requirements, formats, streams: stream_requirements })
}

pub(crate) fn compute(
    desc: ComputePipelineDesc,
    current: impl Fn(&Shader) -> Shader,
    caps: &Caps,
) -> Checked<ComputeRecord> {
    let check = Checker::new(&desc.label, caps);
    let mut stage = stage::find(&current(&desc.shader), Stage::Compute, desc.entry_point.as_deref(), check)?;
    stage::choose_target(vec![&mut stage], caps);
    let requirements = stage::requirements(&[&stage], check)?;
    let info = ComputeInfo { label: desc.label.clone(), stage, layout: requirements.layout };
    Ok(ComputeRecord { desc, info, requirements })
}

/// `None` if no attribute is read from the stream.
fn stream_requirements((stream, layout): (u32, &VertexLayout)) -> Option<StreamRequirements> {
    let extent = layout.attributes.iter().map(|attribute| attribute.offset + attribute.format.size()).max()?;
    Some(StreamRequirements { stream, stride: layout.stride, extent, per_instance: layout.per_instance })
}

fn describe(port: &Port) -> String {
    let scalar = format!("{:?}", port.scalar).to_ascii_lowercase();
    if port.components == 1 { scalar } else { format!("vec{}<{scalar}>", port.components) }
}

fn varyings(vertex: &EntryPoint, fragment: &EntryPoint, label: &str) -> Checked {
    for input in &fragment.inputs {
        let (location, reader, writer) = (input.location, &fragment.name, &vertex.name);
        let Some(output) = vertex.outputs.iter().find(|output| output.location == location) else {
            let problem = format!("`{reader}` reads @location({location}), which `{writer}` does not write");
            return Err(mismatch(label, problem));
        };
        let [read, written] = [input, output].map(|port| format!("{} ({})", describe(port), port.interpolation));
        if read != written {
            let problem = format!("`{reader}` reads @location({location}) as {read}, but `{writer}` writes {written}");
            return Err(mismatch(label, problem));
        }
    }
    Ok(())
}

/// Vulkan counts the built-in values along with the varyings. A profile counts only rows, as the compiler does.
fn varying_components(entry: &EntryPoint, topology: Topology, check: Checker<'_>) -> Checked {
    let (what, varyings, builtins) = if entry.stage == Stage::Vertex {
        let point_size = u64::from(topology == Topology::Points);
        ("varying components, with the position and a point's size", &entry.outputs, 4 + point_size)
    } else {
        let components = |name: &String| match name.as_str() {
            "position" => 4,
            "frag_depth" => 0,
            _ => 1,
        };
        ("varying components, with the built-in inputs", &entry.inputs, entry.builtins.iter().map(components).sum())
    };
    let located = varyings.last().map_or(0, |last| 4 * u64::from(last.location) + u64::from(last.components));
    check.limit(what, located + builtins, check.caps.limits.varying_components)
}

/// The stream of a pipeline that describes none.
fn packed_stream(vertex: &EntryPoint) -> VertexLayout {
    let mut layout = VertexLayout::new(0);
    for input in &vertex.inputs {
        if let Some(format) = VertexFormat::of(input.scalar, input.components) {
            layout.attributes.push(VertexAttribute::new(input.location, format, layout.stride));
            layout.stride += format.size();
        }
    }
    layout
}

/// The streams, cut to the attributes that the vertex stage takes.
fn streams(given: &[VertexLayout], vertex: &EntryPoint, check: Checker<'_>) -> Checked<Vec<VertexLayout>> {
    let label = check.label;
    let mut streams = given.to_vec();
    if streams.is_empty() && !vertex.inputs.is_empty() {
        streams.push(packed_stream(vertex));
    }
    within(label, "the vertex streams", streams.len() as u64, MAX_STREAMS as u64)?;
    for stream in &mut streams {
        check.require(stream.stride > 0, "a vertex stream's stride is 0")?;
        aligned(label, "a vertex stream's stride", stream.stride, 4u32)?;
        for attribute in &stream.attributes {
            let size = attribute.format.size();
            within(label, "an attribute's bytes", u64::from(attribute.offset) + u64::from(size), stream.stride)?;
            aligned(label, "an attribute's offset", attribute.offset, size.min(4))?;
        }
        check.limit("a vertex stream's stride", stream.stride, check.caps.limits.vertex_stride)?;
        check.feature_if(stream.per_instance, Feature::Instancing)?;
        stream.attributes.retain(|attribute| vertex.inputs.iter().any(|input| input.location == attribute.location));
    }
    for input in &vertex.inputs {
        let mut found = streams.iter().flat_map(|stream| &stream.attributes).filter(|a| a.location == input.location);
        let problem = match (found.next(), found.next()) {
            (Some(attribute), None) if attribute.format.components().0.scalar() == input.scalar => {
                check.feature_if(input.scalar != Scalar::F32, Feature::IntegerAttributes)?;
                continue;
            }
            (Some(attribute), None) => format!("is {}, but its stream gives {:?}", describe(input), attribute.format),
            (Some(_), Some(_)) => "is given twice".to_owned(),
            (None, _) => "is in no vertex stream".to_owned(),
        };
        return Err(mismatch(label, format!("`{}` at @location({}) {problem}", input.name, input.location)));
    }
    Ok(streams)
}

fn targets(desc: &PipelineDesc, fragment: Option<&EntryPoint>, check: Checker<'_>) -> Checked<TargetFormats> {
    let count = desc.targets.len();
    check.require(count > 0 || desc.depth.is_some(), "it draws to nothing; call `target` or `depth`")?;
    check.require(count == 0 || fragment.is_some(), "colour targets need a fragment stage")?;
    within(check.label, "the colour targets", count as u64, MAX_COLOR_TARGETS as u64)?;
    check.samples(desc.samples)?;
    let mut formats = TargetFormats { samples: desc.samples, ..TargetFormats::default() };
    let outputs = fragment.map_or(&[][..], |entry| &entry.outputs);
    for (location, target) in desc.targets.iter().enumerate() {
        let output = outputs.iter().find(|output| output.location as usize == location);
        color_target(target, location, output, check)?;
        formats.colors[location] = Some(target.format);
    }
    check.feature_if(count > 1, Feature::MultipleTargets)?;
    check.limit("colour targets", count as u64, check.caps.limits.color_targets)?;
    let written = desc.targets.iter().filter(|target| target.write_mask != [false; 4]);
    check.feature_if(differ(written), Feature::IndependentBlend)?;
    check.feature_if(differ(desc.targets.iter()), Feature::MaskedTargets)?;
    if desc.alpha_to_coverage {
        let has_alpha = formats.colors[0].is_some_and(|first| first.channels() == 4 && first.scalar() == Scalar::F32);
        check.require(desc.samples > 1 && has_alpha, "alpha to coverage needs four samples and a target with alpha")?;
    }
    let writes_depth = fragment.is_some_and(|entry| entry.builtins.iter().any(|name| name == "frag_depth"));
    check.require(!writes_depth || desc.depth.is_some(), "it writes `frag_depth`; call `depth`")?;
    if let Some(depth) = &desc.depth {
        depth_state(depth, desc.topology, check)?;
        reversed_depth(depth, desc.samples, check)?;
        formats.depth = Some(depth.format);
    }
    for &format in formats.colors.iter().chain([&formats.depth]).flatten() {
        let can = check.caps.format(format);
        check.format(can.target, format, "draw to")?;
        if desc.samples > 1 {
            check.format(can.multisample, format, "multisample")?;
        }
    }
    Ok(formats)
}

/// Whether their blends or write masks do.
fn differ<'a>(targets: impl Iterator<Item = &'a ColorTarget>) -> bool {
    let mut states = targets.map(|target| (target.blend, target.write_mask));
    states.next().is_some_and(|first| states.any(|state| state != first))
}

fn color_target(target: &ColorTarget, location: usize, output: Option<&Port>, check: Checker<'_>) -> Checked {
    let format = target.format;
    check.require(!format.has_depth(), "a depth format is given as a colour target; call `depth`")?;
    let needs_alpha = target.blend.is_some_and(|blend| {
        let factors = [blend.color.src, blend.color.dst];
        let alphas = [BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha, BlendFactor::SrcAlphaSaturated];
        factors.iter().any(|factor| alphas.contains(factor))
    });
    let components = if needs_alpha { 4 } else { format.channels() };
    let problem = match output {
        None if target.write_mask == [false; 4] => None,
        None => Some("is not written by the fragment stage".to_owned()),
        Some(output) if output.scalar == format.scalar() && output.components >= components => None,
        Some(output) => Some(format!("takes {components} of {:?}, but is given {}", format.scalar(), describe(output))),
    };
    if let Some(problem) = problem {
        return Err(mismatch(check.label, format!("target {location}, {format:?}, {problem}")));
    }
    let Some(blend) = target.blend else { return Ok(()) };
    check.require(format.scalar() == Scalar::F32, "an integer target cannot blend")?;
    blend_state(blend, check)?;
    check.format(check.caps.format(format).blend, format, "blend into")
}

fn blend_state(blend: Blend, check: Checker<'_>) -> Checked {
    for equation in [blend.color, blend.alpha] {
        check.require(equation.dst != BlendFactor::SrcAlphaSaturated, "`SrcAlphaSaturated` is a source factor only")?;
        let is_extreme = matches!(equation.op, BlendOp::Min | BlendOp::Max);
        let unscaled = [equation.src, equation.dst] == [BlendFactor::One; 2];
        check.require(!is_extreme || unscaled, "`Min` and `Max` need both factors to be `One`")?;
        check.feature_if(is_extreme, Feature::MinMaxBlend)?;
    }
    Ok(())
}

fn reversed_depth(depth: &DepthState, samples: u32, check: Checker<'_>) -> Checked {
    if depth.format != Format::Depth32Float || !matches!(depth.compare, Compare::Greater | Compare::GreaterEqual) {
        return Ok(());
    }
    check.feature(Feature::ReversedFloatDepth)?;
    // One that writes nothing may test a forward scene's depth, which only its submission shows.
    check.feature_if(depth.write && (samples > 1 || depth.bias != 0), Feature::ReversedFloatDepthSamplesAndBias)
}

fn depth_state(depth: &DepthState, topology: Topology, check: Checker<'_>) -> Checked {
    check.require(depth.format.has_depth(), "a colour format is given for depth; call `target`")?;
    check.require(depth.stencil.is_none() || depth.format.has_stencil(), "a stencil test needs `Depth24Stencil8`")?;
    check.require(depth.slope_bias.is_finite() && depth.bias_clamp.is_finite(), "the depth bias is not finite")?;
    let biased = depth.bias != 0 || depth.slope_bias != 0.0 || depth.bias_clamp != 0.0;
    let triangles = matches!(topology, Topology::Triangles | Topology::TriangleStrip);
    check.require(!biased || triangles, "only triangles take a depth bias")?;
    check.feature_if(depth.bias_clamp != 0.0, Feature::DepthBiasClamp)
}

//! Gives a flat varying the value of a primitive's first vertex, where GL would blend the values or take the last.
//!
//! ES 3 draws triangles with their vertices rotated. A line would then cover other pixels, and ES 2 has no flat
//! varyings at all. So those draw from a [copy](super::gather), in which each vertex has the first one's value of the
//! attributes that the flat outputs depend on. If other outputs depend on such an attribute too, the copy has both
//! values, and the vertex stage runs once with each.
//!
//! The stage is edited when it is paired, because only then is it known which attributes advance with each vertex.

use crate::api::Abilities;
use tercet_renderer_core::Topology;
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo};
use tercet_shader_types::Port;
use tercet_shader_types::glsl::{FLAT_SCALE, Glsl};

/// The attribute that stands for `gl_VertexID`, which would count the vertices of the copy.
pub(crate) const VERTEX_ID: &str = "tc_vertex_id";
const VERTEX_ID_IN_USE: &str = "(gl_VertexID";
const MAIN: &str = "void main() {";

/// Which vertex's value of an input the vertex stage needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Own,
    First,
    Both,
}

/// The flat varyings that a pipeline's fragment stage reads.
pub(crate) struct FlatVaryings<'a> {
    vertex: &'a Glsl,
    ports: Vec<&'a Port>,
}

impl<'a> FlatVaryings<'a> {
    pub fn new(info: &'a PipelineInfo, vertex: &'a Glsl) -> Self {
        let inputs = info.fragment.iter().flat_map(|stage| &stage.entry_point().inputs);
        Self { vertex, ports: inputs.filter(|port| port.interpolation.starts_with("flat")).collect() }
    }

    /// Whether GL would give some of them a wrong value. `per_vertex` has the location of each input that advances with
    /// each vertex, and none for `vertex_index`.
    pub fn need_emulating(&self, abilities: &Abilities, topology: Topology, per_vertex: &[Option<u32>]) -> bool {
        let takes_last = |port: &Port| abilities.flat_varyings() && port.interpolation.ends_with("either");
        let differs = |port: &Port| per_vertex.iter().any(|&input| self.dependence(input, port).is_some());
        !abilities.first_provoking_vertex()
            && topology != Topology::Points
            && self.ports.iter().any(|port| !takes_last(port) && differs(port))
    }

    pub fn need(&self, input: Option<u32>) -> Need {
        self.ports.iter().find_map(|port| self.dependence(input, port)).unwrap_or(Need::Own)
    }

    /// None if the varying does not depend on the input.
    fn dependence(&self, input: Option<u32>, port: &Port) -> Option<Need> {
        // A file of version 1 or 2 does not say.
        let Some(sources) = &self.vertex.flat_sources else { return Some(Need::Both) };
        let source = sources.iter().find(|it| it.location == input && it.varyings.contains(&port.location))?;
        Some(if source.shared { Need::Both } else { Need::First })
    }

    /// Those that a stage declares.
    fn declared<'s>(&self, source: &'s str) -> impl Iterator<Item = Declaration<'s>> {
        let is_flat = |name: &str| {
            let location = name.trim_matches(|c: char| !c.is_ascii_digit()).parse();
            name.starts_with("v_") && self.ports.iter().any(|port| location == Ok(port.location))
        };
        source.lines().filter_map(Declaration::parse).filter(move |declaration| is_flat(declaration.name))
    }

    /// Refuses stages that carry them in different forms, which have different names.
    pub fn check_pair(&self, vertex: &str, fragment: &str) -> BackendResult {
        if self.declared(fragment).all(|read| self.declared(vertex).any(|written| written.name == read.name)) {
            return Ok(());
        }
        let why = "its stages come from compilers that pass flat varyings in different ways; compile both again";
        Err(BackendError::Unsupported(why.to_owned()))
    }

    /// Has a vertex stage take its flat outputs from a first run. Each of the `doubled` attributes gives way to
    /// those that [`name`] names.
    pub fn run_twice(&self, source: &str, doubled: &[Doubled]) -> String {
        let [mut text, mut first, mut own, mut restore, mut scale]: [String; 5] = Default::default();
        for line in source.lines() {
            match Declaration::parse(line) {
                Some(Declaration { qualifiers, ty, name: input })
                    if let Some(found) = doubled.iter().find(|known| known.name == input) =>
                {
                    let [own_value, first_value] = if found.shares_slot {
                        let both = name(input, Need::Both);
                        text += &format!("{qualifiers} vec4 {both};\n");
                        ["xy", "zw"].map(|half| format!("{ty}({both}.{half})"))
                    } else {
                        let names = [Need::Own, Need::First].map(|need| name(input, need));
                        text += &format!("{qualifiers} {ty} {};\n", names.join(", "));
                        names
                    };
                    text += &format!("{ty} {input};\n");
                    first += &format!("    {input} = {first_value};\n");
                    own += &format!("    {input} = {own_value};\n");
                }
                _ if is_scaling(line) => scale.extend([line, "\n"]),
                _ => text.extend([line, "\n"]),
            }
            if let Some(assignment) = initialization(line) {
                own += &format!("    {assignment}\n");
            }
        }
        for Declaration { ty, name, .. } in self.declared(source) {
            own += &format!("    {ty} tc_kept_{name} = {name};\n");
            restore += &format!("    {name} = tc_kept_{name};\n");
        }
        let (head, body) = text.rsplit_once(MAIN).unwrap_or((&text, "}"));
        format!("{head}void tc_run() {{{body}\n{MAIN}\n{first}    tc_run();\n{own}    tc_run();\n{restore}{scale}}}\n")
    }
}

/// An attribute of which the vertex stage needs both values.
pub(crate) struct Doubled {
    pub name: String,
    /// Whether one `vec4` holds the two.
    pub shares_slot: bool,
}

/// The attribute that holds one or both values of a doubled one.
pub(crate) fn name(attribute: &str, need: Need) -> String {
    let whose = match need {
        Need::Own => "own",
        Need::First => "first",
        Need::Both => "both",
    };
    format!("tc_{whose}_{attribute}")
}

/// Whether a vertex stage declares the attribute as one or two floats.
pub(crate) fn takes_half_a_slot(source: &str, attribute: &str) -> bool {
    source.lines().filter_map(Declaration::parse).any(|it| it.name == attribute && matches!(it.ty, "float" | "vec2"))
}

pub(crate) fn reads_vertex_id(source: &str) -> bool {
    source.contains(VERTEX_ID_IN_USE)
}

/// Has a vertex stage read [`VERTEX_ID`].
pub(crate) fn replace_vertex_id(source: &str) -> String {
    let declared = source.replacen(MAIN, &format!("in int {VERTEX_ID};\n{MAIN}"), 1);
    declared.replace(VERTEX_ID_IN_USE, &format!("({VERTEX_ID}"))
}

pub(crate) fn check_attributes(abilities: &Abilities, needed: usize) -> BackendResult {
    let available = abilities.attributes as usize;
    if needed <= available {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "to take its flat varyings from the first vertex it needs {needed} vertex attributes, and this GPU has \
         {available}; work them out from attributes that no other output reads, or from per-instance ones"
    )))
}

/// Of an attribute or a varying.
struct Declaration<'a> {
    qualifiers: &'a str,
    ty: &'a str,
    name: &'a str,
}

impl<'a> Declaration<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_start();
        if !matches!(line.split(' ').next()?, "attribute" | "varying" | "in" | "flat") {
            return None;
        }
        let (rest, name) = line.split_once(';')?.0.rsplit_once(' ')?;
        let (qualifiers, ty) = rest.rsplit_once(' ')?;
        Some(Self { qualifiers, ty, name })
    }
}

/// Whether it is a statement that mentions [`FLAT_SCALE`], which must be that of the vertex itself.
fn is_scaling(line: &str) -> bool {
    line.starts_with(' ') && line.split([' ', ';']).any(|word| word == FLAT_SCALE)
}

/// If the line declares a global that may change, the statement that gives it its first value again.
fn initialization(line: &str) -> Option<&str> {
    let (ty, assignment) = line.split_once(' ')?;
    let is_global = !matches!(ty, "" | "const" | "//") && assignment.split(' ').nth(1) == Some("=");
    is_global.then_some(assignment)
}

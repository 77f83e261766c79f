//! Which entry points go together.

use super::stand_ins;
use crate::{Drawn, Listing};
use std::sync::Arc;
use std::time::Duration;
use tercet::reflect::{EntryPoint, Port, Stage, Target, nearest};
use tercet::{Material, Shader};

/// A vertex and a fragment entry point of one variant, or a compute entry point.
#[derive(Clone, Debug)]
pub struct Program {
    pub shader: Shader,
    pub(crate) entries: Entries,
    /// Covers the target, where the file has no vertex stage for the fragment stage.
    pub(crate) stand_in: Option<Arc<Material>>,
    /// `helpers.wgsl`.
    pub(crate) helpers: Arc<Material>,
}

/// The indices of the vertex, fragment and compute entry points.
pub(crate) type Entries = [Option<usize>; 3];

/// Whether the two make the same pipeline.
impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        let identity = |program: &Self| {
            let Self { shader, entries, stand_in, .. } = program;
            (Arc::as_ptr(shader.material()), shader.variant_index(), *entries, stand_in.as_ref().map(Arc::as_ptr))
        };
        identity(self) == identity(other)
    }
}

/// The only vertex, fragment and compute entry points to draw, by name. With none, all are drawn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pairing<'a> {
    pub vertex: Option<&'a str>,
    pub fragment: Option<&'a str>,
    pub compute: Option<&'a str>,
}

impl Pairing<'_> {
    fn names(&self) -> [Option<&str>; 3] {
        [self.vertex, self.fragment, self.compute]
    }

    pub fn is_narrowed(&self) -> bool {
        self.names() != [None; 3]
    }

    /// Every pair that links, in every variant. An entry point that links with none is drawn by itself.
    pub fn programs(&self, material: &Arc<Material>) -> Result<Vec<Program>, String> {
        let mut programs = Vec::new();
        for shader in material.shaders() {
            let entries = &shader.variant().entry_points;
            let of = |stage| (0..entries.len()).filter(move |&at| entries[at].stage == stage);
            let links = |vertex: usize, fragment: usize| links(material, &entries[vertex], &entries[fragment]);
            let mut all: Vec<Entries> = Vec::new();
            for fragment in of(Stage::Fragment) {
                let before = all.len();
                all.extend(
                    of(Stage::Vertex).filter(|&at| links(at, fragment)).map(|at| [Some(at), Some(fragment), None]),
                );
                if all.len() == before {
                    all.push([None, Some(fragment), None]);
                }
            }
            let alone = of(Stage::Vertex).filter(|&vertex| !of(Stage::Fragment).any(|at| links(vertex, at)));
            all.extend(alone.map(|vertex| [Some(vertex), None, None]));
            all.extend(of(Stage::Compute).map(|compute| [None, None, Some(compute)]));

            let is_wanted = |(name, at): (Option<&str>, Option<usize>)| {
                name.is_none() || name == at.map(|at| entries[at].name.as_str())
            };
            for chosen in all.into_iter().filter(|&chosen| self.names().into_iter().zip(chosen).all(is_wanted)) {
                let stand_in = match chosen {
                    [None, Some(fragment), _] => Some(stand_ins::vertex(&entries[fragment].inputs)?),
                    _ => None,
                };
                programs.push(Program {
                    shader: shader.clone(),
                    entries: chosen,
                    stand_in,
                    helpers: stand_ins::helpers()?,
                });
            }
        }
        Ok(programs)
    }

    /// Why `material` has no programs.
    pub fn why_none(&self, material: &Material) -> String {
        let stages = [(Stage::Vertex, "vertex"), (Stage::Fragment, "fragment"), (Stage::Compute, "compute")];
        for (wanted, (stage, kind)) in self.names().into_iter().zip(stages) {
            let entries = material.variants.iter().flat_map(|variant| &variant.entry_points);
            let names = entries.filter(|entry| entry.stage == stage).map(|entry| entry.name.as_str());
            if let Some(wanted) = wanted.filter(|&wanted| names.clone().all(|name| name != wanted)) {
                return format!("it has no {kind} entry point `{wanted}`{}", suggestion(wanted, names));
            }
        }
        match (self.vertex, self.fragment) {
            (Some(vertex), Some(fragment)) => format!("`{vertex}` does not write what `{fragment}` reads"),
            _ => "it has no vertex or fragment entry point".into(),
        }
    }
}

/// The end of a message about the unknown name `wanted`.
pub(super) fn suggestion<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(wanted, known).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

fn links(material: &Material, vertex: &EntryPoint, fragment: &EntryPoint) -> bool {
    let shape = |port: &Port| (port.location, port.scalar, port.components, port.interpolation.clone());
    let place = |at: u32| (material.bindings[at as usize].group, material.bindings[at as usize].binding);
    let clash = |&a: &u32| fragment.bindings.iter().any(|&b| a != b && place(a) == place(b));
    fragment.inputs.iter().all(|input| vertex.outputs.iter().any(|output| shape(output) == shape(input)))
        && !vertex.bindings.iter().any(clash)
        && vertex.immediates.zip(fragment.immediates).is_none_or(|(a, b)| a == b)
}

impl Program {
    /// The file's own vertex stage.
    pub fn vertex(&self) -> Option<&EntryPoint> {
        self.entry(0)
    }

    pub fn fragment(&self) -> Option<&EntryPoint> {
        self.entry(1)
    }

    pub fn compute(&self) -> Option<&EntryPoint> {
        self.entry(2)
    }

    fn entry(&self, stage: usize) -> Option<&EntryPoint> {
        self.entries[stage].map(|at| &self.shader.variant().entry_points[at])
    }

    pub(crate) fn entry_points(&self) -> impl Iterator<Item = &EntryPoint> + Clone {
        (0..self.entries.len()).filter_map(|stage| self.entry(stage))
    }

    pub(crate) fn names(&self) -> [Option<&str>; 3] {
        [0, 1, 2].map(|stage| self.entry(stage).map(|entry| entry.name.as_str()))
    }

    pub(crate) fn entry_names(&self) -> Vec<&str> {
        self.names().into_iter().flatten().collect()
    }

    /// The entry points of these names in `material`, which has one variant.
    pub(crate) fn of(&self, material: &Arc<Material>, names: [Option<&str>; 3]) -> Self {
        let shader = material.shaders().next().expect("a material has a variant");
        let index = |name: &str| shader.variant().entry_points.iter().position(|entry| entry.name == name);
        Self { entries: names.map(|name| name.and_then(index)), shader, ..self.clone() }
    }

    pub(crate) fn helper(&self) -> Drawn<Shader> {
        Ok(self.helpers.shaders().next().ok_or("the helper shaders have no variant")?)
    }

    pub(crate) fn outputs(&self) -> &[Port] {
        self.fragment().map_or(&[], |entry| &entry.outputs)
    }

    /// Whether it cannot be drawn without a depth target.
    pub(crate) fn needs_depth(&self) -> bool {
        self.compute().is_none() && (self.outputs().is_empty() || self.has_builtin("frag_depth"))
    }

    /// What the mesh must supply. A stand-in's attributes are the fragment stage's varyings, in their order.
    pub(crate) fn attributes(&self) -> &[Port] {
        self.entry_points().next().map_or(&[], |entry| &entry.inputs)
    }

    pub(crate) fn has_builtin(&self, name: &str) -> bool {
        self.entry_points().any(|entry| entry.builtins.iter().any(|builtin| builtin == name))
    }

    /// The bindings that either stage uses, each once, with their indices.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = (u32, &tercet::reflect::Binding)> {
        let all = (0..).zip(&self.shader.material().bindings);
        all.filter(|(at, _)| self.entry_points().any(|entry| entry.bindings.contains(at)))
    }

    pub(crate) fn immediates(&self) -> Option<u32> {
        self.entry_points().find_map(|entry| entry.immediates)
    }

    /// The uniform fields that it can see.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &tercet::Field> {
        let immediates = self.immediates().map(|at| &self.shader.material().immediates[at as usize].fields);
        let all = self.bindings().map(|(_, binding)| &binding.fields).chain(immediates).flatten();
        all.filter(|field| !field.baked && field.variants.contains(&self.shader.variant_index()))
    }

    /// A first draw includes the driver's compilation, which a software driver takes long over for a large shader.
    pub(crate) fn usual_time_limit(&self) -> Duration {
        let texts = self.listings().into_iter().map(|listing| listing.text.len());
        let modules = self.entry_points().filter_map(|entry| Some(4 * self.shader.spirv(entry).ok()?.len()));
        let kilobytes = texts.chain(modules).max().unwrap_or(0) as u64 / 1000;
        Duration::from_secs(30 + 2 * kilobytes)
    }

    pub(crate) fn listings(&self) -> Vec<Listing> {
        let wgsl = self.shader.wgsl().ok().map(|text| Listing { title: "WGSL".into(), text: text.into() });
        let glsl = Target::ALL.iter().flat_map(|&target| {
            self.entry_points().filter_map(move |entry| {
                let (text, _) = self.shader.glsl(entry, target).ok()?;
                Some(Listing { title: format!("{} {target}", entry.name), text: text.into() })
            })
        });
        wgsl.into_iter().chain(glsl).collect()
    }
}

//! Which entry points go together.

use crate::Listing;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;
use tercet::reflect::{EntryPoint, Port, Scalar, Stage, Target, nearest};
use tercet::{Material, Shader};

/// Compiles WGSL that the tool itself needs. This crate links no compiler.
pub type Compile<'a> = &'a dyn Fn(&str) -> Result<Arc<Material>, String>;

/// A vertex and a fragment entry point of one variant.
#[derive(Clone, Debug)]
pub struct Program {
    pub shader: Shader,
    pub(crate) vertex: Option<usize>,
    pub(crate) fragment: Option<usize>,
    /// Covers the target, where the file has no vertex stage for the fragment stage.
    pub(crate) stand_in: Option<Arc<Material>>,
    /// `helpers.wgsl`.
    pub(crate) helpers: Arc<Material>,
}

/// Finds the programs of materials.
pub struct Pairing<'a> {
    compile: Compile<'a>,
    helpers: Arc<Material>,
    vertex: Option<&'a str>,
    fragment: Option<&'a str>,
}

impl<'a> Pairing<'a> {
    /// `vertex` and `fragment` keep only the entry points of those names.
    pub fn new(compile: Compile<'a>, vertex: Option<&'a str>, fragment: Option<&'a str>) -> Result<Self, String> {
        Ok(Self { compile, helpers: compile(include_str!("helpers.wgsl"))?, vertex, fragment })
    }

    /// Every pair that links, in every variant. An entry point that links with none is drawn by itself.
    pub fn programs(&self, material: &Arc<Material>) -> Result<Vec<Program>, String> {
        let mut programs = Vec::new();
        for shader in material.shaders() {
            let entries = &shader.variant().entry_points;
            let of = |stage| (0..entries.len()).filter(move |&at| entries[at].stage == stage);
            let links = |vertex: usize, fragment: usize| links(material, &entries[vertex], &entries[fragment]);
            let mut pairs = Vec::new();
            for fragment in of(Stage::Fragment) {
                let before = pairs.len();
                pairs.extend(of(Stage::Vertex).filter(|&at| links(at, fragment)).map(|at| (Some(at), Some(fragment))));
                if pairs.len() == before {
                    pairs.push((None, Some(fragment)));
                }
            }
            let alone = of(Stage::Vertex).filter(|&vertex| !of(Stage::Fragment).any(|at| links(vertex, at)));
            pairs.extend(alone.map(|vertex| (Some(vertex), None)));

            let wanted =
                |name: Option<&str>, at: Option<usize>| name.is_none() || name == at.map(|at| &*entries[at].name);
            for (vertex, fragment) in pairs {
                if wanted(self.vertex, vertex) && wanted(self.fragment, fragment) {
                    let lone_fragment = fragment.filter(|_| vertex.is_none());
                    let stand_in =
                        lone_fragment.map(|at| (self.compile)(&stand_in(&entries[at].inputs))).transpose()?;
                    let (shader, helpers) = (shader.clone(), self.helpers.clone());
                    programs.push(Program { shader, vertex, fragment, stand_in, helpers });
                }
            }
        }
        Ok(programs)
    }

    /// Why `material` has no programs.
    pub fn why_none(&self, material: &Material) -> String {
        for (wanted, stage, kind) in
            [(self.vertex, Stage::Vertex, "vertex"), (self.fragment, Stage::Fragment, "fragment")]
        {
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

/// One triangle over the whole target, which hands an attribute on to each of `varyings`.
fn stand_in(varyings: &[Port]) -> String {
    let mut members = String::new();
    let mut parameters = String::new();
    let mut arguments = String::new();
    for (at, Port { location, scalar, components, interpolation, .. }) in varyings.iter().enumerate() {
        let scalar = match scalar {
            Scalar::I32 => "i32",
            Scalar::U32 => "u32",
            _ => "f32",
        };
        let kind = if *components == 1 { scalar.to_owned() } else { format!("vec{components}<{scalar}>") };
        let _ = writeln!(members, "    @location({location}) @interpolate({interpolation}) v{at}: {kind},");
        let _ = write!(parameters, ", @location({at}) v{at}: {kind}");
        let _ = write!(arguments, ", v{at}");
    }
    format!(
        "struct Corner {{\n    @builtin(position) position: vec4f,\n{members}}}\n\n\
         @vertex\nfn cover(@builtin(vertex_index) index: u32{parameters}) -> Corner {{\n    \
         let position = vec4f(select(-1.0, 3.0, index == 2u), select(1.0, -3.0, index == 1u), 0.0, 1.0);\n    \
         return Corner(position{arguments});\n}}\n"
    )
}

impl Program {
    /// The file's own vertex stage.
    pub fn vertex(&self) -> Option<&EntryPoint> {
        self.vertex.map(|at| &self.shader.variant().entry_points[at])
    }

    pub fn fragment(&self) -> Option<&EntryPoint> {
        self.fragment.map(|at| &self.shader.variant().entry_points[at])
    }

    pub(crate) fn entry_points(&self) -> impl Iterator<Item = &EntryPoint> + Clone {
        self.vertex().into_iter().chain(self.fragment())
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

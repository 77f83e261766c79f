//! One stage of a pipeline: its GLSL, and where the pipeline's layout has each of its bindings.

use tercet_renderer_core::backend::{
    BackendError, BackendResult, Layout, LayoutEntry, PipelineLayout, StageInfo, Table,
};
use tercet_shader_types::glsl::Glsl;
use tercet_shader_types::{self as types, BindingKind};

pub(crate) type Layouts = Table<Layout, Vec<LayoutEntry>>;

/// An entry of one of the bound groups.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub group: usize,
    pub entry: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub slot: Slot,
    /// Of a uniform.
    pub size: u32,
}

pub(super) struct Stage {
    pub source: String,
    pub glsl: Glsl,
    pub is_fragment: bool,
    /// One for each of the material's bindings. None for those that the layout lacks.
    bindings: Vec<Option<Binding>>,
}

impl Stage {
    pub fn new(layouts: &Layouts, layout: &PipelineLayout, info: &StageInfo) -> BackendResult<Self> {
        let code = info.shader.glsl(info.entry_point(), info.target);
        let (source, glsl) = code.map_err(|reason| BackendError::Unsupported(reason.to_string()))?;
        let bindings = info.shader.material().bindings.iter().map(|binding| {
            let group = binding.group as usize;
            let entries = &layouts[(*layout.groups.get(group)?)?];
            let entry = entries.iter().position(|entry| entry.binding == binding.binding)?;
            let size = if let BindingKind::Uniform { size } = entries[entry].kind { size } else { 0 };
            Some(Binding { slot: Slot { group, entry }, size })
        });
        let is_fragment = info.entry_point().stage == types::Stage::Fragment;
        Ok(Self { source: source.to_owned(), glsl: glsl.clone(), is_fragment, bindings: bindings.collect() })
    }

    /// By its index in the material.
    pub fn binding(&self, index: u32) -> Binding {
        self.bindings[index as usize].expect("a pipeline's layout has all that its stages use")
    }
}

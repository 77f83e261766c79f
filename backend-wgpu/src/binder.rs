//! Binds groups and immediates, which render and compute passes do alike.

use crate::WgpuBackend;
use crate::group::Group;
use std::cell::Cell;
use tercet_renderer_core::backend::{Commands, PipelineLayout};
use tercet_shader_types::wgsl::IMMEDIATES_GROUP;

/// What wgpu's two kinds of pass have in common.
pub(crate) trait Pass {
    fn bind(&mut self, index: u32, group: &wgpu::BindGroup, offsets: &[u32]);
    fn push(&mut self, immediates: &[u8]);
}

macro_rules! passes {
    ($($pass:ident)*) => {$(
        impl Pass for wgpu::$pass<'_> {
            #[inline]
            fn bind(&mut self, index: u32, group: &wgpu::BindGroup, offsets: &[u32]) {
                self.set_bind_group(index, group, offsets);
            }

            #[inline]
            fn push(&mut self, immediates: &[u8]) {
                self.set_immediates(0, immediates);
            }
        }
    )*};
}

passes!(RenderPass ComputePass);

/// Gives a pass its groups and immediates.
pub(crate) struct Binder<'a, P> {
    backend: &'a WgpuBackend,
    pub pass: P,
    pub commands: &'a Commands,
    page_start: u32,
    offsets: Vec<u32>,
    layout: PipelineLayout,
    /// Where the immediates that the GPU has start in `Commands::immediates`.
    sent: Option<u32>,
    /// The group that emulated immediates ride on, with its first offset. It is bound along with them.
    carrier: (&'a Group, u32),
    paged_immediates: Vec<u8>,
}

impl<'a, P: Pass> Binder<'a, P> {
    pub fn new(backend: &'a WgpuBackend, pass: P, commands: &'a Commands, page_start: u32) -> Self {
        Self {
            backend,
            pass,
            commands,
            page_start,
            offsets: backend.scratch.offsets.take(),
            layout: PipelineLayout::default(),
            sent: None,
            carrier: (&backend.empty_group, 0),
            paged_immediates: backend.scratch.immediates.take(),
        }
    }

    pub fn set_layout(&mut self, layout: &PipelineLayout) {
        self.layout = *layout;
        self.sent = None;
        if layout.groups[IMMEDIATES_GROUP].is_none() {
            self.carrier = (&self.backend.empty_group, 0);
        }
    }

    #[inline]
    pub fn set_group(&mut self, index: u32, group: &'a Group, first_offset: u32) {
        if index as usize == IMMEDIATES_GROUP && self.layout.immediate_size > 0 && !self.backend.gpu.has_immediates() {
            (self.carrier, self.sent) = ((group, first_offset), None);
        } else {
            self.bind(index, group, first_offset, None);
        }
    }

    #[inline]
    fn bind(&mut self, index: u32, group: &Group, first_offset: u32, immediates: Option<u32>) {
        let mut next = first_offset as usize;
        self.offsets.clear();
        for &recorded in &group.recorded {
            self.offsets.push(if recorded { self.page_start + self.commands.offsets[next] } else { 0 });
            next += usize::from(recorded);
        }
        self.offsets.extend(immediates);
        self.pass.bind(index, group.raw(&self.backend.gpu, &self.backend.page, immediates.is_some()), &self.offsets);
    }

    #[inline]
    pub fn set_immediates(&mut self, start: u32) {
        if self.layout.immediate_size == 0 || self.sent.replace(start) == Some(start) {
            return;
        }
        let bytes = &self.commands.immediates[start as usize..][..self.layout.immediate_size as usize];
        if self.backend.gpu.has_immediates() {
            return self.pass.push(bytes);
        }
        let offset = self.paged_immediates.len();
        self.paged_immediates.extend_from_slice(bytes);
        self.paged_immediates.resize(offset + self.backend.immediates_stride(), 0);
        let (group, first_offset) = self.carrier;
        self.bind(IMMEDIATES_GROUP as u32, group, first_offset, Some(self.immediates_start() + offset as u32));
    }

    fn immediates_start(&self) -> u32 {
        self.page_start + self.commands.uniforms.len() as u32
    }

    /// Ends the pass, and fills its part of the page.
    pub fn upload(mut self) {
        let WgpuBackend { gpu, page, scratch, .. } = self.backend;
        page.write(gpu, self.page_start, &self.commands.uniforms);
        page.write(gpu, self.immediates_start(), &self.paged_immediates);
        self.paged_immediates.clear();
        scratch.offsets.set(self.offsets);
        scratch.immediates.set(self.paged_immediates);
    }
}

/// Vectors that each pass borrows, so that a steady frame allocates none.
#[derive(Default)]
pub(crate) struct Scratch {
    offsets: Cell<Vec<u32>>,
    immediates: Cell<Vec<u8>>,
}

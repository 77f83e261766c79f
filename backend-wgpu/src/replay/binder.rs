//! Binds groups and immediates, which render and compute passes do alike.

use super::Replay;
use crate::objects::Group;
use tercet_renderer_core::backend::PipelineLayout;
use tercet_shader_types::wgsl::IMMEDIATES_GROUP;

// The compiler writes that number without knowing the core's limit.
const _: () = assert!(IMMEDIATES_GROUP == tercet_renderer_core::MAX_GROUPS - 1, "immediates go in the last group");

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
pub(super) struct Binder<'a, P> {
    replay: Replay<'a>,
    pub pass: P,
    scratch: &'a mut Scratch,
    layout: PipelineLayout,
    /// Where the immediates that the GPU has start in `Commands::immediates`.
    sent: Option<u32>,
    /// The group that emulated immediates are part of, with its first offset. It is bound each time that they change.
    immediates_group: (&'a Group, u32),
}

impl<'a, P: Pass> Binder<'a, P> {
    pub fn new(replay: Replay<'a>, pass: P, scratch: &'a mut Scratch) -> Self {
        scratch.immediates.clear();
        let immediates_group = (&replay.objects.empty_group, 0);
        Self { replay, pass, scratch, layout: PipelineLayout::default(), sent: None, immediates_group }
    }

    pub fn set_layout(&mut self, layout: &PipelineLayout) {
        self.layout = *layout;
        self.sent = None;
        if layout.groups[IMMEDIATES_GROUP].is_none() {
            self.immediates_group = (&self.replay.objects.empty_group, 0);
        }
    }

    #[inline]
    pub fn set_group(&mut self, index: u32, group: &'a Group, first_offset: u32) {
        if index as usize == IMMEDIATES_GROUP && self.layout.immediate_size > 0 && !self.replay.gpu.has_immediates() {
            self.immediates_group = (group, first_offset);
            self.sent = None;
        } else {
            self.bind(index, group, first_offset, None);
        }
    }

    /// `immediates` is where emulated ones are in the page.
    #[inline]
    fn bind(&mut self, index: u32, group: &Group, first_offset: u32, immediates: Option<u32>) {
        let Replay { gpu, objects, commands, page_start, .. } = self.replay;
        let offsets = &mut self.scratch.offsets;
        let mut next = first_offset as usize;
        offsets.clear();
        for &recorded in &group.recorded {
            offsets.push(if recorded { page_start + commands.offsets[next] } else { 0 });
            next += usize::from(recorded);
        }
        offsets.extend(immediates);
        match self.layout.groups[index as usize] {
            Some(layout) if Some(layout) != group.layout_handle => {
                self.pass.bind(index, &group.raw_for(gpu, objects, layout, immediates.is_some()), offsets);
            }
            _ => self.pass.bind(index, group.raw(gpu, &objects.page, immediates.is_some()), offsets),
        }
    }

    #[inline]
    pub fn set_immediates(&mut self, start: u32) {
        if self.layout.immediate_size == 0 || self.sent == Some(start) {
            return;
        }
        self.sent = Some(start);
        let Replay { gpu, objects, commands, .. } = self.replay;
        let bytes = &commands.immediates[start as usize..][..self.layout.immediate_size as usize];
        if gpu.has_immediates() {
            return self.pass.push(bytes);
        }
        let offset = self.scratch.immediates.len();
        self.scratch.immediates.extend_from_slice(bytes);
        self.scratch.immediates.resize(offset + objects.page.immediates_stride(), 0);
        let (group, first_offset) = self.immediates_group;
        self.bind(IMMEDIATES_GROUP as u32, group, first_offset, Some(self.immediates_start() + offset as u32));
    }

    fn immediates_start(&self) -> u32 {
        self.replay.page_start + self.replay.commands.uniforms.len() as u32
    }

    /// Ends the pass, and fills its part of the page.
    pub fn upload(self) {
        let Replay { gpu, objects, commands, page_start, .. } = self.replay;
        objects.page.write(gpu, page_start, &commands.uniforms);
        objects.page.write(gpu, self.immediates_start(), &self.scratch.immediates);
    }
}

/// Vectors that each pass borrows, so that they keep their capacity from frame to frame.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The dynamic offsets of the group that is being bound.
    offsets: Vec<u32>,
    /// The pass's emulated immediates, as they go into the page.
    immediates: Vec<u8>,
}

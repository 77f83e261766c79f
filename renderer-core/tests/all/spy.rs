//! A backend that keeps what the core gives it, and fails when told to.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use tercet_renderer_core::backend::{
    AnyHandle, Backend, BackendResult, ComputeInfo, GroupInfo, Layout, LayoutEntry, PipelineInfo, Present, ReadSource,
    Step, Submission, TexelBox, WindowConfig,
};
use tercet_renderer_core::*;
use tercet_shader_types::Target;

pub const UNIFORM_ALIGNMENT: u32 = 64;

#[derive(Default)]
pub struct Log {
    /// The steps of each submission, whether or not it failed.
    pub submissions: Vec<Vec<Step>>,
    pub presents: Vec<Present>,
    pub buffer_writes: Vec<(u64, Vec<u8>)>,
    pub groups: Vec<Group>,
    /// The target of each pipeline.
    pub targets: Vec<Target>,
    /// What the next `submit` fails with.
    pub failure: Option<backend::BackendError>,
}

pub struct Spy {
    pub caps: Caps,
    pub log: Rc<RefCell<Log>>,
}

macro_rules! accept {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, $(_: $argument),*) -> BackendResult<$result> {
            Ok(Default::default())
        }
    )*};
}

impl Backend for Spy {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        UNIFORM_ALIGNMENT
    }

    fn write_buffer(&mut self, _: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.log.borrow_mut().buffer_writes.push((offset, bytes.to_vec()));
        Ok(())
    }

    fn create_group(&mut self, group: Group, _: &GroupInfo) -> BackendResult {
        self.log.borrow_mut().groups.push(group);
        Ok(())
    }

    fn create_pipeline(&mut self, _: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.log.borrow_mut().targets.push(info.vertex.target);
        Ok(())
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        let mut log = self.log.borrow_mut();
        log.submissions.push(submission.steps.to_vec());
        log.presents.extend(submission.presents);
        log.failure.take().map_or(Ok(()), Err)
    }

    fn destroy(&mut self, _: AnyHandle) {}

    accept! {
        create_buffer(Buffer, &BufferDesc) -> ();
        create_texture(Texture, &TextureDesc) -> ();
        write_texture(TexelBox, &[u8]) -> ();
        create_sampler(Sampler, &SamplerDesc) -> ();
        create_layout(Layout, &[LayoutEntry]) -> ();
        create_compute_pipeline(ComputePipeline, &ComputeInfo) -> ();
        create_window(Window, Arc<dyn WindowHandle>, WindowConfig) -> ();
        configure_window(Window, WindowConfig) -> ();
        start_read(Readback, ReadSource) -> ();
        finish_read(Readback, bool) -> Option<Vec<u8>>;
        finish() -> ();
    }
}

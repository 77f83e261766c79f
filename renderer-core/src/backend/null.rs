//! The backend with no driver: it accepts what the core has validated, and keeps and draws none of it.
//!
//! Programs test their own logic on it. A failing one also stands in for a lost backend until `recover` succeeds.

use super::{
    AnyHandle, Backend, BackendError, BackendResult, ComputeInfo, GroupInfo, Layout, LayoutEntry, OpenBackend,
    OpenOptions, PipelineInfo, ReadSource, Step, Submission, TexelBox, TimerId, WindowConfig,
};
use crate::{
    Adapter, AdapterKind, BackendKind, Buffer, BufferDesc, Caps, ComputePipeline, Feature, Format, FormatCaps, Group,
    Limits, MAX_COLOR_TARGETS, Pipeline, Readback, Sampler, SamplerDesc, Support, Texture, TextureDesc, Window,
    WindowHandle,
};
use std::sync::Arc;
use std::time::Duration;
use tercet_shader_types::{Profile, Scalar};

pub fn adapter() -> Adapter {
    Adapter::new(BackendKind::Null, "null".into(), "no driver".into(), AdapterKind::Software)
}

pub fn open(options: &OpenOptions) -> BackendResult<OpenBackend> {
    match &options.adapter {
        Some(name) if !adapter().name.contains(&name.to_lowercase()) => {
            Err(BackendError::Unsupported(format!("its only adapter is `null`, not `{name}`")))
        }
        _ => Ok(OpenBackend::new(NullBackend { caps: caps(), result: Ok(()), timers: Vec::new() })),
    }
}

/// A backend whose every call fails as on a lost device.
pub(crate) fn lost(caps: Caps) -> OpenBackend {
    OpenBackend::new(NullBackend { caps, result: Err(BackendError::DeviceLost), timers: Vec::new() })
}

/// Every feature and format, within WebGPU's default limits.
pub fn caps() -> Caps {
    let mut shader = Profile::Es3.budget();
    (shader.vertex_rows, shader.fragment_rows, shader.varying_rows) = (4096, 4096, 16);
    let limits = Limits {
        texture_size: 8192,
        cube_size: 8192,
        volume_size: 2048,
        texture_layers: 256,
        color_targets: MAX_COLOR_TARGETS as u32,
        buffer_size: 256 << 20,
        uniform_size: 64 << 10,
        uniform_blocks: 8,
        storage_size: 128 << 20,
        storage_buffers: 8,
        storage_textures: 4,
        textures: 16,
        samplers: 16,
        color_bytes_per_sample: 32,
        varyings: 16,
        vertex_stride: 2048,
        workgroup_size: [256, 256, 64],
        workgroup_invocations: 256,
        workgroup_bytes: 16 << 10,
        shader,
        ..Limits::default()
    };
    let mut caps = Caps::new(adapter(), limits);
    for &feature in Feature::ALL {
        caps.set_feature(feature, Support::Native);
    }
    for &format in Format::ALL {
        *caps.format_mut(format) = format_caps(format);
    }
    caps
}

/// What WebGPU allows with its optional features.
fn format_caps(format: Format) -> FormatCaps {
    let is_float_color = format.scalar() == Scalar::F32 && !format.has_depth();
    let is_target = !format.is_compressed();
    let channel_bytes = format.block_bytes() / format.channels();
    let is_storable = channel_bytes == 4 || format.channels() == 4 && !format.is_packed();
    let is_plain = is_target && !format.has_depth() && format != Format::Rgba8Srgb;
    FormatCaps {
        sample: Support::Native,
        filter: Support::native_if(is_float_color),
        target: Support::native_if(is_target),
        blend: Support::native_if(is_target && is_float_color),
        multisample: Support::native_if(format.has_depth() || is_target && channel_bytes < 4),
        storage: Support::native_if(is_plain && is_storable),
        read_write_storage: Support::native_if(is_plain && format.channels() == 1 && channel_bytes == 4),
        copy: Support::Native,
    }
}

struct NullBackend {
    caps: Caps,
    /// What every call returns.
    result: BackendResult,
    /// Timed passes that the core has yet to hear of.
    timers: Vec<TimerId>,
}

macro_rules! ignore_calls {
    ($($name:ident($($argument:ty),*);)*) => {$(
        fn $name(&mut self, $(_: $argument),*) -> BackendResult {
            self.result.clone()
        }
    )*};
}

impl Backend for NullBackend {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        256
    }

    ignore_calls! {
        create_buffer(Buffer, &BufferDesc);
        write_buffer(Buffer, u64, &[u8]);
        create_texture(Texture, &TextureDesc);
        write_texture(TexelBox, &[u8]);
        create_sampler(Sampler, &SamplerDesc);
        create_layout(Layout, &[LayoutEntry]);
        create_group(Group, &GroupInfo);
        create_pipeline(Pipeline, &PipelineInfo);
        create_compute_pipeline(ComputePipeline, &ComputeInfo);
        create_window(Window, Arc<dyn WindowHandle>, WindowConfig);
        configure_window(Window, WindowConfig);
        finish();
    }

    fn finish_pipeline(&mut self, _: Pipeline, _wait: bool) -> BackendResult<bool> {
        self.result.clone().map(|()| true)
    }

    fn destroy(&mut self, _: AnyHandle) {}

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.result.clone()?;
        self.timers.extend(submission.steps.iter().filter_map(Step::commands).filter_map(|pass| pass.timer));
        Ok(())
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        finished.extend(self.timers.drain(..).map(|timer| (timer, None)));
    }

    fn start_read(&mut self, _: Readback, _: ReadSource) -> BackendResult {
        self.result.clone()?;
        Err(BackendError::Unsupported("it keeps and draws nothing; read back on another backend".into()))
    }

    /// Only a lost device has reads under way.
    fn finish_read(&mut self, _: Readback, _wait: bool) -> BackendResult<Option<Vec<u8>>> {
        Err(BackendError::DeviceLost)
    }
}

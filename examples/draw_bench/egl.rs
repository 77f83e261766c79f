//! A raw GL context without a display.

use anyhow::{Context, Result};
use glutin::api::egl::{context::PossiblyCurrentContext, device::Device, display::Display};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::prelude::*;
use tercet::BackendKind;

/// The context is current on this thread, and must be kept for as long as its functions are called.
pub fn open(kind: BackendKind) -> Result<(PossiblyCurrentContext, glow::Context)> {
    let (config_api, api) = match kind {
        BackendKind::Gles2 => (Api::GLES2, ContextApi::Gles(Some(Version::new(2, 0)))),
        BackendKind::Gles3 => (Api::GLES3, ContextApi::Gles(Some(Version::new(3, 0)))),
        _ => (Api::OPENGL, ContextApi::OpenGl(Some(Version::new(3, 3)))),
    };
    let device = Device::query_devices()?.next().context("EGL has no device")?;
    let template = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::PBUFFER).with_api(config_api);
    // SAFETY: no native display or window is given, and the context is current before its functions are loaded.
    unsafe {
        let display = Display::with_device(&device, None)?;
        let config = display.find_configs(template.build())?.next().context("EGL has no configuration")?;
        let attributes = ContextAttributesBuilder::new().with_context_api(api).build(None);
        let context = display.create_context(&config, &attributes)?.make_current_surfaceless()?;
        Ok((context, glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name))))
    }
}

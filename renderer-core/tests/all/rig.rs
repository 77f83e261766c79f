//! A device on the [`Spy`], and short ways to make what the tests draw with.

use crate::spy::{Log, Spy};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use tercet_renderer_core::backend::{Commands, OpenBackend, null};
use tercet_renderer_core::raw_window_handle::{self as rwh, HandleError, HasDisplayHandle, HasWindowHandle};
use tercet_renderer_core::*;
use tercet_shader_compiler::Compiler;
use tercet_shader_types::{Profile, Shader};

pub const RGBA: Format = Format::Rgba8Unorm;
/// The width and height of the target.
pub const EDGE: u32 = 16;
/// The bytes of a vertex, and of an instance.
pub const STRIDE: u32 = 8;
pub const CAMERA: Place = Place::Binding { group: 0, binding: 0 };

pub fn compile(compiler: &Compiler, source: &str) -> Shader {
    compiler.compile_str("rig.wgsl", source).into_result().unwrap().shaders().next().unwrap()
}

pub static SHADER: LazyLock<Shader> = LazyLock::new(|| compile(&Compiler::new(), include_str!("rig.wgsl")));

/// A pipeline that is labelled with its entry points.
pub fn pipeline_desc(shader: &Shader, vertex: &'static str, fragment: &'static str) -> PipelineDesc {
    let desc = PipelineDesc::new(shader.clone()).vertex(vertex).fragment(fragment).target(RGBA);
    let mut desc = desc.label(format!("{vertex} {fragment}"));
    let stream = |location| VertexLayout::new(STRIDE).attribute(location, VertexFormat::Float32x2, 0);
    if vertex == "instanced" {
        desc = desc.stream(stream(0)).stream(stream(1).per_instance());
    }
    desc
}

pub fn window_desc() -> WindowDesc {
    struct NoWindow;
    impl HasWindowHandle for NoWindow {
        fn window_handle(&self) -> Result<rwh::WindowHandle<'_>, HandleError> {
            Err(HandleError::Unavailable)
        }
    }
    impl HasDisplayHandle for NoWindow {
        fn display_handle(&self) -> Result<rwh::DisplayHandle<'_>, HandleError> {
            Err(HandleError::Unavailable)
        }
    }
    WindowDesc::new(Arc::new(NoWindow), EDGE, EDGE)
}

pub struct Rig {
    pub device: Device,
    pub log: Rc<RefCell<Log>>,
    pub target: Texture,
}

impl Rig {
    pub fn new() -> Self {
        Self::with_profile(None)
    }

    pub fn with_profile(profile: Option<Profile>) -> Self {
        let log = Rc::default();
        let mut device =
            Device::new(OpenBackend::new(Spy { caps: null::caps(), log: Rc::clone(&log) }), profile.map(Into::into));
        let target = device.create_texture(TextureDesc::new("target", RGBA, EDGE, EDGE).target()).unwrap();
        Self { device, log, target }
    }

    pub fn pipeline(&mut self, vertex: &'static str, fragment: &'static str) -> Pipeline {
        self.device.create_pipeline(pipeline_desc(&SHADER, vertex, fragment)).unwrap()
    }

    pub fn buffer(&mut self, desc: BufferDesc) -> Buffer {
        self.device.create_buffer(desc).unwrap()
    }

    pub fn vertices(&mut self, count: u32) -> Buffer {
        self.buffer(BufferDesc::new("vertices", (count * STRIDE).into()).vertices())
    }

    pub fn indices(&mut self, indices: &[u16]) -> Buffer {
        self.device.create_indices("indices", indices).unwrap()
    }

    pub fn texture(&mut self) -> Texture {
        self.device.create_texture(TextureDesc::new("image", RGBA, EDGE, EDGE)).unwrap()
    }

    pub fn group(&mut self, index: u32, fill: impl FnOnce(GroupDesc) -> GroupDesc) -> Group {
        self.device.create_group(fill(GroupDesc::new(&SHADER, index))).unwrap()
    }

    /// Group 1, with a new texture.
    pub fn image_group(&mut self) -> Group {
        let texture = self.texture();
        self.group_of(texture)
    }

    pub fn group_of(&mut self, texture: Texture) -> Group {
        let sampler = self.device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest)).unwrap();
        self.group(1, |desc| desc.texture(0, texture).sampler(1, sampler))
    }

    /// The latest group that the backend was given, which may be one that the core made for recorded uniforms.
    pub fn last_group(&self) -> Group {
        *self.log.borrow().groups.last().unwrap()
    }

    pub fn pass(&mut self) -> Pass {
        self.device.pass(PassDesc::new("pass").color(self.target)).unwrap()
    }

    /// Submits one pass, and returns what the backend got.
    pub fn submit(&mut self, pass: impl Into<Work>) -> Result<Commands, Error> {
        self.device.submit([pass])?;
        let steps = self.log.borrow_mut().submissions.pop().unwrap();
        assert_eq!(steps.len(), 1);
        Ok(steps[0].commands().unwrap().clone())
    }

    pub fn run(&mut self, record: impl FnOnce(&mut Pass)) -> Commands {
        let mut pass = self.pass();
        record(&mut pass);
        self.submit(pass).unwrap()
    }
}

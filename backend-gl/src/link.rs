//! Compiling and linking, in two steps so that a driver with threads of its own can work in between.

use crate::cache::ProgramCache;
use crate::gpu::{Gpu, named};
use glow::{self as gl, HasContext};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// A program that the driver may still be working on.
pub(crate) struct Linking {
    pub program: glow::Program,
    /// None if it came from the cache.
    shaders: Option<[glow::Shader; 2]>,
    /// What to keep it under in the cache.
    key: Option<String>,
}

impl Gpu {
    fn cache(&self) -> Option<&ProgramCache> {
        self.cache.as_ref().filter(|_| !crate::WEB)
    }

    /// Attributes get their places in the list as indices.
    pub fn start_link(&self, sources: [&str; 2], attributes: &[impl AsRef<str>]) -> BackendResult<Linking> {
        let api = &self.gl;
        let names = || attributes.iter().map(AsRef::as_ref);
        let key = self.cache().map(|_| sources.into_iter().chain(names()).collect::<Vec<_>>().join("\0"));
        let program = named(api.create_program())?;
        if let Some(binary) = self.cache().zip(key.as_ref()).and_then(|(cache, key)| cache.load(key)) {
            // SAFETY: its checksum and header say that it is what this driver wrote.
            unsafe { api.raw.program_binary(program, &binary) };
            if api.get_program_link_status(program) {
                return Ok(Linking { program, shaders: None, key: None });
            }
            // A driver may turn down its own binary, with an error that is none of the user's.
            api.get_error();
        }

        let shaders = [named(api.create_shader(gl::VERTEX_SHADER))?, named(api.create_shader(gl::FRAGMENT_SHADER))?];
        for (shader, source) in shaders.into_iter().zip(sources) {
            api.shader_source(shader, source);
            api.compile_shader(shader);
            api.attach_shader(program, shader);
        }
        names().zip(0..).for_each(|(name, index)| api.bind_attrib_location(program, index, name));
        if key.is_some() && self.has.v3() {
            api.program_binary_retrievable_hint(program, true);
        }
        api.link_program(program);
        Ok(Linking { program, shaders: Some(shaders), key })
    }

    /// Waits for the driver. On success the program is in use; on failure it is deleted.
    pub fn finish_link(&mut self, linking: Linking) -> BackendResult<glow::Program> {
        let (api, program) = (&self.gl, linking.program);
        if !api.get_program_link_status(program) {
            let logs = linking.shaders.into_iter().flatten().map(|shader| api.get_shader_info_log(shader));
            let log: Vec<_> = logs.chain([api.get_program_info_log(program)]).collect();
            self.abandon_link(linking);
            return Err(BackendError::Driver(format!("the driver refused the shaders: {}", log.join("\n").trim())));
        }
        if let (Some(cache), Some(key)) = (self.cache(), &linking.key) {
            api.get_program_binary(program).inspect(|binary| cache.store(key, binary));
        }
        for shader in linking.shaders.into_iter().flatten() {
            api.detach_shader(program, shader);
            api.delete_shader(shader);
        }
        self.use_program(program);
        Ok(program)
    }

    pub fn abandon_link(&mut self, linking: Linking) {
        linking.shaders.into_iter().flatten().for_each(|shader| self.gl.delete_shader(shader));
        self.delete_program(linking.program);
    }
}

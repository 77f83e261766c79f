//! Programs and their uniforms. Linking has two steps, so that a driver with threads of its own can work in between.

use crate::api::{Calls, Gl, ProgramCache, WEB, created};
use glow::HasContext;
use std::cell::Cell;
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// A program that the driver may still be working on.
pub(crate) struct Linking {
    program: glow::Program,
    /// Empty if it came from the cache.
    shaders: Vec<glow::Shader>,
    /// What to keep it under in the cache.
    cache_key: Option<String>,
}

fn cache(gl: &Gl) -> Option<&ProgramCache> {
    if WEB { None } else { gl.program_cache.as_ref() }
}

impl Linking {
    /// Takes the vertex and the fragment shader. Attributes get their places in the list as indices.
    pub fn start(gl: &Gl, sources: [&str; 2], attributes: &[&str]) -> BackendResult<Self> {
        let fragment = gl.abilities.fragment_text(sources[1]);
        let sources = [sources[0], &*fragment];
        let calls = &gl.calls;
        let program = created(calls.create_program())?;
        let cache_key = cache(gl).map(|_| [&sources, attributes].concat().join("\0"));
        if let (Some(cache), Some(key)) = (cache(gl), &cache_key)
            && let Some(binary) = cache.load(key)
        {
            // SAFETY: its checksum and header say that it is what this driver wrote.
            unsafe { calls.raw.program_binary(program, &binary) };
            if calls.get_program_link_status(program) {
                return Ok(Self { program, shaders: Vec::new(), cache_key: None });
            }
            // A driver may turn down its own binary, with an error that is none of the user's.
            calls.get_error();
        }

        let mut shaders = Vec::new();
        for (stage, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(sources) {
            let shader = created(calls.create_shader(stage))?;
            calls.shader_source(shader, source);
            calls.compile_shader(shader);
            calls.attach_shader(program, shader);
            shaders.push(shader);
        }
        for (name, index) in attributes.iter().zip(0..) {
            calls.bind_attrib_location(program, index, name);
        }
        if cache_key.is_some() && gl.abilities.program_binary_hint() {
            calls.program_binary_retrievable_hint(program, true);
        }
        calls.link_program(program);
        Ok(Self { program, shaders, cache_key })
    }

    /// Whether [`finish`](Self::finish) would wait for the driver's threads.
    pub fn is_under_way(&self, gl: &Gl) -> bool {
        gl.abilities.parallel_link() && !gl.calls.get_program_completion_status(self.program)
    }

    /// Waits for the driver. On success the program is in use; on failure it is deleted.
    pub fn finish(self, gl: &mut Gl) -> BackendResult<glow::Program> {
        let (calls, program) = (&gl.calls, self.program);
        if !calls.get_program_link_status(program) {
            let mut logs: Vec<_> = self.shaders.iter().map(|&shader| calls.get_shader_info_log(shader)).collect();
            logs.push(calls.get_program_info_log(program));
            self.abandon(gl);
            return Err(BackendError::Driver(format!("the driver refused the shaders: {}", logs.join("\n").trim())));
        }
        if let (Some(cache), Some(key)) = (cache(gl), &self.cache_key)
            && let Some(binary) = calls.get_program_binary(program)
        {
            cache.store(key, &binary);
        }
        for shader in self.shaders {
            calls.detach_shader(program, shader);
            calls.delete_shader(shader);
        }
        gl.bindings.use_program(program);
        Ok(program)
    }

    pub fn abandon(self, gl: &mut Gl) {
        for shader in self.shaders {
            gl.calls.delete_shader(shader);
        }
        gl.bindings.delete_program(self.program);
    }
}

/// A plain uniform that remembers its value, so that it is sent only when it changes. Its program must be in use when
/// it is set.
pub(crate) struct Uniform<T> {
    location: glow::UniformLocation,
    value: Cell<T>,
}

impl<T: Default> Uniform<T> {
    /// None if the driver has dropped it. GL starts it at zero.
    pub fn find(calls: &Calls, program: glow::Program, name: &str) -> Option<Self> {
        Some(Self { location: calls.get_uniform_location(program, name)?, value: Cell::default() })
    }
}

impl Uniform<i32> {
    #[inline]
    pub fn set(&self, calls: &Calls, value: i32) {
        if self.value.replace(value) != value {
            calls.uniform_1_i32(Some(&self.location), value);
        }
    }
}

/// A `vec4`, or an array of them.
impl<const N: usize> Uniform<[f32; N]> {
    #[inline]
    pub fn set(&self, calls: &Calls, value: [f32; N]) {
        if self.value.replace(value) != value {
            calls.uniform_4_f32_slice(Some(&self.location), &value);
        }
    }
}

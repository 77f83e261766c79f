//! One GL context: its calls, what it can do, and a cache of its state.
//!
//! Only this layer knows the context's version. The others ask [`Abilities`] by name.

mod abilities;
mod bindings;
mod calls;
pub(crate) mod caps;
pub(crate) mod context;
pub(crate) mod convert;
mod defaults;
mod errors;
mod formats;
mod half_floats;
mod labels;
mod program_cache;
mod raster;
mod version;

pub(crate) use abilities::{Abilities, Coarse, HalfFloats, MAX_ATTRIBUTES, MAX_BUFFER_SIZE, MAX_UNITS};
pub(crate) use bindings::{Pointer, PointerLayout, bits};
pub(crate) use calls::{Calls, Elements, created};
pub(crate) use formats::{Formats, HALF_FLOAT_OES, Packing, Storage};
pub(crate) use program_cache::ProgramCache;
pub(crate) use raster::{Output, RasterState};
pub(crate) use version::{ES2, WEB};

use std::rc::Rc;
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::BackendResult;

/// The parts of the context. State that `bindings` or `raster` caches is never set through `calls`.
pub(crate) struct Gl {
    pub calls: Rc<Calls>,
    pub abilities: Abilities,
    pub renderer: String,
    pub formats: Formats,
    pub bindings: bindings::Bindings,
    pub raster: raster::RasterCache,
    pub errors: errors::Errors,
    pub labels: labels::Labels,
    pub program_cache: Option<ProgramCache>,
}

impl Gl {
    /// The context is current. It is put into the state that the caches start from.
    pub fn new(calls: Calls, driver: &context::Driver, abilities: Abilities) -> BackendResult<Self> {
        let calls = Rc::new(calls);
        defaults::set(&calls, &abilities);
        Ok(Self {
            abilities,
            renderer: driver.renderer.clone(),
            formats: Formats::new(driver, &abilities),
            bindings: bindings::Bindings::new(calls.clone(), &abilities)?,
            raster: raster::RasterCache::new(calls.clone()),
            errors: errors::Errors::new(calls.clone(), &abilities),
            labels: labels::Labels::new(calls.clone(), &abilities),
            program_cache: None,
            calls,
        })
    }

    /// Whether the GPU has been reset. Adreno's driver says so at once if it has none.
    #[inline]
    pub fn is_lost(&self) -> bool {
        !self.abilities.needs(Workaround::NoGpu) && self.calls.is_lost()
    }
}

//! Chooses a GPU, and opens a backend on it.

use crate::api::context::{self, Context, Driver};
use crate::api::{Abilities, Calls, Gl, ProgramCache, WEB, caps};
use crate::backend::GlBackend;
use crate::probes;
use crate::transfer::TransferCache;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenBackend, OpenOptions, Workarounds, sort_short};
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind};

struct Candidate {
    adapter: Adapter,
    calls: Calls,
    driver: Driver,
    context: Context,
}

fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Candidate>> {
    context::candidates(kind, options).map(move |context| {
        let context = context?;
        let _current = context.enter()?;
        let (raw, extras, driver) = context.load(kind, options)?;
        Ok(Candidate { adapter: caps::adapter(kind, &driver), calls: Calls { raw, extras }, driver, context })
    })
}

/// The GPUs on which `kind` can be opened without a window, fastest first.
pub fn adapters(kind: BackendKind) -> Vec<Adapter> {
    let mut adapters: Vec<_> = candidates(kind, &OpenOptions::default()).flatten().map(|found| found.adapter).collect();
    sort_short(&mut adapters, |a, b| a.kind < b.kind);
    adapters
}

/// Opens `gles2`, `gles3` or `gl3`, on the fastest GPU that can run it.
pub fn open(kind: BackendKind, options: &OpenOptions) -> BackendResult<OpenBackend> {
    let wanted = options.adapter.as_deref().unwrap_or_default();
    let (mut slower, mut misnamed) = (Vec::new(), Vec::new());
    // Why a context could not be made, and why one that could was refused.
    let (mut failure, mut refusal) = (None, None);
    let mut try_start = |candidate| match start(candidate, options) {
        Ok(backend) => Some(backend),
        Err(error) => {
            // Without this, a program that runs on a software driver would give no hint why.
            log::info!("passing over a GPU: {error}");
            refusal.get_or_insert(error);
            None
        }
    };
    for candidate in candidates(kind, options) {
        match candidate {
            Err(error) => failure = failure.or(Some(error)),
            Ok(found) if !found.adapter.name.to_ascii_lowercase().contains(&wanted.to_ascii_lowercase()) => {
                misnamed.push(format!("`{}`", found.adapter.name));
            }
            // A browser offers no other.
            Ok(found) if WEB => return start(found, options),
            // None is faster, so the other drivers need not start.
            Ok(found) if found.adapter.kind == AdapterKind::Discrete => {
                if let Some(backend) = try_start(found) {
                    return Ok(backend);
                }
            }
            Ok(found) => slower.push(found),
        }
    }
    sort_short(&mut slower, |a, b| a.adapter.kind < b.adapter.kind);
    if let Some(backend) = slower.into_iter().find_map(try_start) {
        return Ok(backend);
    }
    Err(match (refusal, failure) {
        (Some(refusal), _) => refusal,
        _ if !misnamed.is_empty() => {
            BackendError::Unsupported(format!("no adapter is named like `{wanted}`; there is {}", misnamed.join(", ")))
        }
        (_, Some(failure)) => failure,
        _ => BackendError::Driver("no GL driver is installed".into()),
    })
}

fn start(candidate: Candidate, options: &OpenOptions) -> BackendResult<OpenBackend> {
    let Candidate { adapter, calls, driver, context } = candidate;
    let _current = context.enter()?;
    let workarounds = Workarounds::new(&adapter, &options.overrides);
    let abilities = Abilities::new(adapter.backend, &driver, &|name| calls.get_u32(name), workarounds)?;
    let mut gl = Gl::new(calls, &driver, abilities)?;
    let mut transfers = TransferCache::default();
    let options = &*probes::answer_without_gpu(&mut transfers.with(&mut gl), options)?;
    probes::run(&mut transfers.with(&mut gl), &adapter, options)?;
    // The probes come first, since their programs are not worth keeping and their errors are no faults.
    if abilities.program_binaries() {
        gl.program_cache = options.cache.as_deref().map(|folder| ProgramCache::new(folder, &driver));
    }
    if options.validation {
        gl.errors.start_validation();
    }
    gl.bindings.prepare_for_context_switch();
    let caps = caps::caps(&driver, &|name| gl.calls.get_u32(name), &gl.abilities, &gl.formats);
    Ok(OpenBackend::new(GlBackend::new(context, gl, transfers, caps)))
}

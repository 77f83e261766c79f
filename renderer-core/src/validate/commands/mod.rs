//! Validates what is submitted, against the resources as they are then, and makes the steps that a backend replays.
//!
//! [`pass`] is the only way from a recorded `CommandList` to `Commands`. It reads the device and changes nothing of it.
//! Its work is done once for each recorded call, so it does not allocate, hash or lock.

mod aliasing;
mod bindings;
mod cold;
mod discards;
mod es2_reads;
mod fast_path;
mod geometry;
mod state;
pub(crate) mod transfer;
mod usage_scope;

pub(crate) use discards::Discards;
pub(crate) use es2_reads::ReadCheck;

use crate::backend::Commands;
use crate::record::{CommandList, emptied};
use crate::resources::Resources;
use crate::validate::desc::attachments::PassTargets;
use crate::{Caps, Error, MAX_GROUPS, Stats};
use bindings::UniformRange;
use state::PassState;
use std::mem::swap;
use usage_scope::UsageScope;

/// What a pass is validated against.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub resources: &'a Resources,
    pub caps: &'a Caps,
    pub discards: &'a Discards,
    /// On a device that is held to a profile.
    pub check_reads: Option<ReadCheck>,
    /// `None` in a compute pass.
    pub render: Option<&'a PassTargets>,
}

/// Memory that lasts from one pass to the next only to be reused.
#[derive(Default)]
pub(crate) struct Scratch {
    uniform_ranges: [Vec<UniformRange>; MAX_GROUPS],
    usage: UsageScope,
    spare_commands: Vec<Commands>,
}

/// Validates `list`, drops its repeated state, and adds it to `stats`.
///
/// The commands hold the list's payload until [`recycle`] gives it back.
pub(crate) fn pass(
    list: &mut CommandList,
    cx: Context<'_>,
    scratch: &mut Scratch,
    stats: &mut Stats,
) -> Result<Commands, Error> {
    let empty = scratch.spare_commands.pop().unwrap_or_default();
    let mut state = PassState::new(list, cx, scratch, empty, *stats);
    state.apply_calls()?;
    let PassState { out: mut commands, stats: counted, least_uniform_bytes, .. } = state;

    swap_payload(list, &mut commands);
    commands.uniforms.resize(commands.uniforms.len().max(least_uniform_bytes), 0);
    *stats = counted;
    stats.passes += 1;
    stats.draws += commands.draws.len() as u64;
    stats.uniform_bytes += (commands.uniforms.len() + commands.immediates.len()) as u64;
    Ok(commands)
}

/// Keeps the memory of `commands`, which were made of `list`. The next [`pass`] gets what was recycled last.
pub(crate) fn recycle(mut commands: Commands, list: &mut CommandList, scratch: &mut Scratch) {
    swap_payload(list, &mut commands);
    scratch.spare_commands.push(Commands {
        commands: emptied(&mut commands.commands),
        cold: emptied(&mut commands.cold),
        offsets: emptied(&mut commands.offsets),
        storage: emptied(&mut commands.storage),
        ..Commands::default()
    });
}

/// The payload is the parts of a list that need no translation. They change hands, so that none is copied.
fn swap_payload(list: &mut CommandList, commands: &mut Commands) {
    swap(&mut list.label, &mut commands.label);
    swap(&mut list.draws, &mut commands.draws);
    swap(&mut list.uniforms, &mut commands.uniforms);
    swap(&mut list.immediates, &mut commands.immediates);
    swap(&mut list.debug_groups, &mut commands.debug_groups);
}

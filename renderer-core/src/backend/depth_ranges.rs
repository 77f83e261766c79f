//! Pipelines that are compiled for each depth range, where only a constant in the shader can clamp `frag_depth` to it.

use super::{ColdCommand, Command, Commands, Step};
use crate::Pipeline;

/// A viewport's least and greatest depth.
pub type DepthRange = [f32; 2];

/// The range that a pass starts with.
pub const FULL_DEPTH_RANGE: DepthRange = [0.0, 1.0];

/// A program that animates a range must not fill the memory.
const MAX_KEPT: usize = 64;

/// One pipeline's copies for other ranges than the full one.
pub struct PerDepthRange<T>(Vec<(DepthRange, T)>);

impl<T> Default for PerDepthRange<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> PerDepthRange<T> {
    pub fn get(&self, range: DepthRange) -> Option<&T> {
        self.0.iter().find(|(known, _)| *known == range).map(|(_, made)| made)
    }

    /// Gives all copies up if there are many and none is for `range`. Call it for all of a submission's ranges before
    /// inserting any, so that none goes that the submission needs.
    pub fn make_room(&mut self, range: DepthRange) -> Option<Self> {
        (self.0.len() >= MAX_KEPT && self.get(range).is_none()).then(|| std::mem::take(self))
    }

    pub fn insert(&mut self, range: DepthRange, made: T) {
        self.0.push((range, made));
    }
}

/// Each pipeline that draws under another range than the full one, with that range. A pair may come more than once.
pub fn narrowed_draws(steps: &[Step]) -> impl Iterator<Item = (Pipeline, DepthRange)> {
    let narrows =
        |command: &ColdCommand| matches!(command, ColdCommand::SetViewport(it) if it.depth != FULL_DEPTH_RANGE);
    steps.iter().filter_map(Step::commands).filter(move |pass| pass.cold.iter().any(narrows)).flat_map(in_pass)
}

fn in_pass(pass: &Commands) -> impl Iterator<Item = (Pipeline, DepthRange)> {
    let (mut pipeline, mut range) = (None, FULL_DEPTH_RANGE);
    pass.commands.iter().filter_map(move |command| {
        let mut draws = false;
        match *command {
            Command::SetPipeline(set) => pipeline = Some(set),
            Command::Draws(_) | Command::IndexedDraws(_) => draws = true,
            Command::Cold(at) => match pass.cold[at as usize] {
                ColdCommand::SetViewport(viewport) => range = viewport.depth,
                ColdCommand::DrawIndirect { .. } => draws = true,
                _ => {}
            },
            _ => {}
        }
        pipeline.filter(|_| draws && range != FULL_DEPTH_RANGE).map(|pipeline| (pipeline, range))
    })
}

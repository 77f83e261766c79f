//! Replays commands as a backend would, to find what each draw sees. A command that is of no use is an error.

use super::model::Drawn;
use super::scene::{DrawCall, Scene};
use crate::rig::EDGE;
use std::collections::HashMap;
use tercet_renderer_core::backend::{Command, Commands};
use tercet_renderer_core::*;

/// One piece of a backend's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Slot {
    Pipeline,
    Group(u8),
    Stream(u8),
    Indices,
    Scissor,
}

struct Replay<'a> {
    scene: &'a Scene,
    commands: &'a Commands,
    /// The command that last set each.
    state: HashMap<Slot, &'a Command>,
    /// What has been set since a draw last read it.
    unread: Vec<Slot>,
}

pub fn draws(scene: &Scene, commands: &Commands) -> Result<Vec<Drawn>, String> {
    let whole = Command::SetScissor(Rect::new(0, 0, EDGE, EDGE).into());
    let mut replay = Replay { scene, commands, state: [(Slot::Scissor, &whole)].into(), unread: Vec::new() };
    let mut draws = Vec::new();
    for command in &commands.commands {
        match command {
            Command::SetPipeline(pipeline) => {
                replay.change_layout(*pipeline);
                replay.set(Slot::Pipeline, command)?;
            }
            Command::SetGroup { index, .. } => replay.set(Slot::Group(*index), command)?,
            Command::SetVertices { stream, .. } => replay.set(Slot::Stream(*stream), command)?,
            Command::SetIndices { .. } => replay.set(Slot::Indices, command)?,
            Command::SetScissor(_) => replay.set(Slot::Scissor, command)?,
            Command::Draws(run) | Command::IndexedDraws(run) => {
                for at in run.clone() {
                    let drawn = replay.draw(at as usize, matches!(command, Command::IndexedDraws(_)));
                    draws.push(drawn.ok_or(format!("draw {at} lacks some state"))?);
                    replay.all_was_read()?;
                }
            }
            _ => return Err(format!("{command:?} was never recorded")),
        }
    }
    replay.all_was_read().map(|()| draws)
}

impl<'a> Replay<'a> {
    fn set(&mut self, slot: Slot, command: &'a Command) -> Result<(), String> {
        let is_repeat = match (self.state.insert(slot, command), command) {
            (Some(old @ Command::SetGroup { .. }), new) => self.group(old) == self.group(new),
            (old, new) => old == Some(new),
        };
        if is_repeat || self.unread.contains(&slot) {
            return Err(format!("{command:?} is one command too many"));
        }
        if slot != Slot::Scissor {
            self.unread.push(slot);
        }
        Ok(())
    }

    /// A pipeline of another layout unbinds every group.
    fn change_layout(&mut self, new: Pipeline) {
        let layout = |pipeline| (self.scene.pipelines[pipeline].moved, self.scene.pipelines[pipeline].textured);
        if !matches!(self.state.get(&Slot::Pipeline), Some(Command::SetPipeline(old)) if layout(old) == layout(&new)) {
            self.state.retain(|slot, _| !matches!(slot, Slot::Group(_)));
        }
    }

    fn read(&mut self, slot: Slot) -> Option<&'a Command> {
        self.unread.retain(|&unread| unread != slot);
        self.state.get(&slot).copied()
    }

    fn all_was_read(&self) -> Result<(), String> {
        if self.unread.is_empty() { Ok(()) } else { Err(format!("{:?} was set for no draw", self.unread)) }
    }

    /// The group that `command` sets, and the offset of its recorded uniform.
    fn group(&self, command: &Command) -> Option<(Group, Option<usize>)> {
        let &Command::SetGroup { group, offsets, .. } = command else { return None };
        Some((group, (group == self.scene.implicit_group).then(|| self.commands.offsets[offsets as usize] as usize)))
    }

    fn draw(&mut self, at: usize, indexed: bool) -> Option<Drawn> {
        let &Command::SetPipeline(pipeline) = self.read(Slot::Pipeline)? else { return None };
        let &Command::SetScissor(scissor) = self.read(Slot::Scissor)? else { return None };
        let (facts, draw) = (self.scene.pipelines[&pipeline], self.commands.draws[at]);
        let mut groups = Vec::new();
        for (index, _) in (0..).zip([facts.moved, facts.textured]).filter(|(_, is_read)| *is_read) {
            let command = self.read(Slot::Group(index))?;
            let (group, offset) = self.group(command)?;
            groups.push((group, offset.map(|offset| self.commands.uniforms[offset])));
        }
        let mut streams = Vec::new();
        for stream in 0..=u8::from(facts.instanced) {
            let &Command::SetVertices { buffer, offset, .. } = self.read(Slot::Stream(stream))? else { return None };
            streams.push((buffer, offset.into()));
        }
        let mut indices = None;
        if indexed {
            let &Command::SetIndices { buffer, .. } = self.read(Slot::Indices)? else { return None };
            indices = Some(buffer);
        }
        let call = DrawCall {
            indexed,
            elements: draw.first..draw.first + draw.count,
            base_vertex: draw.base_vertex,
            instances: draw.first_instance..draw.first_instance + draw.instances,
        };
        let immediates = facts.moved.then(|| self.commands.immediates[draw.immediates as usize]);
        Some(Drawn { call, pipeline, groups, immediates, streams, indices, scissor: scissor.into() })
    }
}

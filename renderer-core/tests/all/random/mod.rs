//! Seeded random passes, valid and invalid: the fast path against the general one, and both against a plain model.
//!
//! The core looks only at what changed since the last draw, and passes most draws by a summary of their indices. The
//! model looks at everything for every draw. Both must refuse the same call for the same reason, or else draw the same.

mod model;
mod replay;
mod scene;

use crate::rig::EDGE;
use model::Mistake;
use scene::{Call, Scene};
use std::collections::BTreeSet;
use tercet_renderer_core::Rect;
use tercet_renderer_core::backend::{Command, Commands};

const SEEDS: u64 = 4000;

/// The name of the error's variant in place of the error.
fn submit(scene: &mut Scene, calls: &[Call]) -> Result<Commands, String> {
    let mut pass = scene.rig.pass();
    for call in calls {
        call.record(&mut pass);
    }
    let name = |text: String| text.split(' ').next().unwrap().to_owned();
    scene.rig.submit(pass).map_err(|error| name(format!("{:?}", error.kind())))
}

fn count(commands: &Commands, is_counted: fn(&Command) -> bool) -> u64 {
    commands.commands.iter().filter(|command| is_counted(command)).count() as u64
}

#[test]
fn the_fast_path_agrees_with_the_general_one() {
    let mut scene = Scene::new();
    scene.rig.device.take_stats();
    for seed in 0..SEEDS {
        let mut calls = scene.random_calls(seed);
        // A later draw could repeat a mistake that the fast path had missed, and give the same error.
        if let Err(Mistake { at, .. }) = model::draws(&scene, &calls) {
            calls.truncate(at + 1);
        }
        let [fast, general] = [true, false].map(|allows_fast_path| {
            let mut pass = scene.rig.pass();
            for call in &calls {
                call.record(&mut pass);
                // The fast path takes no viewport, and this one gives no command. Runs of draws must stay whole.
                if !allows_fast_path && !matches!(call, Call::Draw(_) | Call::Immediates(..) | Call::ImmediateBlock(..))
                {
                    pass.set_viewport(Rect::new(0, 0, EDGE, EDGE));
                }
            }
            let commands = scene.rig.submit(pass).map(|commands| (commands.commands, commands.offsets));
            (commands, scene.rig.device.take_stats())
        });
        assert_eq!(fast, general, "seed {seed}");
    }
}

#[test]
fn validation_agrees_with_the_model() {
    let mut scene = Scene::new();
    let (mut valid_passes, mut mistakes_seen) = (0, BTreeSet::new());
    for seed in 0..SEEDS {
        let mut calls = scene.random_calls(seed);
        if let Err(Mistake { at, kind }) = model::draws(&scene, &calls) {
            assert_eq!(submit(&mut scene, &calls).err().as_deref(), Some(kind), "seed {seed}");
            assert_eq!(submit(&mut scene, &calls[..=at]).err().as_deref(), Some(kind), "seed {seed}");
            mistakes_seen.insert(kind);
            calls.truncate(at);
        } else {
            valid_passes += 1;
        }

        let expected = model::draws(&scene, &calls).unwrap();
        scene.rig.device.take_stats();
        let commands = submit(&mut scene, &calls).unwrap_or_else(|kind| panic!("seed {seed}: {kind}"));
        assert_eq!(replay::draws(&scene, &commands), Ok(expected.clone()), "seed {seed}");

        let stats = scene.rig.device.take_stats();
        let vertices = expected.iter().map(|draw| draw.call.elements.len() * draw.call.instances.len()).sum::<usize>();
        assert_eq!([stats.draws, stats.vertices], [expected.len() as u64, vertices as u64], "seed {seed}");
        assert_eq!(stats.pipeline_changes, count(&commands, |command| matches!(command, Command::SetPipeline(_))));
        assert_eq!(stats.group_changes, count(&commands, |command| matches!(command, Command::SetGroup { .. })));
    }
    assert!(valid_passes > SEEDS / 10, "only {valid_passes} passes were valid");
    assert_eq!(mistakes_seen.len(), 16, "{mistakes_seen:?}");
}

/// So the comparison holds the core to one stream, with no command too few or too many.
#[test]
fn the_comparison_notices_any_command_that_is_lost_or_repeated() {
    let mut scene = Scene::new();
    let mut changes = 0;
    for seed in 0..SEEDS / 40 {
        let calls = scene.random_calls(seed);
        let Ok(expected) = model::draws(&scene, &calls) else { continue };
        let commands = submit(&mut scene, &calls).unwrap();
        for (at, command) in commands.commands.iter().enumerate() {
            let (mut lost, mut repeated) = (commands.clone(), commands.clone());
            lost.commands.remove(at);
            repeated.commands.insert(at, command.clone());
            assert_ne!(replay::draws(&scene, &repeated).as_ref(), Ok(&expected), "seed {seed}, {command:?}");
            // A scissor is sent at once, so no draw need follow it.
            if !matches!(command, Command::SetScissor(_)) {
                assert_ne!(replay::draws(&scene, &lost).as_ref(), Ok(&expected), "seed {seed}, {command:?}");
            }
            changes += 1;
        }
    }
    assert!(changes > 100, "only {changes} commands were tried");
}

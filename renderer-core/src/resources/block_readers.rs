//! What a pipeline reads of one block of uniforms, and whether bytes of a known layout have all that.

use super::BlockRun;
use crate::backend::StageInfo;
use crate::error::Checked;
use crate::{ErrorKind, Label};
use std::cell::RefCell;
use tercet_shader_types::{Field, Unread};

/// The most verdicts that are remembered for one block of one pipeline.
const MAX_ACCEPTED: usize = 64;

/// The stages that use a block. They may be of two materials, each with its own declaration.
#[derive(Clone, Default)]
pub(crate) struct BlockReaders {
    /// Each with the block's index in its material's bindings, or `None` for its immediates.
    stages: Vec<(StageInfo, Option<u32>)>,
    /// What has passed, so that only the first draw with it compares fields.
    accepted: RefCell<Vec<BlockRun>>,
}

impl BlockReaders {
    pub fn add(&mut self, stage: &StageInfo, binding: Option<u32>) {
        self.stages.push((stage.clone(), binding));
    }

    /// Checks the fields that lie in `run`, whose bytes count from the start of the block.
    #[inline]
    pub fn check(&self, run: BlockRun, pipeline: &Label) -> Checked {
        if self.accepted.borrow().contains(&run) { Ok(()) } else { self.compare(run, pipeline) }
    }

    #[cold]
    fn compare(&self, run: BlockRun, pipeline: &Label) -> Checked {
        for (stage, binding) in &self.stages {
            let (material, entry) = (stage.shader.material(), stage.entry_point());
            let (variable, fields) = match (*binding, entry.immediates) {
                (Some(at), _) => (&material.bindings[at as usize].name, &material.bindings[at as usize].fields),
                (_, Some(at)) => (&material.immediates[at as usize].name, &material.immediates[at as usize].fields),
                (None, None) => continue,
            };
            let is_read = |offset: &u32| {
                let covers =
                    |unread: &Unread| unread.binding == *binding && (unread.start..unread.end).contains(offset);
                !entry.unread.iter().any(covers)
            };
            for field in fields.iter().filter(|field| field.variants.contains(&stage.shader.variant_index())) {
                let read = field.offsets.iter().find(|offset| (run.start..run.end).contains(offset) && is_read(offset));
                if read.is_some_and(|&offset| !holds(run, run.block_start(offset), field, variable)) {
                    return Err(ErrorKind::WrongUniforms {
                        pipeline: pipeline.clone(),
                        name: field.name.clone(),
                        material: material.name.clone(),
                        variant: stage.shader.variant().name.clone(),
                        given: &run.layout.name,
                    });
                }
            }
        }
        let mut accepted = self.accepted.borrow_mut();
        if accepted.len() == MAX_ACCEPTED {
            accepted.clear();
        }
        accepted.push(run);
        Ok(())
    }
}

/// Whether the block of `run` that begins at `start` has this field of `variable`.
fn holds(BlockRun { layout, .. }: BlockRun, start: u32, field: &Field, variable: &str) -> bool {
    let has = |name: &str| layout.fields.binary_search(&field.fingerprint(name, start)).is_ok();
    // A struct may stand for a member or an element, and then knows only the end of the path. A parameter has left the
    // struct of its variable, so that one is not among them.
    let dots = field.name.bytes().enumerate().filter(|&(_, byte)| byte == b'.');
    let mut inner_names = dots.skip(field.parameter.into()).map(|(dot, _)| &field.name[dot + 1..]);
    has(field.name_within(variable)) || (layout.is_struct && inner_names.any(has))
}

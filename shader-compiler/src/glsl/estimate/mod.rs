//! Estimates what a GLSL ES 100 stage takes on old GPUs, by doing to it what Mesa does.
//!
//! It reads the printed text, since much of a stage is helpers that never were a tree. [`tokens`] and [`parser`] read
//! it, [`interpreter`] inlines, unrolls and folds it into [`code`], and [`program`] drops what is dead. Then
//! [`instructions`] weighs the rest, and [`registers`] and [`videocore`] find its register pressure.
//!
//! `scripts/check-profiles` holds the results against the real compilers.

mod builtins;
mod code;
mod evaluate;
mod instructions;
mod interpreter;
mod lima;
mod parser;
mod program;
mod registers;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod videocore;
mod weights;

use code::Value;
use instructions::Tally;
use interpreter::{Decisions, Lowering, Stop};
use program::Program;
use syntax::Shader;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{ATLASES, Cost, DERIVATIVES, Estimate, Glsl, Gpu, HiddenValue, Obstacle, Read};

/// `MARKER(value, n)` in the text says that `value` is the code of place `n`, from 1, in the author's source.
pub(super) const MARKER: &str = "tc_origin";

/// The work that one stage may take: so much, and so much more for each token. Inlining can double code at each level.
const ALLOWANCE: usize = 300_000;
const ALLOWANCE_PER_TOKEN: usize = 32;

/// Where a [`Cost`] comes from, by the places that [`MARKER`] gives. Place 0 is all the rest.
#[derive(Default)]
pub(super) struct Origins {
    pub instructions: Vec<(u32, f32)>,
    /// Of each value that is held at the worst moment.
    pub registers: Vec<u32>,
    pub obstacle: u32,
}

/// A stage as one driver's front end leaves it.
struct Lowered {
    lowering: Lowering,
    decisions: Decisions,
    program: Program,
    is_whole: bool,
    tally: Vec<(instructions::Work, u32, u32)>,
}

/// A stage as the preprocessor leaves it on some of the GPUs.
struct Text<'a> {
    shader: Shader<'a>,
    allowance: usize,
    lowered: Vec<Lowered>,
}

/// `None` if the text has GLSL that this does not know.
pub(super) fn estimate(source: &str, interface: &Glsl, stage: Stage) -> Option<Estimate> {
    let (cubes, mut estimate) = (cubes(source, interface), Estimate::default());
    let is_of_cube =
        |value| matches!(value, HiddenValue::TextureSize(unit) | HiddenValue::Atlas(unit) if cubes.contains(&unit));
    estimate.cube_rows = interface.switched.iter().filter(|hidden| is_of_cube(hidden.value)).count() as u32;

    let macros = macros(&cubes);
    let tokens = preprocess(source, &macros, Gpu::VideoCore4, stage)?;
    let mut texts = vec![Text::new(&tokens, stage)?];
    if source.contains(DERIVATIVES) {
        let with_derivatives = preprocess(source, &macros, Gpu::Gc2000, stage)?;
        if with_derivatives != tokens {
            texts.push(Text::new(&with_derivatives, stage)?);
        }
    }
    for gpu in Gpu::ALL {
        let text = if has_derivatives(gpu) { texts.last_mut()? } else { texts.first_mut()? };
        let lowered = text.lower(gpu, stage)?;
        if gpu == Gpu::Gc2000 {
            estimate.constant_rows = instructions::constant_rows(&text.lowered[lowered].program);
            estimate.builtin_rows = builtin_rows(&text.shader, &text.lowered[lowered].program, interface.varying_rows);
        }
        estimate.costs.push(text.lowered[lowered].cost(gpu, stage).0);
    }
    Some(estimate)
}

/// `source` has a [`MARKER`] around each of the author's operations.
pub(super) fn origins(source: &str, interface: &Glsl, stage: Stage, gpu: Gpu) -> Option<Origins> {
    let macros = macros(&cubes(source, interface));
    let mut text = Text::new(&preprocess(source, &macros, gpu, stage)?, stage)?;
    let lowered = text.lower(gpu, stage)?;
    Some(text.lowered[lowered].cost(gpu, stage).1)
}

/// The units that are cubes, which ES 2 never reads as they are.
fn cubes(source: &str, interface: &Glsl) -> Vec<u32> {
    let units = interface.units.iter().zip(0..);
    units.filter(|(unit, _)| source.contains(&format!("samplerCube {};", unit.name))).map(|(_, index)| index).collect()
}

/// What the backend defines for cubes of one level.
fn macros(cubes: &[u32]) -> Vec<String> {
    let native = cubes.iter().map(|&unit| Read::native_macro(unit as usize));
    native.chain(cubes.first().map(|_| ATLASES.to_owned())).collect()
}

fn has_derivatives(gpu: Gpu) -> bool {
    matches!(gpu, Gpu::Gc2000 | Gpu::Mali400)
}

fn preprocess<'a>(source: &'a str, macros: &'a [String], gpu: Gpu, stage: Stage) -> Option<Vec<&'a str>> {
    let derivatives = (has_derivatives(gpu) && stage == Stage::Fragment).then_some(DERIVATIVES);
    tokens::preprocess(source, &macros.iter().map(String::as_str).chain(derivatives).collect::<Vec<_>>())
}

fn lowering(gpu: Gpu, stage: Stage) -> Lowering {
    let (is_scalar, flattened, unrolls_for_uniforms) = match (gpu, stage) {
        (Gpu::VideoCore4, _) => (true, 8, false),
        (Gpu::Gc2000, _) => (false, 16, true),
        (Gpu::Mali400, Stage::Vertex) => (true, 8, true),
        (Gpu::Mali400, _) => (false, 8, false),
        // It flattens every branch, which its weights allow for.
        (Gpu::Adreno200, _) => (false, 16, true),
    };
    Lowering { is_scalar, flattened, unrolls_for_uniforms }
}

/// GLSL ES lets a driver pack `gl_FragCoord` and `gl_FrontFacing` with the varyings, which take `rows`.
fn builtin_rows(shader: &Shader, program: &Program, rows: u32) -> u32 {
    let [position, front_facing, varyings @ ..] = &shader.inputs[..] else { return 0 };
    let is_read = |slots: &syntax::Slots| {
        let mut reads = program.live().flat_map(|instruction| instruction.reads());
        reads.any(|value| matches!(*value, Value::Input(slot) if slots.contains(&(slot as usize))))
    };
    let is_full = varyings.iter().map(ExactSizeIterator::len).sum::<usize>() >= 4 * rows as usize;
    u32::from(is_read(position)) + u32::from(is_full && is_read(front_facing))
}

impl<'a> Text<'a> {
    fn new(tokens: &[&'a str], stage: Stage) -> Option<Self> {
        let shader = parser::parse(tokens, stage == Stage::Vertex)?;
        Some(Self { shader, allowance: ALLOWANCE + ALLOWANCE_PER_TOKEN * tokens.len(), lowered: Vec::new() })
    }

    /// Gives an index into `lowered`. Most stages come out the same for several GPUs.
    fn lower(&mut self, gpu: Gpu, stage: Stage) -> Option<usize> {
        let lowering = lowering(gpu, stage);
        if let Some(index) = self.lowered.iter().position(|known| known.decisions.hold_for(known.lowering, lowering)) {
            return Some(index);
        }
        let (code, decisions, outcome) = interpreter::run(&self.shader, lowering, self.allowance);
        if matches!(outcome, Err(Stop::Unknown)) {
            return None;
        }
        let program = Program::new(code, outcome.is_ok());
        let tally = Tally::new(&program, &self.shader.components, lowering.is_scalar).work;
        self.lowered.push(Lowered { lowering, decisions, program, is_whole: outcome.is_ok(), tally });
        Some(self.lowered.len() - 1)
    }
}

impl Lowered {
    fn cost(&self, gpu: Gpu, stage: Stage) -> (Cost, Origins) {
        let work: Vec<_> = self
            .tally
            .iter()
            .map(|&(work, count, origin)| (origin, weights::of(work, gpu, stage) * count as f32))
            .collect();
        let instructions = work.iter().map(|(_, weight)| weight).sum::<f32>().ceil() as u32;
        let held = match gpu {
            _ if !self.is_whole => Vec::new(),
            Gpu::VideoCore4 => videocore::pressure(&self.program, stage == Stage::Vertex).held,
            _ => registers::in_order(&self.program).held,
        };
        let margin = if gpu == Gpu::VideoCore4 { self.program.order.len() / videocore::LENGTH_PER_REGISTER } else { 0 };
        let (obstacle, origin) = self.obstacle(gpu, stage).unzip();
        let cost = Cost { gpu, instructions, registers: (held.len() + margin) as u32, obstacle };
        (cost, Origins { instructions: work, registers: held, obstacle: origin.unwrap_or(0) })
    }

    /// With its place in the source.
    fn obstacle(&self, gpu: Gpu, stage: Stage) -> Option<(Obstacle, u32)> {
        let program = &self.program;
        let (obstacle, index) = match (gpu, stage) {
            _ if !self.is_whole => return Some((Obstacle::TooLarge, 0)),
            (Gpu::VideoCore4, Stage::Vertex) => (Obstacle::DivergentLoop, program.divergent_loop()?),
            (Gpu::Mali400, Stage::Fragment) => match lima::discard_by_flag(program) {
                Some(flag) => (Obstacle::DiscardByFlag, flag),
                None => (Obstacle::SelectOfNextValue, lima::select_of_next_value(program)?),
            },
            _ => return None,
        };
        Some((obstacle, program.origin_near(index)))
    }
}

//! Finds which branches a set of inputs reaches, and whether its loops end in good time.

use super::painter::Painter;
use super::trials::Trial;
use super::{Job, Program, Reading, Subject};
use crate::{Coverage, Line};
use std::collections::BTreeSet;
use tercet_shader_compiler::for_parity::{COLLECT_ENTRY, Hint, POINTS_ENTRY, SourceLine, Trace};

/// The iterations that an invocation may make: so many times those of the case's own inputs, or else so many.
const FUEL_WHEN_DECLARED: (u32, u32) = (64, 8192);
const FUEL_WHEN_EXTREME: (u32, u32) = (4, 128);
const MANY_GOALS: usize = 100;

pub(super) type Goals = BTreeSet<usize>;

pub(super) struct Tracer {
    /// Each with whether it draws points.
    programs: Vec<(Program, bool)>,
    trace: Trace,
    all: Goals,
    /// Those that no trial so far has reached.
    pub unreached: Goals,
    has_loops: bool,
    usual_iterations: u32,
}

impl Tracer {
    /// Also gives what `job` reaches.
    pub fn new(painter: &mut dyn Painter, subject: &Subject, job: &Job) -> Result<(Self, Goals), String> {
        Self::of(painter, subject, job, false).or_else(|_| Self::of(painter, subject, job, true))
    }

    /// The corrections take long to make, and only a source that naga refuses needs them.
    fn of(
        painter: &mut dyn Painter,
        subject: &Subject,
        job: &Job,
        is_corrected: bool,
    ) -> Result<(Self, Goals), String> {
        let program = &subject.program;
        let (material, trace) = subject.traced(is_corrected).map_err(|error| error.message().to_owned())?;
        let (mut programs, mut all, mut unreached) = (Vec::new(), Goals::new(), Goals::new());
        for (at, entry) in program.entry_points().enumerate() {
            all.extend(&trace.goals[at]);
            // A stage that runs straight through has nothing to find out.
            if trace.branches[at] || subject.has_loops(entry) {
                unreached.extend(&trace.goals[at]);
                let as_points = program.vertex().is_some() && at == 0;
                let names = if as_points { [Some(POINTS_ENTRY), Some(COLLECT_ENTRY), None] } else { program.names() };
                programs.push((program.of(&material, names), as_points));
            }
        }
        let mut tracer =
            Self { programs, trace, all, unreached, has_loops: subject.flow.has_loops, usual_iterations: 0 };
        let (goals, iterations) = tracer.run(painter, job, u32::MAX, false)?;
        tracer.usual_iterations = iterations;
        tracer.keep(&goals);
        Ok((tracer, goals))
    }

    /// The goals that `trial` reaches, unless it would take too long. They count only once it is [kept](Self::keep).
    pub fn trace(&self, painter: &mut dyn Painter, trial: &Trial) -> Option<Goals> {
        self.trace_part(painter, trial, false)
    }

    /// Whether `trial` is worth tracing. Of a large shader, a part of the picture is enough to tell.
    pub fn is_promising(&self, painter: &mut dyn Painter, trial: &Trial) -> bool {
        self.all.len() < MANY_GOALS
            || self.trace_part(painter, trial, true).is_some_and(|goals| !goals.is_disjoint(&self.unreached))
    }

    fn trace_part(&self, painter: &mut dyn Painter, trial: &Trial, is_sparse: bool) -> Option<Goals> {
        if self.unreached.is_empty() && !self.has_loops {
            return Some(Goals::new());
        }
        let (times, least) = if trial.is_extreme { FUEL_WHEN_EXTREME } else { FUEL_WHEN_DECLARED };
        let fuel = self.usual_iterations.saturating_mul(times).max(least);
        let (goals, iterations) = self.run(painter, &trial.job, fuel, is_sparse).ok()?;
        (iterations <= fuel).then_some(goals)
    }

    pub fn keep(&mut self, goals: &Goals) {
        self.unreached.retain(|goal| !goals.contains(goal));
    }

    fn run(&self, painter: &mut dyn Painter, job: &Job, fuel: u32, is_sparse: bool) -> Result<(Goals, u32), String> {
        let (mut goals, mut most) = (Goals::new(), 0);
        for &(ref program, as_points) in &self.programs {
            let planes = painter
                .paint(program, job, Reading::Trace { fuel, as_points, is_sparse: is_sparse && !as_points })
                .map_err(|(_, why)| why)?;
            let recorded = planes.first().and_then(|plane| plane.texels.words.split_last());
            let (&iterations, bits) = recorded.ok_or("the device has no compute stages")?;
            goals.extend((0..32 * bits.len()).filter(|goal| bits[goal / 32] >> (goal % 32) & 1 == 1));
            most = most.max(iterations);
            if most > fuel {
                break;
            }
        }
        Ok((goals, most))
    }

    pub fn hints(&self) -> &[Hint] {
        &self.trace.hints
    }

    pub fn coverage(&self) -> Coverage {
        let lines = |goals: &Goals| goals.iter().flat_map(|&goal| &self.trace.lines[goal]).collect::<BTreeSet<_>>();
        let line = |SourceLine { path, number, text }: &SourceLine| Line {
            file: path.display().to_string(),
            number: *number,
            text: text.clone(),
        };
        Coverage {
            lines: lines(&self.all).len() as u32,
            unreached: lines(&self.unreached).into_iter().map(line).collect(),
        }
    }
}

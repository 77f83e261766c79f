//! Takes one program through all its trials, and makes a case of what comes out.

use super::comparison::{Comparison, Drawings};
use super::forms::Form;
use super::painter::{Bench, Plane};
use super::reader::Reader;
use super::search::{Found, is_blank, search};
use super::side::Side;
use super::sweep::Effects;
use super::tracer::{Goals, Tracer};
use super::trials::{Trial, Trials, numbers};
use super::{Job, Settings, Subject, explain, explore, invent};
use crate::case::{SOURCE, baseline_rank};
use crate::{Case, Run, Verdict, platform};
use tercet::Field;

pub(super) struct Session<'a> {
    pub comparison: Comparison<'a>,
    settings: &'a Settings,
    /// It draws with the source's painter, which is the first side's.
    tracer: Option<Tracer>,
}

/// Fills in `case`, which has its names. Gives nothing for a compute stage that no backend can run.
pub(super) fn run(
    mut case: Case,
    bench: &mut Bench,
    subject: &Subject,
    settings: &Settings,
    parameters: &[&Field],
) -> Option<Case> {
    let (order, is_named): (Vec<_>, _) = (bench.backends.iter().map(|backend| backend.kind).collect(), bench.is_named);
    let mut session = Session::new(bench, subject, settings);
    let (job, found) = session.find_inputs();
    let base = session.comparison.compare(&Trial::of(&job));
    case.inputs =
        subject.program.fields().map(|field| (field.name.clone(), numbers(&job.values[&field.name]))).collect();
    let mut effects =
        Effects::new(subject.used_fields().filter(|field| parameters.iter().any(|wanted| wanted.name == field.name)));
    let has_backend =
        session.comparison.sides.iter().zip(&base).any(|(side, planes)| !side.is_source() && planes.is_some());
    if let Some(found) = found.as_ref().filter(|_| has_backend) {
        session.try_other_inputs(&Trials::new(subject, settings, found), &base, &mut effects);
        session.judge_evidence(found, &base);
    }
    case.parameters = effects.into_sweeps();
    case.coverage = session.tracer.as_ref().map(Tracer::coverage);

    let Comparison { sides, mut notes, baseline, compared, .. } = session.comparison;
    let mut without_compute = Vec::new();
    (case.baseline, case.compared) = (baseline, compared);
    for (Side { painter, reader, run, draws }, planes) in sides.into_iter().zip(base) {
        let run = Run { adapter: painter.adapter(), ..run };
        notes.extend(
            reader.shortcoming().map(|why| format!("{} is compared from 0 to 1 in 8 bits: {why}", run.backend)),
        );
        let Form::Compiled(backend) = reader.form else {
            notes.extend(
                run.reason
                    .iter()
                    .filter(|_| !draws && has_backend)
                    .map(|why| format!("the source is not compared: {why}")),
            );
            case.source = Some(run).filter(|run| !run.outputs.is_empty());
            continue;
        };
        if let Some(note) = platform::skipped(backend).filter(|_| run.verdict == Verdict::Missing && !is_named) {
            notes.insert(note);
        } else if draws && planes.is_none() {
            without_compute.push(backend.name());
        } else {
            case.runs.push(run);
        }
    }
    case.runs.sort_by_key(|run| order.iter().position(|backend| backend.name() == run.backend));
    if !without_compute.is_empty() {
        notes.insert(format!("skipped, since they have no compute stages: {}", without_compute.join(", ")));
    }
    case.notes = notes.into_iter().collect();
    finish(case, subject, settings)
}

fn finish(mut case: Case, subject: &Subject, settings: &Settings) -> Option<Case> {
    if case.runs.is_empty() && case.compute.is_some() {
        return None;
    }
    case.fail_partial_parameters();
    for run in case.runs.iter_mut().filter(|run| run.verdict != Verdict::Match) {
        let backend = run.backend.parse().ok();
        let is_idle_stage = run.verdict == Verdict::Blank && subject.is_vertex_only;
        let idle_stage = is_idle_stage.then(|| "a vertex stage is judged with the materials that use it".to_owned());
        run.excuse = backend.and_then(|backend| settings.excuse(backend, run.verdict, &subject.program)).or(idle_stage);
    }
    case.conclude();
    if case.verdict == Verdict::Match {
        // They are many times the size of the pictures, and have nothing to show.
        let outputs = case.runs.iter_mut().chain(&mut case.source).flat_map(|run| &mut run.outputs);
        outputs.for_each(|output| output.picture.drop_texels());
    }
    Some(case)
}

impl<'a> Session<'a> {
    fn new(bench: &'a mut Bench, subject: &'a Subject, settings: &'a Settings) -> Self {
        let (mut sides, mut notes) = (Vec::new(), Vec::new());
        let run = |name| Run::new(name, String::new(), Ok(Vec::new()));
        match (&mut bench.referee, Reader::new(subject, Form::AsWritten)) {
            (Some(painter), Ok(reader)) => {
                sides.push(Side { painter: &mut **painter, reader, run: run(SOURCE), draws: true })
            }
            (Some(_), Err(error)) => notes.push(format!("the source is not compared: {}", error.message())),
            (None, _) => notes.push("the source is not compared or traced: that takes the `wgpu` backend".into()),
        }
        for backend in &mut bench.backends {
            let reader = Reader::new(subject, Form::Compiled(backend.kind)).expect("the compiled form is at hand");
            let run = Run { tolerance: settings.tolerance(backend.kind, &subject.program), ..run(backend.kind.name()) };
            sides.push(Side { painter: &mut *backend.painter, reader, run, draws: true });
        }
        sides.sort_by_key(|side| baseline_rank(&side.run.backend));
        let mut comparison = Comparison::new(subject, sides);
        comparison.notes.extend(notes);
        Self { comparison, settings, tracer: None }
    }

    /// Searches on the first side that can draw. If none can, it gives the job that they failed on.
    fn find_inputs(&mut self) -> (Job, Option<Found>) {
        let (subject, mut last_job) = (self.comparison.subject, None);
        for side in &mut self.comparison.sides {
            let mut outcome = search(subject, self.settings, invent::recipes(), |job| side.read(job));
            // naga refuses some valid WGSL, which the compiler rewrites for it.
            if let Err(failed) = &outcome
                && matches!(failed.1.0, Verdict::Refused | Verdict::Crashed)
                && let Some((reader, _)) = side.corrected(subject, &failed.0)
            {
                side.reader = reader;
                self.comparison.notes.insert(explain::CORRECTED.into());
                outcome = search(subject, self.settings, invent::recipes(), |job| side.read(job));
            }
            let (job, failure) = match outcome {
                Ok(found) => return (found.job.clone(), Some(found)),
                Err(failed) => *failed,
            };
            last_job = Some(job);
            let has_hung = failure.0 == Verdict::Timeout;
            side.stop(failure);
            if has_hung {
                // The rest will probably hang too, so they do it all at once.
                break;
            }
        }
        (last_job.expect("there is a backend"), None)
    }

    fn try_other_inputs(&mut self, trials: &Trials<'_>, base: &Drawings, effects: &mut Effects<'_>) {
        let mut seeds = Vec::new();
        if let Some(source) = self.comparison.sides.first_mut().filter(|side| side.is_source() && side.draws) {
            match Tracer::new(source.painter, trials.subject, &trials.base.job) {
                Ok((tracer, goals)) => {
                    self.tracer = Some(tracer);
                    seeds.push((trials.base.clone(), goals));
                }
                Err(why) => _ = self.comparison.notes.insert(format!("its lines are not traced: {why}")),
            }
        }
        let declared = trials.declared().into_iter().map(|(field, trial)| (Some(field), trial));
        let others = trials.back_faces().into_iter().chain(trials.extremes()).map(|trial| (None, trial));
        let mut drawn = Vec::new();
        for (field, trial) in declared.chain(others) {
            if !self.comparison.is_open() && field.is_none() {
                continue;
            }
            let Some(goals) = self.admit(&trial) else { continue };
            let drawings = self.comparison.compare(&trial);
            if let Some(field) = field {
                effects.add(self, field, base, &drawings);
            }
            seeds.push((trial.clone(), goals));
            drawn.push(trial);
        }
        if let Some(tracer) = &mut self.tracer {
            let found = explore::explore(self.comparison.sides[0].painter, tracer, trials, seeds);
            for trial in &found {
                if self.comparison.is_open() {
                    self.comparison.compare(trial);
                }
            }
            drawn.splice(..0, found);
        }
        effects.search(self, trials, base, &drawn);
    }

    /// What `trial` reaches, unless it cannot be drawn in good time.
    fn check(&mut self, trial: &Trial) -> Option<Goals> {
        let goals = match &self.tracer {
            Some(tracer) => tracer.trace(self.comparison.sides[0].painter, trial),
            None => (!trial.is_extreme || !self.comparison.subject.flow.has_loops).then(Goals::new),
        };
        if goals.is_none() && !trial.is_extreme {
            self.comparison
                .notes
                .insert(format!("it is not drawn with {}, since a loop then runs far too long", trial.label));
        }
        goals
    }

    /// The same for a trial that will be compared, so that what it reaches counts.
    fn admit(&mut self, trial: &Trial) -> Option<Goals> {
        let goals = self.check(trial)?;
        if let Some(tracer) = &mut self.tracer {
            tracer.keep(&goals);
        }
        Some(goals)
    }

    pub fn compare(&mut self, trial: &Trial) -> Option<Drawings> {
        self.admit(trial)?;
        Some(self.comparison.compare(trial))
    }

    /// What the best side alone makes of `trial`.
    pub fn preview(&mut self, trial: &Trial) -> Option<Vec<Plane>> {
        if self.comparison.subject.flow.has_loops {
            self.check(trial)?;
        }
        self.comparison.sides.iter_mut().find(|side| side.is_open())?.read(&trial.job).ok()
    }

    /// Pictures that agree are a match only if a fault could have shown in them.
    fn judge_evidence(&mut self, found: &Found, base: &Drawings) {
        let Comparison { subject, sides, notes, has_shown_something, has_varied, .. } = &mut self.comparison;
        if sides.iter().any(|side| side.has_differed() && !side.is_source()) {
            return;
        }
        let planes = base.iter().flatten().next().map_or(&[][..], Vec::as_slice);
        let unreached = self.tracer.as_ref().map(|tracer| tracer.coverage().unreached);
        let lack = match unreached.as_deref() {
            _ if base.iter().flatten().count() == 1 => {
                Some("no other backend drew, so there is nothing to compare".into())
            }
            _ if !*has_shown_something => {
                notes
                    .insert(format!("{} sets of inputs were tried; a settings file can give better ones", found.tried));
                Some(
                    if subject.program.compute().is_some() { "it writes nothing" } else { "the picture shows nothing" }
                        .into(),
                )
            }
            _ if *has_varied => {
                let blank = subject.telling(planes).filter(|plane| is_blank(plane) && !plane.is_unchanged);
                notes.extend(blank.map(|plane| format!("{} shows nothing with the case's own inputs", plane.name)));
                None
            }
            Some([]) => {
                notes.insert(
                    "the picture is one colour with all inputs that were tried, and every line was reached".into(),
                );
                None
            }
            Some([line, ..]) => {
                Some(format!("the picture is one colour, and {}:{} was never reached", line.file, line.number))
            }
            None => Some("the picture is one colour, and it is not known which lines were reached".to_owned()),
        };
        if !*has_varied || !*has_shown_something {
            notes.extend(explain::non_finite(planes));
        }
        let Some(reason) = lack else { return };
        for side in sides.iter_mut().filter(|side| side.draws) {
            side.run.fail(Verdict::Blank, reason.clone());
        }
    }
}

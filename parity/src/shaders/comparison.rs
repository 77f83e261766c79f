//! Draws one set of inputs after another on every side, and judges each.

use super::painter::Plane;
use super::search::is_blank;
use super::side::{Side, read_all};
use super::trials::Trial;
use super::{Job, Subject, explain};
use crate::blame::blame;
use crate::measure::Gauge;
use crate::{Difference, Output, Picture, Texels, Verdict};
use indexmap::IndexSet;

/// The pictures of this many trials that differ go into the report.
const MOST_SHOWN: usize = 3;
/// A compute stage must give the same this many more times before its difference counts.
const REPEATS: usize = 3;

/// For each side, what it drew.
pub(super) type Drawings = Vec<Option<Vec<Plane>>>;

pub(super) struct Comparison<'a> {
    pub subject: &'a Subject,
    /// The best baseline first.
    pub sides: Vec<Side<'a>>,
    pub notes: IndexSet<String>,
    /// The side that the others were compared with when they first differed, or else at first.
    pub baseline: Option<String>,
    pub compared: u32,
    /// Whether any picture so far showed anything, and whether any had more than one colour.
    pub has_shown_something: bool,
    pub has_varied: bool,
    failures: usize,
}

/// One trial's planes, and how to measure between them.
struct Judge<'a> {
    gauge: Gauge<'a>,
    /// The baseline's, from nudged inputs.
    nudged: Option<Vec<Plane>>,
    /// Whether the same numbers in another order will do.
    ignores_order: bool,
}

impl Judge<'_> {
    /// For each of `baseline`'s planes that `other` has too.
    fn differences<'p>(&self, baseline: &[Plane], other: &'p [Plane]) -> Vec<(&'p Plane, Difference)> {
        let named = |planes: &'_ [Plane], name: &str| planes.iter().position(|plane| plane.name == name);
        let measure = |plane: &'p Plane| {
            let expected = &baseline[named(baseline, &plane.name)?].texels;
            let nudged = self.nudged.as_deref().and_then(|planes| Some(&planes[named(planes, &plane.name)?].texels));
            let difference = Gauge { nudged, ..self.gauge }.between(expected, &plane.texels);
            let is_reordered =
                || self.ignores_order && self.gauge.between(&sorted(expected), &sorted(&plane.texels)).is_match();
            Some((plane, if !difference.is_match() && is_reordered() { Difference::default() } else { difference }))
        };
        other.iter().filter_map(measure).collect()
    }

    fn agree(&self, baseline: &[Plane], side: &Side<'_>, planes: &[Plane]) -> bool {
        self.differences(baseline, planes).iter().all(|(_, difference)| side.run.tolerance.allows(difference))
    }
}

fn sorted(texels: &Texels) -> Texels {
    let mut sorted = texels.clone();
    sorted.words.sort_unstable();
    sorted
}

impl<'a> Comparison<'a> {
    pub fn new(subject: &'a Subject, sides: Vec<Side<'a>>) -> Self {
        let (notes, baseline) = (IndexSet::new(), None);
        Self {
            subject,
            sides,
            notes,
            baseline,
            compared: 0,
            has_shown_something: false,
            has_varied: false,
            failures: 0,
        }
    }

    /// Whether further trials could still change a backend's verdict.
    pub fn is_open(&self) -> bool {
        self.sides.iter().any(|side| side.draws && !side.is_source() && !side.has_differed())
    }

    pub fn compare(&mut self, trial: &Trial) -> Drawings {
        let mut drawings = self.draw(trial);
        let drew: Vec<_> = (0..drawings.len()).filter(|&at| drawings[at].is_some()).collect();
        let Some(&first) = drew.first() else { return drawings };
        let is_compute = self.subject.program.compute().is_some();
        let gauge = Gauge {
            has_neighbours: !is_compute,
            // GPUs differ in the pixels that a derivative compares, and in the mip level that follows from it.
            shift: if self.subject.flow.approximates { 1.0 } else { Gauge::SHADER.shift },
            ignores_noise: trial.is_extreme,
            ..Gauge::SHADER
        };
        let mut judge = Judge { gauge, nudged: None, ignores_order: is_compute && self.subject.flow.has_atomics };
        let mut is_unanimous = self.agreeing(&judge, &drawings, first) == drew.len() - 1;
        if !is_unanimous {
            judge.nudged = self.sides[first].read(&explain::nudged(self.subject, &trial.job)).ok();
            if self.agreeing(&judge, &drawings, first) == 0 {
                self.try_corrected_source(&mut judge, &mut drawings, first, &trial.job);
            }
            is_unanimous = self.agreeing(&judge, &drawings, first) == drew.len() - 1;
        }
        if !is_unanimous && is_compute && self.races(&trial.job, &drawings) {
            self.notes.insert("invocations race with some inputs, whose results are not compared".into());
            return drawings;
        }

        let planes = |at: usize| drawings[at].as_deref().unwrap_or_default();
        let mut baseline = first;
        if !is_unanimous {
            let names: Vec<_> = drew.iter().map(|&at| self.sides[at].run.backend.as_str()).collect();
            let found = blame(&names, |a, b| judge.agree(planes(drew[a]), &self.sides[drew[b]], planes(drew[b])));
            baseline = drew[found.baseline];
            if self.failures == 0 {
                self.notes.extend(found.note);
                self.notes.extend(explain::difference(self.subject, planes(first), judge.nudged.as_deref()));
            }
        }
        let shows_something = self.subject.telling(planes(baseline)).any(|plane| !is_blank(plane));
        let is_news = !is_unanimous
            && drew.iter().any(|&at| {
                !self.sides[at].has_differed() && !judge.agree(planes(baseline), &self.sides[at], planes(at))
            });
        if self.compared == 0 || is_news || shows_something && !self.has_shown_something {
            self.record(&judge, trial, &drawings, baseline);
        }
        if self.compared == 0 || is_news && self.failures == 0 {
            self.baseline = Some(self.sides[baseline].run.backend.clone());
        }
        self.failures += usize::from(is_news);
        self.compared += 1;
        self.has_shown_something |= shows_something;
        self.has_varied |= self.subject.telling(planes(baseline)).any(|plane| !plane.texels.is_flat());
        drawings
    }

    fn draw(&mut self, trial: &Trial) -> Drawings {
        let painted = read_all(&mut self.sides, &trial.job);
        let take = |(side, painted): (&mut Side<'_>, _)| {
            let (verdict, reason) = match painted? {
                Ok(planes) => return Some(planes).filter(|planes: &Vec<_>| !planes.is_empty()),
                Err(failure) => failure,
            };
            let reason = if trial.label.is_empty() { reason } else { format!("with {}: {reason}", trial.label) };
            if verdict == Verdict::Refused && trial.is_extreme {
                self.notes.insert(format!("{} refuses to draw {reason}", side.run.backend));
            } else {
                side.stop((verdict, reason));
            }
            None
        };
        self.sides.iter_mut().zip(painted).map(take).collect()
    }

    /// How many other sides match `baseline`.
    fn agreeing(&self, judge: &Judge<'_>, drawings: &Drawings, baseline: usize) -> usize {
        let expected = drawings[baseline].as_deref().unwrap_or_default();
        let others = self.sides.iter().zip(drawings).skip(baseline + 1);
        others
            .filter(|(side, planes)| planes.as_ref().is_some_and(|planes| judge.agree(expected, side, planes)))
            .count()
    }

    /// No backend matches the source. That is no fault if the source itself leaves the result open.
    fn try_corrected_source(&mut self, judge: &mut Judge<'_>, drawings: &mut Drawings, source: usize, job: &Job) {
        let side = &mut self.sides[source];
        let Some((mut reader, planes)) = side.corrected(self.subject, job) else { return };
        let nudged = reader.read(side.painter, &explain::nudged(self.subject, job)).ok();
        let as_written = (drawings[source].replace(planes), std::mem::replace(&mut judge.nudged, nudged));
        if self.agreeing(judge, drawings, source) == 0 {
            (drawings[source], judge.nudged) = as_written;
            return;
        }
        self.sides[source].reader = reader;
        self.notes.insert(explain::CORRECTED.into());
    }

    /// Whether any side gives something else when it runs again.
    fn races(&mut self, job: &Job, drawings: &Drawings) -> bool {
        let is_other = |(again, first): (Option<Result<_, _>>, &Option<_>)| again.and_then(Result::ok) != *first;
        (0..REPEATS).any(|_| read_all(&mut self.sides, job).into_iter().zip(drawings).any(is_other))
    }

    /// Adds the trial's pictures to the runs, and fails those that differ.
    fn record(&mut self, judge: &Judge<'_>, trial: &Trial, drawings: &Drawings, baseline: usize) {
        let (expected, baseline) =
            (drawings[baseline].as_deref().unwrap_or_default(), self.sides[baseline].run.backend.clone());
        let expected_pictures: Vec<_> =
            expected.iter().map(|plane| (&plane.name, Picture::of_texels(plane.texels.clone()))).collect();
        // FLIP is slow, and backends on one driver often draw the very same picture.
        let mut known: Vec<(&Plane, Output)> = Vec::new();
        for (side, planes) in self.sides.iter_mut().zip(drawings) {
            let mut outputs = Vec::new();
            for (plane, difference) in judge.differences(expected, planes.as_deref().unwrap_or_default()) {
                if known.iter().all(|(earlier, _)| *earlier != plane) {
                    let name = if trial.label.is_empty() {
                        plane.name.clone()
                    } else {
                        format!("{} with {}", plane.name, trial.label)
                    };
                    let mut output =
                        Output { difference, ..Output::new(name, Picture::of_texels(plane.texels.clone())) };
                    let expected = expected_pictures.iter().find(|(name, _)| **name == plane.name);
                    output.flip = expected.map_or(0.0, |(_, picture)| picture.flip_error(&output.picture));
                    known.push((plane, output));
                }
                outputs.extend(known.iter().find(|(earlier, _)| *earlier == plane).map(|(_, output)| output.clone()));
            }
            side.run.judge(&outputs, &baseline);
            if self.failures < MOST_SHOWN {
                side.run.outputs.extend(outputs);
            }
        }
    }
}

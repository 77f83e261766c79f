//! Draws one set of inputs after another on every side, and judges each.

use super::judge::Judge;
use super::painter::Plane;
use super::search::is_blank;
use super::side::{Side, read_all};
use super::trials::Trial;
use super::{Job, Subject, explain};
use crate::blame::blame;
use crate::{Output, Picture, Tolerance, Verdict};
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

fn planes(drawings: &Drawings, side: usize) -> &[Plane] {
    drawings[side].as_deref().unwrap_or_default()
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
        self.sides.iter().any(|side| side.is_open() && !side.is_source())
    }

    pub fn compare(&mut self, trial: &Trial) -> Drawings {
        let mut drawings = self.draw(trial);
        let drew: Vec<_> = (0..drawings.len()).filter(|&at| drawings[at].is_some()).collect();
        let Some(&first) = drew.first() else { return drawings };
        let mut judge = Judge::new(self.subject, trial);
        let mut nudged = Vec::new();
        let mut agreeing = self.agreeing(&judge, &drawings, first);
        if agreeing < drew.len() - 1 {
            let side = &mut self.sides[first];
            nudged = side.reader.read_nudged(side.painter, &trial.job);
            judge = judge.with_noise(planes(&drawings, first), &nudged);
            agreeing = self.agreeing(&judge, &drawings, first);
            if agreeing == 0 {
                agreeing = self.try_corrected_source(&mut judge, &mut drawings, first, &trial.job);
            }
        }
        let (mut baseline, mut is_news) = (first, false);
        if agreeing < drew.len() - 1 {
            if self.subject.program.compute().is_some() && self.races(&trial.job, &drawings) {
                self.notes.insert("invocations race with some inputs, whose results are not compared".into());
                return drawings;
            }
            let agrees =
                |a, b: usize| judge.agree(planes(&drawings, a), planes(&drawings, b), &self.sides[b].run.tolerance);
            let names: Vec<_> = drew.iter().map(|&at| self.sides[at].run.backend.as_str()).collect();
            let found = blame(&names, |a, b| agrees(drew[a], drew[b]));
            baseline = drew[found.baseline];
            is_news = drew.iter().any(|&at| !agrees(baseline, at));
            if is_news && self.failures == 0 {
                self.baseline = Some(names[found.baseline].to_owned());
                self.notes.extend(found.note);
                let nudged = nudged.first().map_or(&[][..], Vec::as_slice);
                self.notes.extend(explain::difference(self.subject, planes(&drawings, first), nudged));
            }
        }
        let telling: Vec<_> = self.subject.telling(planes(&drawings, baseline)).collect();
        let is_first_sight = !self.has_shown_something && telling.iter().any(|plane| !is_blank(plane));
        self.has_shown_something |= is_first_sight;
        self.has_varied = self.has_varied || telling.iter().any(|plane| !plane.texels.is_flat());
        if self.compared == 0 || is_news || is_first_sight {
            self.record(&judge, trial, &drawings, baseline);
        }
        self.baseline.get_or_insert_with(|| self.sides[baseline].run.backend.clone());
        self.failures += usize::from(is_news);
        self.compared += 1;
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

    /// How many later sides match `baseline`.
    fn agreeing(&self, judge: &Judge, drawings: &Drawings, baseline: usize) -> usize {
        let mut judged: Vec<(&Vec<Plane>, &Tolerance, bool)> = Vec::new();
        for (side, other) in self.sides.iter().zip(drawings).skip(baseline + 1) {
            let (Some(other), tolerance) = (other, &side.run.tolerance) else { continue };
            // Backends on one driver often draw the very same picture.
            let known = judged.iter().find(|&&(earlier, limits, _)| (earlier, limits) == (other, tolerance));
            let agrees =
                known.map_or_else(|| judge.agree(planes(drawings, baseline), other, tolerance), |known| known.2);
            judged.push((other, tolerance, agrees));
        }
        judged.iter().filter(|(.., agrees)| *agrees).count()
    }

    /// No backend matches the source, which is no fault if that leaves the result open. Says how many match now.
    fn try_corrected_source(&mut self, judge: &mut Judge, drawings: &mut Drawings, source: usize, job: &Job) -> usize {
        let side = &mut self.sides[source];
        let Some((mut reader, corrected)) = side.corrected(self.subject, job) else { return 0 };
        let nudged = reader.read_nudged(side.painter, job);
        let other_judge = judge.with_noise(&corrected, &nudged);
        let as_written = drawings[source].replace(corrected);
        let agreeing = self.agreeing(&other_judge, drawings, source);
        if agreeing == 0 {
            drawings[source] = as_written;
        } else {
            (*judge, self.sides[source].reader) = (other_judge, reader);
            self.notes.insert(explain::CORRECTED.into());
        }
        agreeing
    }

    /// Whether any side gives something else when it runs again.
    fn races(&mut self, job: &Job, drawings: &Drawings) -> bool {
        let is_other = |(again, first): (Option<Result<_, _>>, &Option<_>)| again.and_then(Result::ok) != *first;
        (0..REPEATS).any(|_| read_all(&mut self.sides, job).into_iter().zip(drawings).any(is_other))
    }

    /// Adds the trial's pictures to the runs, and fails those that differ.
    fn record(&mut self, judge: &Judge, trial: &Trial, drawings: &Drawings, baseline: usize) {
        let (expected, baseline) = (planes(drawings, baseline), self.sides[baseline].run.backend.clone());
        let expected_pictures: Vec<_> =
            expected.iter().map(|plane| (&plane.name, Picture::of_texels(plane.texels.clone()))).collect();
        // FLIP is slow, and backends on one driver often draw the very same picture.
        let mut known: Vec<(&Plane, Output)> = Vec::new();
        for (at, side) in self.sides.iter_mut().enumerate() {
            let mut outputs = Vec::new();
            for (plane, difference) in judge.differences(expected, planes(drawings, at)) {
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

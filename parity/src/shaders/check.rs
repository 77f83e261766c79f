//! Draws each program of a file on every backend, and judges it.

use super::painter::{Backend, Painted, on_each};
use super::search::{SearchResult, is_blank, search};
use super::{Job, Program, Settings, explain, invent, sweep, targets};
use crate::{Case, Finding, Run, Verdict};
use tercet::{Field, Material};

/// One file, ready to be drawn.
pub struct Check<'a> {
    /// The path to show.
    pub file: &'a str,
    pub programs: &'a [Program],
    pub settings: &'a Settings,
    /// The fields to sweep.
    pub parameters: Vec<&'a Field>,
    /// Whether some variants or entry points were left out, and might read a parameter that these do not.
    pub narrowed: bool,
}

/// The parameters of `material`, whose own file has `source`. A shared block that it imports is not its to use fully.
pub fn parameters<'a>(material: &'a Material, source: &str) -> Vec<&'a Field> {
    let code = source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let words: Vec<_> = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let is_mentioned = |name: &str| words.contains(&name);
    crate::effect::parameters(material).filter(|field| field.parameter || is_mentioned(field.short_name())).collect()
}

/// The case of a file that cannot be drawn at all.
pub fn refused(file: &str, backends: &[Backend], reason: &str) -> Case {
    let run = |backend: &Backend| Run::new(backend.kind.name(), String::new(), Err((Verdict::Refused, reason.into())));
    let mut case = Case { runs: backends.iter().map(run).collect(), ..Case::new(file.into(), "default".into()) };
    case.conclude();
    case
}

impl Check<'_> {
    /// A case for each program. `begun` is told of each as it starts.
    pub fn run(&self, backends: &mut [Backend], mut begun: impl FnMut(&Program)) -> Vec<Case> {
        let mut unproven = self.parameters.clone();
        unproven.retain(|field| !self.settings.excuses_parameter(field));
        let mut cases = Vec::new();
        for program in self.programs {
            begun(program);
            let case = self.case(backends, program, &unproven);
            unproven.retain(|field| {
                !case.parameters.iter().any(|sweep| sweep.name == field.name && sweep.finding != Finding::Dead)
            });
            cases.push(case);
        }
        // A parameter is dead only if it acts in none of the file's cases.
        for sweep in cases.iter_mut().flat_map(|case| &mut case.parameters) {
            if sweep.finding == Finding::Dead && unproven.iter().all(|field| field.name != sweep.name) {
                sweep.finding = Finding::Elsewhere;
            }
        }
        let is_read =
            |field: &Field| self.programs.iter().any(|program| program.fields().any(|read| read.name == field.name));
        if let Some(first) = cases.first_mut().filter(|_| !self.narrowed) {
            let unread = unproven.iter().filter(|field| !is_read(field));
            first.parameters.extend(unread.map(|field| crate::Sweep::new(field.name.clone(), Default::default())));
        }
        cases
    }

    fn case(&self, backends: &mut [Backend], program: &Program, parameters: &[&Field]) -> Case {
        let mut case = Case::new(self.file.into(), program.shader.variant().name.clone());
        case.vertex = program.vertex().map(|entry| entry.name.clone());
        case.fragment = program.fragment().map(|entry| entry.name.clone());
        case.code = program.listings();

        let (job, known, found) = self.find_inputs(backends, program);
        let painted =
            on_each(backends, |at, painter| known[at].clone().unwrap_or_else(|| painter.paint(program, &job)));
        for (backend, painted) in backends.iter().zip(painted) {
            let run = Run::new(backend.kind.name(), backend.painter.adapter(), painted);
            case.runs.push(Run { tolerance: self.settings.tolerance(backend.kind, program), ..run });
        }
        case.inputs = describe(program, &job);
        let shows_something = |found: &SearchResult| found.outputs.iter().any(|output| !is_blank(&output.picture));
        if let Some((searcher, found)) = found.as_ref().filter(|(_, found)| shows_something(found)) {
            let sweeper = sweep::Sweeper { program, settings: self.settings, found, searcher: *searcher };
            case.parameters = sweeper.run(backends, &mut case.runs, parameters);
        }
        case.compare(is_blank);
        if let Some((searcher, found)) = &found {
            case.notes = notes(program, found);
            let is_flat = found.outputs.iter().all(|output| output.picture.is_flat());
            if is_flat || case.runs.iter().any(|run| matches!(run.verdict, Verdict::Differ | Verdict::Blank)) {
                let explained =
                    explain::explain(&mut *backends[*searcher].painter, program, &job, &found.outputs, &case);
                case.notes.extend(explained);
            }
        }
        for (run, backend) in case.runs.iter_mut().zip(backends) {
            run.excuse = self.settings.excuse(backend.kind, run.verdict, program);
        }
        case.conclude();
        case
    }

    /// Searches on the first backend that can draw. Also gives what is by then known of each backend.
    fn find_inputs(
        &self,
        backends: &mut [Backend],
        program: &Program,
    ) -> (Job, Vec<Option<Painted>>, Option<(usize, SearchResult)>) {
        let mut known = vec![None; backends.len()];
        let mut order: Vec<_> = (0..backends.len()).collect();
        order.sort_by_key(|&at| crate::case::baseline_rank(backends[at].kind.name()));
        let mut last_job = None;
        for at in order {
            match search(&mut *backends[at].painter, program, self.settings, invent::recipes()) {
                Ok(found) => {
                    known[at] = Some(Ok(found.outputs.clone()));
                    return (found.job.clone(), known, Some((at, found)));
                }
                Err(failed) => {
                    let (job, failure) = *failed;
                    let hung = failure.0 == Verdict::Timeout;
                    known[at] = Some(Err(failure));
                    last_job = Some(job);
                    if hung {
                        // The rest will probably hang too, so they do it all at once.
                        break;
                    }
                }
            }
        }
        (last_job.expect("there is a backend"), known, None)
    }
}

fn notes(program: &Program, found: &SearchResult) -> Vec<String> {
    let mut notes = Vec::new();
    let all = |holds: fn(&crate::Picture) -> bool| found.outputs.iter().all(|output| holds(&output.picture));
    if all(is_blank) {
        notes.push(format!("{} sets of inputs were tried; a settings file can give better ones", found.tried));
    } else if all(crate::Picture::is_flat) {
        notes.push("the picture is one colour with all inputs that were tried, so the match shows little".into());
    } else {
        let blank = found.outputs.iter().filter(|output| is_blank(&output.picture));
        notes.extend(blank.map(|output| format!("{} shows nothing, so its match proves nothing", output.name)));
    }
    notes.extend(targets::cut_outputs(program));
    notes
}

fn describe(program: &Program, job: &Job) -> std::collections::BTreeMap<String, String> {
    let text = |field: &Field| {
        let number = |&value: &f64| if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
        job.values[&field.name].iter().map(number).collect::<Vec<_>>().join(",")
    };
    program.fields().map(|field| (field.name.clone(), text(field))).collect()
}

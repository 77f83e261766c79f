//! One source file: compiled with its settings, each of its programs drawn, and its parameters judged over them all.

use super::painter::Bench;
use super::{Pairing, Program, Settings, SettingsError, Subject, session};
use crate::{Case, Finding, Run, Sweep, Verdict, effect};
use tercet::{BackendKind, Field, Material, Setting};
use tercet_shader_compiler::for_parity::Flow;
use tercet_shader_compiler::{Compiled, Compiler, Input, Severity};

/// Which fields to try for an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swept {
    None,
    Parameters,
    All,
}

pub struct File {
    pub input: Input,
    /// Or the mistake in them.
    pub settings: Result<Settings, String>,
    pub compiled: Compiled,
}

impl File {
    /// `given` takes the place of the values in the settings file.
    pub fn compile(input: Input, compiler: &Compiler, given: &[Setting]) -> Self {
        let mut settings = Settings::beside(&input.path);
        if let Ok(settings) = &mut settings {
            settings.set(given.iter().cloned());
        }
        let values: Vec<_> = settings.as_ref().map_or(given.to_vec(), |settings| settings.values().cloned().collect());
        let mut compiled = compiler.clone().settings(values).keep_linked().compile(&input);
        // Notes say which entry points a target leaves out. A case that needs one says so itself.
        compiled.diagnostics.retain(|diagnostic| diagnostic.severity() != Severity::Note);
        let settings =
            settings.and_then(|settings| mistake(&settings, compiler, &input, &compiled).map_or(Ok(settings), Err));
        Self { input, settings: settings.map_err(|error| error.to_string()), compiled }
    }

    /// None for a library. An error says why nothing can be drawn.
    fn programs(&self, pairing: &Pairing<'_>) -> Result<Vec<Program>, String> {
        self.settings.as_ref()?;
        let errors: Vec<_> = self.compiled.errors().map(ToString::to_string).collect();
        match &self.compiled.material {
            Some(material) => pairing.programs(material),
            None if errors.is_empty() => Ok(Vec::new()),
            None => Err(errors.join("\n")),
        }
    }

    /// A case for each program. `begun` is told of each as it starts.
    pub fn check(
        &self,
        bench: &mut Bench,
        pairing: &Pairing<'_>,
        swept: Swept,
        mut begun: impl FnMut(&Case),
    ) -> Vec<Case> {
        let name = self.input.path.display().to_string();
        let programs = match self.programs(pairing) {
            Ok(programs) => programs,
            Err(reason) => return vec![refused(name, bench, &reason)],
        };
        let (Some(material), Ok(settings)) = (&self.compiled.material, &self.settings) else { return Vec::new() };
        let mut idle = self.parameters(material, swept);
        idle.retain(|field| !settings.excuses_parameter(field));
        let has_es2 = bench.backends.iter().any(|backend| backend.kind == BackendKind::Gles2);
        let has_referee = bench.referee.is_some();
        let (mut cases, mut flows) = (Vec::new(), Vec::new());
        let mut subjects = Subject::all(&self.compiled, programs).peekable();
        while let Some(subject) = subjects.next() {
            let mut case = Case::new(name.clone(), subject.program.shader.variant().name.clone());
            [case.vertex, case.fragment, case.compute] = subject.authors_names().map(|name| name.map(str::to_owned));
            case.code = subject.program.listings();
            begun(&case);
            let upcoming = [Some(&subject), subjects.peek()];
            let case = std::thread::scope(|scope| {
                scope.spawn(|| upcoming.iter().flatten().for_each(|subject| subject.prepare(has_referee, has_es2)));
                session::run(case, bench, &subject, settings, &idle)
            });
            flows.push(subject.flow);
            let Some(case) = case else { continue };
            let acts = |sweep: &Sweep| matches!(sweep.finding, Finding::Acts | Finding::Partial);
            idle.retain(|field| !case.parameters.iter().any(|sweep| sweep.name == field.name && acts(sweep)));
            cases.push(case);
        }
        let fixes_switch =
            material.switches.iter().any(|switch| settings.values().any(|setting| setting.name == switch.name));
        conclude_parameters(&mut cases, &flows, &idle, !fixes_switch && !pairing.is_narrowed());
        cases
    }

    /// A shared block that the file imports is not its to use fully.
    fn parameters<'a>(&self, material: &'a Material, swept: Swept) -> Vec<&'a Field> {
        let source = std::fs::read_to_string(&self.input.path).unwrap_or_default();
        let code = source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        let words: std::collections::HashSet<_> =
            code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        match swept {
            Swept::None => Vec::new(),
            Swept::Parameters => effect::parameters(material)
                .filter(|field| field.parameter || words.contains(field.short_name()))
                .collect(),
            Swept::All => material.fields().filter(|field| !field.baked).collect(),
        }
    }
}

/// `idle` acted in no case. If `flows` are not of the whole file, none can be proved dead.
fn conclude_parameters(cases: &mut [Case], flows: &[Flow], idle: &[&Field], is_whole: bool) {
    for sweep in cases.iter_mut().flat_map(|case| &mut case.parameters) {
        if sweep.finding == Finding::NotReached && idle.iter().all(|field| field.name != sweep.name) {
            sweep.finding = Finding::Elsewhere;
        }
    }
    for field in idle {
        let is_listed = cases.iter().flat_map(|case| &case.parameters).any(|sweep| sweep.name == field.name);
        let is_used = flows.iter().any(|flow| flow.uses(&field.name));
        if let Some(first) = cases.first_mut().filter(|_| !is_listed && (is_used || is_whole)) {
            let finding = if is_used { Finding::NotReached } else { Finding::Dead };
            first.parameters.push(Sweep { finding, ..Sweep::new(field.name.clone(), Default::default()) });
        }
    }
}

/// What in a settings file does not suit its shader.
fn mistake(settings: &Settings, compiler: &Compiler, input: &Input, compiled: &Compiled) -> Option<SettingsError> {
    let Some(material) = &compiled.material else {
        let mut of_values = compiled.errors().filter(|error| matches!(error.code(), "switch" | "override"));
        return of_values.find_map(|error| settings.blame(error.message()));
    };
    let mistake = settings.check(material).err()?;
    // The file may speak of a variant that this run leaves out.
    let overrides = settings.values().filter(|setting| material.overrides.contains(&setting.name));
    let whole = compiler.clone().settings(overrides.cloned()).compile(input).material;
    whole.map_or(Some(mistake), |whole| settings.check(&whole).err())
}

/// The case of a file that cannot be drawn at all.
fn refused(file: String, bench: &Bench, reason: &str) -> Case {
    let run = |name| Run::new(name, String::new(), Err((Verdict::Refused, reason.into())));
    let runs = bench.backends.iter().map(|backend| run(backend.kind.name())).collect();
    let mut case = Case { runs, ..Case::new(file, "default".into()) };
    case.conclude();
    case
}

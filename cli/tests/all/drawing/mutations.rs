//! Small faults are planted in the GLSL of real shaders, and parity must find nine in ten of those on lines that run.
//!
//! `cargo test --test all -- drawing::mutations --nocapture` prints the figures, and each fault that was missed.

use super::faults::{bench, worker};
use std::path::Path;
use std::sync::Arc;
use tercet::{BackendKind, Material};
use tercet_parity::Verdict;
use tercet_parity::shaders::{Backend, File, Job, Painted, Painter, Pairing, Program, Reading, Swept, Worker};
use tercet_shader_compiler::{Compiler, Input};
use tercet_shader_types::code::Source;
use tercet_shader_types::{MaterialData, Target};

/// Each with its package, and the backend whose GLSL gets the faults.
const SHADERS: [(&str, &str, BackendKind); 10] = [
    ("shaders/src", "lit/lit.wgsl", BackendKind::Gles3),
    ("shaders/src", "outline/outline.wgsl", BackendKind::Gles3),
    ("shaders/src", "decal/decal.wgsl", BackendKind::Gles3),
    ("shaders/src", "oil/oil_slick.wgsl", BackendKind::Gles3),
    ("shaders/src", "water/water.wgsl", BackendKind::Gles3),
    ("shaders/src", "atmosphere/sky_view_table.wgsl", BackendKind::Gles3),
    ("shaders/src", "composite/composite.wgsl", BackendKind::Gles2),
    ("shaders/src", "atmosphere/transmittance_table.wgsl", BackendKind::Gles2),
    ("ui/src", "paint.wgsl", BackendKind::Gles2),
    ("examples/shaders", "shadowed.wgsl", BackendKind::Gles3),
];
const FAULTS_OF_EACH_KIND: usize = 7;

type Site = (std::ops::Range<usize>, String);
/// Where in a line a fault can go, and what it puts there.
type Sites = fn(&str) -> Vec<Site>;

const KINDS: [(&str, Sites); 4] =
    [("constant", constants), ("operator", operators), ("swizzle", swizzles), ("dropped statement", statements)];

fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    words.map(move |word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}

fn constants(line: &str) -> Vec<Site> {
    let floats =
        words(line).filter_map(|(at, word)| Some((at, word, word.parse::<f32>().ok().filter(|_| word.contains('.'))?)));
    floats.map(|(at, word, value)| (at..at + word.len(), format!("{:?}", 1.5 * value + 0.25))).collect()
}

fn operators(line: &str) -> Vec<Site> {
    let pairs = [
        (" + ", " - "),
        (" * ", " / "),
        (" < ", " > "),
        (" <= ", " >= "),
        (" == ", " != "),
        (" && ", " || "),
        ("min(", "max("),
    ];
    let swaps = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    swaps
        .flat_map(|(from, to)| line.match_indices(from).map(move |(at, _)| (at..at + from.len(), to.to_owned())))
        .collect()
}

/// Two components change places, or one becomes its neighbour.
fn swizzles(line: &str) -> Vec<Site> {
    let site = |(at, word): (usize, &str)| {
        let (_, swizzle) =
            word.rsplit_once('.').filter(|(_, end)| end.len() <= 4 && end.chars().all(|c| "xyzw".contains(c)))?;
        let other = match swizzle.len() {
            0 => return None,
            1 => if swizzle == "x" { "y" } else { "x" }.to_owned(),
            _ => [&swizzle[1..2], &swizzle[..1], &swizzle[2..]].concat(),
        };
        (other != swizzle).then(|| (at + word.len() - swizzle.len()..at + word.len(), other))
    };
    words(line).filter_map(site).collect()
}

/// Only assignments, since the rest cannot go without an error from the driver.
fn statements(line: &str) -> Vec<Site> {
    let is_assignment =
        line.split_whitespace().nth(1).is_some_and(|second| ["=", "+=", "-=", "*=", "/="].contains(&second));
    Vec::from_iter(is_assignment.then(|| (0..line.len(), ";".to_owned())))
}

#[derive(Clone)]
struct Fault {
    kind: &'static str,
    right: String,
    /// `None` makes the whole pixel or vertex vanish if the line runs.
    wrong: Option<String>,
}

impl Fault {
    fn plant(&self, glsl: &str) -> String {
        let right = format!("\n{}\n", self.right);
        let Some(wrong) = &self.wrong else {
            let Some(at) = glsl.find(&right) else { return glsl.to_owned() };
            // Before the function that has the line, which is the last to have begun.
            let function = glsl[..at].rfind("\n\n").unwrap();
            let vanish =
                if glsl.contains("gl_Position") { "gl_Position = vec4(0.0, 0.0, 9.0, 1.0);" } else { "discard;" };
            let rest = glsl[function..]
                .replacen(&right, &format!("\nhas_run = true;{right}"), 1)
                .replace("void main(", "void old_main(");
            return format!(
                "{}\nbool has_run = false;{rest}\nvoid main() {{ old_main(); if (has_run) {{ {vanish} }} }}\n",
                &glsl[..function]
            );
        };
        glsl.replacen(&right, &format!("\n{wrong}\n"), 1)
    }
}

/// A backend whose driver is given other GLSL than the material has.
pub struct Edited {
    worker: Worker,
    target: Target,
    edit: Box<dyn Fn(&str) -> String + Send>,
    planted: Vec<(Arc<Material>, Arc<Material>)>,
}

impl Edited {
    pub fn new(kind: BackendKind, edit: impl Fn(&str) -> String + Send + 'static) -> Self {
        Self { worker: worker(kind), target: kind.targets()[0], edit: Box::new(edit), planted: Vec::new() }
    }
}

impl Painter for Edited {
    fn paint(&mut self, program: &Program, job: &Job, reading: Reading) -> Painted {
        let sound = program.shader.material();
        if self.planted.iter().all(|(known, _)| !Arc::ptr_eq(known, sound)) {
            let mut data = MaterialData::clone(sound);
            for source in data.code.0.get_mut(&self.target).unwrap() {
                let Source::Glsl(text) = source else { unreachable!() };
                *text = (self.edit)(text);
            }
            self.planted.push((sound.clone(), Arc::new(data.try_into().unwrap())));
        }
        let (_, faulty) = self.planted.iter().find(|(known, _)| Arc::ptr_eq(known, sound)).unwrap();
        let mut program = program.clone();
        program.shader = faulty.shaders().next().unwrap();
        self.worker.paint(&program, job, reading)
    }

    fn adapter(&self) -> String {
        self.worker.adapter()
    }
}

struct Original {
    file: File,
    backend: BackendKind,
    /// The first pair of entry points.
    names: [Option<String>; 2],
    lines: Vec<String>,
}

impl Original {
    /// The variant with every switch off.
    fn new(package: &str, name: &str, backend: BackendKind) -> Self {
        let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package);
        let input = Input::new(package.join(name)).package(package);
        let compiler = Compiler::new().targets(backend.targets().iter().copied());
        let switches = compiler.compile(&input).material.unwrap().switches.clone();
        let file = File::compile(
            input,
            &switches.iter().fold(compiler, |compiler, switch| compiler.set(&switch.name, 0)),
            &[],
        );
        let program = Pairing::default().programs(file.compiled.material.as_ref().unwrap()).unwrap().remove(0);
        let entries = [program.vertex(), program.fragment()];
        let mut lines = Vec::new();
        for entry in entries.iter().flatten() {
            let (glsl, _) = program.shader.glsl(entry, backend.targets()[0]).unwrap();
            // Whole statements, but not the step of a loop, which with a fault might never end.
            let is_statement = |line: &&str| {
                let is_whole = line.matches('(').count() == line.matches(')').count();
                is_whole
                    && line.starts_with("  ")
                    && !line.contains("++")
                    && (line.ends_with(';') || line.trim_start().starts_with("if ("))
            };
            // The author's functions only: the compiler's own are mostly there for what these shaders never do.
            let is_own = |line: &str| {
                line == "void main() {" || !line.starts_with(' ') && line.contains(" tc_") && line.ends_with('{')
            };
            let authors = glsl.split("\n\n").filter(|function| !function.lines().any(is_own)).flat_map(str::lines);
            let is_unique = |line: &&str| glsl.matches(&format!("\n{line}\n")).count() == 1;
            lines.extend(authors.filter(is_statement).filter(is_unique).map(str::to_owned));
        }
        Self { names: entries.map(|entry| entry.map(|entry| entry.name.clone())), file, backend, lines }
    }

    /// Some of each kind, evenly spread over the lines that could have one.
    fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (kind, sites) in KINDS {
            let at_site = |line: &String, (range, text): Site| {
                let mut wrong = line.clone();
                wrong.replace_range(range, &text);
                Fault { kind, right: line.clone(), wrong: Some(wrong) }
            };
            let lines: Vec<_> = self.lines.iter().filter(|line| !sites(line).is_empty()).collect();
            let count = lines.len().min(FAULTS_OF_EACH_KIND);
            for nth in 0..count {
                let line = lines[(2 * nth + 1) * lines.len() / (2 * count)];
                let mut sites = sites(line);
                faults.push(at_site(line, sites.swap_remove(nth % sites.len())));
            }
        }
        faults
    }

    /// Each fault gets a backend of its own, beside one with none.
    fn verdicts(&self, faults: &[Fault]) -> Vec<Verdict> {
        let kind = self.backend;
        let mutant =
            |fault: Fault| Backend { kind, painter: Box::new(Edited::new(kind, move |glsl| fault.plant(glsl))) };
        let mutants = faults.iter().cloned().map(mutant);
        let mut bench = bench([Backend { kind, painter: Box::new(worker(kind)) }].into_iter().chain(mutants));
        let pairing = Pairing { vertex: self.names[0].as_deref(), fragment: self.names[1].as_deref(), compute: None };
        let case = self.file.check(&mut bench, &pairing, Swept::Parameters, |_| ()).remove(0);
        assert_eq!(case.runs[0].verdict, Verdict::Match, "{case}");
        case.runs[1..].iter().map(|run| run.verdict).collect()
    }
}

#[test]
fn nine_in_ten_planted_faults_are_found() {
    // For each fault that compiles, on a line that runs: its kind, and whether it was found.
    let mut outcomes = Vec::new();
    let mut idle = 0;
    for (package, name, backend) in SHADERS {
        let original = Original::new(package, name, backend);
        let faults = original.faults();
        let verdicts = original.verdicts(&faults);
        let with = |wanted| {
            faults.iter().zip(&verdicts).filter(move |(_, verdict)| **verdict == wanted).map(|(fault, _)| fault)
        };
        outcomes.extend(with(Verdict::Differ).map(|fault| (fault.kind, true)));

        let markers: Vec<_> = with(Verdict::Match).map(|fault| Fault { wrong: None, ..fault.clone() }).collect();
        let of_markers = if markers.is_empty() { Vec::new() } else { original.verdicts(&markers) };
        for (fault, marker) in with(Verdict::Match).zip(of_markers) {
            assert!(
                matches!(marker, Verdict::Match | Verdict::Differ),
                "{name}: the marker is {marker} at {}",
                fault.right
            );
            if marker == Verdict::Differ {
                println!("missed in {name}:\n{}\n{}", fault.right, fault.wrong.as_ref().unwrap());
                outcomes.push((fault.kind, false));
            }
            idle += usize::from(marker == Verdict::Match);
        }
    }
    for (kind, _) in KINDS {
        let of_kind = || outcomes.iter().filter(|outcome| outcome.0 == kind);
        println!("{kind}: {} of {}", of_kind().filter(|outcome| outcome.1).count(), of_kind().count());
    }
    let (found, planted) = (outcomes.iter().filter(|outcome| outcome.1).count(), outcomes.len());
    println!("found {found} of {planted}; {idle} more were on lines that did not run");
    assert!(planted >= 200 && 10 * found >= 9 * planted, "{found} of {planted}");
}

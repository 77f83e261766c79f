//! `tercet parity`: every shader on every backend, compared.

use crate::drawing::{Drawing, size};
use crate::output::print;
use crate::sources::{Sources, flag, one_of};
use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::path::PathBuf;
use tercet::BackendKind;
use tercet_parity::shaders::{Backend, Bench, File, Pairing, Swept};
use tercet_parity::{Case, Report, Verdict};
use tercet_shader_compiler::Input;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// Compare only these backends; a single one is compared with wgpu [default: all]
    #[arg(long = "backend", value_name = "B", value_delimiter = ',', value_parser = one_of(BackendKind::ALL, BackendKind::name))]
    backends: Vec<BackendKind>,
    /// Write index.html, report.json and junit.xml to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Add the scenes that a program or its tests saved in this folder
    #[arg(long, value_name = "DIR")]
    scenes: Vec<PathBuf>,
    /// The size of the pictures [default: 144x108]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Which fields to change, one at a time, to find those that do nothing
    #[arg(long, value_enum, default_value = "parameters")]
    sweep: Sweep,
    /// Fail if no output can depend on a parameter
    #[arg(long)]
    deny_dead: bool,
    /// Run only this compute entry point
    #[arg(long, value_name = "E", conflicts_with_all = ["vertex", "fragment"])]
    compute: Option<String>,
    #[command(flatten)]
    drawing: Drawing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Sweep {
    None,
    /// Those in a `@material` block, or else those with an annotation
    Parameters,
    /// Every field of every uniform
    All,
}

pub fn run(args: &Args) -> Result<bool> {
    let scenes = args.scenes.iter().map(Report::load).collect::<Result<Vec<_>, _>>()?;
    let (inputs, all_found) = args.sources.find();
    let files: Vec<_> = inputs.into_par_iter().map(|input| args.prepare(input)).collect();
    let mut report = Report::new();
    let settings_fit = args.sources.options.report(files.iter().map(|file| &file.compiled));
    if settings_fit {
        args.check(&files, &mut report)?;
    }
    for case in scenes.iter().flat_map(Report::cases) {
        args.tell(case)?;
        report.add(case.clone());
    }

    if report.cases().is_empty() && all_found && settings_fit {
        tell!("error: there is nothing to compare: no file has an entry point that these backends can run");
    }
    if args.json {
        print(&report.to_json())?;
    }
    args.say(&report.summary())?;
    if let Some(folder) = &args.report {
        args.say(&format!("report: {}", report.save(folder)?.display()))?;
    }
    let has_dead = report.cases().iter().any(|case| case.dead_parameters().next().is_some());
    Ok(report.passed() && all_found && settings_fit && !(args.deny_dead && has_dead))
}

impl Args {
    fn prepare(&self, input: Input) -> File {
        let options = &self.sources.options;
        let mut file = File::compile(input, &options.compiler_with([]), &options.settings);
        if let Ok(settings) = &mut file.settings {
            settings.size = self.size.or(settings.size);
            self.drawing.apply(settings);
        }
        file
    }

    fn bench(&self) -> Result<Bench> {
        let mut kinds = if self.backends.is_empty() { BackendKind::ALL.to_vec() } else { self.backends.clone() };
        kinds.sort();
        kinds.dedup();
        if let [only] = kinds[..] {
            kinds.push(if only == BackendKind::Wgpu { BackendKind::Vulkan } else { BackendKind::Wgpu });
        }
        self.drawing.note_unused_options(&kinds);
        let backend =
            |kind| Ok(Backend { kind, painter: Box::new(self.drawing.worker(kind, self.sources.options.profile)?) });
        let backends = kinds.into_iter().map(backend).collect::<Result<_>>()?;
        Ok(Bench { backends, is_named: !self.backends.is_empty(), referee: Some(Box::new(self.drawing.referee()?)) })
    }

    fn check(&self, files: &[File], report: &mut Report) -> Result<()> {
        let (pairing, mut bench) =
            (Pairing { compute: self.compute.as_deref(), ..self.drawing.pairing() }, self.bench()?);
        let swept = match self.sweep {
            Sweep::None => Swept::None,
            Sweep::Parameters => Swept::Parameters,
            Sweep::All => Swept::All,
        };
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
        let bar = ProgressBar::new(files.len() as u64).with_style(style);
        for file in files {
            let name = file.input.path.display();
            if let Err(mistake) = &file.settings {
                bar.suspend(|| tell!("error: {mistake}"));
            }
            let cases = file.check(&mut bench, &pairing, swept, |case| bar.set_message(case.title()));
            if let Some(material) = file.compiled.material.as_ref().filter(|_| cases.is_empty()) {
                bar.suspend(|| tell!("note: `{name}` is not drawn: {}", pairing.why_none(material)));
            }
            for mut case in cases {
                case.command = Some(self.command(file, &case)?);
                bar.suspend(|| self.tell(&case))?;
                report.add(case);
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        Ok(())
    }

    /// The shell command that draws `case` alone.
    fn command(&self, File { input, compiled, .. }: &File, case: &Case) -> Result<String> {
        let path = input.path.display().to_string();
        let mut words =
            vec!["tercet".into(), "parity".into(), if path.starts_with('-') { format!("./{path}") } else { path }];
        words.extend(flag("package", (input.path.parent() != Some(&input.package)).then(|| input.package.display())));
        words.extend(flag("vertex", case.vertex.as_ref()));
        words.extend(flag("fragment", case.fragment.as_ref()));
        words.extend(flag("compute", case.compute.as_ref()));
        if let Some(material) = &compiled.material {
            let is_switch = |name: &str| material.switches.iter().any(|switch| switch.name == name);
            let is_on = |name: &str| case.variant.split('+').any(|on| on == name);
            for switch in &material.switches {
                words.push(format!("--set={}={}", switch.name, is_on(&switch.name)));
            }
            let is_value = |name: &str| material.has_setting(name) && !is_switch(name);
            for setting in self.sources.options.settings.iter().filter(|setting| is_value(&setting.name)) {
                let values: Vec<_> = setting.values.iter().map(f64::to_string).collect();
                words.push(format!("--set={}={}", setting.name, values.join(",")));
            }
        }
        words.extend(self.backends.iter().map(|backend| format!("--backend={backend}")));
        words.extend(flag("size", self.size.map(|[width, height]| format!("{width}x{height}"))));
        words.extend(flag("sweep", (self.sweep == Sweep::All).then_some("all")));
        words.extend(self.sources.options.flags().chain(self.drawing.flags()));
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,/".contains(c));
        let quoted = words.iter().map(|word| if is_plain(word) { Ok(word.into()) } else { shlex::try_quote(word) });
        Ok(quoted.collect::<Result<Vec<_>, _>>().map_err(|error| anyhow!(error))?.join(" "))
    }

    fn tell(&self, case: &Case) -> Result<()> {
        let is_notable = case.verdict != Verdict::Match || case.dead_parameters().next().is_some();
        if is_notable || !self.json { self.say(&case.to_string()) } else { Ok(()) }
    }

    /// Words for people give way to JSON on standard output.
    fn say(&self, text: &str) -> Result<()> {
        if self.json {
            tell!("{text}");
            return Ok(());
        }
        print(&format!("{text}\n"))
    }
}

//! `tercet render`: one shader, on one backend, as a PNG file.

use crate::drawing::{Drawing, size};
use crate::sources::{Options, one_of};
use anyhow::{Result, anyhow, bail, ensure};
use std::path::PathBuf;
use tercet::BackendKind;
use tercet_parity::shaders::{self, Program, Settings, Subject};
use tercet_shader_compiler::Input;

#[derive(clap::Args)]
pub struct Args {
    /// A WGSL or WESL file
    file: PathBuf,
    /// The backend to draw on
    #[arg(long, value_name = "B", value_parser = one_of(BackendKind::ALL, BackendKind::name))]
    backend: BackendKind,
    /// The file to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
    /// The picture's width and height
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = size)]
    size: [u32; 2],
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    drawing: Drawing,
}

pub fn run(args: &Args) -> Result<bool> {
    let file = args.file.display();
    ensure!(!args.file.is_dir(), "`{file}` is a folder; `render` takes one file");
    let compiler = args.options.compiler().targets(args.backend.targets().iter().copied()).keep_linked();
    let compiled = compiler.compile(&args.options.input(Input::new(&args.file)));
    crate::protected::check_picture(&args.out, &compiled)?;
    // A target may refuse an entry point that is not the one to be drawn, which does no harm.
    let settings_fit = args.options.report([&compiled]);
    let Some(material) = &compiled.material else {
        ensure!(compiled.errors().next().is_some(), "`{file}` has no entry point, so there is nothing to draw");
        return Ok(false);
    };
    if !settings_fit {
        return Ok(false);
    }

    let pairing = args.drawing.pairing();
    let mut programs = pairing.programs(material).map_err(|error| anyhow!(error))?;
    programs.retain(|program| program.compute().is_none());
    let Some(program) = choose(&programs) else { bail!("cannot draw `{file}`: {}", pairing.why_none(material)) };
    let mut settings = Settings::default();
    settings.set(args.options.settings.iter().cloned());
    args.drawing.apply(&mut settings);
    args.drawing.note_unused_options(&[args.backend]);
    let mut worker = args.drawing.worker(args.backend, args.options.profile)?;
    let drawn =
        shaders::render(&mut worker, args.backend, &Subject::new(&compiled, program.clone()), &settings, args.size);
    let failed = |(verdict, reason)| anyhow!("cannot draw `{file}` on {}: {verdict}: {reason}", args.backend);
    drawn.map_err(failed)?.save(&args.out)?;
    Ok(true)
}

/// The first pair of the variant with the fewest switches on, so that a switch that is not set is off.
fn choose(programs: &[Program]) -> Option<&Program> {
    let switches = |program: &Program| match &*program.shader.variant().name {
        "default" => 0,
        name => name.split('+').count(),
    };
    let chosen = programs
        .iter()
        .min_by_key(|program| (switches(program), program.fragment().is_none(), program.vertex().is_none()))?;
    if programs.iter().filter(|program| program.shader.variant_index() == chosen.shader.variant_index()).count() > 1 {
        let names: Vec<_> = chosen.vertex().into_iter().chain(chosen.fragment()).map(|entry| &*entry.name).collect();
        tell!("note: drawing `{}`; --vertex and --fragment choose other entry points", names.join("` with `"));
    }
    Some(chosen)
}

//! `tercet info`: which backends work here, and what each can do.

use crate::output::print;
use anyhow::Result;
use serde_json::{Map, Value, json};
use std::fmt::Write;
use tercet::{Adapter, BackendKind, Caps, DeviceDesc, Feature, Format, FormatCaps, OpenError, Support, Workaround};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, with every limit, feature and format
    #[arg(long)]
    json: bool,
    /// Accept a GPU whose fragment stages have 16-bit floats, such as the Mali-400
    #[arg(long)]
    half_precision: bool,
}

type Opened = (BackendKind, Result<Caps, String>);

pub fn run(args: &Args) -> Result<bool> {
    let any = if args.half_precision { DeviceDesc::new().half_precision() } else { DeviceDesc::new() };
    let caps = |desc| tercet::open(desc).map(|device| device.caps().clone());
    let open = |&backend: &BackendKind| {
        let reason = |error| match error {
            OpenError::NoneWorks(mut reasons) if reasons.len() == 1 => reasons.remove(0).1,
            other => other.to_string(),
        };
        (backend, caps(any.clone().backend(backend)).map_err(reason))
    };
    let backends: Vec<Opened> = BackendKind::ALL.iter().map(open).collect();
    let chosen = caps(any).map(|caps| caps.backend());
    let default = chosen.as_ref().ok().copied();
    print(&if args.json { format!("{:#}\n", to_json(&backends, default)) } else { to_text(&backends, default)? })?;
    chosen?;
    Ok(true)
}

fn to_text(backends: &[Opened], default: Option<BackendKind>) -> Result<String> {
    let mut text = String::new();
    for (backend, opened) in backends {
        let mark = if default == Some(*backend) { "  (default)" } else { "" };
        match opened {
            Ok(Caps { adapter, .. }) => {
                writeln!(text, "{backend:<8}{}, {}, {}{mark}", adapter.name, kind(adapter), adapter.driver)?
            }
            Err(reason) => writeln!(text, "{backend:<8}missing: {reason}")?,
        }
    }
    let working: Vec<_> = backends.iter().filter_map(|(_, opened)| opened.as_ref().ok()).collect();
    if working.is_empty() {
        return Ok(text);
    }
    let row = |title: &str, cell: &dyn Fn(&Caps) -> String| {
        let cells: String = working.iter().map(|caps| format!("{:<12}", cell(caps))).collect();
        format!("{title:<26}{}\n", cells.trim_end())
    };
    text += &format!("\n{}", row("Feature", &|caps| caps.backend().to_string()));
    text += &row("Precision", &|caps| caps.precision().to_string());
    for &feature in Feature::ALL {
        text += &row(&format!("{feature:?}"), &|caps| caps.feature(feature).to_string());
    }
    text += &format!("\n{}", row("Limit", &|caps| caps.backend().to_string()));
    for (at, (name, _)) in limits(working[0]).into_iter().enumerate() {
        text += &row(name, &|caps| limits(caps)[at].1.to_string());
    }
    text += "\nWorkarounds in force\n";
    for caps in working {
        let backend = caps.backend();
        if caps.workarounds().next().is_none() {
            writeln!(text, "{backend:<8}none")?;
        }
        for workaround in caps.workarounds() {
            writeln!(text, "{backend:<8}{}: {}", workaround.name(), workaround.change())?;
        }
    }
    Ok(text)
}

fn to_json(backends: &[Opened], default: Option<BackendKind>) -> Value {
    let backends = backends.iter().map(|(backend, opened)| {
        let caps = match opened {
            Ok(caps) => caps,
            Err(reason) => return json!({ "name": backend.name(), "available": false, "reason": reason }),
        };
        let features = Feature::ALL.iter().map(|&feature| (format!("{feature:?}"), caps.feature(feature)));
        let emulations = features.clone().filter_map(|(name, support)| match support {
            Support::Emulated(how) => Some((name, Value::from(how))),
            _ => None,
        });
        let formats = Format::ALL.iter().map(|&format| (format!("{format:?}"), format_json(caps.format(format))));
        json!({
            "name": backend.name(),
            "available": true,
            "target": caps.targets.first().map(|target| target.name()),
            "adapter": adapter_json(&caps.adapter),
            "adapters": tercet::adapters(*backend).iter().map(adapter_json).collect::<Value>(),
            "precision": caps.precision().to_string(),
            "features": features.map(|(name, support)| (name, support.to_string().into())).collect::<Map<_, _>>(),
            "emulations": emulations.collect::<Map<_, _>>(),
            "workarounds": caps.workarounds().map(workaround_json).collect::<Value>(),
            "limits": limits(caps).into_iter().map(|(name, limit)| (name.into(), limit.into())).collect::<Map<_, _>>(),
            "formats": formats.collect::<Map<_, _>>(),
        })
    });
    json!({ "version": 1, "default": default.map(BackendKind::name), "backends": backends.collect::<Value>() })
}

fn kind(adapter: &Adapter) -> String {
    format!("{:?}", adapter.kind).to_lowercase()
}

fn adapter_json(adapter: &Adapter) -> Value {
    json!({ "name": adapter.name, "driver": adapter.driver, "kind": kind(adapter) })
}

fn workaround_json(workaround: Workaround) -> Value {
    json!({
        "name": workaround.name(),
        "drivers": workaround.drivers(),
        "change": workaround.change(),
        "source": workaround.source(),
    })
}

/// What the format can be used for.
fn format_json(FormatCaps { sample, filter, target, blend, multisample, storage, copy, .. }: FormatCaps) -> Value {
    let uses = [
        ("sample", sample),
        ("filter", filter),
        ("target", target),
        ("blend", blend),
        ("multisample", multisample),
        ("storage", storage),
        ("copy", copy),
    ];
    uses.into_iter().filter(|(_, support)| support.is_available()).map(|(name, _)| name).collect()
}

fn limits(Caps { limits, .. }: &Caps) -> Vec<(&'static str, u64)> {
    macro_rules! named {
        ($owner:expr; $($field:ident),*) => { [$((stringify!($field), u64::from($owner.$field))),*] };
    }
    let device = named!(limits; texture_size, cube_size, volume_size, texture_layers, color_targets, buffer_size,
        uniform_size, uniform_blocks, storage_size, vertex_stride, index_value, varying_components,
        workgroup_invocations, workgroup_bytes);
    let shader =
        named!(limits.shader; attributes, varying_rows, vertex_rows, fragment_rows, vertex_units, fragment_units);
    device.into_iter().chain(shader).collect()
}

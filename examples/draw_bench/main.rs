//! The CPU's cost per draw through Tercet, through wgpu and in raw code, on the same work in the same run.
//!
//! Software drivers hide that cost, so run it on a GPU: `cargo run --release --example draw_bench`.

mod egl;
mod on_gl;
mod on_tercet;
mod on_vulkan;
mod on_wgpu;
mod race;
mod work;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use race::{Entrant, Opener, Outcome};
use serde::Serialize;
use tercet::BackendKind;
use work::{Work, Workload};

const THREADS: usize = 4;

/// Times recording plus submission, in nanoseconds per draw.
#[derive(Parser)]
struct Options {
    /// Measure only these backends.
    #[arg(long = "backend")]
    backends: Vec<BackendKind>,
    /// Measure only these workloads.
    #[arg(long = "workload")]
    workloads: Vec<Workload>,
    /// Draws in a frame.
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    draws: u32,
    /// Turns that each contender takes, of three timed frames each.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    rounds: u32,
    /// Also measure Tercet with ten times the draws, and on `vulkan` with four passes on four threads.
    #[arg(long)]
    scaling: bool,
    /// Print the rows as JSON.
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    backend: &'static str,
    workload: Workload,
    adapter: String,
    tercet_ns: f64,
    raw_ns: f64,
    wgpu_ns: f64,
    /// The widest interquartile range of the three, as a fraction of its median.
    spread: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    ten_times_ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    four_threads_ns: Option<f64>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let backends = if options.backends.is_empty() { tercet::BACKENDS } else { &options.backends };
    let workloads = if options.workloads.is_empty() { Workload::value_variants() } else { &options.workloads };
    let mut rows = Vec::new();
    for &backend in backends {
        for &workload in workloads {
            rows.push(measure(backend, workload, &options)?);
        }
    }
    if options.json {
        println!("{:#}", serde_json::json!({ "rows": rows }));
    } else {
        print_table(&rows);
    }
    Ok(())
}

fn measure(backend: BackendKind, workload: Workload, options: &Options) -> Result<Row> {
    let work = Work::new(workload, options.draws as usize);
    let larger = options.scaling.then(|| Work::new(workload, 10 * options.draws as usize));
    let is_gl = !matches!(backend, BackendKind::Vulkan | BackendKind::Wgpu);
    let api = if is_gl { wgpu::Backends::GL } else { wgpu::Backends::VULKAN };
    let tercet = |threads| -> Opener<'_> { Box::new(move |work| on_tercet::open(backend, threads, work)) };
    let entrant = |name: &str, work, open| Entrant { name: format!("{name}, for {backend}"), work, open };

    let mut entrants = vec![
        entrant("Tercet", &work, tercet(1)),
        entrant(
            "raw code",
            &work,
            Box::new(move |work| if is_gl { on_gl::open(backend) } else { on_vulkan::open(work) }),
        ),
        entrant("wgpu", &work, Box::new(move |work| on_wgpu::open(api, work))),
    ];
    if options.scaling && backend == BackendKind::Vulkan && workload != Workload::Ui {
        entrants.push(entrant("Tercet on threads", &work, tercet(THREADS)));
    }
    entrants.extend(larger.as_ref().map(|larger| entrant("Tercet with more draws", larger, tercet(1))));
    let names: Vec<_> = entrants.iter().map(|entrant| entrant.name.clone()).collect();

    let mut outcomes = race::run(entrants, options.rounds)?;
    let ten_times_ns = outcomes.pop_if(|_| larger.is_some()).map(|outcome| outcome.median());
    let picture = &outcomes[0].picture;
    ensure!(picture.chunks(4).any(|pixel| pixel != [0, 0, 0, 255]), "{} drew nothing", names[0]);
    for (outcome, name) in outcomes.iter().zip(&names) {
        ensure!(outcome.picture == *picture, "{name}, on {}, drew another picture of {workload:?}", outcome.adapter);
    }
    Ok(Row {
        backend: backend.name(),
        workload,
        adapter: outcomes[0].adapter.clone(),
        tercet_ns: outcomes[0].median(),
        raw_ns: outcomes[1].median(),
        wgpu_ns: outcomes[2].median(),
        spread: outcomes[..3].iter().map(Outcome::spread).fold(0.0, f64::max),
        four_threads_ns: outcomes.get(3).map(Outcome::median),
        ten_times_ns,
    })
}

fn print_table(rows: &[Row]) {
    println!("Median ns per draw on {}. Each row's pictures are equal.", rows[0].adapter);
    println!("backend workload  tercet     raw    wgpu  spread  tercet/raw  wgpu/tercet");
    for row in rows {
        let Row { backend, tercet_ns, raw_ns, wgpu_ns, .. } = row;
        let (workload, spread) = (format!("{:?}", row.workload).to_lowercase(), 100.0 * row.spread);
        let (against_raw, against_wgpu) = (tercet_ns / raw_ns, wgpu_ns / tercet_ns);
        print!("{backend:7} {workload:8} {tercet_ns:7.0} {raw_ns:7.0} {wgpu_ns:7.0} {spread:6.0}%");
        print!(" {against_raw:11.2} {against_wgpu:12.2}");
        if let Some(ns) = row.ten_times_ns {
            print!("   10 times the draws: {:.2} the cost", ns / tercet_ns);
        }
        if let Some(ns) = row.four_threads_ns {
            print!("   {THREADS} threads: {:.2} times as fast", tercet_ns / ns);
        }
        println!();
    }
}

#[test]
fn every_contender_draws_the_same_picture() {
    let options = Options::parse_from(["draw_bench", "--draws=500", "--rounds=1", "--scaling"]);
    for &backend in tercet::BACKENDS {
        for &workload in Workload::value_variants() {
            measure(backend, workload, &options).unwrap();
        }
    }
}

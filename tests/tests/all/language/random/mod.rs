//! Random, well-defined programs. Each pixel shows a checksum of what its program computed, and the CPU knows the answer.
//!
//! `TERCET_RANDOM_PROGRAMS` says how many to try, and `TERCET_RANDOM_SEED` which to start from.

mod arithmetic;
mod expressions;
mod generate;
mod interpret;
mod print;
mod program;
mod shrink;

use super::webgl::{self, Job};
use super::{Built, Way, draw};
use crate::harness::silent;
use anyhow::Result;
use program::Program;
use std::ops::Range;
use std::sync::Mutex;
use tercet::Device;

/// As `frame.wgsl` has it.
const SIDE: u32 = 4;
/// A long run goes on to list every seed that fails, but spends time on shrinking only the first few.
const MOST_SHRUNK: usize = 4;

/// A program, and its checksum at every pixel.
struct Case {
    program: Program,
    expected: Vec<u32>,
}

impl Case {
    /// Nothing if WGSL leaves the result open at any pixel.
    fn new(program: Program) -> Option<Self> {
        let expected =
            (0..SIDE * SIDE).map(|at| interpret::checksum(&program, at % SIDE, at / SIDE)).collect::<Option<_>>()?;
        Some(Self { program, expected })
    }

    fn of_seed(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        std::iter::repeat_with(|| generate::program(&mut rng)).find_map(Self::new).unwrap()
    }
}

struct Fault {
    /// Nothing if the program did not compile.
    way: Option<Way>,
    /// What must stay the same while the program shrinks.
    symptom: String,
    detail: String,
}

impl Fault {
    fn of_error(way: Option<Way>, error: &anyhow::Error) -> Self {
        let detail = format!("{error:#}");
        let symptom = detail.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
        Self { way, symptom, detail }
    }
}

/// One thread's devices.
struct Bench(Vec<(Way, Device)>);

impl Bench {
    fn open(validation: bool) -> Result<Self> {
        let open = |way: Way| Ok((way, tercet::open(way.setup.desc().validation(validation))?));
        Way::all().into_iter().map(open).collect::<Result<_>>().map(Self)
    }

    /// The first fault on any way, or on the `only` one.
    fn fault(&mut self, case: &Case, only: Option<Way>) -> Option<Fault> {
        let built = match Built::new("random.wgsl", &case.program.to_string()) {
            Ok(built) => built,
            Err(error) => return Some(Fault::of_error(None, &error)),
        };
        self.0.iter_mut().filter(|(way, _)| only.is_none_or(|only| only == *way)).find_map(|(way, device)| {
            let pixels = draw(device, built.pipeline(*way), SIDE, 3 * SIDE * SIDE, &case.program.uniform_words());
            match pixels.and_then(|pixels| silent(device).map(|()| pixels)) {
                Ok(pixels) if pixels == case.expected => None,
                Ok(pixels) => {
                    let detail = format!("   found {pixels:08x?}\nexpected {:08x?}", case.expected);
                    Some(Fault { way: Some(*way), symptom: "wrong pixels".to_owned(), detail })
                }
                Err(error) => Some(Fault::of_error(Some(*way), &error)),
            }
        })
    }

    /// The smallest program found that has the same fault, and what it does.
    fn shrunk(&mut self, program: Program, mut fault: Fault) -> String {
        let smallest = shrink::shrink(program, |program| {
            let found = Case::new(program.clone()).and_then(|case| self.fault(&case, fault.way));
            found
                .filter(|found| (found.way, &found.symptom) == (fault.way, &fault.symptom))
                .map(|found| fault = found)
                .is_some()
        });
        format!("{}\nuniforms {:?}\nseeds {:?}\n{smallest}", fault.detail, smallest.uniforms.numbers(), smallest.seeds)
    }
}

pub(super) fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`, not a whole number")))
}

/// Takes seeds until none is left, and reports each that fails as soon as it does.
fn work(seeds: &Mutex<Range<u64>>, failed: &Mutex<Vec<u64>>, validation: bool) {
    let mut bench = Bench::open(validation).unwrap();
    for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
        let case = Case::of_seed(seed);
        let Some(fault) = bench.fault(&case, None) else { continue };
        let place = fault.way.map_or("the compiler".to_owned(), |way| way.to_string());
        println!("seed {seed} fails on {place}: {}", fault.symptom);
        failed.lock().unwrap().push(seed);
        if failed.lock().unwrap().len() <= MOST_SHRUNK {
            println!("seed {seed} on {place}, shrunk:\n{}", bench.shrunk(case.program, fault));
        }
    }
}

#[test]
fn programs_draw_what_the_cpu_computes() {
    let (first, asked) = (setting("TERCET_RANDOM_SEED").unwrap_or(0), setting("TERCET_RANDOM_PROGRAMS"));
    let count = asked.unwrap_or(12);
    let (seeds, failed) = (Mutex::new(first..first + count), Mutex::new(Vec::new()));
    // Opening a thread's devices takes as long as several programs do, and validation as long as drawing.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count.div_ceil(50) as usize);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| work(&seeds, &failed, asked.is_none())))));
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{} of {count} programs failed, with the seeds {failed:?}", failed.len());
    println!("{count} programs from seed {first} were right in each of {} ways", Way::all().len());
}

#[test]
fn programs_link_in_webgl() {
    let (first, count) = (setting("TERCET_RANDOM_SEED").unwrap_or(0), setting("TERCET_RANDOM_PROGRAMS").unwrap_or(12));
    let links = |seed| {
        let built = Built::new("random.wgsl", &Case::of_seed(seed).program.to_string()).unwrap();
        Job::links(&format!("seed {seed}"), &built.usual)
    };
    let faults = webgl::faults((first..first + count).flat_map(links).collect()).unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn programs_cover_the_language_and_vary_between_pixels() {
    let cases: Vec<Case> = (0..100).map(Case::of_seed).collect();
    let text: String = cases.iter().map(|case| case.program.to_string()).collect();
    for feature in [
        "switch",
        "continuing",
        "while",
        "continue;",
        "(&v",
        "struct S2",
        "array<array",
        "bitcast<f32>",
        "insertBits",
        " >>= ",
    ] {
        assert!(text.contains(feature), "no program has `{feature}`");
    }
    let varied = cases.iter().filter(|case| case.expected.iter().any(|&sum| sum != case.expected[0])).count();
    assert!(varied >= 90, "only {varied} of 100 programs depend on the pixel");
}

#[test]
fn a_failing_program_shrinks_to_what_makes_it_fail() {
    let fails =
        |program: &Program| program.to_string().contains("countOneBits") && Case::new(program.clone()).is_some();
    let program = (0..).map(|seed| Case::of_seed(seed).program).find(fails).unwrap();
    let own_length = |program: &Program| program.to_string().find("@group").unwrap();
    let smallest = shrink::shrink(program.clone(), fails);
    assert!(fails(&smallest) && own_length(&smallest) < 400.min(own_length(&program) / 3), "{smallest}");
}

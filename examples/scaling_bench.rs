//! How the compiler's time and memory grow with a material's variants and with its size.
//!
//! `cargo run --release --example scaling_bench` compiles each case to all five targets. Time is that of all threads
//! together, the least of several rounds; memory is the peak of the heap. Growth is linear where the cost per unit
//! stays at 1. naga's column is its parser and validator alone on the same variants, which we cannot change.

mod scaling_lock;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tercet_shader_compiler::{Compiler, Material, Target};

const ROUNDS: usize = 3;
/// Gives a shader of about 150 lines.
const USUAL_LAYERS: u32 = 12;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller has made the promises that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[cfg(unix)]
fn processor_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: `time` is valid to write to.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The clock says the same under `RAYON_NUM_THREADS=1`, on an idle machine.
#[cfg(not(unix))]
fn processor_time() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The least time in milliseconds, and the most memory in MiB.
fn measure<T>(work: impl Fn() -> T) -> (f64, f64) {
    let before = IN_USE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let round = |_| {
        let start = processor_time();
        std::hint::black_box(work());
        (processor_time() - start).as_secs_f64() * 1000.0
    };
    ((0..ROUNDS).map(round).fold(f64::MAX, f64::min), (PEAK.load(Relaxed) - before) as f64 / f64::from(1 << 20))
}

/// A lit surface of several layers, each with parameters, a texture read, a loop, a branch and integers of its own.
/// Every switch changes the code and adds a parameter, so no two variants are stored as one.
fn source(switches: u32, layers: u32, in_one_function: bool) -> String {
    let each = |count: u32, text: &dyn Fn(u32) -> String| (0..count).map(text).collect::<String>();
    let body = |n| {
        format!(
            "var sum = textureSample(picture, linear, in.uv * look.scale{n}).rgb * look.tint{n};
            for (var i = 0; i < 4; i++) {{
                let light = normalize(vec3f(f32((i * {n} + 3) % 5), 1.0, in.uv.x));
                sum += pow(max(dot(light, in.normal), 0.0), {n}.5) * color;
            }}
            if sum.r > look.scale{n} {{
                sum = mix(sum, sum.gbr, smoothstep(0.0, 1.0, in.uv.y));
            }}"
        )
    };
    let function = |n| format!("fn layer{n}(in: Varyings, color: vec3f) -> vec3f {{\n{}\nreturn sum;\n}}\n", body(n));
    let (functions, steps) = match in_one_function {
        true => (String::new(), each(layers, &|n| format!("{{\n{}\ncolor = sum;\n}}\n", body(n)))),
        false => (each(layers, &function), each(layers, &|n| format!("color = layer{n}(in, color);\n"))),
    };
    let declarations = each(switches, &|n| format!("//! @switch S{n}\n"));
    let members = each(layers, &|n| format!("tint{n}: vec3f,\nscale{n}: f32,\n"))
        + &each(switches, &|n| format!("@if(S{n}) gain{n}: f32,\n"));
    let switched = each(switches, &|n| format!("@if(S{n}) color = color * look.gain{n} + 0.{n}1;\n"));
    format!(
        "{declarations}struct Look {{\n{members}}}
        /// @material
        @group(1) @binding(0) var<uniform> look: Look;
        @group(1) @binding(1) var picture: texture_2d<f32>;
        @group(1) @binding(2) var linear: sampler;
        @group(2) @binding(0) var<uniform> transform: mat4x4f;
        struct Varyings {{ @builtin(position) clip: vec4f, @location(0) uv: vec2f, @location(1) normal: vec3f }}
        @vertex fn place(@location(0) position: vec3f, @location(1) uv: vec2f) -> Varyings {{
            return Varyings(transform * vec4f(position, 1.0), uv, normalize(position));
        }}
        {functions}@fragment fn shade(in: Varyings) -> @location(0) vec4f {{
            var color = vec3f(0.5);
            {steps}{switched}return vec4f(color, 1.0);
        }}"
    )
}

fn linked_variants(material: &std::sync::Arc<Material>) -> Vec<String> {
    let code = material.shaders().filter_map(|shader| shader.code(&shader.variant().entry_points[0], Target::Wgsl));
    code.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

fn naga_alone(text: &str) -> bool {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default());
    naga::front::wgsl::parse_str(text).is_ok_and(|module| validator.validate(&module).is_ok())
}

/// Each case is a count of units, and a source with that many.
fn series(title: &str, cases: impl IntoIterator<Item = (u32, String)>) -> anyhow::Result<()> {
    println!("\n{title:26}        ms       MiB   naga ms  |  per unit: time  memory    naga");
    let mut first = None;
    for (units, text) in cases {
        let compile = || Compiler::new().compile_str("layers.wgsl", &text).into_result();
        let variants = linked_variants(&compile()?);
        let (time, memory) = measure(compile);
        let (naga, _) = measure(|| assert!(variants.iter().all(|text| naga_alone(text))));
        let per_unit = [time, memory, naga].map(|cost| cost / f64::from(units));
        let first = *first.get_or_insert(per_unit);
        let [a, b, c] = [0, 1, 2].map(|column| per_unit[column] / first[column]);
        println!("{units:26}{time:10.1}{memory:10.1}{naga:10.1}  |{a:16.2}{b:8.2}{c:8.2}");
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    series("variants", [2, 4, 6, 8].map(|switches| (1 << switches, source(switches, USUAL_LAYERS, false))))?;
    for (title, in_one_function) in [("size, as more functions", false), ("size, as one function", true)] {
        series(title, [1, 3, 10].map(|times| (times, source(0, USUAL_LAYERS * times, in_one_function))))?;
    }
    scaling_lock::series(|work| measure(work).0)
}

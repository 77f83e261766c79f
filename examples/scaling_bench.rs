//! How the compiler's time and memory grow with a material's variants, size and imports, how the time to destroy
//! resources grows with their number, and what small writes and many instances cost on ES 2.
//!
//! `cargo run --release --example scaling_bench -- [size] [imports] [destroy] [writes] [instances]` runs those parts, or
//! else all. Each shader is compiled to all five targets. Time is that of all threads
//! together, the least of several rounds; memory is the peak of the heap. Growth is linear where the cost per unit
//! stays at 1. naga's column is its parser and validator alone on the same variants, which we cannot change.

mod scaling_geometry;
mod scaling_lock;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tercet::{
    BackendKind, BufferDesc, DepthAttachment, Device, DeviceDesc, Error, Filter, Format, GroupDesc, PassDesc,
    PipelineDesc, Resource, SamplerDesc, Texture, TextureDesc,
};
use tercet_shader_compiler::{Compiler, Input, Material, Target};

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

fn sizes() -> anyhow::Result<()> {
    series("variants", [2, 4, 6, 8].map(|switches| (1 << switches, source(switches, USUAL_LAYERS, false))))?;
    for (title, in_one_function) in [("size, as more functions", false), ("size, as one function", true)] {
        series(title, [1, 3, 10].map(|times| (times, source(0, USUAL_LAYERS * times, in_one_function))))?;
    }
    scaling_lock::series(|work| measure(work).0)
}

fn print_heading(title: &str) {
    println!("\n{title:34}   count        ms  ten times: ms  |  per unit");
}

/// Prints the milliseconds that `time` gives for `count` units, and for ten times as many.
fn print_tenfold(title: &str, count: u32, mut time: impl FnMut(u32) -> anyhow::Result<f64>) -> anyhow::Result<()> {
    let (few, many) = (time(count)?, time(10 * count)?);
    println!("{title:34}{count:8}{few:10.2}{many:15.2}  |{:10.2}", many / few / 10.0);
    Ok(())
}

/// The files of a folder, by stem.
type Files = Vec<(String, String)>;

fn showing(imports: &str, statements: &str) -> String {
    format!(
        "{imports}@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {{ var x = at.x; {statements} return vec4f(x); }}"
    )
}

/// Each library calls the one before, and has a function that nothing uses.
fn chain(count: u32) -> Files {
    let library = |n: u32| match n.checked_sub(1) {
        Some(last) => format!(
            "import package::part{last}::step{last};\nfn step{n}(x: f32) -> f32 {{ return step{last}(x) + 1.0; }}\nfn idle() {{}}"
        ),
        None => "fn step0(x: f32) -> f32 { return x; }".into(),
    };
    let main = showing(&format!("import package::part{0}::step{0} as last;\n", count - 1), "x = last(x);");
    (0..count).map(|n| (format!("part{n}"), library(n))).chain([("main".into(), main)]).collect()
}

/// One material imports eight constants from each library.
fn wide(count: u32) -> Files {
    let each = |n: u32, text: &dyn Fn(String) -> String| (0..8).map(|k| text(format!("c{n}_{k}"))).collect::<String>();
    let imports: String = (0..count).map(|n| each(n, &|name| format!("import package::part{n}::{name};\n"))).collect();
    let sums: String = (0..count).map(|n| format!("x *= 1.0{};\n", each(n, &|name| format!(" + {name}")))).collect();
    let library = |n| (format!("part{n}"), each(n, &|name| format!("const {name} = 0.5;\n")));
    (0..count).map(library).chain([("main".into(), showing(&imports, &sums))]).collect()
}

/// Many materials import one library.
fn shared(count: u32) -> Files {
    let material = |n| (format!("material{n}"), showing("import package::part::GAIN;\n", "x *= GAIN;"));
    (0..count).map(material).chain([("part".into(), "const GAIN = 0.5;".into())]).collect()
}

fn imports() -> anyhow::Result<()> {
    print_heading("imports, as a whole folder");
    for (title, count, files) in [
        ("a chain", 25, chain as fn(u32) -> Files),
        ("side by side", 25, wide),
        ("materials of one library", 50, shared),
    ] {
        print_tenfold(title, count, |count| {
            let folder = tempfile::tempdir()?;
            for (stem, text) in files(count) {
                std::fs::write(folder.path().join(format!("{stem}.wgsl")), text)?;
            }
            let inputs = Input::find(folder.path())?;
            let compile =
                || assert!(Compiler::new().compile_all(&inputs).iter().all(|of| of.errors().next().is_none()));
            Ok(measure(compile).0)
        })?;
    }
    Ok(())
}

/// Prints the time to destroy the resources that `create` makes, oldest first.
fn destroy<R: Resource>(
    device: &mut Device,
    (kind, count): (&str, u32),
    mut create: impl FnMut(&mut Device) -> Result<R, Error>,
) -> anyhow::Result<()> {
    print_tenfold(&format!("{}, {kind}", device.caps().backend()), count, |count| {
        let mut least = f64::MAX;
        for _ in 0..ROUNDS {
            let resources = (0..count).map(|_| create(device)).collect::<Result<Vec<_>, _>>()?;
            device.finish()?;
            let start = processor_time();
            resources.into_iter().try_for_each(|resource| device.destroy(resource))?;
            device.finish()?;
            least = least.min((processor_time() - start).as_secs_f64() * 1000.0);
        }
        Ok(least)
    })
}

fn target(device: &mut Device, format: Format) -> Result<Texture, Error> {
    device.create_texture(TextureDesc::new("target", format, 4, 4).target())
}

fn destroy_each_kind(device: &mut Device) -> anyhow::Result<()> {
    let text = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @vertex fn place(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }
        @fragment fn shade() -> @location(0) vec4f { return vec4f(1); }";
    let shader =
        Compiler::new().compile_str("plain.wgsl", text).into_result()?.shaders().next().expect("it has a variant");
    let pipeline_desc = PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm);
    let (color, depth) = (target(device, Format::Rgba8Unorm)?, target(device, Format::Depth16)?);
    let (pipeline, indices) =
        (device.create_pipeline(pipeline_desc.clone())?, device.create_indices("indices", &[0u16; 3])?);
    let clear = |device: &mut Device, color: Texture, depth: DepthAttachment| {
        let pass = device.pass(PassDesc::new("clear").color(color).depth(depth))?;
        device.submit([pass])
    };

    destroy(device, ("targets", 300), |device| {
        let color = target(device, Format::Rgba8Unorm)?;
        clear(device, color, depth.into()).map(|()| color)
    })?;
    destroy(device, ("discarded targets", 300), |device| {
        let depth = target(device, Format::Depth16)?;
        clear(device, color, DepthAttachment::from(depth).discard()).map(|()| depth)
    })?;
    destroy(device, ("buffers", 300), |device| {
        let vertices = device.create_buffer(BufferDesc::new("vertices", 16).vertices())?;
        let mut pass = device.pass(PassDesc::new("draw").color(color))?;
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.draw_indexed(0..3);
        device.submit([pass]).map(|()| vertices)
    })?;
    destroy(device, ("groups", 1000), |device| device.create_group(GroupDesc::new(&shader, 0).texture(0, color)))?;
    destroy(device, ("samplers", 300), |device| device.create_sampler(SamplerDesc::new("sampler", Filter::Linear)))?;
    destroy(device, ("read-backs", 100), |device| device.start_texture_read(color))?;
    destroy(device, ("pipelines", 20), |device| device.create_pipeline(pipeline_desc.clone()))
}

fn destroying() -> anyhow::Result<()> {
    print_heading("destroying");
    for backend in [BackendKind::Gles2, BackendKind::Gl3, BackendKind::Wgpu, BackendKind::Vulkan] {
        match tercet::open(DeviceDesc::new().backend(backend)) {
            Ok(mut device) => destroy_each_kind(&mut device)?,
            Err(error) => println!("{backend}: {error}"),
        }
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let parts = [
        ("size", sizes as fn() -> anyhow::Result<()>),
        ("imports", imports),
        ("destroy", destroying),
        ("writes", || scaling_geometry::writes(processor_time)),
        ("instances", || scaling_geometry::instances(processor_time)),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| parts.iter().all(|part| part.0 != *name)) {
        anyhow::bail!("there is no part `{unknown}`; choose from {:?}", parts.map(|part| part.0));
    }
    parts
        .iter()
        .filter(|part| chosen.is_empty() || chosen.iter().any(|name| name == part.0))
        .try_for_each(|part| part.1())
}

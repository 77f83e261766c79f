//! Runs a test on every backend, and fails it on any message from the API's validation.
//!
//! Opening a device takes longer than most tests, so they share one per setup. A device cannot change threads, so each
//! lives on its own, and tests take turns there.

use anyhow::{Result, anyhow, ensure};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex};
use tercet::{BackendKind, Device, Error, Pass, Pipeline, Shader, TextureDesc};
use tercet_shader_compiler::Compiler;
use tercet_tests::Picture;
pub use tercet_tests::Setup;
use tercet_tests::drawing::{RGBA, SIZE, over_ground};

pub const CHOICE: &str = "TERCET_TEST_BACKENDS";
const APART: &str = "TERCET_TEST_APART";

thread_local! {
    static DEVICE: RefCell<Option<Device>> = const { RefCell::new(None) };
    static PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// One for each of `Setup::ALL`. A pool of one, unlike a plain thread, runs closures that borrow.
static THREADS: LazyLock<[Mutex<rayon::ThreadPool>; Setup::ALL.len()]> = LazyLock::new(|| {
    // What these threads print goes to whichever test started them, so a panic's message is carried back by hand.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANIC.set(panic.to_string());
        print(panic);
    }));
    let thread = || rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(16 << 20).build().unwrap();
    Setup::ALL.map(|_| Mutex::new(thread()))
});

/// The setups to test: all, unless the environment names some.
pub fn setups() -> Vec<Setup> {
    let Ok(names) = std::env::var(CHOICE) else { return Setup::ALL.to_vec() };
    let named = |name: &str| Setup::ALL.into_iter().find(|setup| setup.to_string() == name.trim());
    names.split(',').map(|name| named(name).unwrap_or_else(|| panic!("{CHOICE}: there is no `{name}`"))).collect()
}

pub fn gl_setups() -> impl Iterator<Item = Setup> {
    setups().into_iter().filter(|setup| setup.backend <= BackendKind::Gl3)
}

/// The value of [`CHOICE`] that names those of the chosen setups that are wanted. None if there are none.
pub fn choice_of(is_wanted: impl Fn(&Setup) -> bool) -> Option<String> {
    let names: Vec<_> = setups().into_iter().filter(is_wanted).map(|setup| setup.to_string()).collect();
    (!names.is_empty()).then(|| names.join(","))
}

/// Runs `test` on the shared device of each setup, and gives what it returned on each.
///
/// Panics at the end if it failed or panicked on any. Resources that it leaves behind do no harm.
#[track_caller]
pub fn on_every_backend<T: Send>(test: impl Fn(&mut Device) -> Result<T> + Sync) -> Vec<(Setup, T)> {
    for_every_setup(|setup| on(setup, &test))
}

/// Like [`on_every_backend`], for a test that opens its own devices, with `Setup::desc`, and checks them with [`silent`].
#[track_caller]
pub fn for_every_setup<T>(mut test: impl FnMut(Setup) -> Result<T>) -> Vec<(Setup, T)> {
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for setup in setups() {
        match test(setup) {
            Ok(result) => results.push((setup, result)),
            Err(error) => failures.push(format!("{setup}: {error:#}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    results
}

/// Runs `test` on the shared device of one of `Setup::ALL`. After a failure, the next test gets a new device.
pub fn on<T: Send>(setup: Setup, test: impl FnOnce(&mut Device) -> Result<T> + Send) -> Result<T> {
    let index = Setup::ALL.iter().position(|known| *known == setup).expect("only `Setup::ALL` have shared devices");
    THREADS[index].lock().unwrap().install(|| {
        let run = AssertUnwindSafe(|| {
            let mut device = DEVICE.take().map_or_else(|| tercet::open(setup.desc()), Ok)?;
            let result = test(&mut device);
            let result = match (result, silent(&mut device)) {
                (Err(error), Err(messages)) => Err(anyhow!("{error:#}\n{messages:#}")),
                (result, messages) => messages.and(result),
            }?;
            DEVICE.set(Some(device));
            Ok(result)
        });
        catch_unwind(run).unwrap_or_else(|_| Err(anyhow!(PANIC.take())))
    })
}

/// Waits for the device, and fails if its API's validation has said anything.
pub fn silent(device: &mut Device) -> Result<()> {
    device.finish()?;
    let messages = device.take_validation_messages();
    ensure!(messages.is_empty(), "{} validation messages, the first: {}", messages.len(), messages[0]);
    Ok(())
}

/// Runs the tests that match `filters` in a new process, with these variables set, and gives what they printed.
pub fn run_apart(filters: &[&str], variables: &[(&str, &str)]) -> Result<String> {
    let mut tests = std::process::Command::new(std::env::current_exe()?);
    let output = tests.args(filters).arg("--nocapture").env(APART, "1").envs(variables.iter().copied()).output()?;
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success() && !report.contains("ok. 0 passed"), "{}\n{report}", output.status);
    Ok(report)
}

/// The calling test's name, for [`run_apart`].
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn this_test() -> String {
    std::thread::current().name().expect("the test harness names its threads").to_owned()
}

/// Whether this process was started by [`run_apart`].
pub fn is_apart() -> bool {
    std::env::var_os(APART).is_some()
}

/// The first variant of a shader, built for every target. Panics on an error in it.
#[track_caller]
pub fn compile(name: &str, wgsl: &str) -> Shader {
    match Compiler::new().compile_str(name, wgsl).into_result() {
        Ok(material) => material.shaders().next().expect("a material has a variant"),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_panic_on_a_device_fails_only_its_own_test() {
    let setup = *setups().last().unwrap();
    let error = on::<()>(setup, |_| panic!("on purpose")).unwrap_err().to_string();
    assert!(error.contains("harness.rs") && error.contains("on purpose"), "{error}");
    assert_eq!(on(setup, |device| Ok(device.caps().backend())).unwrap(), setup.backend);
}

/// The picture of one pass with `pipeline` set, over the ground colour.
pub fn drawn(device: &mut Device, pipeline: Pipeline, record: impl FnOnce(&mut Pass)) -> Result<Picture, Error> {
    let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
    let mut pass = device.pass(over_ground(target))?;
    pass.set_pipeline(pipeline);
    record(&mut pass);
    device.submit([pass])?;
    Ok(Picture::new(SIZE[0], device.read_texture(target)?))
}

//! What `tercet parity` does, from a test.

use crate::scene::built_backends;
use crate::shaders::{Backend, Bench, File, Painter, Pairing, Swept, Thread};
use crate::{Error, Report};
use std::path::PathBuf;
use tercet::{BackendKind, DeviceDesc};
use tercet_shader_compiler::{Compiler, Input};

/// A folder of WGSL files, or one file, to draw on every backend with invented inputs.
///
/// ```no_run
/// tercet_parity::Shaders::new("shaders").assert_match();
/// ```
///
/// Each backend draws on a thread of the test's own process. A file's `STEM.parity.toml` is read.
#[derive(Clone, Debug)]
pub struct Shaders {
    path: PathBuf,
    compiler: Compiler,
    backends: Option<Vec<BackendKind>>,
    device: DeviceDesc,
    adapter: Option<String>,
}

impl Shaders {
    /// The shaders at `path`, for every backend that the program was built with. `cargo test` runs in the crate's folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), compiler: Compiler::new(), backends: None, device: DeviceDesc::new(), adapter: None }
    }

    /// Compiles them with this, which can have dependencies, a profile, or values for overrides.
    #[must_use]
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    /// Draws on these backends only, and skips none of them.
    #[must_use]
    pub fn backends(self, backends: impl IntoIterator<Item = BackendKind>) -> Self {
        Self { backends: Some(backends.into_iter().collect()), ..self }
    }

    /// Opens each backend's device with this description, which must name no backend.
    #[must_use]
    pub fn device(self, device: DeviceDesc) -> Self {
        Self { device, ..self }
    }

    /// Uses the adapter whose name contains this, for the backends and for the source that they are compared with.
    #[must_use]
    pub fn adapter(self, name: impl Into<String>) -> Self {
        Self { adapter: Some(name.into()), ..self }
    }

    /// Draws them all. It is an error if there is nothing to draw, or nothing to draw on.
    pub fn report(&self) -> Result<Report, Error> {
        let nothing = |why: &str| Error::file("draw", &self.path, why);
        let painter = |desc, kind| -> Box<dyn Painter> {
            Box::new(Thread::new(self.adapter.iter().fold(desc, DeviceDesc::adapter), kind))
        };
        let kinds = self.backends.clone().unwrap_or_else(|| built_backends().collect());
        if kinds.is_empty() {
            return Err(nothing("there is no backend to draw on"));
        }
        let mut bench = Bench {
            backends: kinds
                .into_iter()
                .map(|kind| Backend { kind, painter: painter(self.device.clone(), kind) })
                .collect(),
            is_named: self.backends.is_some(),
            referee: built_backends()
                .find(|&kind| kind == BackendKind::Wgpu)
                .map(|kind| painter(DeviceDesc::new(), kind)),
        };
        let mut report = Report::new();
        for input in Input::find(&self.path).map_err(|error| nothing(error.message()))? {
            let file = File::compile(input, &self.compiler, &[]);
            file.check(&mut bench, &Pairing::default(), Swept::Parameters, |_| ())
                .into_iter()
                .for_each(|case| report.add(case));
        }
        if report.cases().is_empty() {
            Err(nothing("no file has an entry point that these backends can run"))
        } else {
            Ok(report)
        }
    }

    /// Panics unless every case [passed](crate::Case::passed) and no parameter is dead. The message has the cases at
    /// fault, and the path of a report with their pictures.
    #[track_caller]
    pub fn assert_match(&self) {
        let report = self.report().unwrap_or_else(|error| panic!("{error}"));
        let faulty: Vec<_> = report.cases().iter().filter(|case| !case.is_clean()).map(ToString::to_string).collect();
        if faulty.is_empty() {
            report.cases().iter().filter(|case| !case.notes.is_empty()).for_each(|case| println!("{case}"));
            return;
        }
        let whole_path = std::path::absolute(&self.path).unwrap_or_default();
        let saved =
            report.save(crate::case::scratch_folder().join(crate::case::file_stem(&whole_path.to_string_lossy())));
        let ending = saved.map_or_else(|error| error.to_string(), |page| format!("see {}", page.display()));
        panic!("{}\n{}\n{ending}", faulty.join("\n"), report.summary());
    }
}

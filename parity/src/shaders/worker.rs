//! A backend in a process of its own, so that a driver that hangs or crashes fails only one case.
//!
//! Requests go down the worker's standard input as CBOR, which keeps infinite ranges. Replies come back as marked
//! lines of JSON, since drivers and layers also write to standard output.

use super::painter::{Local, Painted, Painter};
use super::{Job, Program};
use crate::Verdict;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;
use tercet::{BackendKind, DeviceDesc, Material};

const MARK: &str = "tercet-reply ";
/// Opening a device is not the shader's doing, so it does not count against the shader's time.
const TIME_TO_OPEN: Duration = Duration::from_secs(60);

/// The program's own material, its stand-in vertex stage, and the helpers.
type Materials = [Option<Arc<Material>>; 3];

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    /// Only those that have changed.
    materials: [Option<Cow<'a, Material>>; 3],
    variant: u32,
    vertex: Option<usize>,
    fragment: Option<usize>,
    job: Cow<'a, Job>,
}

/// Starts its process when first needed, and again after a failure.
pub struct Worker {
    command: Command,
    process: Option<Process>,
    adapter: String,
    /// A backend that cannot be opened is not tried again.
    missing: Option<String>,
}

struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<String>,
    sent: Materials,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    fn start(command: &mut Command) -> std::io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
        let (requests, to_write) = channel::<Vec<u8>>();
        let (read, replies) = channel();
        // Writing has a thread too, since it blocks if the worker has stopped reading.
        std::thread::spawn(move || to_write.iter().try_for_each(|bytes| input.write_all(&bytes)));
        std::thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            let mut marked =
                lines.filter_map(|line| Some(String::from_utf8(line).ok()?.strip_prefix(MARK)?.to_owned()));
            marked.try_for_each(|reply| read.send(reply))
        });
        Ok(Self { child, requests, replies, sent: Materials::default() })
    }

    fn reply<T: for<'a> Deserialize<'a>>(&mut self, limit: Duration) -> Result<T, (Verdict, String)> {
        match self.replies.recv_timeout(limit) {
            Ok(reply) => {
                serde_json::from_str(&reply).map_err(|error| (Verdict::Crashed, format!("a garbled reply: {error}")))
            }
            Err(RecvTimeoutError::Timeout) => Err((Verdict::Timeout, format!("it did not finish in {limit:?}"))),
            Err(RecvTimeoutError::Disconnected) => {
                let status = wait_timeout::ChildExt::wait_timeout(&mut self.child, Duration::from_secs(5));
                let status = status.ok().flatten().map(|status| format!(" with {status}")).unwrap_or_default();
                Err((Verdict::Crashed, format!("the process that drew it ended{status}")))
            }
        }
    }
}

impl Worker {
    /// `command` must call [`serve`].
    pub fn new(command: Command) -> Self {
        Self { command, process: None, adapter: String::new(), missing: None }
    }

    fn start(&mut self) -> Result<Process, String> {
        let mut process =
            Process::start(&mut self.command).map_err(|error| format!("cannot start a process: {error}"))?;
        let opened: Result<String, String> =
            process.reply(TIME_TO_OPEN).map_err(|(_, why)| format!("while opening, {why}"))?;
        self.adapter = opened?;
        Ok(process)
    }
}

impl Painter for Worker {
    fn paint(&mut self, program: &Program, job: &Job) -> Painted {
        let mut process = match (self.process.take(), self.missing.clone()) {
            (Some(process), _) => process,
            (None, Some(why)) => return Err((Verdict::Missing, why)),
            (None, None) => self.start().map_err(|why| {
                self.missing = Some(why.clone());
                (Verdict::Missing, why)
            })?,
        };
        let materials =
            [Some(program.shader.material().clone()), program.stand_in.clone(), Some(program.helpers.clone())];
        let changed = |at: usize| {
            let is_new =
                |material: &&Arc<Material>| process.sent[at].as_ref().is_none_or(|sent| !Arc::ptr_eq(sent, material));
            materials[at].as_ref().filter(is_new).map(|material| Cow::Borrowed(&**material))
        };
        let Program { vertex, fragment, .. } = *program;
        let variant = program.shader.variant_index();
        let request = Request { materials: [0, 1, 2].map(changed), variant, vertex, fragment, job: Cow::Borrowed(job) };
        let mut bytes = Vec::new();
        ciborium::into_writer(&request, &mut bytes).map_err(|error| (Verdict::Crashed, error.to_string()))?;
        process.sent = materials;
        // If the worker is gone, waiting for its reply says how it ended.
        let _ = process.requests.send(bytes);
        let painted: Painted = process.reply(job.time_limit)?;
        if !matches!(painted, Err((Verdict::Crashed, _))) {
            self.process = Some(process);
        }
        painted
    }

    fn adapter(&self) -> String {
        self.adapter.clone()
    }
}

/// The worker's side: draws each request until standard input ends.
pub fn serve(desc: &DeviceDesc, backend: BackendKind) -> std::io::Result<()> {
    fn reply(message: &impl Serialize) -> std::io::Result<()> {
        let line = format!("\n{MARK}{}\n", serde_json::to_string(message)?);
        std::io::stdout().write_all(line.as_bytes()).and_then(|()| std::io::stdout().flush())
    }
    let opened = Local::open(desc, backend).map_err(|(_, why)| why);
    reply(&opened.as_ref().map(Local::adapter))?;
    let Ok(mut local) = opened else { return Ok(()) };

    // The input ends when the parent does, and a draw that hangs must not outlive it.
    let (received, requests) = channel::<Request<'_>>();
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while let Ok(request) = ciborium::from_reader(&mut input) {
            if received.send(request).is_err() {
                break;
            }
        }
        std::process::exit(0)
    });
    let mut materials = Materials::default();
    for Request { materials: changed, variant, vertex, fragment, job } in requests {
        for (held, new) in materials.iter_mut().zip(changed) {
            if let Some(new) = new {
                *held = Some(Arc::new(new.into_owned()));
            }
        }
        let [material, stand_in, helpers] = materials.clone();
        let shader = material.and_then(|material| material.shaders().nth(variant as usize));
        let (shader, helpers) = shader.zip(helpers).ok_or(std::io::ErrorKind::InvalidData)?;
        let stand_in = stand_in.filter(|_| vertex.is_none());
        reply(&local.paint(&Program { shader, vertex, fragment, stand_in, helpers }, &job))?;
    }
    Ok(())
}

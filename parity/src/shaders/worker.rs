//! A backend in a process of its own, so that a driver that hangs or crashes fails only one case.
//!
//! Both ways the messages are CBOR, which keeps infinite ranges and takes bytes as they are. A marked line comes before
//! each reply, since drivers and layers also write to standard output.

use super::local::Local;
use super::painter::{Painted, Painter, Plane};
use super::program::Entries;
use super::{Job, Program, Reading};
use crate::case::Failure;
use crate::{TexelKind, Texels, Verdict};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;
use tercet::{BackendKind, DeviceDesc, Material};

const MARK: &str = "tercet-reply\n";
/// Opening a device is not the shader's doing, so it does not count against the shader's time.
pub(super) const TIME_TO_OPEN: Duration = Duration::from_secs(60);
/// How many materials the worker holds, so that each is sent once.
const HELD: usize = 12;

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    /// The program's own material, the helpers, and its stand-in vertex stage if it has one.
    materials: Vec<Sent<'a>>,
    variant: u32,
    entries: Entries,
    job: Cow<'a, Job>,
    reading: Reading,
}

#[derive(Serialize, Deserialize)]
enum Sent<'a> {
    New(Cow<'a, Material>),
    /// Its index in [`Held`].
    Held(usize),
}

/// The most recently used is the last. Both processes keep this list, and change it alike.
#[derive(Default)]
struct Held(Vec<Arc<Material>>);

impl Held {
    fn send<'a>(&mut self, material: &'a Arc<Material>) -> Sent<'a> {
        let index = self.0.iter().position(|held| Arc::ptr_eq(held, material));
        self.renew(index, material.clone());
        index.map_or(Sent::New(Cow::Borrowed(material)), Sent::Held)
    }

    fn receive(&mut self, sent: Sent<'_>) -> Option<Arc<Material>> {
        let (index, material) = match sent {
            Sent::New(material) => (None, Arc::new(material.into_owned())),
            Sent::Held(index) => (Some(index), self.0.get(index)?.clone()),
        };
        self.renew(index, material.clone());
        Some(material)
    }

    fn renew(&mut self, index: Option<usize>, material: Arc<Material>) {
        if let Some(index) = index.or((self.0.len() == HELD).then_some(0)) {
            self.0.remove(index);
        }
        self.0.push(material);
    }
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// The adapter's name.
    Opened(String),
    Painted(Vec<SentPlane>),
    Failed(Failure),
}

#[derive(Serialize, Deserialize)]
struct SentPlane {
    name: String,
    shape: ([u32; 2], usize, TexelKind),
    #[serde(with = "serde_bytes")]
    words: Vec<u8>,
    is_unchanged: bool,
}

impl SentPlane {
    fn new(Plane { name, texels, is_unchanged }: Plane) -> Self {
        let words = bytemuck::cast_slice(&texels.words).to_vec();
        Self { name, shape: (texels.size, texels.channels, texels.kind), words, is_unchanged }
    }

    fn into_plane(self) -> Option<Plane> {
        let Self { name, shape: (size, channels, kind), words, is_unchanged } = self;
        Some(Plane {
            name,
            texels: Texels::new(size, channels, kind, bytemuck::pod_collect_to_vec(&words))?,
            is_unchanged,
        })
    }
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
    replies: Receiver<Option<Reply>>,
    held: Held,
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
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while output.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                if line == MARK.as_bytes() && read.send(ciborium::from_reader(&mut output).ok()).is_err() {
                    break;
                }
                line.clear();
            }
        });
        Ok(Self { child, requests, replies, held: Held::default() })
    }

    fn reply(&mut self, limit: Duration) -> Result<Reply, Failure> {
        match self.replies.recv_timeout(limit) {
            Ok(reply) => reply.ok_or_else(garbled),
            Err(RecvTimeoutError::Timeout) => Err(timed_out(limit)),
            Err(RecvTimeoutError::Disconnected) => {
                let status = wait_timeout::ChildExt::wait_timeout(&mut self.child, Duration::from_secs(5));
                let status = status.ok().flatten().map(|status| format!(" with {status}")).unwrap_or_default();
                Err((Verdict::Crashed, format!("the process that drew it ended{status}")))
            }
        }
    }
}

fn garbled() -> Failure {
    (Verdict::Crashed, "the process that drew it gave a garbled reply".into())
}

pub(super) fn timed_out(limit: Duration) -> Failure {
    (Verdict::Timeout, format!("it did not finish in {limit:?}"))
}

impl Worker {
    /// `command` must call [`serve`].
    pub fn new(command: Command) -> Self {
        Self { command, process: None, adapter: String::new(), missing: None }
    }

    fn start(&mut self) -> Result<Process, String> {
        let mut process =
            Process::start(&mut self.command).map_err(|error| format!("cannot start a process: {error}"))?;
        match process.reply(TIME_TO_OPEN).map_err(|(_, why)| format!("while opening, {why}"))? {
            Reply::Opened(adapter) => self.adapter = adapter,
            Reply::Failed((_, why)) => return Err(why),
            Reply::Painted(_) => return Err(garbled().1),
        }
        Ok(process)
    }
}

impl Painter for Worker {
    fn paint(&mut self, program: &Program, job: &Job, reading: Reading) -> Painted {
        let mut process = match (self.process.take(), self.missing.clone()) {
            (Some(process), _) => process,
            (None, Some(why)) => return Err((Verdict::Missing, why)),
            (None, None) => self.start().map_err(|why| {
                self.missing = Some(why.clone());
                (Verdict::Missing, why)
            })?,
        };
        let materials = [program.shader.material(), &program.helpers].into_iter().chain(&program.stand_in);
        let request = Request {
            materials: materials.map(|material| process.held.send(material)).collect(),
            variant: program.shader.variant_index(),
            entries: program.entries,
            job: Cow::Borrowed(job),
            reading,
        };
        let mut bytes = Vec::new();
        ciborium::into_writer(&request, &mut bytes).map_err(|error| (Verdict::Crashed, error.to_string()))?;
        // If the worker is gone, waiting for its reply says how it ended.
        let _ = process.requests.send(bytes);
        let painted = match process.reply(job.time_limit)? {
            Reply::Painted(planes) => planes.into_iter().map(|plane| plane.into_plane().ok_or_else(garbled)).collect(),
            Reply::Failed(failure) => Err(failure),
            Reply::Opened(_) => Err(garbled()),
        };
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
    fn reply(message: &Reply) -> std::io::Result<()> {
        let mut bytes = format!("\n{MARK}").into_bytes();
        ciborium::into_writer(message, &mut bytes).map_err(std::io::Error::other)?;
        std::io::stdout().write_all(&bytes).and_then(|()| std::io::stdout().flush())
    }
    let mut local = match Local::open(desc, backend) {
        Ok(local) => local,
        Err(failure) => return reply(&Reply::Failed(failure)),
    };
    reply(&Reply::Opened(local.adapter()))?;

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
    let mut held = Held::default();
    for Request { materials, variant, entries, job, reading } in requests {
        let mut materials = materials.into_iter().map_while(|sent| held.receive(sent));
        let shader = materials.next().and_then(|material| material.shaders().nth(variant as usize));
        let (shader, helpers) = shader.zip(materials.next()).ok_or(std::io::ErrorKind::InvalidData)?;
        let program = Program { shader, entries, stand_in: materials.next(), helpers };
        let painted =
            local.paint(&program, &job, reading).map(|planes| planes.into_iter().map(SentPlane::new).collect());
        reply(&painted.map_or_else(Reply::Failed, Reply::Painted))?;
    }
    Ok(())
}

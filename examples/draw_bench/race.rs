//! Times contenders in turns, each on a thread of its own so that no GL context is ever switched.

use crate::work::Work;
use anyhow::{Context, Result};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::ScopedJoinHandle;
use std::time::Instant;

/// One way to do the work.
pub trait Contender {
    fn adapter(&self) -> String;
    /// Records and submits a frame. This is what is timed.
    fn frame(&mut self, work: &Work) -> Result<()>;
    fn wait_for_gpu(&mut self) -> Result<()>;
    /// RGBA, top row first.
    fn picture(&mut self) -> Result<Vec<u8>>;
}

pub type Opener<'a> = Box<dyn FnOnce(&Work) -> Result<Box<dyn Contender>> + Send + 'a>;

pub struct Entrant<'a> {
    pub name: String,
    pub work: &'a Work,
    pub open: Opener<'a>,
}

pub struct Outcome {
    pub adapter: String,
    pub picture: Vec<u8>,
    /// Nanoseconds per draw in each frame, sorted.
    samples: Vec<f64>,
}

impl Outcome {
    pub fn median(&self) -> f64 {
        self.samples[self.samples.len() / 2]
    }

    /// The range of the middle half of the frames, as a fraction of the median.
    pub fn spread(&self) -> f64 {
        (self.samples[self.samples.len() * 3 / 4] - self.samples[self.samples.len() / 4]) / self.median()
    }
}

/// The first frames of a turn refill the caches, and do not count.
const WARMING_FRAMES: usize = 2;
const TIMED_FRAMES: usize = 3;

/// The outcome of each entrant, in order.
pub fn run(entrants: Vec<Entrant<'_>>, rounds: u32) -> Result<Vec<Outcome>> {
    std::thread::scope(|scope| {
        let mut runners = Vec::new();
        for Entrant { name, work, open } in entrants {
            let ((go, turns), (report, done)) = (channel(), channel());
            let thread = scope.spawn(move || compete(open, work, rounds, &turns, &report).context(name));
            runners.push((go, done, thread));
        }
        // Opening, the rounds and taking the picture are a turn each. One that has failed no longer answers.
        for _ in 0..rounds + 2 {
            for (go, done, _) in &runners {
                let _ = go.send(()).map(|()| done.recv());
            }
        }
        let finish = |(go, _, thread): (Sender<()>, _, ScopedJoinHandle<'_, _>)| {
            drop(go);
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        runners.into_iter().map(finish).collect()
    })
}

fn compete(open: Opener<'_>, work: &Work, rounds: u32, turns: &Receiver<()>, report: &Sender<()>) -> Result<Outcome> {
    turns.recv()?;
    let mut contender = open(work)?;
    report.send(())?;

    let mut samples = Vec::new();
    for _ in 0..rounds {
        turns.recv()?;
        for frame in 0..WARMING_FRAMES + TIMED_FRAMES {
            let start = Instant::now();
            contender.frame(work)?;
            if frame >= WARMING_FRAMES {
                samples.push(start.elapsed().as_nanos() as f64 / work.draws.len() as f64);
            }
            contender.wait_for_gpu()?;
        }
        report.send(())?;
    }
    samples.sort_by(f64::total_cmp);

    turns.recv()?;
    let outcome = Outcome { adapter: contender.adapter(), picture: contender.picture()?, samples };
    report.send(())?;
    // Closing one EGL display can close another's, so each stays open until all have their pictures.
    let _ = turns.recv();
    Ok(outcome)
}

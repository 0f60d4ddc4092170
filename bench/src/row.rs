//! Times the contenders of one row in turns, on the same buffers.
//!
//! A sample poisons the output, times a batch of runs between two device events, and checks the output.
//! A batch lasts about [`BATCH_SECONDS`], so small problems run from a warm cache.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};

use bytemuck::Pod;
use cuda_device::host::{Device, Error, Event};

use crate::Result;
use crate::peers::{Call, Peers, Shape};
use crate::problem::{Data, Problem};
use crate::report::{Measurement, Timing};

/// How often the inputs are made anew. A turn that is not counted follows each time, as a warm-up.
const ROUNDS: usize = 3;
const TURNS_PER_ROUND: usize = 7;
pub(crate) const SAMPLES: usize = ROUNDS * TURNS_PER_ROUND;
pub(crate) const BATCH_SECONDS: f64 = 2e-3;
/// The most runs in a batch that is held back. The driver's queue is not endless.
const MOST_HELD: f64 = 100.0;

pub(crate) struct Bench {
    pub(crate) device: Device,
    pub(crate) peers: Peers,
    /// The suite that is running.
    pub(crate) suite: Cell<&'static str>,
    /// A row runs if its name and size contain one of these, or if there are none.
    pub(crate) filters: Vec<String>,
    pub(crate) measurements: RefCell<Vec<Measurement>>,
}

impl Bench {
    pub(crate) fn wants(&self, title: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| title.contains(filter))
    }

    /// Prints a row's lines of the table, and keeps it for the JSON.
    pub(crate) fn record(&self, measurement: Measurement) {
        print!("{measurement}");
        self.measurements.borrow_mut().push(measurement);
    }

    /// The seconds of one run, over a batch.
    pub(crate) fn time(&self, batch: u32, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
        let start = Event::record(&self.device)?;
        (0..batch).try_for_each(|_| run())?;
        let elapsed = Event::record(&self.device)?.since(&start)?;
        Ok(elapsed.as_secs_f64() / f64::from(batch))
    }

    /// A row for each problem that the filters let through.
    pub(crate) fn rows<'a, I: Pod, O: Pod>(
        &'a self,
        problems: impl IntoIterator<Item = Problem<I, O>>,
    ) -> impl Iterator<Item = Row<'a, I, O>> {
        let wanted =
            |problem: &Problem<I, O>| self.wants(&format!("{} {}", problem.name, problem.size));
        problems.into_iter().filter(wanted).map(|problem| Row {
            bench: self,
            problem,
            contenders: Vec::new(),
            is_held: false,
        })
    }
}

type Ours<'a, I, O> = Box<dyn FnMut(&mut Data<I, O>) -> Result<(), Error> + 'a>;

enum Runner<'a, I: Pod, O: Pod> {
    Ours(Ours<'a, I, O>),
    Peer(&'static str),
}

struct Contender<'a, I: Pod, O: Pod> {
    runner: Runner<'a, I, O>,
    check: Option<&'static str>,
    timing: Timing,
}

#[must_use]
pub(crate) struct Row<'a, I: Pod, O: Pod> {
    bench: &'a Bench,
    problem: Problem<I, O>,
    contenders: Vec<Contender<'a, I, O>>,
    is_held: bool,
}

impl<'a, I: Pod, O: Pod> Row<'a, I, O> {
    /// Adds one of our variants, which submits all of its work to the device's default queue.
    pub(crate) fn ours(
        self,
        name: &str,
        run: impl FnMut(&mut Data<I, O>) -> Result<(), Error> + 'a,
    ) -> Self {
        self.add(name, Runner::Ours(Box::new(run)), None)
    }

    /// Adds the `PEER` named `function`.
    pub(crate) fn peer(self, name: &str, function: &'static str) -> Self {
        self.add(name, Runner::Peer(function), None)
    }

    /// Adds a peer that moves the same bytes to another result.
    pub(crate) fn peer_checked_by(
        self,
        name: &str,
        function: &'static str,
        check: &'static str,
    ) -> Self {
        self.add(name, Runner::Peer(function), Some(check))
    }

    /// Holds each batch back for long enough to submit it, so that no contender waits for the host.
    pub(crate) fn held(self) -> Self {
        Self {
            is_held: true,
            ..self
        }
    }

    fn add(mut self, name: &str, runner: Runner<'a, I, O>, check: Option<&'static str>) -> Self {
        let timing = Timing::new(name, matches!(runner, Runner::Peer(_)));
        let check = check.or(self.problem.prepare_and_check.map(|(_, check)| check));
        self.contenders.push(Contender {
            runner,
            check,
            timing,
        });
        self
    }

    /// Times the contenders, and prints their lines of the table.
    pub(crate) fn measure(mut self) -> Result<()> {
        let timed = self.take_turns();
        let Problem {
            name, size, work, ..
        } = self.problem;
        timed.map_err(|error| format!("{name} {size}: {error}"))?;
        let timings = self
            .contenders
            .into_iter()
            .map(|contender| contender.timing)
            .collect();
        self.bench.record(Measurement {
            suite: self.bench.suite.get(),
            name,
            size,
            work: Some(work),
            timings,
        });
        Ok(())
    }

    fn take_turns(&mut self) -> Result<()> {
        let Bench { device, peers, .. } = self.bench;
        let mut data = self.problem.allocate(device)?;
        let mut wrong = device.zeros(1)?;
        let mut call = Call::new(&mut data, &mut wrong);
        let count = self.contenders.len();
        let (mut batch, is_held) = (1, self.is_held);
        let most = if is_held { MOST_HELD } else { 1000.0 };
        for round in 0..ROUNDS {
            if let Some((prepare, _)) = self.problem.prepare_and_check {
                call.seed = RandomState::new().hash_one(round);
                data.expected.zero(device)?;
                peers.get(prepare)?.submit(&call)?;
            }
            if round == 0 {
                // The first run loads code, and the second tells how long a batch should be.
                let mut fastest = f64::INFINITY;
                for contender in &mut self.contenders {
                    contender.time(self.bench, &mut data, &call, 1, is_held)?;
                    fastest =
                        fastest.min(contender.time(self.bench, &mut data, &call, 4, is_held)?);
                }
                batch = (BATCH_SECONDS / fastest).clamp(1.0, most) as u32;
            }
            for turn in 0..=TURNS_PER_ROUND {
                for place in 0..count {
                    let contender = &mut self.contenders[(turn + place) % count];
                    let seconds = contender.time(self.bench, &mut data, &call, batch, is_held)?;
                    if turn > 0 {
                        contender.timing.add(seconds);
                    }
                    if let Some(check) = contender.check {
                        wrong.zero(device)?;
                        peers.get(check)?.submit(&call)?;
                        contender.timing.wrong = contender.timing.wrong.max(wrong.download()?[0]);
                    }
                }
            }
        }
        Ok(())
    }
}

impl<I: Pod, O: Pod> Contender<'_, I, O> {
    /// The seconds of one run, over a batch.
    fn time(
        &mut self,
        bench: &Bench,
        data: &mut Data<I, O>,
        call: &Call,
        batch: u32,
        is_held: bool,
    ) -> Result<f64> {
        let run: Box<dyn FnMut() -> Result<()>> = match &mut self.runner {
            Runner::Ours(run) => Box::new(|| Ok(run(data)?)),
            Runner::Peer(name) => {
                let peer = bench.peers.get(name)?;
                Box::new(move || peer.submit(call))
            }
        };
        if self.check.is_some() {
            bench.peers.get("poison")?.submit(call)?;
        }
        if is_held {
            let Bench { device, peers, .. } = bench;
            peers.launch(device, "hold", Shape::over(1, 1), &[batch.into()])?;
        }
        bench.time(batch, run)
    }
}

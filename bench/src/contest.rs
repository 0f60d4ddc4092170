//! Times kernels of ours beside a CUDA C++ kernel that takes the same arguments.
//!
//! Each contender first runs once, and its output is compared with the peer's. Then they take turns.

use cuda_device::host::{Buffer, Error};

use crate::Result;
use crate::inputs::Numbers;
use crate::peers::{Call, Peer, Shape, Slot};
use crate::report::{Measurement, Timing};
use crate::row::{BATCH_SECONDS, Bench, SAMPLES};

/// The buffer that the contenders write, and how closely they must agree on it.
pub(crate) struct Output<T: Numbers> {
    buffer: Buffer<T>,
    /// What a kernel that works in place starts from.
    start: Option<Buffer<T>>,
    tolerance: f64,
    outliers: f64,
}

impl<T: Numbers> Output<T> {
    /// `len` elements, all of which a kernel must write.
    pub(crate) fn poisoned(bench: &Bench, len: usize) -> Result<Self> {
        Ok(Self {
            buffer: bench.device.zeros(len)?,
            start: None,
            tolerance: 0.0,
            outliers: 0.0,
        })
    }

    /// Elements that a kernel updates.
    pub(crate) fn starting_as(bench: &Bench, start: Buffer<T>) -> Result<Self> {
        let blank = Self::poisoned(bench, start.len())?;
        let start = Some(start);
        Ok(Self { start, ..blank })
    }

    /// Lets a number differ from the peer's `x` by `tolerance * (1 + |x|)`.
    pub(crate) fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Lets this share of the numbers differ by more, where a rounding can tip a comparison.
    pub(crate) fn but_for(self, outliers: f64) -> Self {
        Self { outliers, ..self }
    }

    /// The peer's poison differs from ours, so that what neither writes counts as wrong.
    fn reset(&mut self, bench: &Bench, is_peer: bool) -> Result<()> {
        match &self.start {
            Some(start) => Ok(self.buffer.copy_from(&bench.device, start)?),
            None => bench.poison(&mut self.buffer, if is_peer { 0xfe } else { 0xff }),
        }
    }

    fn count_wrong(&self, bench: &Bench, expected: &Buffer<T>) -> Result<u64> {
        let wrong = bench.count_different(&self.buffer, expected, self.tolerance)?;
        let allowed = self.outliers * (expected.len() * T::COUNT) as f64;
        Ok(if wrong as f64 > allowed { wrong } else { 0 })
    }
}

type Run<'a, T> = Box<dyn FnMut(&mut Buffer<T>) -> Result<()> + 'a>;

/// One row. Its first contender is the peer.
#[must_use]
pub(crate) struct Contest<'a, T: Numbers> {
    bench: &'a Bench,
    name: String,
    out: Output<T>,
    runs: Vec<Run<'a, T>>,
    timings: Vec<Timing>,
    /// About how many seconds a contender may take, if [`SAMPLES`] batches would take longer.
    budget: f64,
}

impl Bench {
    pub(crate) fn contest<T: Numbers>(&self, name: &str, out: Output<T>) -> Contest<'_, T> {
        Contest {
            bench: self,
            name: name.to_owned(),
            out,
            runs: Vec::new(),
            timings: Vec::new(),
            budget: f64::INFINITY,
        }
    }
}

impl<'a, T: Numbers> Contest<'a, T> {
    /// Adds the `KERNEL` named `kernel`, whose parameters are `inputs`, the output, and `sizes`.
    pub(crate) fn twin(
        self,
        name: &str,
        kernel: &str,
        shape: Shape,
        inputs: &[&dyn Slot],
        sizes: &[&dyn Slot],
    ) -> Self {
        let (bench, kernel) = (self.bench, kernel.to_owned());
        let slots = [inputs, &[&self.out.buffer], sizes].concat();
        let slots: Vec<_> = slots.iter().map(|it| it.slot()).collect();
        self.any_peer(name, move |_| {
            bench.peers.launch(&bench.device, &kernel, shape, &slots)
        })
    }

    /// Adds a peer that submits its work to the device's default queue.
    pub(crate) fn any_peer(
        mut self,
        name: &str,
        run: impl FnMut(&mut Buffer<T>) -> Result<()> + 'a,
    ) -> Self {
        self.timings.push(Timing::new(name, true));
        self.runs.push(Box::new(run));
        self
    }

    /// Adds the `PEER` named `function`, whose call has only the output and `n`.
    pub(crate) fn peer(mut self, name: &str, function: &'static str, n: usize) -> Self {
        let (peers, call) = (&self.bench.peers, Call::on(&mut self.out.buffer, n));
        let mut peer = None;
        self.any_peer(name, move |_| match &peer {
            Some(peer) => Peer::submit(peer, &call),
            None => peer.insert(peers.get(function)?).submit(&call),
        })
    }

    /// Adds one of our variants, which submits its work to the device's default queue.
    pub(crate) fn ours(
        mut self,
        name: &str,
        mut run: impl FnMut(&mut Buffer<T>) -> Result<(), Error> + 'a,
    ) -> Self {
        self.timings.push(Timing::new(name, false));
        self.runs.push(Box::new(move |out| Ok(run(out)?)));
        self
    }

    /// Takes fewer samples, but at least three, for a suite with many rows. The output is not reset between them.
    #[cfg(feature = "algorithms")]
    pub(crate) fn in_seconds(self, budget: f64) -> Self {
        Self { budget, ..self }
    }

    /// Notes the bytes of temporary memory that each contender needs.
    #[cfg(feature = "algorithms")]
    pub(crate) fn with_scratch(mut self, bytes: impl Iterator<Item = usize>) -> Self {
        for (timing, bytes) in self.timings.iter_mut().zip(bytes) {
            timing.scratch_bytes = Some(bytes);
        }
        self
    }

    /// Checks and times the contenders, unless the filters leave the row out.
    pub(crate) fn measure(mut self) -> Result<()> {
        if !self.bench.wants(&self.name) {
            return Ok(());
        }
        let done = self.check().and_then(|()| self.take_turns());
        done.map_err(|error| format!("{}: {error}", self.name))?;
        self.bench.record(Measurement {
            suite: self.bench.suite.get(),
            name: self.name,
            size: String::new(),
            work: None,
            timings: self.timings,
        });
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        let Self { bench, out, .. } = self;
        let mut expected = bench.device.zeros(out.buffer.len())?;
        for (index, run) in self.runs.iter_mut().enumerate() {
            out.reset(bench, index == 0)?;
            run(&mut out.buffer)?;
            if index == 0 {
                expected.copy_from(&bench.device, &out.buffer)?;
            }
            self.timings[index].wrong = out.count_wrong(bench, &expected)?;
        }
        match &out.start {
            Some(start) if bench.count_different(start, &expected, out.tolerance)? == 0 => {
                Err("the peer changes nothing, so the check would pass anything".into())
            }
            _ => Ok(()),
        }
    }

    fn take_turns(&mut self) -> Result<()> {
        let count = self.runs.len();
        let (mut batches, mut longest) = (Vec::new(), BATCH_SECONDS);
        for index in 0..count {
            let seconds = self.time(index, 1)?;
            batches.push((BATCH_SECONDS / seconds).clamp(1.0, 1000.0) as u32);
            longest = longest.max(seconds);
        }
        for turn in 0..((self.budget / longest) as usize).clamp(3, SAMPLES) {
            for index in (0..count).map(|place| (turn + place) % count) {
                let seconds = self.time(index, batches[index])?;
                self.timings[index].add(seconds);
            }
        }
        Ok(())
    }

    /// The seconds of one run, over a batch. A run before it keeps the GPU busy while it is submitted.
    fn time(&mut self, index: usize, batch: u32) -> Result<f64> {
        let is_thorough = self.budget.is_infinite();
        if is_thorough {
            self.out.reset(self.bench, false)?;
        }
        let mut run = || self.runs[index](&mut self.out.buffer);
        if batch > 1 || is_thorough {
            run()?;
        }
        self.bench.time(batch, run)
    }
}

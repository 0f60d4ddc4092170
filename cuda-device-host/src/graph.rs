//! Work that is recorded once and replayed many times.

use std::fmt;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{PoisonError, RwLockWriteGuard};

use smallvec::SmallVec;

use crate::device::Backend;
use crate::error::refuse;
use crate::gpu::Work;
use crate::queue::{Route, Target};
use crate::tape::{Jobs, Recording, Tape};
use crate::{Device, Error, Queue};

/// Launches, copies and zeroings that are submitted as one, made by [`Device::record`].
///
/// A graph keeps its buffers alive without borrowing them, so the program can read and change them between
/// replays. A replay is ordered with their other uses, as a launch is.
///
/// # Examples
///
/// ```
/// # use cuda_device_host::{Device, Error};
/// let device = Device::simulator();
/// let (mut input, mut output) = (device.zeros::<u8>(2)?, device.zeros::<u8>(2)?);
/// let graph = device.record(|recorder| output.copy_from(recorder, &input))?;
/// input.copy_from_host(&[1, 2])?;
/// graph.replay(&device)?;
/// assert_eq!(output.download()?, [1, 2]);
/// # Ok::<(), Error>(())
/// ```
pub struct Graph {
    pub(crate) recording: Recording,
    device: Device,
}

/// A [`Queue`] that runs nothing, and keeps its work for a [`Graph`].
pub struct Recorder {
    tape: Tape,
    device: Device,
}

impl Device {
    /// Makes a graph of what `work` submits to the recorder, in that order.
    ///
    /// Each launch is checked now, and its shape and values are fixed. All else that `work` does happens
    /// now and once: a buffer that it makes is not zeroed again at a replay.
    ///
    /// These cannot be recorded, and are refused: an [`Event`](crate::Event), a wait, a replay, another
    /// library's memory, and the host's own use of a buffer in conflict with recorded work, which has not
    /// run yet.
    ///
    /// # Errors
    ///
    /// If `work` fails, the driver cannot make the graph, or a kernel has faulted on the GPU.
    pub fn record(
        &self,
        work: impl FnOnce(&Recorder) -> Result<(), Error>,
    ) -> Result<Graph, Error> {
        let recorder = Recorder {
            tape: Tape::new(self)?,
            device: self.clone(),
        };
        work(&recorder)?;
        Ok(Graph {
            recording: recorder.tape.finish()?,
            device: recorder.device,
        })
    }
}

impl Graph {
    /// The device that runs the graph.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Submits the recorded work. The host does not wait.
    ///
    /// # Errors
    ///
    /// If the queue is of another device or is itself recording, the host has a view of a pinned buffer
    /// that the graph uses, the simulator finds a bug, or a kernel has faulted on the GPU.
    pub fn replay(&self, queue: &impl Queue) -> Result<(), Error> {
        if *queue.device() != self.device {
            let (theirs, ours) = (self.device.name(), queue.device().name());
            refuse!("the graph belongs to another device ({theirs}) than the queue ({ours})");
        }
        // SAFETY: the queue is of this device, and the guard lives until the end of the statement.
        unsafe { self.submit(queue, &self.alone()) }
    }

    /// Shuts out every other use of a buffer that any graph of the device holds.
    pub(crate) fn alone(&self) -> RwLockWriteGuard<'_, ()> {
        self.device
            .replays()
            .write()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    ///
    /// The queue and the guard are of the graph's device.
    pub(crate) unsafe fn submit(
        &self,
        queue: &impl Queue,
        _alone: &RwLockWriteGuard<'_, ()>,
    ) -> Result<(), Error> {
        let Recording { jobs, uses, .. } = &self.recording;
        if uses
            .iter()
            .any(|(allocation, _)| allocation.views.load(SeqCst) != 0)
        {
            refuse!(
                "the host still has a view of a pinned buffer that the graph uses; drop it first"
            );
        }
        match (jobs, queue.route(), self.device.backend()) {
            (_, Target::Tape(_), _) => {
                refuse!("a replay cannot be recorded; record its work again")
            }
            (Jobs::Gpu(executable), Target::Gpu(gpu, lane), _) => {
                let uses: SmallVec<[_; 16]> = uses
                    .iter()
                    .filter_map(|(allocation, access)| allocation.used(access.clone()))
                    .collect();
                // SAFETY: the tape was promised that the work is sound to repeat and has only these uses.
                // The lock shuts out every other use of those buffers, and every other replay.
                unsafe { gpu.submit(lane, &Work::Replay(executable), &uses) }
            }
            (Jobs::Simulator(steps), _, Backend::Simulator(simulated)) => {
                steps.iter().try_for_each(|step| step(simulated))
            }
            _ => unreachable!("a graph and a queue have their device's backend"),
        }
    }
}

impl Queue for Recorder {
    fn device(&self) -> &Device {
        &self.device
    }
}

impl Route for Recorder {
    fn route(&self) -> Target<'_> {
        Target::Tape(&self.tape)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Graph").field(&self.device).finish()
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recorder").field(&self.device).finish()
    }
}

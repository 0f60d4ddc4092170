//! A run of a buffer's bytes, and the submission of work on such runs.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::{fmt, ptr};

use smallvec::SmallVec;

use crate::allocation::Allocation;
use crate::device::Backend;
use crate::error::refuse;
use crate::gpu::Access;
use crate::queue::Target;
use crate::tape::Job;
use crate::{Device, Error, Queue};

/// Bytes within an allocation. Whoever holds one has at least a shared borrow of them.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    offset: usize,
    bytes: usize,
}

impl<'a> Span<'a> {
    pub(crate) fn whole(allocation: &'a Arc<Allocation>) -> Self {
        Self {
            allocation,
            offset: 0,
            bytes: allocation.bytes,
        }
    }

    /// The elements in `range`, for elements of `size` bytes.
    #[track_caller]
    pub(crate) fn part(self, range: impl RangeBounds<usize>, size: usize) -> Self {
        let len = self.bytes / size;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        assert!(
            start <= end && end <= len,
            "the range {start}..{end} does not lie within {len} elements"
        );
        Self {
            offset: self.offset + start * size,
            bytes: (end - start) * size,
            ..self
        }
    }

    pub(crate) fn device(self) -> &'a Device {
        &self.allocation.device
    }

    pub(crate) fn address(self) -> usize {
        self.allocation.address + self.offset
    }

    pub(crate) fn bytes(self) -> usize {
        self.bytes
    }

    pub(crate) fn access(self, writes: bool) -> Access {
        Access {
            bytes: self.offset..self.offset + self.bytes,
            writes,
        }
    }

    /// The address as a pointer, which the host can follow only if the memory is its own.
    pub(super) fn pointer(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address())
    }

    pub(super) fn expose(self) -> *mut u8 {
        if let Some(block) = self.allocation.block() {
            block.expose();
        }
        self.pointer()
    }

    #[inline]
    pub(crate) fn check_device(
        self,
        what: impl fmt::Display,
        device: &Device,
    ) -> Result<(), Error> {
        if self.device() != device {
            let (theirs, ours) = (self.device().name(), device.name());
            refuse!("{what} belongs to another device ({theirs}) than the queue ({ours})");
        }
        Ok(())
    }
}

/// Gives `queue` a job that reads `spans`, and writes those with `true`.
///
/// # Safety
///
/// The job and the spans are of the queue's device. The job is sound to run any number of times, and
/// reaches no buffer but by `spans`, of which the caller borrows the written ones exclusively.
#[inline]
pub(crate) unsafe fn submit<'a>(
    queue: &dyn Queue,
    job: Job<'_>,
    spans: impl Iterator<Item = (Span<'a>, bool)> + Clone,
) -> Result<(), Error> {
    let uses = spans
        .filter(|(span, _)| span.bytes != 0)
        .map(|(span, writes)| (span.allocation, span.access(writes)));
    let _turn = uses
        .clone()
        .find_map(|(allocation, _)| allocation.hold_replays());
    match (queue.route(), job, queue.device().backend()) {
        // SAFETY: the caller's promise.
        (Target::Tape(tape), job, _) => unsafe { tape.add(job, uses) },
        (Target::Gpu(gpu, lane), Job::Gpu(work), _) => {
            // `collect` would take the uses one by one through memory, which is slow enough to show.
            let mut listed = SmallVec::<[_; 16]>::new();
            uses.filter_map(|(allocation, access)| allocation.used(access))
                .for_each(|it| listed.push(it));
            // SAFETY: the caller's promise. Its borrows shut out every use in conflict but a replay, and
            // the lock shuts out that.
            unsafe { gpu.submit(lane, &work, &listed) }
        }
        (_, Job::Simulator(step), Backend::Simulator(simulated)) => step(simulated),
        _ => unreachable!("a job and a queue have their device's backend"),
    }
}

impl fmt::Debug for Span<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes on {}", self.bytes, self.device().name())
    }
}

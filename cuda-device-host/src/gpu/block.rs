//! The memory behind one buffer, with its pending uses.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use super::context::Current;
use super::driver::Failure;
use super::heap::{Place, Reserved, Spare};
use super::lane::Mark;
use super::order::Order;
use super::{Access, Gpu, Lane, Use, Work};
use crate::Error;

/// Dropping it calls no function of the driver, so the driver's own threads may do that.
pub(crate) struct Block {
    gpu: &'static Gpu,
    /// `None` if there are no bytes, or they are another library's.
    reserved: Option<Reserved>,
    pub(super) order: Order,
    /// The zeroing of a new buffer.
    fill: OnceLock<Mark>,
    /// Whether a raw pointer was taken.
    exposed: AtomicBool,
    /// Whether the memory is kept for the next scratch buffer.
    is_scratch: bool,
}

impl Gpu {
    /// A block of `size` bytes for a buffer of `bytes`, and its address. On the device, that is a multiple
    /// of 256. With a lane it is scratch memory of the device, which that lane's work may still be using.
    pub(crate) fn allocate(
        &'static self,
        place: Place,
        size: usize,
        bytes: usize,
        lane: Option<&Arc<Lane>>,
    ) -> Result<(Arc<Block>, usize), Error> {
        let reserved = self.call(|current| match lane {
            Some(lane) => self.reserve_scratch(current, lane, size),
            None => self.reserve(current, place, size),
        })?;
        let start = reserved.start;
        let block = Block::new(self, Some(reserved), bytes, lane.is_some());
        if let Some(lane) = lane {
            // This stands for the uses by the memory's earlier buffers.
            block.order.note(lane, &block.order.whole());
            lane.note_use();
        }
        Ok((block, start))
    }

    /// A block for memory that is not this crate's to free.
    pub(crate) fn borrow(&'static self, bytes: usize) -> Arc<Block> {
        Block::new(self, None, bytes, false)
    }
}

impl Block {
    fn new(
        gpu: &'static Gpu,
        reserved: Option<Reserved>,
        bytes: usize,
        is_scratch: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            gpu,
            reserved,
            order: Order::new(bytes),
            fill: OnceLock::new(),
            exposed: AtomicBool::new(false),
            is_scratch,
        })
    }

    pub(super) fn is_ours(&self) -> bool {
        self.reserved.is_some()
    }

    pub(crate) fn is_exposed(&self) -> bool {
        self.exposed.load(SeqCst)
    }

    #[inline]
    pub(super) fn is_pinned(&self) -> bool {
        self.reserved
            .as_ref()
            .is_some_and(|reserved| reserved.place == Place::Pinned)
    }

    /// Starts to zero the buffer, on a lane where no other work is ahead of it.
    ///
    /// # Safety
    ///
    /// The buffer starts at `address`, and nothing else has used it.
    pub(crate) unsafe fn fill(self: &Arc<Self>, address: usize) -> Result<(), Error> {
        let (access, lane) = (self.order.whole(), &self.gpu.fills);
        let work = Work::Zero {
            to: address,
            bytes: access.bytes.end,
        };
        // SAFETY: the work writes the buffer and no more.
        unsafe {
            self.gpu.submit(
                lane,
                &work,
                &[Use {
                    block: self,
                    access,
                }],
            )
        }?;
        self.fill.get_or_init(|| Mark::end_of(lane));
        Ok(())
    }

    /// Allows for uses through a raw pointer, on any stream.
    pub(crate) fn expose(&self) {
        let was_hidden = !self.exposed.swap(true, SeqCst);
        self.order.lose_track();
        // The pointer's user knows nothing of the memory's earlier buffers.
        if self.is_scratch && was_hidden {
            let earlier = self.order.conflicts(&self.order.whole());
            self.gpu.context.clean_up(|current| {
                (earlier.iter()).try_for_each(|mark| current.insist(mark.wait(current)))
            });
        }
        // The pointer's user cannot name that lane, and so cannot follow it.
        if let Some(fill) = self.fill.get().filter(|fill| !fill.is_known_done()) {
            self.gpu
                .context
                .clean_up(|current| current.insist(fill.wait(current)));
        }
    }

    /// Blocks the host until all that conflicts with `access` is done.
    pub(crate) fn wait(&self, current: &Current, access: &Access) -> Result<(), Failure> {
        self.order.wait(current, self.gpu, access)
    }

    /// Orders the next work of `lane` after every use so far, by a wait on the host if need be.
    pub(crate) fn hand_over(&self, current: &Current, lane: &Arc<Lane>) -> Result<(), Failure> {
        if self.exposed.load(SeqCst) {
            return self.gpu.wait_for_all(current);
        }
        self.order.admit(
            current,
            lane,
            &self.order.whole(),
            lane.capture(current)?.is_some(),
        )
    }

    /// Gives up a buffer's hold on its block. Only a raw pointer to it makes this wait.
    pub(crate) fn release(self: Arc<Self>) {
        let gpu = self.gpu;
        let waits = self.is_ours() && self.exposed.load(SeqCst);
        if waits
            && gpu
                .context
                .enter(|current| gpu.wait_for_all(current))
                .is_err()
        {
            // It may still be in use.
            return std::mem::forget(self);
        }
        drop(self);
        gpu.tidy();
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(reserved) = self.reserved.take() {
            let spare = Spare(reserved, self.order.conflicts(&self.order.whole()));
            if self.is_scratch {
                self.gpu.shelve(spare);
            } else {
                self.gpu.heap.keep(spare);
            }
        }
    }
}

//! The barrier that makes loads safe.

use core::fmt;
use core::marker::PhantomData;

use bytemuck::Pod;
use cuda_device_abi::LOAD_BARRIER_BYTES;

use super::{TmaSource, TmaTile, bulk};
use crate::cells::{Cells, Memory, Sealed};
use crate::intrinsics::exits;
use crate::intrinsics::mbarrier::Mbarrier;
use crate::pipeline::check_copy;
use crate::shared::{
    MAX_COUNT, NeedsSharedAttribute, Opaque, Shape, SharedStages, Storage, storage_base,
};
use crate::{SharedSlice, cluster, thread};

/// The bit of the barrier's word that is set while a thread is inside `load`, or has claimed the barrier.
/// The bit below is the parity of the next phase, and those above are the rank of the word's last writer.
const BUSY: u32 = 2;

/// This thread's word with these two low bits.
#[inline(always)]
fn signed(bits: u32) -> u32 {
    (thread::rank() as u32) << 2 | bits
}

/// Takes the word for this thread, and gives the two low bits that it had.
///
/// # Safety
///
/// The barrier has a word.
#[inline(always)]
#[track_caller]
unsafe fn occupy(barrier: Mbarrier) -> u32 {
    exits::note_loader();
    // SAFETY: it is the caller's promise.
    unsafe { barrier.swap_word(signed(BUSY)) & 3 }
}

/// If this thread started the last phase, waits until that is complete, or until another thread takes the word. That
/// one then waits for the phase before it starts its own, and comes here in the end too.
///
/// # Safety
///
/// The barrier has a word.
#[inline(always)]
pub(crate) unsafe fn finish_own_phase(barrier: Mbarrier) {
    // SAFETY: it is the caller's promise.
    unsafe {
        let word = barrier.word();
        if word & !3 == signed(0) {
            barrier.wait_while_word(word as usize ^ 1, word);
        }
    }
}

/// A barrier on which TMA loads complete. It counts their bytes itself, so they need no `unsafe`.
///
/// Each call of [`load`](Self::load) is one phase, numbered from zero. The barrier is initialised before
/// the kernel's body starts, and the block does not end with a load in flight.
/// [`SharedStages`](crate::shared::SharedStages) makes several. The [module](super) has an example.
#[derive(Debug)]
pub struct LoadBarrier(Opaque<u64>);

impl Sealed for LoadBarrier {}

impl Storage for LoadBarrier {
    const SHAPE: Shape = Shape {
        arrivals: 1,
        ..Shape::array::<[u64; LOAD_BARRIER_BYTES / 8]>(1, 0)
    };
}

impl LoadBarrier {
    /// The value of a shared `static`.
    pub const UNINIT: NeedsSharedAttribute<Self> = NeedsSharedAttribute::NEW;

    #[inline(always)]
    fn object(&self) -> Mbarrier {
        // SAFETY: a reference is the address of storage that was declared with this type's shape.
        unsafe { Mbarrier::new(storage_base(self), 1) }
    }

    /// Starts the next phase, which completes when all that `start` loads has landed. One thread calls it.
    ///
    /// If the phase before is not yet complete, it first waits for that.
    ///
    /// # Panics
    ///
    /// If a call on the same barrier is under way, or the loads come to 2^20 bytes: 2^19 in a cluster of two.
    #[inline]
    #[track_caller]
    pub fn load(&self, start: impl FnOnce(&mut Loads<'_>)) {
        let barrier = self.object();
        // SAFETY: the storage has the word.
        let parity = unsafe { occupy(barrier) };
        assert!(
            parity < BUSY,
            "two loads use one `LoadBarrier` at once; let one thread call `load`"
        );
        let bytes = self.start(parity as usize, start);
        // SAFETY: the word gave this phase to this call alone, and the one before is complete, so this is
        // its one arrival. It expects exactly what was started, which `count` has kept in range. The word
        // is free first, so that whoever sees the phase complete can start the next.
        unsafe {
            barrier.swap_word(signed(parity ^ 1));
            barrier.arrive_expecting(bytes);
        }
    }

    /// Waits for the phase before the one of this `parity`, and gives the bytes that `start` then loads.
    #[inline(always)]
    #[track_caller]
    fn start(&self, parity: usize, start: impl FnOnce(&mut Loads<'_>)) -> u32 {
        self.wait(parity ^ 1);
        let mut loads = Loads {
            barrier: self.object(),
            bytes: 0,
            phase: PhantomData,
        };
        start(&mut loads);
        loads.bytes as u32
    }

    /// Keeps every phase from the next on for the caller, whose loads then need no atomic. That phase is even.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn claim(&self) {
        // SAFETY: the storage has the word.
        let word = unsafe { occupy(self.object()) };
        assert!(
            word == 0,
            "two senders use one ring; split it once, and let one thread call `send`"
        );
    }

    /// As [`load`](Self::load), for the phase of this `parity`.
    ///
    /// # Safety
    ///
    /// The caller has [claimed](Self::claim) the barrier. Its calls do not nest, and `parity` is 0 and 1 in turn.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn load_claimed(&self, parity: usize, start: impl FnOnce(&mut Loads<'_>)) {
        let bytes = self.start(parity, start);
        // SAFETY: the word never loses `BUSY` again, so every other `load` or `claim` panics, and this is the
        // phase's one arrival. The rest is as in `load`.
        unsafe {
            self.object().arrive_expecting(bytes);
            self.object().set_word(signed(BUSY | (parity as u32 ^ 1)));
        }
    }

    /// Waits until this `phase` is complete, and makes its loads visible. Only its lowest bit counts.
    #[inline]
    #[track_caller]
    pub fn wait(&self, phase: usize) {
        self.object().wait::<false>(phase);
    }

    /// Whether [`wait`](Self::wait) would return at once. If so, it has the same effect.
    #[inline]
    #[track_caller]
    pub fn is_complete(&self, phase: usize) -> bool {
        self.object().test(phase)
    }
}

/// The loads of one phase of a [`LoadBarrier`].
pub struct Loads<'a> {
    barrier: Mbarrier,
    /// All that was started on `barrier` in this phase.
    bytes: usize,
    /// Invariant, so that those of two nested calls cannot be swapped.
    phase: PhantomData<*mut &'a ()>,
}

impl fmt::Debug for Loads<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loads")
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

impl Loads<'_> {
    #[inline]
    #[track_caller]
    fn count(&mut self, bytes: usize) {
        self.bytes += bytes;
        // The other block of a pair may add its share of two phases.
        assert!(
            self.bytes <= MAX_COUNT >> usize::from(cluster::blocks() == 2),
            "one phase of a barrier loads fewer than 2^20 bytes, and 2^19 in a cluster of two"
        );
    }

    /// Loads `tile` from the position `at` of a tensor, with zeros outside it: `cp.async.bulk.tensor`.
    ///
    /// # Panics
    ///
    /// If the column is not a multiple of 16 bytes.
    #[inline]
    #[track_caller]
    pub fn tile<S: TmaTile, const RANK: usize>(
        &mut self,
        source: TmaSource<'_, S, RANK>,
        at: [i32; RANK],
        tile: &S,
    ) {
        self.count(S::BYTES);
        // SAFETY: the phase cannot complete before `load` arrives, expecting these bytes. By the need
        // that `swap_word` declares, a thread waits for it before the block ends: see `finish_own_phase`.
        unsafe { source.start(tile, at, self.barrier, None) }
    }

    /// As [`tile`](Self::tile), into both blocks of a cluster of two. Global memory is read once.
    ///
    /// The other block makes the same call for another tile of this size, and the phase waits for both tiles.
    /// If the blocks disagree, the kernel hangs. A [`Ring`](crate::tile::Ring::paired) tells when both are ready.
    ///
    /// # Panics
    ///
    /// If the cluster has another size, and as `tile` does.
    #[inline]
    #[track_caller]
    pub fn multicast<S: TmaTile, const RANK: usize>(
        &mut self,
        source: TmaSource<'_, S, RANK>,
        at: [i32; RANK],
        tile: &S,
    ) {
        assert!(cluster::blocks() == 2, "this multicast needs `cluster = 2`");
        self.count(2 * S::BYTES);
        // SAFETY: a block's phase completes only when the other has sent it as many bytes as it has sent the
        // other. So neither is more than a phase ahead, which `count` keeps in range. Neither ends before both
        // have seen their last phase complete, and then both have sent the same, and all of it has landed.
        unsafe { source.start(tile, at, self.barrier, Some(0b11)) }
    }

    /// Loads `N` tiles that lie side by side in the tensor, the first at `at`.
    ///
    /// # Panics
    ///
    /// As [`tile`](Self::tile) does.
    #[inline]
    #[track_caller]
    pub fn tiles<S: TmaTile, const RANK: usize, const N: usize>(
        &mut self,
        source: TmaSource<'_, S, RANK>,
        mut at: [i32; RANK],
        tiles: &SharedStages<S, N>,
    ) {
        for index in 0..N {
            self.tile(source, at, tiles.stage(index));
            at[RANK - 1] = at[RANK - 1].wrapping_add(S::BOX.0.cols as i32);
        }
    }

    /// Loads a run of cells from global memory: `cp.async.bulk`. Both sides are aligned to 16 by their types.
    ///
    /// # Panics
    ///
    /// If the lengths differ, or are not a multiple of 16 bytes.
    #[inline]
    #[track_caller]
    pub fn slice<M: Memory, T: Pod, const A: usize, const B: usize>(
        &mut self,
        from: Cells<'_, M, T, B>,
        to: SharedSlice<'_, T, A>,
    ) {
        const { check_copy::<M, T>(16, A, B) }
        self.count(to.len * size_of::<T>());
        // SAFETY: as in `tile`.
        unsafe { bulk::start(to, from, self.barrier, None) }
    }
}

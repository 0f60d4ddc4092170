//! The barrier in shared memory.

use super::{NeedsSharedAttribute, Opaque, Shape, Storage, storage_base};
use crate::cells::Sealed;
use crate::check::Breach;
use crate::intrinsics::cluster::check_rank;
use crate::intrinsics::mbarrier::Mbarrier;

/// The most arrivals, and the most bytes, that one phase can wait for.
pub(crate) const MAX_COUNT: usize = (1 << 20) - 1;

/// A barrier on which arriving and waiting are apart: PTX's `mbarrier`, from sm_80 on.
///
/// It goes through phases, numbered from zero, each of which completes at the `ARRIVALS`th arrival. It
/// is initialised before the kernel's body starts. [`SharedStages`](super::SharedStages) makes several.
///
/// Some thread must wait for each phase before the next gets an arrival, and no waiter may fall a
/// whole phase behind, since phases are told apart only by parity. The simulator reports both. On a
/// GPU, lanes of a warp that arrive together and are more than the phase still lacks end the launch.
///
/// ```
/// use cuda_device::prelude::*;
/// use cuda_device::shared::SharedBarrier;
///
/// #[kernel(block = 64, arch = "sm_80")]
/// fn hand_over(out: GlobalSlice<u32>) {
///     static VALUES: SharedArray<u32, 32> = SharedArray::UNINIT;
///     static FULL: SharedBarrier<32> = SharedBarrier::UNINIT;
///     if warp::rank() == 1 {
///         VALUES.store(warp::lane(), warp::lane() as u32);
///         FULL.arrive();
///     } else {
///         FULL.wait(0);
///         out.store(warp::lane(), VALUES.load(31 - warp::lane()));
///     }
/// }
///
/// let device = cuda_device::host::Device::simulator();
/// let mut out = device.zeros(32)?;
/// hand_over::launch(&device, 1, &mut out)?;
/// assert_eq!(out.download()?[..2], [31, 30]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[derive(Debug)]
pub struct SharedBarrier<const ARRIVALS: usize>(Opaque<u64>);

impl<const ARRIVALS: usize> Sealed for SharedBarrier<ARRIVALS> {}

impl<const ARRIVALS: usize> Storage for SharedBarrier<ARRIVALS> {
    const SHAPE: Shape = Shape {
        arrivals: ARRIVALS as u32,
        ..Shape::array::<u64>(1, 0)
    }
    .and(Breach::unless(
        matches!(ARRIVALS, 1..=MAX_COUNT),
        "a barrier counts 1 to {} arrivals, found {}",
        &[MAX_COUNT, ARRIVALS],
    ));
}

impl<const ARRIVALS: usize> SharedBarrier<ARRIVALS> {
    /// The value of a shared `static`.
    pub const UNINIT: NeedsSharedAttribute<Self> = NeedsSharedAttribute::NEW;

    #[inline(always)]
    pub(crate) fn object(&self) -> Mbarrier {
        // SAFETY: a reference is the address of storage that was declared with this type's shape.
        unsafe { Mbarrier::new(storage_base(self), ARRIVALS) }
    }

    /// Counts one arrival, and hands this thread's earlier accesses to the block's waiters.
    #[inline]
    #[track_caller]
    pub fn arrive(&self) {
        // SAFETY: a phase that waits for no bytes completes at its last arrival. Whoever makes it wait
        // for bytes has promised that it gets no further one.
        unsafe { self.object().arrive() }
    }

    /// Counts one arrival, and makes the phase also wait for `bytes` more from TMA loads. Needs sm_90.
    ///
    /// [`LoadBarrier`](crate::tma::LoadBarrier) does the same safely, with multicast only to a pair.
    ///
    /// # Safety
    ///
    /// Until this phase completes it gets no more than `ARRIVALS` arrivals. It waits for fewer than
    /// 2^20 bytes in all. The simulator checks both.
    #[inline]
    #[track_caller]
    pub unsafe fn arrive_expecting(&self, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.object().arrive_expecting(bytes as u32) }
    }

    /// Counts one arrival on this barrier in the cluster's block of this `rank`. Needs sm_90.
    ///
    /// This is how a stage is handed back: once that block has waited, its TMA loads may overwrite what
    /// this thread has read. To hand over stores, use [`publish_at`](Self::publish_at), which is slower.
    ///
    /// # Panics
    ///
    /// If the cluster has no such block.
    #[inline]
    #[track_caller]
    pub fn arrive_at(&self, rank: usize) {
        // SAFETY: as in `arrive`, and the rank is checked.
        unsafe { self.object().arrive_at::<false>(check_rank(rank)) }
    }

    /// As [`arrive_at`](Self::arrive_at), and hands all of this thread's earlier accesses to those that
    /// call [`wait_published`](Self::wait_published).
    ///
    /// # Panics
    ///
    /// If the cluster has no such block.
    #[inline]
    #[track_caller]
    pub fn publish_at(&self, rank: usize) {
        // SAFETY: as in `arrive_at`.
        unsafe { self.object().arrive_at::<true>(check_rank(rank)) }
    }

    /// Waits until this `phase` is complete. Only its lowest bit counts, so it is the present phase or
    /// the one before; on a fresh barrier, an odd one is complete.
    #[inline]
    #[track_caller]
    pub fn wait(&self, phase: usize) {
        self.object().wait::<false>(phase);
    }

    /// As [`wait`](Self::wait), and sees what other blocks did before [`publish_at`](Self::publish_at).
    #[inline]
    #[track_caller]
    pub fn wait_published(&self, phase: usize) {
        self.object().wait::<true>(phase);
    }

    /// Whether [`wait`](Self::wait) would return at once. If so, it has the same effect.
    #[inline]
    #[track_caller]
    pub fn is_complete(&self, phase: usize) -> bool {
        self.object().test(phase)
    }
}

//! A ring of stages between the thread that loads them and the warps that read them.

use core::fmt;
use core::ops::Deref;

use super::Warp;
use super::team::together;
use super::view::Handle;
use crate::shared::{SharedBarrier, SharedStages, Storage};
use crate::tma::{LoadBarrier, Loads};
use crate::{cluster, pipeline, warp};

/// Makes a [`Ring`](crate::tile::Ring) of `&SharedStages<S, STAGES>`, each of which `WARPS` warps read:
/// `ring!(stages, STAGES, WARPS)`.
///
/// Each place that names the macro declares barriers of its own, 24 bytes for each stage.
#[doc(hidden)]
#[macro_export]
macro_rules! __ring {
    ($stages:expr, $count:expr, $warps:expr $(,)?) => {
        $crate::tile::Ring::with_barriers(
            $stages,
            $crate::shared!(full: $crate::shared::SharedStages<$crate::tma::LoadBarrier, { $count }>),
            $crate::shared!(empty: $crate::shared::SharedStages<$crate::shared::SharedBarrier<{ $warps }>, { $count }>),
        )
    };
}

/// `STAGES` pieces of shared memory that one thread fills by TMA, in turn, and `WARPS` warps each read.
///
/// [`ring!`](super::ring) makes one. It waits until a stage is free before loading it, and until it has
/// landed before handing it out. Every reading warp receives every stage that is sent. If one skips a
/// stage or expects too many, the kernel hangs, and the simulator says where.
///
/// ```
/// use cuda_device::prelude::*;
/// use cuda_device::shared::SharedStages;
/// use cuda_device::tile::{self, Sums, View, Warpgroup};
/// use cuda_device::tma::{TmaDescriptor, TmaSource};
///
/// type Slab = SharedTile<bf16, 64, 64, Swizzle<3, 3, 3>>;
///
/// /// `x` times its transpose, where `x` has 64 rows and `64 * steps` columns.
/// #[kernel(block = 256, min_blocks = 1, arch = "sm_90a")]
/// fn gram(x: TmaSource<Slab>, steps: usize, out: GlobalSlice<f32>) {
///     let (mut sender, mut receiver) = tile::ring!(shared!(SharedStages<Slab, 2>), 2, 4).split();
///     tile::roles(
///         || for step in 0..steps {
///             sender.send(|slab, loads| loads.tile(x, [0, 64 * step as i32], slab));
///         },
///         |_| {
///             let mut sums = Sums::<Warpgroup, 64>::ZERO;
///             sums.add_stages(&mut receiver, steps, |slab| (slab, slab.transposed()));
///             sums.for_each(|row, col, sum| out.store(64 * row + col, sum));
///         },
///     );
/// }
///
/// let device = cuda_device::host::Device::simulator();
/// let (x, mut out) = (device.upload(&[bf16::ONE; 64 * 192])?, device.zeros(4096)?);
/// gram::launch(&device, 1, &TmaDescriptor::new(&x, [64, 192])?, 3, &mut out)?;
/// assert_eq!(out.download()?, [192.0; 4096]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
pub struct Ring<'a, S, const STAGES: usize, const WARPS: usize> {
    stages: &'a SharedStages<S, STAGES>,
    full: &'a SharedStages<LoadBarrier, STAGES>,
    empty: &'a SharedStages<SharedBarrier<WARPS>, STAGES>,
    next: pipeline::Ring<STAGES>,
    is_paired: bool,
}

/// The end of a [`Ring`] that one thread fills.
#[derive(Debug)]
pub struct Sender<'a, S, const STAGES: usize, const WARPS: usize> {
    ring: Ring<'a, S, STAGES, WARPS>,
    /// Whether the first lap is over, in which it claims each stage's barrier.
    has_claimed: bool,
}

/// The end of a [`Ring`] that each of its warps reads.
#[derive(Debug)]
pub struct Receiver<'a, S, const STAGES: usize, const WARPS: usize>(Ring<'a, S, STAGES, WARPS>);

impl<'a, S: Storage, const STAGES: usize, const WARPS: usize> Ring<'a, S, STAGES, WARPS> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn with_barriers(
        stages: &'a SharedStages<S, STAGES>,
        full: &'a SharedStages<LoadBarrier, STAGES>,
        empty: &'a SharedStages<SharedBarrier<WARPS>, STAGES>,
    ) -> Self {
        Self {
            stages,
            full,
            empty,
            next: pipeline::Ring::new(),
            is_paired: false,
        }
    }

    /// In a cluster of two, a ring whose stages are free only when both blocks have left them, so that its
    /// senders can [`multicast`](Loads::multicast). `WARPS` counts the readers in both. In any other kernel it
    /// changes nothing.
    #[inline(always)]
    #[must_use]
    pub fn paired(self) -> Self {
        Self {
            is_paired: cluster::blocks() == 2,
            ..self
        }
    }

    /// The two ends, both at the first stage. Split a ring once in a kernel, outside any loop.
    #[inline(always)]
    pub fn split(self) -> (Sender<'a, S, STAGES, WARPS>, Receiver<'a, S, STAGES, WARPS>) {
        let sender = Sender {
            ring: Self { ..self },
            has_claimed: false,
        };
        (sender, Receiver(self))
    }
}

impl<S: Storage, const STAGES: usize, const WARPS: usize> Sender<'_, S, STAGES, WARPS> {
    /// Waits until every warp has left the next stage, and has `start` start its loads. One thread calls it.
    ///
    /// # Panics
    ///
    /// If another thread has sent on the same ring, and as [`LoadBarrier::load`] does.
    #[inline(always)]
    #[track_caller]
    pub fn send(&mut self, start: impl FnOnce(&S, &mut Loads<'_>)) {
        let ring = &mut self.ring;
        let index = ring.next.stage();
        let (stage, full) = (ring.stages.stage(index), ring.full.stage(index));
        match self.has_claimed {
            true => ring.empty.stage(index).wait(ring.next.previous_phase()),
            false => full.claim(),
        }
        // SAFETY: this sender claimed the barrier in its first lap, and comes to it once a lap. It is borrowed,
        // so `start` cannot reach it.
        unsafe { full.load_claimed(ring.next.phase(), |loads| start(stage, loads)) };
        ring.next.advance();
        self.has_claimed |= ring.next.phase() == 1;
    }
}

impl<'a, S: Storage, const STAGES: usize, const WARPS: usize> Receiver<'a, S, STAGES, WARPS> {
    /// Waits until the next stage has landed. The whole warp calls it together.
    #[inline(always)]
    #[track_caller]
    pub fn receive(&mut self) -> Stage<'a, S, WARPS> {
        together::<Warp>();
        let ring = &mut self.0;
        let index = ring.next.stage();
        ring.full.stage(index).wait(ring.next.phase());
        ring.next.advance();
        Stage {
            storage: ring.stages.stage(index),
            empty: ring.empty.stage(index),
            is_paired: ring.is_paired,
        }
    }
}

/// A stage of a [`Ring`] that has landed. It goes back to the sender when every warp has dropped it.
///
/// It dereferences to its storage. A stage of tiles is a [`View`](super::View) too, so a product can take
/// it, and drops it as soon as it has been read.
pub struct Stage<'a, S, const WARPS: usize> {
    pub(super) storage: &'a S,
    empty: &'a SharedBarrier<WARPS>,
    is_paired: bool,
}

impl<S, const WARPS: usize> Deref for Stage<'_, S, WARPS> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        self.storage
    }
}

impl<S, const WARPS: usize> Handle for Stage<'_, S, WARPS> {}

impl<S, const WARPS: usize> Drop for Stage<'_, S, WARPS> {
    #[inline(always)]
    fn drop(&mut self) {
        warp::sync();
        match warp::lane() {
            lane @ (0 | 1) if self.is_paired => self.empty.arrive_at(lane),
            0 => self.empty.arrive(),
            _ => {}
        }
        // If the lanes met again only where other branches end, `ptxas` would take a ring's position to differ
        // among them.
        warp::sync();
    }
}

impl<S, const STAGES: usize, const WARPS: usize> fmt::Debug for Ring<'_, S, STAGES, WARPS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ring")
            .field("next", &self.next)
            .finish_non_exhaustive()
    }
}

impl<S, const WARPS: usize> fmt::Debug for Stage<'_, S, WARPS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage").finish_non_exhaustive()
    }
}

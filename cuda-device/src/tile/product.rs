//! Products. Each method waits for all that it starts, and holds the sums until then.
//!
//! A warpgroup works on a copy of the sums. The caller's may lie in memory, as in an array that a variable
//! indexes, and a store to them would read registers that are in flight.

use super::factor::{multiply, start};
use super::team::together;
use super::{Left, Receiver, Sums, Team, View, Warpgroup};
use crate::intrinsics::wgmma;
use crate::mma::{Input, Sum};
use crate::shared::Storage;

/// Waits for all of a warpgroup's groups but the latest `PENDING`.
#[inline(always)]
#[track_caller]
pub(super) fn wait<const PENDING: usize>() {
    together::<Warpgroup>();
    // SAFETY: by the marker the warpgroup is together (PTX ISA, "wgmma.wait_group").
    unsafe { wgmma::wait::<PENDING>() }
}

impl<G: Team, const N: usize, S: Sum> Sums<G, N, S> {
    pub(super) const IS_WARP: bool = G::THREADS == 32;

    /// `a` times `b`, where `a` has the team's rows and `b` has `N` columns.
    ///
    /// Shapes that do not fit are a compile error. A factor that is a [`Stage`](super::Stage) goes back to
    /// its ring when the product is complete.
    #[inline(always)]
    #[track_caller]
    pub fn product<T: Input<Sum = S>>(a: impl Left<G, T>, b: impl View<Element = T>) -> Self {
        let mut sums = Self::ZERO;
        let own = sums.bits.values_mut();
        if Self::IS_WARP {
            multiply::<G, N, _, _>(own, &a, &b);
        } else {
            wgmma::pin_unset(own);
            // SAFETY: the wait follows at once.
            let group = unsafe { start::<G, N, _, _>(own, &a, &b, false) };
            wait::<0>();
            wgmma::finish(own, group);
        }
        sums
    }

    /// Adds `a` times `b`, which are as for [`product`](Self::product).
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Input<Sum = S>>(
        &mut self,
        a: impl Left<G, T>,
        b: impl View<Element = T>,
    ) {
        self.add_product_while(a, b, || ());
    }

    /// Adds `a` times `b`, and meanwhile runs `work`, whose result it returns.
    ///
    /// A warp's products do not run in the background, so it does one after the other.
    #[inline(always)]
    #[track_caller]
    pub fn add_product_while<T: Input<Sum = S>, R>(
        &mut self,
        a: impl Left<G, T>,
        b: impl View<Element = T>,
        work: impl FnOnce() -> R,
    ) -> R {
        if Self::IS_WARP {
            multiply::<G, N, _, _>(self.bits.values_mut(), &a, &b);
            return work();
        }
        let mut copy = self.bits;
        let own = copy.values_mut();
        wgmma::pin_anew(own);
        // SAFETY: the sums are borrowed, so `work` cannot reach them. It returns to the wait, or traps.
        let group = unsafe { start::<G, N, _, _>(own, &a, &b, true) };
        let result = work();
        wgmma::end_work();
        wait::<0>();
        wgmma::finish(own, group);
        self.bits = copy;
        result
    }

    /// Starts the product of the factors `first`, and behind it that of `second`, which is added to these
    /// sums. While the second runs, `work` gets the first's result.
    ///
    /// This is how attention hides its softmax: the scores of one block of keys come first, and the values
    /// of the block before are added behind them.
    #[inline(always)]
    #[track_caller]
    pub fn add_product_behind<T: Input<Sum = S>, U: Input, const M: usize, R>(
        &mut self,
        first: (impl Left<G, U>, impl View<Element = U>),
        second: (impl Left<G, T>, impl View<Element = T>),
        work: impl FnOnce(Sums<G, M, U::Sum>) -> R,
    ) -> R {
        if Self::IS_WARP {
            let ahead = Sums::product(first.0, first.1);
            self.add_product(second.0, second.1);
            return work(ahead);
        }
        let mut copy = self.bits;
        let (mut ahead, own) = (Sums::ZERO, copy.values_mut());
        wgmma::pin_unset(ahead.bits.values_mut());
        wgmma::pin_anew(own);
        // SAFETY: each call commits one group and nothing comes between, so the first wait covers `ahead`.
        // The rest is as in `add_product_while`.
        let groups = unsafe {
            [
                start::<G, M, _, _>(ahead.bits.values_mut(), &first.0, &first.1, false),
                start::<G, N, _, _>(own, &second.0, &second.1, true),
            ]
        };
        wait::<1>();
        wgmma::finish(ahead.bits.values_mut(), groups[0]);
        drop(first);
        let result = work(ahead);
        wgmma::end_work();
        wait::<0>();
        wgmma::finish(own, groups[1]);
        self.bits = copy;
        result
    }

    /// Receives `count` stages, and adds the product of the two `factors` in each.
    ///
    /// A warpgroup starts one stage's product before it waits for that of the stage before and hands that
    /// back, so the tensor cores always have work. The ring therefore needs two stages or more.
    #[inline(always)]
    #[track_caller]
    pub fn add_stages<'a, T, A, B, P, const STAGES: usize, const WARPS: usize>(
        &mut self,
        receiver: &mut Receiver<'a, P, STAGES, WARPS>,
        count: usize,
        factors: impl FnMut(&'a P) -> (A, B),
    ) where
        T: Input<Sum = S>,
        A: View<Element = T>,
        B: View<Element = T>,
        P: Storage,
    {
        *self = Self::over_stages(Some(*self), receiver, count, factors, (0, |_| ()));
    }

    /// As [`add_stages`](Self::add_stages), from zero. It also calls `work` with each number below `turns`, one
    /// while each of the first stages' products runs, and any others behind the last.
    ///
    /// This is how a kernel hides its stores: `work` [sends a part](super::Fragment::send_part) of the tile before.
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[inline(always)]
    #[track_caller]
    pub fn from_stages<'a, T, A, B, P, const STAGES: usize, const WARPS: usize>(
        receiver: &mut Receiver<'a, P, STAGES, WARPS>,
        count: usize,
        factors: impl FnMut(&'a P) -> (A, B),
        (turns, work): (usize, impl FnMut(usize)),
    ) -> Self
    where
        T: Input<Sum = S>,
        A: View<Element = T>,
        B: View<Element = T>,
        P: Storage,
    {
        assert!(count > 0, "`from_stages` needs at least one stage");
        Self::over_stages(None, receiver, count, factors, (turns, work))
    }

    /// Without `initial` sums, the first product replaces what the registers hold, so there must be one.
    #[inline(always)]
    #[track_caller]
    fn over_stages<'a, T, A, B, P, const STAGES: usize, const WARPS: usize>(
        initial: Option<Self>,
        receiver: &mut Receiver<'a, P, STAGES, WARPS>,
        count: usize,
        mut factors: impl FnMut(&'a P) -> (A, B),
        (turns, mut work): (usize, impl FnMut(usize)),
    ) -> Self
    where
        T: Input<Sum = S>,
        A: View<Element = T>,
        B: View<Element = T>,
        P: Storage,
    {
        const {
            crate::check::ensure(
                Self::IS_WARP || STAGES >= 2,
                "a warpgroup holds two stages at once, but this ring has {}",
                &[STAGES],
            )
        }
        let (adds, mut sums) = (initial.is_some(), initial.unwrap_or(Self::ZERO));
        let own = sums.bits.values_mut();
        if Self::IS_WARP {
            (0..turns).for_each(work);
            for _ in 0..count {
                let stage = receiver.receive();
                let (a, b) = factors(stage.storage);
                multiply::<G, N, _, _>(own, &a, &b);
            }
            return sums;
        }
        let (mut held, mut group) = (None, 0);
        match adds {
            true => wgmma::pin_anew(own),
            false => wgmma::pin_unset(own),
        }
        let mut step = |index: usize| {
            let stage = receiver.receive();
            let (a, b) = factors(stage.storage);
            // SAFETY: both factors are in shared memory. The sums are this function's own, so neither closure
            // can reach them, and the loops end in a wait for every group.
            group = unsafe { start::<G, N, _, _>(own, &a, &b, adds || index > 0) };
            wait::<1>();
            drop(held.replace(stage));
        };
        for turn in 0..turns {
            if turn < count {
                step(turn);
            }
            work(turn);
        }
        for index in turns..count {
            step(index);
        }
        wait::<0>();
        wgmma::finish(own, group);
        sums
    }
}

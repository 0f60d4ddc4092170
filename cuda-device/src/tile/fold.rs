//! Products over a ring, each of which the caller's code brings into a total.

use super::factor::start;
use super::product::wait;
use super::{Receiver, Stage, Sums, Team, View};
use crate::intrinsics::wgmma;
use crate::mma::{Input, Sum};
use crate::shared::Storage;

/// The registers of one product after another.
struct Flight<G, const N: usize, S> {
    sums: Sums<G, N, S>,
    group: u64,
}

impl<G: Team, const N: usize, S: Sum> Flight<G, N, S> {
    /// Starts a product from zero. A warp does all of it.
    ///
    /// # Safety
    ///
    /// The next use of the flight is [`end`](Self::end), unless the thread traps. It is not moved meanwhile.
    #[inline(always)]
    #[track_caller]
    unsafe fn start<T: Input<Sum = S>>(
        &mut self,
        (a, b): (impl View<Element = T>, impl View<Element = T>),
    ) {
        if Sums::<G, N, S>::IS_WARP {
            self.sums = Sums::product(a, b);
            return;
        }
        let own = self.sums.bits.values_mut();
        wgmma::pin_unset(own);
        // SAFETY: the caller's promise, and both factors are in shared memory.
        self.group = unsafe { start::<G, N, _, _>(own, &a, &b, false) };
    }

    #[inline(always)]
    #[track_caller]
    fn end(&mut self) -> Sums<G, N, S> {
        if !Sums::<G, N, S>::IS_WARP {
            wait::<0>();
            wgmma::finish(self.sums.bits.values_mut(), self.group);
        }
        self.sums
    }
}

impl<G: Team, const N: usize, S: Sum> Sums<G, N, S> {
    /// Receives `count` stages. For each of one or two `totals` it multiplies two factors of each stage, from zero, and has
    /// `join` bring the product into that total. This is how each block of a matrix gets a scale of its own.
    ///
    /// - `factors(stage, index)` gives the factors for the total of this index.
    /// - `work(step)` runs during the first product of each stage, whose number it gets. It can fetch scales.
    /// - `join(index, total, product, result)` also gets what `work` gave for the stage.
    ///
    /// Nothing but `join` comes between two products of a warpgroup, and a second warpgroup can fill that gap. With one
    /// total of 72 to 128 columns, even `join` runs during the next product. The ring needs two stages or more, since
    /// the next is received while a product runs.
    ///
    /// ```
    /// use cuda_device::prelude::*;
    /// use cuda_device::shared::SharedStages;
    /// use cuda_device::tile::{self, Rows, Sums, View, Warpgroup};
    /// use cuda_device::tma::{TmaDescriptor, TmaSource};
    ///
    /// type Slab = SharedTile<bf16, 64, 64, Swizzle<3, 3, 3>>;
    ///
    /// /// `x` times its transpose, with a weight for every 64 columns of `x`.
    /// #[kernel(block = 256, min_blocks = 1, arch = "sm_90a")]
    /// fn weighted(x: TmaSource<Slab>, weights: &[f32], out: GlobalSlice<f32>) {
    ///     let (mut sender, mut receiver) = tile::ring!(shared!(SharedStages<Slab, 2>), 2, 4).split();
    ///     let producer = || for step in 0..weights.len() {
    ///         sender.send(|slab, loads| loads.tile(x, [0, 64 * step as i32], slab));
    ///     };
    ///     tile::roles(producer, |_| {
    ///         let mut totals = [Sums::<Warpgroup, 64>::ZERO];
    ///         Sums::fold_stages(
    ///             &mut totals,
    ///             &mut receiver,
    ///             weights.len(),
    ///             |slab, _| (slab, slab.transposed()),
    ///             |step| Rows::splat(weights[step]),
    ///             |_, total, product, &weight| total.add_scaled(product, |_| weight),
    ///         );
    ///         totals[0].for_each(|row, col, sum| out.store(64 * row + col, sum));
    ///     });
    /// }
    ///
    /// let device = cuda_device::host::Device::simulator();
    /// let (x, mut out) = (device.upload(&[bf16::ONE; 64 * 192])?, device.zeros(4096)?);
    /// let weights = device.upload(&[100.0, 10.0, 1.0])?;
    /// weighted::launch(&device, 1, &TmaDescriptor::new(&x, [64, 192])?, &weights, &mut out)?;
    /// assert_eq!(out.download()?, [64.0 * 111.0; 4096]);
    /// # Ok::<(), cuda_device::host::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `count` is 2^32 or more.
    #[inline(always)]
    #[track_caller]
    pub fn fold_stages<
        'a,
        T,
        A,
        B,
        P,
        R,
        const TOTALS: usize,
        const STAGES: usize,
        const WARPS: usize,
    >(
        totals: &mut [Self; TOTALS],
        receiver: &mut Receiver<'a, P, STAGES, WARPS>,
        count: usize,
        mut factors: impl FnMut(&'a P, usize) -> (A, B),
        mut work: impl FnMut(usize) -> R,
        mut join: impl FnMut(usize, &mut Self, Sums<G, N, T::Sum>, &R),
    ) where
        T: Input,
        A: View<Element = T>,
        B: View<Element = T>,
        P: Storage,
    {
        const {
            crate::check::ensure(
                STAGES >= 2,
                "`fold_stages` holds two stages at once, but this ring has {}",
                &[STAGES],
            );
            crate::check::ensure(
                TOTALS == 1 || TOTALS == 2,
                "`fold_stages` takes one or two totals, not {}",
                &[TOTALS],
            );
        }
        assert!(
            count <= u32::MAX as usize,
            "`fold_stages` takes fewer than 2^32 stages"
        );
        let Some(last_step) = (count as u32).checked_sub(1) else {
            return;
        };
        // Wider sums leave no registers for a second product, and narrower ones join too soon to repay the code.
        let (last, overlaps) = (TOTALS - 1, TOTALS == 1 && 64 < N && N <= 128);
        let mut add = |index: usize, product, result: &R| {
            join(index, &mut totals[index], product, result);
            // Otherwise the additions sink behind the next product, which then needs registers of its own.
            wgmma::pin(totals[index].bits.values_mut());
        };
        let mut flight = Flight {
            sums: Sums::ZERO,
            group: 0,
        };
        let mut stage = receiver.receive();
        // SAFETY: only `run` uses the flight from here on. It ends each product before it starts the next, and is
        // called until it has ended the last. No closure of the caller's can reach the flight.
        unsafe { flight.start(factors(stage.storage, 0)) };
        let mut step = 0;
        // A branch takes a tenth as long as a product, so each comes while one runs.
        let mut run = || {
            let result = work(step as usize);
            // Ends the product of the total `index`, and starts the one that follows.
            let mut turn = |index: usize, next: Option<Stage<'a, P, WARPS>>| {
                let product = flight.end();
                if let Some(next) = next {
                    stage = next;
                }
                if !overlaps {
                    add(index, product, &result);
                }
                // SAFETY: the next turn ends it, or the last step.
                unsafe { flight.start(factors(stage.storage, (index + 1) % TOTALS)) };
                if overlaps {
                    wgmma::end_work();
                    add(index, product, &result);
                }
            };
            if TOTALS == 2 {
                wgmma::end_work();
                turn(0, None);
            }
            if step == last_step {
                add(last, flight.end(), &result);
                return false;
            }
            turn(last, Some(receiver.receive()));
            step += 1;
            true
        };
        // Overlapping products take two sets of registers in turn, so each lap has two products.
        while run() && (!overlaps || run()) {}
    }
}

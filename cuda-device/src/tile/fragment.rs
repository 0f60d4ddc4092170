//! A left factor in registers.

use core::marker::PhantomData;

use super::team::{together, top};
use super::view::{self, Placed, run};
use super::{Team, View, Warp};
use crate::cells::width::OfSize;
use crate::cells::{Shared, access};
use crate::check::ensure;
use crate::intrinsics::{mma, target};
use crate::mma::Input;
use crate::shared::SharedStages;
use crate::tma::{self, TmaTarget, TmaTile};
use crate::warp;
use crate::wgmma::Tiled;

/// [`G::ROWS`](Team::ROWS) by `K` elements in the registers of a team: the left factor of a product, or
/// rounded sums on their way to memory.
///
/// A row is a multiple of 32 bytes. A product borrows a fragment only until it is complete, so a loop can
/// assign to it again. The [module](super) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<G, T, const K: usize> {
    /// Four words for every 32 bytes of a row. The rest are never used, and take no register.
    pub(super) words: [u32; K],
    team: PhantomData<(G, T)>,
}

/// The shared memory through which `WARPS` warps send their rows to a tensor in tiles `S` of 16 rows.
///
/// Each warp has two tiles, so that it can fill one while TMA reads the other.
pub type Outbox<S, const WARPS: usize> = SharedStages<SharedStages<S, 2>, WARPS>;

/// Checks that a warp can move a view of this shape to or from its registers.
#[track_caller]
pub(super) const fn check_view<V: Placed>(rows: usize, cols: usize) {
    V::GEOMETRY.check_runs::<V::Element>();
    let found = view::shape::<V>();
    ensure(
        found.0 == rows && found.1 == cols,
        "this needs a matrix of {} by {}, found {} by {}; `part` takes a piece of a tile",
        &[rows, cols, found.0, found.1],
    );
    ensure(
        !V::TRANSPOSED || size_of::<V::Element>() == 2,
        "only elements of 2 bytes can be loaded transposed, found {}",
        &[size_of::<V::Element>()],
    );
}

/// This warp's words for the `step`th 32 bytes of each row.
///
/// # Safety
///
/// The warp is together, the view has passed [`check_view`] with `G::ROWS`, and it has those columns.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn load_step<G: Team, V: Placed>(view: &V, step: usize) -> [u32; 4] {
    let (row, col) = (top::<G>(), 2 * run::<V::Element>() * step);
    let at = if V::TRANSPOSED {
        (col, row)
    } else {
        (row, col)
    };
    // SAFETY: the caller's promise.
    unsafe { view::load_matrices::<V, 4>(view, at, !V::TRANSPOSED, V::TRANSPOSED) }
}

impl<G: Team, T: Input, const K: usize> Fragment<G, T, K> {
    /// All zeros.
    pub const ZERO: Self = {
        ensure(
            K > 0 && K.is_multiple_of(2 * run::<T>()),
            "a fragment's columns must be a multiple of {} above zero, found {}",
            &[2 * run::<T>(), K],
        );
        Self {
            words: [0; K],
            team: PhantomData,
        }
    };

    pub(super) const STEPS: usize = K / (2 * run::<T>());

    /// The position of the first element in this thread's `index`th word (PTX ISA, "Register Fragments").
    #[inline(always)]
    fn position(index: usize) -> (usize, usize) {
        let lane = warp::lane();
        (
            top::<G>() + index % 2 * 8 + lane / 4,
            index / 2 * run::<T>() + lane % 4 * (run::<T>() / 4),
        )
    }

    #[inline(always)]
    pub(super) fn step(&self, step: usize) -> [u32; 4] {
        self.words.as_chunks().0[step]
    }

    /// Calls `word(row, col)` for each of this thread's words: the 4 bytes of that row from `col` on, with
    /// the first element in the low bits.
    #[inline(always)]
    pub fn from_words(mut word: impl FnMut(usize, usize) -> u32) -> Self {
        let mut fragment = Self::ZERO;
        for index in 0..4 * Self::STEPS {
            let (row, col) = Self::position(index);
            fragment.words[index] = word(row, col);
        }
        fragment
    }

    /// Calls `value(row, col)` for each of this thread's elements.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize, usize) -> T) -> Self {
        Self::from_words(|row, col| {
            let mut word = [0];
            let elements: &mut [T] = bytemuck::cast_slice_mut(&mut word);
            for (next, element) in elements.iter_mut().enumerate() {
                *element = value(row, col + next);
            }
            word[0]
        })
    }

    /// Calls `visit(row, col, value)` for each of this thread's elements.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, T)) {
        for index in 0..4 * Self::STEPS {
            let ((row, col), word) = (Self::position(index), [self.words[index]]);
            for (next, &element) in bytemuck::cast_slice(&word).iter().enumerate() {
                visit(row, col + next, element);
            }
        }
    }

    /// Loads a view of the same shape: `ldmatrix`.
    #[inline(always)]
    #[track_caller]
    pub fn load<V: View<Element = T>>(view: V) -> Self {
        const { check_view::<V>(G::ROWS, K) }
        together::<G>();
        let mut fragment = Self::ZERO;
        for step in 0..Self::STEPS {
            // SAFETY: by the marker the team is together, and the view is checked.
            fragment.words.as_chunks_mut().0[step] = unsafe { load_step::<G, V>(&view, step) };
        }
        fragment
    }

    /// Stores the fragment in a view of the same shape, which is not transposed: `stmatrix` from sm_90 on.
    ///
    /// These are ordinary stores. Other threads see them after a barrier, and TMA or a warpgroup's product
    /// after [`tma::fence`] and a barrier.
    #[inline(always)]
    #[track_caller]
    pub fn store<V: View<Element = T>>(&self, view: V) {
        const {
            check_view::<V>(G::ROWS, K);
            ensure(
                !V::TRANSPOSED,
                "a fragment cannot be stored transposed",
                &[],
            );
        }
        together::<G>();
        for step in 0..Self::STEPS {
            // SAFETY: as in `load`.
            unsafe { store_step(&view, top::<G>(), step, self.step(step)) };
        }
    }

    /// Stores the fragment in a tensor from the position `at` on, by TMA, which leaves out what lies outside.
    ///
    /// Each warp sends its own 16 rows through its part of `outbox`, and waits for no other. `WARPS` is at
    /// least the number of warps that use the outbox, whose ranks are consecutive. A tile's columns divide `K`.
    ///
    /// # Panics
    ///
    /// If a coordinate is negative, or the column is not a multiple of 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn send<S: TmaTile + Tiled, const RANK: usize, const WARPS: usize>(
        &self,
        target: TmaTarget<'_, S, RANK>,
        at: [i32; RANK],
        outbox: &Outbox<S, WARPS>,
    ) where
        for<'a> &'a S: View<Element = T>,
    {
        for part in 0..K / <&S>::SHAPE.1 {
            self.send_part(part, target, at, outbox);
        }
    }

    /// Does one `part` of a [`send`](Self::send): as many columns as a tile of the outbox has. A part past the
    /// last does nothing. Send the parts in their order, and other work can come between them.
    ///
    /// # Panics
    ///
    /// As `send` does.
    #[inline(always)]
    #[track_caller]
    pub fn send_part<S: TmaTile + Tiled, const RANK: usize, const WARPS: usize>(
        &self,
        part: usize,
        target: TmaTarget<'_, S, RANK>,
        mut at: [i32; RANK],
        outbox: &Outbox<S, WARPS>,
    ) where
        for<'a> &'a S: View<Element = T>,
    {
        let cols = const {
            let cols = <&S>::SHAPE.1;
            check_view::<&S>(16, cols);
            ensure(
                K.is_multiple_of(cols) && cols.is_multiple_of(2 * run::<T>()),
                "an outbox's columns must divide the fragment's {} and be a multiple of {}, found {}",
                &[K, 2 * run::<T>(), cols],
            );
            cols
        };
        together::<G>();
        if part >= K / cols {
            return;
        }
        let (warp, steps) = (Warp::rank(), cols / (2 * run::<T>()));
        let tile = outbox.stage(warp % WARPS).stage(part % 2);
        // The fragment before may have ended in either tile.
        match part {
            0 => tma::wait_read::<0>(),
            _ => tma::wait_read::<1>(),
        }
        warp::sync();
        // Registers have no index, so each part has code of its own.
        for known in 0..K / cols {
            if known == part {
                together::<Warp>();
                for step in 0..steps {
                    // SAFETY: as in `load`.
                    unsafe { store_step(&tile, 0, step, self.step(known * steps + step)) };
                }
            }
        }
        tma::fence();
        warp::sync();
        at[RANK - 2] = at[RANK - 2].saturating_add((warp * 16 % G::ROWS) as i32);
        at[RANK - 1] = at[RANK - 1].wrapping_add((part * cols) as i32);
        target.store_if(warp::lane() == 0, at, tile);
        tma::commit();
    }
}

/// The reverse of [`load_step`], to the 16 rows from `top` on.
///
/// # Safety
///
/// The warp is together. The view has passed [`check_view`], and has those rows and columns.
#[inline(always)]
#[track_caller]
unsafe fn store_step<V: Placed>(view: &V, top: usize, step: usize, words: [u32; 4]) {
    let (place, lane, run) = (view.place(), warp::lane(), run::<V::Element>());
    if target::has(cuda_device_abi::Arch::Sm90) {
        let at = view::offset::<V>(place, top + lane % 16, (2 * step + lane / 16) * run);
        // SAFETY: by the caller's promise each lane names an aligned run within the storage (PTX ISA,
        // "Warp-level matrix store instruction: stmatrix").
        return unsafe { mma::store::<false>(place.base, at, words) };
    }
    for (index, word) in words.into_iter().enumerate() {
        let (row, col) = (top + index % 2 * 8 + lane / 4, (2 * step + index / 2) * run);
        let at = view::offset::<V>(place, row, col) + lane % 4 * 4;
        // SAFETY: the word is a quarter of such a run, whose elements take any bits.
        unsafe { access::store::<Shared, u32, OfSize<u32>>(place.base, at, word) };
    }
}

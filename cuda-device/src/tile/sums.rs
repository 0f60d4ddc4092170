//! Sums in registers, and what one thread does to its own.

use core::fmt;
use core::marker::PhantomData;

use super::team::top;
use super::{Fragment, Team, Warp};
use crate::intrinsics::mma::round_pair;
use crate::mma::{self, Accumulator, Half, Sum};

/// [`G::ROWS`](Team::ROWS) by `N` sums in the registers of a team. `N` is a multiple of 8.
///
/// A thread holds `N / 2` of them, in two rows. Positions count from the tile's corner. A product returns
/// only when it is complete, so sums that are in flight are never in reach. The [module](super) has an
/// example.
#[derive(Clone, Copy)]
#[must_use]
pub struct Sums<G, const N: usize, S = f32> {
    /// This warp's rows, as the bits of `S`.
    pub(super) bits: Accumulator<N>,
    team: PhantomData<(G, S)>,
}

impl<G: Team, const N: usize, S: Sum> Sums<G, N, S> {
    /// All zeros.
    pub const ZERO: Self = Self {
        bits: Accumulator::ZERO,
        team: PhantomData,
    };

    /// This thread's `index`th sum.
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> S {
        bytemuck::cast(self.bits.values()[index])
    }

    /// Calls `value` with the index of each of this thread's sums.
    #[inline(always)]
    pub(super) fn from_indices(mut value: impl FnMut(usize) -> S) -> Self {
        let mut sums = Self::ZERO;
        for index in 0..N / 2 {
            sums.bits.values_mut()[index] = bytemuck::cast(value(index));
        }
        sums
    }

    #[inline(always)]
    pub(super) fn position(index: usize) -> (usize, usize) {
        let (row, col) = mma::position(index);
        (top::<G>() + row, col)
    }

    /// Calls `value(row, col)` for each of this thread's sums.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize, usize) -> S) -> Self {
        Self::ZERO.map_at(|row, col, _| value(row, col))
    }

    /// Calls `visit(row, col, sum)` for each of this thread's sums, as to store them.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, S)) {
        for index in 0..N / 2 {
            let (row, col) = Self::position(index);
            visit(row, col, self.get(index));
        }
    }

    /// As [`for_each`](Self::for_each), with the two sums from each even column on, so that stores are wider.
    #[inline(always)]
    pub fn for_each_pair(&self, mut visit: impl FnMut(usize, usize, [S; 2])) {
        for index in 0..N / 4 {
            let (row, col) = Self::position(2 * index);
            visit(row, col, [self.get(2 * index), self.get(2 * index + 1)]);
        }
    }

    /// `change(sum)` in the place of each sum.
    #[inline(always)]
    pub fn map<U: Sum>(self, mut change: impl FnMut(S) -> U) -> Sums<G, N, U> {
        Sums::from_indices(|index| change(self.get(index)))
    }

    /// `change(row, col, sum)` in the place of each sum.
    #[inline(always)]
    pub fn map_at<U: Sum>(self, mut change: impl FnMut(usize, usize, S) -> U) -> Sums<G, N, U> {
        Sums::from_indices(|index| {
            let (row, col) = Self::position(index);
            change(row, col, self.get(index))
        })
    }

    /// `fill` in the place of each sum for which `keep(row, col)` is false.
    #[inline(always)]
    pub fn mask(self, fill: S, mut keep: impl FnMut(usize, usize) -> bool) -> Self {
        self.map_at(|row, col, sum| if keep(row, col) { sum } else { fill })
    }

    /// `join(sum, other)` for the two at each position.
    #[inline(always)]
    pub fn zip<U: Sum>(self, other: Sums<G, N, U>, mut join: impl FnMut(S, U) -> S) -> Self {
        Self::from_indices(|index| join(self.get(index), other.get(index)))
    }

    /// This warp's 16 rows, as a tile of its own. Warp `w` of a team has those from `16 * w` on.
    #[inline(always)]
    pub fn of_warp(self) -> Sums<Warp, N, S> {
        Sums {
            bits: self.bits,
            team: PhantomData,
        }
    }
}

impl<G: Team, const N: usize> Sums<G, N> {
    /// The sums rounded to the nearest `T`, to multiply again or to store. `N` is a multiple of 16.
    ///
    /// No value changes threads.
    #[inline(always)]
    #[track_caller]
    pub fn round<T: Half>(self) -> Fragment<G, T, N> {
        let mut fragment = Fragment::ZERO;
        for index in 0..N / 4 {
            fragment.words[index] = round_pair::<T>(self.get(2 * index), self.get(2 * index + 1));
        }
        fragment
    }
}

impl<G, const N: usize, S: Sum> fmt::Debug for Sums<G, N, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own: &[S] = bytemuck::cast_slice(self.bits.values());
        f.debug_tuple("Sums").field(&own).finish()
    }
}

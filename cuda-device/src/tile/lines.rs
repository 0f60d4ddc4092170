//! One value for each row or each column of a tile: what a reduction gives, and a broadcast takes.

use core::marker::PhantomData;

use super::team::{together, top};
use super::{Sums, Team, Warp};
use crate::math::Float;
use crate::mma::{self, Sum};
use crate::warp;

/// One value for each of the [`G::ROWS`](Team::ROWS) rows of a tile. The four threads that hold a row's
/// sums each hold its value. The [module](super) has an example.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Rows<G, S = f32>([S; 2], PhantomData<G>);

impl<G: Team, S: Sum> Rows<G, S> {
    /// `value` for every row.
    #[inline(always)]
    pub const fn splat(value: S) -> Self {
        Self([value; 2], PhantomData)
    }

    /// Calls `value(row)` for each of this thread's two rows.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> S) -> Self {
        let row = top::<G>() + warp::lane() / 4;
        Self([value(row), value(row + 8)], PhantomData)
    }

    /// Calls `visit(row, value)` for each row, in one of the threads that hold it.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, S)) {
        if warp::lane().is_multiple_of(4) {
            let row = top::<G>() + warp::lane() / 4;
            visit(row, self.0[0]);
            visit(row + 8, self.0[1]);
        }
    }

    /// `change(value)` in the place of each value.
    #[inline(always)]
    pub fn map(self, mut change: impl FnMut(S) -> S) -> Self {
        self.zip(self, |value, _| change(value))
    }

    /// `join(value, other)` for the two of each row.
    #[inline(always)]
    pub fn zip(self, other: Self, mut join: impl FnMut(S, S) -> S) -> Self {
        let ([a, b], [c, d]) = (self.0, other.0);
        Self([join(a, c), join(b, d)], PhantomData)
    }
}

/// One value for each of `N` columns. The eight lanes of a warp that hold a column's sums each hold its value.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Columns<const N: usize, S = f32>(
    /// Two for every 8 columns. The rest are never used, and take no register.
    [S; N],
);

/// The column of this lane's `index`th value.
#[inline(always)]
fn column(index: usize) -> usize {
    mma::position(index / 2 * 4 + index % 2).1
}

impl<const N: usize, S: Sum> Columns<N, S> {
    /// Calls `value(col)` for each of this thread's columns.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> S) -> Self {
        const { mma::check_columns(N) }
        let mut values = [S::zeroed(); N];
        for (index, slot) in values[..N / 4].iter_mut().enumerate() {
            *slot = value(column(index));
        }
        Self(values)
    }

    /// `change(value)` in the place of each value.
    #[inline(always)]
    pub fn map(mut self, mut change: impl FnMut(S) -> S) -> Self {
        for value in &mut self.0[..N / 4] {
            *value = change(*value);
        }
        self
    }

    /// Calls `visit(col, value)` for each column, in one lane of the warp.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, S)) {
        if warp::lane() < 4 {
            for index in 0..N / 4 {
                visit(column(index), self.0[index]);
            }
        }
    }
}

/// Combines the values of the lanes that differ in the bits `from..to` of their number.
#[inline(always)]
#[track_caller]
fn combine<S: Sum>(mut value: S, [from, to]: [u32; 2], operator: &impl Fn(S, S) -> S) -> S {
    for bit in from..to {
        let own: u32 = bytemuck::cast(value);
        value = operator(value, bytemuck::cast(warp::shuffle_xor(own, 1 << bit)));
    }
    value
}

impl<G: Team, const N: usize, S: Sum> Sums<G, N, S> {
    /// Each row's sums, combined by an `operator` that is associative and commutative.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_rows(&self, operator: impl Fn(S, S) -> S) -> Rows<G, S> {
        together::<Warp>();
        let pair = |index| operator(self.get(index), self.get(index + 1));
        let (mut upper, mut lower) = (pair(0), pair(2));
        for part in 1..N / 8 {
            upper = operator(upper, pair(4 * part));
            lower = operator(lower, pair(4 * part + 2));
        }
        let upper = combine(upper, [0, 2], &operator);
        Rows([upper, combine(lower, [0, 2], &operator)], PhantomData)
    }

    /// `join(sum, value)` in the place of each sum, with the value of its row.
    #[inline(always)]
    pub fn zip_rows(self, rows: Rows<G, S>, mut join: impl FnMut(S, S) -> S) -> Self {
        Self::from_indices(|index| join(self.get(index), rows.0[index / 2 % 2]))
    }

    /// `join(sum, value)` in the place of each sum, with the value of its column.
    #[inline(always)]
    pub fn zip_columns(self, columns: Columns<N, S>, mut join: impl FnMut(S, S) -> S) -> Self {
        Self::from_indices(|index| join(self.get(index), columns.0[index / 4 * 2 + index % 2]))
    }
}

impl<G: Team, const N: usize> Sums<G, N> {
    /// Adds each of `other` times a scale, with one rounding. This is how a product of blocks that have scales
    /// of their own joins a total.
    ///
    /// `scales(col)` gives a scale for each row of the 8 columns from `col` on, which is a multiple of 8.
    #[inline(always)]
    pub fn add_scaled(&mut self, other: Self, mut scales: impl FnMut(usize) -> Rows<G>) {
        let mut rows = Rows::splat(0.0);
        *self = Self::from_indices(|index| {
            if index % 4 == 0 {
                rows = scales(2 * index);
            }
            Float::mul_add(other.get(index), rows.0[index / 2 % 2], self.get(index))
        });
    }
}

impl<const N: usize, S: Sum> Sums<Warp, N, S> {
    /// Each column's 16 sums, combined by an `operator` that is associative and commutative.
    ///
    /// The warps of a warpgroup share no registers, so there each reduces its [own rows](Sums::of_warp).
    #[inline(always)]
    #[track_caller]
    pub fn reduce_columns(&self, operator: impl Fn(S, S) -> S) -> Columns<N, S> {
        together::<Warp>();
        let mut values = [S::zeroed(); N];
        for (index, slot) in values[..N / 4].iter_mut().enumerate() {
            let upper = index / 2 * 4 + index % 2;
            let own = operator(self.get(upper), self.get(upper + 2));
            *slot = combine(own, [2, 5], &operator);
        }
        Columns(values)
    }
}

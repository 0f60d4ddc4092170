//! What the algorithms ask of the types in a buffer, and how one element moves.

use core::array;

use cuda_device::atomic;
use cuda_device::block::Key;
use cuda_device::bytemuck::{Pod, Zeroable};
use cuda_device::cells::{Cells, Memory};
use cuda_device::prelude::*;

mod sealed {
    pub trait Position {
        /// The low bits of `position`.
        fn wrapping(position: usize) -> Self;

        /// A negative number gives a position past the end of every buffer.
        fn position(self) -> usize;
    }
}

/// An integer of 32 or 64 bits, as an index, an offset or a count.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an index, an offset or a count",
    note = "use an integer of 32 or 64 bits"
)]
pub trait Index: atomic::Integer + sealed::Position {}

macro_rules! indices {
    ($($integer:ty),*) => {$(
        impl Index for $integer {}

        impl sealed::Position for $integer {
            #[inline(always)]
            fn wrapping(position: usize) -> Self {
                position as Self
            }

            #[inline(always)]
            fn position(self) -> usize {
                self as usize
            }
        }
    )*};
}
indices!(u32, u64, usize, i32, i64, isize);

/// A value and what an algorithm knows about it. It is packed, so that it is `Pod` for any two types.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "cuda_device::bytemuck")]
#[repr(C, packed)]
pub(crate) struct Tagged<T, Tag> {
    /// It comes first, so that a value of an odd size does not shift it across words.
    pub(crate) tag: Tag,
    pub(crate) value: T,
}

/// Whether `a` sorts before `b`.
#[inline(always)]
pub(crate) fn precedes<K: Key>(a: K, b: K) -> bool {
    let rank = |key: K| {
        (0..size_of::<K>().div_ceil(4) as u32).fold(0, |rank, word| {
            rank | u128::from(key.ordered_bits(32 * word)) << (32 * word)
        })
    };
    rank(a) < rank(b)
}

/// `operator` where nothing may come earlier.
#[inline(always)]
pub(crate) fn after<A>(earlier: Option<A>, later: A, operator: impl Fn(A, A) -> A) -> A {
    match earlier {
        Some(earlier) => operator(earlier, later),
        None => later,
    }
}

/// Gives lane 0 the values of the first `count` lanes, combined. The operator sees nothing else.
#[inline(always)]
pub(crate) fn fold_lanes<A: Pod>(mut value: A, count: u32, operator: impl Fn(A, A) -> A) -> A {
    let lane = warp::lane() as u32;
    for step in 0..warp::LANES.ilog2() {
        let (span, later) = (1 << step, warp::shuffle_down(value, 1 << step));
        if lane.is_multiple_of(2 * span) && lane + span < count {
            value = operator(value, later);
        }
    }
    value
}

/// Loads elements as widely as their size and the buffer's address allow, whatever their type's alignment.
#[inline(always)]
#[track_caller]
pub(crate) fn get_all<M: Memory, T: Pod, const N: usize>(
    cells: Cells<'_, M, T>,
    indices: [usize; N],
) -> [T; N] {
    match cells.try_view::<T>() {
        Some(wide) => array::from_fn(|k| wide.load(indices[k])),
        None => array::from_fn(|k| cells.load(indices[k])),
    }
}

#[inline(always)]
#[track_caller]
pub(crate) fn get<M: Memory, T: Pod>(cells: Cells<'_, M, T>, index: usize) -> T {
    get_all(cells, [index])[0]
}

/// Stores the elements whose index is in bounds, as [`get_all`] loads.
#[inline(always)]
pub(crate) fn try_put_all<T: Pod, const N: usize>(
    cells: GlobalSlice<'_, T>,
    indices: [usize; N],
    values: [T; N],
) {
    let _: [bool; N] = match cells.try_view::<T>() {
        Some(wide) => array::from_fn(|k| wide.try_store(indices[k], values[k])),
        None => array::from_fn(|k| cells.try_store(indices[k], values[k])),
    };
}

/// Stores an element whose index is known to be in bounds. A test is cheaper than a way to panic.
#[inline(always)]
pub(crate) fn put<T: Pod>(cells: GlobalSlice<'_, T>, index: usize, value: T) {
    debug_assert!(index < cells.len());
    try_put_all(cells, [index], [value]);
}

/// Calls `step` with each number below `N`, which is at most 8. The calls are written out, since a long loop
/// would not be unrolled, and the arrays that it indexes would leave the registers.
#[inline(always)]
pub(crate) fn unrolled<const N: usize>(mut step: impl FnMut(usize)) {
    const { assert!(N <= 8) }
    macro_rules! steps {
        ($($number:literal)*) => {$(
            if const { $number < N } {
                step($number);
            }
        )*};
    }
    steps!(0 1 2 3 4 5 6 7);
}

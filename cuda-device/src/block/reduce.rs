//! One result for all the threads of a block.

use super::{partials, threads};
use crate::thread;
use crate::warp::operator::{Max, Min, Operator, Sum};
use crate::warp::{LANES, Number, Pack, Packing, Plain, WHOLE};

/// Every thread's `value`, combined in the order of their ranks. All get the result.
///
/// `operator` must be associative, but need not be commutative. The grouping depends on the block's
/// size alone, so floats give the same bits on every run and on both backends.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy>(value: Plain<T, impl Packing<T>>, operator: impl Fn(T, T) -> T) -> T {
    fold::<_, _, _, true>(value, &operator)
}

/// The sum of every thread's `value`.
#[inline(always)]
#[track_caller]
pub fn sum<T: Number>(value: T) -> T {
    fold::<_, _, _, true>(value, Sum)
}

/// The least of every thread's `value`.
#[inline(always)]
#[track_caller]
pub fn min<T: Number>(value: T) -> T {
    fold::<_, _, _, true>(value, Min)
}

/// The greatest of every thread's `value`.
#[inline(always)]
#[track_caller]
pub fn max<T: Number>(value: T) -> T {
    fold::<_, _, _, true>(value, Max)
}

/// As [`reduce`], with the same bits, but only the thread of rank 0 gets the result. That is quicker.
#[inline(always)]
#[track_caller]
pub fn reduce_to_first<T: Copy>(
    value: Plain<T, impl Packing<T>>,
    operator: impl Fn(T, T) -> T,
) -> Option<T> {
    (thread::rank() == 0).then_some(fold::<_, _, _, false>(value, &operator))
}

/// As [`sum`], with the same bits, but only the thread of rank 0 gets the result. That is quicker.
///
/// ```
/// use cuda_device::prelude::*;
///
/// #[kernel(block = 100)]
/// fn add_ranks(total: GlobalSlice<u32>) {
///     if let Some(sum) = block::sum_to_first(thread::rank() as u32) {
///         total.atomic(0).fetch_add(sum);
///     }
/// }
///
/// let device = cuda_device::host::Device::simulator();
/// let mut total = device.zeros(1)?;
/// add_ranks::launch(&device, 2, &mut total)?;
/// assert_eq!(total.download()?, [9900]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn sum_to_first<T: Number>(value: T) -> Option<T> {
    (thread::rank() == 0).then_some(fold::<_, _, _, false>(value, Sum))
}

/// The `value` of the thread of rank `from`, on which all threads agree.
///
/// # Panics
///
/// If there is no such thread.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Copy>(value: Plain<T, impl Packing<T>>, from: usize) -> T {
    let threads = threads();
    assert!(
        from < threads,
        "cannot broadcast from thread {from} of a block of {threads}"
    );
    if threads <= LANES {
        WHOLE.shuffle(value, from)
    } else {
        partials::publish(value, from)
    }
}

/// Unless it is `FOR_ALL`, only the first warp's result means anything.
#[inline(always)]
#[track_caller]
fn fold<T: Pack<P>, P, O: Operator<T>, const FOR_ALL: bool>(value: T, operator: O) -> T {
    if threads() <= LANES {
        WHOLE.fold(value, operator)
    } else if threads().is_multiple_of(LANES)
        && let Some(partial) = WHOLE.fold_at_once(value, operator)
    {
        partials::combine_warps::<T, P, O, FOR_ALL>(partial, operator)
    } else {
        let partial = WHOLE.fold_runs(partials::span(), value, operator);
        match FOR_ALL {
            true => partials::combine::<T, P, O, false>(partial, operator).1,
            false => partials::combine_in_first(partial, operator),
        }
    }
}

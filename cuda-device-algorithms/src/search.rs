//! Binary search, for many needles at once.

use cuda_device::Portable;
use cuda_device::block::Key;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::arguments::{as_long, can_count, len};
use crate::element::{Index, get, precedes};
use crate::tile::THREADS;

/// Stores for each needle how many elements of `sorted` come before it, in the order of [`sort`](crate::sort).
///
/// That is the first place at which it could be inserted.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (sorted, needles) = (device.upload(&[1, 3, 3, 7])?, device.upload(&[3, 9, 0])?);
/// let mut places = device.zeros::<u32>(3)?;
/// cuda_device_algorithms::lower_bound(&device, &sorted, &needles, &mut places)?;
/// assert_eq!(places.download()?, [1, 4, 0]);
/// cuda_device_algorithms::upper_bound(&device, &sorted, &needles, &mut places)?;
/// assert_eq!(places.download()?, [3, 4, 0]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn lower_bound<K: Key, I: Index>(
    queue: &impl Queue,
    sorted: impl Input<K>,
    needles: impl Input<K>,
    output: impl Output<I>,
) -> Result<(), Error> {
    partition_point(queue, sorted, needles, output, precedes::<K>)
}

/// As [`lower_bound`], counting the elements that equal the needle too.
#[track_caller]
pub fn upper_bound<K: Key, I: Index>(
    queue: &impl Queue,
    sorted: impl Input<K>,
    needles: impl Input<K>,
    output: impl Output<I>,
) -> Result<(), Error> {
    partition_point(queue, sorted, needles, output, does_not_follow::<K>)
}

#[inline(always)]
fn does_not_follow<K: Key>(element: K, needle: K) -> bool {
    !precedes(needle, element)
}

/// Stores for each needle the count of elements for which `is_before(element, needle)` holds.
///
/// Those must be the first of `sorted`. Otherwise the count is some number up to its length.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (spans, points) = (device.upload(&[[0, 4], [4, 5], [5, 9]])?, device.upload(&[4, 8])?);
/// let mut found = device.zeros::<usize>(2)?;
/// cuda_device_algorithms::partition_point(&device, &spans, &points, &mut found, |[_, end], x| end <= x)?;
/// assert_eq!(found.download()?, [1, 2]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn partition_point<T: Pod, N: Pod, I: Index>(
    queue: &impl Queue,
    sorted: impl Input<T>,
    needles: impl Input<N>,
    output: impl Output<I>,
    is_before: impl Fn(T, N) -> bool + Portable,
) -> Result<(), Error> {
    as_long(("output", &output), ("needles", len(&needles)))?;
    can_count::<I>("output", len(&sorted))?;
    let blocks = len(&needles).div_ceil(THREADS);
    search_each::launch::<T, N, I, _>(queue, blocks, sorted, needles, output, is_before)
}

/// A thread makes one search. With more under way, the cache would lose the line that a search ends in before
/// its last steps.
#[kernel(block = THREADS)]
fn search_each<T: Pod, N: Pod, I: Index, F: Fn(T, N) -> bool + Portable>(
    sorted: &[T],
    needles: &[N],
    mut output: DisjointSlice<I>,
    is_before: F,
) {
    let Some(found) = output.get_mut() else {
        return;
    };
    let needle = get(needles.cells(), thread::global_rank());
    // The answer lies between `least` and `least + open`. A step takes half the instructions in 32 bits.
    let (mut least, mut open) = (0, sorted.len());
    while open > u32::MAX as usize {
        let step = open.div_ceil(2);
        if is_before(get(sorted.cells(), least + step - 1), needle) {
            least += step;
        }
        open -= step;
    }
    let (rest, mut open, mut passed) = (sorted.cells().slice(least..least + open), open as u32, 0);
    let last = open.wrapping_sub(1);
    while open > 0 {
        let step = open - open / 2;
        // The limit changes nothing, and is cheaper than a bounds check.
        if is_before(get(rest, (passed + step - 1).min(last) as usize), needle) {
            passed += step;
        }
        open /= 2;
    }
    *found = I::wrapping(least + passed as usize);
}

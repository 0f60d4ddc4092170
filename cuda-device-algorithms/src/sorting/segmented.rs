//! Sorting many consecutive parts at once, in one launch.
//!
//! Short segments are sorted [by warps](super::short), and each longer one by a block, with a pass for each digit
//! in which its keys differ.

use core::mem;

use cuda_device::block::Key;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Buffer, BufferSliceMut, Error, Input, Output, Queue};
use cuda_device::prelude::*;

use super::digits::{BITS, Digits, Natural, RADIX};
use super::plan::{DIRECT_BYTES, most_rows, move_once};
use super::short::{LONGEST, sort_short};
use super::stage::{Counters, Stage, copy, padded};
use crate::arguments::{as_long, len};
use crate::element::Index;
use crate::offsets::{Offsets, count_segments};
use crate::tile::{THREADS, Tile, WARPS};

/// Blocks beyond those that run at once even out segments of different lengths.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// As [`sort`](crate::sort) within each segment of [`segmented_reduce`](crate::segmented_reduce).
///
/// One block sorts a long segment, so for a few very long ones it is quicker to sort each as a slice.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (mut keys, offsets) = (device.upload(b"sortthese")?, device.upload(&[0_u32, 4, 9])?);
/// cuda_device_algorithms::segmented_sort(&device, &mut keys, &offsets)?;
/// assert_eq!(keys.download()?, b"orsteehst");
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn segmented_sort<K: Key, I: Index>(
    queue: &impl Queue,
    mut keys: impl Output<K>,
    offsets: impl Input<I>,
) -> Result<(), Error> {
    let mut keys = keys.as_mut_slice();
    let (no_values, keys) = keys.split_at_mut(0);
    submit::<K, K, I, false>(queue, keys, no_values, offsets)
}

/// As [`segmented_sort`], and moves each value with its key.
#[track_caller]
pub fn segmented_sort_pairs<K: Key, V: Pod, I: Index>(
    queue: &impl Queue,
    mut keys: impl Output<K>,
    mut values: impl Output<V>,
    offsets: impl Input<I>,
) -> Result<(), Error> {
    as_long(("values", &values), ("keys", len(&keys)))?;
    let (keys, values) = (keys.as_mut_slice(), values.as_mut_slice());
    if const { size_of::<K>() + size_of::<V>() <= DIRECT_BYTES } {
        submit::<K, V, I, true>(queue, keys, values, offsets)
    } else {
        count_segments(&offsets)?;
        move_once(queue, values, |origins| {
            submit::<K, usize, I, true>(queue, keys, origins, offsets)
        })
    }
}

#[track_caller]
fn submit<K: Key, V: Pod, I: Index, const PAIRS: bool>(
    queue: &impl Queue,
    keys: BufferSliceMut<'_, K>,
    values: BufferSliceMut<'_, V>,
    offsets: impl Input<I>,
) -> Result<(), Error> {
    let segments = count_segments(&offsets)?;
    let busy = queue.device().multiprocessors() * BLOCKS_PER_MULTIPROCESSOR;
    let blocks = segments.div_ceil(THREADS).max(segments.clamp(1, busy));
    let per_warp = segments.div_ceil(blocks * WARPS);
    let mut spare = Buffer::scratch(queue, keys.len())?;
    let mut spare_values = Buffer::scratch(queue, values.len())?;
    macro_rules! launch {
        ($rows:literal) => {{
            let stage = padded($rows * THREADS as u32) as usize;
            sort_segments::launch::<K, V, I, PAIRS, $rows>(
                queue,
                blocks,
                keys,
                values,
                &mut spare,
                &mut spare_values,
                offsets,
                per_warp,
                stage,
                if PAIRS { stage } else { 0 },
            )
        }};
    }
    if const { most_rows::<K, V, PAIRS>() == 32 } {
        launch!(16)
    } else if const { most_rows::<K, V, PAIRS>() >= 8 } {
        launch!(8)
    } else {
        launch!(4)
    }
}

/// There is a thread for each segment, and a warp for each `per_warp`.
#[kernel(block = THREADS, min_blocks = if size_of::<K>() > 4 || PAIRS { 2 } else { 4 })]
fn sort_segments<K: Key, V: Pod, I: Index, const PAIRS: bool, const ROWS: usize>(
    keys: GlobalSlice<K>,
    values: GlobalSlice<V>,
    spare: GlobalSlice<K>,
    spare_values: GlobalSlice<V>,
    offsets: &[I],
    per_warp: usize,
    sorted: DynamicSharedArray<K>,
    sorted_values: DynamicSharedArray<V>,
) {
    let (long, long_count) = (
        shared!(SharedArray<u32, THREADS>),
        shared!(SharedArray<u32, 1>),
    );
    let offsets = Offsets::new(offsets, keys.len());
    offsets.check_share(|_| ());

    // Long segments are often neighbours, so those of one block lie far apart.
    let far = |thread: usize| offsets.segment(thread * grid::dim().x + block::idx().x);
    let is_long = far(thread::rank()).len() > LONGEST;
    let near = offsets.segment((block::idx().x * WARPS + warp::rank()) * per_warp + warp::lane());
    let is_short = warp::lane() < per_warp && near.len() <= LONGEST;
    const { assert!(LONGEST <= RADIX) }
    let stage = Counters::<WARPS>::new().own();
    sort_short::<K, V, PAIRS>((keys, values), if is_short { near } else { 0..0 }, stage);

    long_count.block_fill(0);
    let count = block::sync_count(is_long);
    if is_long {
        long.store(
            long_count.atomic(0).fetch_add(1) as usize,
            thread::rank() as u32,
        );
    }
    for index in 0..count {
        block::sync();
        let segment = far(long.load(index) as usize);
        let of_values = if PAIRS { segment.clone() } else { 0..0 };
        let stage = Stage::<K, V, PAIRS> {
            elements: sorted.as_slice(),
            values: sorted_values.as_slice(),
            is_narrow: segment.len() <= u32::MAX as usize,
        };
        let home = (keys.slice(segment.clone()), values.slice(of_values.clone()));
        sort_long::<K, V, PAIRS, ROWS>(
            home,
            (spare.slice(segment), spare_values.slice(of_values)),
            stage,
        );
    }
}

/// The block sorts the keys and values of `from`, with room for as many in `to`.
#[inline(always)]
fn sort_long<'a, K: Key, V: Pod, const PAIRS: bool, const ROWS: usize>(
    mut from: (GlobalSlice<'a, K>, GlobalSlice<'a, V>),
    mut to: (GlobalSlice<'a, K>, GlobalSlice<'a, V>),
    stage: Stage<K, V, PAIRS>,
) {
    const { assert!(THREADS == RADIX) }
    let (len, counters) = (from.0.len(), Counters::<WARPS>::new());

    let mut digits = differing_digits::<K, ROWS>(from.0);
    let ends_away = digits.count_ones() % 2 == 1;
    while digits != 0 {
        let which = digits.trailing_zeros();
        digits &= digits - 1;
        // A warp's counter could overflow in a whole segment.
        let mut total = 0;
        for part in (0..len).step_by(1 << 31) {
            counters.clear();
            for_each_key::<K, ROWS>(from.0.slice(part..len.min(part + (1 << 31))), |key| {
                counters
                    .own()
                    .atomic(Natural.digit(key, which))
                    .fetch_add(1);
            });
            block::sync();
            total += counters.sum(thread::rank()) as usize;
            block::sync();
        }
        let (mut next, _) = block::exclusive_sum(total);
        for number in 0..Tile::<ROWS, 1>::count(len) {
            let target = next;
            let counted = |count: u32| {
                next += count as usize;
                target
            };
            let tile = Tile::<ROWS, 1>::new(number, len);
            stage.move_tile(tile, from, to, (Natural, which), counted, |target, _| {
                target
            });
        }
        block::sync();
        mem::swap(&mut from, &mut to);
    }
    if ends_away {
        copy(from.0, to.0, 0..len);
        if PAIRS {
            copy(from.1, to.1, 0..len);
        }
    }
}

/// A bit for each digit in which some of `keys` differ. All threads call this.
#[inline(always)]
fn differing_digits<K: Key, const ROWS: usize>(keys: GlobalSlice<K>) -> u32 {
    if size_of::<K>() == 1 {
        return 1;
    }
    let (first, mut bits) = (Natural.number(keys.load(0)), 0);
    for_each_key::<K, ROWS>(keys, |key| bits |= Natural.number(key) ^ first);
    let differs = |which: u32| u32::from((bits >> (which * BITS)) as u8 != 0) << which;
    block::reduce(
        (0..size_of::<K>() as u32).map(differs).sum::<u32>(),
        |a, b| a | b,
    )
}

#[inline(always)]
fn for_each_key<K: Key, const ROWS: usize>(keys: GlobalSlice<K>, mut visit: impl FnMut(K)) {
    for number in 0..Tile::<ROWS, 1>::count(keys.len()) {
        let tile = Tile::<ROWS, 1>::new(number, keys.len());
        let items = tile.load(keys);
        tile.for_each(|slot| visit(slot.of(&items)));
    }
}

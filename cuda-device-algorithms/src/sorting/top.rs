//! The greatest few elements, with no sort of the others.
//!
//! The digits of the last element that belongs to them, the threshold, are found from the highest down, with
//! one read of the input for each. One more read picks the elements, and then those alone are sorted.

use cuda_device::Portable;
use cuda_device::block::Key;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Buffer, Error, Input, Output, Queue};
use cuda_device::prelude::*;
use cuda_device::warp::LANES;

use super::digits::{BITS, ByKey, Digits, Natural, RADIX, Reversed};
use super::{sort_by_key_descending, sort_descending};
use crate::arguments::{len, require};
use crate::board::{Board, Posts};
use crate::element::put;
use crate::look_back::{board_for, look_back, publish};
use crate::tally::{self, counting_blocks, tally};
use crate::tile::{THREADS, Tile, WARPS, resident, shaped};

/// Up to this many elements are quicker to compare in all pairs than to sort in passes.
const FEW: usize = 4096;
/// The words that a digit's launch leaves: a count for each value, and the [`Threshold`] that it started from.
const ROW: usize = RADIX + 3;

/// Fills `output` with the greatest elements of `input`, the greatest first, in the order of
/// [`sort`](crate::sort). `output` must not be the longer.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (scores, mut best) = (device.upload(&[3_u8, 9, 4, 9, 1])?, device.zeros(3)?);
/// cuda_device_algorithms::top_k(&device, &scores, &mut best)?;
/// assert_eq!(best.download()?, [9, 9, 4]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn top_k<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
    output: impl Output<K>,
) -> Result<(), Error> {
    keep_first(queue, input, output, Reversed(Natural), |picked| {
        sort_descending(queue, picked)
    })
}

/// As [`top_k`], by the key of each element. Of elements with equal keys, the earlier come first.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (entries, mut best) = (device.upload(&[[5_u8, 0], [7, 1], [5, 2]])?, device.zeros(2)?);
/// cuda_device_algorithms::top_k_by_key(&device, &entries, &mut best, |[score, _]| score)?;
/// assert_eq!(best.download()?, [[7, 1], [5, 0]]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn top_k_by_key<T: Pod, K: Key>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    key: impl Fn(T) -> K + Portable,
) -> Result<(), Error> {
    keep_first(queue, input, output, Reversed(ByKey(key)), |picked| {
        sort_by_key_descending(queue, picked, key)
    })
}

/// Fills `output` with the elements that come first in `order`, by which `sort` sorts.
#[track_caller]
fn keep_first<T: Pod, D: Digits<T>>(
    queue: &impl Queue,
    input: impl Input<T>,
    mut output: impl Output<T>,
    order: D,
    sort: impl FnOnce(&mut Buffer<T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut picked = pick_first(queue, input, len(&output), order)?;
    if picked.len() <= FEW {
        return place_each::launch::<T, D>(
            queue,
            picked.len().div_ceil(WARPS),
            &picked,
            output,
            order,
        );
    }
    sort(&mut picked)?;
    output.as_mut_slice().copy_from(queue, &picked)
}

/// The `wanted` elements that a stable sort would put first. Equal ones are in the order of `input`.
#[track_caller]
fn pick_first<T: Pod, D: Digits<T>>(
    queue: &impl Queue,
    input: impl Input<T>,
    wanted: usize,
    order: D,
) -> Result<Buffer<T>, Error> {
    let len = len(&input);
    require(
        wanted <= len,
        format_args!("`output` must have at most the length of `input`, {len}, found {wanted}"),
    )?;
    let mut picked = Buffer::scratch(queue, wanted)?;
    if wanted == 0 {
        return Ok(picked);
    }
    let mut totals = Buffer::scratch(queue, D::COUNT * ROW)?;
    shaped!([T], |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len);
        let Board { mut words, stamp } = board_for::<[usize; 2]>(queue, tiles)?;
        for known in 0..D::COUNT {
            let (higher, mut lower) = totals.split_at_mut(known * ROW);
            count_candidates::launch::<T, D, PIECE>(
                queue,
                counting_blocks::<PIECE>(queue, len),
                &input,
                &higher,
                lower.slice_mut(..ROW),
                &mut words,
                stamp,
                wanted,
                order,
            )?;
        }
        pick_tiles::launch::<T, D, ROWS, PIECE>(
            queue,
            tiles,
            &input,
            &totals,
            &mut picked,
            &mut words,
            stamp,
            order,
        )
    })?;
    Ok(picked)
}

/// Counts the values of the next digit among the elements that have the threshold's `higher` digits.
#[kernel(block = tally::THREADS)]
fn count_candidates<T: Pod, D: Digits<T> + Portable, const PIECE: usize>(
    input: &[T],
    higher: &[usize],
    row: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
    wanted: usize,
    order: D,
) {
    let Threshold { number, wanted } = match higher.is_empty() {
        true => Threshold { number: 0, wanted },
        false => Threshold::after(higher, D::COUNT),
    };
    if thread::global_rank() == 0 {
        for (k, word) in [number as usize, (number >> 64) as usize, wanted]
            .into_iter()
            .enumerate()
        {
            row.store(RADIX + k, word);
        }
    }
    let which = (D::COUNT - 1 - higher.len() / ROW) as u32;
    let known = u128::MAX << BITS << (which * BITS);
    let posts = Posts::new(words, stamp).later(1 + which);
    tally::<T, usize, PIECE>(input, RADIX, row.slice(..RADIX), posts, |tally, element| {
        if order.number(element) & known == number {
            tally.add(order.digit(element, which));
        }
    });
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<T>()))]
fn pick_tiles<T: Pod, D: Digits<T> + Portable, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    totals: &[usize],
    picked: GlobalSlice<T>,
    words: GlobalSlice<u64>,
    stamp: u16,
    order: D,
) {
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    let Threshold { number, wanted } = Threshold::after(totals, D::COUNT);
    let sure = tile.rank(tile.mark(|slot| order.number(slot.of(&items)) < number));
    block::sync();
    let ties = tile.rank(tile.mark(|slot| order.number(slot.of(&items)) == number));

    let add = |a: [usize; 2], b: [usize; 2]| [a[0] + b[0], a[1] + b[1]];
    let posts = Posts::new(words, stamp);
    publish(posts, [sure.count as usize, ties.count as usize], add);
    let [earlier_sure, earlier_ties] = look_back(posts, add).unwrap_or_default();
    // The ties come last, and those that are not wanted fall outside.
    let first_tie = picked.len() - wanted + earlier_ties;
    sure.for_each::<false>(|slot, rank| put(picked, earlier_sure + rank as usize, slot.of(&items)));
    if first_tie < picked.len() {
        ties.for_each::<false>(|slot, rank| {
            picked.try_store(first_tie + rank as usize, slot.of(&items));
        });
    }
}

/// The highest digits of the threshold, and how many of the elements that have them are wanted.
struct Threshold {
    number: u128,
    wanted: usize,
}

impl Threshold {
    /// What is known of its `digits` from one or more `rows`. All threads call this.
    #[inline(always)]
    fn after(rows: &[usize], digits: usize) -> Self {
        let (counts, state) = rows[rows.len() - ROW..].split_at(RADIX);
        let (higher, wanted) = (state[0] as u128 | (state[1] as u128) << 64, state[2]);
        let (before, _) = block::exclusive_sum(counts.get(thread::rank()).map_or(0, |&it| it));
        let digit = block::sync_count(before < wanted) - 1;
        Self {
            number: higher | (digit as u128) << ((digits - rows.len() / ROW) as u32 * BITS),
            wanted: wanted - block::broadcast(before, digit),
        }
    }
}

/// Sorts a few elements in one launch: a warp counts those that come before one of them.
#[kernel(block = THREADS)]
fn place_each<T: Pod, D: Digits<T> + Portable>(input: &[T], output: GlobalSlice<T>, order: D) {
    let own = thread::global_rank() / LANES;
    let Some(element) = input.cells().try_load(own) else {
        return;
    };
    let number = order.number(element);
    let others = (warp::lane()..input.len()).step_by(LANES);
    let before = others.map(|other| u32::from((order.number(input[other]), other) < (number, own)));
    let place: u32 = warp::sum(before.sum::<u32>());
    if warp::lane() == 0 {
        put(output, place as usize, element);
    }
}

//! Where the least or the greatest element is.

use cuda_device::block::Key;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;
use cuda_device::warp::LANES;

use crate::arguments::{answer, len, question, require, single};
use crate::board::{Board, Posts};
use crate::element::{Tagged, after, fold_lanes, get, precedes};
use crate::reduction::{fold_all, share_out};
use crate::tile::{THREADS, Tile, resident, shaped};

/// Waits for the index and the value of the least element, in the order of [`sort`](crate::sort).
///
/// Of equal elements it finds the first. An empty input gives `None`.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let input = device.upload(&[2.5, -1.0, 7.0, -1.0])?;
/// assert_eq!(cuda_device_algorithms::arg_min(&device, &input)?, Some((1, -1.0)));
/// assert_eq!(cuda_device_algorithms::arg_max(&device, &input)?, Some((2, 7.0)));
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn arg_min<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
) -> Result<Option<(usize, K)>, Error> {
    find::<K, false>(queue, input)
}

/// As [`arg_min`], for the first of the greatest elements.
#[track_caller]
pub fn arg_max<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
) -> Result<Option<(usize, K)>, Error> {
    find::<K, true>(queue, input)
}

/// As [`arg_min`], but stores into the one element of `index` and that of `value`, and does not wait.
///
/// An empty input is refused.
#[track_caller]
pub fn arg_min_into<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
    index: impl Output<usize>,
    value: impl Output<K>,
) -> Result<(), Error> {
    find_into::<K, false>(queue, input, index, value)
}

/// As [`arg_min_into`], for the first of the greatest elements.
#[track_caller]
pub fn arg_max_into<K: Key>(
    queue: &impl Queue,
    input: impl Input<K>,
    index: impl Output<usize>,
    value: impl Output<K>,
) -> Result<(), Error> {
    find_into::<K, true>(queue, input, index, value)
}

#[track_caller]
fn find<K: Key, const GREATEST: bool>(
    queue: &impl Queue,
    input: impl Input<K>,
) -> Result<Option<(usize, K)>, Error> {
    if len(&input) == 0 {
        return Ok(None);
    }
    let (mut index, mut value) = (question(queue)?, question(queue)?);
    find_into::<K, GREATEST>(queue, input, &mut index, &mut value)?;
    Ok(Some((answer(&index)?, answer(&value)?)))
}

#[track_caller]
fn find_into<K: Key, const GREATEST: bool>(
    queue: &impl Queue,
    input: impl Input<K>,
    index: impl Output<usize>,
    value: impl Output<K>,
) -> Result<(), Error> {
    require(
        len(&input) > 0,
        format_args!("`input` must have an element, found 0"),
    )?;
    single("index", &index)?;
    single("value", &value)?;
    shaped!([K], |ROWS, PIECE| {
        let (blocks, rounds, Board { mut words, stamp }) =
            share_out::<K, Tagged<K, usize>, ROWS, PIECE>(queue, len(&input))?;
        find_in_tiles::launch::<K, GREATEST, ROWS, PIECE>(
            queue, blocks, input, index, value, &mut words, stamp, rounds,
        )
    })
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<K>()))]
fn find_in_tiles<K: Key, const GREATEST: bool, const ROWS: usize, const PIECE: usize>(
    input: &[K],
    index: GlobalSlice<usize>,
    value: GlobalSlice<K>,
    words: GlobalSlice<u64>,
    stamp: u16,
    rounds: u32,
) {
    let best = fold_all::<_, ROWS, PIECE>(
        (input.len(), rounds),
        Posts::new(words, stamp),
        #[inline(always)]
        |tile| {
            // A thread compares all its own items first, so two lanes' come in either order. A slot past the
            // end repeats the last item at a later place, and never wins.
            let (items, mut best) = (tile.load(input.cells()), None);
            if const { size_of::<K>() <= 2 } {
                let tag = tile.start() + best_place::<K, GREATEST, ROWS, PIECE>(tile, items);
                let value = get(input.cells(), tag);
                return Tagged { value, tag };
            }
            tile.map(|slot| {
                let (value, tag) = (slot.of(&items), tile.place(slot));
                best = Some(after(best, Tagged { value, tag }, better::<K, _, GREATEST>));
            });
            let in_order = |a: Tagged<K, u32>, b: Tagged<K, u32>| {
                let (earlier, later) = if a.tag < b.tag { (a, b) } else { (b, a) };
                better::<K, _, GREATEST>(earlier, later)
            };
            let best = fold_lanes(best.expect("a thread has slots"), LANES as u32, in_order);
            Tagged {
                value: best.value,
                tag: tile.start() + best.tag as usize,
            }
        },
        better::<K, usize, GREATEST>,
    );
    if let Some(best) = best {
        index.store(0, best.tag);
        value.store(0, best.value);
    }
}

/// A short key and its place make one word, so an item costs one comparison and no choice.
#[inline(always)]
fn best_place<K: Key, const GREATEST: bool, const ROWS: usize, const PIECE: usize>(
    tile: Tile<ROWS, PIECE, 1>,
    items: [[K; PIECE]; ROWS],
) -> usize {
    let mut least = u32::MAX;
    tile.map(|slot| {
        let rank = slot.of(&items).ordered_bits(0);
        let rank = if GREATEST { !rank } else { rank };
        least = least.min(rank << 16 | tile.place(slot));
    });
    usize::from(warp::min::<u32>(least) as u16)
}

#[inline(always)]
fn better<K: Key, P, const GREATEST: bool>(
    earlier: Tagged<K, P>,
    later: Tagged<K, P>,
) -> Tagged<K, P> {
    let later_wins = match GREATEST {
        true => precedes(earlier.value, later.value),
        false => precedes(later.value, earlier.value),
    };
    if later_wins { later } else { earlier }
}

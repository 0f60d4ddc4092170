//! One tile, moved into the order of one digit.
//!
//! A block sorts the tile in shared memory, and writes each run of one value of the digit to where it belongs.
//! Each warp takes consecutive rows of 32 elements, one in each lane.

use core::array;
use core::convert::identity;
use core::ops::Range;

use cuda_device::bytemuck::{self, Pod};
use cuda_device::cells::{Cells, Memory};
use cuda_device::prelude::*;
use cuda_device::shared;
use cuda_device::warp::LANES;

use super::digits::{BITS, Digits, RADIX};
use crate::element::{try_put_all, unrolled};
use crate::tile::Tile;

/// Covers a block's static shared memory.
pub(super) const FIXED_SHARED_BYTES: usize = 20 << 10;
/// The rows that go through each step together, so that their latencies overlap.
const BATCH: usize = 4;

/// Where a place of the sorted tile lies in shared memory. Consecutive keys go to places a power of two
/// apart, and a gap after every 32 keeps those out of one bank.
#[inline(always)]
pub(super) const fn padded(place: u32) -> u32 {
    place + place / LANES as u32
}

/// For each warp, a counter for each value of the digit.
#[derive(Clone, Copy)]
pub(super) struct Counters<const WARPS: usize>(SharedSlice<'static, u32, 16>);

impl<const WARPS: usize> Counters<WARPS> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(shared!(counters: SharedTile<u32, WARPS, RADIX, RowMajor, 16>).as_slice())
    }

    /// This warp's.
    #[inline(always)]
    pub(super) fn own(self) -> SharedSlice<'static, u32> {
        self.0.slice(warp::rank() * RADIX..).slice(..RADIX)
    }

    /// All threads call this. It ends with a barrier.
    #[inline(always)]
    pub(super) fn clear(self) {
        self.0.block_fill(0);
        block::sync();
    }

    #[inline(always)]
    pub(super) fn sum(self, value: usize) -> u32 {
        (0..WARPS)
            .map(|warp| self.0.load(warp * RADIX + value))
            .sum()
    }

    /// Makes each warp's count of `value` its cursor: the first place for those elements.
    #[inline(always)]
    fn start_cursors(self, value: usize, mut cursor: u32) {
        for warp in 0..WARPS {
            let count = self.0.load(warp * RADIX + value);
            self.0.store(warp * RADIX + value, cursor);
            cursor += count;
        }
    }
}

/// The shared memory for a sorted tile and, if `PAIRS`, its values. Each has a [`padded`] tile's length.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a, T: Pod, V: Pod, const PAIRS: bool> {
    pub(super) elements: SharedSlice<'a, T, 16>,
    pub(super) values: SharedSlice<'a, V, 16>,
    /// Whether every index of the output fits 32 bits.
    pub(super) is_narrow: bool,
}

impl<T: Pod, V: Pod, const PAIRS: bool> Stage<'_, T, V, PAIRS> {
    /// Moves a tile of `input`, which is sorted by the lower digits, to `output`, in the order of the digit
    /// `which`. All threads call this.
    ///
    /// Thread `t` looks after the value `t`. `counted` gets the count of such elements as soon as it is known, in
    /// every thread. `locate` gets what that gave and the count as late as may be, and gives the index in `output`
    /// of the first. In a short tile one count is too high.
    #[inline(always)]
    pub(super) fn move_tile<M: Memory, D: Digits<T>, const ROWS: usize, const WARPS: usize>(
        self,
        tile: Tile<ROWS, 1, WARPS>,
        (input, values): (Cells<'_, M, T>, Cells<'_, M, V>),
        (output, output_values): (GlobalSlice<T>, GlobalSlice<V>),
        (order, which): (D, u32),
        counted: impl FnOnce(u32) -> usize,
        locate: impl FnOnce(usize, u32) -> usize,
    ) {
        const { assert!(WARPS * LANES >= RADIX && ROWS.is_multiple_of(BATCH)) }
        let (counters, offsets) = (
            Counters::<WARPS>::new(),
            shared!(offsets: SharedArray<usize, RADIX>),
        );
        let (t, own, size) = (
            thread::rank(),
            counters.own(),
            Tile::<ROWS, 1, WARPS>::LEN as u32,
        );
        // A short tile is filled up with copies of its last element.
        let elements = tile.load(input);
        let paired = PAIRS.then(|| tile.load(values));

        counters.clear();
        tile.map(|slot| {
            own.atomic(order.digit(slot.of(&elements), which))
                .fetch_add(1)
        });
        block::sync();
        let count = if t < RADIX { counters.sum(t) } else { 0 };
        let note = counted(count);
        let (place, _) = block::exclusive_sum(count);
        if t < RADIX {
            counters.start_cursors(t, place);
        }
        let must_keep_order = block::sync_or(count > size / 8) || !tile.is_full();

        // Sort the tile. The shuffle changes no value, but hides that the digits are those from above: the
        // compiler would keep them all, and run out of registers. It would keep whole keys too, unless they are the
        // elements themselves.
        let (which, zero) = warp::shuffle((which, 0), 0);
        let is_own_key = D::IS_WHOLE && order.digit(T::zeroed(), D::COUNT as u32 - 1) == 0;
        let zero = if is_own_key { 0 } else { zero };
        let sorted = self.elements.slice_aligned(..padded(size) as usize);
        let sorted_values = self
            .values
            .slice_aligned(..if PAIRS { padded(size) as usize } else { 0 });
        each_batch::<ROWS>(
            #[inline(always)]
            |row| {
                let batch: [T; BATCH] = array::from_fn(|k| flip(elements[row + k][0], zero));
                let digits = batch.map(|element| order.digit(element, which));
                let may_mix = D::IS_WHOLE
                    && !PAIRS
                    && warp::all(is_tied(order, &batch, which) & !must_keep_order);
                let places = match may_mix {
                    true => places_in_any_order(own, digits),
                    false => places_in_order(own, digits),
                };
                for k in 0..BATCH {
                    // No place is too large, and `min` proves that more cheaply than a bounds check.
                    let place = padded(places[k].min(size - 1)) as usize;
                    sorted.store(place, batch[k]);
                    if let Some(paired) = &paired {
                        sorted_values.store(place, paired[row + k][0]);
                    }
                }
            },
        );

        if t < RADIX {
            offsets.store(t, locate(note, count).wrapping_sub(place as usize));
        }
        // The copies have kept their order, so they are the last elements with their value of the digit.
        let mut copies = 0;
        if !tile.is_full() {
            let value = order.digit(input.load(input.len() - 1), which);
            copies = block::broadcast(place + count, value) - (size - tile.len() as u32);
        }
        block::sync();

        // Neighbouring threads write neighbouring elements.
        let write = identity(
            #[inline(always)]
            |row: usize, is_plain: bool| {
                let position = |offset: usize, place: u32| match is_plain {
                    true => (offset as u32).wrapping_add(place) as usize,
                    false if place.wrapping_sub(copies) < size - tile.len() as u32 => usize::MAX,
                    false => offset.wrapping_add(place as usize),
                };
                let first = |k: usize| ((row + k) * WARPS * LANES) as u32;
                let index = |k: usize| (padded(first(k)) + padded(t as u32)) as usize;
                let elements: [T; BATCH] = array::from_fn(|k| sorted.load(index(k)));
                let offsets = elements.map(|element| offsets.load(order.digit(element, which)));
                let positions: [_; BATCH] =
                    array::from_fn(|k| position(offsets[k], first(k) + t as u32));
                try_put_all(output, positions, elements);
                if PAIRS {
                    let paired = array::from_fn(|k| sorted_values.load(index(k)));
                    try_put_all(output_values, positions, paired);
                }
            },
        );
        if tile.is_full() && self.is_narrow {
            each_batch::<ROWS>(
                #[inline(always)]
                |row| write(row, true),
            );
        } else {
            // The count of turns is hidden, so that this rare case takes little code.
            for batch in 0..warp::shuffle(ROWS / BATCH, 0) {
                write(batch % (ROWS / BATCH) * BATCH, false);
            }
        }
    }
}

/// Inverts these `bits` in each word of `element`.
#[inline(always)]
fn flip<T: Pod>(mut element: T, bits: u32) -> T {
    let (words, rest) = bytemuck::bytes_of_mut(&mut element).as_chunks_mut();
    for word in words {
        *word = (u32::from_ne_bytes(*word) ^ bits).to_ne_bytes();
    }
    match rest {
        [low, high] => {
            [*low, *high] = (u16::from_ne_bytes([*low, *high]) ^ bits as u16).to_ne_bytes()
        }
        _ => rest.iter_mut().for_each(|byte| *byte ^= bits as u8),
    }
    element
}

/// The block copies these elements.
#[inline(always)]
pub(super) fn copy<M: Memory, T: Pod>(
    input: Cells<'_, M, T>,
    output: GlobalSlice<T>,
    own: Range<usize>,
) {
    let (input, output) = (input.slice(own.clone()), output.slice(own));
    let (head, body, tail) = input.view::<u8>().align_to::<[u32; 4]>();
    match output.view::<u8>().align_to::<[u32; 4]>() {
        (to_head, to_body, to_tail) if to_head.len() == head.len() => {
            to_head.block_copy_from(head);
            to_body.block_copy_from(body);
            to_tail.block_copy_from(tail);
        }
        _ => output.block_copy_from(input),
    }
}

/// Calls `step` with the first row of each batch.
#[inline(always)]
fn each_batch<const ROWS: usize>(mut step: impl FnMut(usize)) {
    const { assert!(ROWS <= 8 * BATCH) }
    unrolled::<8>(
        #[inline(always)]
        |batch| {
            if batch * BATCH < ROWS {
                step(batch * BATCH);
            }
        },
    );
}

/// Hands out places in the order of the elements: by row, and then by lane. It costs the same for any digits.
///
/// The warp has a cursor for each value of the digit, at the next free place for it.
#[inline(always)]
fn places_in_order(cursors: SharedSlice<'_, u32>, digits: [usize; BATCH]) -> [u32; BATCH] {
    array::from_fn(|k| {
        // Eight bits at once would take every predicate register, and `ptxas` may then fail to assemble.
        let half = |shift| warp::match_low_bits(digits[k] as u32 >> shift, BITS / 2);
        let alike = half(0) & half(BITS / 2);
        let place = cursors.load(digits[k]) + (alike & warp::lanes_below()).count_ones();
        warp::sync();
        cursors.atomic(digits[k]).fetch_add(1);
        warp::sync();
        place
    })
}

/// Hands out places in whatever order the atomics happen, in a fifth of the instructions. Lanes with the
/// same digit take turns, so this is slow if one is common.
#[inline(always)]
fn places_in_any_order(cursors: SharedSlice<'_, u32>, digits: [usize; BATCH]) -> [u32; BATCH] {
    let places = digits.map(|digit| cursors.atomic(digit).fetch_add(1));
    warp::sync();
    places
}

/// Whether this lane's last element agrees with the warp's first in all digits below `which`.
///
/// The elements are sorted by those. So if this holds in every lane, the order of these rows carries nothing
/// that an earlier pass found out. It always holds in the first pass, and with many elements in the next.
#[inline(always)]
fn is_tied<T: Pod>(order: impl Digits<T>, batch: &[T; BATCH], which: u32) -> bool {
    let differences = warp::shuffle(order.bits(batch[0], 0), 0) ^ order.bits(batch[BATCH - 1], 0);
    u32::MAX
        .checked_shl(which * BITS)
        .is_some_and(|higher| differences & !higher == 0)
}

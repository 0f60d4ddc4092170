//! The one read of a sort's input that counts the values of all its digits.

use cuda_device::Portable;
use cuda_device::bytemuck::{self, Pod};
use cuda_device::prelude::*;

use super::digits::{Digits, Natural, RADIX};
use crate::board::Posts;
use crate::tally::{self, Tally, tally};
use crate::tile::Tile;

/// What [`count_digits`] has found: a count for each value of each digit, and then the first element's digits.
#[derive(Clone, Copy)]
pub(super) struct Totals<'a> {
    pub(super) words: &'a [usize],
    pub(super) digits: usize,
}

impl Totals<'_> {
    pub(super) fn len(digits: usize) -> usize {
        digits * (RADIX + 1)
    }

    /// The count of elements whose digit `which` has this value.
    #[inline(always)]
    pub(super) fn of(self, which: u32, value: usize) -> usize {
        self.words[value * self.digits + which as usize]
    }

    /// Whether all `len` elements agree in the digit `which`.
    #[inline(always)]
    pub(super) fn is_flat(self, which: u32, len: usize) -> bool {
        self.of(which, self.of(which, RADIX)) == len
    }
}

/// Stores the [`Totals`] of `input`, which is not empty.
#[kernel(block = tally::THREADS)]
pub(super) fn count_digits<T: Pod, D: Digits<T> + Portable, const PIECE: usize>(
    input: &[T],
    totals: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
    order: D,
) {
    let (totals, firsts) = totals.split_at(D::COUNT * RADIX);
    let posts = Posts::new(words, stamp);
    tally::<T, usize, PIECE>(input, D::COUNT * RADIX, totals, posts, |tally, element| {
        add_digits(tally, order, element)
    });
    let which = thread::global_rank();
    if which < D::COUNT {
        firsts.store(which, order.digit(input[0], which as u32));
    }
}

#[inline(always)]
fn add_digits<T: Copy, D: Digits<T>>(tally: Tally, order: D, element: T) {
    for step in 0..D::COUNT as u32 {
        // Lanes that share counters are at different digits, and so in different banks.
        let which = (warp::lane() as u32 / tally.copies + step) % D::COUNT as u32;
        tally.add(order.digit(element, which) * D::COUNT + which as usize);
    }
}

/// Gives thread `t` of 1,024 the count of keys in this block's share whose digit `t % 4` is `t / 4`.
#[inline(always)]
pub fn count_digits_in_block(keys: &[u32]) -> u32 {
    let tally = Tally::new(4 * RADIX);
    tally.count_share::<u32, 4>(keys, block::sync, |tally, key| {
        add_digits(tally, Natural, key)
    });
    block::sync();
    tally.total(thread::rank())
}

pub(super) type Bytes = Tile<2, 16>;

/// Writes out each key of one byte as often as it was counted, which sorts them with no pass.
#[kernel(block = RADIX)]
pub(super) fn write_counted<T: Pod, D: Digits<T> + Portable>(
    totals: &[usize],
    output: GlobalSlice<T>,
    order: D,
) {
    let (keys, ends) = (
        shared!(SharedArray<T, RADIX>),
        shared!(SharedArray<u32, RADIX>),
    );
    let (t, tile, mut key) = (thread::rank(), Bytes::own(output.len()), T::zeroed());
    bytemuck::bytes_of_mut(&mut key).fill(t as u8);
    keys.store(order.digit(key, 0), key);
    // Where each value's run ends, as a place in this tile. The last run goes on past every place.
    let (end, _) = block::inclusive_sum(totals[t]);
    let end = end.saturating_sub(tile.start()).min(Bytes::LEN) as u32;
    ends.store(t, if t == RADIX - 1 { u32::MAX } else { end });
    block::sync();

    let mut end = 0;
    let items = tile.map(|slot| {
        let place = tile.place(slot);
        if place >= end {
            (key, end) = run_at(keys, ends, place);
        }
        key
    });
    tile.store(output, items);
}

/// The key at `place`, and where its run ends.
#[inline(always)]
fn run_at<T: Pod>(
    keys: &SharedArray<T, RADIX>,
    ends: &SharedArray<u32, RADIX>,
    place: u32,
) -> (T, u32) {
    let mut value = 0;
    for bit in (0..RADIX.ilog2()).rev() {
        if ends.load((value + (1 << bit) - 1) % RADIX) <= place {
            value += 1 << bit;
        }
    }
    (keys.load(value % RADIX), ends.load(value % RADIX))
}

//! The kernels that the sum, the scan, the histogram and the sort once launched, for programs that launch them
//! themselves. Each hands its blocks' work to the algorithms, and keeps its own terms for scratch memory.

use cuda_device::bytemuck::Pod;
use cuda_device::prelude::*;
use cuda_device::warp::LANES;
use cuda_device_algorithms::__private as blocks;
use cuda_device_algorithms::Index;

/// The length of a histogram.
pub const BINS: usize = 256;
const THREADS: usize = 1024;
/// The values of a sort's digit, and the digits of its keys.
const RADIX: usize = 256;
const PASSES: usize = 4;

/// Stores the sum of `input` in `out[0]`. Each block but the last needs a mailbox, which is zero before
/// the launch and after it.
#[kernel(block = THREADS, min_blocks = 2)]
pub fn sum_blocks(input: &[f32], out: GlobalSlice<f32>, mailboxes: GlobalSlice<u64>) {
    const FULL: u64 = 1 << 32;
    let (t, own, last) = (thread::rank(), block::idx().x, grid::dim().x - 1);
    let mut sum = 0.0;
    blocks::for_each_item::<f32, 4>(input, || (), |value| sum += value);
    for other in (t..if own == last { last } else { 0 }).step_by(THREADS) {
        let (mailbox, mut word) = (mailboxes.atomic(other), 0);
        while word & FULL == 0 {
            word = mailbox.load();
        }
        mailbox.store(0);
        sum += f32::from_bits(word as u32);
    }
    let sum = block::sum(sum);
    if t == 0 && own == last {
        out.store(0, sum);
    } else if t == 0 {
        mailboxes.atomic(own).store(FULL | u64::from(sum.to_bits()));
    }
}

/// Scans one [tile](crate::scan::TILE) a block. `statuses` has 16 words for each.
///
/// `epoch` is greater than that of any launch since `statuses` was zeroed. The last argument has no effect.
#[kernel(block = 256, min_blocks = 3)]
pub fn scan_tiles(
    input: &[u32],
    out: GlobalSlice<u32>,
    statuses: GlobalSlice<u64>,
    epoch: u8,
    _lead: usize,
) {
    let board = (statuses, epoch.into());
    blocks::scan_block::<u32, 8, 4>(input, out, board, None, u32::wrapping_add);
}

/// The words that hold the tallies of [`count_bytes`].
pub const TALLY_WORDS: usize = 8 * BINS;

/// Stores how often each byte occurs in `input`. The [`TALLY_WORDS`] words of `tallies` are zero before
/// the launch and after it. There are under 2^16 blocks, each with under 2^32 bytes to count.
#[kernel(block = THREADS, min_blocks = 2, instances(<u32>, <u64>))]
pub fn count_bytes<Count: Pod + TryFrom<u64>>(
    input: &[u8],
    out: GlobalSlice<Count>,
    tallies: GlobalSlice<u64>,
) {
    /// Each block adds this above its count, so the last one knows that it is.
    const ARRIVAL: u64 = 1 << 48;
    let word_of = |bin: usize| bin / 4 * 32 + bin % 4;
    // Checked later, the terms of a count would wait for the check in registers, and spill.
    let tallies = tallies.slice(..word_of(BINS - 1) + 1);
    let added = ARRIVAL + u64::from(blocks::count_bytes_in_block(input));
    let t = thread::rank();
    if t < BINS {
        let tally = tallies.atomic(word_of(t));
        let word = tally.fetch_add(added) + added;
        if word / ARRIVAL == grid::dim().x as u64 {
            let Ok(count) = Count::try_from(word % ARRIVAL) else {
                panic!("a bin's count is too large for its type")
            };
            out.store(t, count);
            tally.store(0);
        }
    }
}

/// An index into the keys. `u32` is faster, and `u64` reaches further.
pub trait Position: Index + warp::Number {
    /// The low bits of `index`.
    fn wrap(index: usize) -> Self;

    /// This position as an index.
    fn index(self) -> usize;
}

macro_rules! positions {
    ($($word:ty),*) => {$(
        impl Position for $word {
            #[inline]
            fn wrap(index: usize) -> Self {
                index as Self
            }

            #[inline]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}
positions!(u32, u64);

/// Adds to `totals[pass * 256 + value]` the number of keys whose digit for that pass has that value.
///
/// Any number of blocks will do, so long as each gets fewer than 2^32 keys.
#[kernel(block = THREADS, instances(<u32>, <u64>))]
pub fn count_digits<P: Position>(keys: &[u32], totals: GlobalSlice<P>) {
    let (t, count) = (thread::rank(), blocks::count_digits_in_block(keys));
    let total = totals.atomic(t % PASSES * RADIX + t / PASSES);
    total.fetch_add(P::wrap(count as usize));
}

/// Moves `input`, which is sorted by the digits of the earlier passes, to `out`, sorted by this one too.
///
/// A block takes one tile of `WARPS * 32 * KEYS` keys, and `BLOCKS` fit on a multiprocessor. `totals` is
/// the result of [`count_digits`]. `state` holds 256 zeros for each tile, and 256 more. `sorted` has 33
/// elements for every 32 keys of a tile.
#[kernel(block = WARPS * LANES, min_blocks = BLOCKS, instances(
    <u32, 8, 8, 4>, <u32, 8, 32, 4>, <u32, 16, 32, 2>, <u64, 12, 32, 2>
))]
pub fn sort_by_digit<P: Position, const WARPS: usize, const KEYS: usize, const BLOCKS: usize>(
    input: &[u32],
    out: GlobalSlice<u32>,
    pass: usize,
    totals: &[P],
    state: GlobalSlice<P>,
    sorted: DynamicSharedArray<u32>,
) {
    let (pass, words) = (pass % PASSES, state.slice(RADIX..));
    let (which, totals) = (pass as u32, &totals[pass * RADIX..]);
    blocks::sort_block::<P, KEYS, WARPS>(input, out, which, totals, words, sorted.as_slice());
}

//! Counting how many elements fall into each bin.

use core::array;

use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;
use cuda_device::warp::LANES;
use cuda_device::{Portable, shared};

use crate::arguments::{can_count, len};
use crate::board::{Board, Posts};
use crate::element::Index;
use crate::tile::shaped;

/// Few large blocks have few counts to add up at the end.
pub(crate) const THREADS: usize = 1024;
const BLOCKS_PER_MULTIPROCESSOR: usize = 2;
/// The pieces that a thread has in flight while it counts as many.
const LOADS: usize = 2;
/// A block's counters in shared memory.
const COUNTERS: usize = 8192;
/// Up to this many bins have a counter for each lane.
const FEW_BINS: usize = COUNTERS / LANES;

/// Stores in each `counts[b]` for how many elements `bin` gives `b`. An element whose bin is past the end of
/// `counts` is left out.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (ages, mut decades) = (device.upload(&[3_u8, 25, 21, 99])?, device.zeros::<u32>(3)?);
/// cuda_device_algorithms::histogram(&device, &ages, &mut decades, |age| usize::from(age / 10))?;
/// assert_eq!(decades.download()?, [1, 0, 2]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn histogram<T: Pod, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    mut counts: impl Output<I>,
    bin: impl Fn(T) -> usize + Portable,
) -> Result<(), Error> {
    can_count::<I>("counts", len(&input))?;
    let Board { mut words, stamp } = Board::new(queue, 1)?;
    if len(&counts) > COUNTERS {
        counts.as_mut_slice().zero(queue)?;
    }
    shaped!([T], |_, PIECE| {
        let blocks = counting_blocks::<PIECE>(queue, len(&input));
        count_bins::launch::<T, I, _, PIECE>(queue, blocks, input, counts, &mut words, stamp, bin)
    })
}

#[kernel(block = THREADS, min_blocks = if PIECE > 4 { BLOCKS_PER_MULTIPROCESSOR } else { 1 })]
fn count_bins<T: Pod, I: Index, F: Fn(T) -> usize + Portable, const PIECE: usize>(
    input: &[T],
    counts: GlobalSlice<I>,
    words: GlobalSlice<u64>,
    stamp: u16,
    bin: F,
) {
    let posts = Posts::new(words, stamp);
    if counts.len() <= FEW_BINS {
        // With a constant count, a byte finds its counter in one instruction.
        tally::<T, I, PIECE>(input, FEW_BINS, counts, posts, |tally, it| {
            tally.add(bin(it))
        });
    } else if counts.len() <= COUNTERS {
        tally::<T, I, PIECE>(input, counts.len(), counts, posts, |tally, it| {
            tally.add(bin(it))
        });
    } else {
        let count = |item| {
            let bin = bin(item);
            if bin < counts.len() {
                counts.atomic(bin).fetch_add(I::wrapping(1));
            }
        };
        for_each_item::<T, PIECE>(input, || (), count);
    }
}

/// Enough blocks to fill the device, and to keep each one's counts within 32 bits.
pub(crate) fn counting_blocks<const PIECE: usize>(queue: &impl Queue, len: usize) -> usize {
    let resident = queue.device().multiprocessors() * BLOCKS_PER_MULTIPROCESSOR;
    (len.div_ceil(THREADS * LOADS * PIECE).min(resident)).max((len >> 31) + 1)
}

/// Visits this thread's share of `input`, in no order and in any grid of blocks of 1,024. It runs `prepare` while the
/// first items are on their way.
#[inline(always)]
pub fn for_each_item<T: Pod, const PIECE: usize>(
    input: &[T],
    prepare: impl Fn(),
    mut visit: impl FnMut(T),
) {
    let (head, pieces, tail) = input.cells().align_to::<[T; PIECE]>();
    let load = |first: usize| -> [[T; PIECE]; LOADS] {
        array::from_fn(|k| {
            pieces
                .try_load(first + k * THREADS)
                .unwrap_or([T::zeroed(); PIECE])
        })
    };
    let mut first = block::idx().x * LOADS * THREADS + thread::rank();
    let mut next = load(first);
    prepare();
    while first < pieces.len() {
        let later = first + grid::dim().x * LOADS * THREADS;
        let batch = core::mem::replace(&mut next, load(later));
        for (k, piece) in batch.into_iter().enumerate() {
            if first + k * THREADS < pieces.len() {
                piece.into_iter().for_each(&mut visit);
            }
        }
        first = later;
    }
    let mut index = thread::global_rank();
    while let Some(item) = (head.try_load(index)).or_else(|| tail.try_load(index - head.len())) {
        visit(item);
        index += grid::dim().x * THREADS;
    }
}

/// Stores in `totals` how often `count` adds to each of the first of `bins`, over all of `input`.
///
/// There are at most [`COUNTERS`] bins. All threads of the grid call this. It takes the first word of `posts`.
#[inline(always)]
pub(crate) fn tally<T: Pod, I: Index, const PIECE: usize>(
    input: &[T],
    bins: usize,
    totals: GlobalSlice<I>,
    posts: Posts,
    count: impl Fn(Tally, T),
) {
    let is_alone = grid::dim().x == 1;
    let meet = || {
        // The first block clears the totals long before the others need them, which saves a launch.
        if block::idx().x == 0 && !is_alone {
            totals.block_fill(I::zeroed());
            posts.announce();
        } else {
            block::sync();
        }
    };
    let tally = Tally::new(bins);
    tally.count_share::<T, PIECE>(input, meet, count);
    if thread::rank() == 0 && block::idx().x > 0 {
        posts.await_announcement();
    }
    block::sync();

    let mut bin = thread::rank();
    while bin < totals.len() {
        let own = tally.total(bin) as usize;
        if is_alone {
            totals.store(bin, I::wrapping(own));
        } else if own > 0 {
            totals.atomic(bin).fetch_add(I::wrapping(own));
        }
        bin += THREADS;
    }
}

/// Gives each of the first 256 of 1,024 threads the count of bytes in this block's share that are its rank.
#[inline(always)]
pub fn count_bytes_in_block(bytes: &[u8]) -> u32 {
    let tally = Tally::new(FEW_BINS);
    tally.count_share::<u8, 16>(bytes, block::sync, |tally, byte| tally.add(byte.into()));
    block::sync();
    match thread::rank() {
        bin @ ..FEW_BINS => tally.total(bin),
        _ => 0,
    }
}

/// One array serves all uses in a kernel, since this function is not generic.
#[inline(always)]
fn counters() -> SharedSlice<'static, u32, 16> {
    shared!(counters: SharedArray<u32, { COUNTERS + LANES }, 16>).as_slice()
}

/// A block's counts. A bin has up to a counter for each lane, so that equal elements do not take turns.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    counters: SharedSlice<'static, u32, 16>,
    bins: usize,
    /// The counters of a bin: a power of two.
    pub(crate) copies: u32,
}

impl Tally {
    #[inline(always)]
    pub(crate) fn new(bins: usize) -> Self {
        Self {
            counters: counters(),
            bins,
            copies: (COUNTERS / bins.next_power_of_two()).min(LANES) as u32,
        }
    }

    /// Clears the counts, calls `meet`, which includes a barrier, and then `count` for this thread's items.
    #[inline(always)]
    pub(crate) fn count_share<T: Pod, const PIECE: usize>(
        self,
        input: &[T],
        meet: impl Fn(),
        count: impl Fn(Self, T),
    ) {
        let prepare = || {
            self.counters.block_fill(0);
            meet();
        };
        for_each_item::<T, PIECE>(input, prepare, |item| count(self, item));
    }

    /// The count of a bin, after a barrier.
    #[inline(always)]
    pub(crate) fn total(self, bin: usize) -> u32 {
        // Neighbouring bins start at different counters, and so in different banks.
        let copies = 0..self.copies as usize;
        copies
            .map(|copy| self.counter(bin, bin + copy).load())
            .sum()
    }

    /// Counts one in `bin`. All that are past the end share one more bin, which costs less than a branch.
    #[inline(always)]
    pub(crate) fn add(self, bin: usize) {
        self.counter(bin.min(self.bins), warp::lane()).fetch_add(1);
    }

    #[inline(always)]
    fn counter(
        self,
        bin: usize,
        copy: usize,
    ) -> atomic::Atomic<'static, cuda_device::cells::Shared, u32> {
        let index = bin as u32 * self.copies + (copy as u32 & (self.copies - 1));
        // The limit changes nothing, and is cheaper than a bounds check.
        (self.counters).atomic(index.min((COUNTERS + LANES - 1) as u32) as usize)
    }
}

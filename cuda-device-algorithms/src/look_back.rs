//! How a block learns the total of all earlier blocks, within the launch that computes them.
//!
//! The blocks are the leaves of a tree in which a node has 32 children. Each block posts one total: that of
//! the largest node which ends with it. The blocks before any other are a few such nodes, as many on each
//! level as that digit of its rank says. A warp reads one level, with a lane for each node.
//!
//! The usual look-back (Merrill and Garland, 2016) walks back until it meets a finished prefix, so timing
//! decides how it groups its operands. Here the block's rank decides, and floats repeat their bits. Only a
//! sort walks, in [`Column`]: it has 256 integer totals, and a tree for each would take too many reads.
//!
//! A block waits only for earlier ones, so this counts on blocks starting in the order of their ranks.

use core::array;

use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Queue};
use cuda_device::prelude::*;
use cuda_device::shared;
use cuda_device::warp::LANES;

use crate::board::{Board, Posts, words_of};
use crate::element::{Index, after, fold_lanes};

const DIGIT_BITS: u32 = LANES.ilog2();
/// The digits of a block's rank, which is below 2^31. A block needs a warp for each, and one more.
pub(crate) const LEVELS: usize = 7;
/// A post that has a cache line to itself does not queue behind the polls of others.
const LINE_WORDS: usize = 16;
/// The rows that a walk reads at once, since each read waits for a trip to the L2 cache.
const WINDOW: usize = 4;

const fn spacing<A>() -> usize {
    words_of::<A>().next_multiple_of(LINE_WORDS)
}

/// A board for `blocks` with totals `A`.
pub(crate) fn board_for<A>(queue: &impl Queue, blocks: usize) -> Result<Board, Error> {
    Board::new(queue, blocks * spacing::<A>())
}

/// Tells the later blocks that this one's own items come to `total`. All threads call this.
#[inline(always)]
pub(crate) fn publish<A: Pod>(posts: Posts, mut total: A, operator: impl Fn(A, A) -> A + Copy) {
    let rank = block::idx().x as u32;
    if warp::rank() == LEVELS {
        for level in 0..rank.trailing_ones() / DIGIT_BITS {
            let siblings = siblings(posts, level, operator);
            if warp::lane() == 0 {
                total = operator(siblings, total);
            }
        }
        if warp::lane() == 0 {
            posts.post(rank as usize * spacing::<A>(), total);
        }
    }
}

/// The total of the earlier blocks. All threads call this, once in a kernel. It includes a barrier.
#[inline(always)]
pub(crate) fn look_back<A: Pod>(posts: Posts, operator: impl Fn(A, A) -> A + Copy) -> Option<A> {
    let totals = shared!(level_totals: SharedArray<A, LEVELS, 16>);
    let level = warp::rank();
    if level < LEVELS && digit(level as u32) > 0 {
        let total = siblings(posts, level as u32, operator);
        if warp::lane() == 0 {
            totals.store(level, total);
        }
    }
    block::sync();
    // From the highest level down, they are in the order of the sequence.
    let (mut rest, mut earlier) = (block::idx().x as u32, None);
    while rest > 0 {
        let level = rest.ilog2() / DIGIT_BITS;
        earlier = Some(after(earlier, totals.load(level as usize), operator));
        rest %= 1 << (level * DIGIT_BITS);
    }
    earlier
}

/// Gives lane 0 the total of the earlier siblings of the node on `level` that holds this block. It has some.
#[inline(always)]
fn siblings<A: Pod>(posts: Posts, level: u32, operator: impl Fn(A, A) -> A + Copy) -> A {
    let (count, lane, shift) = (digit(level), warp::lane() as u32, level * DIGIT_BITS);
    let eldest = (block::idx().x as u32 >> shift) - count;
    let own = match lane < count {
        true => posts.wait((((eldest + lane + 1) << shift) - 1) as usize * spacing::<A>()),
        false => A::zeroed(),
    };
    fold_lanes(own, count, operator)
}

#[inline(always)]
fn digit(level: u32) -> u32 {
    (block::idx().x as u32 >> (level * DIGIT_BITS)) % LANES as u32
}

/// One of `WIDTH` counts, in a board of words `P` with a row for each block.
///
/// A block posts its own count at once, and later where its elements end, which cuts the walks of others short.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a, P: Index, const WIDTH: usize> {
    pub(crate) words: GlobalSlice<'a, P>,
    /// No word that an earlier launch has left is greater.
    pub(crate) floor: usize,
    pub(crate) column: usize,
}

impl<P: Index, const WIDTH: usize> Column<'_, P, WIDTH> {
    /// A post is the floor, plus one of these, plus a count or an end.
    const COUNT: usize = 1;
    const END: usize = 1 << 16;

    #[inline(always)]
    fn post(self, number: usize) {
        let address = block::idx().x * WIDTH + self.column;
        (self.words.atomic(address)).store(P::wrapping(self.floor + number));
    }

    #[inline(always)]
    pub(crate) fn post_count(self, count: u32) {
        debug_assert!(Self::COUNT + (count as usize) < Self::END);
        self.post(Self::COUNT + count as usize);
    }

    #[inline(always)]
    pub(crate) fn post_end(self, end: usize) {
        self.post(Self::END + end);
    }

    /// Where the elements of the earlier blocks end. The first block posts only an end, so every walk stops.
    #[inline(always)]
    pub(crate) fn look_back(self) -> usize {
        let (mut row, mut counts) = (block::idx().x as u32 - 1, 0);
        loop {
            let words: [_; WINDOW] = array::from_fn(|back| {
                let row = row.saturating_sub(back as u32) as usize;
                self.words.atomic(row * WIDTH + self.column).load()
            });
            for word in words.map(P::position) {
                if word >= self.floor + Self::END {
                    return word - self.floor - Self::END + counts;
                } else if word <= self.floor {
                    break;
                }
                (row, counts) = (row - 1, counts + word - self.floor - Self::COUNT);
            }
        }
    }
}

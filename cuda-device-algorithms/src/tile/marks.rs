//! Some of a tile's items, and how they are moved together.

use core::array;

use cuda_device::bytemuck::Pod;
use cuda_device::cells::WIDE;
use cuda_device::prelude::*;
use cuda_device::shared;
use cuda_device::warp::LANES;

use super::{Slot, THREADS, Tile, WARPS};
use crate::element::{get, try_put_all};

/// The largest element that is put in order in shared memory. A larger one fills whole sectors by itself.
const STAGED_BYTES: usize = 32;
/// The elements that a thread takes from shared memory together, so that their latencies overlap.
const BATCH: u32 = 4;

/// A bit for each of a thread's slots. Those that hold no item are never set.
#[derive(Clone, Copy)]
pub(crate) struct Marks<const PIECE: usize>(u32);

impl<const PIECE: usize> Marks<PIECE> {
    const ROW: u32 = (1 << PIECE) - 1;

    #[inline(always)]
    pub(crate) fn has(self, slot: Slot) -> bool {
        self.0 & 1 << (slot.row * PIECE + slot.column) != 0
    }

    #[inline(always)]
    pub(super) fn in_row(self, row: usize) -> u32 {
        self.0 & Self::ROW << (row * PIECE)
    }
}

impl<const ROWS: usize, const PIECE: usize> Tile<ROWS, PIECE> {
    #[inline(always)]
    fn only_items(self, bits: u32) -> Marks<PIECE> {
        Marks(bits & !u32::MAX.unbounded_shl(self.filled))
    }

    #[inline(always)]
    pub(crate) fn mark(self, is_marked: impl Fn(Slot) -> bool) -> Marks<PIECE> {
        let mut bits = 0;
        self.map(|slot| bits |= u32::from(is_marked(slot)) << (slot.row * PIECE + slot.column));
        self.only_items(bits)
    }

    /// Takes this thread's marks from `words`, which have a bit for each place.
    #[inline(always)]
    pub(crate) fn marks_from(self, words: SharedSlice<'_, u32>) -> Marks<PIECE> {
        self.only_items((0..ROWS).fold(0, |bits, row| {
            let place = self.place(Slot { row, column: 0 });
            let piece = words.load((place / u32::BITS) as usize) >> (place % u32::BITS);
            bits | (piece & Marks::<PIECE>::ROW) << (row * PIECE)
        }))
    }

    /// The *heads*: the items that differ from the one before them. The sequence's first is one.
    #[inline(always)]
    pub(crate) fn heads<T: Pod + PartialEq>(
        self,
        input: &[T],
        items: &[[T; PIECE]; ROWS],
    ) -> Marks<PIECE> {
        let first = self.start() + (Self::piece(0, 0) * PIECE).min(self.len() - 1);
        let before_warp = get(input.cells(), first.saturating_sub(1));
        let before: [T; ROWS] = array::from_fn(|row| {
            let sent = match row {
                _ if warp::lane() < LANES - 1 => items[row][PIECE - 1],
                0 => before_warp,
                _ => items[row - 1][PIECE - 1],
            };
            warp::shuffle(sent, warp::lane().wrapping_sub(1))
        });
        let changes = self.mark(|slot| match slot.column {
            0 => before[slot.row] != slot.of(items),
            column => items[slot.row][column - 1] != slot.of(items),
        });
        Marks(changes.0 | u32::from(self.number == 0 && thread::rank() == 0))
    }

    /// Counts the marks. All threads call this, with a barrier between two calls.
    #[inline(always)]
    pub(crate) fn rank(self, marks: Marks<PIECE>) -> Ranks<ROWS, PIECE> {
        let warp_counts = shared!(warp_counts: SharedArray<u32, WARPS, 16>);
        // One scan serves as many rows as have room for their counts in a word.
        let bits = if LANES * PIECE < 256 { 8 } else { 16 };
        let (together, field) = (32 / bits, |word: u32, k| {
            word >> (k * bits) & ((1 << bits) - 1)
        });
        let (mut lower, mut all, mut count) = (0, 0, 0);
        let in_warp: [u32; ROWS] = array::from_fn(|row| {
            if row % together == 0 {
                let own = (row..ROWS.min(row + together))
                    .map(|other| marks.in_row(other).count_ones() << ((other - row) * bits))
                    .sum();
                let through: u32 = warp::inclusive_sum(own);
                (lower, all) = (through - own, warp::shuffle(through, LANES - 1));
            }
            let before = count + field(lower, row % together);
            count += field(all, row % together);
            before
        });
        if warp::lane() == 0 {
            warp_counts.store(warp::rank(), count);
        }
        block::sync();
        let counts: [u32; WARPS] = warp_counts.load_aligned(0);
        let earlier = (0..WARPS).map(|other| {
            if other < warp::rank() {
                counts[other]
            } else {
                0
            }
        });
        let earlier: u32 = earlier.sum();
        Ranks {
            tile: self,
            marks,
            before: in_warp.map(|before| earlier + before),
            count: counts.iter().sum(),
        }
    }
}

/// Where each marked item stands among the others.
#[derive(Clone, Copy)]
pub(crate) struct Ranks<const ROWS: usize, const PIECE: usize> {
    tile: Tile<ROWS, PIECE>,
    marks: Marks<PIECE>,
    /// The marks before each of this thread's pieces.
    before: [u32; ROWS],
    /// The marks of the tile.
    pub(crate) count: u32,
}

impl<const ROWS: usize, const PIECE: usize> Ranks<ROWS, PIECE> {
    /// Visits each marked item with its rank. If `ALL`, the others get the ranks that follow those.
    #[inline(always)]
    pub(crate) fn for_each<const ALL: bool>(self, visit: impl Fn(Slot, u32)) {
        let mut rank = 0;
        self.tile.map(|slot| {
            if slot.column == 0 {
                rank = self.before[slot.row];
            }
            let is_marked = self.marks.has(slot);
            if ALL {
                let other = self.count + self.tile.place(slot) - rank;
                visit(slot, if is_marked { rank } else { other });
            } else if is_marked {
                visit(slot, rank);
            }
            rank += u32::from(is_marked);
        });
    }

    /// Starts to put `items` in the order of their ranks. Each use in a kernel has its own number `USE`.
    #[inline(always)]
    pub(crate) fn arrange<T: Pod, const ALL: bool, const USE: u8>(
        self,
        items: [[T; PIECE]; ROWS],
    ) -> Arranged<T, ROWS, PIECE, ALL> {
        let mut stage = None;
        if const { size_of::<T>() <= STAGED_BYTES } {
            let cells = shared!(stage: SharedArray<[[T; PIECE]; ROWS], THREADS, 16>).view::<T>();
            self.for_each::<ALL>(|slot, rank| {
                cells.store(Tile::<ROWS, PIECE>::confine(rank), slot.of(&items))
            });
            stage = Some(cells);
        }
        Arranged {
            ranks: self,
            items,
            stage,
        }
    }
}

/// Items on their way into the order of their ranks.
pub(crate) struct Arranged<T: Pod, const ROWS: usize, const PIECE: usize, const ALL: bool> {
    ranks: Ranks<ROWS, PIECE>,
    items: [[T; PIECE]; ROWS],
    stage: Option<SharedSlice<'static, T, WIDE>>,
}

impl<T: Pod, const ROWS: usize, const PIECE: usize, const ALL: bool> Arranged<T, ROWS, PIECE, ALL> {
    /// Stores the items with the ranks from `first` on in `output`, as many as it has room for. A barrier must
    /// have followed [`Ranks::arrange`].
    #[inline(always)]
    pub(crate) fn store(&self, first: u32, output: GlobalSlice<'_, T>) {
        let Some(stage) = self.stage else {
            return self.ranks.for_each::<ALL>(|slot, rank| {
                let index = rank.wrapping_sub(first) as usize;
                try_put_all(output, [index], [slot.of(&self.items)]);
            });
        };
        let len = output.len().min(Tile::<ROWS, PIECE>::LEN) as u32;
        let mut next = thread::rank() as u32;
        while next < len {
            let places: [_; BATCH as usize] = array::from_fn(|k| next + (k * THREADS) as u32);
            let items = places.map(|place| match place < len {
                true => stage.load(Tile::<ROWS, PIECE>::confine(first + place)),
                false => T::zeroed(),
            });
            let output = output.slice(..len as usize);
            try_put_all(output, places.map(|place| place as usize), items);
            next += BATCH * THREADS as u32;
        }
    }
}

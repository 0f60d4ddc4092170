//! The part of a sequence that one block holds in its registers, and the loops over it.
//!
//! Each warp has `ROWS` consecutive rows of the tile. Of each row a lane has a piece of `PIECE` neighbouring
//! items, so that small elements move 16 bytes at a time and every access of a warp is to one run of memory.

mod marks;
mod prefixes;
mod shape;

use core::array;

use cuda_device::bytemuck::Pod;
use cuda_device::cells::{Cells, Memory, WIDE};
use cuda_device::prelude::*;
use cuda_device::warp::LANES;

pub(crate) use self::marks::Marks;
pub(crate) use self::prefixes::{Run, fold_warps};
pub(crate) use self::shape::{Shape, resident, resident_moving, shaped};

pub(crate) const WARPS: usize = 8;
pub(crate) const THREADS: usize = WARPS * LANES;

/// The size of a line of the L2 cache.
const LINE_BYTES: usize = 128;
/// How far ahead a tile prefetches: enough to hide the trip to memory, and little enough to stay in L2.
const LEAD_BYTES: usize = 4 << 20;

/// One of a thread's items.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    row: usize,
    column: usize,
}

impl Slot {
    #[inline(always)]
    pub(crate) fn of<T: Copy, const ROWS: usize, const PIECE: usize>(
        self,
        items: &[[T; PIECE]; ROWS],
    ) -> T {
        items[self.row][self.column]
    }
}

/// A tile that `TEAM` warps share. It has at least one item, and only a sequence's last has fewer than
/// [`Self::LEN`].
#[derive(Clone, Copy)]
pub(crate) struct Tile<const ROWS: usize, const PIECE: usize, const TEAM: usize = WARPS> {
    number: usize,
    len: u32,
    /// How many of this thread's slots hold an item. They are its first.
    filled: u32,
    pub(crate) is_last: bool,
}

impl<const ROWS: usize, const PIECE: usize, const TEAM: usize> Tile<ROWS, PIECE, TEAM> {
    pub(crate) const LEN: usize = TEAM * LANES * ROWS * PIECE;

    /// The tiles of a sequence of `len` items.
    #[inline(always)]
    pub(crate) fn count(len: usize) -> usize {
        len.div_ceil(Self::LEN)
    }

    /// The tile `number` of a sequence of `len` items.
    #[inline(always)]
    pub(crate) fn new(number: usize, len: usize) -> Self {
        let rest = len - number * Self::LEN;
        let len = rest.clamp(1, Self::LEN) as u32;
        let (onward, row) = (
            len.saturating_sub((Self::piece(0, warp::lane()) * PIECE) as u32),
            (LANES * PIECE) as u32,
        );
        Self {
            number,
            len,
            filled: onward / row * PIECE as u32 + (onward % row).min(PIECE as u32),
            is_last: rest <= Self::LEN,
        }
    }

    /// This block's tile, in a grid with a block for each.
    #[inline(always)]
    pub(crate) fn own(len: usize) -> Self {
        Self::new(block::idx().x, len)
    }

    /// Calls `work` with this tile. Elements of up to four bytes leave no time to test each slot, so for them
    /// there is a second copy of `work`, which knows that the tile is full.
    #[inline(always)]
    pub(crate) fn specialised<R>(self, work: impl Fn(Self) -> R) -> R {
        if const { PIECE >= 4 } && self.is_full() {
            work(Self {
                len: Self::LEN as u32,
                filled: (ROWS * PIECE) as u32,
                ..self
            })
        } else {
            work(self)
        }
    }

    #[inline(always)]
    pub(crate) fn start(self) -> usize {
        self.number * Self::LEN
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub(crate) fn is_full(self) -> bool {
        self.len() == Self::LEN
    }

    /// Changes no place of a tile, and is cheaper than a bounds check.
    #[inline(always)]
    pub(crate) fn confine(place: u32) -> usize {
        match Self::LEN.is_power_of_two() {
            true => place as usize % Self::LEN,
            false => place.min(Self::LEN as u32 - 1) as usize,
        }
    }

    /// Which piece of the tile a lane of this warp has in `row`.
    #[inline(always)]
    fn piece(row: usize, lane: usize) -> usize {
        (warp::rank() % TEAM * ROWS + row) * LANES + lane
    }

    /// An item's position in the tile.
    #[inline(always)]
    pub(crate) fn place(self, slot: Slot) -> u32 {
        (Self::piece(slot.row, warp::lane()) * PIECE + slot.column) as u32
    }

    #[inline(always)]
    fn has(self, slot: Slot) -> bool {
        ((slot.row * PIECE + slot.column) as u32) < self.filled
    }

    /// An item's position in the sequence. Slots past the end repeat the last item, so that a closure never
    /// sees a value that was made up.
    #[inline(always)]
    pub(crate) fn index(self, slot: Slot) -> usize {
        self.start() + self.place(slot).min(self.len - 1) as usize
    }

    /// Makes a value for every slot.
    #[inline(always)]
    pub(crate) fn map<U>(self, mut make: impl FnMut(Slot) -> U) -> [[U; PIECE]; ROWS] {
        array::from_fn(
            #[inline(always)]
            |row| {
                array::from_fn(
                    #[inline(always)]
                    |column| make(Slot { row, column }),
                )
            },
        )
    }

    /// Visits the slots that hold an item.
    #[inline(always)]
    pub(crate) fn for_each(self, mut visit: impl FnMut(Slot)) {
        self.map(|slot| self.has(slot).then(|| visit(slot)));
    }

    /// The pieces of a full tile, if they are aligned.
    #[inline(always)]
    fn pieces<M: Memory, T: Pod>(
        self,
        own: Cells<'_, M, T>,
    ) -> Option<Cells<'_, M, [T; PIECE], WIDE>> {
        match self.is_full() {
            true => own.slice(..Self::LEN).try_view(),
            false => None,
        }
    }

    #[inline(always)]
    pub(crate) fn load<M: Memory, T: Pod>(self, cells: Cells<'_, M, T>) -> [[T; PIECE]; ROWS] {
        let own = cells.slice(self.start()..).slice(..self.len());
        match self.pieces(own) {
            Some(pieces) => array::from_fn(|row| pieces.load(Self::piece(row, warp::lane()))),
            // If both arms had the same loads, the compiler would join them, and keep an address for each.
            None if PIECE == 1 => {
                let mut items = [[own.load(self.len() - 1); PIECE]; ROWS];
                self.map(|slot| {
                    if let Some(item) = own.try_load(self.place(slot) as usize) {
                        items[slot.row][0] = item;
                    }
                });
                items
            }
            None => self.map(|slot| own.load(self.place(slot).min(self.len - 1) as usize)),
        }
    }

    /// As [`load`](Self::load), and starts a later tile on its way. A block that looks back moves no data,
    /// so memory is kept busy by those before it.
    #[inline(always)]
    pub(crate) fn load_ahead<T: Pod>(self, input: &[T]) -> [[T; PIECE]; ROWS] {
        let items = self.load(input.cells());
        let place = thread::rank() * LINE_BYTES.div_ceil(size_of::<T>());
        if place < Self::LEN {
            (input.cells()).prefetch(self.start() + LEAD_BYTES / size_of::<T>() + place);
        }
        items
    }

    #[inline(always)]
    pub(crate) fn store<T: Pod>(self, cells: GlobalSlice<'_, T>, items: [[T; PIECE]; ROWS]) {
        let own = cells.slice(self.start()..).slice(..self.len());
        match self.pieces(own) {
            Some(pieces) => {
                let _: [(); ROWS] =
                    array::from_fn(|row| pieces.store(Self::piece(row, warp::lane()), items[row]));
            }
            None => _ = self.map(|slot| own.try_store(self.place(slot) as usize, slot.of(&items))),
        }
    }

    /// Whether this is the one thread of the grid that stores what is known at the end.
    #[inline(always)]
    pub(crate) fn reports(self) -> bool {
        self.is_last && thread::rank() == 0
    }
}

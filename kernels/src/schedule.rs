//! Which block computes which tile, and when.

use cuda_device::prelude::*;
use cuda_device::tile::{Sums, Warpgroup};
use cuda_device::tma::Eviction;

/// The height of a band, in tiles.
const BAND: usize = 16;
/// The largest operand that an H100's L2 cache holds from one launch to the next, in bytes.
pub(crate) const CACHED: u64 = 40 << 20;

/// The order of the tiles.
///
/// A cluster takes a *patch*: one tile for each of its blocks, one below the other. The patches run down
/// a band of a few rows, column by column, and the bands take turns going right and left. So the patches
/// in work at one time form a square, whose rows of `a` and `b` the L2 cache serves many times.
#[derive(Clone, Copy, Debug, Param)]
pub struct Schedule {
    rows: u32,
    cols: u32,
    down: u32,
    across: u32,
    /// The slabs of the whole sum, each of 128 bytes of a row.
    pub(crate) steps: u32,
    /// The pieces into which each tile's sum is cut, and the slabs of each but the last.
    pub(crate) parts: u32,
    length: u32,
}

/// A part of the sum of one tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub(crate) row: i32,
    pub(crate) col: i32,
    part: u32,
    /// The first slab, and how many there are.
    pub(crate) first: u32,
    pub(crate) steps: u32,
}

impl Schedule {
    /// For `m` by `k` times `k` by `n` in `bf16`, in patches of `rows` by `cols`. No size may reach 2^31.
    pub fn new([m, n, k]: [usize; 3], (rows, cols): (usize, usize)) -> Self {
        Self {
            rows: m as u32,
            cols: n as u32,
            down: m.div_ceil(rows) as u32,
            across: n.div_ceil(cols) as u32,
            steps: k.div_ceil(64) as u32,
            parts: 1,
            length: k.div_ceil(64) as u32,
        }
    }

    /// The same, with each sum in at most so many `parts`, for [`crate::parts`] to add.
    #[host]
    pub(crate) fn split(self, parts: usize) -> Self {
        let length = self.steps.div_ceil(parts as u32);
        let parts = self.steps.div_ceil(length);
        Self {
            parts,
            length,
            ..self
        }
    }

    pub(crate) fn is_split(self) -> bool {
        self.parts > 1
    }

    /// How long the cache should keep the operand that gives the result's rows, of which a step takes so many `bytes`.
    pub(crate) fn for_rows(self, bytes: u64) -> Eviction {
        self.eviction(self.across, u64::from(self.rows) * bytes)
    }

    /// The same for the operand that gives its columns.
    pub(crate) fn for_columns(self, bytes: u64) -> Eviction {
        self.eviction(self.down, u64::from(self.cols) * bytes)
    }

    /// What only one patch reads, and the cache cannot hold, should make room for the other operand and the result.
    fn eviction(self, readers: u32, step_bytes: u64) -> Eviction {
        match readers == 1 && step_bytes * u64::from(self.steps) > CACHED {
            true => Eviction::First,
            false => Eviction::Normal,
        }
    }

    /// The row from which to load a tile's `band` of 64 rows of the left operand. TMA fills rows outside a matrix several
    /// times more slowly than it loads others, and their sums are never stored, so any rows serve for such a band.
    pub(crate) fn top(self, task: Task, band: usize) -> i32 {
        let row = task.row + 64 * band as i32;
        if (row as u32) < self.rows { row } else { 0 }
    }

    fn patches(self) -> u32 {
        self.down * self.across
    }

    /// The most patches that one of so many `clusters` gets.
    pub fn waves(self, clusters: usize) -> usize {
        ((self.patches() * self.parts) as usize).div_ceil(clusters)
    }

    /// The fewest clusters that need no more waves than `most` would. More finish no sooner, and draw
    /// power that lowers the clock.
    pub fn clusters(self, most: usize) -> usize {
        self.waves(self.waves(most).max(1))
    }

    /// The work of this block.
    pub(crate) fn tasks<const BM: usize, const BN: usize>(self) -> impl Iterator<Item = Task> {
        let clusters = (grid::dim().x / cluster::blocks()) as u32;
        let mut next = cluster::idx().x as u32;
        core::iter::from_fn(move || {
            let (index, patches) = (next, self.patches().max(1));
            next += clusters;
            (index < self.patches() * self.parts).then(|| {
                let part = if self.is_split() { index / patches } else { 0 };
                let (row, col) = self.place(index - part * patches);
                let row = row as usize * cluster::blocks() + cluster::block_rank();
                let first = part * self.length;
                Task {
                    row: (row * BM) as i32,
                    col: (col as usize * BN) as i32,
                    part,
                    first,
                    steps: self.length.min(self.steps - first).max(1),
                }
            })
        })
    }

    /// Stores the sums from the position `at` on in their part's copy of the result, which has an even width.
    #[inline(always)]
    pub(crate) fn store_part<const N: usize>(
        self,
        task: Task,
        at: [i32; 2],
        sums: &Sums<Warpgroup, N>,
        parts: GlobalSlice<f32>,
    ) {
        let (pairs, across) = (parts.view::<[f32; 2]>(), self.cols as usize / 2);
        sums.for_each_pair(|row, col, pair| {
            // A thread has two rows, so it works each out once.
            let row = at[0] as u32 + row as u32;
            let start = (task.part * self.rows + row) as usize * across;
            let end = pairs
                .len()
                .min(if row < self.rows { start + across } else { 0 });
            let line = pairs.slice_aligned(end.min(start + at[1] as usize / 2)..end);
            line.try_store(col / 2, pair);
        });
    }

    /// Stores the sums of a transposed product: in `out`, or in their part's copy of that.
    #[inline(always)]
    pub(crate) fn store_transposed<const N: usize>(
        self,
        task: Task,
        sums: &Sums<Warpgroup, N>,
        out: GlobalSlice<bf16>,
        parts: GlobalSlice<f32>,
    ) {
        let start = task.part as usize * out.len();
        sums.for_each(|row, col, sum| {
            let (row, col) = (task.row as u32 + row as u32, task.col as u32 + col as u32);
            let index = col as usize * self.rows as usize + row as usize;
            if row < self.rows && col < self.cols {
                match self.is_split() {
                    true => parts.try_store(start + index, sum),
                    false => out.try_store(index, bf16::from_f32(sum)),
                };
            }
        });
    }

    /// The row and the column of a patch.
    fn place(self, patch: u32) -> (u32, u32) {
        let rows = (BAND / cluster::blocks()) as u32;
        let per_band = (rows * self.across).max(1);
        let (band, within) = (patch / per_band, patch % per_band);
        let height = (self.down - band * rows).min(rows).max(1);
        let (row, col) = (band * rows + within % height, within / height);
        (
            row,
            if band % 2 == 0 {
                col
            } else {
                self.across - 1 - col
            },
        )
    }
}

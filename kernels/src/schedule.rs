//! Which block computes which tile, and when.

use cuda_device::prelude::*;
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
    pub(crate) rows: u32,
    pub(crate) cols: u32,
    down: u32,
    across: u32,
    /// The slabs of the whole sum, each of 128 bytes of a row.
    pub(crate) steps: u32,
    /// The pieces into which each tile's sum is cut, and the slabs of each but the last.
    pub(crate) parts: u32,
    length: u32,
}

/// A part of the sum of one tile.
///
/// TMA fills rows outside a matrix several times more slowly than it loads others. So a tile that would hang over an
/// edge moves back, and leaves out of its stores what it then shares with its neighbour.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    /// The tile's first row, before it moves. Each band of 64 rows moves by itself.
    pub(crate) row: i32,
    /// Its first column, and how far that has moved: a multiple of the grain.
    pub(crate) col: i32,
    pub(crate) moved: u32,
    pub(crate) grain: u32,
    pub(crate) part: u32,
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

    /// For [`only_task`](Self::only_task) in clusters of so many blocks: the copies of the result that they
    /// fill, and the blocks of the grid.
    #[host]
    pub(crate) fn copies_and_blocks(self, cluster: usize) -> (usize, usize) {
        let copies = (self.parts as usize).div_ceil(cluster);
        (copies, cluster * copies * self.patches() as usize)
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

    /// The row from which to load a tile's `band` of 64 rows of the left operand. It moves by whole warps.
    pub(crate) fn top(self, task: Task, band: usize) -> i32 {
        let last = self.rows.next_multiple_of(16).saturating_sub(64);
        last.min(task.row as u32 + 64 * band as u32) as i32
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

    /// The work of this block, in tiles that move sideways by multiples of `grain`.
    pub(crate) fn tasks<const BM: usize, const BN: usize>(
        self,
        grain: usize,
    ) -> impl Iterator<Item = Task> {
        let clusters = (grid::dim().x / cluster::blocks()) as u32;
        let mut next = cluster::idx().x as u32;
        core::iter::from_fn(move || {
            let (index, patches) = (next, self.patches().max(1));
            next += clusters;
            (index < self.patches() * self.parts).then(|| {
                let part = if self.is_split() { index / patches } else { 0 };
                let (row, col) = self.patch(index - part * patches);
                let row = row * cluster::blocks() as u32 + cluster::block_rank() as u32;
                self.task::<BM, BN>([row, col], part, grain)
            })
        })
    }

    /// The one task of this block, if each cluster has one tile, and its blocks have neighbouring parts.
    pub(crate) fn only_task<const BN: usize>(self) -> Option<Task> {
        let (index, across, down) = (
            cluster::idx().x as u32,
            self.across.max(1),
            self.down.max(1),
        );
        let (line, col) = (index / across, index % across);
        let part = line / down * cluster::blocks() as u32;
        let own = part + cluster::block_rank() as u32;
        (part < self.parts).then(|| self.task::<64, BN>([line % down, col], own, 1))
    }

    /// A part past the last has one slab, which lies outside the operands and so holds zeros.
    fn task<const BM: usize, const BN: usize>(
        self,
        [row, col]: [u32; 2],
        part: u32,
        grain: usize,
    ) -> Task {
        let last = self
            .cols
            .next_multiple_of(grain as u32)
            .saturating_sub(BN as u32);
        let (col, first) = (col * BN as u32, part * self.length);
        Task {
            row: (row * BM as u32) as i32,
            col: col.min(last) as i32,
            moved: col.saturating_sub(last),
            grain: grain as u32,
            part,
            first,
            steps: self.length.min(self.steps.saturating_sub(first)).max(1),
        }
    }

    /// The row and the column of a patch.
    fn patch(self, patch: u32) -> (u32, u32) {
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

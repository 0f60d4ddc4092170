//! Storing a tile of a product on the tensor cores: in the result, or in a part's copy of it.

use core::array;

use cuda_device::prelude::*;
use cuda_device::tile::{Sums, Team, Warp, Warpgroup};
use cuda_device::warpgroup;

use crate::schedule::{Schedule, Task};

/// Where a warp's sums belong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The corner of its warpgroup's tile.
    at: [i32; 2],
    /// The columns before this one are another tile's.
    skipped: u32,
}

impl Place {
    /// The columns of the widest tile.
    const ALL: u32 = 256;
    /// TMA's positions are `i32`, and a tile may hang over the edge. No matrix has this row or column.
    pub(crate) const OUTSIDE: i32 = i32::MAX - 255;

    /// That of this warp, whose warpgroup has this `band` of the task's tile.
    #[inline(always)]
    pub(crate) fn new(schedule: Schedule, task: Task, band: usize) -> Self {
        let top = schedule.top(task, band);
        let moved = task.row as u32 + 64 * band as u32 - top as u32;
        let is_own = 16 * (Warp::rank() as u32 % 4) >= moved;
        Self {
            at: [top, task.col],
            skipped: if is_own { task.moved } else { Self::ALL },
        }
    }

    /// That of the sums from this column on.
    #[inline(always)]
    pub(crate) fn after(self, cols: usize) -> Self {
        Self {
            at: [self.at[0], self.at[1] + cols as i32],
            skipped: self.skipped.saturating_sub(cols as u32),
        }
    }

    /// The corner at which to send the strip that starts at the column `col`, a multiple of 32.
    #[inline(always)]
    pub(crate) fn for_strip(self, col: usize) -> [i32; 2] {
        // This changes nothing, but proves the store's checks, which would hold up the products.
        let [top, left] = self.at.map(|it| it.clamp(0, Self::OUTSIDE));
        let is_own = col as u32 >= self.skipped;
        [if is_own { top } else { Self::OUTSIDE }, left & !31]
    }

    /// Stores the sums in the copy of the task's part. The result has an even width.
    #[inline(always)]
    pub(crate) fn store_part<const N: usize>(
        self,
        schedule: Schedule,
        task: Task,
        sums: &Sums<Warpgroup, N>,
        parts: GlobalSlice<f32>,
    ) {
        let (pairs, across) = (parts.view::<[f32; 2]>(), schedule.cols as usize / 2);
        if self.skipped >= N as u32 {
            return;
        }
        // This changes nothing, but shows that tiles of one grain skip no columns here, which saves registers.
        let skipped = self.skipped % N as u32 / task.grain * task.grain;
        let left = (self.at[1] as u32 + skipped) as usize / 2;
        sums.for_each_pair(|row, col, pair| {
            // A thread has two rows, so it works each out once.
            let row = self.at[0] as u32 + row as u32;
            let start = (task.part * schedule.rows + row) as usize * across;
            let end = if row < schedule.rows {
                start + across
            } else {
                0
            };
            let end = pairs.len().min(end);
            let line = pairs.slice_aligned(end.min(start + left)..end);
            line.try_store((col as u32 / 2).wrapping_sub(skipped / 2) as usize, pair);
        });
    }
}

/// Adds up the cluster's sums of a transposed product, and stores them in `out`, or in the cluster's copy of that.
/// The rows of `out` have a multiple of 4 elements. Every thread that has not returned calls it.
///
/// The sums pass through shared memory, where they are turned, and where the other blocks can reach them.
#[inline(always)]
pub(crate) fn store_transposed<const N: usize>(
    schedule: Schedule,
    task: Task,
    sums: &Sums<Warpgroup, N>,
    out: GlobalSlice<bf16>,
    parts: GlobalSlice<f32>,
) {
    let table = cuda_device::shared!(SharedArray<[f32; 64], N, 16>).as_slice();
    let (cells, quads) = (table.view::<f32>(), table.view::<[f32; 4]>());
    // The four columns that a warp writes at once lie in different banks.
    let index = |row: usize, col: usize| 64 * col + (row ^ (col / 2 % 4 * 8));
    sums.for_each(|row, col, sum| cells.store(index(row, col), sum));
    let blocks = cluster::blocks();
    match blocks {
        1 => block::sync(),
        _ => cluster::sync(),
    }

    // Each block takes a share of the columns, and each thread 4 rows of one column in every 8. Loads from a peer
    // take long, so all start before the first store.
    let (thread, share) = (thread::rank() % warpgroup::THREADS, N / blocks);
    let (row, col) = (
        thread % 16 * 4,
        cluster::block_rank() * share + thread / 16 % share,
    );
    let totals = &mut [[0.0; 4]; 16][..share.div_ceil(8)];
    for (turn, total) in totals.iter_mut().enumerate() {
        let at = index(row, col + 8 * turn) / 4;
        let load = |rank| match blocks {
            1 => quads.load(at),
            _ => cluster::peer(quads, rank).load(at),
        };
        let add = |a: [f32; 4], b: [f32; 4]| array::from_fn(|i| a[i] + b[i]);
        *total = (1..blocks).map(load).fold(load(0), add);
    }

    // A column past the last lies past the end of the copy.
    let (out, parts) = (out.view::<[bf16; 4]>(), parts.view::<[f32; 4]>());
    let (row, pitch) = (task.row as u32 + row as u32, schedule.rows as usize / 4);
    let first = (task.col as u32 + col as u32) as usize * pitch + row as usize / 4;
    let has_rows = row < schedule.rows && thread / 16 < share;
    let from = if has_rows { task.moved } else { Place::ALL };
    let is_own = |turn: usize| (col + 8 * turn) as u32 >= from;
    let at = |turn: usize| first + 8 * turn * pitch;
    if schedule.parts as usize > blocks {
        let start = task.part as usize / blocks * out.len();
        for (turn, &total) in totals.iter().enumerate() {
            if is_own(turn) & (at(turn) < out.len()) {
                parts.try_store(start + at(turn), total);
            }
        }
    } else {
        for (turn, total) in totals.iter().enumerate() {
            let (rounded, end) = (total.map(bf16::from_f32), out.len());
            out.try_store(if is_own(turn) { at(turn) } else { end }, rounded);
        }
    }
}

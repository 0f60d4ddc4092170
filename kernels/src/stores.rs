//! Storing a tile of a product on the tensor cores: in the result, or in a part's copy of it.

use core::array;

use cuda_device::prelude::*;
use cuda_device::tile::{Sums, Warpgroup};

use crate::schedule::{Schedule, Task};

/// Where a warp's sums belong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The corner of its warpgroup's tile.
    pub(crate) at: [i32; 2],
    /// The columns before this one are another tile's.
    pub(crate) skipped: u32,
}

impl Place {
    /// More columns than a tile has.
    pub(crate) const ALL: u32 = 256;
    /// TMA's positions are `i32`, and a tile may hang over the edge. No matrix has this row or column.
    pub(crate) const OUTSIDE: i32 = i32::MAX - 255;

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
            let line = pairs.slice_aligned(end.min(start + self.at[1] as usize / 2)..end);
            // Whole strips are skipped, so few of these tests differ.
            if col as u32 & !31 >= self.skipped {
                line.try_store(col / 2, pair);
            }
        });
    }
}

/// A tile of 64 by `N` sums of a transposed product, on its way through shared memory. There it is turned, and
/// added to those of the cluster's other blocks, which saves a launch.
pub(crate) struct Table<const N: usize>(&'static SharedArray<[f32; 64], N, 16>);

impl<const N: usize> Table<N> {
    /// The threads of the block.
    const THREADS: usize = 256;

    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(cuda_device::shared!(SharedArray<[f32; 64], N, 16>))
    }

    /// The index of a sum. The four columns that a warp writes at once lie in different banks.
    #[inline(always)]
    fn index(row: usize, col: usize) -> usize {
        64 * col + (row ^ (col / 2 % 4 * 8))
    }

    #[inline(always)]
    pub(crate) fn put(&self, sums: &Sums<Warpgroup, N>) {
        let cells = self.0.as_slice().view::<f32>();
        sums.for_each(|row, col, sum| cells.store(Self::index(row, col), sum));
    }

    /// Stores the cluster's sum in `out`, or in its copy of that. Every thread calls it, after [`put`](Self::put).
    /// The rows of `out` have a multiple of 4 elements.
    #[inline(always)]
    pub(crate) fn store(
        &self,
        schedule: Schedule,
        task: Task,
        out: GlobalSlice<bf16>,
        parts: GlobalSlice<f32>,
    ) {
        let (blocks, quads) = (cluster::blocks(), self.0.as_slice().view::<[f32; 4]>());
        match blocks {
            1 => block::sync(),
            _ => cluster::sync(),
        }
        // Each block takes a share of the columns, and each thread 4 rows of one in every 16.
        let (row, share) = (thread::rank() % 16 * 4, N / blocks);
        let columns: [_; 8] = array::from_fn(|turn| {
            let col = Self::THREADS / 16 * turn + thread::rank() / 16;
            (col < share).then_some(cluster::block_rank() * share + col)
        });
        let totals = columns.map(|col| {
            let index = Self::index(row, col?) / 4;
            let load = |rank| match blocks {
                1 => quads.load(index),
                _ => cluster::peer(quads, rank).load(index),
            };
            let add = |a: [f32; 4], b: [f32; 4]| array::from_fn(|i| a[i] + b[i]);
            Some((col? as u32, (1..blocks).map(load).fold(load(0), add)))
        });
        let (out, parts) = (out.view::<[bf16; 4]>(), parts.view::<[f32; 4]>());
        let (row, start) = (
            task.row as u32 + row as u32,
            task.part as usize / blocks * out.len(),
        );
        for total in totals {
            let Some((col, total)) = total else { continue };
            let (is_own, col) = (col >= task.moved, task.col as u32 + col);
            let index = col as usize * (schedule.rows as usize / 4) + row as usize / 4;
            if is_own && row < schedule.rows && col < schedule.cols {
                match schedule.parts as usize > blocks {
                    true => parts.try_store(start + index, total),
                    false => out.try_store(index, total.map(bf16::from_f32)),
                };
            }
        }
    }
}

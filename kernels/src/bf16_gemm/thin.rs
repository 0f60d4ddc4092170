//! The kernel for a result with few rows.

use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tile::{self, Sums, View, Warpgroup};
use cuda_device::tma::TmaSource;

use super::{Schedule, Slab};
use crate::stores::store_transposed;

/// 128 columns of an operand.
type Deep<const ROWS: usize> = SharedStages<Slab<ROWS>, 2>;

/// Computes `c = a * transpose(b)` in tiles of `N` by 64, as the transpose of `b * transpose(a)`. A product's
/// left factor has 64 rows, but its right one can have as few as 8. The `BLOCKS` of a cluster share a tile's sum.
///
/// `schedule` is that of the transpose, in steps of 128 columns, and `stages` has one element.
#[kernel(
    block = 256,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    cluster = BLOCKS,
    instances(
        <128, 4, 1>, <128, 4, 2>, <96, 5, 1>, <64, 6, 1>, <48, 7, 1>, <32, 4, 1>, <16, 5, 1>, <16, 5, 2>,
        <8, 5, 1>, <8, 5, 2>,
    ),
)]
pub(crate) fn bf16_thin<const N: usize, const STAGES: usize, const BLOCKS: usize>(
    a: TmaSource<Slab<N>>,
    b: TmaSource<Slab<64>>,
    c: GlobalSlice<bf16>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<SharedStages<SharedPair<Deep<64>, Deep<N>>, STAGES>>,
    schedule: Schedule,
) {
    grid::launch_dependents();
    let (mut sender, mut receiver) = tile::ring!(stages.stage(0), STAGES, 4).split();
    let Some(task) = schedule.only_task::<N>() else {
        return;
    };
    let producer = || {
        let b = b.evict(schedule.for_rows(256));
        for k in (0..task.steps).map(|step| 128 * (task.first + step) as i32) {
            sender.send(|slabs, loads| {
                loads.tiles(b, [task.row, k], slabs.first());
                loads.tiles(a, [task.col, k], slabs.second());
            });
        }
    };
    tile::roles(producer, |_| {
        let mut sums = Sums::<Warpgroup, N>::ZERO;
        sums.add_stages(&mut receiver, task.steps as usize, |slabs| {
            (slabs.first(), slabs.second().transposed())
        });
        store_transposed(schedule, task, &sums, c, parts);
    });
}

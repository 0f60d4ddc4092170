//! The kernel.

use cuda_device::mma::e4m3;
use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tile::{self, Outbox, Rows, Sums, View, Warpgroup};
use cuda_device::tma::{TmaSource, TmaTarget};

use crate::bf16_gemm::{Schedule, Strip};

/// 128 columns of an operand, in the layout that TMA and the tensor cores share.
pub type Slab<const ROWS: usize> = SharedTile<e4m3, ROWS, 128, Swizzle<3, 4, 3>>;

/// Loads with no branch. An index past the end belongs to rows that are never stored.
pub(super) fn scale(all: &[f32], index: u32) -> f32 {
    all[(index as usize).min(all.len() - 1)]
}

/// Computes `c = a * transpose(b)` in tiles of `BM` by `BN`, as one or two products of `N` columns. In each
/// slab, every row of `a` has a scale, and every 128 of `b` have one. `WARPS` is `BM / 16`, and `stages` has
/// one element. If the schedule splits the sums, they go to `parts` instead.
#[kernel(
    block = 128 + 32 * WARPS,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    instances(
        <128, 256, 128, 4, 8>, <192, 128, 128, 5, 12>, <128, 128, 128, 6, 8>,
        <128, 64, 64, 8, 8>, <64, 128, 128, 8, 4>, <64, 64, 64, 12, 4>,
    ),
)]
#[expect(clippy::too_many_arguments, reason = "each is one buffer or size")]
pub fn fp8_tiles<
    const BM: usize,
    const BN: usize,
    const N: usize,
    const STAGES: usize,
    const WARPS: usize,
>(
    a: TmaSource<Slab<BM>>,
    a_scales: &[f32],
    b: TmaSource<Slab<BN>>,
    b_scales: &[f32],
    c: TmaTarget<Strip>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<SharedStages<SharedPair<Slab<BM>, Slab<BN>>, STAGES>>,
    schedule: Schedule,
) {
    grid::launch_dependents();
    assert!(!a_scales.is_empty() && !b_scales.is_empty());
    let (mut sender, mut receiver) = tile::ring!(stages.stage(0), STAGES, WARPS).split();
    let outbox = shared!(Outbox<Strip, WARPS>);
    let producer = || {
        for task in schedule.tasks::<BM, BN>() {
            for k in (0..task.steps).map(|step| 128 * (task.first + step) as i32) {
                sender.send(|slabs, loads| {
                    loads.tile(a, [task.row, k], slabs.first());
                    loads.tile(b, [task.col, k], slabs.second());
                });
            }
        }
    };
    tile::roles(producer, |group| {
        c.prefetch();
        for task in schedule.tasks::<BM, BN>() {
            let top = task.row + 64 * group as i32;
            let scales = |step: u32| {
                let at = |row: usize| row as u32 * schedule.steps + step;
                let of_b = scale(b_scales, at(task.col as usize / 128 + warp::lane() % 2));
                (
                    Rows::from_fn(|row| scale(a_scales, at(top as usize + row))),
                    of_b,
                )
            };
            let (mut sums, mut next) = ([Sums::<Warpgroup, N>::ZERO; 2], scales(task.first));
            for step in task.first..task.first + task.steps {
                // The scales come a step ahead, so that nothing waits for them.
                let (of_a, of_b) = core::mem::replace(&mut next, scales(step + 1));
                let of_b = [0, 1].map(|half| warp::shuffle(of_b, half));
                let slabs = receiver.receive();
                let product = |half| {
                    let cols = slabs.second().part::<N, 128>(N * half, 0);
                    Sums::product(
                        slabs.first().part::<64, 128>(64 * group, 0),
                        cols.transposed(),
                    )
                };
                if BN > N {
                    sums[1].add_scaled(product(1), of_a.map(|of_a| of_a * of_b[1]));
                }
                let last = product(0);
                drop(slabs);
                sums[0].add_scaled(last, of_a.map(|of_a| of_a * of_b[0]));
            }
            for (half, sums) in sums[..BN / N].iter().enumerate() {
                let at = [top, task.col + (N * half) as i32];
                match schedule.is_split() {
                    true => schedule.store_part(task, at, sums, parts),
                    false => sums.round().send(c, at, outbox),
                }
            }
        }
    });
}

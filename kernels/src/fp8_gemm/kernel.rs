//! The kernel.

use cuda_device::mma::e4m3;
use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tile::{self, Outbox, Sums, View, Warpgroup};
use cuda_device::tma::{TmaSource, TmaTarget};

use super::scales::{Lines, Scales};
use crate::schedule::{Schedule, Task};
use crate::stores::Place;

/// 128 columns of an operand, in the layout that TMA and the tensor cores share.
pub(super) type Slab<const ROWS: usize> = SharedTile<e4m3, ROWS, 128, Swizzle<3, 4, 3>>;

/// What a warp stores of the result at a time: `8 << BITS` columns.
type Strip<const COLS: usize, const BITS: usize> = SharedTile<bf16, 16, COLS, Swizzle<BITS, 3, 3>>;

/// Computes `c = a * transpose(b)` in tiles of `BM` by `BN`, as `PRODUCTS` of `N` columns. In each
/// slab, every row of `a` has a scale, and every 128 of `b` have one. The rest is as for
/// [`bf16_tiles`](crate::bf16_gemm::bf16_tiles).
#[kernel(
    block = 128 + 32 * WARPS,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    cluster = BN / B,
    instances(
        <128, 256, 128, 2, 4, 8, 128, 16, 64, 3>, <128, 256, 128, 2, 4, 8, 256, 8, 64, 3>,
        <128, 192, 192, 1, 5, 8, 96, 16, 32, 2>, <128, 192, 192, 1, 5, 8, 192, 8, 32, 2>,
        <128, 160, 160, 1, 5, 8, 160, 8, 32, 2>, <128, 128, 128, 1, 6, 8, 64, 16, 64, 3>,
        <128, 128, 128, 1, 6, 8, 128, 8, 64, 3>, <128, 96, 96, 1, 7, 8, 96, 8, 32, 2>,
        <64, 128, 128, 1, 8, 4, 128, 4, 64, 3>, <64, 96, 96, 1, 10, 4, 96, 4, 32, 2>,
        <64, 64, 64, 1, 12, 4, 64, 4, 64, 3>,
    ),
)]
#[expect(clippy::too_many_arguments, reason = "each is one buffer or size")]
pub(crate) fn fp8_tiles<
    const BM: usize,
    const BN: usize,
    const N: usize,
    const PRODUCTS: usize,
    const STAGES: usize,
    const WARPS: usize,
    const B: usize,
    const READERS: usize,
    const COLS: usize,
    const BITS: usize,
>(
    a: TmaSource<Slab<64>>,
    a_scales: &[f32],
    b: TmaSource<Slab<B>>,
    b_scales: &[f32],
    c: TmaTarget<Strip<COLS, BITS>>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<SharedStages<SharedPair<Slab<BM>, Slab<BN>>, STAGES>>,
    schedule: Schedule,
) {
    grid::launch_dependents();
    let lines = [a_scales, b_scales].map(|all| Lines::new(all, schedule.steps));
    let ring = tile::ring!(stages.stage(0), STAGES, READERS);
    let (mut sender, mut receiver) = ring.paired().split();
    let outbox = shared!(Outbox<Strip<COLS, BITS>, WARPS>);
    let producer = || {
        let (b, rank) = (b.evict(schedule.for_columns(128)), cluster::block_rank());
        for task in schedule.tasks::<BM, BN>(Scales::<BN>::RUN) {
            for k in (0..task.steps).map(|step| 128 * (task.first + step) as i32) {
                sender.send(|slabs, loads| {
                    for band in 0..BM / 64 {
                        loads.tile(a, [schedule.top(task, band), k], slabs.first().band(band));
                    }
                    let at = [task.col + (rank * B) as i32, k];
                    match cluster::blocks() {
                        1 => loads.tile(b, at, slabs.second().band(0)),
                        _ => loads.multicast(b, at, slabs.second().band(rank)),
                    }
                });
            }
        }
    };
    tile::roles(producer, |group| {
        c.prefetch();
        let top = |task| schedule.top(task, group);
        let load =
            |task: Task, step| Scales::<BN>::load(lines, [top(task), task.col], task.first + step);
        let mut tasks = schedule.tasks::<BM, BN>(Scales::<BN>::RUN);
        let Some(mut task) = tasks.next() else { return };
        let mut scales = load(task, 0);
        loop {
            let totals = &mut [Sums::<Warpgroup, N>::ZERO; PRODUCTS];
            Sums::fold_stages(
                totals,
                &mut receiver,
                task.steps as usize,
                |slabs, half| {
                    let cols = slabs.second().part::<N, 128>(N * half, 0);
                    (
                        slabs.first().part::<64, 128>(64 * group, 0),
                        cols.transposed(),
                    )
                },
                |step| scales.take(step, |step| load(task, step)),
                |half, total, product, scales| {
                    total.add_scaled(product, |col| scales.at(N * half + col))
                },
            );
            // The next tile's first scales arrive while this one is stored.
            let next = tasks.next();
            scales = load(next.unwrap_or(task), 0);
            for (half, total) in totals.iter().enumerate() {
                let place = Place::new(schedule, task, group).after(N * half);
                if schedule.is_split() {
                    place.store_part(schedule, task, total, parts);
                    continue;
                }
                let done = total.round();
                for part in 0..N / COLS {
                    done.send_part(part, c, place.for_strip(COLS * part), outbox);
                }
            }
            let Some(next) = next else { break };
            task = next;
        }
    });
}

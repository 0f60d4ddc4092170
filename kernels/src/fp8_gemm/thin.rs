//! The kernel for a result with few rows.

use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tile::{self, Columns, Sums, View, Warpgroup};
use cuda_device::tma::TmaSource;

use super::Slab;
use super::scales::Lines;
use crate::schedule::Schedule;
use crate::stores::store_transposed;

/// 256 columns of an operand.
type Deep<const ROWS: usize> = SharedStages<Slab<ROWS>, 2>;

/// As [`fp8_tiles`](super::fp8_tiles), in the way of [`bf16_thin`](crate::bf16_gemm::bf16_thin).
///
/// `schedule` is in steps of 256 columns, and a row has `slabs` scales.
#[kernel(
    block = 256,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    cluster = BLOCKS,
    instances(<32, 4, 1>, <16, 5, 1>, <16, 3, 1>, <16, 5, 2>, <8, 5, 1>, <8, 5, 2>),
)]
#[expect(clippy::too_many_arguments, reason = "each is one buffer or size")]
pub(crate) fn fp8_thin<const N: usize, const STAGES: usize, const BLOCKS: usize>(
    a: TmaSource<Slab<N>>,
    a_scales: &[f32],
    b: TmaSource<Slab<64>>,
    b_scales: &[f32],
    c: GlobalSlice<bf16>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<SharedStages<SharedPair<Deep<64>, Deep<N>>, STAGES>>,
    schedule: Schedule,
    slabs: u32,
) {
    grid::launch_dependents();
    let [of_a, of_b] = [a_scales, b_scales].map(|all| Lines::new(all, slabs));
    let (mut sender, mut receiver) = tile::ring!(stages.stage(0), STAGES, 4).split();
    let Some(task) = schedule.only_task::<N>() else {
        return;
    };
    let producer = || {
        let b = b.evict(schedule.for_rows(256));
        for k in (0..task.steps).map(|step| 256 * (task.first + step) as i32) {
            sender.send(|slabs, loads| {
                loads.tiles(b, [task.row, k], slabs.first());
                loads.tiles(a, [task.col, k], slabs.second());
            });
        }
    };
    tile::roles(producer, |_| {
        // The eight lanes that hold a column load the scales of eight slabs. One past the end holds zeros, which
        // must not meet another row's infinity.
        let load = |step: u32| {
            let slab = (2 * (task.first + step) + warp::lane() as u32 / 4).min(slabs - 1);
            let of_a = Columns::<N>::from_fn(|col| of_a.load(task.col as usize + col, slab));
            (of_a, of_b.load(task.row as usize / 128, slab))
        };
        let (mut totals, mut scales) = ([Sums::<Warpgroup, N>::ZERO; 2], load(0));
        Sums::fold_stages(
            &mut totals,
            &mut receiver,
            task.steps as usize,
            |slabs, half| {
                (
                    slabs.first().stage(half),
                    slabs.second().stage(half).transposed(),
                )
            },
            |step| {
                let (of_a, of_b) = scales;
                let lane = |half: usize| step % 4 * 8 + half * 4 + warp::lane() % 4;
                let taken = [0, 1].map(|half| of_a.map(|it| warp::shuffle(it * of_b, lane(half))));
                if step % 4 == 3 {
                    scales = load(step as u32 + 1);
                }
                taken
            },
            |half, total, product, scales| {
                let scaled = product.zip_columns(scales[half], |sum, scale| sum * scale);
                *total = total.zip(scaled, |a, b| a + b);
            },
        );
        let sums = totals[0].zip(totals[1], |a, b| a + b);
        store_transposed(schedule, task, &sums, c, parts);
    });
}

//! The kernel for a result with few rows.

use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tile::{self, Columns, Sums, View, Warpgroup};
use cuda_device::tma::TmaSource;

use super::kernel::{Slab, scale};
use crate::schedule::Schedule;

/// As [`fp8_tiles`](super::fp8_tiles), in the way of [`bf16_thin`](crate::bf16_gemm::bf16_thin).
#[kernel(
    block = 256,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    instances(<16, 10>, <32, 8>),
)]
#[expect(clippy::too_many_arguments, reason = "each is one buffer or size")]
pub fn fp8_thin<const N: usize, const STAGES: usize>(
    a: TmaSource<Slab<N>>,
    a_scales: &[f32],
    b: TmaSource<Slab<64>>,
    b_scales: &[f32],
    c: GlobalSlice<bf16>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<SharedStages<SharedPair<Slab<64>, Slab<N>>, STAGES>>,
    schedule: Schedule,
) {
    grid::launch_dependents();
    assert!(!a_scales.is_empty() && !b_scales.is_empty());
    let (mut sender, mut receiver) = tile::ring!(stages.stage(0), STAGES, 4).split();
    let Some(task) = schedule.tasks::<64, N>().next() else {
        return;
    };
    let steps = task.first..task.first + task.steps;
    let producer = || {
        for k in steps.clone().map(|step| 128 * step as i32) {
            sender.send(|slabs, loads| {
                loads.tile(b, [task.row, k], slabs.first());
                loads.tile(a, [task.col, k], slabs.second());
            });
        }
    };
    tile::roles(producer, |_| {
        let scales = |step: u32| {
            let at = |row: usize| row as u32 * schedule.steps + step;
            // The lane changes nothing, but keeps the load from a register of the whole warp, which would wait.
            let of_b = scale(b_scales, at((task.row as usize + warp::lane()) / 128));
            let of_a = Columns::<N>::from_fn(|col| scale(a_scales, at(task.col as usize + col)));
            (of_a, of_b)
        };
        let (mut sums, mut next) = (Sums::<Warpgroup, N>::ZERO, scales(task.first));
        for step in steps.clone() {
            let (of_a, of_b) = core::mem::replace(&mut next, scales(step + 1));
            let slabs = receiver.receive();
            let slab = Sums::<_, N>::product(slabs.first(), slabs.second().transposed());
            drop(slabs);
            let slab = slab.zip_columns(of_a, |sum, of_a| sum * of_a);
            sums = sums.zip(slab, |total, sum| sum.mul_add(of_b, total));
        }
        schedule.store_transposed(task, &sums, c, parts);
    });
}

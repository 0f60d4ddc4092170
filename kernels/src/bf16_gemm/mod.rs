//! The product of two `bf16` matrices on Hopper's tensor cores, summed in `f32`.
//!
//! One block stays on each multiprocessor and works through tiles of the result, in the order of a
//! [`Schedule`]. Its warpgroups have two roles, joined by a ring of stages in shared memory:
//!
//! - One thread of the first is the *producer*. It has TMA fill each stage with the next slab of both operands.
//! - The others are *consumers*. Each multiplies 64 rows, and hands the stage back.

mod kernel;
#[cfg(not(target_os = "cuda"))]
mod launch;
mod pitch;
mod thin;

use cuda_device::prelude::*;
use cuda_device::shared::{DynamicSharedStages, SharedPair, SharedStages};
use cuda_device::tma::{TmaSource, TmaTarget};
use cuda_device::warpgroup;
#[host]
pub(crate) use kernel::bf16_tiles;
use kernel::multiply;
#[host]
pub(crate) use launch::MAX_SIDE;
#[cfg(test)]
pub(crate) use launch::TILINGS;
#[host]
pub use launch::bf16_gemm;
#[host]
pub(crate) use thin::bf16_thin;

pub use crate::schedule::Schedule;

/// Rows of an operand, or of the result, in the layout that TMA and the tensor cores share.
pub type Slab<const ROWS: usize> = SharedTile<bf16, ROWS, 64, Swizzle<3, 3, 3>>;

/// What a warp stores of the result at a time.
pub(crate) type Strip = SharedTile<bf16, 16, 32, Swizzle<2, 3, 3>>;

/// The stages, each with a slab of `a` and one of `b`.
pub type Stages<const BM: usize, const BN: usize, const STAGES: usize> =
    SharedStages<SharedPair<Slab<BM>, Slab<BN>>, STAGES>;

/// Computes `c = a * transpose(b)` in tiles of `BM` by `BN`, with the same descriptors for every size of tile.
/// A cluster has `READERS` consumers, one for every 64 rows, and `stages` has one element.
#[kernel(
    block = (1 + BM / 64) * warpgroup::THREADS,
    cluster = READERS / (BM / 64),
    min_blocks = 1,
    arch = "sm_90a",
    instances(<128, 256, 4, 4>, <128, 256, 4, 2>, <128, 128, 6, 2>, <128, 192, 4, 2>, <64, 64, 4, 1>),
)]
pub fn bf16_gemm_tiles<
    const BM: usize,
    const BN: usize,
    const STAGES: usize,
    const READERS: usize,
>(
    a: TmaSource<Slab<64>>,
    b: TmaSource<Slab<64>>,
    c: TmaTarget<Slab<16>>,
    stages: DynamicSharedStages<Stages<BM, BN, STAGES>>,
    schedule: Schedule,
) {
    let stages = stages.stage(0);
    match READERS {
        1 => multiply::<_, _, _, 4, 4, _, _, _>(a, b, c, None, stages, schedule),
        2 => multiply::<_, _, _, 8, 8, _, _, _>(a, b, c, None, stages, schedule),
        _ => multiply::<_, _, _, 8, 16, _, _, _>(a, b, c, None, stages, schedule),
    }
}

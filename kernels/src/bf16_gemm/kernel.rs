//! The kernel.

use cuda_device::prelude::*;
use cuda_device::shared::DynamicSharedStages;
use cuda_device::tile::{self, Fragment, Outbox, Sums, View, Warpgroup};
use cuda_device::tma::{TmaSource, TmaTarget};

use super::{Schedule, Slab, Stages, Strip};
use crate::stores::Place;

/// Computes `c = a * transpose(b)` in tiles of `BM` by `BN`. A block has `WARPS = BM / 16` consumers and
/// loads `B` rows of `b`, and a cluster has `READERS` consumers. Split sums go to `parts`, and not to `c`.
#[kernel(
    block = 128 + 32 * WARPS,
    min_blocks = 1,
    arch = "sm_90a",
    early_start,
    cluster = BN / B,
    instances(
        <128, 256, 4, 8, 128, 16>, <128, 256, 4, 8, 256, 8>, <128, 224, 4, 8, 112, 16>, <128, 224, 4, 8, 224, 8>,
        <128, 192, 5, 8, 192, 8>, <128, 160, 5, 8, 160, 8>, <128, 128, 6, 8, 128, 8>, <128, 96, 7, 8, 96, 8>,
        <64, 160, 7, 4, 160, 4>, <64, 128, 8, 4, 128, 4>, <64, 96, 10, 4, 48, 8>,
    ),
)]
pub(crate) fn bf16_tiles<
    const BM: usize,
    const BN: usize,
    const STAGES: usize,
    const WARPS: usize,
    const B: usize,
    const READERS: usize,
>(
    a: TmaSource<Slab<64>>,
    b: TmaSource<Slab<B>>,
    c: TmaTarget<Strip>,
    parts: GlobalSlice<f32>,
    stages: DynamicSharedStages<Stages<BM, BN, STAGES>>,
    schedule: Schedule,
) {
    let (b, stages) = (b.evict(schedule.for_columns(128)), stages.stage(0));
    multiply::<_, _, _, WARPS, READERS, _, _, _>(a, b, c, Some(parts), stages, schedule);
}

/// The body, for loads of `B` rows of `b`, and stores of `C` columns.
#[inline(always)]
pub(super) fn multiply<
    const BM: usize,
    const BN: usize,
    const STAGES: usize,
    const WARPS: usize,
    const READERS: usize,
    const B: usize,
    const C: usize,
    const BITS: usize,
>(
    a: TmaSource<Slab<64>>,
    b: TmaSource<Slab<B>>,
    c: TmaTarget<SharedTile<bf16, 16, C, Swizzle<BITS, 3, 3>>>,
    parts: Option<GlobalSlice<f32>>,
    stages: &Stages<BM, BN, STAGES>,
    schedule: Schedule,
) {
    grid::launch_dependents();
    let (mut sender, mut receiver) = tile::ring!(stages, STAGES, READERS).paired().split();
    let outbox = cuda_device::shared!(Outbox<SharedTile<bf16, 16, C, Swizzle<BITS, 3, 3>>, WARPS>);
    // The blocks of a pair need the same slab of `b`, so each loads a share for both.
    let share = BN / B / cluster::blocks();
    let producer = || {
        for (wave, task) in schedule.tasks::<BM, BN>(C).enumerate() {
            for step in 0..task.steps {
                // Odd waves go backwards. They mostly read the same rows of `a`, whose end the cache holds.
                let back = task.steps - 1 - step;
                let k = 64 * (task.first + if wave % 2 == 0 { step } else { back }) as i32;
                sender.send(|slabs, loads| {
                    for band in 0..BM / 64 {
                        loads.tile(a, [schedule.top(task, band), k], slabs.first().band(band));
                    }
                    for band in (0..share).map(|it| cluster::block_rank() * share + it) {
                        let at = [task.col + (band * B) as i32, k];
                        match cluster::blocks() {
                            1 => loads.tile(b, at, slabs.second().band(band)),
                            _ => loads.multicast(b, at, slabs.second().band(band)),
                        }
                    }
                });
            }
        }
    };
    tile::roles(producer, |group| {
        c.prefetch();
        // A finished tile waits in spare registers, and leaves during the first products of the next.
        let (mut done, mut place) = (Fragment::ZERO, None::<Place>);
        for task in schedule.tasks::<BM, BN>(C) {
            let store = |part| {
                if let Some(place) = place {
                    done.send_part(part, c, place.for_strip(C * part), outbox);
                }
            };
            let sums = Sums::<Warpgroup, BN>::from_stages(
                &mut receiver,
                task.steps as usize,
                |slabs| {
                    let rows = slabs.first().part::<64, 64>(64 * group, 0);
                    (rows, slabs.second().transposed())
                },
                (BN / C, store),
            );
            let own = Place::new(schedule, task, group);
            (done, place) = (sums.round(), Some(own));
            if let Some(parts) = parts.filter(|_| schedule.is_split()) {
                own.store_part(schedule, task, &sums, parts);
                place = None;
            }
        }
        let Some(place) = place else { return };
        for part in 0..BN / C {
            done.send_part(part, c, place.for_strip(C * part), outbox);
        }
    });
}

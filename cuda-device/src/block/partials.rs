//! The second level of a reduction or a scan.
//!
//! The block is cut into at most 32 runs of neighbouring lanes. Each run combines its own values by
//! shuffles, and the first warp then combines the runs' results, a lane a run. The fewer the warps, the
//! shorter the runs, and so the fewer shuffles each warp makes.

use super::slots::Slots;
use super::{sync, threads};
use crate::intrinsics::unroll;
use crate::warp::operator::Operator;
use crate::warp::{self, LANES, Pack, WHOLE};

/// Up to this many warps, each is quicker to combine their results itself than to wait for the first.
const FEW_WARPS: usize = 8;

/// The lanes of a run: a power of two. A block of one warp is one run.
#[inline(always)]
pub(super) fn span() -> usize {
    if threads() <= LANES {
        LANES
    } else {
        1 << span_bits()
    }
}

#[inline(always)]
fn span_bits() -> u32 {
    u32::BITS - ((threads() as u32 - 1) / LANES as u32).leading_zeros()
}

#[inline(always)]
fn run_of(thread: usize) -> usize {
    (thread as u32 >> span_bits()) as usize % LANES
}

/// One array serves every collective over `T`, with no barrier between them.
///
/// Outside a collective's two barriers, only a run's own warp touches its slot. The first run has none,
/// since the first warp holds its result anyway. Slot 0 is for the total, and is only read there.
#[inline(always)]
#[track_caller]
fn slots<T: Copy + 'static>() -> &'static Slots<T, LANES> {
    crate::shared!(block_collective: Slots<T, LANES>)
}

/// Leaves the `partial` of each run's last lane in its slot, and meets the block. Returns this thread's run.
#[inline(always)]
#[track_caller]
fn hand_in<T: Pack<P>, P>(partial: T) -> usize {
    let lane = warp::lane();
    let own = run_of(warp::rank() * LANES + lane);
    if own > 0 && ((lane + 1).is_multiple_of(span()) || lane == warp::size() - 1) {
        slots::<T>().store(own, partial);
    }
    sync();
    own
}

/// As a reduction by [`combine`], for the first warp alone. The others do not wait for its shuffles.
#[inline(always)]
#[track_caller]
pub(super) fn combine_in_first<T: Pack<P>, P>(mut partial: T, operator: impl Operator<T>) -> T {
    let (lane, runs) = (warp::lane(), run_of(threads() - 1) + 1);
    hand_in(partial);
    if warp::rank() == 0 && (1..runs).contains(&lane) {
        partial = slots::<T>().load(lane, partial);
    }
    sync();
    if warp::rank() > 0 {
        partial
    } else if runs == LANES {
        WHOLE.fold(partial, operator)
    } else {
        WHOLE.shuffle(WHOLE.through_runs(LANES, runs, partial, operator), runs - 1)
    }
}

/// Combines the `partial` of each run's last lane: those of the earlier runs, if `SCANS`, and all.
#[inline(always)]
#[track_caller]
pub(super) fn combine<T: Pack<P>, P, O: Operator<T>, const SCANS: bool>(
    partial: T,
    operator: O,
) -> (Option<T>, T) {
    let (slots, lane, runs) = (slots::<T>(), warp::lane(), run_of(threads() - 1) + 1);
    let own = hand_in(partial);
    if warp::rank() == 0 {
        // In a reduction every lane of a run has its result.
        let first = if SCANS {
            WHOLE.shuffle(partial, span() - 1)
        } else {
            partial
        };
        let stored = (1..runs).contains(&lane);
        let partial = if stored {
            slots.load(lane, first)
        } else {
            first
        };
        if !SCANS && runs == LANES {
            // Every lane has the total, and leaves it for its own run.
            slots.store(lane, WHOLE.fold(partial, operator));
        } else {
            let through = WHOLE.through_runs(LANES, runs, partial, operator);
            warp::sync();
            if lane == runs - 1 || (SCANS && lane < runs) {
                let next = if lane == runs - 1 { 0 } else { lane + 1 };
                slots.store(next % LANES, through);
            }
        }
    }
    sync();
    let total = slots.load(if !SCANS && runs == LANES { own } else { 0 }, partial);
    let earlier = if SCANS {
        slots.load(own, partial)
    } else {
        total
    };
    warp::sync();
    (if own > 0 { Some(earlier) } else { O::IDENTITY }, total)
}

/// Combines the `partial` that all lanes of a warp have, for an operator that is one instruction. Unless it
/// is `FOR_ALL`, only the first warp gets the result.
///
/// All warps are whole. Outside the two barriers, each touches only its own slot.
#[inline(always)]
#[track_caller]
pub(super) fn combine_warps<T: Pack<P>, P, O: Operator<T>, const FOR_ALL: bool>(
    partial: T,
    operator: O,
) -> T {
    #[inline(always)]
    #[track_caller]
    fn slots<T: 'static>() -> &'static Slots<T, LANES> {
        crate::shared!(block_warps: Slots<T, LANES>)
    }
    let (slots, warps) = (slots::<T>(), threads().div_ceil(LANES));
    if warp::lane() == 0 {
        slots.store(warp::rank() % LANES, partial);
    }
    sync();
    let stored = || {
        // Spare lanes repeat the last value, which changes no minimum or maximum.
        let stored = slots.load(warp::lane().min(warps - 1), partial);
        O::IDENTITY
            .filter(|_| warp::lane() >= warps)
            .unwrap_or(stored)
    };
    if !FOR_ALL {
        let stored = (warp::rank() == 0).then(stored);
        sync();
        return match stored {
            Some(stored) => WHOLE.fold(stored, operator),
            None => partial,
        };
    }
    if warps <= FEW_WARPS {
        let mut total = slots.load(0, partial);
        for other in 1..warps {
            unroll::only_if_constant(threads());
            total = operator.apply(total, slots.load(other, partial));
        }
        sync();
        return total;
    }
    if warp::rank() == 0 {
        let total = WHOLE.fold(stored(), operator);
        warp::sync();
        slots.store(warp::lane(), total);
    }
    sync();
    let total = slots.load(warp::rank() % LANES, partial);
    warp::sync();
    total
}

/// The `value` of thread `from`, which exists.
#[inline(always)]
#[track_caller]
pub(super) fn publish<T: Pack<P>, P>(value: T, from: usize) -> T {
    let slot = crate::shared!(block_broadcast: Slots<T, 1>);
    if crate::thread::rank() == from {
        slot.store(0, value);
    }
    sync();
    let value = slot.load(0, value);
    sync();
    value
}

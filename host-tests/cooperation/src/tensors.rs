//! TMA within one block.

use cuda_device::bytemuck::Pod;
use cuda_device::pipeline::Ring;
use cuda_device::prelude::*;
use cuda_device::shared::{Layout, SharedStages};
use cuda_device::tma::{self, LoadBarrier, TmaDescriptor, TmaSource, TmaTarget};

pub type Tile<T, const COLS: usize, L> = SharedTile<T, 16, COLS, L, 128>;

/// Loads a tile. Gives it through its layout, and by TMA with its rows reversed. 128 bytes lie ahead of it.
#[kernel(block = 64, arch = "sm_90", instances(
    <u32, 12, RowMajor>, <u64, 4, Swizzle<1, 1, 3>>, <u8, 64, Swizzle<2, 4, 3>>, <u16, 64, Swizzle<3, 3, 3>>,
))]
pub fn through_a_tile<T: Pod, const COLS: usize, L: Layout>(
    source: TmaSource<Tile<T, COLS, L>>,
    from: [i32; 2],
    seen: GlobalSlice<T>,
    target: TmaTarget<Tile<T, COLS, L>>,
    to: [i32; 2],
    address: GlobalSlice<usize>,
) {
    static AHEAD: SharedArray<u32, 32> = SharedArray::UNINIT;
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    let tiles = shared!(SharedStages<Tile<T, COLS, L>, 2>);
    let (tile, reversed, t) = (tiles.stage(0), tiles.stage(1), thread::rank());
    if t == 0 {
        AHEAD.store(0, 0);
        source.prefetch();
        LOADED.load(|loads| loads.tile(source, from, tile));
        address.store(
            AHEAD.load(0) as usize,
            tile.as_slice().as_mut_ptr() as usize,
        );
    }
    LOADED.wait(0);
    for index in (t..16 * COLS).step_by(64) {
        let (row, col) = (index / COLS, index % COLS);
        seen.store(index, tile.load(row, col));
        reversed.store(15 - row, col, tile.load(row, col));
    }
    tma::fence();
    block::sync();
    if t == 0 {
        target.store(to, reversed);
    }
}

pub type Small = SharedTile<u32, 2, 4, RowMajor, 128>;

#[kernel(block = 1, arch = "sm_90", instances(<3>, <4>, <5>))]
pub fn more_axes<const RANK: usize>(
    source: TmaSource<Small, RANK>,
    target: TmaTarget<Small, RANK>,
    at: [i32; RANK],
) {
    static TILE: Small = Small::UNINIT;
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    LOADED.load(|loads| loads.tile(source, at, &TILE));
    LOADED.wait(0);
    target.store(at, &TILE);
    tma::commit();
    tma::wait::<0>();
}

/// Adds one to each run of 128 elements, through a ring of bulk copies.
#[kernel(block = 128, arch = "sm_90")]
pub fn stream(input: &[u32], out: GlobalSlice<u32>) {
    static RUNS: SharedStages<SharedArray<u32, 128, 16>, 2> = SharedStages::UNINIT;
    static LOADED: SharedStages<LoadBarrier, 2> = SharedStages::UNINIT;
    let (input, out, t) = (
        input.cells().aligned::<16>(),
        out.aligned::<16>(),
        thread::rank(),
    );
    let steps = input.len() / 128;
    let fetch = |step: usize| {
        if t == 0 && step < steps {
            tma::wait_read::<0>();
            let from = input.slice_aligned(128 * step..128 * step + 128);
            LOADED
                .stage(step % 2)
                .load(|loads| loads.slice(from, RUNS.stage(step % 2).as_slice()));
        }
    };
    fetch(0);
    let mut ring = Ring::<2>::new();
    for step in 0..steps {
        fetch(step + 1);
        let run = RUNS.stage(ring.stage());
        LOADED.stage(ring.stage()).wait(ring.phase());
        run.store(t, run.load(t) + 1);
        tma::fence();
        block::sync();
        if t == 0 {
            tma::store(
                out.slice_aligned(128 * step..128 * step + 128),
                run.as_slice(),
            );
            tma::commit();
        }
        ring.advance();
    }
}

/// Returns with a load in flight, while other threads still use the block's barrier.
#[kernel(block = 64, arch = "sm_90")]
pub fn leave_early(input: &[u32], out: GlobalSlice<u32>) {
    static MARKS: SharedArray<u32, 2048, 16> = SharedArray::UNINIT;
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    let t = thread::rank();
    MARKS.store(t, 1);
    tma::fence();
    block::sync();
    let mark = MARKS.load(63 - t);
    block::sync();
    if t == 0 {
        return LOADED.load(|loads| loads.slice(input.cells().aligned::<16>(), MARKS.as_slice()));
    }
    block::sync();
    out.store(thread::global_rank(), mark);
}

/// Each warp in turn starts a phase of one barrier and returns, and no thread waits for the last. With `APART`,
/// the loads start in a function of their own.
#[kernel(block = 256, arch = "sm_90", instances(<false>, <true>))]
pub fn relay<const APART: bool>(input: &[u32], out: GlobalSlice<u32>) {
    static RUNS: SharedStages<SharedArray<u32, 1024, 16>, 8> = SharedStages::UNINIT;
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    #[inline(always)]
    fn fetch(input: &[u32], turn: usize) {
        LOADED
            .load(|loads| loads.slice(input.cells().aligned::<16>(), RUNS.stage(turn).as_slice()));
    }
    #[inline(never)]
    fn fetch_apart(input: &[u32], turn: usize) {
        fetch(input, turn);
    }
    for turn in 0..8 {
        if thread::rank() == 32 * turn {
            match APART {
                true => fetch_apart(input, turn),
                false => fetch(input, turn),
            }
            // `load` has waited for the phase before.
            let seen = turn.checked_sub(1).map_or(0, |it| RUNS.stage(it).load(it));
            out.store(8 * block::rank() + turn, seen);
        }
        block::sync();
        if thread::rank() / 32 == turn {
            return;
        }
    }
}

/// No thread loads, which only the optimiser can tell.
#[kernel(block = 32, arch = "sm_90")]
pub fn never_load() {
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    if thread::rank().count_ones() > 5 {
        LOADED.load(|_| ());
    }
}

/// The loader has returned, and so waited for its load, before another thread reads without waiting.
#[kernel(block = 2, arch = "sm_90")]
pub fn trust_the_loader(input: &[u32], out: GlobalSlice<u32>) {
    static RUN: SharedArray<u32, 4, 16> = SharedArray::UNINIT;
    static LOADED: LoadBarrier = LoadBarrier::UNINIT;
    if thread::rank() == 0 {
        return LOADED.load(|loads| loads.slice(input.cells().aligned::<16>(), RUN.as_slice()));
    }
    block::sync();
    out.store(0, RUN.load(0));
}

#[kernel(block = 1, arch = "sm_90")]
pub fn keep_a_descriptor(source: TmaSource<Small>, out: GlobalSlice<TmaDescriptor>) {
    static BYTE: SharedArray<u8, 1> = SharedArray::UNINIT;
    static MAPS: SharedArray<TmaDescriptor, 1> = SharedArray::UNINIT;
    BYTE.store(0, 0);
    MAPS.store(0, source.descriptor());
    out.store(0, MAPS.load(BYTE.load(0).into()));
    out.store(1, source.descriptor());
}

//! Kernels whose indices the host can bound, so that they get a second build with fewer checks.

use cuda_device::prelude::*;

/// Each inner cell gets the sum of those above it and to its right.
#[kernel(block = (8, 4))]
pub fn corners(cells: &[u32], w: usize, h: usize, out: GlobalSlice<u32>) {
    let x = block::idx().x * 8 + thread::idx().x;
    let y = block::idx().y * 4 + thread::idx().y;
    if y > 0 && y < h && x + 1 < w {
        let right = cells[y * w + x + 1];
        out.store(y * w + x, cells[(y - 1) * w + x] + right);
    }
}

/// The line on which [`corners`] reads the cell to the right.
pub const RIGHT_LINE: u32 = 11;

/// It has padding, and a field that may have no value.
#[derive(Clone, Copy, Debug, cuda_device::Param)]
pub struct Walk {
    pub count: u8,
    pub first: i32,
    pub step: i16,
    pub skip: Option<usize>,
}

pub fn walked(data: &[u32], walk: Walk, thread: usize) -> u32 {
    let (mut at, mut sum) = (walk.first + thread as i32, 0_u32);
    for _ in 0..walk.count {
        sum = sum.wrapping_mul(3).wrapping_add(data[at as usize]);
        at = at.wrapping_add(walk.step.into());
    }
    sum ^ walk.skip.map_or(0, |skip| data[skip])
}

/// The line on which [`walked`] reads in its loop.
pub const WALK_LINE: u32 = 31;

#[kernel(block = 32)]
pub fn walk(data: &[u32], walk: Walk, mut sums: DisjointSlice<u32>) {
    if let Some(sum) = sums.get_mut() {
        *sum = walked(data, walk, thread::rank());
    }
}

/// Numbers the threads of a grid of any shape.
#[kernel]
pub fn number(first: usize, out: GlobalSlice<usize>) {
    let rank = thread::global_rank();
    out.store(rank, (first + rank) / 3 % out.len());
}

/// Each thread sums its column of the table's rows that `ids` names.
#[kernel(block = 32)]
pub fn look_up(ids: &[u32], table: &[u32], width: usize, mut sums: DisjointSlice<u32>) {
    let col = thread::rank();
    *sums.get_mut().unwrap() = ids.iter().map(|&id| table[id as usize * width + col]).sum();
}

/// The line on which [`look_up`] reads the table.
pub const TABLE_LINE: u32 = 58;

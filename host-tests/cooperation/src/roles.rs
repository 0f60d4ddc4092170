//! Warpgroups with different work.

use cuda_device::block::NamedBarrier;
use cuda_device::prelude::*;
use cuda_device::warpgroup;

/// The first warpgroup gives up its registers and fills a box for each of the others, `rounds` times.
/// Those add up what their neighbouring threads were sent.
#[kernel(block = 384, min_blocks = 1, arch = "sm_90a")]
pub fn relay(rounds: usize, out: GlobalSlice<usize>) {
    static BOXES: SharedTile<usize, 2, 128> = SharedTile::UNINIT;
    let full = |group: usize| NamedBarrier::new(1 + group, 256);
    let empty = |group: usize| NamedBarrier::new(13 + group, 256);
    let thread = thread::rank() % warpgroup::THREADS;
    if warpgroup::rank() == 0 {
        // SAFETY: the whole warpgroup is here, with 168 registers a thread.
        unsafe { warpgroup::release_registers::<40>() };
        for round in 0..rounds {
            for group in 0..2 {
                BOXES.store(group, thread, round + 128 * group + thread);
                full(group).arrive();
                empty(group).sync();
            }
        }
    } else {
        // SAFETY: as above.
        unsafe { warpgroup::claim_registers::<232>() };
        let (group, mut total) = (warpgroup::rank() - 1, 0);
        for _ in 0..rounds {
            full(group).sync();
            total += BOXES.load(group, 127 - thread);
            empty(group).arrive();
        }
        out.store(128 * group + thread, total);
    }
}

/// Meets at any barrier.
#[kernel(block = 64)]
pub fn meet(id: usize, threads: usize) {
    NamedBarrier::new(id, threads).sync();
}

/// The warpgroups that claim registers need more than they start with, and check an index meanwhile.
#[kernel(block = 384, min_blocks = 1, arch = "sm_90a")]
pub fn crowded(factors: &[u32], rounds: usize, mut out: DisjointSlice<[[u32; 14]; 14]>) {
    if warpgroup::rank() == 0 {
        // SAFETY: the whole warpgroup is here, with 168 registers a thread.
        return unsafe { warpgroup::release_registers::<40>() };
    }
    // SAFETY: as above.
    unsafe { warpgroup::claim_registers::<232>() };
    let mut sums = [[0_u32; 14]; 14];
    for round in 0..rounds {
        let mut term = factors[round * round];
        for row in &mut sums {
            for sum in row {
                term = term.rotate_left(1) ^ *sum;
                *sum = sum.wrapping_add(term);
            }
        }
    }
    *out.get_mut().unwrap() = sums;
}

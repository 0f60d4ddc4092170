//! Ordinary loops and indices, which the link step batches, joins and narrows.

use cuda_device::prelude::*;

/// Thread `t` sums the first `t` products.
#[kernel(block = 64)]
pub fn gather(columns: &[u32], weights: &[u32], x: &[u32], mut sums: DisjointSlice<u32>) {
    let mut sum = 0;
    for k in 0..thread::rank() {
        let column = columns[k] as usize;
        let value = x[column];
        sum += weights[k] * value;
    }
    *sums.get_mut().unwrap() = sum;
}

/// The line on which [`gather`] reads `x`.
pub const GATHER_LINE: u32 = 11;

pub fn walks_of(data: &[u32], n: usize, step: usize) -> [u32; 8] {
    let mix = |hash: u32, &value: &u32| hash.wrapping_mul(31).wrapping_add(value);
    let mut inclusive = 0;
    for k in step..=n {
        inclusive = mix(inclusive, &data[2 * k + 1]);
    }
    [
        inclusive,
        data[..n].iter().step_by(step).fold(0, mix),
        data[..n].iter().rev().fold(0, mix),
        (0..n).rev().map(|k| &data[k * step]).fold(0, mix),
        (0..n as i32)
            .map(|k| &data[(200 - 3 * k) as usize])
            .fold(0, mix),
        (0..n as u8)
            .map(|k| &data[usize::from(k.wrapping_add(230))])
            .fold(0, mix),
        data[..n].windows(step).map(|it| &it[step - 1]).fold(0, mix),
        data.chunks_exact(step)
            .take(n)
            .take_while(|it| it[0] % 64 != 0)
            .map(|it| &it[0])
            .fold(0, mix),
    ]
}

#[kernel(block = 64)]
pub fn walks(data: &[u32], step: usize, mut out: DisjointSlice<[u32; 8]>) {
    *out.get_mut().unwrap() = walks_of(data, thread::rank(), step);
}

pub fn places_of(i: usize, n: usize, shift: usize) -> [u64; 5] {
    let at = i + shift;
    let near = at.wrapping_sub(3).min(n);
    [
        at % n,
        at / n % n,
        at / n.saturating_mul(n),
        near,
        at.saturating_sub(n),
    ]
    .map(|it| it as u64)
}

#[kernel(block = 64)]
pub fn places(n: usize, shift: usize, mut out: DisjointSlice<[u64; 5]>) {
    *out.get_mut().unwrap() = places_of(thread::global_rank(), n, shift);
}

#[kernel(block = 1, fma = FUSED, instances(<false>, <true>))]
pub fn square_less_one<const FUSED: bool>(x: f32, out: GlobalSlice<f32>) {
    out.store(0, x * x - 1.0);
}

/// Block 0 waits for block 1, by a race.
#[kernel(block = 1)]
pub fn wait_on_a_cell(flags: GlobalSlice<u32>) {
    match block::rank() {
        0 => while flags.load(0) == 0 {},
        _ => flags.store(0, flags.load(1) + 1),
    }
}

/// Only a counter ends this loop, but only once the flag is set.
#[kernel(block = 1)]
pub fn wait_and_count(turns: u32, flags: GlobalSlice<u32>) {
    let mut turn = 0_u32;
    loop {
        let flag = flags.load(0);
        if flag != 0 {
            flags.store(1, flag);
            if turn >= turns {
                break;
            }
        }
        turn = turn.wrapping_add(1);
    }
}

/// Divides by an index that is zero in the grids for which the 32-bit body is made.
#[kernel(block = 1)]
pub fn deep_grid(a: u32, out: GlobalSlice<u64>) {
    let (z, rows) = (block::idx().z, grid::dim().y);
    if z != 0 {
        let place = (z * 1_000_000_000 + rows) % out.len();
        out.store(z, place as u64 + u64::from(a / z as u32));
    }
}

#[kernel(block = 64)]
pub fn neighbours(mut out: DisjointSlice<u32>) {
    static WORDS: SharedArray<u32, 256, 16> = SharedArray::UNINIT;
    let first = 4 * thread::rank();
    (first..first + 4).for_each(|at| WORDS.store(at, at as u32));
    block::sync();
    *out.get_mut().unwrap() = (0..4).map(|k| WORDS.load((first + 4) % 256 + k)).sum();
}

/// LLVM chooses between the address of a pack and that of `zeros`.
#[kernel(block = 64)]
pub fn packs_or_zeros(data: &[u16], n: usize, mut out: DisjointSlice<[[u16; 8]; 4]>) {
    let (packs, zeros) = (data.cells().view::<[u16; 8]>(), [0; 8]);
    let places: [_; 4] = core::array::from_fn(|k| thread::rank() + k * n);
    *out.get_mut().unwrap() = places.map(|i| packs.try_load(i).unwrap_or(zeros));
}

#[kernel(block = 64)]
pub fn column_totals(matrix: &[u32], mut totals: DisjointSlice<u32>) {
    let (column, columns) = (thread::global_rank(), totals.len());
    if let Some(total) = totals.get_mut() {
        *total = matrix[column..].iter().step_by(columns).sum();
    }
}

/// Thread `t` sums how far the first `t % 40` of `others` are from `places[t]`.
#[kernel(block = 64)]
pub fn distances(places: &[u32], others: &[u32], mut sums: DisjointSlice<u32>) {
    let (own, mut sum) = (thread::rank(), 0);
    for &other in &others[..own % 40] {
        sum += others[other as usize].abs_diff(places[own]);
    }
    *sums.get_mut().unwrap() = sum;
}

/// Every thread sums `count` elements.
#[kernel(block = 64)]
pub fn windows(data: &[u32], count: usize, mut sums: DisjointSlice<u32>) {
    let first = thread::rank();
    *sums.get_mut().unwrap() = (0..count).map(|k| data[first + k]).sum();
}

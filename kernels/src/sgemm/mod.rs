//! The product of two `f32` matrices, without tensor cores.
//!
//! A block computes `BM` by `BN` results, and each thread keeps `TM` by `TN` of them in registers. The
//! operands pass through shared memory in slabs of `BK` along the inner dimension. Two things hide the
//! latency: the next slab is loaded into registers during this slab's arithmetic, and the next step's
//! operands are read from shared memory during this step's.

#[cfg(not(target_os = "cuda"))]
mod launch;
mod narrow;

use core::array;

use cuda_device::cells::{Global, ReadOnly};
use cuda_device::matrix::Matrix;
use cuda_device::prelude::*;
use cuda_device::shared::{SharedPair, SharedStages};

#[host]
pub use launch::sgemm;

use crate::tiling;

/// Four neighbours in a row: one 16-byte access.
type Quad = [f32; 4];

/// One thread's part of a slab of each operand, on its way to shared memory. The entries that a tiling
/// does not need cost nothing.
type Part = ([Quad; 8], [Quad; 8]);

/// Two slabs, one read while the other is filled. The left operand's is transposed, so that a thread's
/// rows are neighbours, and padded, so that transposing it causes no bank conflict.
type Slabs<const BM: usize, const BN: usize, const BK: usize> =
    SharedStages<SharedPair<SharedTile<f32, BK, BM, Padded<4>>, SharedTile<f32, BK, BN>>, 2>;

/// The sizes of a product: `m` by `k` times `k` by `n`.
#[derive(Clone, Copy, Debug, Param)]
pub struct Sizes {
    /// The rows of the result.
    pub m: usize,
    /// The columns of the result.
    pub n: usize,
    /// The inner dimension.
    pub k: usize,
}

/// Computes one tile of `c = a * b` a block. Every row of each matrix starts on a multiple of `ALIGN`.
///
/// A grid with a second axis cuts the sums into so many parts. `c` then has a copy of the result for each,
/// padded to a multiple of 4 elements.
#[kernel(
    block = BM * BN / (TM * TN),
    min_blocks = if BK * TM * TN <= 512 { 512 * TM * TN / (BM * BN) } else { 1 },
    instances(
        <128, 256, 8, 8, 16, 16>, <128, 128, 8, 8, 16, 16>,
        <64, 128, 8, 8, 8, 16>, <64, 128, 8, 8, 8, 4>,
        <64, 64, 16, 4, 8, 16>, <64, 64, 16, 4, 8, 4>,
        <128, 32, 16, 8, 4, 16>, <128, 32, 16, 8, 4, 4>,
        <32, 64, 16, 4, 4, 16>, <32, 64, 16, 4, 4, 4>,
        <32, 32, 32, 4, 4, 16>, <32, 32, 32, 4, 4, 4>,
        <128, 16, 16, 4, 4, 16>, <128, 16, 16, 4, 4, 4>,
        <16, 128, 16, 4, 4, 16>, <16, 128, 16, 4, 4, 4>,
        <8, 128, 16, 4, 4, 16>, <8, 128, 16, 4, 4, 4>,
    ),
)]
pub fn sgemm_tiles<
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const TM: usize,
    const TN: usize,
    const ALIGN: usize,
>(
    a: &[f32],
    b: &[f32],
    c: GlobalSlice<f32>,
    Sizes { m, n, k }: Sizes,
) {
    let (first, end) = part_of(k, BK);
    let a = a.cells().strided_matrix(m, end, k).aligned::<ALIGN>();
    let b = b.cells().matrix(end, n).aligned::<ALIGN>();
    let c = copy_of(c, m, n).matrix(m, n).aligned::<ALIGN>();
    // A tile that hangs over an edge moves back inside, and stores only what its neighbour does not.
    let own = tiling::tile_origin(n, (BM, BN));
    let row = own.0.min(m.saturating_sub(BM));
    let col = own.1.min(n.saturating_sub(BN));
    let mut product = Product::<BM, BN, BK, TM, TN, ALIGN> {
        slabs: shared!(Slabs<BM, BN, BK>),
        sums: [[0.0; TN]; TM],
    };

    // Whole slabs are checked here, all at once, so the main loop has no checks.
    let whole = a
        .tiles_across::<BM, BK>(row, first)
        .zip(b.tiles_down::<BK, BN>(first, col));
    let done = first + whole.len() * BK;
    product.add(whole.map(|(a, b)| {
        fetch::<BM, BN, BK, ALIGN>(
            (|y, x| a.load(y, x), |y, x| a.load_array(y, x)),
            (|y, x| b.load(y, x), |y, x| b.load_array(y, x)),
        )
    }));
    product.add(
        (done..end)
            .step_by(BK)
            .map(|start| fetch::<BM, BN, BK, ALIGN>(masked(a, row, start), masked(b, start, col))),
    );

    let whole = c.tile::<BM, BN>(own.0, own.1);
    for (i, sums) in product.sums.iter().enumerate() {
        for (j, &quad) in sums.as_chunks().0.iter().enumerate() {
            let (y, x) = Product::<BM, BN, BK, TM, TN, ALIGN>::place(i, 4 * j);
            if let Some(whole) = whole {
                whole.store_array(y % BM, x % BN, quad);
            } else if row + y >= own.0 {
                store_from(own.1, c, (row + y, col + x), quad);
            }
        }
    }
}

/// Where this block's part of each sum starts and ends. It starts on a multiple of `step`.
fn part_of(k: usize, step: usize) -> (usize, usize) {
    let (part, length) = (
        block::idx().y,
        k.div_ceil(step).div_ceil(grid::dim().y) * step,
    );
    (part * length, k.min((part + 1) * length))
}

/// The copy of the result for this block's part.
fn copy_of(c: GlobalSlice<f32>, m: usize, n: usize) -> GlobalSlice<f32> {
    c.slice(block::idx().y * m.wrapping_mul(n).next_multiple_of(4)..)
}

/// How to load an element and a quad from `row` and `col` on, with zeros outside the matrix.
#[inline(always)]
fn masked<const ALIGN: usize>(
    matrix: Matrix<ReadOnly, f32, ALIGN>,
    row: usize,
    col: usize,
) -> (impl Fn(usize, usize) -> f32, impl Fn(usize, usize) -> Quad) {
    let quad = move |y, x| matrix.tile::<1, 4>(row + y, col + x);
    (
        move |y, x| matrix.try_load(row + y, col + x).unwrap_or(0.0),
        move |y, x| quad(y, x).map_or([0.0; 4], |it| it.load_array(0, 0)),
    )
}

/// Stores those of a quad that lie inside the matrix, and not before the column `first`.
#[inline(always)]
fn store_from<const ALIGN: usize>(
    first: usize,
    c: Matrix<Global, f32, ALIGN>,
    (row, col): (usize, usize),
    quad: Quad,
) {
    if ALIGN < 16 {
        for j in (0..4).filter(|j| col + j >= first) {
            c.try_store(row, col + j, quad[j]);
        }
    } else if let Some(place) = c.tile::<1, 4>(row, col).filter(|_| col >= first) {
        place.store_array(0, 0, quad);
    }
}

/// The number in a slab of the `j`th element of this thread's `index`th quad. In rows that are not aligned,
/// neighbouring elements go to neighbouring threads.
fn number<const ALIGN: usize>(index: usize, j: usize) -> usize {
    match ALIGN {
        16 => (index * block::threads() + thread::rank()) * 4 + j,
        _ => (index * 4 + j) * block::threads() + thread::rank(),
    }
}

/// Where an element lies in the left operand's slab. The numbers run down in pieces of 32 bytes.
fn left_place<const BM: usize>(number: usize) -> (usize, usize) {
    (number / 8 % BM, number / (8 * BM) * 8 + number % 8)
}

/// Where an element lies in the right operand's slab.
fn right_place<const BN: usize>(number: usize) -> (usize, usize) {
    (number / BN, number % BN)
}

/// Loads this thread's part of both slabs, by elements or by quads.
#[inline(always)]
fn fetch<const BM: usize, const BN: usize, const BK: usize, const ALIGN: usize>(
    a: (impl Fn(usize, usize) -> f32, impl Fn(usize, usize) -> Quad),
    b: (impl Fn(usize, usize) -> f32, impl Fn(usize, usize) -> Quad),
) -> Part {
    (
        quads::<ALIGN>(BM * BK, left_place::<BM>, a),
        quads::<ALIGN>(BK * BN, right_place::<BN>, b),
    )
}

/// In a slab of fewer elements than the threads take, some load what others do, which needs no branch.
#[inline(always)]
fn quads<const ALIGN: usize>(
    len: usize,
    place: impl Fn(usize) -> (usize, usize),
    (element, quad): (impl Fn(usize, usize) -> f32, impl Fn(usize, usize) -> Quad),
) -> [Quad; 8] {
    let mut quads = [[0.0; 4]; 8];
    for (index, own) in quads[..len.div_ceil(4 * block::threads())]
        .iter_mut()
        .enumerate()
    {
        let place = |j| place(number::<ALIGN>(index, j) % len);
        *own = match ALIGN {
            16 => quad(place(0).0, place(0).1),
            _ => array::from_fn(|j| element(place(j).0, place(j).1)),
        };
    }
    quads
}

/// One thread's results: groups of 4 by 4, between those of its warp.
struct Product<
    'a,
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const TM: usize,
    const TN: usize,
    const ALIGN: usize,
> {
    slabs: &'a Slabs<BM, BN, BK>,
    sums: [[f32; TN]; TM],
}

impl<
    const BM: usize,
    const BN: usize,
    const BK: usize,
    const TM: usize,
    const TN: usize,
    const ALIGN: usize,
> Product<'_, BM, BN, BK, TM, TN, ALIGN>
{
    /// The place in the tile of `sums[i][j]`. A warp's lanes are 8 across unless the tile is too narrow, in an
    /// order that lets neighbours share their reads of both operands.
    #[inline(always)]
    fn place(i: usize, j: usize) -> (usize, usize) {
        let (lane, across) = (warp::lane(), (BN / TN).min(8).max(32 * TM / BM));
        let (down, warps) = (32 / across, BN / (across * TN));
        let (y, x) = (lane / (2 * across) * 2 + lane % 2, lane / 2 % across);
        (
            warp::rank() / warps * down * TM + y * 4 + (i / 4 * 4 * down + i % 4),
            warp::rank() % warps * across * TN + x * 4 + (j / 4 * 4 * across + j % 4),
        )
    }

    /// Adds the products of these slabs.
    #[inline(always)]
    fn add(&mut self, mut parts: impl Iterator<Item = Part>) {
        let (mut next, mut stage) = (parts.next(), false);
        let mut operands = ([0.0; TM], [0.0; TN]);
        while let Some(part) = next {
            self.stash(stage, part);
            // Loads that come before the barrier stay there. After it, `ptxas` would put them off to
            // save registers, and the next `stash` would wait for them.
            next = parts.next();
            block::sync();
            for step in 0..BK {
                self.multiply(core::mem::replace(&mut operands, self.read(stage, step)));
            }
            stage = !stage;
        }
        self.multiply(operands);
        block::sync();
    }

    /// Stores this thread's part of a slab.
    #[inline(always)]
    fn stash(&self, stage: bool, (left, right): Part) {
        let slab = self.slabs.stage(stage.into());
        for index in 0..left.len() {
            for j in 0..4 {
                let number = number::<ALIGN>(index, j);
                if number < BM * BK {
                    let (y, x) = left_place::<BM>(number);
                    slab.first().store(x, y, left[index][j]);
                }
                let (y, x) = right_place::<BN>(number);
                if number < BK * BN && ALIGN < 16 {
                    slab.second().store(y, x, right[index][j]);
                } else if number < BK * BN && j == 0 {
                    slab.second().store_array(y, x, right[index]);
                }
            }
        }
    }

    /// This thread's column of the left operand and row of the right one.
    #[inline(always)]
    fn read(&self, stage: bool, step: usize) -> ([f32; TM], [f32; TN]) {
        let slab = self.slabs.stage(stage.into());
        let (mut column, mut row) = ([0.0; TM], [0.0; TN]);
        for (i, quad) in column.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            *quad = slab.first().load_array(step, Self::place(4 * i, 0).0);
        }
        for (j, quad) in row.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            *quad = slab.second().load_array(step, Self::place(0, 4 * j).1);
        }
        (column, row)
    }

    #[inline(always)]
    fn multiply(&mut self, (column, row): ([f32; TM], [f32; TN])) {
        // Down one column and up the next, so each step shares an operand with the last, which the
        // hardware then need not fetch again.
        for step in 0..TM * TN {
            let (j, i) = (step / TM, step % TM);
            let i = if j % 2 == 1 { TM - 1 - i } else { i };
            self.sums[i][j] = column[i].mul_add(row[j], self.sums[i][j]);
        }
    }
}

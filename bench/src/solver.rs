//! One turn of conjugate gradients for Poisson's equation on a square, as three small kernels.
//!
//! `peers/conjugate_gradient.cu` has the same kernels. Each dot product is left as one sum a block, and
//! every warp of the next kernel adds those up, so that the result does not depend on any order.

use cuda_device::host::{Buffer, Error, Queue};
use cuda_device::prelude::*;

const THREADS: usize = 256;

/// The length of the state for a square of this side. It starts as zeros, the right-hand side twice, and
/// anything.
pub fn state_len(side: usize) -> usize {
    4 * side * side + 3 * (side * side).div_ceil(THREADS)
}

/// Submits one turn.
///
/// # Errors
///
/// If a launch fails.
pub fn turn(queue: &impl Queue, state: &mut Buffer<f32>, side: u32) -> Result<(), Error> {
    let blocks = (side as usize).pow(2).div_ceil(THREADS);
    apply::launch(queue, blocks, &mut *state, side)?;
    step::launch(queue, blocks, &mut *state, side)?;
    redirect::launch(queue, blocks, state, side)
}

/// The parts of the state, in their order.
struct State<'a> {
    /// The solution, the residual, the direction and its image.
    vectors: [GlobalSlice<'a, f32>; 4],
    /// The sums of each block: of `p * q`, of `r * r`, and of `r * r` after the step.
    sums: [GlobalSlice<'a, f32>; 3],
}

impl<'a> State<'a> {
    #[inline(always)]
    fn new(cells: GlobalSlice<'a, f32>, side: u32) -> Self {
        let (len, blocks) = ((side * side) as usize, grid::dim().x);
        let cells = cells.slice(..4 * len + 3 * blocks);
        let part = |start: usize, len: usize| cells.slice(start..start + len);
        Self {
            vectors: [0, 1, 2, 3].map(|index| part(index * len, len)),
            sums: [0, 1, 2].map(|index| part(4 * len + index * blocks, blocks)),
        }
    }
}

fn add_pairs(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// The quotient of two dot products, or zero once the solver has converged.
#[inline(always)]
fn quotient(above: GlobalSlice<f32>, below: GlobalSlice<f32>) -> f32 {
    let mut terms = [0.0; 2];
    for block in (warp::lane()..above.len()).step_by(warp::LANES) {
        terms = add_pairs(terms, [above.load(block), below.load(block)]);
    }
    let [above, below] = terms.map(warp::sum);
    if below > 0.0 { above / below } else { 0.0 }
}

#[kernel(block = THREADS, fma)]
fn apply(state: GlobalSlice<f32>, side: u32) {
    let State {
        vectors: [_, r, p, q],
        sums: [curvature, before, _],
    } = State::new(state, side);
    let (at, mut terms) = (thread::global_idx().x, [0.0; 2]);
    if at < p.len() {
        let (col, side) = ((at as u32 % side) as usize, side as usize);
        let near = |at: usize| p.try_load(at).unwrap_or(0.0);
        let beside = |exists: bool, at: usize| near(if exists { at } else { usize::MAX });
        let across = beside(col > 0, at.wrapping_sub(1)) + beside(col + 1 < side, at + 1);
        let along = near(at.wrapping_sub(side)) + near(at + side);
        let (p, r) = (p.load(at), r.load(at));
        let image = 4.0 * p - (across + along);
        q.store(at, image);
        terms = [p * image, r * r];
    }
    if let Some(sums) = block::reduce_to_first(terms, add_pairs) {
        curvature.store(block::idx().x, sums[0]);
        before.store(block::idx().x, sums[1]);
    }
}

#[kernel(block = THREADS, fma)]
fn step(state: GlobalSlice<f32>, side: u32) {
    let State {
        vectors: [x, r, p, q],
        sums: [curvature, before, after],
    } = State::new(state, side);
    let (at, alpha, mut residual) = (thread::global_idx().x, quotient(before, curvature), 0.0);
    if at < p.len() {
        let solution = x.load(at) + alpha * p.load(at);
        residual = r.load(at) - alpha * q.load(at);
        x.store(at, solution);
        r.store(at, residual);
    }
    if let Some(sum) = block::sum_to_first(residual * residual) {
        after.store(block::idx().x, sum);
    }
}

#[kernel(block = THREADS, fma)]
fn redirect(state: GlobalSlice<f32>, side: u32) {
    let State {
        vectors: [_, r, p, _],
        sums: [_, before, after],
    } = State::new(state, side);
    let (at, beta) = (thread::global_idx().x, quotient(after, before));
    if at < p.len() {
        p.store(at, r.load(at) + beta * p.load(at));
    }
}

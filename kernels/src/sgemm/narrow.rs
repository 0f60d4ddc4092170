//! The kernel for a result of a few columns, whose time is that of reading `a`.

use core::array;

use cuda_device::prelude::*;

use super::Sizes;

/// The rows of a warp, and of a block.
const ROWS: usize = 4;
pub(super) const BLOCK_ROWS: usize = 4 * ROWS;
/// The loads from each row that a lane has in flight.
const LOADS: usize = 4;

/// As [`sgemm_tiles`](super::sgemm_tiles), for 1 to `N` columns and at least one row. A warp's lanes share each sum.
#[kernel(block = BLOCK_ROWS / ROWS * warp::LANES, instances(<1>, <4>))]
pub(super) fn sgemm_narrow<const N: usize>(
    a: &[f32],
    b: &[f32],
    c: GlobalSlice<f32>,
    Sizes { m, n, k }: Sizes,
) {
    const STEP: usize = LOADS * warp::LANES;
    let (first, end) = super::part_of(k, STEP);
    let (top, first) = (
        block::idx().x * BLOCK_ROWS + warp::rank() * ROWS,
        first.min(end),
    );
    // Rows and columns past the edge repeat the last, and are not stored.
    let rows: [_; ROWS] = array::from_fn(|i| &a[(top + i).min(m - 1) * k..][..end]);
    let b = b.cells().matrix(end, n);
    let mut sums = [[0.0; N]; ROWS];
    for start in (first..end).step_by(STEP) {
        let mut loaded = [([0.0; ROWS], [0.0; N]); LOADS];
        for (turn, (left, right)) in loaded.iter_mut().enumerate() {
            let x = start + turn * warp::LANES + warp::lane();
            let inside = x.min(end - 1);
            *left = rows.map(|row| row[inside]);
            *right = array::from_fn(|j| b.load(inside, j.min(n - 1)));
        }
        for (turn, (left, right)) in loaded.into_iter().enumerate() {
            let counts = start + turn * warp::LANES + warp::lane() < end;
            for (sums, left) in sums.iter_mut().zip(left) {
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = if counts {
                        left.mul_add(right, *sum)
                    } else {
                        *sum
                    };
                }
            }
        }
    }
    let c = super::copy_of(c, m, n).matrix(m, n);
    for (i, sums) in sums.into_iter().enumerate() {
        for (j, sum) in sums.into_iter().enumerate() {
            let total = warp::sum(sum);
            if warp::lane() == 0 {
                c.try_store(top + i, j, total);
            }
        }
    }
}

//! The host's side: any size, any alignment.

use cuda_device::bf16;
use cuda_device::host::{Buffer, BufferSlice, BufferSliceMut, Error, Input, Output, Queue};
use cuda_device::tma::TmaDescriptor;

use super::pitch::{THREADS, copy_rows};
use super::{Schedule, Slab, bf16_thin, bf16_tiles};
use crate::choice::{Cluster, Product, Tiling, row_time};
use crate::parts;
use crate::sgemm::Sizes;
use crate::stores::Place;

/// TMA takes rows that start on multiples of 16 bytes.
const RUN: usize = 8;
pub(crate) const MAX_SIDE: usize = Place::OUTSIDE as usize;

/// Takes `a`, `b` and `c`, whose rows are padded to whole runs, their sizes, and the parts of each sum.
type Launch = fn(
    &dyn Queue,
    [BufferSlice<'_, bf16>; 2],
    BufferSliceMut<'_, bf16>,
    Sizes,
    usize,
) -> Result<(), Error>;

// A descriptor's type has the tile's size, so each launch makes its own.
macro_rules! tiles {
    ($rows:literal by $cols:literal, $stages:literal stages, cluster $pair:literal, $times:expr) => {
        Tiling {
            tile: [$rows, $cols],
            cluster: Cluster::Column($pair),
            times: $times,
            launch: |queue, [a, b], c, Sizes { m, n, k }, count| {
                let (width, most) = (n.next_multiple_of(RUN), queue.device().multiprocessors());
                let schedule = Schedule::new([m, width, k], ($pair * $rows, $cols)).split(count);
                let (a, b) = (operand(a, [m, k])?, operand(b, [n, k])?);
                parts::add_after(&queue, schedule.parts as usize, c, |c, parts| {
                    let blocks = $pair * schedule.clusters(most / $pair);
                    let mut c = TmaDescriptor::new(c, [m, width])?;
                    bf16_tiles::launch::<
                        $rows,
                        $cols,
                        $stages,
                        { $rows / 16 },
                        { $cols / $pair },
                        { $pair * $rows / 16 },
                    >(&queue, blocks, &a, &b, &mut c, parts, 1, schedule)
                })
            },
        }
    };
}

macro_rules! thin {
    ($rows:literal rows, $stages:literal stages, cluster $blocks:literal, $times:expr) => {
        Tiling {
            tile: [$rows, 64],
            cluster: Cluster::Sum($blocks),
            times: $times,
            launch: |queue, [a, b], c, Sizes { m, n, k }, count| {
                let transposed = [n.next_multiple_of(RUN), m, k.div_ceil(2)];
                let schedule = Schedule::new(transposed, (64, $rows)).split($blocks * count);
                let (copies, blocks) = schedule.copies_and_blocks($blocks);
                let (a, b) = (operand(a, [m, k])?, operand(b, [n, k])?);
                parts::add_after(&queue, copies, c, |c, parts| {
                    let launch = bf16_thin::launch::<$rows, $stages, $blocks>;
                    launch(&queue, blocks, &a, &b, c, parts, 1, schedule)
                })
            },
        }
    };
}

pub(crate) static TILINGS: [Tiling<Launch>; 21] = [
    tiles!(128 by 256, 4 stages, cluster 2, [623.0, 635.0, 1280.0]),
    tiles!(128 by 256, 4 stages, cluster 1, [625.0, 626.0, 1260.0]),
    tiles!(128 by 224, 4 stages, cluster 2, [540.0, 567.0, 1360.0]),
    tiles!(128 by 224, 4 stages, cluster 1, [543.0, 571.0, 1190.0]),
    tiles!(128 by 192, 5 stages, cluster 1, [475.0, 475.0, 986.0]),
    tiles!(128 by 160, 5 stages, cluster 1, [399.0, 404.0, 1160.0]),
    tiles!(128 by 128, 6 stages, cluster 1, [329.0, 330.0, 900.0]),
    tiles!(128 by 96, 7 stages, cluster 1, [263.0, 282.0, 919.0]),
    tiles!(64 by 160, 7 stages, cluster 1, [201.0, 201.0, 798.0]),
    tiles!(64 by 128, 8 stages, cluster 1, [176.0, 176.0, 655.0]),
    tiles!(64 by 96, 10 stages, cluster 2, [162.0, 188.0, 1090.0]),
    thin!(128 rows, 4 stages, cluster 1, [175.0, 176.0, 1630.0]),
    thin!(128 rows, 4 stages, cluster 2, [186.0, 186.0, 1880.0]),
    thin!(96 rows, 5 stages, cluster 1, [137.0, 137.0, 1280.0]),
    thin!(64 rows, 6 stages, cluster 1, [108.0, 108.0, 985.0]),
    thin!(48 rows, 7 stages, cluster 1, [107.0, 107.0, 546.0]),
    thin!(32 rows, 4 stages, cluster 1, [81.0, 110.0, 289.0]),
    thin!(16 rows, 5 stages, cluster 1, [75.0, 88.0, 118.0]),
    thin!(16 rows, 5 stages, cluster 2, [123.0, 123.0, 1500.0]),
    thin!(8 rows, 5 stages, cluster 1, [70.0, 89.0, 113.0]),
    thin!(8 rows, 5 stages, cluster 2, [109.0, 109.0, 742.0]),
];

fn operand<const ROWS: usize>(
    matrix: BufferSlice<'_, bf16>,
    [rows, cols]: [usize; 2],
) -> Result<TmaDescriptor<Slab<ROWS>, BufferSlice<'_, bf16>>, Error> {
    TmaDescriptor::strided(matrix, [rows, cols], [cols.next_multiple_of(RUN), 1])
}

/// Sets `c` to `a` times the transpose of `b`, on a GPU of compute capability 9.0.
///
/// All are row-major: `a` is `m` by `k`, `b` is `n` by `k`, and `c` is `m` by `n`. A matrix whose rows do
/// not start on multiples of 16 bytes goes through a padded copy. The same inputs always give the same
/// bits on one model of GPU.
///
/// # Errors
///
/// If a launch is refused, or there is no room for such a copy or for the parts of a split sum.
///
/// # Panics
///
/// If a buffer's length does not match the sizes, or a size is above 2^31 - 256.
pub fn bf16_gemm(
    queue: &impl Queue,
    a: impl Input<bf16>,
    b: impl Input<bf16>,
    mut c: impl Output<bf16>,
    sizes: Sizes,
) -> Result<(), Error> {
    let (a, b, mut c, Sizes { m, n, k }) = (a.as_slice(), b.as_slice(), c.as_mut_slice(), sizes);
    assert!(
        m.max(n).max(k) <= MAX_SIDE,
        "a size must be at most {MAX_SIDE}, found {sizes:?}"
    );
    assert_eq!(
        [a.len(), b.len(), c.len()],
        [m * k, n * k, m * n],
        "the lengths of `a`, `b` and `c` must match {sizes:?}"
    );
    if c.is_empty() || k == 0 {
        return c.zero(queue);
    }
    let (padded_a, padded_b) = (pad(queue, a, [m, k])?, pad(queue, b, [n, k])?);
    let a = padded_a.as_ref().map_or(a, |padded| padded.slice(..));
    let b = padded_b.as_ref().map_or(b, |padded| padded.slice(..));
    if n.is_multiple_of(RUN) && c.is_aligned_to(16) {
        return multiply(queue, a, b, c, sizes);
    }
    let pitch = n.next_multiple_of(RUN);
    let mut padded = Buffer::scratch(queue, m * pitch)?;
    multiply(queue, a, b, padded.slice_mut(..), sizes)?;
    copy_rows::launch(queue, copiers(m * n), &padded, c, [m, n], [pitch, n])
}

fn copiers(elements: usize) -> usize {
    elements.div_ceil(8 * THREADS)
}

/// A copy that TMA accepts, unless it accepts the matrix itself.
fn pad(
    queue: &impl Queue,
    matrix: BufferSlice<'_, bf16>,
    [rows, cols]: [usize; 2],
) -> Result<Option<Buffer<bf16>>, Error> {
    if cols.is_multiple_of(RUN) && matrix.is_aligned_to(16) {
        return Ok(None);
    }
    let pitch = cols.next_multiple_of(RUN);
    let mut padded = Buffer::scratch(queue, rows * pitch)?;
    let blocks = copiers(rows * cols);
    copy_rows::launch(
        queue,
        blocks,
        matrix,
        &mut padded,
        [rows, cols],
        [cols, pitch],
    )?;
    Ok(Some(padded))
}

/// Launches the kernel in the tiles that should finish first. Rows are padded to whole runs.
fn multiply(
    queue: &impl Queue,
    a: BufferSlice<'_, bf16>,
    b: BufferSlice<'_, bf16>,
    c: BufferSliceMut<'_, bf16>,
    sizes: Sizes,
) -> Result<(), Error> {
    let product = Product {
        result: [sizes.m, sizes.n],
        steps: sizes.k.div_ceil(64),
        row_time: row_time(2 * sizes.k.next_multiple_of(RUN)),
        multiprocessors: queue.device().multiprocessors(),
    };
    let (tiling, count) = product.quickest(&TILINGS);
    (tiling.launch)(queue, [a, b], c, sizes, count)
}

//! The host's side: any size, any alignment.

use cuda_device::bf16;
use cuda_device::host::{Buffer, BufferSlice, BufferSliceMut, Error, Input, Output, Queue};
use cuda_device::tma::TmaDescriptor;

use super::pitch::{THREADS, copy_rows};
use super::{Schedule, bf16_thin, bf16_tiles};
use crate::choice::{self, Tiling};
use crate::parts;
use crate::sgemm::Sizes;

/// TMA takes rows that start on multiples of 16 bytes.
const RUN: usize = 8;
/// TMA's positions are `i32`, and the last tile hangs over the edge.
pub(crate) const MAX_SIDE: usize = (1 << 31) - 256;

pub(crate) static TILINGS: [Tiling; 26] = [
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 224, 1.0, 1.0),
    Tiling::new(128, 192, 1.0, 1.0),
    Tiling::new(128, 160, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 96, 1.0, 1.0),
    Tiling::new(128, 64, 1.0, 1.0),
    Tiling::new(192, 192, 1.0, 1.0),
    Tiling::new(64, 128, 1.0, 1.0),
    Tiling::new(64, 96, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(64, 32, 1.0, 1.0),
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 192, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(64, 128, 1.0, 1.0),
    Tiling::new(64, 96, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(8, 64, 1.0, 1.0),
    Tiling::new(16, 64, 1.0, 1.0),
    Tiling::new(16, 64, 1.0, 1.0),
    Tiling::new(32, 64, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(128, 64, 1.0, 1.0),
    Tiling::new(128, 256, 1.0, 1.0),
];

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
    Sizes { m, n, k }: Sizes,
) -> Result<(), Error> {
    let (most, width) = (a.device().multiprocessors(), n.next_multiple_of(RUN));
    let (tiling, count) = choice::quickest(&TILINGS, [m, width, k.div_ceil(64)], most);
    let strides = [k.next_multiple_of(RUN), 1];
    // A descriptor's type has the tile's size, so each launch makes its own.
    macro_rules! tiles {
        ($($size:literal),*) => {{
            let pair = tiling.cols / [$($size),*][4];
            let schedule = Schedule::new([m, width, k], (pair * tiling.rows, tiling.cols)).split(count);
            let a = TmaDescriptor::strided(a, [m, k], strides)?;
            let b = TmaDescriptor::strided(b, [n, k], strides)?;
            parts::add_after(queue, schedule.parts as usize, c, |c, parts| {
                let (blocks, mut c) = (pair * schedule.clusters(most / pair), TmaDescriptor::new(c, [m, width])?);
                bf16_tiles::launch::<$($size),*>(queue, blocks, &a, &b, &mut c, parts, 1, schedule)
            })
        }};
    }
    macro_rules! thin {
        ($($size:literal),*) => {{
            let schedule = Schedule::new([width, m, k.div_ceil(2)], (64, tiling.rows)).split(count);
            let a = TmaDescriptor::strided(a, [m, k], strides)?;
            let b = TmaDescriptor::strided(b, [n, k], strides)?;
            parts::add_after(queue, schedule.parts as usize, c, |c, parts| {
                bf16_thin::launch::<$($size),*>(queue, schedule.waves(1), &a, &b, c, parts, 1, schedule)
            })
        }};
    }
    match TILINGS.iter().position(|it| core::ptr::eq(it, tiling)).unwrap() {
        0 => tiles!(128, 256, 4, 8, 256, 8),
        1 => tiles!(128, 224, 4, 8, 224, 8),
        2 => tiles!(128, 192, 5, 8, 192, 8),
        3 => tiles!(128, 160, 5, 8, 160, 8),
        4 => tiles!(128, 128, 6, 8, 128, 8),
        5 => tiles!(128, 96, 7, 8, 96, 8),
        6 => tiles!(128, 64, 8, 8, 64, 8),
        7 => tiles!(192, 192, 4, 12, 192, 12),
        8 => tiles!(64, 128, 8, 4, 128, 4),
        9 => tiles!(64, 96, 10, 4, 96, 4),
        10 => tiles!(64, 64, 12, 4, 64, 4),
        11 => tiles!(64, 32, 16, 4, 32, 4),
        12 => tiles!(128, 256, 4, 8, 128, 16),
        13 => tiles!(128, 192, 5, 8, 96, 16),
        14 => tiles!(128, 128, 6, 8, 64, 16),
        15 => tiles!(64, 128, 8, 4, 64, 8),
        16 => tiles!(64, 96, 10, 4, 48, 8),
        17 => tiles!(64, 64, 12, 4, 32, 8),
        18 => thin!(8, 5),
        19 => thin!(16, 5),
        20 => thin!(16, 10),
        21 => thin!(32, 4),
        22 => thin!(64, 3),
        23 => thin!(64, 6),
        24 => thin!(128, 4),
        _ => {
            let schedule = Schedule::new([m, width, k], (256, tiling.cols));
            let a = TmaDescriptor::strided(a, [m, k], strides)?;
            let b = TmaDescriptor::strided(b, [n, k], strides)?;
            let launch = super::bf16_gemm_tiles::launch::<128, 256, 4, 4>;
            launch(queue, 2 * schedule.clusters(most / 2), &a, &b, &mut TmaDescriptor::new(c, [m, width])?, 1, schedule)
        }
    }
}

//! The host's side.

use cuda_device::bf16;
use cuda_device::host::{BufferSlice, Error, Output, Queue};
use cuda_device::mma::e4m3;
use cuda_device::tma::TmaDescriptor;

use super::{fp8_thin, fp8_tiles};
use crate::bf16_gemm::MAX_SIDE;
use crate::choice::{self, Tiling};
use crate::parts;
use crate::schedule::Schedule;
use crate::sgemm::Sizes;

pub(crate) static TILINGS: [Tiling; 20] = [
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(192, 128, 1.0, 1.0),
    Tiling::new(192, 128, 1.0, 1.0),
    Tiling::new(128, 64, 1.0, 1.0),
    Tiling::new(64, 128, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(8, 64, 1.0, 1.0),
    Tiling::new(16, 64, 1.0, 1.0),
    Tiling::new(32, 64, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
];

/// A row-major matrix of FP8, in which each block stands for its values times a scale of its own.
#[derive(Clone, Copy, Debug)]
pub struct Scaled<'a> {
    /// The elements.
    pub values: BufferSlice<'a, e4m3>,
    /// A row-major matrix with one number for each block. A block at an edge may be cut short.
    pub scales: BufferSlice<'a, f32>,
}

/// Sets `c` to `a` times the transpose of `b`, on a GPU of compute capability 9.0.
///
/// `a` is `m` by `k` in blocks of 1 by 128, `b` is `n` by `k` in blocks of 128 by 128, and `c` is `m` by `n`.
/// The same inputs always give the same bits on one model of GPU.
///
/// # Errors
///
/// If a row of a matrix does not start on a multiple of 16 bytes, so `k` is a multiple of 16 and `n` of 8.
/// Or if the launch is refused.
///
/// # Panics
///
/// If a buffer's length does not match the sizes, or a size is above 2^31 - 256.
pub fn fp8_gemm(
    queue: &impl Queue,
    a: Scaled<'_>,
    b: Scaled<'_>,
    mut c: impl Output<bf16>,
    sizes: Sizes,
) -> Result<(), Error> {
    let (mut c, Sizes { m, n, k }) = (c.as_mut_slice(), sizes);
    assert!(
        m.max(n).max(k) <= MAX_SIDE,
        "a size must be at most {MAX_SIDE}, found {sizes:?}"
    );
    let steps = k.div_ceil(128);
    assert_eq!(
        [
            a.values.len(),
            a.scales.len(),
            b.values.len(),
            b.scales.len(),
            c.len()
        ],
        [m * k, m * steps, n * k, n.div_ceil(128) * steps, m * n],
        "the lengths of `a`, its scales, `b`, its scales and `c` must match {sizes:?}"
    );
    if c.is_empty() || k == 0 {
        return c.zero(queue);
    }
    let most = queue.device().multiprocessors();
    let (tiling, count) = choice::quickest(&TILINGS, [m, n, steps], most);
    let (of_a, of_b) = (a.scales, b.scales);
    // A descriptor's type has the tile's size, so each launch makes its own.
    macro_rules! tiles {
        ($($size:literal),*) => {{
            let pair = tiling.cols / [$($size),*][6];
            let schedule = Schedule::new([m, n, 64 * steps], (pair * tiling.rows, tiling.cols)).split(count);
            let a = TmaDescriptor::new(a.values, [m, k])?;
            let b = TmaDescriptor::new(b.values, [n, k])?;
            parts::add_after(queue, schedule.parts as usize, c, |c, parts| {
                let (blocks, mut c) = (pair * schedule.clusters(most / pair), TmaDescriptor::new(c, [m, n])?);
                let launch = fp8_tiles::launch::<$($size),*>;
                launch(queue, blocks, &a, of_a, &b, of_b, &mut c, parts, 1, schedule)
            })
        }};
    }
    macro_rules! thin {
        ($($size:literal),*) => {{
            let schedule = Schedule::new([n, m, 64 * steps], (64, tiling.rows)).split(count);
            let a = TmaDescriptor::new(a.values, [m, k])?;
            let b = TmaDescriptor::new(b.values, [n, k])?;
            parts::add_after(queue, schedule.parts as usize, c, |c, parts| {
                let launch = fp8_thin::launch::<$($size),*>;
                launch(queue, schedule.waves(1), &a, of_a, &b, of_b, c, parts, 1, schedule)
            })
        }};
    }
    match TILINGS.iter().position(|it| core::ptr::eq(it, tiling)).unwrap() {
        0 => tiles!(128, 256, 128, 4, 8, 0, 256, 8),
        1 => tiles!(128, 256, 128, 4, 8, 1, 256, 8),
        2 => tiles!(128, 128, 128, 6, 8, 0, 128, 8),
        3 => tiles!(128, 128, 128, 6, 8, 1, 128, 8),
        4 => tiles!(128, 128, 128, 6, 8, 2, 128, 8),
        5 => tiles!(128, 128, 128, 6, 8, 3, 128, 8),
        6 => tiles!(192, 128, 128, 5, 12, 0, 128, 12),
        7 => tiles!(192, 128, 128, 5, 12, 1, 128, 12),
        8 => tiles!(128, 64, 64, 8, 8, 0, 64, 8),
        9 => tiles!(64, 128, 128, 8, 4, 2, 128, 4),
        10 => tiles!(64, 64, 64, 12, 4, 0, 64, 4),
        11 => tiles!(64, 64, 64, 12, 4, 2, 64, 4),
        12 => tiles!(128, 256, 128, 4, 8, 0, 128, 16),
        13 => tiles!(128, 256, 128, 4, 8, 1, 128, 16),
        14 => tiles!(128, 128, 128, 6, 8, 1, 64, 16),
        15 => tiles!(128, 128, 128, 6, 8, 2, 64, 16),
        16 => thin!(8, 10),
        17 => thin!(16, 10),
        18 => thin!(32, 8),
        19 => thin!(64, 6),
        _ => unreachable!(),
    }
}

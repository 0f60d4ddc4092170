//! The host's side.

use cuda_device::bf16;
use cuda_device::host::{BufferSlice, BufferSliceMut, Error, Output, Queue};
use cuda_device::mma::e4m3;
use cuda_device::tma::TmaDescriptor;

use super::{fp8_thin, fp8_tiles};
use crate::bf16_gemm::{MAX_SIDE, Strip};
use crate::choice::{Cluster, Product, Tiling, row_time};
use crate::parts;
use crate::schedule::Schedule;
use crate::sgemm::Sizes;

/// Takes `a`, `b` and `c`, their sizes, and the parts of each sum.
type Launch =
    fn(&dyn Queue, [Scaled<'_>; 2], BufferSliceMut<'_, bf16>, Sizes, usize) -> Result<(), Error>;

// A descriptor's type has the tile's size, so each launch makes its own.
macro_rules! tiles {
    ($rows:literal by $cols:literal, $stages:literal stages, cluster $pair:literal, $times:expr) => {
        Tiling {
            tile: [$rows, $cols],
            cluster: Cluster::Column($pair),
            times: $times,
            launch: |queue, [a, b], c, Sizes { m, n, k }, count| {
                // Wider strips are quicker, where they fit beside the stages and divide the tile.
                const STRIP: usize = if $cols % 64 == 0 && $cols != 192 {
                    64
                } else {
                    32
                };
                let (of_a, of_b, most) = (a.scales, b.scales, queue.device().multiprocessors());
                let schedule = Schedule::new([m, n, k / 2], ($pair * $rows, $cols)).split(count);
                let a = TmaDescriptor::new(a.values, [m, k])?;
                let b = TmaDescriptor::new(b.values, [n, k])?;
                parts::add_after(&queue, schedule.parts as usize, c, |c, parts| {
                    let blocks = $pair * schedule.clusters(most / $pair);
                    let mut c = TmaDescriptor::new(c, [m, n])?;
                    fp8_tiles::launch::<
                        $rows,
                        $cols,
                        { if $cols == 256 { 128 } else { $cols } },
                        { if $cols == 256 { 2 } else { 1 } },
                        $stages,
                        { $rows / 16 },
                        { $cols / $pair },
                        { $pair * $rows / 16 },
                        STRIP,
                        { STRIP.ilog2() as usize - 3 },
                    >(
                        &queue, blocks, &a, of_a, &b, of_b, &mut c, parts, 1, schedule,
                    )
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
                let (of_a, of_b, slabs) = (a.scales, b.scales, k.div_ceil(128) as u32);
                let schedule = Schedule::new([n, m, k / 4], (64, $rows)).split($blocks * count);
                let (copies, blocks) = schedule.copies_and_blocks($blocks);
                let a = TmaDescriptor::new(a.values, [m, k])?;
                let b = TmaDescriptor::new(b.values, [n, k])?;
                parts::add_after(&queue, copies, c, |c, parts| {
                    let launch = fp8_thin::launch::<$rows, $stages, $blocks>;
                    launch(
                        &queue, blocks, &a, of_a, &b, of_b, c, parts, 1, schedule, slabs,
                    )
                })
            },
        }
    };
}

pub(crate) static TILINGS: [Tiling<Launch>; 17] = [
    tiles!(128 by 256, 4 stages, cluster 2, [738.0, 793.0, 1710.0]),
    tiles!(128 by 256, 4 stages, cluster 1, [722.0, 743.0, 1690.0]),
    tiles!(128 by 192, 5 stages, cluster 2, [581.0, 619.0, 1230.0]),
    tiles!(128 by 192, 5 stages, cluster 1, [601.0, 601.0, 988.0]),
    tiles!(128 by 160, 5 stages, cluster 1, [481.0, 481.0, 1030.0]),
    tiles!(128 by 128, 6 stages, cluster 2, [388.0, 407.0, 939.0]),
    tiles!(128 by 128, 6 stages, cluster 1, [400.0, 411.0, 661.0]),
    tiles!(128 by 96, 7 stages, cluster 1, [337.0, 337.0, 874.0]),
    tiles!(64 by 128, 8 stages, cluster 1, [275.0, 280.0, 421.0]),
    tiles!(64 by 96, 10 stages, cluster 1, [243.0, 243.0, 491.0]),
    tiles!(64 by 64, 12 stages, cluster 1, [196.0, 209.0, 617.0]),
    thin!(32 rows, 4 stages, cluster 1, [137.0, 143.0, 217.0]),
    thin!(16 rows, 5 stages, cluster 1, [96.0, 110.0, 205.0]),
    thin!(16 rows, 3 stages, cluster 1, [79.0, 110.0, 205.0]),
    thin!(16 rows, 5 stages, cluster 2, [148.0, 150.0, 891.0]),
    thin!(8 rows, 5 stages, cluster 1, [81.0, 96.0, 158.0]),
    thin!(8 rows, 5 stages, cluster 2, [110.0, 149.0, 844.0]),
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
/// Or if a launch is refused, or there is no room for the parts of a split sum.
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
    // The thin kernel would take any `c`, but what is refused must not depend on the choice of tiles.
    TmaDescriptor::<Strip, _>::new(c.slice_mut(..), [m, n])?;
    let product = Product {
        result: [m, n],
        steps,
        row_time: row_time(k),
        multiprocessors: queue.device().multiprocessors(),
    };
    let (tiling, count) = product.quickest(&TILINGS);
    (tiling.launch)(queue, [a, b], c, sizes, count)
}

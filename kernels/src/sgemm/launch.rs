//! The host's side.

use cuda_device::host::{BufferSlice, BufferSliceMut, Error, Input, Output, Queue};

use super::narrow::{BLOCK_ROWS, sgemm_narrow};
use super::{Sizes, sgemm_tiles};
use crate::choice::{Cluster, Product, Tiling};
use crate::{parts, tiling};

/// Takes the tiles and the parts of each sum, `a`, `b` and `c`, their sizes, and whether all rows are aligned.
type Launch = fn(
    &dyn Queue,
    (usize, usize),
    [BufferSlice<'_, f32>; 2],
    BufferSliceMut<'_, f32>,
    Sizes,
    bool,
) -> Result<(), Error>;

macro_rules! tiles {
    ($rows:literal by $cols:literal by $depth:literal, each $down:literal by $across:literal, $times:expr) => {
        tiles!($rows by $cols by $depth, each $down by $across, $times, 4)
    };
    ($rows:literal by $cols:literal by $depth:literal, each $down:literal by $across:literal, $times:expr, $least:literal) => {
        Tiling {
            tile: [$rows, $cols],
            cluster: Cluster::Column(1),
            times: $times,
            launch: |queue, grid, [a, b], c, sizes, is_aligned| {
                let launch = match is_aligned {
                    true => sgemm_tiles::launch::<$rows, $cols, $depth, $down, $across, 16>,
                    false => sgemm_tiles::launch::<$rows, $cols, $depth, $down, $across, $least>,
                };
                launch(&queue, grid, a, b, c, sizes)
            },
        }
    };
}

macro_rules! narrow {
    ($cols:literal columns, $times:expr) => {
        Tiling {
            tile: [BLOCK_ROWS, $cols],
            cluster: Cluster::Column(1),
            times: $times,
            launch: |queue, grid, [a, b], c, sizes, _| {
                sgemm_narrow::launch::<$cols>(&queue, grid, a, b, c, sizes)
            },
        }
    };
}

/// These take only aligned rows. On others, smaller tiles are as quick.
static LARGE: [Tiling<Launch>; 2] = [
    tiles!(128 by 256 by 8, each 8 by 16, [5250.0, 5250.0, 6000.0], 16),
    tiles!(128 by 128 by 8, each 8 by 16, [2950.0, 3300.0, 1200.0], 16),
];

static TILINGS: [Tiling<Launch>; 8] = [
    tiles!(64 by 128 by 8, each 8 by 8, [1490.0, 1950.0, 440.0]),
    tiles!(64 by 64 by 16, each 4 by 8, [843.0, 1200.0, 500.0]),
    tiles!(128 by 32 by 16, each 8 by 4, [950.0, 2200.0, 320.0]),
    tiles!(32 by 64 by 16, each 4 by 4, [495.0, 750.0, 450.0]),
    tiles!(32 by 32 by 32, each 4 by 4, [292.0, 950.0, 240.0]),
    tiles!(128 by 16 by 16, each 4 by 4, [750.0, 950.0, 300.0]),
    tiles!(16 by 128 by 16, each 4 by 4, [560.0, 1700.0, 300.0]),
    tiles!(8 by 128 by 16, each 4 by 4, [410.0, 3200.0, 50.0]),
];

/// These take only a result that is no wider than their tile.
static NARROW: [Tiling<Launch>; 2] = [
    narrow!(1 columns, [60.0, 200.0, 50.0]),
    narrow!(4 columns, [70.0, 220.0, 60.0]),
];

/// Writes the product of the row-major matrices `a` and `b` to `c`. The same inputs always give the same bits
/// on one model of GPU.
///
/// # Errors
///
/// If a launch fails, or there is no room for the parts of a split sum. A buffer that is too short is a fault
/// of the kernel.
pub fn sgemm(
    queue: &impl Queue,
    a: impl Input<f32>,
    b: impl Input<f32>,
    mut c: impl Output<f32>,
    sizes: Sizes,
) -> Result<(), Error> {
    let (a, b, mut c, Sizes { m, n, k }) = (a.as_slice(), b.as_slice(), c.as_mut_slice(), sizes);
    let is_aligned = tiling::rows_are_aligned(&a, k)
        && tiling::rows_are_aligned(&b, n)
        && tiling::rows_are_aligned(&c, n);
    let product = Product {
        result: [m, n],
        steps: k.div_ceil(32),
        row_time: 0.0,
        multiprocessors: queue.device().multiprocessors(),
    };
    let large = LARGE.iter().filter(|_| is_aligned);
    let narrow = NARROW.iter().filter(|it| n <= it.tile[1]);
    let (tiling, count) = product.quickest(large.chain(&TILINGS).chain(narrow));
    let [rows, cols] = tiling.tile;
    let tiles = m.div_ceil(rows).saturating_mul(n.div_ceil(cols));
    let multiply = |c: BufferSliceMut<'_, f32>, count: usize| {
        (tiling.launch)(queue, (tiles, count), [a, b], c, sizes, is_aligned)
    };
    if count == 1 || c.len() < m.saturating_mul(n) {
        return multiply(c, 1);
    }
    parts::add_after(queue, count, c.slice_mut(..m * n), |_, parts| {
        multiply(parts.slice_mut(..), count)
    })
}

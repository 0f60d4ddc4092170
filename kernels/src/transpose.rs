//! Matrix transpose at the speed of a copy.
//!
//! Global memory is fast only in long runs, and a transpose turns rows into columns. So a block reads a
//! square tile by rows, turns it in shared memory, and writes it by rows. Each thread moves 4 by 4
//! elements, which makes every access 16 bytes wide.

use core::array;

#[host]
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::tiling;

/// The side of a tile.
const SIDE: usize = 64;

/// Transposes one tile a block. Every row of both matrices starts on a multiple of `ALIGN`.
#[kernel(block = SIDE * SIDE / 16, min_blocks = 8, instances(<16>, <4>))]
pub fn transpose_tiles<const ALIGN: usize>(
    input: &[f32],
    out: GlobalSlice<f32>,
    rows: usize,
    cols: usize,
) {
    // Neighbouring threads store to every fourth row. The swizzle gives those rows different banks.
    static TILE: SharedTile<f32, SIDE, SIDE, Swizzle<3, 2, 6>> = SharedTile::UNINIT;

    let input = input.cells().matrix(rows, cols).aligned::<ALIGN>();
    let out = out.matrix(cols, rows).aligned::<ALIGN>();
    // Blocks follow the output's rows, because scattered writes cost more than scattered reads.
    let (col, row) = tiling::tile_origin(rows, (SIDE, SIDE));
    let (y, x) = (thread::rank() / 16 * 4, thread::rank() % 16 * 4);

    let square: [[f32; 4]; 4] = match input.tile::<SIDE, SIDE>(row, col) {
        Some(whole) => array::from_fn(|i| whole.load_array(y + i, x)),
        None => array::from_fn(|i| {
            array::from_fn(|j| input.try_load(row + y + i, col + x + j).unwrap_or(0.0))
        }),
    };
    for j in 0..4 {
        TILE.store_array(x + j, y, square.map(|quad| quad[j]));
    }
    block::sync();
    TILE.block_copy_to_masked(out, col, row);
}

/// The threads of [`transpose_cuts`].
const THREADS: usize = 256;

/// Divides numbers below 2^14 with one multiplication.
#[derive(Clone, Copy, Debug, Param)]
pub struct Divisor {
    value: u32,
    inverse: u32,
    shift: u32,
}

impl Divisor {
    #[host]
    pub fn new(value: usize) -> Self {
        let (value, shift) = (value as u32, 14 + value.next_power_of_two().ilog2());
        let inverse = (1_u32 << shift).div_ceil(value);
        Self { value, inverse, shift }
    }

    fn divide(self, number: u32) -> u32 {
        (number * self.inverse) >> self.shift
    }
}

/// The tiles of a matrix that is thin, or whose rows are not aligned.
#[derive(Clone, Copy, Debug, Param)]
pub struct Cut {
    pub height: Divisor,
    pub width: Divisor,
    /// One less than a power of two, which divides the height. Each column of a tile starts up to so many rows
    /// early, on a multiple of that power in the output.
    pub lead: u32,
    /// The tiles in a column.
    pub down: u32,
}

/// Transposes one tile a block, by single elements. Neighbouring threads take neighbours in memory both ways.
///
/// Arithmetic on indices could easily set the time, so they have 32 bits.
#[kernel(block = THREADS, min_blocks = BLOCKS, instances(<9, 2600, 8>, <18, 5200, 5>, <18, 5200, 4>, <12, 3500, 6>))]
pub fn transpose_cuts<const LOADS: usize, const CELLS: usize, const BLOCKS: usize>(input: &[f32], out: GlobalSlice<f32>, [rows, cols]: [u32; 2], cut: Cut) {
    let tile = shared!(SharedArray<f32, CELLS>);
    let (height, width, lead) = (cut.height.value, cut.width.value, cut.lead);
    let last = rows * cols - 1;
    let (input, out) = (&input[..=last as usize], out.slice(..=last as usize));
    let index = block::idx().x as u32;
    let (row, col) = (index % cut.down * height, index / cut.down * width);
    // An odd pitch gives the rows different banks. The narrowest have few conflicts without.
    let pitch = width | u32::from(width >= 8);
    let number = |turn: usize| (turn * THREADS + thread::rank()) as u32;
    let cell = |index: u32| index.min(CELLS as u32 - 1) as usize;

    // A load outside the matrix takes some other element, which is never stored.
    let start = row.wrapping_sub(lead).wrapping_mul(cols).wrapping_add(col);
    let mut values = [0.0; LOADS];
    for (turn, value) in values.iter_mut().enumerate() {
        let skipped = cut.width.divide(number(turn)).wrapping_mul(cols - width);
        *value = input[start.wrapping_add(number(turn)).wrapping_add(skipped).min(last) as usize];
    }
    // Only a vote that needs every value keeps `ptxas` from putting off most loads until the first have landed.
    if BLOCKS != 4 { let _ = block::sync_or(values.iter().fold(0, |all, it| all | it.to_bits()) == 0); }
    for (turn, value) in values.into_iter().enumerate() {
        let padding = cut.width.divide(number(turn)) * (pitch - width);
        tile.store(cell(number(turn) + padding), value);
    }
    block::sync();

    let inside = width.min(cols - col);
    for turn in 0..LOADS {
        let x = cut.height.divide(number(turn));
        let line = (col + x).wrapping_mul(rows);
        let y = (number(turn) - x * height).wrapping_sub(line & lead);
        let at = row.wrapping_add(y);
        let counts = (x < inside) & (at < rows);
        let value = tile.load(cell(if counts { y.wrapping_add(lead) * pitch + x } else { 0 }));
        if counts {
            out.store(line.wrapping_add(at).min(last) as usize, value);
        }
    }
}

/// Writes the transpose of the row-major `rows` by `cols` matrix `input` to `out`.
///
/// # Errors
///
/// If the launch fails. A buffer that is too short is a fault of the kernel.
#[host]
pub fn transpose(
    queue: &impl Queue,
    input: impl Input<f32>,
    out: impl Output<f32>,
    rows: usize,
    cols: usize,
) -> Result<(), Error> {
    let blocks = rows.div_ceil(SIDE).saturating_mul(cols.div_ceil(SIDE));
    if tiling::rows_are_aligned(&input, cols) && tiling::rows_are_aligned(&out, rows) {
        transpose_tiles::launch::<16>(queue, blocks, input, out, rows, cols)
    } else {
        transpose_tiles::launch::<4>(queue, blocks, input, out, rows, cols)
    }
}

//! Matrix transpose at the speed of a copy.
//!
//! Global memory is fast only in long runs, and a transpose turns rows into columns. So a block reads a
//! square tile by rows, turns it in shared memory, and writes it by rows. Each thread moves 4 by 4
//! elements, which makes every access 16 bytes wide.

mod cuts;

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
    let is_aligned = tiling::rows_are_aligned(&input, cols) && tiling::rows_are_aligned(&out, rows);
    let blocks = rows.div_ceil(SIDE).saturating_mul(cols.div_ceil(SIDE));
    let len = rows.saturating_mul(cols);
    // Square tiles of a thin matrix would be largely empty.
    let is_filled = blocks.saturating_mul(SIDE * SIDE / 4 * 3) <= len;
    if !(is_aligned && is_filled) && (1..=cuts::MOST_ELEMENTS).contains(&len) {
        cuts::transpose(queue, input, out, rows, cols)
    } else if is_aligned {
        transpose_tiles::launch::<16>(queue, blocks, input, out, rows, cols)
    } else {
        transpose_tiles::launch::<4>(queue, blocks, input, out, rows, cols)
    }
}

//! Cutting a matrix into one tile a block, with ragged edges.

use cuda_device::cells::Global;
use cuda_device::matrix::Matrix;
use cuda_device::prelude::*;

/// The first row and column of this block's tile, in a matrix of `cols` columns.
///
/// The grid has one axis, because the others end at 65,535 blocks. Its indices fit in 32 bits, where
/// division is several times quicker.
pub(crate) fn tile_origin(cols: usize, (tile_rows, tile_cols): (usize, usize)) -> (usize, usize) {
    let (index, across) = (
        block::idx().x as u32,
        cols.div_ceil(tile_cols).max(1) as u32,
    );
    (
        (index / across) as usize * tile_rows,
        (index % across) as usize * tile_cols,
    )
}

/// Stores those of four elements of a row that lie inside.
pub(crate) fn store_masked<const ALIGN: usize>(
    matrix: Matrix<Global, f32, ALIGN>,
    row: usize,
    col: usize,
    quad: [f32; 4],
) {
    for (j, value) in quad.into_iter().enumerate() {
        matrix.try_store(row, col + j, value);
    }
}

/// Whether each row of a matrix with `cols` columns starts on a multiple of 16 bytes.
#[host]
pub(crate) fn rows_are_aligned(matrix: &impl cuda_device::host::Input<f32>, cols: usize) -> bool {
    cols.is_multiple_of(4) && matrix.as_slice().is_aligned_to(16)
}

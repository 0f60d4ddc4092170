//! The transpose of a matrix that is thin, or whose rows are not aligned, in tiles that are cut to suit it.

#[host]
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

const THREADS: usize = 256;
/// The elements that a thread moves, and those of a tile with its padding.
const LOADS: usize = 12;
const CELLS: usize = 3500;
/// No index of 32 bits overflows in a matrix of up to so many.
#[host]
pub(super) const MOST_ELEMENTS: usize = 1 << 31;

/// Divides numbers below 2^14 with one multiplication.
#[derive(Clone, Copy, Debug, Param)]
struct Divisor {
    value: u32,
    inverse: u32,
    shift: u32,
}

impl Divisor {
    #[host]
    fn new(value: usize) -> Self {
        let (value, shift) = (value as u32, 14 + value.next_power_of_two().ilog2());
        let inverse = (1_u32 << shift).div_ceil(value);
        Self {
            value,
            inverse,
            shift,
        }
    }

    fn divide(self, number: u32) -> u32 {
        (number * self.inverse) >> self.shift
    }
}

/// The tiles of a matrix.
#[derive(Clone, Copy, Debug, Param)]
struct Cut {
    height: Divisor,
    width: Divisor,
    /// One less than a power of two, which divides the height. Each column of a tile starts up to so many rows
    /// early, on a multiple of that power in the output.
    lead: u32,
    /// The tiles in a column.
    down: u32,
}

/// An odd pitch gives a tile's rows different banks. The narrowest have few conflicts without.
fn pitch(width: u32) -> u32 {
    width | u32::from(width >= 8)
}

/// Transposes one tile a block, by single elements. Neighbouring threads take neighbours in memory both ways.
///
/// Arithmetic on indices could easily set the time, so they have 32 bits.
#[kernel(block = THREADS, min_blocks = 6)]
fn transpose_cuts(input: &[f32], out: GlobalSlice<f32>, [rows, cols]: [u32; 2], cut: Cut) {
    let tile = shared!(SharedArray<f32, CELLS>);
    let (height, width, lead) = (cut.height.value, cut.width.value, cut.lead);
    let last = rows * cols - 1;
    let (input, out) = (&input[..=last as usize], out.slice(..=last as usize));
    let index = block::idx().x as u32;
    let (row, col) = (index % cut.down * height, index / cut.down * width);
    let pitch = pitch(width);
    let number = |turn: usize| (turn * THREADS + thread::rank()) as u32;
    let cell = |index: u32| index.min(CELLS as u32 - 1) as usize;

    // A load outside the matrix takes some other element, which is never stored.
    let start = row.wrapping_sub(lead).wrapping_mul(cols).wrapping_add(col);
    let mut values = [0.0; LOADS];
    for (turn, value) in values.iter_mut().enumerate() {
        let skipped = cut.width.divide(number(turn)).wrapping_mul(cols - width);
        *value = input[start
            .wrapping_add(number(turn))
            .wrapping_add(skipped)
            .min(last) as usize];
    }
    // Only a vote that needs every value keeps `ptxas` from putting off most loads until the first have landed.
    let _ = block::sync_or(values.iter().fold(0, |all, it| all | it.to_bits()) == 0);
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
        let value = tile.load(cell(if counts {
            y.wrapping_add(lead) * pitch + x
        } else {
            0
        }));
        if counts {
            out.store(line.wrapping_add(at).min(last) as usize, value);
        }
    }
}

/// As [`transpose`](super::transpose), for 1 to [`MOST_ELEMENTS`].
#[host]
pub(super) fn transpose(
    queue: &impl Queue,
    input: impl Input<f32>,
    out: impl Output<f32>,
    rows: usize,
    cols: usize,
) -> Result<(), Error> {
    let (height, width, lead) = if rows <= cols.min(THREADS * LOADS / 24) {
        let width = (THREADS * LOADS / rows).min(CELLS / rows - 1);
        (rows, width / 8 * 8, 0)
    } else {
        let width = if cols <= 96 {
            cols
        } else {
            cols.div_ceil(cols.div_ceil(64))
        };
        let lead = if rows.is_multiple_of(8) { 0 } else { 7 };
        let height = (THREADS * LOADS / width).min(CELLS / pitch(width as u32) as usize) - lead;
        (height / 8 * 8, width, lead)
    };
    let width = width.min(cols);
    let down = (rows + lead).div_ceil(height);
    let cut = Cut {
        height: Divisor::new(height),
        width: Divisor::new(width),
        lead: lead as u32,
        down: down as u32,
    };
    let (blocks, sides) = (down * cols.div_ceil(width), [rows as u32, cols as u32]);
    transpose_cuts::launch(queue, blocks, input, out, sides, cut)
}

//! The host's side.

use cuda_device::host::{BufferSliceMut, Error, Input, Output, Queue};

use super::{Sizes, sgemm_tiles};
use crate::choice::{self, Tiling};
use crate::{parts, tiling};

pub(crate) static TILINGS: [Tiling; 17] = [
    Tiling::new(128, 256, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(128, 128, 1.0, 1.0),
    Tiling::new(64, 128, 1.0, 1.0),
    Tiling::new(64, 128, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(32, 128, 1.0, 1.0),
    Tiling::new(32, 64, 1.0, 1.0),
    Tiling::new(128, 32, 1.0, 1.0),
    Tiling::new(128, 16, 1.0, 1.0),
    Tiling::new(32, 32, 1.0, 1.0),
    Tiling::new(16, 128, 1.0, 1.0),
    Tiling::new(8, 128, 1.0, 1.0),
    Tiling::new(64, 64, 1.0, 1.0),
    Tiling::new(128, 8, 1.0, 1.0),
    Tiling::new(16, 1, 1.0, 1.0),
    Tiling::new(16, 4, 1.0, 1.0),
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
    let most = queue.device().multiprocessors();
    let (tiling, count) = choice::quickest(&TILINGS, [m, n, k.div_ceil(32)], most);
    let tiles = m.div_ceil(tiling.rows).saturating_mul(n.div_ceil(tiling.cols));
    let multiply = |c: BufferSliceMut<'_, f32>, count: usize| {
        macro_rules! launch {
            ($($size:literal),*) => {
                match is_aligned {
                    true => sgemm_tiles::launch::<$($size,)* 16>(queue, (tiles, count), a, b, c, sizes),
                    false => sgemm_tiles::launch::<$($size,)* 4>(queue, (tiles, count), a, b, c, sizes),
                }
            };
        }
        match TILINGS.iter().position(|it| core::ptr::eq(it, tiling)).unwrap() {
            0 => launch!(128, 256, 8, 8, 16),
            1 => launch!(128, 128, 8, 8, 16),
            2 => launch!(128, 128, 8, 8, 8),
            3 => launch!(64, 128, 8, 8, 8),
            4 => launch!(64, 128, 16, 8, 8),
            5 => launch!(64, 64, 16, 4, 8),
            6 => launch!(32, 128, 16, 4, 8),
            7 => launch!(32, 64, 16, 4, 4),
            8 => launch!(128, 32, 16, 8, 4),
            9 => launch!(128, 16, 16, 4, 4),
            10 => launch!(32, 32, 32, 4, 4),
            11 => launch!(16, 128, 16, 4, 4),
            12 => launch!(8, 128, 16, 4, 4),
            13 => launch!(64, 64, 8, 8, 8),
            14 => launch!(128, 8, 16, 4, 4),
            15 => super::narrow::sgemm_narrow::launch::<1>(queue, (m.div_ceil(16), count), a, b, c, sizes),
            _ => super::narrow::sgemm_narrow::launch::<4>(queue, (m.div_ceil(16), count), a, b, c, sizes),
        }
    };
    if count == 1 || c.len() < m.saturating_mul(n) {
        return multiply(c, 1);
    }
    parts::add_after(queue, count, c.slice_mut(..m * n), |_, parts| {
        multiply(parts.slice_mut(..), count)
    })
}

//! The inclusive prefix sum of `u32`s, in one pass and at the speed of a copy: a front of
//! [`cuda_device_algorithms::inclusive_scan`].

use cuda_device::host::{BufferSlice, BufferSliceMut, Error, Input, Output, Queue};

pub use crate::former::scan_tiles;
pub use crate::scratch::Scratch;

/// The elements of a block.
pub const TILE: usize = 8192;

/// Writes to each element of `out` the wrapping sum of `input` up to and with that index.
///
/// It is fastest if both start on a multiple of 16 bytes.
///
/// # Errors
///
/// If memory runs out, or the launch fails.
///
/// # Panics
///
/// If the lengths differ.
#[track_caller]
pub fn scan(
    queue: &impl Queue,
    input: impl Input<u32>,
    mut out: impl Output<u32>,
    _: &mut Scratch,
) -> Result<(), Error> {
    let (len, out_len) = (input.as_slice().len(), out.as_slice().len());
    assert!(
        len == out_len,
        "a scan of {len} elements needs an output of as many, found {out_len}"
    );
    submit(queue, input.as_slice(), out.as_mut_slice())
}

/// The build finds the kernel from here, since this function has no generic parameters.
#[track_caller]
fn submit(
    queue: &dyn Queue,
    input: BufferSlice<u32>,
    out: BufferSliceMut<u32>,
) -> Result<(), Error> {
    cuda_device_algorithms::inclusive_scan(&queue, input, out, u32::wrapping_add)
}

//! Radix sort of `u32` keys, with one read and one write of the keys for each 8-bit digit: a front of
//! [`cuda_device_algorithms::sort_copy`].

use cuda_device::host::{BufferSlice, BufferSliceMut, Device, Error, Input, Output, Queue};

pub use crate::former::{Position, count_digits, sort_by_digit};
pub use crate::scratch::Scratch;

/// Writes the keys of `input` to `out` in ascending order.
///
/// # Errors
///
/// If memory runs out, or a launch fails.
///
/// # Panics
///
/// If the lengths differ.
#[track_caller]
pub fn sort(
    queue: &impl Queue,
    input: impl Input<u32>,
    mut out: impl Output<u32>,
    _: &mut Scratch,
) -> Result<(), Error> {
    let (len, out_len) = (input.as_slice().len(), out.as_slice().len());
    assert!(
        len == out_len,
        "a sort of {len} keys needs an output of as many, found {out_len}"
    );
    submit(queue, input.as_slice(), out.as_mut_slice())
}

/// The tiles of an instance of [`sort_by_digit`]. All but [`Wide`](Self::Wide) take at most 2^31 keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    /// Tiles of 2,048 keys, which spread a short input over the GPU.
    Small,
    /// Tiles of 8,192 keys, the largest for a GPU with 64 KiB of shared memory.
    Medium,
    /// Tiles of 16,384 keys.
    Large,
    /// Tiles of 12,288 keys, with 64-bit positions.
    Wide,
}

impl Tiling {
    /// Large tiles for `len` keys, unless they would leave most of the device idle.
    pub fn choose(device: &Device, len: usize) -> Self {
        match len / device.multiprocessors() {
            _ if len > 1 << 31 => Self::Wide,
            16_384.. if device.shared_bytes_per_block() >= 84 << 10 => Self::Large,
            3_072.. => Self::Medium,
            _ => Self::Small,
        }
    }
}

/// The same as [`sort`], which chooses its tiles for itself.
///
/// # Errors
///
/// As for [`sort`].
///
/// # Panics
///
/// If the lengths differ.
#[track_caller]
pub fn sort_with(
    _: Tiling,
    queue: &impl Queue,
    input: impl Input<u32>,
    out: impl Output<u32>,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    sort(queue, input, out, scratch)
}

/// The build finds the kernels from here, since this function has no generic parameters.
#[track_caller]
fn submit(
    queue: &dyn Queue,
    input: BufferSlice<u32>,
    out: BufferSliceMut<u32>,
) -> Result<(), Error> {
    cuda_device_algorithms::sort_copy(&queue, input, out)
}

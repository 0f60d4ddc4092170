//! The 256-bin histogram of bytes, in one launch and at the speed of memory whatever their values: a front of
//! [`cuda_device_algorithms::histogram`].

use cuda_device::host::{BufferSlice, BufferSliceMut, Error, Input, Output, Queue};

pub use crate::former::{BINS, TALLY_WORDS, count_bytes};
pub use crate::scratch::Scratch;

/// Writes to `out[b]` how many bytes of `input` are `b`.
///
/// # Errors
///
/// If memory runs out, or the launch fails.
///
/// # Panics
///
/// If `out` does not have [`BINS`] elements.
#[track_caller]
pub fn histogram(
    queue: &impl Queue,
    input: impl Input<u8>,
    mut out: impl Output<u64>,
    _: &mut Scratch,
) -> Result<(), Error> {
    check_bins(out.as_slice().len());
    submit_u64(queue, input.as_slice(), out.as_mut_slice())
}

/// As [`histogram`], with counts of 32 bits.
///
/// # Errors
///
/// If memory runs out, or the launch fails.
///
/// # Panics
///
/// If `out` does not have [`BINS`] elements, or `input` has 2^32 bytes or more.
#[track_caller]
pub fn histogram_u32(
    queue: &impl Queue,
    input: impl Input<u8>,
    mut out: impl Output<u32>,
    _: &mut Scratch,
) -> Result<(), Error> {
    let len = input.as_slice().len();
    assert!(
        u32::try_from(len).is_ok(),
        "32-bit counts take fewer than 2^32 bytes, found {len}; use `histogram`"
    );
    check_bins(out.as_slice().len());
    submit_u32(queue, input.as_slice(), out.as_mut_slice())
}

#[track_caller]
fn check_bins(bins: usize) {
    assert!(
        bins == BINS,
        "a histogram needs an output of {BINS} elements, found {bins}"
    );
}

// The build finds the kernels from these two, since they have no generic parameters.

#[track_caller]
fn submit_u64(
    queue: &dyn Queue,
    input: BufferSlice<u8>,
    out: BufferSliceMut<u64>,
) -> Result<(), Error> {
    cuda_device_algorithms::histogram(&queue, input, out, usize::from)
}

#[track_caller]
fn submit_u32(
    queue: &dyn Queue,
    input: BufferSlice<u8>,
    out: BufferSliceMut<u32>,
) -> Result<(), Error> {
    cuda_device_algorithms::histogram(&queue, input, out, usize::from)
}

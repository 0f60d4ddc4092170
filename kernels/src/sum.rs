//! The sum of `f32`s, in one launch and at the speed of memory: a front of
//! [`cuda_device_algorithms::reduce_into`].
//!
//! The order of the additions depends on the length alone, so every run and every device gives the same bits.

use cuda_device::host::{BufferSlice, BufferSliceMut, Error, Input, Output, Queue};

pub use crate::former::sum_blocks;
pub use crate::scratch::Scratch;

/// Writes the sum of `input` to the one element of `out`.
///
/// # Errors
///
/// If memory runs out, or the launch fails.
///
/// # Panics
///
/// If `out` has another length.
#[track_caller]
pub fn sum(
    queue: &impl Queue,
    input: impl Input<f32>,
    mut out: impl Output<f32>,
    _: &mut Scratch,
) -> Result<(), Error> {
    let out_len = out.as_slice().len();
    assert!(
        out_len == 1,
        "a sum needs an output of 1 element, found {out_len}"
    );
    submit(queue, input.as_slice(), out.as_mut_slice())
}

/// The build finds the kernel from here, since this function has no generic parameters.
#[track_caller]
fn submit(
    queue: &dyn Queue,
    input: BufferSlice<f32>,
    out: BufferSliceMut<f32>,
) -> Result<(), Error> {
    cuda_device_algorithms::reduce_into(&queue, input, out, 0.0, core::ops::Add::add)
}

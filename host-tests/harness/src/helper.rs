//! Device code in a crate of its own, for the tests of kernels that call one.

use cuda_device::prelude::*;
use cuda_device::shared;

/// An array that a kernel may share a name with.
#[shared]
pub static SLOT: SharedArray<u32, 1> = SharedArray::UNINIT;

/// One cell for each `T`, whichever crate instantiates this.
pub fn cell_of<T: Copy + 'static>() -> &'static SharedArray<T, 1> {
    shared!(SharedArray<T, 1>)
}

/// Stores in the `u32` cell, through this crate's own instantiation.
#[inline(never)]
pub fn store_in_cell(value: u32) {
    cell_of().store(0, value);
}

/// The raw pool, at a stronger alignment than its callers ask for.
pub fn strong_pool() -> *mut u8 {
    DynamicSharedArray::<u8, 256>::get()
}

/// Rounds to half precision, through this crate's own copy of the conversion.
#[inline(never)]
pub fn narrow(value: f32) -> f16 {
    f16::from_f32(value)
}

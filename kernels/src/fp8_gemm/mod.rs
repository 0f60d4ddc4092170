//! The product of two FP8 matrices with a scale for each block, on Hopper's tensor cores.
//!
//! Blocks share out the work as those of [`crate::bf16_gemm`] do. The tensor cores keep only 14 bits of an
//! FP8 sum, so each slab of 128 columns starts from zero, and is then scaled and added in `f32`. One
//! warpgroup does that while the other multiplies. The threads fetch the scales themselves, four slabs at a time.

mod kernel;
#[cfg(not(target_os = "cuda"))]
mod launch;
mod scales;
mod thin;

use kernel::Slab;
#[cuda_device::host]
pub(crate) use kernel::fp8_tiles;
#[cfg(test)]
pub(crate) use launch::TILINGS;
#[cuda_device::host]
pub use launch::{Scaled, fp8_gemm};
#[cuda_device::host]
use thin::fp8_thin;

//! Fast kernels on the public API of `cuda-device`, each with a host function that takes any size.
#![no_std]
#![forbid(unsafe_code)]

pub mod attention;
pub mod bf16_gemm;
pub mod fp8_gemm;
pub mod histogram;
pub mod scan;
pub mod sgemm;
pub mod sort;
pub mod stencil;
pub mod sum;
pub mod transpose;

#[cfg(not(target_os = "cuda"))]
mod choice;
mod former;
mod parts;
mod schedule;
mod scratch;
mod stores;
#[cfg(test)]
mod tests;
mod tiling;

//! Attention's forward pass in `bf16` on Hopper's tensor cores: `softmax(q * transpose(k) / sqrt(d)) * v`.
//!
//! A block takes 128 queries at a time, 64 for each of two warpgroups, and walks through the keys in steps
//! of 128. The scores never leave registers. Each row keeps its largest score and its total weight so far,
//! and what has been summed is scaled down whenever that largest score grows.

mod kernel;
#[cfg(not(target_os = "cuda"))]
mod launch;

pub use kernel::{Head, Plan, Slab, attention_tiles};
#[cuda_device::host]
pub use launch::{Shape, attention};

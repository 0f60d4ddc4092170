//! Algorithms over whole buffers of a device, for any `Pod` element and any closure.
//!
//! ```
//! use cuda_device::host::{Device, Error};
//!
//! #[cuda_device::module(uses(cuda_device_algorithms))]
//! mod gpu {
//!     use cuda_device::host::{Buffer, Device, Error};
//!     use cuda_device_algorithms as algorithms;
//!
//!     // This runs on the host, and its closures run on the device.
//!     pub fn energy_above(device: &Device, x: &Buffer<f32>, floor: f32) -> Result<f32, Error> {
//!         let energy = move |v: f32| if v > floor { v * v } else { 0.0 };
//!         algorithms::map_reduce(device, x, energy, 0.0, |a, b| a + b)
//!     }
//! }
//!
//! fn main() -> Result<(), Error> {
//!     let device = Device::simulator();
//!     let x = device.upload(&[1.0, 2.0, 3.0])?;
//!     assert_eq!(gpu::energy_above(&device, &x, 1.5)?, 13.0);
//!     Ok(())
//! }
//! ```
//!
//! A call stands in a [`module`](cuda_device::module) that names this crate, so that the build finds the
//! kernels which it needs. The other examples here leave the module out, and run on the simulator.
//!
//! | To | See |
//! |---|---|
//! | compute each element | [`map`], [`zip_map`], [`map_in_place`], [`fill_with`] |
//! | move elements by index | [`gather`], [`scatter`] |
//! | combine all elements | [`reduce`], [`map_reduce`], [`arg_min`], [`arg_max`], [`histogram`] |
//! | combine every prefix | [`inclusive_scan`], [`exclusive_scan`] |
//! | keep some elements | [`filter`], [`partition`], [`unique`], [`top_k`] |
//! | combine equal neighbours | [`run_length_encode`], [`reduce_by_key`] |
//! | sort | [`sort`], [`sort_pairs`], [`sort_by_key`] |
//! | treat many parts at once | [`segmented_reduce`], [`segmented_inclusive_scan`], [`segmented_sort`] |
//! | search | [`lower_bound`], [`upper_bound`], [`partition_point`] |
//!
//! # What holds for all
//!
//! - A function submits its work to a queue, and waits only if it returns a value. Each that does has a
//!   form ending in `_into`, which leaves the value on the device and can be recorded in a graph.
//! - An operator must be associative, and need not be commutative. How its operands are grouped depends on
//!   the length and the types alone, so floats give the same bits at every run and on every device.
//! - A closure may be called more than once for an element.
//!
//! # Errors
//!
//! A function is refused if the lengths of its buffers disagree, and fails if the device has no room for
//! its scratch memory. In both cases it has changed no buffer. It also fails where a launch would.
#![no_std]
#![deny(unsafe_code)]
#![allow(
    clippy::missing_errors_doc,
    reason = "all functions have the errors that the crate's page states"
)]

mod arguments;
mod board;
mod element;
mod elementwise;
mod extremes;
mod look_back;
mod offsets;
mod reduction;
mod runs;
mod scan;
mod search;
mod segments;
mod select;
mod sorting;
mod tally;
mod tile;

#[doc(no_inline)]
pub use cuda_device::block::Key;
pub use element::Index;
pub use elementwise::{fill_with, gather, map, map_in_place, scatter, zip_map};
pub use extremes::{arg_max, arg_max_into, arg_min, arg_min_into};
pub use reduction::{map_reduce, map_reduce_into, reduce, reduce_into};
pub use runs::{reduce_by_key, reduce_by_key_into, run_length_encode, run_length_encode_into};
pub use scan::{exclusive_scan, inclusive_scan};
pub use search::{lower_bound, partition_point, upper_bound};
pub use segments::{segmented_exclusive_scan, segmented_inclusive_scan, segmented_reduce};
pub use select::{filter, filter_into, partition, partition_into, unique, unique_into};
pub use sorting::{
    segmented_sort, segmented_sort_pairs, sort, sort_by_key, sort_by_key_descending, sort_copy,
    sort_descending, sort_pairs, sort_pairs_descending, top_k, top_k_by_key,
};
pub use tally::histogram;

/// The work of single blocks, of which this repository's `kernels/` makes the kernels that it has released.
#[doc(hidden)]
pub mod __private {
    pub use crate::scan::scan_block;
    pub use crate::sorting::{count_digits_in_block, sort_block};
    pub use crate::tally::{count_bytes_in_block, for_each_item};
}

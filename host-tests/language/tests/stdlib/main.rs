//! Launches the library's kernels on both backends, and reads their PTX.

mod halves;
mod hardware;
mod integers;
mod math;
mod mends;
mod non_addresses;
mod other_crates;
mod panics;
mod plain;
mod printing;
mod reference;
mod registers;
mod shortcuts;

use language as kernels;

/// Whether this package is built with `CUDA_DEVICE_PANIC=full`.
const FULL_PANICS: bool = false;

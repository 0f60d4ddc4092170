//! Kernels that test what one thread can do. `tests/` has a module of the same name for each module here.
#![no_std]
#![allow(
    missing_docs,
    reason = "each kernel is explained by the test that launches it"
)]

pub mod alignment;
pub mod cells;
pub mod disputes;
pub mod faults;
pub mod fragments;
pub mod halves;
pub mod hardware;
pub mod identity;
pub mod indices;
pub mod integers;
pub mod math;
pub mod mends;
pub mod names;
pub mod non_addresses;
pub mod other_crates;
pub mod panics;
pub mod parameters;
pub mod plain;
pub mod pool;
pub mod printing;
pub mod registers;
pub mod shortcuts;
pub mod spellings;
pub mod tiles;
pub mod types;
pub mod widths;

/// Scrambles a counter into a test input.
pub fn scramble(n: u64) -> u64 {
    let mix = |n: u64| (n ^ n >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix(n.wrapping_add(1)))).rotate_left(32)
}

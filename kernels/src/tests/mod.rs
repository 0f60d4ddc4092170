//! Tests of the kernels that are not public, since their instances change with every tuning.

extern crate std;

mod code;
mod tilings;

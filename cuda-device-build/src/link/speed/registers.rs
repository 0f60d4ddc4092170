//! Lets a small kernel that walks down a column have the registers for its batch's loads.
//!
//! `ptxas` aims for 32 registers, with which a multiprocessor holds the most threads. A stride that is no
//! constant takes two for each address, and then only four of 16 loads are in flight. Told that one block is
//! enough, it takes about 48 and starts them all.

use super::window;
use crate::link::entry;
use crate::link::record::Kernel;
use crate::llvm::{Module, Value};

/// A longer kernel might use its freedom to take several times as many.
const MOST_INSTRUCTIONS: usize = 650;

/// `ptxas` heeds this only if the block is fixed.
pub(in crate::link) fn allow_more(module: &Module<'_>, kernel: &Kernel) {
    let (settings, function) = (&kernel.settings, entry::function(module));
    let code = function.instructions();
    // A loop that strides by the grid has threads enough to hide its loads.
    let reads_grid = |it: &Value<'_>| it.intrinsic().is_some_and(|it| it.contains("sreg.nctaid"));
    if settings.block != [0; 3]
        && settings.min_blocks == 0
        && code.len() <= MOST_INSTRUCTIONS
        && code.iter().any(|&it| window::is_varying_stride(it))
        && !code.iter().any(reads_grid)
    {
        function.add_string_attribute("nvvm.minctasm", "1");
    }
}

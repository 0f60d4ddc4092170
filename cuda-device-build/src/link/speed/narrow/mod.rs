//! Lets `usize` cost what `u32` does. The GPU has 32-bit registers, so 64 bits take twice the instructions
//! to add or compare, and many times as long to divide.
//!
//! A kernel gets a second body, which a block runs if the sizes that it was given are small. There, each
//! value that is then known to fit is computed in 32 bits.

mod range;
mod rewrite;
mod sizes;

use std::collections::HashMap;

use crate::link::entry;
use crate::link::flow::Flow;
use crate::link::record::Kernel;
use crate::llvm::{Block, Builder, Module, Op, Predicate, Value};
pub(super) use range::Range;
use range::Ranges;
pub(super) use rewrite::remainders;
pub(super) use sizes::{indices, registers};

/// A longer kernel spends its time elsewhere, and would take the driver twice as long to load.
const MOST_INSTRUCTIONS: usize = 1200;

/// Returns whether the kernel has got a second body.
pub(in crate::link) fn kernel(module: &Module<'_>, kernel: &Kernel) -> bool {
    let function = entry::function(module);
    let instructions = function.instructions();
    if kernel.is_tuned() || instructions.len() > MOST_INSTRUCTIONS {
        return false;
    }
    let Some(sizes) = sizes::of(function, kernel) else {
        return false;
    };
    let blocks = function.blocks();
    let builder = Builder::at_end(blocks[0].new_before(), blocks[0].end());
    instructions
        .into_iter()
        .filter(|it| it.is_alloca())
        .for_each(|it| builder.take(it));
    let (start, copies) = copy(&blocks);

    let mut are_small = module.truth(true);
    let mut known = HashMap::new();
    for size in &sizes {
        if let Some(value) = size.read(&builder) {
            let above_least = builder.with(Op::Sub, value, size.range.least as i64);
            let spread = value
                .ty()
                .constant((size.range.most - size.range.least) as i64);
            are_small = builder.binary(
                Op::And,
                are_small,
                builder.compare(Predicate::Ule, above_least, spread),
            );
        }
        known.insert(
            copies.get(&size.value).copied().unwrap_or(size.value),
            size.range,
        );
    }
    builder.branch(builder.freeze(are_small), start, blocks[0]);

    let flow = Flow::of(function);
    let small = Vec::from_iter(
        flow.blocks
            .iter()
            .copied()
            .filter(|&it| flow.dominates(start, it)),
    );
    remainders(&small);
    within(&flow, &small, known);
    true
}

/// Whether the kernel does something with its sizes that is far slower in 64 bits.
pub(super) fn pays(function: Value<'_>, kernel: &Kernel) -> bool {
    sizes::of(function, kernel).is_some()
}

/// Computes in 32 bits all that fits them, given the ranges of some values. `blocks` are in the flow's
/// order, and have no way in but to the first.
pub(super) fn within<'m>(flow: &Flow<'m>, blocks: &[Block<'m>], known: HashMap<Value<'m>, Range>) {
    rewrite::blocks(&Ranges::of(flow, blocks, known), blocks);
}

/// Copies a whole body. Returns its start, and the copy of each instruction.
fn copy<'m>(blocks: &[Block<'m>]) -> (Block<'m>, HashMap<Value<'m>, Value<'m>>) {
    let new: HashMap<_, _> = blocks
        .iter()
        .map(|&old| (old, blocks[0].new_before()))
        .collect();
    let (mut copies, instructions) = (
        HashMap::new(),
        Vec::from_iter(blocks.iter().flat_map(|it| it.instructions())),
    );
    for &old in &instructions {
        let builder = Builder::at_end(new[&old.block().expect("it is an instruction")], old);
        copies.insert(
            old,
            if old.op() == Op::Phi {
                builder.phi(old.ty())
            } else {
                builder.copy(old)
            },
        );
    }
    for old in instructions {
        let renewed = |value| copies.get(&value).copied().unwrap_or(value);
        if old.op() == Op::Phi {
            old.incoming()
                .into_iter()
                .for_each(|(value, from)| copies[&old].add_incoming(renewed(value), new[&from]));
        } else {
            copies[&old].renew_operands(&copies);
        }
    }
    blocks
        .iter()
        .for_each(|old| new[old].retarget(|to| new[&to]));
    (new[&blocks[0]], copies)
}

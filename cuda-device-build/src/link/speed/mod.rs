//! Passes that make plain loops and bounds checks fast. docs/safety.md argues that they are sound.

mod ahead;
pub(super) mod batch;
pub(super) mod cache;
pub(super) mod choices;
pub(super) mod counters;
pub(super) mod descriptor;
mod early;
pub(super) mod fuse;
pub(super) mod join;
pub(super) mod maxima;
pub(super) mod narrow;
pub(super) mod registers;
mod replicate;
pub(super) mod shortcut;
mod slope;
mod window;

use crate::llvm::{Block, Op, Value};

/// Whether a block only panics.
fn panics(block: Block<'_>) -> bool {
    block.end().op() == Op::Unreachable
}

/// Whether other threads may wait for this instruction or see what it does, beyond plain memory.
fn is_opaque(instruction: Value<'_>) -> bool {
    let is_plain = instruction.intrinsic().is_some() || instruction.asm().is_some();
    instruction.is_call() && (!is_plain || instruction.has_attribute("convergent"))
}

/// Whether an instruction has no effect and is defined whatever its operands are.
fn is_harmless(instruction: Value<'_>) -> bool {
    match instruction.op() {
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
            instruction.operands()[1].signed().is_some_and(|it| it > 0)
        }
        Op::Call => instruction.has_attribute("speculatable"),
        Op::Load | Op::Store | Op::Phi | Op::Fence | Op::CmpXchg | Op::AtomicRmw => false,
        Op::Other | Op::Switch | Op::Unreachable => false,
        _ => true,
    }
}

//! `ptxas` turns a choice between an `f32` and a constant that it was compared with into a minimum or a
//! maximum, which makes one NaN of all. In Rust a choice only moves a value, as `clamp` does.

use super::hidden;
use crate::link::flow::nan::{is_computed, shows_bits};
use crate::llvm::{Builder, Module, Op, Value};

/// Hides from `ptxas` that the chosen number is the compared one, wherever a NaN's bits count.
pub(in crate::link) fn mend(module: &Module<'_>) {
    for choice in module.instructions() {
        if choice.op() != Op::Select || choice.ty().bits() != Some(32) {
            continue;
        }
        let operands = choice.operands();
        let Some(compared) = compared_with_constant(operands[0]) else {
            continue;
        };
        let arm = match [1, 2].map(|it| operands[it].is_constant()) {
            [false, true] => 1,
            [true, false] => 2,
            _ => continue,
        };
        let counts = if choice.ty().is_float() {
            shows_bits(choice, |_| false) && !is_computed(choice, |_| false)
        } else {
            // The optimiser may choose between the bits instead.
            [compared, operands[arm]]
                .map(Value::op)
                .contains(&Op::BitCast)
        };
        if counts {
            choice.set_operand(arm, disguised(&Builder::before(choice), operands[arm]));
        }
    }
}

fn compared_with_constant(condition: Value<'_>) -> Option<Value<'_>> {
    match (condition.op(), &condition.operands()[..]) {
        (Op::FCmp, &[number, limit]) if limit.is_constant() && number.ty().bits() == Some(32) => {
            Some(number)
        }
        _ => None,
    }
}

/// The same bits, from a permutation that leaves each byte in place. `ptxas` sees through a `mov`.
fn disguised<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    builder.each(value, |number| {
        let word = builder.cast(Op::BitCast, number, number.ty().with_bits(32));
        builder.cast(Op::BitCast, hidden(builder, word), number.ty())
    })
}

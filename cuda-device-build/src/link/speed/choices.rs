//! `swap` and `copy` move a float as an integer, and LLVM then makes each choice twice, once in each type.

use std::collections::HashMap;

use crate::llvm::{Builder, Module, Op, Value};

/// Makes one of the choices of a block that have the same condition and the same bits.
pub(in crate::link) fn merge(module: &Module<'_>) {
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        let mut first = HashMap::new();
        for choice in block.instructions() {
            if choice.op() == Op::Select && choice.ty().bits().is_some() {
                let key = Vec::from_iter(choice.operands().into_iter().map(uncast));
                let twin = *first.entry(key).or_insert(choice);
                if twin != choice {
                    choice.replace_uses(Builder::before(choice).cast(
                        Op::BitCast,
                        twin,
                        choice.ty(),
                    ));
                }
            }
        }
    }
}

fn uncast(mut value: Value<'_>) -> Value<'_> {
    while value.op() == Op::BitCast {
        value = value.operands()[0];
    }
    value
}

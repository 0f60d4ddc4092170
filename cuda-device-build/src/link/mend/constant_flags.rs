//! The compiler in drivers 575 and 580 can crash the process, and that of 590 fail, on an address in constant
//! memory that is a symbol plus a truth value. `TABLE[usize::from(a && b)]` has one, if the table holds bytes.
//! `ptxas` 13.0 does not have the fault.

use std::collections::HashSet;

use super::hidden;
use crate::llvm::{Builder, Kind, Module, Op, Space, Value};

/// Hides each truth value that is added to such an address, which takes one instruction.
pub(in crate::link) fn mend(module: &Module<'_>) {
    let mut pending = module.instructions();
    pending.retain(|&it| it.indexing().is_some_and(|it| it.2 == 1) && is_constant_memory(it));
    let mut seen = HashSet::new();
    while let Some(user) = pending.pop() {
        for (index, part) in user.operands().into_iter().enumerate() {
            match part.op() {
                Op::ZExt | Op::SExt if part.operands()[0].ty().bits() == Some(1) => {
                    user.set_operand(index, hidden(&Builder::before(user), part));
                }
                Op::Add | Op::Sub | Op::Or | Op::Trunc | Op::ZExt | Op::SExt
                    if seen.insert(part) =>
                {
                    pending.push(part);
                }
                _ => {}
            }
        }
    }
}

fn is_constant_memory(address: Value<'_>) -> bool {
    address.ty().kind() == Kind::Pointer(Space::CONSTANT)
        || (matches!(address.op(), Op::Gep | Op::AddrSpaceCast) || address.is_expression())
            && is_constant_memory(address.operands()[0])
}

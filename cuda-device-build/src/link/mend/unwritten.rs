//! A register stays unwritten on the paths where its value does not matter, as the payload of `None` does. If
//! one instruction alone writes it, `ptxas` can take it to hold that instruction's result on every path, and
//! use it for the same result where that does matter.

use std::collections::HashSet;

use crate::llvm::{Module, Op};

/// Writes a zero on those paths.
pub(in crate::link) fn mend(module: &Module<'_>) {
    for phi in module.instructions() {
        if phi.op() != Op::Phi {
            continue;
        }
        let incoming = phi.operands();
        let written = incoming
            .iter()
            .filter(|&&it| !it.is_undefined() && it != phi);
        if written.collect::<HashSet<_>>().len() == 1 {
            for (index, _) in (incoming.iter().enumerate()).filter(|(_, it)| it.is_undefined()) {
                phi.set_operand(index, phi.ty().zero());
            }
        }
    }
}

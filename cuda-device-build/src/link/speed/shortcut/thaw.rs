//! Removes the `freeze` of each integer that can be kept from being poison.
//!
//! LLVM's flags make a result poison where it wraps around, and a frozen poison may be any number. So the
//! survey knows nothing of a frozen value.

use std::collections::{HashMap, HashSet};

use cuda_device_abi::Input;

use super::facts::width;
use crate::llvm::{Op, Value};

pub(super) fn freezes<'m>(function: Value<'m>, inputs: &HashMap<Value<'m>, Input>) {
    for freeze in function.instructions() {
        if freeze.op() == Op::Freeze
            && let Some(parts) = parts(freeze.operands()[0], inputs)
        {
            parts.into_iter().for_each(Value::drop_promises);
            freeze.replace_uses(freeze.operands()[0]);
        }
    }
}

/// The instructions that compute an integer, if only their flags can make it poison.
fn parts<'m>(value: Value<'m>, inputs: &HashMap<Value<'m>, Input>) -> Option<HashSet<Value<'m>>> {
    use Op::{Add, And, ICmp, LShr, Mul, Or, Phi, SExt, Select, Shl, Sub, Trunc};
    let (mut parts, mut pending) = (HashSet::new(), vec![value]);
    while let Some(part) = pending.pop() {
        let (bits, mut operands) = (width(part)?, part.operands());
        match (part.op(), part.intrinsic().as_deref()) {
            _ if part.is_integer() || inputs.contains_key(&part) => continue,
            (Op::Freeze, _) => continue,
            (_, Some(name)) if name.starts_with("nvvm.read.ptx.sreg.") => continue,
            (Shl | LShr, _) if operands[1].integer()? < bits.into() => {}
            (Add | Sub | Mul | And | Or | Op::Xor | Op::UDiv | Op::URem, _) => {}
            (Op::ZExt | SExt | Trunc | ICmp | Select | Phi, _) => {}
            _ => return None,
        }
        if parts.insert(part) {
            pending.append(&mut operands);
        }
    }
    Some(parts)
}

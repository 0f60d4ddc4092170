//! LLVM stores the low bits of a register with one narrow `st`. If the instruction that wrote the
//! register was a float's, `ptxas` converts the number to an integer instead. A `mov` in between stops that.

use std::collections::{HashMap, HashSet};

use super::{functions, moved, statements};
use crate::failure::{Result, fail};
use crate::llvm::{Builder, Kind, Module, Op, Value};

/// Puts a `mov` wherever the bits of a float are narrowed, or stored in pieces for want of alignment.
pub(in crate::link) fn mend(module: &Module<'_>) {
    let floats = float_bits(&module.instructions());
    move_before_narrowing(module, |it| floats.contains(&it));
}

/// Does so for every value. The code generator may give an integer the register of a float, as when the
/// float starts a loop with those bits.
pub(in crate::link) fn mend_all(module: &Module<'_>) {
    move_before_narrowing(module, |it| !it.is_constant());
}

fn move_before_narrowing<'m>(module: &'m Module<'_>, is_suspect: impl Fn(Value<'m>) -> bool) {
    for instruction in module.instructions() {
        let Some(&whole) = instruction.operands().first().filter(|&&it| is_suspect(it)) else {
            continue;
        };
        let Some(bits) = whole.ty().bits() else {
            continue;
        };
        let narrows = match instruction.op() {
            Op::Trunc | Op::BitCast => instruction
                .ty()
                .bits()
                .is_some_and(|it| (8..bits).contains(&it)),
            Op::Store => instruction.alignment() * 8 < bits as usize || !bits.is_power_of_two(),
            _ => false,
        };
        if !narrows {
            continue;
        }
        let builder = Builder::before(instruction);
        if bits <= 64 {
            instruction.set_operand(0, moved(&builder, whole));
        } else if let Kind::Integer(bits) = whole.ty().kind() {
            let words = (0..bits).step_by(64).map(|shift| {
                let word = builder.with(Op::LShr, whole, shift.into());
                let word = moved(
                    &builder,
                    builder.cast(Op::Trunc, word, module.integer_type(64)),
                );
                builder.with(
                    Op::Shl,
                    builder.cast(Op::ZExt, word, whole.ty()),
                    shift.into(),
                )
            });
            let joined = words.reduce(|low, high| builder.binary(Op::Or, low, high));
            instruction.set_operand(0, joined.expect("there are several words"));
        }
    }
}

/// The values that may lie in a register which a float's instruction wrote. Assembly may hold one.
fn float_bits<'m>(instructions: &[Value<'m>]) -> HashSet<Value<'m>> {
    let is_source =
        |it: &Value<'_>| it.ty().is_float() && it.op() != Op::Load || it.asm().is_some();
    let mut pending: Vec<_> = instructions.iter().copied().filter(is_source).collect();
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        let makes_new_bits = matches!(
            value.op(),
            Op::FpToSi | Op::FpToUi | Op::FCmp | Op::ICmp | Op::Gep
        );
        if !makes_new_bits && found.insert(value) {
            pending.extend(value.users());
            // What flows into a `phi` may be given the same register.
            if value.op() == Op::Phi {
                pending.extend(value.operands().into_iter().filter(|it| !it.is_constant()));
            }
        }
    }
    found
}

/// Refuses PTX that has such a store all the same.
pub(in crate::link) fn check(ptx: &str) -> Result<()> {
    let mut floats = HashMap::new();
    let mut stores = Vec::new();
    for function in functions(ptx) {
        for (name, operands) in statements(function) {
            let mut words = operands.into_iter();
            let mut types = name.split('.').filter_map(type_of);
            if name.starts_with("st.") {
                let stored = words.skip_while(|it| !it.ends_with(']')).skip(1);
                stores.extend(stored.zip(std::iter::repeat(types.next())));
            } else if let (Some((true, bits)), Some(register)) = (types.next(), words.next()) {
                floats.insert(register, bits);
            }
        }
        for (register, stored) in stores.drain(..) {
            if floats
                .get(register)
                .zip(stored)
                .is_some_and(|(&bits, (_, stored))| stored < bits)
            {
                fail!(
                    "LLVM stores a part of a float in a way that `ptxas` gets wrong, which is a bug in \
                     cuda-device-build; pass the float through `core::hint::black_box` before you take its bytes"
                );
            }
        }
        floats.clear();
    }
    Ok(())
}

/// Whether a PTX type such as `f32` is a float's, and its width.
fn type_of(name: &str) -> Option<(bool, u32)> {
    let (class, bits) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
    let is_float = ["f", "bf"].contains(&class);
    (is_float || ["b", "s", "u"].contains(&class)).then_some((is_float, bits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn only_a_narrow_store_of_a_float_is_refused() {
        let refused = |ptx| check(ptx).is_err();
        assert!(refused(
            "add.rn.f32 \t%r3, %r1, %r1;\nst.global.b8 \t[%rd1+2], %r3;"
        ));
        assert!(refused(
            "cvt.rn.f16.f32 %rs2, %r1;\n@%p1 st.v2.b8 [%rd1], {%rs1, %rs2};"
        ));
        assert!(!refused(
            "add.rn.f32 %r3, %r1, %r1;\nst.global.b32 [%rd1], %r3;"
        ));
        assert!(!refused(
            "cvt.rzi.u32.f32 %r3, %r1;\nst.global.b8 [%rd1], %r3;"
        ));
        assert!(!refused(
            "add.f32 %r3, %r1, %r1;\n.visible .entry k()\nst.global.b8 [%rd1], %r3;"
        ));
        assert!(!refused(
            "add.f32 %r3, %r1, %r1;\n.func f()\nst.global.b8 [%rd1], %r3;"
        ));
    }
}

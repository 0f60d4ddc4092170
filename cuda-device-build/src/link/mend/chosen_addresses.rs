//! `ptxas` merges neighbouring accesses to shared or local memory that have one register for their base.
//! It also turns `selp` into a conditional move, and the merging overlooks such a move between the two.
//! So after `ld [a + 4]; selp b, c, a; ld [b]` both loads are from `a`, whatever the choice. Stores fare the
//! same. A choice with a literal on one side, or one that is scaled or added to a variable, is safe.
//!
//! LLVM's code generator makes such choices itself, so the PTX tells whether a kernel needs this mend.

use std::collections::{HashMap, HashSet};

use super::non_addresses::short_addresses;
use super::{functions, hidden, moved, statements};
use crate::llvm::{Builder, Kind, Module, Op, Space, Value};

/// Whether the address of a shared or a local access is a choice between registers, plus a constant.
pub(in crate::link) fn is_needed(ptx: &str) -> bool {
    functions(ptx).any(|function| {
        let (mut definitions, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (name, operands) in statements(function) {
            let operation = name.split('.').next().unwrap_or(name);
            if !["ld", "st"].contains(&operation) {
                if let Some((&result, rest)) = operands.split_first() {
                    definitions
                        .entry(result)
                        .or_default()
                        .push((operation, rest.to_vec()));
                }
            } else if name.contains(".shared") || name.contains(".local") {
                let addresses = operands.iter().filter_map(|it| it.strip_prefix('['));
                pending.extend(addresses.filter_map(|it| it.split(['+', ']']).next()));
            }
        }
        let is_literal = |it: &str| !it.starts_with('%');
        let is_constant = |it: &str| match definitions.get(it).map(Vec::as_slice) {
            Some([("mov", source)]) => source.iter().all(|it| is_literal(it)),
            _ => is_literal(it),
        };
        let mut seen = HashSet::new();
        while let Some(register) = pending.pop() {
            for (operation, operands) in definitions
                .get(register)
                .filter(|_| seen.insert(register))
                .into_iter()
                .flatten()
            {
                match (*operation, &operands[..]) {
                    ("selp", &[a, b, _]) if !is_literal(a) && !is_literal(b) => return true,
                    ("mov" | "cvt", &[source]) => pending.push(source),
                    ("add" | "or", &[a, b]) if is_constant(a) => pending.push(b),
                    ("add" | "or" | "sub", &[a, b]) if is_constant(b) => pending.push(a),
                    _ => {}
                }
            }
        }
        false
    })
}

/// Hides each choice from which such an address is computed, and keeps a choice between two loaded values
/// from becoming one between their addresses.
pub(in crate::link) fn mend(module: &Module<'_>) {
    for function in module.definitions() {
        let short = short_addresses(function);
        let is_short = |address: &Value<'_>| match address.ty().kind() {
            Kind::Pointer(Space::GENERIC) => short.contains(address),
            Kind::Pointer(space) => space != Space::GLOBAL,
            _ => false,
        };
        let mut pending: Vec<_> = function
            .instructions()
            .into_iter()
            .flat_map(addresses)
            .collect();
        pending.retain(is_short);
        let mut loads = function.instructions();
        loads.retain(|it| it.op() == Op::Load && !it.is_atomic() && is_short(&it.operands()[0]));

        let (mut seen, mut choices) = (HashSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if value.is_instruction() && seen.insert(value) {
                let operands = value.operands();
                // A load may become the choice that was stored, and an intrinsic or inline PTX may hold one.
                if matches!(value.op(), Op::Select | Op::Load)
                    || value.op() == Op::Call && operands.len() > 1
                {
                    choices.push(value);
                }
                pending.extend(operands.into_iter().filter(|_| value.op() != Op::Load));
            }
        }
        choices.into_iter().for_each(|choice| wrap(choice, hidden));
        loads.into_iter().for_each(|load| wrap(load, opaque));
    }
}

/// The addresses at which an instruction loads or stores, among other operands.
fn addresses(instruction: Value<'_>) -> Vec<Value<'_>> {
    match instruction.intrinsic() {
        Some(name) if name.starts_with("mem") => instruction.operands(),
        _ => instruction.address().into_iter().collect(),
    }
}

/// The same value, of which LLVM does not know that it was loaded.
fn opaque<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    let ty = value.ty();
    match ty.kind() {
        Kind::Pointer(_) => hidden(builder, value),
        Kind::Integer(65..=128) => {
            let half = |shift| {
                let half = builder.cast(
                    Op::Trunc,
                    builder.with(Op::LShr, value, shift),
                    ty.with_bits(64),
                );
                builder.with(
                    Op::Shl,
                    builder.cast(Op::ZExt, moved(builder, half), ty),
                    shift,
                )
            };
            builder.binary(Op::Or, half(0), half(64))
        }
        _ => moved(builder, value),
    }
}

/// Gives the users of an instruction what `change` makes of its result.
fn wrap<'m>(instruction: Value<'m>, change: impl Fn(&Builder<'m>, Value<'m>) -> Value<'m>) {
    let users = instruction.users();
    let changed = change(&Builder::after(instruction), instruction);
    let new = HashMap::from([(instruction, changed)]);
    users.into_iter().for_each(|user| user.renew_operands(&new));
}

#[cfg(test)]
mod tests {
    use super::is_needed;

    #[test]
    fn only_a_choice_that_is_an_address_counts() {
        let choice = "selp.b32 %r3, %r1, %r2, %p1;\n";
        for (rest, expected) in [
            ("ld.shared.b32 %r5, [%r3];", true),
            (
                "mov.b32 %r4, tile;\nadd.s32 %r5, %r4, %r3;\nst.relaxed.cta.shared.b32 [%r5+4], %r1;",
                true,
            ),
            (
                "mov.b32 %r4, %r3;\nld.local.v2.b32 {%r5, %r6}, [%r4+-8];",
                true,
            ),
            ("st.shared.b32 [%r1], %r3;", false),
            ("shl.b32 %r4, %r3, 2;\nld.shared.b32 %r5, [%r4];", false),
            ("add.s32 %r4, %r1, %r3;\nld.shared.b32 %r5, [%r4];", false),
            (
                "selp.b32 %r4, 8, %r1, %p1;\nld.shared.b32 %r5, [%r4];",
                false,
            ),
            (".func f()\nld.shared.b32 %r5, [%r3];", false),
        ] {
            assert_eq!(is_needed(&format!("{choice}{rest}")), expected, "{rest}");
        }
    }
}

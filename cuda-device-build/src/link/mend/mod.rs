//! Mends for faults of LLVM and `ptxas`. Each runs after the optimiser, which would undo it.
//!
//! Each has a test that shows the fault with the mend off, so that a failing test tells when it can go.

pub(super) mod address_xor;
pub(super) mod chosen_addresses;
pub(super) mod constant_flags;
pub(super) mod float_choices;
pub(super) mod float_signs;
pub(super) mod loops;
pub(super) mod narrow_stores;
pub(super) mod negation;
pub(super) mod non_addresses;
pub(super) mod short_shifts;
pub(super) mod static_cycles;
pub(super) mod truth_floats;
pub(super) mod unwritten;

use crate::llvm::{Builder, Kind, Op, Value};

/// A `prmt` that changes nothing, which `ptxas` does not see through. An address has 32 bits there.
const HIDE_32: &str = "prmt.b32 $0, $1, 0, 0x3210;";
const HIDE_64: &str = "{ .reg .b32 low, high; mov.b64 {low, high}, $1; prmt.b32 low, low, 0, 0x3210; \
                       mov.b64 $0, {low, high}; }";

/// The same bits, from a `mov` that LLVM cannot see through. `ptxas` can, so it costs nothing.
fn moved<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    builder.each(value, |number| {
        let ty = number.ty();
        let (bits, register) = match ty.bits() {
            Some(..=16) => (16, 'h'),
            Some(..=32) => (32, 'r'),
            Some(..=64) => (64, 'l'),
            _ => return number,
        };
        let own = match ty.kind() {
            Kind::Float(bits) => ty.with_bits(bits),
            _ => ty,
        };
        let whole = builder.cast(
            Op::ZExt,
            builder.cast(Op::BitCast, number, own),
            ty.with_bits(bits),
        );
        let (text, rules) = (
            format!("mov.b{bits} $0, $1;"),
            format!("={register},{register}"),
        );
        let copy = builder.asm(&text, &rules, Some(whole.ty()), &[whole]);
        builder.cast(Op::BitCast, builder.cast(Op::Trunc, copy, own), ty)
    })
}

/// The same address or integer, of which `ptxas` knows nothing.
fn hidden<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    let ty = value.ty();
    let (text, rules) = match ty.kind() {
        Kind::Pointer(_) if ty.size() == 4 => (HIDE_32, "=r,r"),
        Kind::Integer(32) => (HIDE_32, "=r,r"),
        Kind::Pointer(_) | Kind::Integer(64) => (HIDE_64, "=l,l"),
        _ => return value,
    };
    builder.asm(text, rules, Some(ty), &[value])
}

/// The text of each function in PTX. Each numbers its registers anew.
fn functions(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split(".func").flat_map(|it| it.split(".entry"))
}

/// The name and the operands of each of a function's statements, without its guard.
fn statements(function: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    function.split([';', '\n']).filter_map(|statement| {
        let words = statement.split([' ', '\t', ',', '{', '}']);
        let mut words = words.filter(|it| !it.is_empty() && !it.starts_with('@'));
        Some((words.next()?, words.collect()))
    })
}

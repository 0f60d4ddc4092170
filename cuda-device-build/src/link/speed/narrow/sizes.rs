//! The sizes that a kernel is given, and how small each must be. They are the same for a whole block.

use std::collections::HashSet;

use super::range::Range;
use crate::link::entry;
use crate::link::record::Kernel;
use crate::llvm::{Builder, Kind, Op, Value};

// A rank and a few parameters add up to less than 2^31.
const MOST_PARAMETER: i128 = (1 << 28) - 1;
const MOST_THREADS: i128 = 1 << 30;
const MOST_LENGTH: i128 = (1 << 31) - 1;

pub(super) struct Size<'m> {
    pub(super) value: Value<'m>,
    pub(super) range: Range,
    /// Whether its range holds by itself, or follows from another's.
    is_certain: bool,
}

impl<'m> Size<'m> {
    /// Builds the value anew at the kernel's start, if its range must be checked.
    pub(super) fn read(&self, builder: &Builder<'m>) -> Option<Value<'m>> {
        (!self.is_certain).then(|| anew(self.value, builder))
    }
}

fn anew<'m>(value: Value<'m>, builder: &Builder<'m>) -> Value<'m> {
    if !value.is_instruction() {
        return value;
    }
    let operands = Vec::from_iter(
        value
            .operands()
            .into_iter()
            .map(|it| (it, anew(it, builder))),
    );
    let copy = builder.copy(value);
    copy.renew_operands(&operands.into_iter().collect());
    copy.drop_promises();
    ["alias.scope", "noalias", "noundef", "range"]
        .into_iter()
        .for_each(|kind| copy.drop_metadata(kind));
    copy
}

/// None if the kernel does nothing costly with its arguments.
pub(super) fn of<'m>(function: Value<'m>, kernel: &Kernel) -> Option<Vec<Size<'m>>> {
    let size = |value: Value<'m>, most, is_certain: bool| {
        // A divisor of zero only panics.
        let divides = |user: &Value<'m>| {
            matches!(user.op(), Op::UDiv | Op::URem) && user.operands()[1] == value
        };
        let least = i128::from(!is_certain && most > 0 && value.users().iter().any(divides));
        Size {
            value,
            range: Range { least, most },
            is_certain,
        }
    };
    let lengths = entry::buffers(function, kernel)
        .into_iter()
        .map(|it| it.len);
    let mut sizes = Vec::from_iter(lengths.map(|len| size(len, MOST_LENGTH, false)));

    let (instructions, indices) = (function.instructions(), indices(function));
    let values = Vec::from_iter(entry::values(function, kernel).into_iter().map(|it| it.0));
    let numbers = instructions
        .iter()
        .filter(|&&it| is_field(it, &values) && indices.contains(&it));
    sizes.extend(numbers.map(|&it| size(it, MOST_PARAMETER, false)));

    sizes.iter().find(|it| is_costly(it.value))?;

    let registers = registers(function);
    let reads = |name| registers.iter().any(|(_, it)| it == name);
    // Only a rank reads both of a pair, and whoever asks for one mostly launches on one axis.
    let (flat_grid, flat_block) = (
        reads("ctaid.z") && reads("nctaid.y"),
        reads("tid.z") && reads("ntid.y"),
    );
    let blocks = MOST_THREADS
        / i128::from(
            Some(kernel.settings.block[0])
                .filter(|&it| it != 0)
                .unwrap_or(1024),
        );
    for (call, name) in &registers {
        let (most, is_certain) = match name.as_str() {
            "ctaid.x" => (blocks - 1, false),
            "nctaid.x" => (blocks, false),
            "ctaid.y" | "ctaid.z" if flat_grid => (0, false),
            "nctaid.y" | "nctaid.z" if flat_grid => (1, false),
            "ntid.y" | "ntid.z" if flat_block => (1, false),
            "tid.y" if flat_block => (0, true),
            "ctaid.y" | "ctaid.z" | "nctaid.y" | "nctaid.z" => (65_535, true),
            "tid.z" | "ntid.z" => (64, true),
            "tid.x" | "tid.y" | "ntid.x" | "ntid.y" => (1024, true),
            _ => continue,
        };
        sizes.push(size(*call, most, is_certain));
    }
    Some(sizes)
}

/// Whether this loads an integer from a fixed place in one of these parameters.
fn is_field<'m>(load: Value<'m>, parameters: &[Value<'m>]) -> bool {
    if load.op() != Op::Load
        || load.is_volatile()
        || !matches!(load.ty().kind(), Kind::Integer(32 | 64))
    {
        return false;
    }
    match load.operands()[0].indexing() {
        Some((base, offset, _)) => offset.is_integer() && parameters.contains(&base),
        None => parameters.contains(&load.operands()[0]),
    }
}

/// Each read of a special register, with its name.
pub(in crate::link) fn registers(function: Value<'_>) -> Vec<(Value<'_>, String)> {
    let name = |call: Value<'_>| {
        let name = call.intrinsic()?;
        Some(name.strip_prefix("nvvm.read.ptx.sreg.")?.to_owned())
    };
    let calls = function.instructions().into_iter();
    calls.filter_map(|it| Some((it, name(it)?))).collect()
}

/// The integers that go into a 64-bit index, limit or divisor. A seed or a mask is seldom small.
pub(in crate::link) fn indices<'m>(function: Value<'m>) -> HashSet<Value<'m>> {
    let mut pending = function.instructions();
    pending.retain(|it| {
        matches!(
            it.op(),
            Op::Gep | Op::ICmp | Op::UDiv | Op::URem | Op::UiToFp
        )
    });
    // The GPU scales a 32-bit index to a 64-bit offset for free.
    let unscaled = |user: Value<'m>| match user.indexing() {
        Some((_, offset, _)) if is_scaled(offset) => vec![offset.operands()[0]],
        _ => user.operands(),
    };
    pending = Vec::from_iter(pending.into_iter().flat_map(unscaled));
    pending.retain(|it| it.ty().kind() == Kind::Integer(64));
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        let is_word = matches!(value.ty().kind(), Kind::Integer(32 | 64)) && !value.is_constant();
        if is_word && found.insert(value) && computes(value) {
            pending.extend(value.operands());
        }
    }
    found
}

/// Whether a value is another one times a constant, and goes into nothing but addresses.
pub(super) fn is_scaled(offset: Value<'_>) -> bool {
    matches!(offset.op(), Op::Shl | Op::Mul)
        && offset.operands()[1].is_constant()
        && (offset.users().iter()).all(|it| it.indexing().is_some_and(|(.., size)| size == 1))
}

/// Whether an instruction's result is about as large as its operands.
fn computes(instruction: Value<'_>) -> bool {
    use Op::{Add, Freeze, Mul, Or, Phi, SExt, Select, Shl, Sub, ZExt};
    let op = instruction.op();
    matches!(
        op,
        Add | Sub | Mul | Shl | Or | ZExt | SExt | Phi | Select | Freeze
    ) || op == Op::Call && instruction.intrinsic().is_some()
}

/// Whether a number goes into arithmetic that is so much slower in 64 bits that a second body pays.
fn is_costly(number: Value<'_>) -> bool {
    let clamps = |name: String| ["umin", "umax", "usub.sat"].contains(&&*name);
    reaches(number, |user| {
        matches!(user.op(), Op::UDiv | Op::URem) || user.intrinsic().is_some_and(clamps)
    })
}

/// Whether such an instruction uses a 64-bit value that is computed from `number`.
fn reaches<'m>(number: Value<'m>, is_sought: impl Fn(Value<'m>) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![number], HashSet::new());
    while let Some(value) = pending.pop() {
        for user in value.users() {
            if value.ty().bits() == Some(64) && is_sought(user) {
                return true;
            }
            if computes(user) && seen.insert(user) {
                pending.push(user);
            }
        }
    }
    false
}

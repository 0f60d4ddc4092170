//! A thread's stack. The driver sizes it by the call graph, which it can follow neither through a pointer
//! nor round a recursion, and then gives 1 KiB.

use std::collections::HashSet;

use super::calls::Calls;
use super::entry;
use super::place::{Place, Places};
use super::prepare::formats;
use crate::llvm::{Kind, Module, Op, Value};

/// The levels that a recursion gets. `core`'s sorts stop at twice the logarithm of the length.
const DEPTH: usize = 64;
/// What one level takes for the registers that it saves.
const SAVED_BYTES: usize = 128;
/// The same for all the calls that do not recurse.
const SPARE_BYTES: usize = 2048;
/// The driver sets a stack aside for every thread that the GPU can hold: on an H100, 264 MiB a KiB.
const MOST_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Stack {
    /// The bytes beyond one frame of each function, if the driver cannot tell.
    beyond_frames: Option<usize>,
    /// The user's call that leads to a recursion which may go deeper than the stack, and that depth.
    pub(super) unbounded: Option<(Place, usize)>,
}

/// The bytes of each of a function's locals.
fn locals(function: Value<'_>) -> impl Iterator<Item = usize> {
    function.blocks()[0]
        .instructions()
        .into_iter()
        .map(Value::allocated_bytes)
}

/// Keeps functions with large locals out of the frame that a recursion repeats.
pub(super) fn keep_levels_small(module: &Module<'_>) {
    let calls = Calls::of(module);
    for recursive in module
        .definitions()
        .into_iter()
        .filter(|&it| calls.recurses(it))
    {
        for callee in calls.reached(recursive) {
            if locals(callee).any(|bytes| bytes >= SAVED_BYTES)
                && !callee.has_attribute("alwaysinline")
            {
                callee.add_attribute("noinline");
            }
        }
    }
}

/// Lets the optimiser see through a recursion that starts over with constants, as a generator of random
/// numbers does for a seed of zero. Once every other call is inlined, the constants fold, and mostly
/// the recursion with them.
pub(super) fn expose_restarts(module: &Module<'_>) {
    let calls = Calls::of(module);
    let restarts = |call: &Value<'_>| {
        let mut arguments = call.operands();
        arguments.pop();
        // The first pointer may be where the result goes.
        let is_result = arguments
            .first()
            .is_some_and(|it| matches!(it.ty().kind(), Kind::Pointer(_)));
        let inputs = &arguments[usize::from(is_result)..];
        !inputs.is_empty() && inputs.iter().all(|it| it.is_constant())
    };
    for function in module
        .definitions()
        .into_iter()
        .filter(|&it| calls.recurses(it))
    {
        let (inside, all) = (calls.reached(function), function.calls());
        let is_inside =
            |call: &Value<'_>| inside.iter().any(|&it| calls.made_by(it).contains(call));
        if all.iter().filter(|it| is_inside(it)).all(restarts)
            && !function.has_attribute("noinline")
        {
            for call in &all {
                call.add_attribute(if is_inside(call) {
                    "noinline"
                } else {
                    "alwaysinline"
                });
            }
        }
    }
}

/// How deep a recursion of a library that is known goes at most.
fn known_depth(function: Value<'_>) -> Option<usize> {
    let name = function.source_name();
    if name.starts_with("core::slice::sort::") {
        return Some(DEPTH);
    }
    (formats(function) || name.starts_with("libm::math::frexp::")).then_some(2)
}

impl Stack {
    pub(super) fn of(module: &Module<'_>, places: &Places) -> Self {
        let is_indirect = |call: &Value<'_>| {
            call.callee().is_some_and(|it| !it.is_function()) && call.asm().is_none()
        };
        let mut stack = Self {
            beyond_frames: module
                .instructions()
                .iter()
                .any(is_indirect)
                .then_some(SPARE_BYTES),
            unbounded: None,
        };
        let (calls, kernel) = (Calls::of(module), entry::function(module));
        for function in module
            .definitions()
            .into_iter()
            .filter(|&it| calls.recurses(it))
        {
            let (level, known) = (
                locals(function).sum::<usize>() + SAVED_BYTES,
                known_depth(function),
            );
            let depth = known.unwrap_or(DEPTH).min(MOST_BYTES / level).max(1);
            stack.beyond_frames = stack.beyond_frames.max(Some(SPARE_BYTES + depth * level));
            if known.is_none_or(|known| depth < known) && stack.unbounded.is_none() {
                let way = [calls.way(kernel, function), calls.way(function, function)].concat();
                let own = way.iter().rev().find_map(|&call| places.own(call));
                stack.unbounded = Some((own.unwrap_or_else(|| places.of(way[0])), depth));
            }
        }
        stack
    }

    /// What the host must reserve, given the sum of the frames.
    pub(super) fn bytes(&self, frames: usize) -> usize {
        self.beyond_frames.map_or(0, |more| frames + more)
    }
}

/// The first use of a local variable's address that is not an access at a fixed place, or else any access.
pub(super) fn local_use<'m>(module: &'m Module<'_>) -> Option<Value<'m>> {
    let (mut addresses, mut access) = (HashSet::new(), None);
    for instruction in module.instructions() {
        let operands = instruction.operands();
        let is_fixed_part = matches!(instruction.op(), Op::Gep | Op::AddrSpaceCast)
            && operands[1..].iter().all(|it| it.is_constant());
        let is_used = operands.iter().any(|it| addresses.contains(it));
        if instruction.is_alloca() || is_used && is_fixed_part {
            addresses.insert(instruction);
        } else if is_used && instruction.frames().first().is_some_and(|it| it.line != 0) {
            match instruction.intrinsic() {
                None if instruction.address().is_none() => return Some(instruction),
                Some(name) if name.starts_with("lifetime") => {}
                _ => access = access.or(Some(instruction)),
            }
        }
    }
    access
}

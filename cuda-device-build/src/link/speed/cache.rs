//! Lets the loads of global cells use the multiprocessor's own cache, wherever no thread can wait on one.
//!
//! A load that is relaxed for the whole device goes to L2 each time. One that is relaxed for its block
//! may give an old value of another block's store, until a fence or an acquire. Only a program with a
//! race can tell, and a loop that waits for such a store must still end.

use super::{panics, window};
use crate::link::entry::{self, Buffer};
use crate::link::flow::{Flow, Loop, reach};
use crate::llvm::{Kind, Module, Op, Space, Value};

/// Other functions are left alone, since their callers may loop.
pub(in crate::link) fn loads(module: &Module<'_>) {
    let flow = Flow::of(entry::function(module));
    let loops = flow
        .cycles()
        .map(|(start, latches)| flow.as_loop(start, &latches));
    let Some(mut loops) = loops.collect::<Option<Vec<_>>>() else {
        return;
    };
    loops.retain(|it| !is_counted(&flow, it));
    let free = flow
        .blocks
        .iter()
        .filter(|&&block| !loops.iter().any(|it| it.contains(block)));
    for load in free.flat_map(|block| block.instructions()) {
        let is_global = load
            .address()
            .is_some_and(|it| it.ty().kind() == Kind::Pointer(Space::GLOBAL));
        if load.op() == Op::Load && is_global && load.has_scope("device") {
            load.set_scope("block");
        }
    }
}

/// Whether counters alone decide when the loop ends, unless it panics.
fn is_counted<'m>(flow: &Flow<'m>, the_loop: &Loop<'m>) -> bool {
    let tests = the_loop.tests();
    let mut exits = the_loop
        .blocks
        .iter()
        .filter(|block| {
            block
                .successors()
                .into_iter()
                .any(|it| !the_loop.contains(it) && !panics(it))
        })
        .peekable();
    exits.peek().is_some()
        && exits.all(|&block| {
            let condition = block.branch().map(|it| it.condition);
            flow.always_passes(the_loop, block)
                && tests
                    .iter()
                    .any(|it| Some(it.comparison) == condition && window::is_linear(the_loop, it))
        })
}

/// Sends every load of a `&[T]` parameter through the read-only cache. LLVM follows an address back by
/// only a few steps, and those of a batch take more.
pub(in crate::link) fn read_only<'m>(entry: Value<'m>, buffers: &[Buffer<'m>]) {
    let loads = entry
        .instructions()
        .into_iter()
        .filter(|&it| read_only_buffer(it, buffers).is_some());
    loads.for_each(Value::mark_invariant);
}

/// The read-only buffer that this instruction reads, if it is a plain load and always reads the same one.
pub(super) fn read_only_buffer<'a, 'm>(
    load: Value<'m>,
    buffers: &'a [Buffer<'m>],
) -> Option<&'a Buffer<'m>> {
    if load.op() != Op::Load || load.is_volatile() || load.is_atomic() {
        return None;
    }
    let sources = |pointer: Value<'m>| match pointer.op() {
        Op::Gep => Some(pointer.operands()[..1].to_vec()),
        Op::Phi => Some(pointer.operands()),
        Op::Select => Some(pointer.operands()[1..].to_vec()),
        _ => None,
    };
    let mut roots = reach(load.operands(), |it| sources(it).unwrap_or_default());
    roots.retain(|&it| sources(it).is_none());
    buffers
        .iter()
        .find(|it| it.is_read_only && roots == [it.start])
}

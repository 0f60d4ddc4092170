//! `ptxas` assumes of a loop what C++ lets it: that it ends unless it has an effect, and that a signed
//! counter stays in range. Rust promises neither. It also unrolls some loops wrongly.

use crate::link::calls::Calls;
use crate::link::flow::Flow;
use crate::llvm::{Builder, Module, Op, Predicate, Value};

/// Gives an effect to every loop and recursion that is not shown to end.
///
/// After a loop, LLVM takes its exit test for true, and drops the bounds checks that follow from it.
/// If `ptxas` then deleted a loop that would not have ended, the access after it would go unchecked.
pub(in crate::link) fn keep_endless(module: &Module<'_>) {
    let calls = Calls::of(module);
    for function in module.definitions() {
        let flow = Flow::of(function);
        for (start, latches) in flow.cycles() {
            let is_kept = flow.as_loop(start, &latches).is_some_and(|it| {
                let in_each_turn =
                    |at: Value<'_>| at.block().is_some_and(|at| flow.always_passes(&it, at));
                it.ends(&flow)
                    || it
                        .instructions()
                        .any(|at| at.is_volatile() && in_each_turn(at))
            });
            if !is_kept {
                add_effect(start.end());
            }
        }
        if calls.recurses(function) {
            add_effect(flow.blocks[0].end());
        }
    }
}

/// It signals none of the profiler's events. That takes one instruction, and no register or memory.
fn add_effect(before: Value<'_>) {
    Builder::before(before).asm("pmevent.mask 0;", "", None, &[]);
}

/// Keeps `ptxas` from unrolling a loop whose count it could get wrong.
///
/// It works the count out as the limit less the counter, which overflows if they are signed and far
/// apart, and it does not expect a counter to step past its limit and wrap around.
pub(in crate::link) fn keep_rolled(module: &Module<'_>) {
    for function in module.definitions() {
        let flow = Flow::of(function);
        for (start, latches) in flow.cycles() {
            let is_plain = flow.as_loop(start, &latches).is_some_and(|it| {
                let is_signed =
                    |test: Value<'_>| test.predicate().is_some_and(Predicate::is_signed);
                let has_switch = it.blocks.iter().any(|block| block.end().op() == Op::Switch);
                it.ends(&flow)
                    && !has_switch
                    && !it.tests().iter().any(|test| is_signed(test.comparison))
            });
            if !is_plain {
                latches
                    .iter()
                    .for_each(|latch| latch.end().forbid_unrolling());
            }
        }
    }
}

/// Keeps `ptxas` from unrolling a loop that carries a truth value from one turn to the next.
///
/// If that value flips in each turn, `ptxas` can give the third of four turns the value of the fourth.
pub(in crate::link) fn keep_flags_apart(module: &Module<'_>) {
    for function in module.definitions() {
        for (start, latches) in Flow::of(function).cycles() {
            if start.phis().iter().any(|it| it.ty().bits() == Some(1)) {
                latches.iter().for_each(|it| it.end().forbid_unrolling());
            }
        }
    }
}

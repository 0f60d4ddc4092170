//! Runs a loop in batches of turns, in which many loads are in flight.
//!
//! A thread cannot start a load before the branch above it is decided, so a loop with a bounds check has
//! one load in flight. Before such a loop this puts another, whose turn is a batch of the original's.
//! It first asks whether every test on a counter passes for the whole batch, and then has none of them.
//! When the answer is no, smaller batches take over, and last the original. That takes the
//! turns which are left, and fails where it always did.

use std::iter::once;
use std::ops::Range;

use super::ahead::Ahead;
use super::replicate::{Body, Values};
use super::window::{self, Window};
use super::{early, is_opaque, panics};
use crate::link::entry::Buffer;
use crate::link::flow::{Flow, Loop, Test, reach};
use crate::link::prepare::formats;
use crate::llvm::{Block, Builder, Module, Op, Value};

/// The limits of a batch: its turns, its instructions, and the bytes that it loads, for want of registers.
const MOST_TURNS: usize = 16;
const MOST_WEIGHT: usize = 320;
const MOST_BYTES: usize = 128;
/// Each load that leaves a loop keeps a register throughout it.
const MOST_FIXED_LOADS: usize = 8;

/// A loop that only computes gains its upkeep. `ptxas` unrolls a lighter one, and in a heavier that is lost.
const COMPUTING_WEIGHTS: Range<usize> = 14..48;

/// Every loop has a preheader and one latch, and its values leave it only through phis. Returns whether
/// any was changed.
pub(in crate::link) fn loops<'m>(module: &'m Module<'_>, buffers: &[Buffer<'m>]) -> bool {
    let mut changed = false;
    for function in module.definitions().into_iter().filter(|&it| !formats(it)) {
        let mut flow = Flow::of(function);
        let cycles: Vec<_> = flow.cycles().collect();
        for (header, latches) in &cycles {
            let Some(the_loop) = flow.as_loop(*header, latches) else {
                continue;
            };
            let is_innermost = cycles
                .iter()
                .filter(|(it, _)| the_loop.contains(*it))
                .count()
                == 1;
            if is_innermost && latches.len() == 1 && batch(&flow, &the_loop, buffers).is_some() {
                (flow, changed) = (Flow::of(function), true);
            }
        }
    }
    changed
}

fn batch<'m>(flow: &Flow<'m>, the_loop: &Loop<'m>, buffers: &[Buffer<'m>]) -> Option<()> {
    let (header, latch) = (the_loop.header, the_loop.latches[0]);
    let &[a, b] = flow.predecessors(header) else {
        return None;
    };
    let before = Some(if a == latch { b } else { a }).filter(|it| it.successors().len() == 1)?;
    let (tests, others): (Vec<_>, Vec<_>) =
        (the_loop.tests().into_iter()).partition(|test| window::is_linear(the_loop, test));
    let checks = others
        .into_iter()
        .filter(|it| it.block.successors().into_iter().any(panics));
    let ahead = Ahead::of(flow, the_loop, checks.collect(), buffers);
    let most = turns(the_loop, &tests, &ahead)?;
    let always = the_loop
        .blocks
        .iter()
        .filter(|&&it| flow.always_passes(the_loop, it));
    let always = Vec::from_iter(always.flat_map(|it| it.instructions()));
    let accesses = always
        .iter()
        .filter_map(|it| Some((it.address()?, it.alignment())));
    let mut addresses = Vec::from_iter(accesses);
    // A check above such a load has kept LLVM from taking it out of the loop.
    let mut fixed = always;
    fixed.retain(|it| it.address().is_some_and(|it| the_loop.is_fixed(it)));
    if fixed.len() <= MOST_FIXED_LOADS {
        let builder = Builder::before(before.end());
        (fixed.into_iter()).for_each(|it| early::load_ahead(&builder, it, buffers));
    }
    addresses.retain(|&(it, _)| window::has_stride(the_loop, it));
    let plan = Plan {
        the_loop,
        body: Body::of(flow, the_loop),
        tests,
        ahead,
        addresses,
    };

    let mut values = Values::from_iter(
        header
            .phis()
            .into_iter()
            .map(|it| (it, it.coming_from(before))),
    );
    let mut open = before.split_off_start(flow.predecessors(before));
    for (turns, repeats) in stages(the_loop, most) {
        let rest = before.new_before();
        values = plan.build(open, &values, (turns, repeats), rest);
        open = rest;
    }
    Builder::at_end(open, latch.end()).jump(before);
    header
        .phis()
        .iter()
        .for_each(|phi| phi.set_incoming(before, values[phi]));
    latch.end().forbid_unrolling();
    Some(())
}

/// The turns of each size of batch, from `most` down, and whether it may run more than once.
///
/// A warp runs every size that one of its lanes needs, so there are few if their counts of turns may differ.
fn stages(the_loop: &Loop<'_>, most: usize) -> Vec<(usize, bool)> {
    let mut ends = the_loop.tests();
    ends.retain(|it| !it.block.successors().into_iter().any(panics));
    let sources = reach(
        ends.iter().map(|it| it.comparison).collect(),
        Value::operands,
    );
    let mut names = sources.into_iter().filter_map(Value::intrinsic);
    let is_even = !names.any(|it| it.contains("sreg.tid") || it.contains("sreg.laneid"));
    let smaller = match is_even {
        true => vec![8, 4, 3, 2],
        false => vec![most / 4],
    };
    let smaller = smaller.into_iter().filter(|it| (2..most).contains(it));
    Vec::from_iter(once((most, true)).chain(smaller.map(|it| (it, !is_even))))
}

struct Plan<'a, 'm> {
    the_loop: &'a Loop<'m>,
    body: Body<'a, 'm>,
    /// The tests that are decided for a whole batch.
    tests: Vec<Test<'m>>,
    ahead: Ahead<'a, 'm>,
    /// The addresses that every turn uses, and that move evenly, with their alignments.
    addresses: Vec<(Value<'m>, usize)>,
}

impl<'m> Plan<'_, 'm> {
    /// Builds a batch, or a loop of them, from the unfinished block `open`, where the header's phis are `start`.
    /// It goes to the empty block `rest` when none is left. Returns what the phis are there.
    fn build(
        &self,
        open: Block<'m>,
        start: &Values<'m>,
        (turns, repeats): (usize, bool),
        rest: Block<'m>,
    ) -> Values<'m> {
        let (the_loop, line) = (self.the_loop, self.the_loop.latches[0].end());
        let (head, phis) = (rest.new_before(), the_loop.header.phis());
        let [own, left] = [head, rest].map(|block| {
            let builder = Builder::at_end(block, line);
            Values::from_iter(phis.iter().map(|&it| (it, builder.phi(it.ty()))))
        });
        let leave = |from, values: &Values<'m>, to: &Values<'m>| {
            (phis.iter()).for_each(|phi| to[phi].add_incoming(values[phi], from));
        };
        let enter = |from, values: &Values<'m>| {
            let builder = Builder::at_end(from, line);
            let mut window = Window::new(the_loop, &builder, values, turns);
            for test in &self.tests {
                window.pass(test, covered(the_loop, test, turns));
            }
            let cursors = self.ahead.confine(&mut window);
            let strides = Vec::from_iter(
                self.addresses
                    .iter()
                    .map(|&(it, align)| window.stride(it, align)),
            );
            builder.branch(window.holds(), head, rest);
            leave(from, values, &own);
            leave(from, values, &left);
            (cursors, strides)
        };
        let (first_cursors, strides) = enter(open, start);

        let (builder, mut block) = (Builder::at_end(head, line), rest.new_before());
        let cursors = Vec::from_iter(first_cursors.iter().map(|it| builder.phi(it.ty())));
        let (all_pass, known) = self.ahead.build(&builder, &own, cursors.clone(), turns);
        builder.branch(all_pass, block, rest);
        leave(head, &own, &left);

        let mut values = own.clone();
        for (turn, known) in known.into_iter().enumerate() {
            let decided = (self.tests.iter()).filter(|it| turn < covered(the_loop, it, turns));
            values.extend(decided.map(|it| (it.comparison, builder.module().truth(it.passes))));
            values.extend(known);
            let next = rest.new_before();
            let done = self.body.copy(values, block, next);
            (block, values) = (next, self.body.next(&done));
            if turn + 1 < turns {
                // Each address is the last one plus its stride, which is free where that is a constant.
                let builder = Builder::at_end(next, line);
                let later = |((old, _), &stride)| (old, builder.offset(done[&old], stride));
                values.extend(self.addresses.iter().copied().zip(&strides).map(later));
            }
        }
        let start_at = |from, incoming: Vec<Value<'m>>| {
            (cursors.iter().zip(incoming)).for_each(|(phi, it)| phi.add_incoming(it, from));
        };
        start_at(open, first_cursors);
        if repeats {
            start_at(block, enter(block, &values).0);
            block.end().forbid_unrolling();
        } else {
            Builder::at_end(block, line).jump(rest);
            leave(block, &values, &left);
        }
        left
    }
}

/// In how many of a batch's turns a test is decided beforehand. The loop may end with the last one.
fn covered<'m>(the_loop: &Loop<'m>, test: &Test<'m>, turns: usize) -> usize {
    let is_last =
        test.block == the_loop.latches[0] && !test.block.successors().into_iter().any(panics);
    turns - usize::from(is_last)
}

/// The turns of the largest batch, if batches would help.
fn turns<'m>(the_loop: &Loop<'m>, decided: &[Test<'m>], ahead: &Ahead<'_, 'm>) -> Option<usize> {
    let (mut weight, mut bytes, mut accesses) = (0, 0, false);
    for instruction in the_loop.instructions() {
        if is_opaque(instruction) && !is_aside(instruction) {
            return None;
        }
        let moves = instruction
            .address()
            .is_some_and(|it| !the_loop.is_fixed(it));
        accesses |= moves;
        if moves && instruction.op() == Op::Load {
            bytes += instruction.ty().size().max(4);
        }
        weight += self::weight(instruction);
    }
    // Loads cannot pass a branch that stays, so a batch saves only the loop's own upkeep.
    let forks = |block: &Block<'_>| {
        block.successors().len() > 1 && block.successors().iter().all(|&it| the_loop.contains(it))
    };
    let most = if !accesses || the_loop.blocks.iter().any(forks) {
        4
    } else {
        MOST_TURNS
    };
    // A test that stays keeps its operands in registers until the batch's loads have started.
    let has_tests = the_loop.tests().len() > decided.len() + ahead.tests.len();
    let weight = if has_tests { 2 * weight } else { weight };
    let turns = most
        .min(MOST_WEIGHT / weight)
        .min(MOST_BYTES / bytes.max(1));
    let computes = !has_tests && COMPUTING_WEIGHTS.contains(&weight);
    let helps = (accesses || computes) && !decided.is_empty() && bytes <= MOST_BYTES / 4;
    (helps && turns > 1).then(|| 1 << turns.ilog2())
}

/// Whether this calls a function that is seldom needed and has no dealings with other threads, as math does.
fn is_aside(call: Value<'_>) -> bool {
    call.has_attribute("cold") && call.has_attribute("nosync") && !call.has_attribute("convergent")
}

/// About how many of the GPU's instructions this becomes.
fn weight(instruction: Value<'_>) -> usize {
    match instruction.op() {
        Op::Phi
        | Op::ZExt
        | Op::Trunc
        | Op::BitCast
        | Op::Freeze
        | Op::AddrSpaceCast
        | Op::PtrToInt => 0,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem if instruction.operands()[1].is_constant() => 4,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => 30,
        Op::FDiv => 10,
        Op::Call => match instruction.intrinsic().as_deref() {
            Some("sqrt") => 10,
            Some(
                "assume" | "lifetime.start" | "lifetime.end" | "experimental.noalias.scope.decl",
            ) => 0,
            _ => 1,
        },
        _ => 1,
    }
}

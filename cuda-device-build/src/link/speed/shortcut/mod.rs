//! A second build of a kernel, for the launches in which the host finds that its indices are in bounds and
//! fit 32 bits. Most of them follow from the arguments and the shape of the grid alone.

mod bound;
mod facts;
mod phis;
mod premises;
mod survey;
mod thaw;

use std::collections::HashMap;

use cuda_device_abi::{Input, Interval, Kind, Relation, Step};

use super::narrow::{self, Range};
use super::panics;
use crate::failure::Result;
use crate::link::entry;
use crate::link::flow::{Flow, comparisons};
use crate::link::record::Kernel;
use crate::llvm::{Builder, Machine, Module, Op, Value};
use facts::{Place, outcome, relation, width};
use premises::Draft;
pub(in crate::link) use premises::Premises;
use survey::Survey;

/// A longer kernel spends its time elsewhere.
const MOST_INSTRUCTIONS: usize = 1500;

/// Whether a kernel is worth a second build.
pub(in crate::link) fn suits(module: &Module<'_>, kernel: &Kernel) -> bool {
    !kernel.is_tuned()
        && !kernel.has(Kind::Tensor)
        && entry::function(module).instructions().len() <= MOST_INSTRUCTIONS
}

/// Makes the shortcut of a copy of the kernel's module, and returns what it rests on.
pub(in crate::link) fn take(
    module: &mut Module<'_>,
    kernel: &Kernel,
    machine: &Machine,
) -> Result<Option<Premises>> {
    let function = entry::function(module);
    let inputs_now = inputs(function, kernel);
    let buffers = entry::buffers(function, kernel);
    let lengths = buffers.iter().filter_map(|it| match inputs_now[&it.len] {
        Input::Argument { slot, .. } => Some(slot),
        _ => None,
    });
    let is_signed = |it: &Value<'_>| it.users().iter().any(|it| it.op() == Op::SExt);
    let signed = inputs_now
        .iter()
        .filter(|it| is_signed(it.0))
        .map(|it| *it.1);
    let mut draft = Draft::new(
        &Vec::from_iter(lengths),
        signed.collect(),
        kernel.settings.block,
    );
    let tidy = "function(instsimplify,simplifycfg,adce,early-cse)";

    flatten(function, &mut draft);
    module.run(tidy, Some(machine))?;
    let function = entry::function(module);
    thaw::freezes(function, &inputs(function, kernel));
    narrow::remainders(&function.blocks());
    if !drop_checks(function, kernel, &mut draft)
        && Flow::of(function).cycles().next().is_none()
        && !narrow::pays(function, kernel)
    {
        return Ok(None);
    }
    module.run(tidy, Some(machine))?;
    narrow(entry::function(module), kernel, &mut draft);
    module.run("function(adce,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>))", Some(machine))?;
    Ok((!draft.is_full()).then(|| draft.finish()))
}

/// The integers that a kernel is given, as far as the host may read them.
fn inputs<'m>(function: Value<'m>, kernel: &Kernel) -> HashMap<Value<'m>, Input> {
    let (slots, values) = (function.parameters(), entry::values(function, kernel));
    let argument = |value: Value<'m>, slot: Value<'m>, offset: i64| {
        let bits = width(value).filter(|it| it % 8 == 0)?;
        let input = Input::Argument {
            slot: slots.iter().position(|&it| it == slot)?.try_into().ok()?,
            offset: offset.try_into().ok()?,
            bytes: bits / 8,
        };
        Some((value, input))
    };
    let field = |load: Value<'m>| {
        let address = load.address().filter(|_| load.op() == Op::Load)?;
        let (base, offset) = match address.indexing() {
            Some((base, index, size)) => (base, index.signed()?.checked_mul(size as i64)?),
            None => (address, 0),
        };
        let (_, filled) = values.iter().find(|(it, _)| *it == base)?;
        let from_here = filled.checked_shr(offset.try_into().ok()?)?;
        let is_filled = from_here.trailing_ones() as usize >= load.ty().size();
        argument(load, base, offset).filter(|_| is_filled)
    };
    let lengths = slots.iter().filter_map(|&slot| argument(slot, slot, 0));
    let fields = function.instructions().into_iter().filter_map(field);
    lengths.chain(fields).collect()
}

/// Only a rank reads both of a pair of registers, and whoever asks for one mostly launches on one axis.
fn flatten(function: Value<'_>, draft: &mut Draft) {
    let registers = narrow::registers(function);
    let reads = |name: String| registers.iter().any(|(_, it)| *it == name);
    for (index, size) in [("ctaid", Input::Grid as fn(_) -> _), ("tid", Input::Block)] {
        if !reads(format!("{index}.z")) || !reads(format!("n{index}.y")) {
            continue;
        }
        for (axis, name) in [(1, "y"), (2, "z")] {
            let [size, one] = [draft.input(size(axis)), draft.between(Interval::point(1))];
            draft.require(size, Relation::Eq, one);
            for (call, register) in &registers {
                match register.strip_suffix(&format!("{index}.{name}")) {
                    Some("") => call.replace_uses(call.ty().constant(0)),
                    Some("n") => call.replace_uses(call.ty().constant(1)),
                    _ => {}
                }
            }
        }
    }
}

/// Takes out of each check the comparisons that the host will decide. Returns whether there are any.
fn drop_checks<'m>(function: Value<'m>, kernel: &Kernel, draft: &mut Draft) -> bool {
    let (flow, inputs) = (Flow::of(function), inputs(function, kernel));
    let mut survey = Survey::new(&flow, draft, &inputs, false);
    let mut decided = Vec::new();
    for &block in &flow.blocks {
        let Some(branch) = (block.branch()).filter(|it| panics(it.if_true) != panics(it.if_false))
        else {
            continue;
        };
        let (passes, place) = (panics(branch.if_false), survey.facts.in_block(block));
        let mut parts = comparisons(branch.condition, passes);
        parts.retain(|&it| decide(&mut survey, it, passes, place).is_some());
        decided.push((block, branch.condition, passes, parts));
    }
    for (block, condition, passes, parts) in &decided {
        let builder = Builder::before(block.end());
        block.set_condition(assuming(&builder, *condition, parts, *passes));
    }
    decided.iter().any(|(.., parts)| !parts.is_empty())
}

/// Makes it a premise that a comparison comes out as `truth`, if launches are likely to meet that.
fn decide<'m>(
    survey: &mut Survey<'_, 'm>,
    comparison: Value<'m>,
    truth: bool,
    place: Place,
) -> Option<()> {
    let (sides, holds) = (comparison.operands(), relation(outcome(comparison, truth)));
    let bits = width(sides[0])?;
    let [a, b] = [0, 1].map(|side| survey.at(sides[side], place));
    let [always_a, always_b] = [a, b].map(|it| survey.draft.always(it.node));
    if always_a.always(holds, always_b) {
        return Some(());
    }
    let gap = a.with(b.reversed(), a.node);
    let samples = survey
        .draft
        .sampled(a.node)
        .zip(survey.draft.sampled(b.node));
    let is_likely =
        { samples }.any(|((a, _), (b, _))| !a.is_empty() && !b.is_empty() && a.always(holds, b));
    if gap.is_slack() || !is_likely {
        return None;
    }
    let mut reached = a.node;
    for index in Vec::from_iter(survey.facts.of(place)) {
        let fact = survey.facts.all[index].clone();
        let own_bits = width(fact.other).unwrap_or(bits);
        let subject = survey.total(&fact.subject, fact.before, own_bits);
        let other = survey.at(fact.other, fact.before);
        if subject.is_uniform() && other.is_uniform() {
            // A launch that never gets here need not pass.
            let left = (survey.draft).add(Step::Given(subject.node, fact.relation, other.node));
            reached = survey.draft.add(Step::Provided(reached, left));
        } else if subject.roots & gap.roots != 0 && survey.mark(fact.source.0) & gap.heeded == 0 {
            // This branch may be what keeps the index in bounds, as `i % n > 0` does for `i - 1`.
            return None;
        }
    }
    survey.draft.require(reached, holds, b.node);
    Some(())
}

/// Builds `condition` anew, with `truth` in the place of these parts of it.
fn assuming<'m>(
    builder: &Builder<'m>,
    condition: Value<'m>,
    parts: &[Value<'m>],
    truth: bool,
) -> Value<'m> {
    if parts.contains(&condition) {
        return builder.module().truth(truth);
    }
    if !(comparisons(condition, truth).iter()).any(|it| parts.contains(it)) {
        return condition;
    }
    let renewed = |it| (it, assuming(builder, it, parts, truth));
    let operands = HashMap::from_iter(condition.operands().into_iter().map(renewed));
    let copy = builder.copy(condition);
    copy.renew_operands(&operands);
    copy
}

/// Makes it a premise that each 64-bit index fits 32 bits, if that is likely, and computes it so.
fn narrow<'m>(function: Value<'m>, kernel: &Kernel, draft: &mut Draft) {
    let (flow, inputs) = (Flow::of(function), inputs(function, kernel));
    let mut survey = Survey::new(&flow, draft, &inputs, true);
    let (mut known, indices) = (HashMap::new(), narrow::indices(function));
    let instructions = flow.blocks.iter().flat_map(|it| it.instructions());
    for value in function.parameters().into_iter().chain(instructions) {
        if !indices.contains(&value) {
            continue;
        }
        let place = value.block().and_then(|it| survey.facts.in_block(it));
        let node = survey.at(value, place).node;
        let draft = &mut *survey.draft;
        let fits = |all: &Interval| {
            let samples = Vec::from_iter(draft.sampled(node).filter(|(it, _)| !it.is_empty()));
            let is_usual = |&&(_, is_long): &&(Interval, bool)| !is_long;
            let mut usual = samples.iter().filter(is_usual).peekable();
            match usual.peek() {
                Some(_) => usual.all(|(it, _)| it.within(*all)),
                None => samples.iter().any(|(it, _)| it.within(*all)),
            }
        };
        let words = [
            Interval::new(0, i32::MAX.into()),
            Interval::any(32),
            Interval::new(0, u32::MAX.into()),
        ];
        if let Some(all) = words.into_iter().find(fits) {
            let [least, most] = [all.least, all.most].map(|it| draft.between(Interval::point(it)));
            draft.require(node, Relation::Sge, least);
            draft.require(node, Relation::Sle, most);
            let (least, most) = (all.least.into(), all.most.into());
            known.insert(value, Range { least, most });
        }
    }
    narrow::within(&flow, &flow.blocks, known);
}

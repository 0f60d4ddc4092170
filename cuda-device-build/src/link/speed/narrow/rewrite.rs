//! Computes in 32 bits what is known to fit them.

use std::collections::HashMap;

use super::range::{Range, Ranges};
use super::sizes::is_scaled;
use crate::llvm::{Block, Builder, Kind, Op, Predicate, Value};

/// How a 32-bit value becomes the 64-bit one, if every number of a range can be had so.
fn extension(range: Range) -> Option<Op> {
    [(Range::U32, Op::ZExt), (Range::I32, Op::SExt)]
        .into_iter()
        .find(|(all, _)| range.within(*all))
        .map(|(_, op)| op)
}

fn is_long(value: Value<'_>) -> bool {
    value.ty().kind() == Kind::Integer(64)
}

/// LLVM writes `a % b` as `a - a / b * b` beside a quotient, which hides its range. This undoes that.
pub(in crate::link) fn remainders(blocks: &[Block<'_>]) {
    for difference in blocks
        .iter()
        .flat_map(|it| it.instructions())
        .filter(|it| it.op() == Op::Sub)
    {
        if let [a, product] = difference.operands()[..]
            && let (Op::Mul, &[quotient, b]) = (product.op(), &product.operands()[..])
            && quotient.op() == Op::UDiv
            && quotient.operands() == [a, b]
        {
            difference.replace_uses(Builder::before(difference).binary(Op::URem, a, b));
        }
    }
}

/// `blocks` are in an order in which only a phi uses a later value.
pub(super) fn blocks<'m>(ranges: &Ranges<'_, 'm>, blocks: &[Block<'m>]) {
    let mut halves = Halves(HashMap::new());
    let (mut phis, mut replaced) = (Vec::new(), Vec::new());
    for &block in blocks {
        let instructions = block.instructions();
        let after_phis = instructions[block.phis().len()];
        for old in instructions {
            let builder = Builder::before(old);
            let (short, long) = (builder.module().integer_type(32), old.ty());
            if is_scaled(old) || old.indexing().is_some() {
                // An index that has passed its check fits, though it may not elsewhere.
                let at = usize::from(!is_scaled(old));
                let index = old.operands()[at];
                let is_sum = matches!(index.op(), Op::Add | Op::Mul) && !is_scaled(index);
                if is_long(index)
                    && is_sum
                    && extension(ranges.anywhere(index)).is_none()
                    && ranges.operands(old)[at].within(Range::U32)
                {
                    old.set_operand(
                        at,
                        builder.cast(Op::ZExt, halves.anew(&builder, index, 2), index.ty()),
                    );
                }
                continue;
            }
            // A part of a long value would only hide from later passes how the two are related.
            let is_short = |it: &Value<'m>| {
                let is_source = it.op() == Op::Load || !it.is_instruction();
                !is_long(*it)
                    || halves.0.contains_key(it)
                    || old.op() == Op::ICmp && halves.step(*it).is_some()
                    || is_source && extension(ranges.anywhere(*it)).is_some()
            };
            if !matches!(
                old.op(),
                Op::Phi | Op::Mul | Op::UDiv | Op::URem | Op::UiToFp
            ) && old.intrinsic().is_none_or(|it| it != "umin")
                && !old.operands().iter().all(is_short)
            {
                continue;
            }
            let Some(extend) = extension(ranges.anywhere(old)).filter(|_| is_long(old)) else {
                replaced.extend(
                    halves
                        .with_short_operands(ranges, &builder, old)
                        .map(|new| (old, new)),
                );
                continue;
            };
            let (low, builder) = match old.op() {
                Op::Phi => (
                    Some(builder.phi(short)).inspect(|&new| phis.push((old, new))),
                    Builder::before(after_phis),
                ),
                _ => (halves.computed(ranges, &builder, old), builder),
            };
            if let Some(low) = low {
                halves.0.insert(old, low);
                // An address takes a constant offset for free, as long as it can be seen.
                if !(old.adds() && old.operands()[1].is_constant()) {
                    replaced.push((old, builder.cast(extend, low, long)));
                }
            }
        }
    }
    for (old, new) in phis {
        let mut values = HashMap::new();
        for (value, from) in old.incoming() {
            new.add_incoming(
                *values
                    .entry(from)
                    .or_insert_with(|| halves.low(&Builder::before(from.end()), value)),
                from,
            );
        }
    }
    replaced
        .into_iter()
        .for_each(|(old, new)| old.replace_uses(new));
}

/// The low half of each 64-bit value that has been computed anew.
struct Halves<'m>(HashMap<Value<'m>, Value<'m>>);

impl<'m> Halves<'m> {
    fn low(&self, builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
        match (self.0.get(&value), self.step(value)) {
            (Some(&low), _) => low,
            // So a counter stays one, though its last step may not fit.
            (None, Some((low, step))) => builder.binary(Op::Add, low, self.low(builder, step)),
            _ => builder.cast(Op::Trunc, value, builder.module().integer_type(32)),
        }
    }

    /// The low half of sums and products, to this depth, from the low halves of their parts.
    fn anew(&self, builder: &Builder<'m>, value: Value<'m>, depth: u32) -> Value<'m> {
        match (value.op(), &value.operands()[..]) {
            (op @ (Op::Add | Op::Mul), &[a, b]) if depth > 0 && !self.0.contains_key(&value) => {
                let [a, b] = [a, b].map(|it| self.anew(builder, it, depth - 1));
                builder.binary(op, a, b)
            }
            _ => self.low(builder, value),
        }
    }

    /// If a value is a sum whose first part has been computed anew, that part and the other.
    fn step(&self, value: Value<'m>) -> Option<(Value<'m>, Value<'m>)> {
        match value.operands()[..] {
            [a, b] if value.op() == Op::Add => Some((*self.0.get(&a)?, b)),
            _ => None,
        }
    }

    /// The low half of an instruction whose result fits, if the low halves of its operands decide it.
    fn computed(
        &self,
        ranges: &Ranges<'_, 'm>,
        builder: &Builder<'m>,
        old: Value<'m>,
    ) -> Option<Value<'m>> {
        let (operands, sizes, result) =
            (old.operands(), ranges.operands(old), ranges.anywhere(old));
        let low = |index: usize| self.low(builder, operands[index]);
        let fit = |all: Range| sizes.len() > 1 && sizes[0].within(all) && sizes[1].within(all);
        let is_short_shift = || sizes[1].within(Range { least: 0, most: 31 });
        let intrinsic = |name: &str| builder.intrinsic(&format!("llvm.{name}"), low(0), low(1));
        Some(match (old.op(), old.intrinsic().as_deref()) {
            (op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl), _)
                if op != Op::Shl || is_short_shift() =>
            {
                let new = builder.binary(op, low(0), low(1));
                let [unsigned, signed] =
                    [Range::U32, Range::I32].map(|all| fit(all) && result.within(all));
                new.promise_no_wrap(unsigned, signed);
                new
            }
            (Op::Or, _) if old.adds() && fit(Range::U32) => {
                let new = builder.binary(Op::Add, low(0), low(1));
                new.promise_no_wrap(true, false);
                new
            }
            (op @ (Op::And | Op::Or | Op::Xor), _) => builder.binary(op, low(0), low(1)),
            (Op::LShr, _) if fit(Range::U32) && is_short_shift() => {
                builder.binary(Op::LShr, low(0), low(1))
            }
            (op @ (Op::UDiv | Op::URem), _) if fit(Range::U32) => {
                builder.binary(op, low(0), low(1))
            }
            // Any divisor above the dividend gives the same.
            (op @ (Op::UDiv | Op::URem), _)
                if sizes[0].within(Range {
                    least: 0,
                    most: Range::U32.most - 1,
                }) =>
            {
                let divisor =
                    builder.intrinsic("llvm.umin", operands[1], old.ty().constant(u32::MAX.into()));
                builder.binary(op, low(0), self.low(builder, divisor))
            }
            // Extending the sign keeps the order of unsigned numbers too.
            (_, Some(name @ ("umin" | "umax"))) if fit(Range::U32) || fit(Range::I32) => {
                intrinsic(name)
            }
            (_, Some("umin")) => builder.cast(
                Op::Trunc,
                builder.copy(old),
                builder.module().integer_type(32),
            ),
            (_, Some(name @ ("smin" | "smax"))) if fit(Range::I32) => intrinsic(name),
            (_, Some(name @ "usub.sat")) if fit(Range::U32) => intrinsic(name),
            (Op::Select, _) => builder.select(operands[0], low(1), low(2)),
            (Op::Freeze, _) => builder.freeze(low(0)),
            // Its bytes start with the low half, and LLVM would keep a part of the whole in 64 bits.
            (Op::Load, _) if !old.is_atomic() && !old.is_volatile() && old.alignment() >= 4 => {
                builder.load(builder.module().integer_type(32), operands[0])
            }
            (op @ (Op::ZExt | Op::SExt), _) if operands[0].ty().bits() <= Some(32) => {
                builder.cast(op, operands[0], builder.module().integer_type(32))
            }
            _ => return None,
        })
    }

    /// An instruction whose result stays as it is, on operands that are known to fit.
    fn with_short_operands(
        &self,
        ranges: &Ranges<'_, 'm>,
        builder: &Builder<'m>,
        old: Value<'m>,
    ) -> Option<Value<'m>> {
        let operands = old.operands();
        if !matches!(old.op(), Op::ICmp | Op::Mul | Op::UiToFp) || !is_long(operands[0]) {
            return None;
        }
        let (sizes, low) = (ranges.operands(old), |index: usize| {
            self.low(builder, operands[index])
        });
        let fit = |all: Range| sizes.iter().all(|it| it.within(all));
        let widened = |index: usize| match extension(sizes[index]) {
            Some(extend) => builder.cast(extend, low(index), old.ty()),
            None => operands[index],
        };
        match (old.op(), old.predicate()) {
            (_, Some(relation))
                if fit(Range::I32) || fit(Range::U32) && !Predicate::is_signed(relation) =>
            {
                Some(builder.compare(relation, low(0), low(1)))
            }
            (Op::UiToFp, _) if fit(Range::U32) => Some(builder.cast(Op::UiToFp, low(0), old.ty())),
            // The GPU multiplies two words to a long one in one instruction.
            (Op::Mul, _) if !operands[1].is_constant() => {
                Some(builder.binary(Op::Mul, widened(0), widened(1)))
            }
            _ => None,
        }
    }
}

//! The least and the most that each integer of some blocks can be.

use std::collections::HashMap;

use crate::link::flow::{Flow, comparisons};
use crate::llvm::{Block, Kind, Op, Predicate, Value};

/// Of an integer that is read as signed.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::link) struct Range {
    pub(in crate::link) least: i128,
    pub(in crate::link) most: i128,
}

/// A phi that grows goes straight to the next of these, so that the search ends soon.
const STAGES: [i128; 6] = [
    1 << 28,
    1 << 30,
    (1 << 31) - 2,
    (1 << 32) - 2,
    (1 << 32) - 1,
    i64::MAX as i128,
];

impl Range {
    pub(super) const I32: Self = Self::signed(32);
    pub(super) const U32: Self = Self {
        least: 0,
        most: u32::MAX as i128,
    };

    const fn signed(bits: u32) -> Self {
        Self {
            least: -(1 << (bits - 1)),
            most: (1 << (bits - 1)) - 1,
        }
    }

    pub(super) fn within(self, other: Self) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }

    /// The range of an operation that is greatest and least where its operands are.
    fn corners(self, other: Self, op: impl Fn(i128, i128) -> i128) -> Self {
        let all = [self.least, self.most].map(|a| [op(a, other.least), op(a, other.most)]);
        let [least, most] =
            [i128::min, i128::max].map(|pick| all.into_iter().flatten().fold(all[0][0], pick));
        Self { least, most }
    }

    /// What is left if `self relation other` holds.
    fn given(self, relation: Predicate, other: Self) -> Self {
        let Self {
            mut least,
            mut most,
        } = self;
        let is_ordered = relation.is_signed()
            || other.least >= 0
                && (least >= 0 || matches!(relation, Predicate::Ult | Predicate::Ule));
        match relation {
            Predicate::Ne if other.least == other.most => least += i128::from(least == other.least),
            _ if !is_ordered => {}
            Predicate::Ult => (least, most) = (least.max(0), most.min(other.most - 1)),
            Predicate::Ule => (least, most) = (least.max(0), most.min(other.most)),
            Predicate::Slt => most = most.min(other.most - 1),
            Predicate::Sle => most = most.min(other.most),
            Predicate::Ugt | Predicate::Sgt => least = least.max(other.least + 1),
            Predicate::Uge | Predicate::Sge => least = least.max(other.least),
            Predicate::Eq | Predicate::Ne => {}
        }
        // If nothing is left the place is never reached, and any range serves.
        Self {
            least: least.min(most),
            most,
        }
    }
}

/// That a value stands in `relation` to `other` on the way from one block to the next.
struct Fact<'m> {
    edge: (Block<'m>, Block<'m>),
    relation: Predicate,
    other: Value<'m>,
}

pub(super) struct Ranges<'a, 'm> {
    flow: &'a Flow<'m>,
    facts: HashMap<Value<'m>, Vec<Fact<'m>>>,
    found: HashMap<Value<'m>, Range>,
}

fn width(value: Value<'_>) -> Option<u32> {
    let Kind::Integer(bits @ 1..=64) = value.ty().kind() else {
        return None;
    };
    Some(bits)
}

impl<'a, 'm> Ranges<'a, 'm> {
    /// `blocks` are in the flow's order, and have no way in but to the first.
    pub(super) fn of(
        flow: &'a Flow<'m>,
        blocks: &[Block<'m>],
        known: HashMap<Value<'m>, Range>,
    ) -> Self {
        let mut integers = Vec::from_iter(blocks.iter().flat_map(|it| it.instructions()));
        integers.retain(|it| width(*it).is_some() && !known.contains_key(it));
        let mut ranges = Self {
            flow,
            facts: HashMap::new(),
            found: known,
        };
        blocks.iter().for_each(|&block| ranges.learn(block));
        // Every range only grows. When none does, each follows from its operands'.
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &value in &integers {
                let (full, old) = (
                    Range::signed(width(value).unwrap_or(64)),
                    ranges.found.get(&value).copied(),
                );
                let new = ranges
                    .computed(value)
                    .filter(|it| it.within(full))
                    .unwrap_or(full);
                let mut new = old.map_or(new, |old| old.or(new));
                if let Some(old) = old.filter(|_| value.op() == Op::Phi) {
                    let stage = |size| STAGES.into_iter().find(|&it| it >= size);
                    if new.most > old.most {
                        new.most = stage(new.most).map_or(full.most, |it| it.min(full.most));
                    }
                    if new.least < old.least {
                        new.least = if new.least >= 0 { 0 } else { full.least };
                    }
                }
                grew |= ranges.found.insert(value, new) != Some(new);
            }
        }
        ranges
    }

    fn learn(&mut self, block: Block<'m>) {
        let Some(branch) = block.branch().filter(|it| it.if_true != it.if_false) else {
            return;
        };
        for (to, truth) in [(branch.if_true, true), (branch.if_false, false)] {
            for comparison in comparisons(branch.condition, truth) {
                let (stated, sides) = (
                    comparison.predicate().expect("it compares"),
                    comparison.operands(),
                );
                let holds = if truth { stated } else { stated.inverse() };
                for (value, relation, other) in [
                    (sides[0], holds, sides[1]),
                    (sides[1], holds.swapped(), sides[0]),
                ] {
                    self.facts.entry(value).or_default().push(Fact {
                        edge: (block, to),
                        relation,
                        other,
                    });
                }
            }
        }
    }

    /// Wherever it is used.
    pub(super) fn anywhere(&self, value: Value<'m>) -> Range {
        match value.signed() {
            Some(number) => Range {
                least: number.into(),
                most: number.into(),
            },
            None => self
                .found
                .get(&value)
                .copied()
                .unwrap_or(Range::signed(width(value).unwrap_or(64))),
        }
    }

    /// Where `block` uses it, or on its way from there to `next`.
    fn on(&self, value: Value<'m>, block: Block<'m>, next: Option<Block<'m>>) -> Range {
        let mut range = self.anywhere(value);
        // A counter may be stepped before its old value is tested.
        if let (Op::Add, &[counter, step]) = (value.op(), &value.operands()[..])
            && counter.op() == Op::Phi
        {
            let sum = self
                .on(counter, block, next)
                .corners(self.anywhere(step), |a, b| a + b);
            range = if sum.within(range) { sum } else { range };
        }
        let applies = |Fact {
                           edge: (from, to), ..
                       }: &&Fact<'m>| {
            (*from, Some(*to)) == (block, next)
                || self.flow.predecessors(*to).len() == 1 && self.flow.dominates(*to, block)
        };
        let facts = self
            .facts
            .get(&value)
            .into_iter()
            .flatten()
            .filter(|_| !value.is_constant())
            .filter(applies);
        facts.fold(range, |range, fact| {
            range.given(fact.relation, self.anywhere(fact.other))
        })
    }

    /// The ranges of an instruction's operands, where it uses them.
    pub(super) fn operands(&self, instruction: Value<'m>) -> Vec<Range> {
        let block = instruction.block().expect("it is an instruction");
        instruction
            .operands()
            .into_iter()
            .map(|it| self.on(it, block, None))
            .collect()
    }

    /// As if nothing wrapped around.
    fn computed(&self, value: Value<'m>) -> Option<Range> {
        if value.op() == Op::Phi {
            let is_known = |it: &Value<'m>| !it.is_instruction() || self.found.contains_key(it);
            let edges = value.incoming().into_iter().filter(|(it, _)| is_known(it));
            return edges
                .map(|(it, from)| self.on(it, from, value.block()))
                .reduce(Range::or);
        }
        let all = self.operands(value);
        let (a, b) = (*all.first()?, *all.get(1).unwrap_or(all.first()?));
        let (natural, up_to) = (a.least >= 0 && b.least >= 0, |most| Range {
            least: 0,
            most,
        });
        let shift = u32::try_from(b.least)
            .ok()
            .filter(|&it| it < 63 && b.least == b.most);
        Some(match (value.op(), value.intrinsic().as_deref()) {
            (Op::Add, _) => a.corners(b, |a, b| a + b),
            (Op::Sub, _) => a.corners(b, |a, b| a - b),
            (Op::Mul, _) => a.corners(b, |a, b| a * b),
            (Op::Shl, _) => shift.map(|by| a.corners(b, |a, _| a << by))?,
            (Op::LShr, _) if natural => {
                shift.map_or(up_to(a.most), |by| a.corners(b, |a, _| a >> by))
            }
            (Op::UDiv, _) if natural => up_to(a.most / b.least.max(1)),
            (Op::UDiv, _) | (_, Some("usub.sat")) if a.least >= 0 => up_to(a.most),
            (Op::URem | Op::And, _) | (_, Some("umin")) => up_to(
                [a, b]
                    .iter()
                    .filter(|it| it.least >= 0)
                    .map(|it| it.most)
                    .min()?,
            ),
            (Op::Or | Op::Xor, _) if natural => {
                up_to((1 << (128 - a.most.max(b.most).leading_zeros())) - 1)
            }
            (_, Some("umax" | "smin" | "smax")) => a.or(b),
            (Op::Select, _) => b.or(all[2]),
            (Op::ZExt, _) if a.least < 0 => up_to((1 << width(value.operands()[0])?) - 1),
            (Op::ZExt | Op::SExt | Op::Trunc, _) => width(value.operands()[0]).map(|_| a)?,
            // Ranges take no account of flags, so they also hold where LLVM would call a value poison.
            (Op::Freeze, _) => a,
            _ => return None,
        })
    }
}

//! Turns the integers of a kernel into steps, from which the host works out their intervals.

use std::collections::HashMap;

use cuda_device_abi::{Input, Interval, Operation, Relation, Step};

use super::bound::Bound;
use super::facts::{Facts, Place, Sum, width, without};
use super::premises::Draft;
use crate::link::flow::Flow;
use crate::llvm::{Op, Value};

/// A larger factor makes a hash, whose 64 bits are all in use.
const MOST_FACTOR: u64 = 1 << 16;

/// After so many sums the rest are unknown, so that no kernel holds up the build.
const MOST_EFFORT: usize = 20_000;

/// It describes the function as it was when this was made.
pub(super) struct Survey<'a, 'm> {
    pub(super) flow: &'a Flow<'m>,
    pub(super) draft: &'a mut Draft,
    pub(super) facts: Facts<'a, 'm>,
    inputs: &'a HashMap<Value<'m>, Input>,
    /// The bound of a sum of terms at a place.
    pub(super) sums: HashMap<(Vec<Value<'m>>, Place), Bound>,
    pub(super) phis: HashMap<Value<'m>, Bound>,
    /// The phis of loops whose bounds are being worked out.
    pub(super) open: Vec<Value<'m>>,
    /// What the counter in a loop's test is while that comes out a given way.
    pub(super) passing: HashMap<(Value<'m>, bool), (Vec<Value<'m>>, Bound)>,
    bits: HashMap<Value<'m>, usize>,
    comparisons: HashMap<Value<'m>, usize>,
    effort: usize,
}

impl<'a, 'm> Survey<'a, 'm> {
    pub(super) fn new(
        flow: &'a Flow<'m>,
        draft: &'a mut Draft,
        inputs: &'a HashMap<Value<'m>, Input>,
        has_checks: bool,
    ) -> Self {
        Self {
            flow,
            draft,
            facts: Facts::new(flow, has_checks),
            inputs,
            sums: HashMap::new(),
            phis: HashMap::new(),
            open: Vec::new(),
            passing: HashMap::new(),
            bits: HashMap::new(),
            comparisons: HashMap::new(),
            effort: 0,
        }
    }

    /// Makes a variable of `value`.
    pub(super) fn root(&mut self, value: Value<'m>, bound: Bound) -> Bound {
        let count = self.bits.len();
        let bit = 1 << (*self.bits.entry(value).or_insert(count) % 64);
        Bound {
            roots: bound.roots | bit,
            rises: bound.rises | bit,
            ..bound
        }
    }

    /// The bit of [`Bound::heeded`] that stands for a comparison.
    pub(super) fn mark(&mut self, comparison: Value<'m>) -> u128 {
        let count = self.comparisons.len();
        1 << (*self.comparisons.entry(comparison).or_insert(count) % 128)
    }

    pub(super) fn unknown(&mut self, bits: u8) -> Bound {
        Bound {
            is_data: true,
            ..Bound::of(self.draft.between(Interval::any(bits)))
        }
    }

    pub(super) fn compute(&mut self, operation: Operation, a: Bound, b: Bound, bits: u8) -> Bound {
        use Operation::{And, LShr, Sub, UDiv, UMin, URem, USubSat};
        let node = self
            .draft
            .add(Step::Compute(operation, a.node, b.node, bits));
        match operation {
            Sub | USubSat | UDiv | LShr => a.with(b.reversed(), node),
            URem | And | UMin if b.is_uniform() => a.below(b, node),
            UMin if a.is_uniform() => b.below(a, node),
            _ => a.with(b, node),
        }
    }

    /// The values of an integer of at most 64 bits in the threads that are at `place`.
    pub(super) fn at(&mut self, value: Value<'m>, place: Place) -> Bound {
        let bits = width(value).expect("it is an integer");
        self.total(&Sum::of(value), place, bits)
    }

    pub(super) fn total(&mut self, sum: &Sum<'m>, place: Place, bits: u8) -> Bound {
        let constant = sum.constant << (64 - bits) >> (64 - bits);
        if sum.terms.is_empty() {
            return Bound::of(self.draft.between(Interval::point(constant)));
        }
        let terms = self.sum(&sum.terms, place, bits);
        let node = self.draft.plus(terms.node, constant, bits);
        Bound { node, ..terms }
    }

    fn sum(&mut self, terms: &[Value<'m>], place: Place, bits: u8) -> Bound {
        let key = (terms.to_vec(), place);
        if let Some(&known) = self.sums.get(&key) {
            return known;
        }
        self.effort += 1;
        if self.draft.is_full() || self.effort > MOST_EFFORT {
            return self.unknown(bits);
        }
        // The facts on this very sum, and the most of its terms that another is about.
        let (mut own, mut part) = (Vec::new(), terms[..1].to_vec());
        let extends = |subject: &[Value<'m>]| match *subject {
            [wide] if wide.op() == Op::ZExt && wide.operands() == terms => width(wide),
            _ => None,
        };
        for index in self.facts.of(place) {
            let subject = &self.facts.all[index].subject.terms;
            match without(terms, subject) {
                Some(rest) if rest.is_empty() => own.push((index, bits)),
                Some(_) if subject.len() > part.len() => part.clone_from(subject),
                _ => own.extend(extends(subject).map(|wide| (index, wide))),
            }
        }
        let mut bound = match *terms {
            [term] => self.term(term, place, bits),
            _ => {
                let rest = without(terms, &part).expect("it is a part");
                let [a, b] = [part, rest].map(|it| self.sum(&it, place, bits));
                self.compute(Operation::Add, a, b, bits)
            }
        };
        if !bound.is_uniform() {
            for (index, wide) in own.into_iter().rev() {
                let before = bound.node;
                if wide != bits {
                    bound.node = self.draft.add(Step::Unsigned(before, bits));
                }
                bound = self.given(bound, index, wide);
                if wide != bits {
                    let low = self.draft.truncated(bound.node, bits);
                    bound.node = self.draft.add(Step::Meet(low, before));
                }
            }
        }
        self.sums.insert(key, bound);
        bound
    }

    /// What is left of the terms of a fact's subject where that holds.
    fn given(&mut self, terms: Bound, index: usize, bits: u8) -> Bound {
        use Relation::{Eq, Sle, Slt, Ule, Ult};
        let fact = self.facts.all[index].clone();
        let other = self.at(fact.other, fact.before);
        let constant = fact.subject.constant << (64 - bits) >> (64 - bits);
        let subject = self.draft.plus(terms.node, constant, bits);
        let mut node = (self.draft).add(Step::Given(subject, fact.relation, other.node));
        if let Some((_, passing)) =
            (self.passing.get(&fact.source)).filter(|(counter, _)| *counter == fact.subject.terms)
        {
            node = self.draft.add(Step::Meet(node, passing.node));
        }
        if constant != 0 {
            let back = self.draft.plus(node, constant.wrapping_neg(), bits);
            node = self.draft.add(Step::Meet(back, terms.node));
        }
        let mut bound = match fact.relation {
            Eq | Ult | Ule | Slt | Sle => terms.below(other, node),
            _ => Bound { node, ..terms },
        };
        bound.heeded |= self.mark(fact.source.0);
        bound
    }

    /// A value that is no sum, from its operands alone.
    fn term(&mut self, value: Value<'m>, place: Place, bits: u8) -> Bound {
        if let Some(&input) = self.inputs.get(&value) {
            return Bound::of(self.draft.input(input));
        }
        if !value.is_instruction() {
            return self.unknown(bits);
        }
        let (operands, name) = (value.operands(), value.intrinsic());
        let operation = match (value.op(), name.as_deref()) {
            (Op::Phi, _) => return self.phi(value, bits),
            (Op::Select, _) => {
                let [a, b] = [(1, true), (2, false)].map(|(arm, truth)| {
                    let place = self.facts.assuming(place, operands[0], truth);
                    self.at(operands[arm], place)
                });
                return a.with(b, self.draft.add(Step::Hull(a.node, b.node)));
            }
            (op @ (Op::ZExt | Op::SExt | Op::Trunc), _) => {
                let Some(from) = width(operands[0]) else {
                    return self.unknown(bits);
                };
                let inner = self.at(operands[0], place);
                let node = match op {
                    Op::ZExt => self.draft.add(Step::Unsigned(inner.node, from)),
                    Op::Trunc => self.draft.truncated(inner.node, bits),
                    _ => inner.node,
                };
                return Bound { node, ..inner };
            }
            (Op::Xor, _) if operands[1].signed() == Some(-1) => {
                let [a, ones] = [0, 1].map(|it| self.at(operands[it], place));
                return self.compute(Operation::Sub, ones, a, bits);
            }
            // LLVM writes `a / b * b` like this.
            (Op::Sub, _)
                if operands[1].op() == Op::URem && operands[1].operands()[0] == operands[0] =>
            {
                let [a, b] = [0, 1].map(|it| self.at(operands[1].operands()[it], place));
                let quotient = self.compute(Operation::UDiv, a, b, bits);
                return self.compute(Operation::Mul, quotient, b, bits);
            }
            (Op::Mul, _)
                if (operands[1].signed()).is_some_and(|it| it.unsigned_abs() > MOST_FACTOR) =>
            {
                return self.unknown(bits);
            }
            _ if value.adds() => Operation::Add,
            (Op::Sub, _) => Operation::Sub,
            (Op::Mul, _) => Operation::Mul,
            (Op::Shl, _) => Operation::Shl,
            (Op::LShr, _) => Operation::LShr,
            (Op::AShr, _) => Operation::AShr,
            (Op::UDiv, _) => Operation::UDiv,
            (Op::URem, _) => Operation::URem,
            (Op::And, _) => Operation::And,
            (Op::Or, _) => Operation::Or,
            (Op::Xor, _) => Operation::Xor,
            (_, Some("umin")) => Operation::UMin,
            (_, Some("umax")) => Operation::UMax,
            (_, Some("smin")) => Operation::SMin,
            (_, Some("smax")) => Operation::SMax,
            (_, Some("usub.sat")) => Operation::USubSat,
            (_, Some(name)) => {
                return (self.register(value, name)).unwrap_or_else(|| self.unknown(bits));
            }
            _ => return self.unknown(bits),
        };
        let [a, b] = [0, 1].map(|it| self.at(operands[it], place));
        self.compute(operation, a, b, bits)
    }

    /// An index of the thread or the block, or a size of the block or the grid.
    fn register(&mut self, call: Value<'m>, name: &str) -> Option<Bound> {
        let name = name.strip_prefix("nvvm.read.ptx.sreg.")?;
        if name == "laneid" {
            let lanes = self.draft.between(Interval::new(0, 31));
            return Some(self.root(call, Bound::of(lanes)));
        }
        let (register, axis) = name.split_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis)? as u8;
        let size = match register {
            "tid" | "ntid" => self.draft.block(axis),
            "ctaid" | "nctaid" => self.draft.input(Input::Grid(axis)),
            _ => return None,
        };
        if register.starts_with('n') {
            return Some(Bound::of(size));
        }
        let any = self.draft.between(Interval::any(64));
        let indices = self.draft.add(Step::Given(any, Relation::Ult, size));
        Some(self.root(call.callee()?, Bound::of(indices)))
    }
}

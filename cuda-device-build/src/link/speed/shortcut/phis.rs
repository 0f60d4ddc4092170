//! The bounds of the values that depend on the way a thread has come, and of loops' counters above all.

use std::mem;

use cuda_device_abi::{Interval, Operation, Relation, Step};

use super::bound::Bound;
use super::facts::{Place, Sum, relation, width, without};
use super::survey::Survey;
use crate::link::flow::{Loop, Test};
use crate::link::speed::panics;
use crate::llvm::{Block, Op, Value};

/// Each phi that is open doubles the work.
const MOST_OPEN: usize = 2;

/// A loop with one way in.
struct Entered<'m> {
    the_loop: Loop<'m>,
    before: Block<'m>,
    place: Place,
}

/// A test that every turn passes, on a counter plus something fixed.
struct Limit<'m> {
    phi: Value<'m>,
    /// What is added to the counter.
    offset: Bound,
    step: Bound,
    /// Their sum in the turns that pass.
    passing: Bound,
}

impl<'m> Survey<'_, 'm> {
    pub(super) fn phi(&mut self, phi: Value<'m>, bits: u8) -> Bound {
        if let Some(&known) = self.phis.get(&phi) {
            return known;
        }
        let block = phi.block().expect("it is an instruction");
        let cycle = self.flow.cycles().find(|(start, _)| *start == block);
        let bound = match cycle {
            None => self.incoming(phi, block),
            Some((_, latches)) => {
                let bound = match self.counter(phi, block, &latches, bits) {
                    Some(bound) => bound,
                    None if self.open.contains(&phi) || self.open.len() == MOST_OPEN => {
                        return self.unknown(bits);
                    }
                    // What is found meanwhile knows nothing of this phi. That is true, but not worth keeping.
                    None => {
                        let kept = (mem::take(&mut self.sums), self.phis.clone());
                        self.open.push(phi);
                        let bound = self.incoming(phi, block);
                        self.open.pop();
                        (self.sums, self.phis) = kept;
                        bound
                    }
                };
                self.root(phi, bound)
            }
        };
        self.phis.insert(phi, bound);
        bound
    }

    fn incoming(&mut self, phi: Value<'m>, block: Block<'m>) -> Bound {
        let mut all = Bound::of(self.draft.between(Interval::EMPTY));
        for &from in self.flow.predecessors(block) {
            let place = self.facts.on_edge(from, block);
            let one = self.at(phi.coming_from(from), place);
            all = all.with(one, self.draft.add(Step::Hull(all.node, one.node)));
        }
        all
    }

    /// A counter is its start plus its step for each turn. After its first turn it has also passed its tests.
    fn counter(
        &mut self,
        phi: Value<'m>,
        header: Block<'m>,
        latches: &[Block<'m>],
        bits: u8,
    ) -> Option<Bound> {
        let the_loop = self.flow.as_loop(header, latches)?;
        let mut ways_in = self.flow.predecessors(header).to_vec();
        ways_in.retain(|&it| !the_loop.contains(it));
        let &[before] = &ways_in[..] else {
            return None;
        };
        let place = self.facts.on_edge(before, header);
        let entered = Entered {
            the_loop,
            before,
            place,
        };
        let step = self.step(&entered, phi)?;
        let start = self.at(phi.coming_from(before), place);
        let mut limits = Vec::new();
        for test in entered.the_loop.tests() {
            let is_check = test.block.successors().into_iter().any(panics);
            if self.flow.always_passes(&entered.the_loop, test.block)
                && (self.facts.has_checks || !is_check)
            {
                limits.extend(self.limit(&entered, &test));
            }
        }

        let (mut bound, has_own) = (self.unknown(bits), limits.iter().any(|it| it.phi == phi));
        for limit in &limits {
            let turns = (self.draft).add(Step::Turns(limit.passing.node, limit.step.node));
            let turns = limit.passing.with(limit.step, turns);
            let distance = self.compute(Operation::Mul, step, turns, bits);
            let mut one = self.compute(Operation::Add, start, distance, bits);
            if limit.phi == phi {
                let ahead = self.compute(Operation::Sub, step, limit.offset, bits);
                let next = self.compute(Operation::Add, limit.passing, ahead, bits);
                let node = self.draft.add(Step::Hull(start.node, next.node));
                one = start.with(next, self.draft.add(Step::Meet(node, one.node)));
            }
            let node = self.draft.add(Step::Meet(bound.node, one.node));
            let is_better = bound.is_slack() && (limit.phi == phi || !has_own);
            bound = Bound {
                node,
                ..if is_better { one } else { bound }
            };
        }
        (!limits.is_empty()).then_some(bound)
    }

    /// What a counter grows by in each turn.
    fn step(&mut self, entered: &Entered<'m>, phi: Value<'m>) -> Option<Bound> {
        let (counter, bits) = (entered.the_loop.counter(phi)?, width(phi)?);
        let mut sum = Bound::of(self.draft.between(Interval::point(0)));
        for (step, scale) in counter.steps {
            let operation = [Operation::Add, Operation::Sub][usize::from(scale < 0)];
            let step = self.at(step, entered.place);
            sum = self.compute(operation, sum, step, bits);
        }
        Some(sum)
    }

    fn limit(&mut self, entered: &Entered<'m>, test: &Test<'m>) -> Option<Limit<'m>> {
        let (the_loop, place) = (&entered.the_loop, entered.place);
        let (moving, holds, limit) = test.relation(the_loop);
        let bits = width(moving).filter(|_| the_loop.is_fixed(limit))?;
        let Sum { terms, constant } = Sum::of(moving);
        let term = *terms.iter().find(|&&it| !the_loop.is_fixed(it))?;
        let fixed = without(&terms, &[term])?;
        if !fixed.iter().all(|&it| the_loop.is_fixed(it)) {
            return None;
        }
        // The test may be on the value for the next turn.
        let mut phis = the_loop.header.phis().into_iter();
        let phi =
            phis.find(|it| it.coming_from(the_loop.latches[0]) == term && term.op() == Op::Sub);
        let phi = phi.unwrap_or(term);
        let step = self.step(entered, phi)?;
        let offset = Sum {
            terms: fixed,
            constant,
        };
        let mut first = Sum::of(phi.coming_from(entered.before));
        first.terms.extend(&offset.terms);
        first.constant = first.constant.wrapping_add(constant);
        let [mut first_bound, mut offset] = [&first, &offset].map(|it| self.total(it, place, bits));
        if phi != term {
            [first_bound, offset] =
                [first_bound, offset].map(|it| self.compute(Operation::Add, it, step, bits));
        }
        let end = self.at(limit, place);
        // A counter that steps by one towards its limit stays on its side.
        let holds = match relation(holds) {
            Relation::Ne
                if phi == term
                    && self.draft.always(step.node) == Interval::point(1)
                    && self.is_at_most(&first, limit, place) =>
            {
                Relation::Ult
            }
            holds => holds,
        };
        let passing = Step::Passing(first_bound.node, step.node, holds, end.node, bits);
        let mut passing = end.with(Bound::default(), self.draft.add(passing));
        passing.heeded |= self.mark(test.comparison);
        (self.passing).insert((test.comparison, test.passes), (terms, passing));
        Some(Limit {
            phi,
            offset,
            step,
            passing,
        })
    }

    /// Whether a fact says that `sum`, or the number before it, is below `limit` as unsigned.
    fn is_at_most(&self, sum: &Sum<'m>, limit: Value<'m>, place: Place) -> bool {
        // Extending both with zeros keeps their order.
        let is = |narrow: Value<'m>, wide: Value<'m>| {
            narrow == wide || wide.op() == Op::ZExt && wide.operands()[0] == narrow
        };
        self.facts.of(place).any(|index| {
            let fact = &self.facts.all[index];
            let (subject, own) = (&fact.subject, sum.constant);
            let is_start = match (&subject.terms[..], &sum.terms[..]) {
                _ if fact.other == limit => {
                    without(&sum.terms, &subject.terms).is_some_and(|it| it.is_empty())
                }
                (&[narrow], &[wide]) => {
                    subject.constant == 0
                        && narrow != wide
                        && is(narrow, wide)
                        && is(fact.other, limit)
                }
                _ => false,
            };
            fact.relation == Relation::Ult
                && is_start
                && matches!(own.wrapping_sub(subject.constant), 0 | 1)
        })
    }
}

//! The variables that a loop steps, and the comparisons that keep it going.

use super::{Flow, Loop};
use crate::llvm::{Block, Kind, Op, Predicate, Value};

/// A phi of a loop's header that grows by the same amount in every turn.
pub(in crate::link) struct Counter<'m> {
    /// The instructions that lead from it to its value in the next turn, the last one first.
    pub(in crate::link) additions: Vec<Value<'m>>,
    /// What each adds: an integer that is the same in every turn, times a scale.
    pub(in crate::link) steps: Vec<(Value<'m>, i64)>,
}

/// A comparison that must come out as `passes` for a loop to go on past `block`.
#[derive(Clone, Copy)]
pub(in crate::link) struct Test<'m> {
    pub(in crate::link) block: Block<'m>,
    pub(in crate::link) comparison: Value<'m>,
    pub(in crate::link) passes: bool,
}

impl<'m> Test<'m> {
    /// What holds while the loop goes on, with the side that is fixed on the right if there is one.
    pub(in crate::link) fn relation(
        &self,
        the_loop: &Loop<'m>,
    ) -> (Value<'m>, Predicate, Value<'m>) {
        let stated = self.comparison.predicate().expect("it is a comparison");
        let holds = if self.passes {
            stated
        } else {
            stated.inverse()
        };
        let sides = self.comparison.operands();
        match the_loop.is_fixed(sides[0]) {
            true => (sides[1], holds.swapped(), sides[0]),
            false => (sides[0], holds, sides[1]),
        }
    }
}

impl<'m> Loop<'m> {
    pub(in crate::link) fn counter(&self, phi: Value<'m>) -> Option<Counter<'m>> {
        if phi.op() != Op::Phi || phi.block() != Some(self.header) {
            return None;
        }
        let next = phi.coming_from(self.latches[0]);
        if self.latches.iter().any(|&it| phi.coming_from(it) != next) {
            return None;
        }
        let (mut additions, mut steps, mut at) = (Vec::new(), Vec::new(), next);
        while at != phi {
            let (earlier, step, scale) = match (at.indexing(), &at.operands()[..]) {
                (Some((base, index, size)), _) => (base, index, size as i64),
                (_, &[a, b]) if at.op() == Op::Add && self.is_fixed(a) => (b, a, 1),
                (_, &[a, b]) if at.op() == Op::Add => (a, b, 1),
                (_, &[a, b]) if at.op() == Op::Sub => (a, b, -1),
                _ => return None,
            };
            if self.is_fixed(at)
                || !self.is_fixed(step)
                || !matches!(step.ty().kind(), Kind::Integer(..=64))
            {
                return None;
            }
            additions.push(at);
            steps.push((step, scale));
            at = earlier;
        }
        Some(Counter { additions, steps })
    }

    /// The comparisons on which the loop is left, by a panic or otherwise.
    pub(in crate::link) fn tests(&self) -> Vec<Test<'m>> {
        let mut tests = Vec::new();
        for &block in &self.blocks {
            let Some(branch) = block.branch() else {
                continue;
            };
            let passes = self.contains(branch.if_true);
            if passes == self.contains(branch.if_false) {
                continue;
            }
            let parts = comparisons(branch.condition, passes).into_iter();
            tests.extend(parts.map(|comparison| Test {
                block,
                comparison,
                passes,
            }));
        }
        tests
    }

    /// Whether a counter shows that the loop ends. If none does, it may end all the same.
    pub(in crate::link) fn ends(&self, flow: &Flow<'m>) -> bool {
        let ends_it = |test: &Test<'m>| {
            let (moving, holds, limit) = test.relation(self);
            let phis = self.header.phis().into_iter();
            let mut counters = phis.filter_map(|phi| Some((phi, self.counter(phi)?)));
            let found = counters.find(|(phi, it)| *phi == moving || it.additions.contains(&moving));
            let Some((&[next], &[(step, scale)])) = found
                .as_ref()
                .map(|(_, it)| (&it.additions[..], &it.steps[..]))
            else {
                return false;
            };
            let moves = scale != 0 && is_never_zero(step);
            let step = step.signed().unwrap_or(0).wrapping_mul(scale);
            // A branch on a counter that has wrapped against its promise is undefined, so it never does.
            moves && next.never_wraps()
                || self.is_fixed(limit)
                    && match holds {
                        Predicate::Ne => step % 2 != 0,
                        Predicate::Ult | Predicate::Slt => step == 1,
                        Predicate::Ugt | Predicate::Sgt => step == -1,
                        _ => false,
                    }
        };
        let tests = self.tests();
        tests
            .iter()
            .any(|test| flow.always_passes(self, test.block) && ends_it(test))
    }
}

/// It knows constants, and the counts of threads and blocks by which a loop strides.
fn is_never_zero(number: Value<'_>) -> bool {
    let is_count = |name: String| name.contains("sreg.nctaid") || name.contains("sreg.ntid");
    match (number.op(), &number.operands()[..]) {
        (Op::ZExt, &[short]) => is_never_zero(short),
        (Op::Shl, &[a, _]) => number.never_wraps() && is_never_zero(a),
        (Op::Mul, &[a, b]) => number.never_wraps() && is_never_zero(a) && is_never_zero(b),
        _ => number.signed().is_some_and(|it| it != 0) || number.intrinsic().is_some_and(is_count),
    }
}

/// The comparisons of integers or pointers that all come out as `truth` if `condition` does.
pub(in crate::link) fn comparisons(condition: Value<'_>, truth: bool) -> Vec<Value<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    while let Some(part) = pending.pop() {
        let is = |value: Value<'_>, truth: bool| value.integer() == Some(truth.into());
        match (part.op(), truth, &part.operands()[..]) {
            (Op::And, true, parts) | (Op::Or, false, parts) => pending.extend(parts),
            (Op::Select, true, &[a, b, no]) if is(no, false) => pending.extend([a, b]),
            (Op::Select, false, &[a, yes, b]) if is(yes, true) => pending.extend([a, b]),
            (Op::ICmp, ..) => found.push(part),
            _ => {}
        }
    }
    found
}

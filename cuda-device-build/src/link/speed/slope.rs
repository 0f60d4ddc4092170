//! A test such as `row * n + col < len`, which passes for each `row` if it does for the greatest.

use super::replicate::{Values, speculate};
use crate::link::flow::{Loop, Test};
use crate::llvm::{Builder, Op, Predicate, Value};

pub(super) struct Slope<'m> {
    /// The one value that differs between turns. It has at most 32 bits.
    pub(super) root: Value<'m>,
    /// What leads from there to the test's comparison, which comes first.
    work: Vec<Value<'m>>,
}

impl<'m> Slope<'m> {
    pub(super) fn of(the_loop: &Loop<'m>, test: &Test<'m>) -> Option<Self> {
        let (mut at, Predicate::Ult, limit) = test.relation(the_loop) else {
            return None;
        };
        // So no sum or product on the way wraps around.
        most(at).filter(|_| the_loop.is_fixed(limit) && !the_loop.is_fixed(at))?;
        let mut work = vec![test.comparison];
        while at.ty().bits()? > 32 {
            let mut moving = at.operands();
            moving.retain(|&it| !the_loop.is_fixed(it));
            let (Op::Add | Op::Mul | Op::Shl | Op::ZExt, &[next]) = (at.op(), &moving[..]) else {
                return None;
            };
            work.push(at);
            at = next;
        }
        (work.len() > 1).then_some(Self { root: at, work })
    }

    /// Builds the comparison for another value of the root.
    pub(super) fn at(&self, builder: &Builder<'m>, root: Value<'m>) -> Value<'m> {
        let mut values = Values::from([(self.root, root)]);
        speculate(builder, self.work.iter().rev().copied(), &mut values);
        values[&self.work[0]]
    }
}

/// The most that a 64-bit value is, if it is made of narrower ones with no wrapping around.
fn most(value: Value<'_>) -> Option<u64> {
    value.ty().bits().filter(|&it| it == 64)?;
    match (value.op(), &value.operands()[..]) {
        (Op::ZExt, [short]) => Some((1 << short.ty().bits()?) - 1),
        (Op::And, [_, mask]) => mask.integer(),
        (Op::Add, &[a, b]) => most(a)?.checked_add(most(b)?),
        (Op::Mul, &[a, b]) => most(a)?.checked_mul(most(b)?),
        (Op::Shl, &[a, b]) => {
            most(a)?.checked_mul(1_u64.checked_shl(b.integer()?.try_into().ok()?)?)
        }
        _ => value.integer(),
    }
}

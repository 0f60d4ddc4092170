//! Decides at the start of a batch the tests whose indices do not move evenly, such as `x[columns[k]]`.
//!
//! Each is worked out for every turn. The indices are read from `&[T]` parameters, once a window has
//! shown that the batch stays within them.

use std::collections::HashSet;

use super::is_harmless;
use super::replicate::{Values, speculate};
use super::slope::Slope;
use super::window::{self, Window};
use crate::link::entry::Buffer;
use crate::link::flow::{Flow, Loop, Test};
use crate::llvm::{Builder, Kind, Op, Value};

/// A load of one element of a read-only buffer, at an index that moves evenly.
#[derive(Clone, Copy)]
struct Stream<'a, 'm> {
    load: Value<'m>,
    buffer: &'a Buffer<'m>,
    index: Value<'m>,
}

pub(super) struct Ahead<'a, 'm> {
    the_loop: &'a Loop<'m>,
    pub(super) tests: Vec<Test<'m>>,
    streams: Vec<Stream<'a, 'm>>,
    /// The counters that the tests need, and the other instructions in their order.
    counters: Vec<Value<'m>>,
    work: Vec<Value<'m>>,
}

impl<'a, 'm> Ahead<'a, 'm> {
    /// Takes those of `tests` that every turn makes, and that need nothing but counters and streams.
    pub(super) fn of(
        flow: &Flow<'m>,
        the_loop: &'a Loop<'m>,
        mut tests: Vec<Test<'m>>,
        buffers: &'a [Buffer<'m>],
    ) -> Self {
        let stream = |load| Stream::of(the_loop, load, buffers);
        let mut all = HashSet::new();
        tests.retain(|test| {
            let (mut needed, mut pending) = (HashSet::new(), vec![test.comparison]);
            while let Some(part) = pending.pop() {
                if the_loop.is_fixed(part) || !needed.insert(part) || stream(part).is_some() {
                    continue;
                }
                if !is_harmless(part) && the_loop.counter(part).is_none() {
                    return false;
                }
                pending.extend(match part.op() {
                    Op::Phi => vec![part.coming_from(the_loop.latches[0])],
                    _ => part.operands(),
                });
            }
            let is_taken = flow.always_passes(the_loop, test.block);
            all.extend(needed.into_iter().filter(|_| is_taken));
            is_taken
        });
        let mut work = Vec::from_iter(the_loop.instructions().filter(|it| all.contains(it)));
        let streams = Vec::from_iter(work.iter().filter_map(|&it| stream(it)));
        let counters = Vec::from_iter(work.iter().copied().filter(|it| it.op() == Op::Phi));
        work.retain(|it| !matches!(it.op(), Op::Phi | Op::Load));
        Self {
            the_loop,
            tests,
            streams,
            counters,
            work,
        }
    }

    /// Requires of a window that every stream stays within its buffer. Returns the address and the stride
    /// of each in turn.
    pub(super) fn confine(&self, window: &mut Window<'_, 'm>) -> Vec<Value<'m>> {
        let streams = self.streams.iter();
        Vec::from_iter(streams.flat_map(|it| window.confine(it.index, it.buffer)))
    }

    /// Builds the loads and the tests of a batch, whose `cursors` have been [confined](Self::confine).
    /// Returns whether all pass, and for each turn what then takes the place of those instructions.
    pub(super) fn build(
        &self,
        builder: &Builder<'m>,
        start: &Values<'m>,
        mut cursors: Vec<Value<'m>>,
        turns: usize,
    ) -> (Value<'m>, Vec<Values<'m>>) {
        let module = builder.module();
        let (mut all, mut known, mut values) = (module.truth(true), Vec::new(), start.clone());
        let slopes = Vec::from_iter(self.tests.iter().map(|it| Slope::of(self.the_loop, it)));
        let mut peaks = vec![None; self.tests.len()];
        let mut require = |outcome, test: &Test<'m>| {
            let passed = builder.with(Op::Xor, builder.freeze(outcome), i64::from(!test.passes));
            all = builder.binary(Op::And, all, passed);
        };
        for _ in 0..turns {
            let mut done = Values::new();
            for (stream, [address, stride]) in self.streams.iter().zip(cursors.as_chunks_mut().0) {
                done.insert(stream.load, builder.load(stream.load.ty(), *address));
                *address = builder.offset(*address, *stride);
            }
            values.extend(&done);
            speculate(builder, self.work.iter().copied(), &mut values);
            for ((test, slope), peak) in self.tests.iter().zip(&slopes).zip(&mut peaks) {
                match slope {
                    Some(slope) => {
                        let own = builder.freeze(values[&slope.root]);
                        *peak =
                            Some(peak.map_or(own, |it| builder.intrinsic("llvm.umax", it, own)));
                    }
                    None => require(
                        *values.get(&test.comparison).unwrap_or(&test.comparison),
                        test,
                    ),
                }
                done.insert(test.comparison, module.truth(test.passes));
            }
            known.push(done);
            let next = |&phi: &Value<'m>| {
                let next = phi.coming_from(self.the_loop.latches[0]);
                (phi, values[&next])
            };
            values = Values::from_iter(self.counters.iter().map(next));
        }
        for ((test, slope), peak) in self.tests.iter().zip(slopes).zip(peaks) {
            if let Some((slope, peak)) = slope.zip(peak) {
                require(slope.at(builder, peak), test);
            }
        }
        (all, known)
    }
}

impl<'a, 'm> Stream<'a, 'm> {
    fn of(the_loop: &Loop<'m>, load: Value<'m>, buffers: &'a [Buffer<'m>]) -> Option<Self> {
        if load.op() != Op::Load || load.is_volatile() || load.is_atomic() {
            return None;
        }
        let (start, index, size) = load.address()?.indexing()?;
        let buffer = (buffers.iter()).find(|it| it.is_read_only && it.start == start)?;
        let is_element = load.ty().bits().is_some()
            && [load.ty().size(), buffer.element_size, buffer.align] == [size; 3];
        let is_even =
            index.ty().kind() == Kind::Integer(64) && window::moves_evenly(the_loop, index);
        (is_element && is_even).then_some(Self {
            load,
            buffer,
            index,
        })
    }
}

//! Whether one of a loop's tests passes in each of its next few turns, decided by one comparison.

use std::collections::HashMap;

use crate::link::entry::Buffer;
use crate::link::flow::{Loop, Test};
use crate::llvm::{Builder, Kind, Op, Predicate, Space, Type, Value};

/// No window has more turns.
pub(super) const MOST_TURNS: i64 = 32;

/// The assembly that makes a stride, but for its last operand.
const STRIDE: &str = "mul.wide.s32 $0, $1,";

// The two parts of `Window::holds`.
const STEPS: usize = 0;
const REST: usize = 1;

/// An integer that is `first + turn * step`, modulo its width.
#[derive(Clone, Copy)]
struct Line<'m> {
    first: Value<'m>,
    step: Value<'m>,
}

/// Whether [`Window::pass`] can decide a test.
pub(super) fn is_linear<'m>(the_loop: &Loop<'m>, test: &Test<'m>) -> bool {
    let (left, holds, right) = test.relation(the_loop);
    let limit_serves = holds == Predicate::Ne || the_loop.is_fixed(right);
    holds != Predicate::Eq
        && limit_serves
        && is_line(the_loop, left, 0)
        && is_line(the_loop, right, 0)
}

/// Whether [`Window::stride`] can work out how an address moves.
pub(super) fn has_stride<'m>(the_loop: &Loop<'m>, address: Value<'m>) -> bool {
    !the_loop.is_fixed(address) && address.op() != Op::Phi && is_line(the_loop, address, 0)
}

/// Whether [`Window::stride`] has built this instruction, for a stride that is no constant.
pub(super) fn is_varying_stride(instruction: Value<'_>) -> bool {
    (instruction.asm()).is_some_and(|(text, _)| text.starts_with(STRIDE))
}

/// Whether an integer grows by the same amount in every turn.
pub(super) fn moves_evenly<'m>(the_loop: &Loop<'m>, integer: Value<'m>) -> bool {
    !the_loop.is_fixed(integer) && is_line(the_loop, integer, 0)
}

fn is_line<'m>(the_loop: &Loop<'m>, value: Value<'m>, depth: u32) -> bool {
    let is_word = matches!(
        value.ty().kind(),
        Kind::Integer(8..=64) | Kind::Pointer(Space::GENERIC | Space::GLOBAL)
    );
    if !is_word || depth > 12 {
        return false;
    }
    let (line, fixed) = (
        |it| is_line(the_loop, it, depth + 1),
        |it| the_loop.is_fixed(it),
    );
    fixed(value)
        || match (value.op(), &value.operands()[..]) {
            (Op::Phi, _) => the_loop.counter(value).is_some(),
            (op, &[a, b]) if value.adds() || op == Op::Sub || op == Op::Gep => line(a) && line(b),
            (Op::Mul, &[a, b]) => line(a) && line(b) && (fixed(a) || fixed(b)),
            (Op::Shl | Op::LShr, &[a, b]) => line(a) && b.is_integer(),
            (Op::Xor, &[a, b]) => line(a) && b.signed() == Some(-1),
            (Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt, &[a]) => line(a),
            _ => false,
        }
}

/// Whether a line is poison in any turn in which it differs from what unbounded integers would give, read
/// as `extension` reads them. A turn that uses poison in a test or an address does not occur.
fn never_wraps<'m>(the_loop: &Loop<'m>, value: Value<'m>, extension: Op) -> bool {
    let promises = |it: &Value<'m>| it.promises_no_wrap(extension == Op::SExt);
    let are_exact =
        || (value.operands().into_iter()).all(|it| never_wraps(the_loop, it, extension));
    the_loop.is_fixed(value)
        || match the_loop.counter(value) {
            Some(counter) => counter.additions.iter().all(promises),
            None => promises(&value) && are_exact(),
        }
}

/// The next `turns` turns of a loop.
pub(super) struct Window<'a, 'm> {
    the_loop: &'a Loop<'m>,
    builder: &'a Builder<'m>,
    /// What each phi of the header is in the first of them.
    start: &'a HashMap<Value<'m>, Value<'m>>,
    turns: i64,
    /// All that must hold so far: of the steps, which are the same in every window, and of the rest.
    holds: [Value<'m>; 2],
}

impl<'a, 'm> Window<'a, 'm> {
    pub(super) fn new(
        the_loop: &'a Loop<'m>,
        builder: &'a Builder<'m>,
        start: &'a HashMap<Value<'m>, Value<'m>>,
        turns: usize,
    ) -> Self {
        let (turns, holds) = (turns as i64, [builder.module().truth(true); 2]);
        assert!((1..=MOST_TURNS).contains(&turns));
        Self {
            the_loop,
            builder,
            start,
            turns,
            holds,
        }
    }

    /// Builds a condition that is true only if all that was required holds.
    pub(super) fn holds(self) -> Value<'m> {
        self.builder
            .binary(Op::And, self.holds[STEPS], self.holds[REST])
    }

    /// Requires that an address moves evenly, and returns by how many bytes.
    pub(super) fn stride(&mut self, address: Value<'m>, align: usize) -> Value<'m> {
        let (builder, bytes) = (self.builder, self.line(address).step);
        if bytes.is_constant() || align == 1 {
            return bytes;
        }
        // `ptxas` adds such a product to an address in one instruction, if nothing else uses it.
        let units = builder.with(Op::AShr, builder.freeze(bytes), align.ilog2().into());
        let units = builder.cast(Op::Trunc, units, builder.module().integer_type(32));
        let again = builder.with(
            Op::Mul,
            builder.cast(Op::SExt, units, bytes.ty()),
            align as i64,
        );
        self.require(STEPS, again, Predicate::Eq, bytes);
        let text = format!("{STRIDE} {align};");
        builder.asm(&text, "=l,r", Some(bytes.ty()), &[units])
    }

    /// Requires that an index stays within a buffer. Returns its element's address in the first turn, and
    /// the bytes by which that moves.
    pub(super) fn confine(&mut self, index: Value<'m>, buffer: &Buffer<'m>) -> [Value<'m>; 2] {
        let (builder, short) = (self.builder, index.op() == Op::ZExt);
        let line = self.line(if short { index.operands()[0] } else { index });
        // So the addresses are those that were tested, even in turns that the source never reaches.
        let [first, step] = [line.first, line.step].map(|it| builder.freeze(it));
        // The low bits of a length are no more than it.
        let len = builder.cast(Op::Trunc, buffer.len, first.ty());
        self.stays_below(Line { first, step }, len);
        let [offset, stride] = [(Op::ZExt, first), (Op::SExt, step)].map(|(op, part)| {
            let long = builder.cast(op, part, index.ty());
            builder.with(Op::Mul, long, buffer.element_size as i64)
        });
        [builder.offset(buffer.start, offset), stride]
    }

    /// Requires that `test`, which is linear, passes in each of the first so many turns.
    pub(super) fn pass(&mut self, test: &Test<'m>, turns: usize) {
        let all = std::mem::replace(&mut self.turns, turns as i64);
        let (left, relation, right) = test.relation(self.the_loop);
        let (mut left, mut right) = match (left.op(), relation, &left.operands()[..]) {
            // A slice's iterator counts what is left of it like this. Unshifted, that is one line and not two.
            (Op::LShr, Predicate::Ugt, &[bytes, by]) if !self.the_loop.is_fixed(left) => {
                let (builder, ones) = (self.builder, right.ty().constant(-1));
                self.require(
                    STEPS,
                    right,
                    Predicate::Ule,
                    builder.binary(Op::LShr, ones, by),
                );
                let low_bits = builder.with(Op::Xor, builder.binary(Op::Shl, ones, by), -1);
                let limit = builder.binary(Op::Or, builder.binary(Op::Shl, right, by), low_bits);
                (
                    self.line(bytes),
                    Line {
                        first: limit,
                        step: ones.ty().constant(0),
                    },
                )
            }
            _ => (self.line(left), self.line(right)),
        };
        if relation.is_signed() {
            [left, right] = [left, right].map(|it| self.unsigned(it));
        }
        match relation {
            Predicate::Ne => self.never_wraps(self.complement(self.each(Op::Sub, right, left))),
            Predicate::Ult | Predicate::Ule | Predicate::Slt | Predicate::Sle => {
                self.stays_below(left, right.first)
            }
            _ => self.stays_below(self.complement(left), self.complement(right).first),
        }
        self.turns = all;
    }

    fn require(&mut self, of: usize, a: Value<'m>, relation: Predicate, b: Value<'m>) {
        // A value may be poison where the loop would not have used it, which must not decide the others.
        let more = self.builder.freeze(self.builder.compare(relation, a, b));
        self.holds[of] = self.builder.binary(Op::And, self.holds[of], more);
    }

    /// Requires that the line, as unsigned, starts below `limit` and gets neither there nor below zero.
    fn stays_below(&mut self, line: Line<'m>, limit: Value<'m>) {
        let (builder, ty) = (self.builder, limit.ty());
        // With a step this small, the whole distance does not overflow.
        let small = 1_i64 << (ty.bits().expect("it is an integer") - 2 - MOST_TURNS.ilog2());
        self.require(
            STEPS,
            builder.with(Op::Add, line.step, small),
            Predicate::Ult,
            ty.constant(2 * small),
        );
        let distance = builder.with(Op::Mul, line.step, self.turns - 1);
        let rise = builder.intrinsic("llvm.smax", distance, ty.constant(0));
        let fall = builder.binary(Op::Sub, rise, distance);
        let room = builder.intrinsic("llvm.usub.sat", limit, builder.binary(Op::Add, rise, fall));
        let lowest = builder.binary(Op::Sub, line.first, fall);
        self.require(REST, lowest, Predicate::Ult, room);
    }

    /// Requires that the line, as unsigned, does not wrap around, and never has all its bits set.
    fn never_wraps(&mut self, line: Line<'m>) {
        self.stays_below(line, line.first.ty().constant(-1));
    }

    fn each(&self, op: Op, a: Line<'m>, b: Line<'m>) -> Line<'m> {
        Line {
            first: self.builder.binary(op, a.first, b.first),
            step: self.builder.binary(op, a.step, b.step),
        }
    }

    fn times(&self, line: Line<'m>, factor: Value<'m>) -> Line<'m> {
        self.each(
            Op::Mul,
            line,
            Line {
                first: factor,
                step: factor,
            },
        )
    }

    /// The line with every bit flipped, which turns its order around.
    fn complement(&self, line: Line<'m>) -> Line<'m> {
        Line {
            first: self.builder.with(Op::Xor, line.first, -1),
            step: self.builder.with(Op::Mul, line.step, -1),
        }
    }

    /// The line with its top bit flipped, whose order as unsigned is this one's as signed.
    fn unsigned(&self, line: Line<'m>) -> Line<'m> {
        let top = 1 << (line.first.ty().bits().expect("it is an integer") - 1);
        Line {
            first: self.builder.with(Op::Xor, line.first, top),
            ..line
        }
    }

    /// A pointer becomes its address.
    fn integer(&self, value: Value<'m>) -> Value<'m> {
        match value.ty().kind() {
            Kind::Pointer(_) => {
                self.builder
                    .cast(Op::PtrToInt, value, self.builder.module().integer_type(64))
            }
            _ => value,
        }
    }

    /// A value that [`is_line`].
    fn line(&mut self, value: Value<'m>) -> Line<'m> {
        let (builder, operands) = (self.builder, value.operands());
        let ty = value.ty().with_bits(value.ty().bits().unwrap_or(64));
        if self.the_loop.is_fixed(value) {
            return Line {
                first: self.integer(value),
                step: ty.constant(0),
            };
        }
        if let Some(counter) = self.the_loop.counter(value) {
            let steps = counter.steps.iter().map(|&(step, scale)| {
                builder.with(Op::Mul, builder.cast(Op::SExt, step, ty), scale)
            });
            let step = steps.fold(ty.constant(0), |sum, step| {
                builder.binary(Op::Add, sum, step)
            });
            return Line {
                first: self.integer(self.start[&value]),
                step,
            };
        }
        if let Op::ZExt | Op::SExt = value.op()
            && never_wraps(self.the_loop, operands[0], value.op())
        {
            return self.wide(value.op(), operands[0], ty);
        }
        let a = self.line(operands[0]);
        match value.op() {
            Op::PtrToInt | Op::Trunc => Line {
                first: builder.cast(Op::Trunc, a.first, ty),
                step: builder.cast(Op::Trunc, a.step, ty),
            },
            op @ (Op::ZExt | Op::SExt) => self.extended(op, a, ty),
            Op::Xor => self.complement(a),
            Op::Shl => self.times(a, builder.binary(Op::Shl, ty.constant(1), operands[1])),
            Op::LShr => {
                let step = builder.binary(Op::AShr, a.step, operands[1]);
                self.require(
                    STEPS,
                    builder.binary(Op::Shl, step, operands[1]),
                    Predicate::Eq,
                    a.step,
                );
                self.never_wraps(a);
                Line {
                    first: builder.binary(Op::LShr, a.first, operands[1]),
                    step,
                }
            }
            Op::Gep => {
                let (_, index, size) = value.indexing().expect("it has one index");
                let index = self.line(index);
                let index = self.extended(Op::SExt, index, ty);
                self.each(Op::Add, a, self.times(index, ty.constant(size as i64)))
            }
            op => {
                let b = self.line(operands[1]);
                match op {
                    Op::Mul if self.the_loop.is_fixed(operands[0]) => self.times(b, a.first),
                    Op::Mul => self.times(a, b.first),
                    Op::Sub => self.each(Op::Sub, a, b),
                    _ => self.each(Op::Add, a, b),
                }
            }
        }
    }

    /// The extension of a line that [`never_wraps`], from the extensions of its parts.
    fn wide(&mut self, op: Op, value: Value<'m>, ty: Type<'m>) -> Line<'m> {
        let (builder, the_loop) = (self.builder, self.the_loop);
        let (extend, zero) = (|it| builder.cast(op, it, ty), ty.constant(0));
        if the_loop.is_fixed(value) {
            return Line {
                first: extend(value),
                step: zero,
            };
        }
        if let Some(counter) = the_loop.counter(value) {
            let steps = counter.steps.iter();
            let steps = steps.map(|&(step, scale)| builder.with(Op::Mul, extend(step), scale));
            return Line {
                first: extend(self.start[&value]),
                step: steps.fold(zero, |sum, step| builder.binary(Op::Add, sum, step)),
            };
        }
        let operands = value.operands();
        let [a, b] = [0, 1].map(|it| self.wide(op, operands[it], ty));
        match value.op() {
            Op::Shl => self.times(a, builder.binary(Op::Shl, ty.constant(1), b.first)),
            Op::Mul if the_loop.is_fixed(operands[0]) => self.times(b, a.first),
            Op::Mul => self.times(a, b.first),
            Op::Sub => self.each(Op::Sub, a, b),
            _ => self.each(Op::Add, a, b),
        }
    }

    /// A line stays one in a wider type as long as it does not wrap around in its own.
    fn extended(&mut self, op: Op, line: Line<'m>, ty: Type<'m>) -> Line<'m> {
        if line.first.ty() != ty {
            self.never_wraps(if op == Op::SExt {
                self.unsigned(line)
            } else {
                line
            });
        }
        Line {
            first: self.builder.cast(op, line.first, ty),
            step: self.builder.cast(Op::SExt, line.step, ty),
        }
    }
}

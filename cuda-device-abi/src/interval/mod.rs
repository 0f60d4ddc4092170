//! Arithmetic on the least and the most that an integer can be.
//!
//! Each result holds every value that the machine's own operation, which wraps around, gives for values
//! of the operands. Memory safety rests on that.

/// The integers from `least` to `most`, which are read as signed. It is empty where no thread gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The least value.
    pub least: i64,
    /// The greatest value.
    pub most: i64,
}

/// An operation on two integers of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is LLVM's operation of that name")]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Shl,
    LShr,
    AShr,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    USubSat,
}

/// A comparison of two integers of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is LLVM's predicate of that name")]
pub enum Relation {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Interval {
    /// No value.
    pub const EMPTY: Self = Self::new(i64::MAX, i64::MIN);

    /// The integers from `least` to `most`.
    pub const fn new(least: i64, most: i64) -> Self {
        Self { least, most }
    }

    /// One value.
    pub const fn point(value: i64) -> Self {
        Self::new(value, value)
    }

    /// Every value of a width from 1 to 64.
    pub const fn any(bits: u8) -> Self {
        Self::new(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    /// Whether it has no value.
    pub const fn is_empty(self) -> bool {
        self.least > self.most
    }

    /// Whether `other` has all its values.
    pub const fn within(self, other: Self) -> bool {
        self.is_empty() || other.least <= self.least && self.most <= other.most
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    pub(crate) fn meet(self, other: Self) -> Self {
        Self::between(
            self.least.max(other.least).into(),
            self.most.min(other.most).into(),
            64,
        )
    }

    /// Every value of the width, unless these ends fit it.
    fn between(least: i128, most: i128, bits: u8) -> Self {
        let any = Self::any(bits);
        match (least.try_into(), most.try_into()) {
            _ if least > most => Self::EMPTY,
            (Ok(least), Ok(most)) if Self::new(least, most).within(any) => Self::new(least, most),
            _ => any,
        }
    }

    fn ends(self) -> (i128, i128) {
        (self.least.into(), self.most.into())
    }

    /// The values of a narrower integer, read as unsigned.
    pub(crate) fn unsigned(self, bits: u8) -> Self {
        match self.least < 0 {
            true => Self::between(0, (1 << bits) - 1, 64),
            false => self,
        }
    }

    pub(crate) fn compute(self, operation: Operation, other: Self, bits: u8) -> Self {
        use Operation::*;
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        let ((a, b), (c, d)) = (self.ends(), other.ends());
        let corners = |of: fn(i128, i128) -> i128| {
            let (p, q, r, s) = (of(a, c), of(a, d), of(b, c), of(b, d));
            (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
        };
        let (natural, points) = (a >= 0 && c >= 0, a == b && c == d);
        let is_shift = c >= 0 && d < bits.into();
        let (least, most) = match operation {
            Add => (a + c, b + d),
            Sub => (a - d, b - c),
            Mul => corners(|x, y| x * y),
            Shl if is_shift => corners(|x, y| x << y),
            AShr if is_shift => corners(|x, y| x >> y),
            LShr if is_shift && a >= 0 => (a >> d, b >> c),
            LShr if is_shift && c > 0 => (0, ((1 << bits) - 1) >> c),
            // No division by zero is ever run.
            UDiv if natural => (a / d.max(1), b / c.max(1)),
            URem if natural && c == d && c > 0 && a / c == b / c => (a % c, b % c),
            URem if natural => (0, b.min(d.max(1) - 1)),
            URem | And | UMin if a < 0 && c >= 0 => (0, d - i128::from(operation == URem && d > 0)),
            And if points => (a & c, a & c),
            // The mask only rounds down.
            And if c == d && c < 0 && (-c).count_ones() == 1 => (a & c, b & c),
            And if natural => (0, b.min(d)),
            UDiv | URem | And | UMin | USubSat if a >= 0 && c < 0 => (0, b),
            Or if points => (a | c, a | c),
            Xor if points => (a ^ c, a ^ c),
            Or | Xor if natural => (
                if operation == Or { a.max(c) } else { 0 },
                (b + d).min((1 << (128 - b.max(d).leading_zeros())) - 1),
            ),
            SMin | UMin if natural || operation == SMin => (a.min(c), b.min(d)),
            SMax | UMax if natural || operation == SMax => (a.max(c), b.max(d)),
            USubSat if natural => ((a - d).max(0), (b - c).max(0)),
            _ => return Self::any(bits),
        };
        Self::between(least, most, bits)
    }

    /// Those of its values that stand in `relation` to some value of `other`.
    pub(crate) fn given(self, relation: Relation, other: Self) -> Self {
        use Relation::*;
        let ((a, b), (c, d)) = (self.ends(), other.ends());
        let (least, most) = match relation {
            _ if other.is_empty() => return other,
            Eq => (c, d),
            Ne if c == d => (a + i128::from(a == c), b - i128::from(b == c)),
            Ult if c >= 0 => (0, d - 1),
            Ule if c >= 0 => (0, d),
            Slt => (a, d - 1),
            Sle => (a, d),
            Ugt if a >= 0 && c >= 0 => (c + 1, b),
            Uge if a >= 0 && c >= 0 => (c, b),
            Sgt => (c + 1, b),
            Sge => (c, b),
            _ => (a, b),
        };
        Self::between(least.max(a), most.min(b), 64)
    }

    /// Whether each of its values stands in `relation` to each of `other`.
    pub fn always(self, relation: Relation, other: Self) -> bool {
        use Relation::*;
        // Two numbers of one sign have the same order as unsigned.
        let is_ordered = self.least >= 0 && other.least >= 0 || self.most < 0 && other.most < 0;
        let (is_small, is_large) = (
            self.least >= 0 && other.most < 0,
            self.most < 0 && other.least >= 0,
        );
        match relation {
            _ if self.is_empty() || other.is_empty() => true,
            Eq => self.least == self.most && self == other,
            Ne => self.meet(other).is_empty(),
            Ult | Ule if !is_ordered => is_small,
            Ugt | Uge if !is_ordered => is_large,
            Ult | Slt => self.most < other.least,
            Ule | Sle => self.most <= other.least,
            Ugt | Sgt => self.least > other.most,
            Uge | Sge => self.least >= other.most,
        }
    }

    /// The values of a counter that starts in `self` and grows by `step`, for as long as it stands in
    /// `relation` to `limit`. If it might wrap around before that ends, this is every `i64`.
    pub(crate) fn passing(self, step: Self, relation: Relation, limit: Self, bits: u8) -> Self {
        use Relation::*;
        if self.is_empty() || step.is_empty() || limit.is_empty() {
            return Self::EMPTY;
        }
        let ((a, b), (s, t), (c, d)) = (self.ends(), step.ends(), limit.ends());
        let is_unsigned = matches!(relation, Ult | Ule | Ugt | Uge);
        let (floor, ceiling) = Self::any(bits).ends();
        let floor = if is_unsigned { 0 } else { floor };
        // It cannot step over its limit.
        let meets = s == t && s != 0 && (s.abs() == 1 || a == b && c == d && (c - a) % s == 0);
        let (least, most) = match relation {
            _ if a < floor || c < floor => return Self::any(64),
            Ne if meets && s > 0 && b <= c => (a, d - s),
            Ne if meets && s < 0 && a >= d => (c - s, b),
            Ult | Slt if s > 0 && d - 1 + t <= ceiling => (a, d - 1),
            Ule | Sle if s > 0 && d + t <= ceiling => (a, d),
            Ugt | Sgt if t < 0 && c + 1 + s >= floor => (c + 1, b),
            Uge | Sge if t < 0 && c + s >= floor => (c, b),
            _ => return Self::any(64),
        };
        // From one start, it takes only every so many values.
        let spare = match a == b && s == t && least <= most {
            true => (most - least) % s.abs(),
            false => 0,
        };
        match s > 0 {
            true => Self::between(least, most - spare, 64),
            false => Self::between(least + spare, most, 64),
        }
    }

    /// How many turns a loop may have completed, if a counter with this step is [`passing`](Self::passing)
    /// in each. If there may be too many, this is every `i64`.
    pub(crate) fn turns(self, step: Self) -> Self {
        let ((a, b), (s, t)) = (self.ends(), step.ends());
        let most = match s.max(-t) {
            _ if self.is_empty() => 0,
            shortest if shortest > 0 && self != Self::any(64) => (b - a) / shortest + 1,
            _ => i128::MAX,
        };
        Self::between(0, most, 64)
    }
}

#[cfg(test)]
mod tests;

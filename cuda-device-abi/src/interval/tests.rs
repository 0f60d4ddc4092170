//! Every rule is tried on every value of every interval of a narrow integer.

use alloc::vec::Vec;

use super::Operation::*;
use super::Relation::*;
use super::{Interval, Operation, Relation};

const RELATIONS: [Relation; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];

fn intervals(bits: u8) -> Vec<Interval> {
    let from = |least| (least..=Interval::any(bits).most).map(move |it| Interval::new(least, it));
    values(Interval::any(bits)).flat_map(from).collect()
}

fn values(interval: Interval) -> impl Iterator<Item = i64> {
    interval.least..=interval.most
}

fn pairs(a: Interval, b: Interval) -> impl Iterator<Item = (i64, i64)> {
    values(a).flat_map(move |x| values(b).map(move |y| (x, y)))
}

fn has(interval: Interval, value: i64) -> bool {
    Interval::point(value).within(interval)
}

fn wrap(value: i64, bits: u8) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

/// `None` where the result is undefined.
fn run(operation: Operation, x: i64, y: i64, bits: u8) -> Option<i64> {
    let [u, v] = [x, y].map(|it| it & ((1 << bits) - 1));
    let result = match operation {
        Shl | LShr | AShr if v >= bits.into() => return None,
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Shl => x << v,
        LShr => u >> v,
        AShr => x >> v,
        UDiv => u.checked_div(v)?,
        URem => u.checked_rem(v)?,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        UMin => u.min(v),
        UMax => u.max(v),
        SMin => x.min(y),
        SMax => x.max(y),
        USubSat => (u - v).max(0),
    };
    Some(wrap(result, bits))
}

fn holds(x: i64, relation: Relation, y: i64) -> bool {
    let (u, v) = (x.cast_unsigned(), y.cast_unsigned());
    match relation {
        Eq => x == y,
        Ne => x != y,
        Ugt => u > v,
        Uge => u >= v,
        Ult => u < v,
        Ule => u <= v,
        Sgt => x > y,
        Sge => x >= y,
        Slt => x < y,
        Sle => x <= y,
    }
}

#[test]
fn an_operation_gives_every_result() {
    let all = intervals(4);
    for operation in [
        Add, Sub, Mul, Shl, LShr, AShr, UDiv, URem, And, Or, Xor, UMin, UMax, SMin, SMax, USubSat,
    ] {
        for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            let found = a.compute(operation, b, 4);
            assert!(found.within(Interval::any(4)));
            let mut results = pairs(a, b).filter_map(|(x, y)| run(operation, x, y, 4));
            assert!(
                found == Interval::any(4) || results.all(|it| has(found, it)),
                "{a:?} {operation:?} {b:?} gave {found:?}"
            );
        }
    }
}

#[test]
fn a_comparison_keeps_every_value_that_passes() {
    let all = intervals(3);
    for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        for relation in RELATIONS {
            let (kept, always) = (a.given(relation, b), a.always(relation, b));
            for (x, y) in pairs(a, b) {
                let passes = holds(x, relation, y);
                assert!(!passes || has(kept, x), "{a:?} {relation:?} {b:?}");
                assert!(passes || !always, "{a:?} {relation:?} {b:?}");
            }
        }
        assert!(values(a).all(|it| has(a.unsigned(3), it & 7)));
    }
}

#[test]
fn a_counter_stays_within_its_bounds() {
    let all = intervals(3);
    for (&first, &limit) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        for (relation, &step) in RELATIONS
            .into_iter()
            .flat_map(|relation| all.iter().map(move |step| (relation, step)))
        {
            let passing = first.passing(step, relation, limit, 3);
            if passing == Interval::any(64) {
                assert_eq!(passing.turns(step), passing);
                continue;
            }
            for ((mut counter, end), by) in
                pairs(first, limit).flat_map(|pair| values(step).map(move |by| (pair, by)))
            {
                let mut turns = 0;
                while holds(counter, relation, end) {
                    turns += 1;
                    assert!(
                        has(passing, counter) && has(passing.turns(step), turns),
                        "from {first:?} by {step:?} while {relation:?} {limit:?}"
                    );
                    counter = wrap(counter + by, 3);
                }
            }
        }
    }
}

#[test]
fn the_ends_of_64_bits_do_not_overflow() {
    let ends = [i64::MIN, i64::MIN + 1, -1, 0, 1, 63, i64::MAX - 1, i64::MAX];
    for (x, y) in ends.into_iter().flat_map(|x| ends.map(|y| (x, y))) {
        let (a, b) = (Interval::point(x), Interval::point(y));
        assert!(has(a.compute(Add, b, 64), x.wrapping_add(y)));
        assert!(has(a.compute(Sub, b, 64), x.wrapping_sub(y)));
        assert!(has(a.compute(Mul, b, 64), x.wrapping_mul(y)));
        assert!(has(a.compute(Shl, b, 64), x.wrapping_shl(y as u32)));
        assert!(has(
            a.compute(LShr, b, 64),
            (x as u64).wrapping_shr(y as u32) as i64
        ));
        for relation in RELATIONS {
            assert_eq!(a.always(relation, b), holds(x, relation, y));
        }
    }
}

//! The comparisons that have come out a known way wherever a thread is at some place.

use std::collections::HashMap;

use cuda_device_abi::Relation;

use crate::link::flow::{Flow, comparisons};
use crate::link::speed::panics;
use crate::llvm::{Block, Kind, Op, Predicate, Value};

/// The last fact of a place, which leads to the others.
pub(super) type Place = Option<usize>;

/// An integer as a sum, modulo its width.
#[derive(Clone)]
pub(super) struct Sum<'m> {
    pub(super) terms: Vec<Value<'m>>,
    pub(super) constant: i64,
}

/// That `subject` stands in `relation` to `other`.
#[derive(Clone)]
pub(super) struct Fact<'m> {
    pub(super) subject: Sum<'m>,
    pub(super) relation: Relation,
    pub(super) other: Value<'m>,
    /// The comparison, and how it came out.
    pub(super) source: (Value<'m>, bool),
    /// The place without this comparison.
    pub(super) before: Place,
    previous: Place,
}

pub(super) struct Facts<'a, 'm> {
    flow: &'a Flow<'m>,
    /// Whether the checks count, and not only the branches that do something else than panic.
    pub(super) has_checks: bool,
    pub(super) all: Vec<Fact<'m>>,
    blocks: HashMap<Block<'m>, Place>,
    extended: HashMap<(Place, Value<'m>, bool), Place>,
}

pub(super) fn width(value: Value<'_>) -> Option<u8> {
    match value.ty().kind() {
        Kind::Integer(bits @ 1..=64) => Some(bits as u8),
        _ => None,
    }
}

pub(super) fn relation(predicate: Predicate) -> Relation {
    match predicate {
        Predicate::Eq => Relation::Eq,
        Predicate::Ne => Relation::Ne,
        Predicate::Ugt => Relation::Ugt,
        Predicate::Uge => Relation::Uge,
        Predicate::Ult => Relation::Ult,
        Predicate::Ule => Relation::Ule,
        Predicate::Sgt => Relation::Sgt,
        Predicate::Sge => Relation::Sge,
        Predicate::Slt => Relation::Slt,
        Predicate::Sle => Relation::Sle,
    }
}

/// What holds of a comparison's operands if it comes out as `truth`.
pub(super) fn outcome(comparison: Value<'_>, truth: bool) -> Predicate {
    let stated = comparison.predicate().expect("it compares");
    if truth { stated } else { stated.inverse() }
}

impl<'m> Sum<'m> {
    pub(super) fn of(value: Value<'m>) -> Self {
        const MOST_TERMS: usize = 8;
        let (mut terms, mut constant, mut pending) = (Vec::new(), 0_i64, vec![value]);
        while let Some(part) = pending.pop() {
            match part.signed() {
                Some(number) => constant = constant.wrapping_add(number),
                None if part.adds() && terms.len() + pending.len() < MOST_TERMS => {
                    pending.extend(part.operands());
                }
                None => terms.push(part),
            }
        }
        Self { terms, constant }
    }
}

/// What is left of `terms` without `part`, if they have it all.
pub(super) fn without<'m>(terms: &[Value<'m>], part: &[Value<'m>]) -> Option<Vec<Value<'m>>> {
    terms.contains(part.first()?).then_some(())?;
    let mut rest = terms.to_vec();
    for term in part {
        rest.remove(rest.iter().position(|it| it == term)?);
    }
    Some(rest)
}

impl<'a, 'm> Facts<'a, 'm> {
    pub(super) fn new(flow: &'a Flow<'m>, has_checks: bool) -> Self {
        Self {
            flow,
            has_checks,
            all: Vec::new(),
            blocks: HashMap::new(),
            extended: HashMap::new(),
        }
    }

    /// The positions of a place's facts, the last first.
    pub(super) fn of(&self, place: Place) -> impl Iterator<Item = usize> {
        std::iter::successors(place, |&it| self.all[it].previous)
    }

    pub(super) fn in_block(&mut self, block: Block<'m>) -> Place {
        if let Some(&place) = self.blocks.get(&block) {
            return place;
        }
        let place = match *self.flow.predecessors(block) {
            [] => None,
            [only] => self.on_edge(only, block),
            _ => self.in_block(self.flow.dominator(block)),
        };
        self.blocks.insert(block, place);
        place
    }

    pub(super) fn on_edge(&mut self, from: Block<'m>, to: Block<'m>) -> Place {
        let place = self.in_block(from);
        match from.branch().filter(|it| it.if_true != it.if_false) {
            Some(it) if self.has_checks || !panics(it.if_true) && !panics(it.if_false) => {
                self.assuming(place, it.condition, it.if_true == to)
            }
            _ => place,
        }
    }

    pub(super) fn assuming(&mut self, place: Place, condition: Value<'m>, truth: bool) -> Place {
        if let Some(&known) = self.extended.get(&(place, condition, truth)) {
            return known;
        }
        let mut last = place;
        let mut parts = comparisons(condition, truth);
        parts.retain(|it| width(it.operands()[0]).is_some());
        for comparison in parts.into_iter().rev() {
            let (holds, sides, before) = (outcome(comparison, truth), comparison.operands(), last);
            let mut pending = vec![
                (sides[0], holds, sides[1]),
                (sides[1], holds.swapped(), sides[0]),
            ];
            while let Some((subject, holds, other)) = pending.pop() {
                // LLVM makes one comparison of several with the same limit.
                let spreads = match (subject.op(), holds) {
                    (Op::Call, Predicate::Ult | Predicate::Ule) => Some("umax"),
                    (Op::Call, Predicate::Ugt | Predicate::Uge) => Some("umin"),
                    _ => None,
                };
                if spreads.is_some() && spreads == subject.intrinsic().as_deref() {
                    pending.extend(subject.operands()[..2].iter().map(|&it| (it, holds, other)));
                } else if !subject.is_constant() {
                    self.all.push(Fact {
                        subject: Sum::of(subject),
                        relation: relation(holds),
                        other,
                        source: (comparison, truth),
                        before,
                        previous: last,
                    });
                    last = Some(self.all.len() - 1);
                }
            }
        }
        self.extended.insert((place, condition, truth), last);
        last
    }
}

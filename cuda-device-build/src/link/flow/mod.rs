//! A function's control flow: which block always comes before which, and its loops.

mod counter;
pub(super) mod nan;

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use crate::llvm::{Block, Value};
pub(super) use counter::{Test, comparisons};

/// `from`, and all that steps lead to, nearest first.
pub(super) fn reach<T: Copy + Eq + Hash>(from: Vec<T>, step: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let (mut pending, mut seen, mut found) = (VecDeque::from(from), HashSet::new(), Vec::new());
    while let Some(next) = pending.pop_front() {
        if seen.insert(next) {
            found.push(next);
            pending.extend(step(next));
        }
    }
    found
}

/// It describes the function as it was when this was made.
pub(super) struct Flow<'m> {
    /// The blocks that can be reached, in reverse postorder: only a cycle leads to an earlier one.
    pub(super) blocks: Vec<Block<'m>>,
    positions: HashMap<Block<'m>, usize>,
    /// For each block, where each edge into it starts.
    predecessors: Vec<Vec<Block<'m>>>,
    /// For each block, the position of its immediate dominator.
    dominators: Vec<usize>,
}

/// A cycle that is entered only through its header.
pub(super) struct Loop<'m> {
    pub(super) header: Block<'m>,
    /// The blocks that lead back to the header.
    pub(super) latches: Vec<Block<'m>>,
    /// In the order of [`Flow::blocks`].
    pub(super) blocks: Vec<Block<'m>>,
    members: HashSet<Block<'m>>,
}

impl<'m> Flow<'m> {
    pub(super) fn of(function: Value<'m>) -> Self {
        let entry = function.blocks()[0];
        let (mut blocks, mut seen) = (Vec::new(), HashSet::from([entry]));
        let mut path = vec![(entry, entry.successors())];
        while let Some((block, pending)) = path.last_mut() {
            match pending.pop() {
                Some(next) if seen.insert(next) => path.push((next, next.successors())),
                Some(_) => {}
                None => {
                    blocks.push(*block);
                    path.pop();
                }
            }
        }
        blocks.reverse();
        let positions: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for &block in &blocks {
            for next in block.successors() {
                predecessors[positions[&next]].push(block);
            }
        }
        let mut flow = Self {
            blocks,
            positions,
            predecessors,
            dominators: Vec::new(),
        };
        flow.find_dominators();
        flow
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        const UNKNOWN: usize = usize::MAX;
        let mut known = vec![UNKNOWN; self.blocks.len()];
        known[0] = 0;
        while known != self.dominators {
            self.dominators.clone_from(&known);
            for at in 1..known.len() {
                let from = self.predecessors[at].iter().map(|it| self.positions[it]);
                let common = from
                    .filter(|&it| known[it] != UNKNOWN)
                    .reduce(|mut a, mut b| {
                        while a != b {
                            (a, b) = (known[a.max(b)], a.min(b));
                        }
                        a
                    });
                known[at] = common.expect("an earlier block leads here");
            }
        }
    }

    pub(super) fn predecessors(&self, block: Block<'m>) -> &[Block<'m>] {
        &self.predecessors[self.positions[&block]]
    }

    /// The last block that every way to `block` passes before it.
    pub(super) fn dominator(&self, block: Block<'m>) -> Block<'m> {
        self.blocks[self.dominators[self.positions[&block]]]
    }

    /// Whether every way to `later` passes `earlier`.
    pub(super) fn dominates(&self, earlier: Block<'m>, later: Block<'m>) -> bool {
        let (earlier, mut at) = (self.positions[&earlier], self.positions[&later]);
        while at > earlier {
            at = self.dominators[at];
        }
        at == earlier
    }

    /// Each block that a cycle leads back to, with the blocks that lead there. Every cycle has one.
    pub(super) fn cycles(&self) -> impl Iterator<Item = (Block<'m>, Vec<Block<'m>>)> {
        self.blocks.iter().enumerate().filter_map(|(at, &start)| {
            let mut back = self.predecessors[at].clone();
            back.retain(|from| self.positions[from] >= at);
            back.dedup();
            (!back.is_empty()).then_some((start, back))
        })
    }

    /// One of the [`cycles`](Self::cycles) as a loop, unless it can be entered in several places.
    pub(super) fn as_loop(&self, header: Block<'m>, latches: &[Block<'m>]) -> Option<Loop<'m>> {
        if !latches.iter().all(|&latch| self.dominates(header, latch)) {
            return None;
        }
        let (mut members, mut pending) = (HashSet::from([header]), latches.to_vec());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(self.predecessors(block));
            }
        }
        let mut blocks = Vec::from_iter(members.iter().copied());
        blocks.sort_by_key(|block| self.positions[block]);
        Some(Loop {
            header,
            latches: latches.to_vec(),
            blocks,
            members,
        })
    }

    /// Whether every turn of a loop that is completed passes `block`.
    pub(super) fn always_passes(&self, the_loop: &Loop<'m>, block: Block<'m>) -> bool {
        the_loop
            .latches
            .iter()
            .all(|&latch| self.dominates(block, latch))
    }
}

impl<'m> Loop<'m> {
    pub(super) fn contains(&self, block: Block<'m>) -> bool {
        self.members.contains(&block)
    }

    /// Whether a value is made outside the loop, and so is the same in every turn.
    pub(super) fn is_fixed(&self, value: Value<'m>) -> bool {
        !value.block().is_some_and(|block| self.contains(block))
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }
}

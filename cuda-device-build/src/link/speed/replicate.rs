//! Copies of one turn of a loop.

use std::collections::HashMap;

use super::panics;
use crate::link::flow::{Flow, Loop};
use crate::llvm::{Block, Builder, Op, Value};

/// What takes the place of each value of the loop.
pub(super) type Values<'m> = HashMap<Value<'m>, Value<'m>>;

/// Computes `instructions` anew from `values`, and adds the results to those. The source may never get to such
/// operands, so the copies promise nothing.
pub(super) fn speculate<'m>(
    builder: &Builder<'m>,
    instructions: impl Iterator<Item = Value<'m>>,
    values: &mut Values<'m>,
) {
    for instruction in instructions {
        let copy = builder.copy(instruction);
        copy.renew_operands(values);
        copy.drop_promises();
        values.insert(instruction, copy);
    }
}

/// A loop with one latch and no loop inside, whose values leave it only through phis.
pub(super) struct Body<'a, 'm> {
    the_loop: &'a Loop<'m>,
    /// Its blocks, and then those in which only it panics: each copy needs its own, as `panics` explains.
    blocks: Vec<Block<'m>>,
    /// Whether it has promises about aliasing that hold within one turn only.
    has_scopes: bool,
}

fn declares_scope(instruction: Value<'_>) -> bool {
    instruction
        .intrinsic()
        .is_some_and(|name| name == "experimental.noalias.scope.decl")
}

impl<'a, 'm> Body<'a, 'm> {
    pub(super) fn of(flow: &Flow<'m>, the_loop: &'a Loop<'m>) -> Self {
        let mut blocks = the_loop.blocks.clone();
        for exit in the_loop.blocks.iter().flat_map(|block| block.successors()) {
            let is_own = flow
                .predecessors(exit)
                .iter()
                .all(|&it| the_loop.contains(it));
            if panics(exit)
                && is_own
                && !exit.instructions().iter().any(|it| it.asm().is_some())
                && !blocks.contains(&exit)
            {
                blocks.push(exit);
            }
        }
        Self {
            the_loop,
            blocks,
            has_scopes: the_loop.instructions().any(declares_scope),
        }
    }

    /// Builds a turn that starts in the empty block `first` and goes on to `next`. An instruction that
    /// has an entry in `values` is not copied, and every phi of the header has one.
    ///
    /// Returns what has taken the place of each value.
    pub(super) fn copy(
        &self,
        mut values: Values<'m>,
        first: Block<'m>,
        next: Block<'m>,
    ) -> Values<'m> {
        let header = self.the_loop.header;
        let new = |&old: &Block<'m>| {
            (
                old,
                if old == header {
                    first
                } else {
                    header.new_before()
                },
            )
        };
        let blocks: HashMap<_, _> = self.blocks.iter().map(new).collect();
        for old in &self.blocks {
            let (block, builder) = (blocks[old], Builder::at_end(blocks[old], old.end()));
            for instruction in old.instructions() {
                if values.contains_key(&instruction) || declares_scope(instruction) {
                    continue;
                }
                let copy = if instruction.op() == Op::Phi {
                    let phi = builder.phi(instruction.ty());
                    for (value, from) in instruction.incoming() {
                        phi.add_incoming(renewed(&values, value), blocks[&from]);
                    }
                    phi
                } else {
                    let copy = builder.copy(instruction);
                    copy.renew_operands(&values);
                    copy
                };
                if self.has_scopes {
                    copy.drop_metadata("alias.scope");
                    copy.drop_metadata("noalias");
                }
                values.insert(instruction, copy);
            }
            block.end().drop_metadata("llvm.loop");
            for exit in old
                .successors()
                .into_iter()
                .filter(|it| !blocks.contains_key(it))
            {
                for phi in exit.phis() {
                    phi.add_incoming(renewed(&values, phi.coming_from(*old)), block);
                }
            }
            block.retarget(|to| {
                if to == header {
                    next
                } else {
                    blocks.get(&to).copied().unwrap_or(to)
                }
            });
        }
        values
    }

    /// What the header's phis are in the turn after one that had these values.
    pub(super) fn next(&self, values: &Values<'m>) -> Values<'m> {
        let later = |phi: Value<'m>| {
            (
                phi,
                renewed(values, phi.coming_from(self.the_loop.latches[0])),
            )
        };
        self.the_loop.header.phis().into_iter().map(later).collect()
    }
}

fn renewed<'m>(values: &Values<'m>, old: Value<'m>) -> Value<'m> {
    values.get(&old).copied().unwrap_or(old)
}

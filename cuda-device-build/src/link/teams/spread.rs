//! Which values may differ among the threads of a team, and which blocks only some of them may run.
//!
//! It starts from none and adds until nothing changes. Whatever it has no rule for may differ.

use std::collections::{HashMap, HashSet};

use super::{AGREED, team_of};
use crate::link::entry;
use crate::link::flow::{Flow, reach};
use crate::link::place::Places;
use crate::link::record::Kernel;
use crate::llvm::{Block, Op, Predicate, Value};

const ALL: u64 = u64::MAX;

pub(super) struct Spread<'a, 'm> {
    threads: u64,
    places: &'a Places,
    /// The parameters behind which nothing changes during a launch.
    fixed: Vec<Value<'m>>,
    /// The blocks that lead to a return or a marker. A thread that leaves them traps, or never ends.
    live: HashSet<Block<'m>>,
    /// The bits that may differ. A value that is no integer of at most 64 bits has none or any.
    bits: HashMap<Value<'m>, u64>,
    /// Each block that only a part of the team may run, and the branch at which it parts.
    parted: HashMap<Block<'m>, Value<'m>>,
}

fn returns(block: Block<'_>) -> bool {
    block.successors().is_empty() && block.end().op() != Op::Unreachable
}

impl<'a, 'm> Spread<'a, 'm> {
    pub(super) fn of(
        flow: &Flow<'m>,
        markers: &[Value<'m>],
        threads: u64,
        kernel: &Kernel,
        places: &'a Places,
    ) -> Self {
        let function = markers[0].function();
        let buffers = entry::buffers(function, kernel).into_iter();
        let read_only = buffers.filter(|it| it.is_read_only).map(|it| it.start);
        let marked = HashSet::<_>::from_iter(markers.iter().filter_map(|it| it.block()));
        let mut ends = flow.blocks.clone();
        ends.retain(|it| returns(*it) || marked.contains(it));
        let mut spread = Self {
            threads,
            places,
            fixed: read_only
                .chain(entry::values(function, kernel).into_iter().map(|it| it.0))
                .collect(),
            live: HashSet::from_iter(reach(ends, |it| flow.predecessors(it).to_vec())),
            bits: HashMap::new(),
            parted: HashMap::new(),
        };
        let mut forks = HashSet::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.blocks {
                for instruction in block.instructions() {
                    changed |= spread.add(instruction, spread.rule(instruction));
                }
                let is_choice = HashSet::<_>::from_iter(spread.onward(block)).len() > 1;
                if is_choice && spread.bits(block.end()) != 0 && forks.insert(block) {
                    spread.part_at(block);
                    changed = true;
                }
            }
        }
        spread
    }

    pub(super) fn bits(&self, value: Value<'m>) -> u64 {
        self.bits.get(&value).copied().unwrap_or(0)
    }

    /// A branch by which some threads may reach this instruction without the others.
    pub(super) fn branch_around(&self, instruction: Value<'m>) -> Option<Value<'m>> {
        self.parted.get(&instruction.block()?).copied()
    }

    /// Says whether that is news.
    fn add(&mut self, value: Value<'m>, bits: u64) -> bool {
        let is_new = bits & !self.bits(value) != 0;
        if is_new {
            *self.bits.entry(value).or_default() |= bits;
        }
        is_new
    }

    fn onward(&self, block: Block<'m>) -> Vec<Block<'m>> {
        let mut next = block.successors();
        next.retain(|it| self.live.contains(it));
        next
    }

    /// The threads take different ways from `fork`, and are together again at the first block that lies on
    /// every way to a return.
    fn part_at(&mut self, fork: Block<'m>) {
        let before = |join: Option<Block<'m>>| {
            let step = |from| {
                let mut next = self.onward(from);
                next.retain(|&it| Some(it) != join);
                next
            };
            reach(step(fork), step)
        };
        let all = before(None);
        let ends = |blocks: &[Block<'m>]| blocks.iter().any(|&it| returns(it));
        // Of the blocks that lie on every way, the nearest comes first on each.
        let join = (all.iter().copied()).find(|&it| ends(&all) && !ends(&before(Some(it))));
        let apart = before(join);
        for phi in join.into_iter().flat_map(Block::phis) {
            let mut incoming = phi.incoming();
            incoming.retain(|(_, from)| *from == fork || apart.contains(from));
            if incoming.iter().any(|(value, _)| *value != incoming[0].0) {
                self.add(phi, ALL);
            }
        }
        let branch = fork.branch().map(|it| it.condition);
        let has_line = |it: &Value<'m>| it.frames().first().is_some_and(|frame| frame.line != 0);
        let cause = branch.filter(|it| it.block().is_some() && has_line(it));
        for block in apart {
            self.parted
                .entry(block)
                .or_insert(cause.unwrap_or(fork.end()));
            // In a loop, each thread keeps the values of its own last turn.
            for instruction in block.instructions() {
                self.add(instruction, ALL);
            }
        }
    }

    /// The bits of an instruction's result that may differ, going by its operands.
    fn rule(&self, instruction: Value<'m>) -> u64 {
        let operands = instruction.operands();
        let joined = operands.iter().fold(0, |all, &it| all | self.bits(it));
        let any = if joined == 0 { 0 } else { ALL };
        match instruction.op() {
            Op::Call => self.call(instruction, any),
            Op::Load if self.reads_fixed(instruction) => any,
            Op::Load | Op::AtomicRmw | Op::CmpXchg => ALL,
            _ if instruction.is_alloca() => ALL,
            _ if joined == 0 => 0,
            Op::Phi | Op::Freeze | Op::ZExt | Op::Or | Op::Xor => joined,
            _ => with_constant(instruction, &operands, joined).unwrap_or(ALL),
        }
    }

    /// `any` is the answer for a function of the arguments alone.
    fn call(&self, call: Value<'m>, any: u64) -> u64 {
        if let Some((_, has_effects)) = call.asm() {
            // The library's pure instructions read no register that differs within a block.
            let is_pure = !has_effects && self.places.is_library(call);
            return if is_pure { any } else { ALL };
        }
        let name = call.callee().map(Value::name).unwrap_or_default();
        let register = name.strip_prefix("llvm.nvvm.read.ptx.sreg.");
        match register.and_then(|it| it.split_once('.')) {
            // The first axis is a multiple of the team, so a team lies within one row of the block.
            Some(("tid", "x")) => self.threads - 1,
            Some(("tid" | "ntid" | "ctaid" | "nctaid", _)) => 0,
            _ if name == AGREED && team_of(call) >= self.threads => 0,
            _ if name.starts_with("llvm.") && !name.starts_with("llvm.nvvm.") => any,
            _ => ALL,
        }
    }

    /// Whether a load reads a parameter, a `&[T]` parameter's buffer or a constant.
    fn reads_fixed(&self, load: Value<'m>) -> bool {
        let sources = |pointer: Value<'m>| match pointer.op() {
            Op::Gep | Op::AddrSpaceCast => vec![pointer.operands()[0]],
            Op::Phi => pointer.operands(),
            Op::Select => pointer.operands()[1..].to_vec(),
            _ if pointer.is_expression() => vec![pointer.operands()[0]],
            _ => Vec::new(),
        };
        let mut roots = reach(load.operands(), sources);
        roots.retain(|&it| sources(it).is_empty());
        let is_fixed =
            |it: &Value<'m>| self.fixed.contains(it) || it.is_variable() && !it.is_writable();
        roots.iter().all(is_fixed)
    }
}

/// The rules by which `rank / 32` and `rank < 128` come out the same. `bits` of the first operand may differ.
fn with_constant(instruction: Value<'_>, operands: &[Value<'_>], bits: u64) -> Option<u64> {
    let width = operands.first()?.ty().bits().filter(|&it| it <= 64)?;
    if instruction.op() == Op::Trunc {
        return Some(bits & ALL >> (64 - instruction.ty().bits()?));
    }
    let constant = operands.get(1)?.integer()?;
    // The threads' values lie within one aligned run of this many numbers, which all have one sign.
    let run = (bits.checked_add(1)?.checked_next_power_of_two()).filter(|run| run.ilog2() < width);
    let keeps_runs = |bound: u64| run.is_some_and(|run| bound.is_multiple_of(run));
    match instruction.op() {
        Op::And => Some(bits & constant),
        Op::LShr => bits.checked_shr(constant.try_into().ok()?),
        Op::Add => keeps_runs(constant).then_some(bits),
        Op::UDiv => keeps_runs(constant).then_some(0),
        Op::ICmp => match instruction.predicate()? {
            Predicate::Ult | Predicate::Uge | Predicate::Slt | Predicate::Sge => {
                keeps_runs(constant)
            }
            Predicate::Eq | Predicate::Ne => false,
            _ => keeps_runs(constant.wrapping_add(1)),
        }
        .then_some(0),
        _ => None,
    }
}

//! Computes values before the checks that stood above them.

use std::collections::HashSet;

use super::cache::read_only_buffer;
use super::is_harmless;
use crate::link::entry::Buffer;
use crate::llvm::{Block, Builder, Kind, Op, Predicate, Space, Value};

/// The instructions of a run of blocks that are to be moved above it.
pub(super) struct Early<'a, 'm> {
    buffers: &'a [Buffer<'m>],
    blocks: Vec<Block<'m>>,
    chosen: HashSet<Value<'m>>,
}

impl<'a, 'm> Early<'a, 'm> {
    pub(super) fn new(buffers: &'a [Buffer<'m>]) -> Self {
        Self {
            buffers,
            blocks: Vec::new(),
            chosen: HashSet::new(),
        }
    }

    /// Extends the run by a block, and chooses all that `value` needs of the run, if that is harmless.
    pub(super) fn add(&mut self, block: Block<'m>, value: Value<'m>) -> bool {
        self.blocks.push(block);
        let (mut needed, mut pending) = (HashSet::new(), vec![value]);
        while let Some(part) = pending.pop() {
            let is_inside = part.block().is_some_and(|it| self.blocks.contains(&it));
            if is_inside && !self.chosen.contains(&part) && needed.insert(part) {
                if !is_harmless(part) && buffer_of(part, self.buffers).is_none() {
                    return false;
                }
                pending.extend(part.operands());
            }
        }
        self.chosen.extend(needed);
        true
    }

    pub(super) fn move_to(&self, builder: &Builder<'m>) {
        let instructions = Vec::from_iter(self.blocks.iter().flat_map(|it| it.instructions()));
        for instruction in instructions
            .into_iter()
            .filter(|it| self.chosen.contains(it))
        {
            if is_harmless(instruction) {
                instruction.drop_promises();
                builder.take(instruction);
            } else {
                load_ahead(builder, instruction, self.buffers);
            }
        }
    }
}

/// If `load` reads a number of a read-only buffer, its users get one that is read at `builder`, whatever
/// checks lie between.
pub(super) fn load_ahead<'m>(builder: &Builder<'m>, load: Value<'m>, buffers: &[Buffer<'m>]) {
    if let Some(buffer) = buffer_of(load, buffers) {
        load.replace_uses(guarded_load(builder, load, buffer));
    }
}

/// The read-only buffer from which this instruction loads a number, if it is always the same.
fn buffer_of<'a, 'm>(load: Value<'m>, buffers: &'a [Buffer<'m>]) -> Option<&'a Buffer<'m>> {
    let (Kind::Integer(bits @ (8 | 16 | 32 | 64)) | Kind::Float(bits @ (32 | 64))) =
        load.ty().kind()
    else {
        return None;
    };
    if load.op() != Op::Load || load.alignment() * 8 < bits as usize {
        return None;
    }
    read_only_buffer(load, buffers)
}

/// What `load` gives if its address is aligned and lies in the buffer. Otherwise zero, with no access.
fn guarded_load<'m>(builder: &Builder<'m>, load: Value<'m>, buffer: &Buffer<'m>) -> Value<'m> {
    let (module, ty) = (builder.module(), load.ty());
    let (bytes, number) = (ty.size() as i64, |it| {
        builder.cast(Op::PtrToInt, it, module.integer_type(64))
    });
    let offset =
        builder.freeze(builder.binary(Op::Sub, number(load.operands()[0]), number(buffer.start)));
    let address = builder.offset(buffer.start, offset);
    let size = builder.with(Op::Mul, buffer.len, buffer.element_size as i64);
    let limit = builder.intrinsic("llvm.usub.sat", size, size.ty().constant(bytes - 1));
    let low_bits = builder.with(Op::And, number(address), bytes - 1);
    let is_aligned = builder.compare(Predicate::Eq, low_bits, size.ty().constant(0));
    let is_safe = builder.binary(
        Op::And,
        builder.compare(Predicate::Ult, offset, limit),
        is_aligned,
    );

    let (bits, width) = (8 * bytes as u32, (8 * bytes as u32).max(32));
    let text = format!("mov.b{width} $0, 0; @$2 ld.global.nc.u{bits} $0, [$1];");
    let rules = if width == 64 { "=&l,l,b" } else { "=&r,l,b" };
    let address = builder.cast(
        Op::AddrSpaceCast,
        address,
        module.pointer_type(Space::GLOBAL),
    );
    let word = builder.asm(&text, rules, Some(ty.with_bits(width)), &[address, is_safe]);
    builder.cast(
        Op::BitCast,
        builder.cast(Op::Trunc, word, ty.with_bits(bits)),
        ty,
    )
}

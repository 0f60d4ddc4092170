//! `ptxas` can drop the conversion of a truth value to a float, if that float's bits are then compared as an
//! integer, as in `total_cmp`. They are then 1, and not those of 1.0.

use crate::llvm::{Builder, Module, Op};

/// Makes each such float with a mask, and no conversion.
pub(in crate::link) fn mend(module: &Module<'_>) {
    for conversion in module.instructions() {
        if conversion.op() != Op::UiToFp || conversion.operands()[0].ty().bits() != Some(1) {
            continue;
        }
        let (builder, ty) = (Builder::before(conversion), conversion.ty());
        let bits = ty.with_bits(ty.bits().expect("it is a float"));
        let one = builder.cast(Op::UiToFp, module.truth(true), ty.scalar());
        let one = builder.cast(Op::BitCast, one, bits.scalar()).signed();
        let mask = builder.cast(Op::SExt, conversion.operands()[0], bits);
        let masked = builder.with(Op::And, mask, one.expect("constants fold"));
        conversion.replace_uses(builder.cast(Op::BitCast, masked, ty));
    }
}

//! New instructions. Each method checks its operands' types, which LLVM's release build does not.

use super::api::{Ref, llvm};
use super::{Block, Kind, Module, Op, Predicate, Type, Value};

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

/// A place in a block, where instructions are added in order. Constant operands may give a constant.
pub(crate) struct Builder<'m> {
    raw: Ref,
    module: &'m Module<'m>,
}

/// Calls one of the `LLVMBuild` functions, inside `unsafe`.
macro_rules! build {
    ($self:ident.$name:ident($($argument:expr),*)) => {
        Value { raw: llvm!($name($self.raw, $($argument),*)), module: $self.module }
    };
}

impl<'m> Builder<'m> {
    /// Builds before an instruction, on its source line.
    pub(crate) fn before(instruction: Value<'m>) -> Self {
        assert!(instruction.is_instruction());
        let module = instruction.module;
        // SAFETY: the context is live, and it is an instruction.
        unsafe {
            let raw = llvm!(LLVMCreateBuilderInContext(module.context.raw));
            llvm!(LLVMPositionBuilderBefore(raw, instruction.raw));
            Self { raw, module }
        }
    }

    /// Builds right after an instruction that is neither a `phi` nor its block's end.
    pub(crate) fn after(instruction: Value<'m>) -> Self {
        assert!(instruction.is_instruction());
        // SAFETY: it is an instruction.
        let raw = unsafe { llvm!(LLVMGetNextInstruction(instruction.raw)) };
        assert!(!raw.is_null(), "it ends its block");
        Self::before(Value { raw, ..instruction })
    }

    /// Builds before all that a function does.
    pub(crate) fn at_start(function: Value<'m>) -> Self {
        let first = function.blocks()[0]
            .instructions()
            .into_iter()
            .find(|it| !it.is_alloca());
        Self::before(first.expect("a block ends"))
    }

    /// Builds at the end of an unfinished block, on the source line of another instruction.
    pub(crate) fn at_end(block: Block<'m>, line_of: Value<'m>) -> Self {
        let builder = Self::before(line_of);
        // SAFETY: builder and block are live.
        unsafe { llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.raw)) };
        builder
    }

    pub(crate) fn module(&self) -> &'m Module<'m> {
        self.module
    }

    /// Moves an instruction here.
    pub(crate) fn take(&self, instruction: Value<'m>) {
        assert!(instruction.is_instruction());
        // SAFETY: it is an instruction, and then one without a block.
        unsafe {
            llvm!(LLVMInstructionRemoveFromParent(instruction.raw));
            self.insert(instruction.raw);
        }
    }

    /// Adds a copy of an instruction, with the same operands.
    pub(crate) fn copy(&self, instruction: Value<'m>) -> Value<'m> {
        assert!(instruction.is_instruction());
        // SAFETY: it is an instruction, and its copy has no block.
        unsafe { self.insert(llvm!(LLVMInstructionClone(instruction.raw))) }
    }

    /// Inserts an instruction and leaves it its own source line.
    ///
    /// # Safety
    ///
    /// `raw` is an instruction of this context that is in no block.
    unsafe fn insert(&self, raw: Ref) -> Value<'m> {
        // SAFETY: the caller's promise. A location may be null.
        unsafe {
            let own = llvm!(LLVMGetCurrentDebugLocation2(self.raw));
            llvm!(LLVMSetCurrentDebugLocation2(
                self.raw,
                llvm!(LLVMInstructionGetDebugLoc(raw))
            ));
            llvm!(LLVMInsertIntoBuilder(self.raw, raw));
            llvm!(LLVMSetCurrentDebugLocation2(self.raw, own));
        }
        Value {
            raw,
            module: self.module,
        }
    }

    /// An operation on two integers that wraps around and promises nothing.
    pub(crate) fn binary(&self, op: Op, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!((Op::Add as i32..=Op::Xor as i32).contains(&(op as i32)));
        assert!(a.ty() == b.ty() && matches!(a.ty().scalar().kind(), Kind::Integer(_)));
        // SAFETY: the operation is binary, and the types agree.
        unsafe { build!(self.LLVMBuildBinOp(op as i32, a.raw, b.raw, NO_NAME)) }
    }

    /// [`binary`](Self::binary) with a constant on the right.
    pub(crate) fn with(&self, op: Op, a: Value<'m>, b: i64) -> Value<'m> {
        self.binary(op, a, a.ty().constant(b))
    }

    /// The value itself if it has that type already.
    pub(crate) fn cast(&self, op: Op, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        let from = value.ty();
        let is_pointer = |ty: Type<'_>| matches!(ty.kind(), Kind::Pointer(_));
        assert!(match op {
            Op::Trunc => !from.is_float() && from.bits() >= to.bits() && to.bits().is_some(),
            Op::ZExt | Op::SExt =>
                !from.is_float() && from.bits() <= to.bits() && from.bits().is_some(),
            Op::BitCast => from.bits().and(to.bits()).is_some() && from.size() == to.size(),
            Op::UiToFp => matches!((from.kind(), to.kind()), (Kind::Integer(_), Kind::Float(_))),
            Op::PtrToInt => is_pointer(from) && matches!(to.kind(), Kind::Integer(_)),
            Op::AddrSpaceCast => is_pointer(from) && is_pointer(to),
            _ => false,
        });
        // SAFETY: the types suit the operation.
        unsafe { build!(self.LLVMBuildCast(op as i32, value.raw, to.raw, NO_NAME)) }
    }

    pub(crate) fn compare(&self, predicate: Predicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(a.ty() == b.ty() && matches!(a.ty().kind(), Kind::Integer(_)));
        // SAFETY: they are integers of one type.
        unsafe { build!(self.LLVMBuildICmp(predicate as i32, a.raw, b.raw, NO_NAME)) }
    }

    pub(crate) fn select(&self, condition: Value<'m>, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(condition.ty().kind() == Kind::Integer(1) && a.ty() == b.ty());
        // SAFETY: the types are checked.
        unsafe { build!(self.LLVMBuildSelect(condition.raw, a.raw, b.raw, NO_NAME)) }
    }

    /// The value, or some fixed bits if it is poison.
    pub(crate) fn freeze(&self, value: Value<'m>) -> Value<'m> {
        // SAFETY: it takes a value of any type.
        unsafe { build!(self.LLVMBuildFreeze(value.raw, NO_NAME)) }
    }

    /// A phi without edges.
    pub(crate) fn phi(&self, ty: Type<'m>) -> Value<'m> {
        // SAFETY: the type is live.
        unsafe { build!(self.LLVMBuildPhi(ty.raw, NO_NAME)) }
    }

    pub(crate) fn jump(&self, to: Block<'m>) {
        // SAFETY: the block is live.
        unsafe { llvm!(LLVMBuildBr(self.raw, to.raw)) };
    }

    pub(crate) fn branch(&self, condition: Value<'m>, if_true: Block<'m>, if_false: Block<'m>) {
        assert!(condition.ty().kind() == Kind::Integer(1));
        // SAFETY: the condition is a truth value, and the blocks are live.
        unsafe {
            llvm!(LLVMBuildCondBr(
                self.raw,
                condition.raw,
                if_true.raw,
                if_false.raw
            ))
        };
    }

    /// The address that lies `bytes` after `base`.
    pub(crate) fn offset(&self, base: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        assert!(matches!(
            (base.ty().kind(), bytes.ty().kind()),
            (Kind::Pointer(_), Kind::Integer(_))
        ));
        let byte = self.module.integer_type(8).raw;
        // SAFETY: it is a pointer with one integer index.
        unsafe { build!(self.LLVMBuildGEP2(byte, base.raw, &bytes.raw, 1, NO_NAME)) }
    }

    /// The address of a new local variable.
    pub(crate) fn local(&self, ty: Type<'m>) -> Value<'m> {
        assert!(ty.bits().is_some());
        // SAFETY: the type is a number's, so it has a size.
        unsafe { build!(self.LLVMBuildAlloca(ty.raw, NO_NAME)) }
    }

    /// The address is aligned as the type is.
    pub(crate) fn load(&self, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        assert!(matches!(address.ty().kind(), Kind::Pointer(_)) && ty.bits().is_some());
        // SAFETY: the address is a pointer, and the type is a number's.
        unsafe { build!(self.LLVMBuildLoad2(ty.raw, address.raw, NO_NAME)) }
    }

    pub(crate) fn store(&self, value: Value<'m>, address: Value<'m>, align: usize) {
        assert!(matches!(address.ty().kind(), Kind::Pointer(_)) && align.is_power_of_two());
        // SAFETY: the address is a pointer, and a store takes any power of two.
        unsafe {
            let store = llvm!(LLVMBuildStore(self.raw, value.raw, address.raw));
            llvm!(LLVMSetAlignment(store, align as u32));
        }
    }

    /// Applies `change`, which keeps the type, to a number or to each number of a vector.
    pub(crate) fn each(
        &self,
        value: Value<'m>,
        change: impl Fn(Value<'m>) -> Value<'m>,
    ) -> Value<'m> {
        let Kind::Vector(len) = value.ty().kind() else {
            return change(value);
        };
        (0..len).fold(value, |vector, index| {
            let index = self.module.word(index).raw;
            // SAFETY: it is a vector, and the index is an integer.
            let new =
                change(unsafe { build!(self.LLVMBuildExtractElement(value.raw, index, NO_NAME)) });
            assert!(new.ty() == value.ty().scalar());
            // SAFETY: so is this, and the element has its type.
            unsafe { build!(self.LLVMBuildInsertElement(vector.raw, new.raw, index, NO_NAME)) }
        })
    }

    /// Calls an intrinsic such as `llvm.umin`, which takes two integers of one type and gives a third.
    pub(crate) fn intrinsic(&self, name: &str, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(a.ty() == b.ty() && a.ty().bits().is_some());
        // SAFETY: the pointer and the length are `name`'s, the intrinsic exists, and it is given the
        // one type that it is overloaded on.
        unsafe {
            let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
            assert_ne!(id, 0, "LLVM has no `{name}`");
            let function = llvm!(LLVMGetIntrinsicDeclaration(
                self.module.raw,
                id,
                &a.ty().raw,
                1
            ));
            let ty = llvm!(LLVMGlobalGetValueType(function));
            build!(self.LLVMBuildCall2(ty, function, [a.raw, b.raw].as_ptr(), 2, NO_NAME))
        }
    }

    /// Inline assembly. Without a result it has an effect, and with one it is a pure function.
    pub(crate) fn asm(
        &self,
        text: &str,
        constraints: &str,
        result: Option<Type<'m>>,
        arguments: &[Value<'m>],
    ) -> Value<'m> {
        let (types, values): (Vec<_>, Vec<_>) =
            arguments.iter().map(|it| (it.ty().raw, it.raw)).unzip();
        let (count, effect) = (values.len() as u32, result.is_none().into());
        // SAFETY: every list and text has its stated length, and the call has the assembly's own type.
        let call = unsafe {
            let void = llvm!(LLVMVoidTypeInContext(self.module.context.raw));
            let ty = llvm!(LLVMFunctionType(
                result.map_or(void, |it| it.raw),
                types.as_ptr(),
                count,
                0
            ));
            let (text, len) = (text.as_ptr().cast(), text.len());
            let (rules, rules_len) = (constraints.as_ptr().cast(), constraints.len());
            let asm = llvm!(LLVMGetInlineAsm(
                ty, text, len, rules, rules_len, effect, 0, 0, 0
            ));
            build!(self.LLVMBuildCall2(ty, asm, values.as_ptr(), count, NO_NAME))
        };
        call.add_attribute("nounwind");
        if result.is_some() {
            // The value zero of `memory` is `memory(none)`.
            call.add_attribute("memory");
            call.add_attribute("willreturn");
        }
        call
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is owned.
        unsafe { llvm!(LLVMDisposeBuilder(self.raw)) }
    }
}

//! Types, and their constants.

use super::api::{Ref, llvm};
use super::{Module, Op, Value};

/// An address space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Space(pub(super) u32);

impl Space {
    pub(crate) const GENERIC: Self = Self(0);
    pub(crate) const GLOBAL: Self = Self(1);
    pub(crate) const SHARED: Self = Self(3);
    pub(crate) const CONSTANT: Self = Self(4);
}

/// A number has its width in bits, and a vector its length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer(u32),
    Float(u32),
    Pointer(Space),
    Vector(u32),
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Type<'m> {
    /// A type of the module's context, which keeps it for good.
    pub(super) raw: Ref,
    module: &'m Module<'m>,
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Module<'_> {
    pub(crate) fn integer_type(&self, bits: u32) -> Type<'_> {
        assert!(bits > 0);
        // SAFETY: the context is live.
        let raw = unsafe { llvm!(LLVMIntTypeInContext(self.context.raw, bits)) };
        Type { raw, module: self }
    }

    pub(crate) fn pointer_type(&self, space: Space) -> Type<'_> {
        // SAFETY: the context is live.
        let raw = unsafe { llvm!(LLVMPointerTypeInContext(self.context.raw, space.0)) };
        Type { raw, module: self }
    }

    /// A constant of type `i1`.
    pub(crate) fn truth(&self, truth: bool) -> Value<'_> {
        self.integer_type(1).constant(truth.into())
    }
}

impl<'m> Value<'m> {
    pub(crate) fn ty(self) -> Type<'m> {
        // SAFETY: any value has a type.
        let raw = unsafe { llvm!(LLVMTypeOf(self.raw)) };
        Type {
            raw,
            module: self.module,
        }
    }

    /// The bytes of local memory that this instruction sets aside.
    pub(crate) fn allocated_bytes(self) -> usize {
        if !self.is_alloca() {
            return 0;
        }
        // SAFETY: it is an `alloca`.
        let raw = unsafe { llvm!(LLVMGetAllocatedType(self.raw)) };
        Type { raw, ..self.ty() }.size()
    }

    /// The base, the index and the bytes of a step, if this computes an address from one index.
    pub(crate) fn indexing(self) -> Option<(Self, Self, usize)> {
        let (Op::Gep, &[base, index]) = (self.op(), &self.operands()[..]) else {
            return None;
        };
        // SAFETY: it is a `getelementptr`.
        let raw = unsafe { llvm!(LLVMGetGEPSourceElementType(self.raw)) };
        Some((base, index, Type { raw, ..self.ty() }.size()))
    }
}

impl<'m> Type<'m> {
    pub(crate) fn kind(self) -> Kind {
        // SAFETY: the type is live, and each arm asks what its `LLVMTypeKind` has.
        unsafe {
            match llvm!(LLVMGetTypeKind(self.raw)) {
                1 | 18 => Kind::Float(16),
                2 => Kind::Float(32),
                3 => Kind::Float(64),
                8 => Kind::Integer(llvm!(LLVMGetIntTypeWidth(self.raw))),
                12 => Kind::Pointer(Space(llvm!(LLVMGetPointerAddressSpace(self.raw)))),
                13 => Kind::Vector(llvm!(LLVMGetVectorSize(self.raw))),
                _ => Kind::Other,
            }
        }
    }

    /// The type of a vector's elements, or else this type.
    pub(crate) fn scalar(self) -> Self {
        let Kind::Vector(_) = self.kind() else {
            return self;
        };
        // SAFETY: it is a vector.
        let raw = unsafe { llvm!(LLVMGetElementType(self.raw)) };
        Self { raw, ..self }
    }

    /// The width of a number, or of each number of a vector.
    pub(crate) fn bits(self) -> Option<u32> {
        match self.scalar().kind() {
            Kind::Integer(bits) | Kind::Float(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self.scalar().kind(), Kind::Float(_))
    }

    /// Integers of this width, as many as this type has elements.
    pub(crate) fn with_bits(self, bits: u32) -> Self {
        let scalar = self.module.integer_type(bits);
        let Kind::Vector(len) = self.kind() else {
            return scalar;
        };
        // SAFETY: a vector can hold integers, and its length is not zero.
        let raw = unsafe { llvm!(LLVMVectorType(scalar.raw, len)) };
        Self { raw, ..self }
    }

    /// The bytes of a value in memory. It is asked only of types that values in memory can have.
    pub(crate) fn size(self) -> usize {
        // SAFETY: the module is live, and the type has a size.
        unsafe {
            let layout = llvm!(LLVMGetModuleDataLayout(self.module.raw));
            llvm!(LLVMABISizeOfType(layout, self.raw)) as usize
        }
    }

    /// The value whose bits are all zero. It too is asked only of such types.
    pub(crate) fn zero(self) -> Value<'m> {
        // SAFETY: every type that has a size has such a value.
        let raw = unsafe { llvm!(LLVMConstNull(self.raw)) };
        Value {
            raw,
            module: self.module,
        }
    }

    /// An integer, cut or extended with its sign to this width, or a vector that is full of it.
    pub(crate) fn constant(self, number: i64) -> Value<'m> {
        let Kind::Integer(bits) = self.scalar().kind() else {
            panic!("only an integer type has integer constants");
        };
        let spare = 64_u32.saturating_sub(bits);
        let number = (number << spare >> spare).cast_unsigned();
        // SAFETY: the number fits the integer type, and the vector gets as many as it says.
        let raw = unsafe {
            let scalar = llvm!(LLVMConstInt(self.scalar().raw, number, 1));
            match self.kind() {
                Kind::Vector(len) => {
                    llvm!(LLVMConstVector(vec![scalar; len as usize].as_ptr(), len))
                }
                _ => scalar,
            }
        };
        Value {
            raw,
            module: self.module,
        }
    }
}

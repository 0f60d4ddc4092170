//! What an instruction promises or permits beyond its operation.

use std::ptr::null_mut;

use super::api::{Ref, llvm};
use super::value::attribute_kind;
use super::{Op, Value};

/// `LLVMFastMathAllowContract`.
const CONTRACT: u32 = 1 << 5;

impl Value<'_> {
    /// Whether this integer or address is poison if it wraps around, as signed or as unsigned.
    pub(crate) fn never_wraps(self) -> bool {
        // SAFETY: each arm asks for the flags that its operations have.
        unsafe {
            match self.op() {
                Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                    llvm!(LLVMGetNUW(self.raw)) | llvm!(LLVMGetNSW(self.raw)) != 0
                }
                Op::Gep => llvm!(LLVMGEPGetNoWrapFlags(self.raw)) != 0,
                _ => false,
            }
        }
    }

    /// Whether this sum, difference, product or shift is poison if it wraps around in that one reading.
    pub(crate) fn promises_no_wrap(self, as_signed: bool) -> bool {
        // SAFETY: these operations have both flags.
        unsafe {
            match (self.op(), as_signed) {
                (Op::Add | Op::Sub | Op::Mul | Op::Shl, true) => llvm!(LLVMGetNSW(self.raw)) != 0,
                (Op::Add | Op::Sub | Op::Mul | Op::Shl, false) => llvm!(LLVMGetNUW(self.raw)) != 0,
                _ => self.adds(),
            }
        }
    }

    /// Promises that a new sum, difference, product or shift does not wrap around. It may be a constant.
    pub(crate) fn promise_no_wrap(self, unsigned: bool, signed: bool) {
        if matches!(self.op(), Op::Add | Op::Sub | Op::Mul | Op::Shl) {
            // SAFETY: these operations have both flags.
            unsafe {
                llvm!(LLVMSetNUW(self.raw, unsigned.into()));
                llvm!(LLVMSetNSW(self.raw, signed.into()));
            }
        }
    }

    /// Whether this is a sum, or an `or` of values that have no bit in common.
    pub(crate) fn adds(self) -> bool {
        // SAFETY: only an `or` is asked.
        self.op() == Op::Add
            || self.op() == Op::Or && unsafe { llvm!(LLVMGetIsDisjoint(self.raw)) } != 0
    }

    /// Drops the flags that make an integer or an address poison, and a call's promise that it is none.
    pub(crate) fn drop_promises(self) {
        // SAFETY: each arm clears the flags that its operations have.
        unsafe {
            match self.op() {
                Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => {
                    llvm!(LLVMSetNUW(self.raw, 0));
                    llvm!(LLVMSetNSW(self.raw, 0));
                }
                Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => llvm!(LLVMSetExact(self.raw, 0)),
                Op::ZExt | Op::UiToFp => llvm!(LLVMSetNNeg(self.raw, 0)),
                Op::Or => llvm!(LLVMSetIsDisjoint(self.raw, 0)),
                Op::ICmp => llvm!(LLVMSetICmpSameSign(self.raw, 0)),
                Op::Gep => llvm!(LLVMGEPSetNoWrapFlags(self.raw, 0)),
                Op::Call => llvm!(LLVMRemoveCallSiteEnumAttribute(
                    self.raw,
                    0,
                    attribute_kind("noundef")
                )),
                _ => {}
            }
        }
    }

    /// Lets a sum, difference or product of floats fuse with its neighbour.
    pub(crate) fn allow_fusing(self) {
        assert!(matches!(self.op(), Op::FAdd | Op::FSub | Op::FMul));
        // SAFETY: these operations take fast-math flags.
        unsafe { llvm!(LLVMSetFastMathFlags(self.raw, CONTRACT)) }
    }

    /// On the branch back to a loop's start, keeps LLVM and `ptxas` from unrolling the loop.
    pub(crate) fn forbid_unrolling(self) {
        let (context, name) = (self.module.context.raw, "llvm.loop.unroll.disable");
        // SAFETY: the context is live, and each list has the stated length. A loop's node starts with
        // itself, so a temporary node holds that place, and replacing it frees it.
        let node = unsafe {
            let name = llvm!(LLVMMDStringInContext2(
                context,
                name.as_ptr().cast(),
                name.len()
            ));
            let parts = [
                llvm!(LLVMTemporaryMDNode(context, null_mut(), 0)),
                llvm!(LLVMMDNodeInContext2(context, &name, 1)),
            ];
            let node = llvm!(LLVMMDNodeInContext2(context, parts.as_ptr(), 2));
            llvm!(LLVMMetadataReplaceAllUsesWith(parts[0], node));
            llvm!(LLVMMetadataAsValue(context, node))
        };
        // SAFETY: it is a node.
        unsafe { self.set_metadata("llvm.loop", node) }
    }

    /// Promises that what this load reads does not change while the kernel runs.
    pub(crate) fn mark_invariant(self) {
        let context = self.module.context.raw;
        // SAFETY: the context is live, and it is a node with no parts.
        unsafe {
            let node = llvm!(LLVMMDNodeInContext2(context, null_mut(), 0));
            self.set_metadata("invariant.load", llvm!(LLVMMetadataAsValue(context, node)));
        }
    }

    pub(crate) fn drop_metadata(self, kind: &str) {
        // SAFETY: null is allowed.
        unsafe { self.set_metadata(kind, null_mut()) }
    }

    /// # Safety
    ///
    /// `node` is null, or a metadata node of this context as a value.
    unsafe fn set_metadata(self, kind: &str, node: Ref) {
        assert!(self.is_instruction());
        let (context, len) = (self.module.context.raw, kind.len() as u32);
        // SAFETY: it is an instruction, the pointer and the length are `kind`'s, and the rest is the
        // caller's promise.
        unsafe {
            let kind = llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), len));
            llvm!(LLVMSetMetadata(self.raw, kind, node));
        }
    }
}

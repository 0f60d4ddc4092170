//! Reading functions, variables, constants and instructions.
//!
//! LLVM's C API casts without checking, so each method here first checks the kind that it needs.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use super::api::{Ref, api, bytes, llvm, string};
use super::{Block, Module};

/// The attribute index of a function itself.
pub(super) const FUNCTION_INDEX: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Value<'m> {
    /// A live value of `module`.
    pub(super) raw: Ref,
    pub(super) module: &'m Module<'m>,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

macro_rules! kinds {
    ($($method:ident: $test:ident,)*) => {$(
        pub(crate) fn $method(self) -> bool {
            // SAFETY: the test takes any live value.
            !unsafe { llvm!($test(self.raw)) }.is_null()
        }
    )*};
}

impl<'m> Value<'m> {
    /// # Safety
    ///
    /// `raw` is null or a live value of `module`.
    pub(super) unsafe fn new(module: &'m Module<'m>, raw: Ref) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, module })
    }

    kinds! {
        is_function: LLVMIsAFunction,
        is_variable: LLVMIsAGlobalVariable,
        is_instruction: LLVMIsAInstruction,
        is_call: LLVMIsACallInst,
        is_alloca: LLVMIsAAllocaInst,
        is_float: LLVMIsAConstantFP,
        is_integer: LLVMIsAConstantInt,
        is_expression: LLVMIsAConstantExpr,
        is_struct: LLVMIsAConstantStruct,
        is_data: LLVMIsAConstantDataArray,
        is_asm: LLVMIsAInlineAsm,
        is_constant: LLVMIsAConstant,
        is_undefined: LLVMIsAUndefValue,
        has_operands: LLVMIsAUser,
    }

    pub(super) fn is_global(self) -> bool {
        self.is_function() || self.is_variable()
    }

    /// Whether this is a constant that is built of other constants.
    fn has_parts(self) -> bool {
        !self.is_global() && !self.operands().is_empty()
    }

    pub(crate) fn name(self) -> String {
        let mut len = 0;
        // SAFETY: any value has a name, and the call gives its length.
        let name = unsafe { bytes(llvm!(LLVMGetValueName2(self.raw, &mut len)), len) };
        String::from_utf8_lossy(&name).into_owned()
    }

    /// The name as Rust spells it, without the number that tells the copies of an inline function apart.
    pub(crate) fn source_name(self) -> String {
        let name = self.name();
        let mut stem = name.split('.').next().unwrap_or_default();
        // For this target LLVM puts no dot before that number, and the name itself may end in digits.
        loop {
            if let Ok(demangled) = rustc_demangle::try_demangle(stem) {
                return format!("{demangled:#}");
            }
            match stem.strip_suffix(|it: char| it.is_ascii_digit()) {
                Some(shorter) => stem = shorter,
                None => return name,
            }
        }
    }

    pub(crate) fn is_declaration(self) -> bool {
        // SAFETY: it is a global.
        self.is_global() && unsafe { llvm!(LLVMIsDeclaration(self.raw)) } != 0
    }

    pub(crate) fn is_writable(self) -> bool {
        // SAFETY: it is a variable.
        self.is_variable() && unsafe { llvm!(LLVMIsGlobalConstant(self.raw)) } == 0
    }

    pub(crate) fn in_section(self, section: &str) -> bool {
        self.is_global() && self.section() == section
    }

    pub(crate) fn section(self) -> String {
        assert!(self.is_global());
        // SAFETY: it is a global, whose section is null or a C string.
        unsafe { string(llvm!(LLVMGetSection(self.raw))) }
    }

    pub(crate) fn alignment(self) -> usize {
        assert!(self.is_variable() || self.address().is_some());
        // SAFETY: it is a variable, a load or a store.
        unsafe { llvm!(LLVMGetAlignment(self.raw)) as usize }
    }

    pub(crate) fn initializer(self) -> Option<Self> {
        if !self.is_variable() {
            return None;
        }
        // SAFETY: it is a variable, whose initializer is null or of the same module.
        unsafe { Self::new(self.module, llvm!(LLVMGetInitializer(self.raw))) }
    }

    pub(crate) fn integer(self) -> Option<u64> {
        // SAFETY: it is an integer constant that fits the result.
        (self.is_integer() && self.size() <= 8)
            .then(|| unsafe { llvm!(LLVMConstIntGetZExtValue(self.raw)) })
    }

    /// An integer constant of at most 64 bits, read as signed.
    pub(crate) fn signed(self) -> Option<i64> {
        // SAFETY: it is an integer constant that fits the result.
        (self.integer()).map(|_| unsafe { llvm!(LLVMConstIntGetSExtValue(self.raw)) })
    }

    pub(crate) fn float(self) -> Option<f64> {
        // SAFETY: it is a floating-point constant, and the call may write the flag.
        (self.is_float()).then(|| unsafe { llvm!(LLVMConstRealGetDouble(self.raw, &mut 0)) })
    }

    /// The size of a constant.
    pub(crate) fn size(self) -> usize {
        self.ty().size()
    }

    /// For a call, the arguments and then the callee.
    pub(crate) fn operands(self) -> Vec<Self> {
        if !self.has_operands() {
            return Vec::new();
        }
        // SAFETY: it is a user, and each index is below its count of operands.
        unsafe {
            let count = llvm!(LLVMGetNumOperands(self.raw)) as u32;
            self.module
                .values((0..count).map(|index| llvm!(LLVMGetOperand(self.raw, index))))
        }
    }

    /// What uses this value directly, once for each use.
    pub(crate) fn users(self) -> Vec<Self> {
        assert!(!self.is_constant() || self.is_global() || self.has_parts());
        // SAFETY: these kinds keep a list of uses, which nothing changes during the walk.
        unsafe {
            let uses = chain(llvm!(LLVMGetFirstUse(self.raw)), |it| {
                llvm!(LLVMGetNextUse(it))
            });
            self.module.values(uses.map(|it| llvm!(LLVMGetUser(it))))
        }
    }

    /// An instruction that uses this global, directly or through constant expressions.
    pub(crate) fn using_instruction(self) -> Option<Self> {
        self.users()
            .into_iter()
            .find_map(|user| match user.is_expression() {
                true => user.using_instruction(),
                false => Some(user).filter(|user| user.is_instruction()),
            })
    }

    /// The direct calls of this function, each once.
    pub(crate) fn calls(self) -> Vec<Self> {
        let (mut calls, mut seen) = (self.users(), HashSet::new());
        calls.retain(|&user| user.callee() == Some(self) && seen.insert(user));
        calls
    }

    pub(crate) fn callee(self) -> Option<Self> {
        if !self.is_call() {
            return None;
        }
        // SAFETY: it is a call.
        unsafe { Self::new(self.module, llvm!(LLVMGetCalledValue(self.raw))) }
    }

    /// A function's instructions, in order.
    pub(crate) fn instructions(self) -> Vec<Self> {
        self.blocks()
            .into_iter()
            .flat_map(Block::instructions)
            .collect()
    }

    /// A function's parameters.
    pub(crate) fn parameters(self) -> Vec<Self> {
        assert!(self.is_function());
        // SAFETY: it is a function, and each index is below its count of parameters.
        unsafe {
            let all = 0..llvm!(LLVMCountParams(self.raw));
            (self.module).values(all.map(|index| llvm!(LLVMGetParam(self.raw, index))))
        }
    }

    /// Those of a function's parameters that have an attribute.
    pub(crate) fn parameters_with(self, name: &str) -> Vec<Self> {
        // SAFETY: `parameters` has checked that it is a function, whose parameters count from 1.
        let has = |index| unsafe {
            llvm!(LLVMGetEnumAttributeAtIndex(
                self.raw,
                index,
                attribute_kind(name)
            ))
        };
        let numbered = self.parameters().into_iter().zip(1..);
        numbered
            .filter(|&(_, index)| !has(index).is_null())
            .map(|(it, _)| it)
            .collect()
    }

    /// Whether a function has an attribute, or a call has it of its own or from its callee.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        let get = match self.callee() {
            Some(callee) if callee.has_attribute(name) => return true,
            Some(_) => api().LLVMGetCallSiteEnumAttribute,
            None if self.is_function() => api().LLVMGetEnumAttributeAtIndex,
            None => return false,
        };
        // SAFETY: the call is the one for this kind of value.
        !unsafe { get(self.raw, FUNCTION_INDEX, attribute_kind(name)) }.is_null()
    }

    /// The text of the inline assembly that this instruction runs, and whether it has side effects.
    pub(crate) fn asm(self) -> Option<(String, bool)> {
        let asm = self.callee().filter(|callee| callee.is_asm())?;
        let mut len = 0;
        // SAFETY: it is inline assembly, and the call gives the text's length.
        let (text, effects) = unsafe {
            let text = bytes(llvm!(LLVMGetInlineAsmAsmString(asm.raw, &mut len)), len);
            (text, llvm!(LLVMGetInlineAsmHasSideEffects(asm.raw)) != 0)
        };
        Some((String::from_utf8_lossy(&text).into_owned(), effects))
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the pointer and the length are `name`'s.
    let kind = unsafe {
        llvm!(LLVMGetEnumAttributeKindForName(
            name.as_ptr().cast(),
            name.len()
        ))
    };
    assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
    kind
}

/// Walks one of LLVM's linked lists up to its null.
pub(super) fn chain(first: Ref, next: impl Fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    let present = |raw: Ref| (!raw.is_null()).then_some(raw);
    successors(present(first), move |&raw| present(next(raw)))
}

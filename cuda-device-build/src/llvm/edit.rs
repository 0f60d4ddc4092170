//! Changing a module.

use super::api::{Ref, llvm};
use super::module::c_string;
use super::value::{FUNCTION_INDEX, attribute_kind};
use super::{Module, Space, Value};

const EXTERNAL: i32 = 0;
const INTERNAL: i32 = 8;
const DEFAULT_VISIBILITY: i32 = 0;

impl Module<'_> {
    /// Declares an array of bytes in shared memory.
    pub(crate) fn declare_shared(&self, name: &str, size: usize, align: usize) -> Value<'_> {
        assert!(align.is_power_of_two());
        // SAFETY: the module and its context are live, and a variable takes any power of two.
        let raw = unsafe {
            let ty = llvm!(LLVMArrayType2(
                llvm!(LLVMIntTypeInContext(self.context.raw, 8)),
                size as u64
            ));
            let raw = llvm!(LLVMAddGlobalInAddressSpace(
                self.raw,
                ty,
                c_string(name).as_ptr(),
                Space::SHARED.0
            ));
            llvm!(LLVMSetAlignment(raw, align as u32));
            raw
        };
        Value { raw, module: self }
    }

    /// A constant of type `i32`.
    pub(crate) fn word(&self, value: u32) -> Value<'_> {
        self.integer_type(32).constant(value.into())
    }

    /// Adds a constant that holds `text`.
    pub(crate) fn add_text(&self, text: &str) -> Value<'_> {
        // SAFETY: the module and its context are live, and the variable has its initializer's type.
        let raw = unsafe {
            let content = llvm!(LLVMConstStringInContext2(
                self.context.raw,
                text.as_ptr().cast(),
                text.len(),
                1
            ));
            let name = c_string(&format!("text_{:016x}", crate::output::hash(text)));
            let known = llvm!(LLVMGetNamedGlobal(self.raw, name.as_ptr()));
            if !known.is_null() {
                return Value {
                    raw: known,
                    module: self,
                };
            }
            let raw = llvm!(LLVMAddGlobalInAddressSpace(
                self.raw,
                llvm!(LLVMTypeOf(content)),
                name.as_ptr(),
                Space::GENERIC.0
            ));
            llvm!(LLVMSetInitializer(raw, content));
            llvm!(LLVMSetGlobalConstant(raw, 1));
            raw
        };
        Value { raw, module: self }
    }

    /// Runs `build` with an instruction builder that has no position yet.
    pub(super) fn with_builder<R>(&self, build: impl FnOnce(Ref) -> R) -> R {
        // SAFETY: the context is live.
        let builder = unsafe { llvm!(LLVMCreateBuilderInContext(self.context.raw)) };
        let result = build(builder);
        // SAFETY: the builder is ours, and `build` has returned.
        unsafe { llvm!(LLVMDisposeBuilder(builder)) };
        result
    }
}

impl<'m> Value<'m> {
    pub(crate) fn rename(self, name: &str) {
        assert!(self.is_global());
        // SAFETY: a global can have any name, and the pointer and the length are `name`'s.
        unsafe {
            llvm!(LLVMSetValueName2(
                self.raw,
                name.as_ptr().cast(),
                name.len()
            ))
        }
    }

    pub(crate) fn set_exported(self, exported: bool) {
        assert!(self.is_global());
        // SAFETY: it is a global.
        unsafe {
            llvm!(LLVMSetVisibility(self.raw, DEFAULT_VISIBILITY));
            llvm!(LLVMSetLinkage(
                self.raw,
                if exported { EXTERNAL } else { INTERNAL }
            ));
        }
    }

    /// Keeps a variable whole, and its content from being assumed.
    pub(crate) fn leave_to_the_host(self) {
        assert!(self.is_variable());
        // SAFETY: it is a variable.
        unsafe { llvm!(LLVMSetExternallyInitialized(self.raw, 1)) };
        self.set_exported(true);
    }

    /// Makes a variable's declaration a definition without content.
    pub(crate) fn define_uninitialised(self) {
        assert!(self.is_variable());
        // SAFETY: it is a variable, and the initializer has its type.
        unsafe {
            llvm!(LLVMSetInitializer(
                self.raw,
                llvm!(LLVMGetPoison(llvm!(LLVMGlobalGetValueType(self.raw))))
            ))
        }
    }

    /// Makes a variable writable, and puts null in one field of its content. rustc makes that a packed
    /// struct, or the field itself if there is only one.
    pub(crate) fn clear_field(self, index: usize) {
        let content = self.initializer().expect("the variable has content");
        let mut fields: Vec<_> = content.operands().iter().map(|it| it.raw).collect();
        let (context, count) = (self.module.context.raw, fields.len() as u32);
        // SAFETY: the fields are constants, and the variable takes new content only of its own type.
        unsafe {
            let mut cleared = llvm!(LLVMConstNull(content.ty().raw));
            if content.is_struct() {
                fields[index] = llvm!(LLVMConstNull(llvm!(LLVMTypeOf(fields[index]))));
                cleared = llvm!(LLVMConstStructInContext(context, fields.as_ptr(), count, 1));
            }
            assert!(llvm!(LLVMTypeOf(cleared)) == content.ty().raw);
            llvm!(LLVMSetInitializer(self.raw, cleared));
            llvm!(LLVMSetGlobalConstant(self.raw, 0));
        }
    }

    /// Adds a copy of this variable, which has content, in constant memory.
    pub(crate) fn copy_to_constant_memory(self, name: &str) -> Self {
        let content = self.initializer().expect("the variable has content").raw;
        let (module, name, align) = (self.module.raw, c_string(name), self.alignment() as u32);
        // SAFETY: the module is live, and the copy has its initializer's type.
        let raw = unsafe {
            let ty = llvm!(LLVMTypeOf(content));
            let raw = llvm!(LLVMAddGlobalInAddressSpace(
                module,
                ty,
                name.as_ptr(),
                Space::CONSTANT.0
            ));
            llvm!(LLVMSetInitializer(raw, content));
            llvm!(LLVMSetGlobalConstant(raw, 1));
            llvm!(LLVMSetAlignment(raw, align));
            llvm!(LLVMSetLinkage(raw, INTERNAL));
            raw
        };
        Self { raw, ..self }
    }

    /// Adds an attribute without a value to a function or a call.
    pub(crate) fn add_attribute(self, name: &str) {
        assert!(self.is_function() || self.is_call());
        // SAFETY: the context is live, and each branch gets the kind that it needs.
        unsafe {
            let attribute = llvm!(LLVMCreateEnumAttribute(
                self.module.context.raw,
                attribute_kind(name),
                0
            ));
            match self.is_function() {
                true => llvm!(LLVMAddAttributeAtIndex(self.raw, FUNCTION_INDEX, attribute)),
                false => llvm!(LLVMAddCallSiteAttribute(
                    self.raw,
                    FUNCTION_INDEX,
                    attribute
                )),
            }
        }
    }

    pub(crate) fn add_string_attribute(self, name: &str, value: &str) {
        assert!(self.is_function());
        // SAFETY: it is a function, its context is live, and each pointer comes with its own text's length.
        unsafe {
            let attribute = llvm!(LLVMCreateStringAttribute(
                self.module.context.raw,
                name.as_ptr().cast(),
                name.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32
            ));
            llvm!(LLVMAddAttributeAtIndex(self.raw, FUNCTION_INDEX, attribute))
        }
    }

    pub(crate) fn remove_string_attribute(self, name: &str) {
        assert!(self.is_function());
        // SAFETY: it is a function, and the pointer and the length are `name`'s.
        unsafe {
            llvm!(LLVMRemoveStringAttributeAtIndex(
                self.raw,
                FUNCTION_INDEX,
                name.as_ptr().cast(),
                name.len() as u32
            ))
        }
    }

    /// Puts the generic address of `variable` in the place of this variable, or of this call's result.
    ///
    /// # Safety
    ///
    /// This is a generic pointer. Neither it, if it is a call, nor a constant built on it is used again.
    pub(crate) unsafe fn replace_by_address(self, variable: Self) {
        assert!(variable.is_variable() && self.module.owns(variable));
        // SAFETY: old and new value are generic pointers of one module. The caller forgets all that
        // this deletes.
        unsafe {
            let generic = llvm!(LLVMPointerTypeInContext(
                self.module.context.raw,
                Space::GENERIC.0
            ));
            llvm!(LLVMReplaceAllUsesWith(
                self.raw,
                llvm!(LLVMConstAddrSpaceCast(variable.raw, generic))
            ));
            if self.is_call() {
                llvm!(LLVMInstructionEraseFromParent(self.raw));
            }
        }
    }

    /// Deletes this instruction.
    ///
    /// # Safety
    ///
    /// Nothing uses its result, and it is not used again.
    pub(crate) unsafe fn erase(self) {
        assert!(self.is_instruction());
        // SAFETY: it is an instruction, and the rest is the caller's promise.
        unsafe { llvm!(LLVMInstructionEraseFromParent(self.raw)) }
    }

    /// Puts a call of `function` in the place of this call, at the same source line.
    ///
    /// # Safety
    ///
    /// This call has no result and is not used again. `arguments` have the types that `function` takes.
    pub(crate) unsafe fn replace_call(self, function: Self, arguments: &[Self]) {
        assert!(self.is_call() && function.is_function() && self.module.owns(function));
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.raw).collect();
        // SAFETY: the kinds are checked, and the rest is the caller's promise. A builder takes the
        // source line of the instruction that it is placed before.
        self.module.with_builder(|builder| unsafe {
            llvm!(LLVMPositionBuilderBefore(builder, self.raw));
            let ty = llvm!(LLVMGlobalGetValueType(function.raw));
            llvm!(LLVMBuildCall2(
                builder,
                ty,
                function.raw,
                arguments.as_ptr(),
                arguments.len() as u32,
                c"".as_ptr()
            ));
            llvm!(LLVMInstructionEraseFromParent(self.raw));
        });
    }
}

//! The part of LLVM's C API that the link step calls, loaded from the Rust toolchain.
#![allow(non_snake_case)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

use crate::failure::{Context, Result};

/// Any of the API's opaque references.
pub(super) type Ref = *mut c_void;
type Text = *const c_char;
type Message = *mut c_char;
type Bool = c_int;

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub(super) struct Api {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn bind(library: Library) -> std::result::Result<Self, libloading::Error> {
                Ok(Self {
                    // SAFETY: each type is the one that the `llvm-c` headers declare, and the struct
                    // keeps the library loaded.
                    $($name: unsafe { *library.get(stringify!($name))? },)*
                    _library: library,
                })
            }
        }
    };
}

api! {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMParseCommandLineOptions(c_int, *const Text, Text);
    LLVMInstallFatalErrorHandler(unsafe extern "C" fn(Text));
    LLVMDisposeMessage(Message);
    LLVMGetErrorMessage(Ref) -> Message;
    LLVMDisposeErrorMessage(Message);

    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMContextSetDiagnosticHandler(Ref, unsafe extern "C" fn(Ref, Ref), Ref);
    LLVMGetDiagInfoDescription(Ref) -> Message;
    LLVMGetDiagInfoSeverity(Ref) -> c_int;

    LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    LLVMGetBufferStart(Ref) -> Text;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMDisposeMemoryBuffer(Ref);
    LLVMParseIRInContext2(Ref, Ref, *mut Ref, *mut Message) -> Bool;
    LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
    LLVMCloneModule(Ref) -> Ref;
    LLVMDisposeModule(Ref);
    LLVMLinkModules2(Ref, Ref) -> Bool;
    LLVMVerifyModule(Ref, c_int, *mut Message) -> Bool;
    LLVMStripModuleDebugInfo(Ref) -> Bool;
    LLVMPrintModuleToString(Ref) -> Message;
    LLVMGetModuleDataLayout(Ref) -> Ref;
    LLVMSetModuleDataLayout(Ref, Ref);

    LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> Bool;
    LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMDisposeTargetData(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Message, *mut Ref) -> Bool;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMPassBuilderOptionsSetLoopUnrolling(Ref, Bool);
    LLVMPassBuilderOptionsSetInlinerThreshold(Ref, c_int);
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;

    LLVMGetFirstGlobal(Ref) -> Ref;
    LLVMGetNextGlobal(Ref) -> Ref;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetNamedGlobal(Ref, Text) -> Ref;
    LLVMGetNamedFunction(Ref, Text) -> Ref;
    LLVMAddGlobalInAddressSpace(Ref, Ref, Text, c_uint) -> Ref;
    LLVMGetValueName2(Ref, *mut usize) -> Text;
    LLVMSetValueName2(Ref, Text, usize);
    LLVMIsDeclaration(Ref) -> Bool;
    LLVMSetLinkage(Ref, c_int);
    LLVMSetVisibility(Ref, c_int);
    LLVMGetSection(Ref) -> Text;
    LLVMGetAlignment(Ref) -> c_uint;
    LLVMSetAlignment(Ref, c_uint);
    LLVMGetInitializer(Ref) -> Ref;
    LLVMSetInitializer(Ref, Ref);
    LLVMIsGlobalConstant(Ref) -> Bool;
    LLVMSetExternallyInitialized(Ref, Bool);
    LLVMSetGlobalConstant(Ref, Bool);
    LLVMGlobalGetValueType(Ref) -> Ref;

    LLVMTypeOf(Ref) -> Ref;
    LLVMGetTypeKind(Ref) -> c_int;
    LLVMGetIntTypeWidth(Ref) -> c_uint;
    LLVMABISizeOfType(Ref, Ref) -> u64;
    LLVMIntTypeInContext(Ref, c_uint) -> Ref;
    LLVMArrayType2(Ref, u64) -> Ref;
    LLVMPointerTypeInContext(Ref, c_uint) -> Ref;
    LLVMGetPointerAddressSpace(Ref) -> c_uint;
    LLVMGetElementType(Ref) -> Ref;
    LLVMGetVectorSize(Ref) -> c_uint;
    LLVMVectorType(Ref, c_uint) -> Ref;
    LLVMVoidTypeInContext(Ref) -> Ref;
    LLVMFunctionType(Ref, *const Ref, c_uint, Bool) -> Ref;
    LLVMGetPoison(Ref) -> Ref;
    LLVMConstNull(Ref) -> Ref;
    LLVMConstVector(*const Ref, c_uint) -> Ref;
    LLVMConstStructInContext(Ref, *const Ref, c_uint, Bool) -> Ref;
    LLVMConstIntGetSExtValue(Ref) -> i64;
    LLVMConstInt(Ref, u64, Bool) -> Ref;
    LLVMConstIntGetZExtValue(Ref) -> u64;
    LLVMConstStringInContext2(Ref, Text, usize, Bool) -> Ref;
    LLVMConstAddrSpaceCast(Ref, Ref) -> Ref;
    LLVMGetAsString(Ref, *mut usize) -> Text;

    LLVMIsAFunction(Ref) -> Ref;
    LLVMIsAGlobalVariable(Ref) -> Ref;
    LLVMIsAConstantInt(Ref) -> Ref;
    LLVMIsAConstantExpr(Ref) -> Ref;
    LLVMIsAConstantStruct(Ref) -> Ref;
    LLVMIsAConstantDataArray(Ref) -> Ref;
    LLVMIsAInstruction(Ref) -> Ref;
    LLVMIsACallInst(Ref) -> Ref;
    LLVMIsAAllocaInst(Ref) -> Ref;
    LLVMIsAInlineAsm(Ref) -> Ref;
    LLVMIsAUser(Ref) -> Ref;
    LLVMIsAConstant(Ref) -> Ref;
    LLVMIsAUndefValue(Ref) -> Ref;

    LLVMGetFirstUse(Ref) -> Ref;
    LLVMGetNextUse(Ref) -> Ref;
    LLVMGetUser(Ref) -> Ref;
    LLVMGetNumOperands(Ref) -> c_int;
    LLVMGetOperand(Ref, c_uint) -> Ref;
    LLVMIsAConstantFP(Ref) -> Ref;
    LLVMConstRealGetDouble(Ref, *mut c_int) -> f64;
    LLVMReplaceAllUsesWith(Ref, Ref);
    LLVMGetFirstBasicBlock(Ref) -> Ref;
    LLVMGetNextBasicBlock(Ref) -> Ref;
    LLVMGetFirstInstruction(Ref) -> Ref;
    LLVMGetNextInstruction(Ref) -> Ref;
    LLVMGetInstructionOpcode(Ref) -> c_int;
    LLVMInstructionEraseFromParent(Ref);
    LLVMInstructionRemoveFromParent(Ref);
    LLVMInstructionClone(Ref) -> Ref;
    LLVMSetOperand(Ref, c_uint, Ref);
    LLVMCountParams(Ref) -> c_uint;
    LLVMGetParam(Ref, c_uint) -> Ref;
    LLVMGetInstructionParent(Ref) -> Ref;
    LLVMGetBasicBlockParent(Ref) -> Ref;
    LLVMGetBasicBlockTerminator(Ref) -> Ref;
    LLVMInsertBasicBlockInContext(Ref, Ref, Text) -> Ref;
    LLVMGetNumSuccessors(Ref) -> c_uint;
    LLVMGetSuccessor(Ref, c_uint) -> Ref;
    LLVMSetSuccessor(Ref, c_uint, Ref);
    LLVMGetCondition(Ref) -> Ref;
    LLVMSetCondition(Ref, Ref);
    LLVMGetIncomingBlock(Ref, c_uint) -> Ref;
    LLVMAddIncoming(Ref, *const Ref, *const Ref, c_uint);
    LLVMGetICmpPredicate(Ref) -> c_int;
    LLVMSetICmpSameSign(Ref, Bool);
    LLVMGetNUW(Ref) -> Bool;
    LLVMGetNSW(Ref) -> Bool;
    LLVMSetNUW(Ref, Bool);
    LLVMSetNSW(Ref, Bool);
    LLVMSetExact(Ref, Bool);
    LLVMSetNNeg(Ref, Bool);
    LLVMGetIsDisjoint(Ref) -> Bool;
    LLVMSetIsDisjoint(Ref, Bool);
    LLVMGEPGetNoWrapFlags(Ref) -> c_uint;
    LLVMGEPSetNoWrapFlags(Ref, c_uint);
    LLVMGetGEPSourceElementType(Ref) -> Ref;
    LLVMGetAllocatedType(Ref) -> Ref;
    LLVMSetFastMathFlags(Ref, c_uint);
    LLVMGetSyncScopeID(Ref, Text, usize) -> c_uint;
    LLVMGetAtomicSyncScopeID(Ref) -> c_uint;
    LLVMSetAtomicSyncScopeID(Ref, c_uint);
    LLVMGetVolatile(Ref) -> Bool;
    LLVMGetOrdering(Ref) -> c_int;
    LLVMSetVolatile(Ref, Bool);
    LLVMGetCalledValue(Ref) -> Ref;
    LLVMGetInlineAsmAsmString(Ref, *mut usize) -> Text;
    LLVMGetInlineAsmHasSideEffects(Ref) -> Bool;
    LLVMGetInlineAsm(Ref, Text, usize, Text, usize, Bool, Bool, c_int, Bool) -> Ref;
    LLVMLookupIntrinsicID(Text, usize) -> c_uint;
    LLVMGetIntrinsicDeclaration(Ref, c_uint, *const Ref, usize) -> Ref;

    LLVMGetMDKindIDInContext(Ref, Text, c_uint) -> c_uint;
    LLVMSetMetadata(Ref, c_uint, Ref);
    LLVMMetadataAsValue(Ref, Ref) -> Ref;
    LLVMValueAsMetadata(Ref) -> Ref;
    LLVMGetNamedMetadataNumOperands(Ref, Text) -> c_uint;
    LLVMGetNamedMetadataOperands(Ref, Text, *mut Ref);
    LLVMSetSubprogram(Ref, Ref);
    LLVMInstructionSetDebugLoc(Ref, Ref);
    LLVMMDStringInContext2(Ref, Text, usize) -> Ref;
    LLVMMDNodeInContext2(Ref, *const Ref, usize) -> Ref;
    LLVMTemporaryMDNode(Ref, *const Ref, usize) -> Ref;
    LLVMMetadataReplaceAllUsesWith(Ref, Ref);

    LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    LLVMCreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
    LLVMAddAttributeAtIndex(Ref, c_uint, Ref);
    LLVMAddCallSiteAttribute(Ref, c_uint, Ref);
    LLVMGetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    LLVMGetCallSiteEnumAttribute(Ref, c_uint, c_uint) -> Ref;
    LLVMGetEnumAttributeValue(Ref) -> u64;
    LLVMRemoveCallSiteEnumAttribute(Ref, c_uint, c_uint);
    LLVMRemoveStringAttributeAtIndex(Ref, c_uint, Text, c_uint);

    LLVMCreateBuilderInContext(Ref) -> Ref;
    LLVMDisposeBuilder(Ref);
    LLVMPositionBuilderBefore(Ref, Ref);
    LLVMPositionBuilderAtEnd(Ref, Ref);
    LLVMInsertIntoBuilder(Ref, Ref);
    LLVMSetCurrentDebugLocation2(Ref, Ref);
    LLVMGetCurrentDebugLocation2(Ref) -> Ref;
    LLVMBuildBinOp(Ref, c_int, Ref, Ref, Text) -> Ref;
    LLVMBuildCast(Ref, c_int, Ref, Ref, Text) -> Ref;
    LLVMBuildICmp(Ref, c_int, Ref, Ref, Text) -> Ref;
    LLVMBuildSelect(Ref, Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildAlloca(Ref, Ref, Text) -> Ref;
    LLVMBuildFreeze(Ref, Ref, Text) -> Ref;
    LLVMBuildPhi(Ref, Ref, Text) -> Ref;
    LLVMBuildBr(Ref, Ref) -> Ref;
    LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    LLVMBuildLoad2(Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    LLVMBuildExtractElement(Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildInsertElement(Ref, Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildGEP2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
    LLVMBuildCall2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
    LLVMBuildInBoundsGEP2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
    LLVMBuildMemCpy(Ref, Ref, c_uint, Ref, c_uint, Ref) -> Ref;
    LLVMBuildMemSet(Ref, Ref, Ref, Ref, c_uint) -> Ref;

    LLVMInstructionGetDebugLoc(Ref) -> Ref;
    LLVMDILocationGetLine(Ref) -> c_uint;
    LLVMDILocationGetScope(Ref) -> Ref;
    LLVMDILocationGetInlinedAt(Ref) -> Ref;
    LLVMDIScopeGetFile(Ref) -> Ref;
    LLVMDIFileGetDirectory(Ref, *mut c_uint) -> Text;
    LLVMDIFileGetFilename(Ref, *mut c_uint) -> Text;
}

static API: OnceLock<Api> = OnceLock::new();

const OPTIONS: [&std::ffi::CStr; 9] = [
    c"cuda-device",
    // Loops with a constant count must unroll for their arrays to stay in registers.
    c"-unroll-threshold=4000",
    // The others are left to the pass `batches`, and to `ptxas`.
    c"-unroll-runtime=false",
    c"-unroll-allow-partial=false",
    // That pass needs the tests of a loop as the source has them, and gets rid of them more cheaply.
    c"-disable-lftr",
    c"-indvars-predicate-loop-traps=false",
    // Strength reduction would keep each address of a batch in registers of its own.
    c"-disable-lsr",
    // Shared addresses need only 32 bits.
    c"-nvptx-short-ptr",
    // The arms of a `match` may be shared addresses, which no table's initialiser can hold.
    c"-switch-to-lookup=false",
];

/// Loads LLVM. Everything else in this module panics until this has succeeded.
pub(crate) fn load(path: &Path) -> Result<()> {
    // SAFETY: the file is the toolchain's LLVM, whose initialisers only register its own options.
    let api = unsafe { Library::new(path) }.and_then(Api::bind).at(path)?;
    API.get_or_init(|| {
        let options = OPTIONS.map(std::ffi::CStr::as_ptr);
        // SAFETY: the `OnceLock` runs this once, before any other call. `options` holds as many C
        // strings as the count says.
        unsafe {
            (api.LLVMInstallFatalErrorHandler)(super::fatal::handler);
            (api.LLVMInitializeNVPTXTargetInfo)();
            (api.LLVMInitializeNVPTXTarget)();
            (api.LLVMInitializeNVPTXTargetMC)();
            (api.LLVMInitializeNVPTXAsmPrinter)();
            (api.LLVMParseCommandLineOptions)(
                options.len() as c_int,
                options.as_ptr(),
                c"".as_ptr(),
            );
        }
        api
    });
    Ok(())
}

pub(super) fn api() -> &'static Api {
    API.get().expect("LLVM is loaded before it is used")
}

/// Calls a function of the API.
macro_rules! llvm {
    ($name:ident($($argument:expr),*)) => {
        ($crate::llvm::api::api().$name)($($argument),*)
    };
}
pub(super) use llvm;

/// Copies `len` bytes that LLVM owns.
///
/// # Safety
///
/// `start` is valid for reads of `len` bytes, or `len` is zero.
pub(super) unsafe fn bytes(start: Text, len: usize) -> Vec<u8> {
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec()
}

/// Copies a C string that LLVM owns; null is the empty string.
///
/// # Safety
///
/// `start` is null or a C string.
pub(super) unsafe fn string(start: Text) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { std::ffi::CStr::from_ptr(start) }
        .to_string_lossy()
        .into_owned()
}

/// Takes a message that LLVM handed over.
///
/// # Safety
///
/// `message` is null or must be freed with `LLVMDisposeMessage`, and is not used again.
pub(super) unsafe fn take_message(message: Message) -> String {
    // SAFETY: a message is a C string, and freeing null does nothing.
    unsafe {
        let text = string(message);
        llvm!(LLVMDisposeMessage(message));
        text
    }
}

/// Takes a memory buffer that LLVM handed over.
///
/// # Safety
///
/// `buffer` is an owned memory buffer, and is not used again.
pub(super) unsafe fn take_buffer(buffer: Ref) -> Vec<u8> {
    // SAFETY: the start and the size are the buffer's own, read before it is freed.
    unsafe {
        let content = bytes(
            llvm!(LLVMGetBufferStart(buffer)),
            llvm!(LLVMGetBufferSize(buffer)),
        );
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        content
    }
}

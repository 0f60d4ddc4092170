//! What a kernel's intrinsics declare: their architecture, their version of PTX and their needs.

use cuda_device_abi::{Arch, Needs};

use super::inline_ptx;
use super::place::Places;
use super::record::Intrinsic;
use crate::failure::{Result, fail};
use crate::llvm::{Module, Value};

/// `fn(&abi::Intrinsic)`, which an intrinsic calls before its instruction.
const DECLARE: &str = "cuda_device.declare";

/// The sum of the declarations that the kernel's architecture meets.
pub(super) struct Declared {
    pub(super) needs: Needs,
    pub(super) ptx: u32,
    pub(super) claims_registers: bool,
}

/// Reads the declarations, and removes those that `arch` meets. The others stay for [`check`], since
/// the optimiser may yet prove that their instruction never runs.
pub(super) fn take(module: &Module<'_>, arch: Arch, places: &Places) -> Result<Declared> {
    let mut sum = Declared {
        needs: Needs::NONE,
        ptx: 0,
        claims_registers: false,
    };
    for instruction in module.instructions() {
        let declared = declared_by(instruction, arch, places)?;
        for met in declared.iter().filter(|it| arch.includes(it.arch)) {
            (sum.needs, sum.ptx) = (sum.needs.and(met.needs), sum.ptx.max(met.ptx));
            sum.claims_registers |= met.name == "setmaxnreg.inc";
        }
        match declared.as_slice() {
            _ if !is_declaration(instruction) => {}
            // SAFETY: the call has no result, and each instruction comes once.
            [met] if arch.includes(met.arch) => unsafe { instruction.erase() },
            // Two that were merged would have no constant argument, and no line.
            _ => instruction.add_attribute("nomerge"),
        }
    }
    Ok(sum)
}

/// Refuses an instruction of the optimised kernel that `arch` lacks.
pub(super) fn check(module: &Module<'_>, arch: Arch, places: &Places) -> Result<()> {
    for instruction in module.instructions() {
        let mut declared = declared_by(instruction, arch, places)?.into_iter();
        if let Some(lacking) = declared.find(|it| !arch.includes(it.arch)) {
            let (name, needed) = (lacking.name, lacking.arch);
            fail!(
                "`{name}` at {} needs {needed}, but the kernel is built for {arch}; set `#[kernel(arch = \"{needed}\")]`",
                places.of(instruction)
            );
        }
    }
    Ok(())
}

fn is_declaration(instruction: Value<'_>) -> bool {
    (instruction.callee()).is_some_and(|it| it.is_declaration() && it.name() == DECLARE)
}

/// A declaration's own record, or what is known of the instructions in a user's inline PTX.
fn declared_by(instruction: Value<'_>, arch: Arch, places: &Places) -> Result<Vec<Intrinsic>> {
    if is_declaration(instruction) {
        return Ok(vec![Intrinsic::read(instruction.operands()[0])?]);
    }
    Ok(match instruction.asm() {
        Some((text, _)) if !places.is_library(instruction) => inline_ptx::intrinsics(&text, arch),
        _ => Vec::new(),
    })
}

//! The instructions of a warpgroup.

#[cfg(target_os = "cuda")]
use core::arch::asm;

use cuda_device_abi::Format;

use super::kinds::{Input, Major};
#[cfg(not(target_os = "cuda"))]
use super::rt;
use super::target::declare;

/// The fields of a matrix descriptor (PTX ISA, "Matrix Descriptor Format"), in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// The matrix starts at `base + offset`. Both are multiples of 16.
    pub(crate) base: *mut u8,
    pub(crate) offset: usize,
    pub(crate) leading: usize,
    pub(crate) stride: usize,
    /// The length of a swizzled row: 32, 64 or 128, or 16 for no swizzle.
    pub(crate) swizzle: usize,
}

impl Descriptor {
    /// All of it that is not a constant.
    #[inline(always)]
    pub(crate) fn start(self) -> u64 {
        (self.base.addr() + self.offset) as u64
    }

    #[cfg(target_os = "cuda")]
    #[inline(always)]
    fn encode(self) -> u64 {
        // The offset is added last, so that the operands of one tile differ by a constant.
        let start = (super::address::shared_address(self.base) & 0x3ffff) / 16;
        let low = start + (self.offset / 16 + ((self.leading / 16) << 16)) as u32;
        let mode = (8 - u64::from(self.swizzle.trailing_zeros())) % 4;
        u64::from(low) | (self.stride as u64 / 16) << 32 | mode << 62
    }

    #[cfg(not(target_os = "cuda"))]
    fn simulated(self, transposed: bool) -> rt::SharedMatrix {
        rt::SharedMatrix {
            start: self.base.addr() + self.offset,
            leading: self.leading,
            stride: self.stride,
            swizzle: self.swizzle,
            transposed,
        }
    }
}

/// Where the left operand is.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Shared(Descriptor),
    Registers([u32; 4]),
}

/// Whether [`multiply`] has this `N`.
pub(crate) const fn has_width<T: Input>(n: usize) -> bool {
    let is_integer = matches!(T::FORMAT, Format::S8 | Format::U8);
    matches!(n, 8..=256) && n.is_multiple_of(if is_integer && n > 24 { 16 } else { 8 })
}

/// `wgmma.mma_async.m64nN` over 32 bytes, with any sums of integers as their bits. Returns the number of the group that it will be part of, for [`finish`].
///
/// # Safety
///
/// The whole warpgroup makes this call together, with the same descriptors, which describe shared memory.
/// `sums` has `N / 2` elements, which only calls of this function have touched since [`start`]. A fence
/// has followed the writes of any registers in `a`. Only factors of 16 bits are MN-major.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn multiply<T: Input, const N: usize, A: Major, B: Major>(
    sums: &mut [f32],
    a: Source,
    b: Descriptor,
    accumulate: bool,
) -> u64 {
    declare!("wgmma.mma_async", arch = Sm90a, ptx = 80);
    cfg_select! {
        target_os = "cuda" => {
            let a = match a {
                Source::Shared(a) => Err(a.encode()),
                Source::Registers(a) => Ok(a),
            };
            // SAFETY: the caller's promise.
            unsafe { super::widths::issue::<T, N, A, B>(sums, a, b.encode(), accumulate.into()) };
            0
        }
        _ => {
            let a = match a {
                Source::Shared(a) => rt::Left::Shared(a.simulated(A::IS_MN)),
                Source::Registers(a) => rt::Left::Registers(a),
            };
            rt::wgmma(T::FORMAT, sums, a, b.simulated(B::IS_MN), accumulate)
        }
    }
}

/// Keeps the compiler from moving a use of these registers across the neighbouring instruction.
#[inline(always)]
pub(crate) fn pin(sums: &mut [f32]) {
    for _sum in sums {
        // SAFETY: a comment does nothing.
        #[cfg(target_os = "cuda")]
        unsafe {
            asm!("/* {} */", inout(reg32) * _sum, options(nostack, nomem))
        }
    }
}

/// [`pin`], in registers of their own.
///
/// LLVM would let a sum that starts as zero share its register with a zero from before the roles parted.
/// `ptxas` then holds all the sums to the producer's few registers, and spills them.
#[inline(always)]
pub(crate) fn pin_anew(sums: &mut [f32]) {
    pin_words(bytemuck::cast_slice_mut(sums));
}

/// [`pin_anew`] for the words of a left operand.
#[inline(always)]
pub(crate) fn pin_words(words: &mut [u32]) {
    for _word in words {
        // SAFETY: it only copies a register.
        #[cfg(target_os = "cuda")]
        unsafe {
            asm!("mov.b32 {}, {};", out(reg32) * _word, in(reg32) * _word, options(nostack, nomem))
        }
    }
}

/// [`pin`] for sums that a product will replace. Each becomes whatever its register held, at no cost.
#[inline(always)]
pub(crate) fn pin_unset(sums: &mut [f32]) {
    for _sum in sums {
        // SAFETY: as in `pin`, and any bits are an `f32`.
        #[cfg(target_os = "cuda")]
        unsafe {
            asm!("/* {} */", out(reg32) * _sum, options(nostack, nomem))
        }
    }
}

/// Keeps the assembler from moving the next wait ahead of the work before it.
///
/// `ptxas` 13.0 waits as early as it can within a run of code that has no branch, which in attention is before
/// every exponential. So this is a branch, and one that is never taken.
#[inline(always)]
#[allow(named_asm_labels, reason = "a PTX label is local to its braces")]
pub(crate) fn end_work() {
    // SAFETY: it reads the grid's width, which is never zero.
    #[cfg(target_os = "cuda")]
    unsafe {
        asm!(
            "{{ .reg .pred empty; .reg .b32 width; again: mov.u32 width, %nctaid.x; setp.eq.u32 empty, width, 0; @empty bra.uni again; }}",
            options(nostack, nomem),
        )
    }
}

/// Hands `sums` to the tensor cores.
///
/// # Safety
///
/// The whole warpgroup makes this call together.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn start(sums: &mut [f32]) {
    pin(sums);
    // SAFETY: the caller's promise.
    unsafe { fence() }
}

/// Takes `sums` back, after a wait that must have covered `group`.
#[inline(always)]
#[track_caller]
pub(crate) fn finish(sums: &mut [f32], _group: u64) {
    #[cfg(not(target_os = "cuda"))]
    rt::wgmma_read(_group);
    pin(sums);
}

/// Defines functions of one instruction that takes no registers.
macro_rules! collective {
    ($($name:ident $(<$count:ident>)?: $instruction:literal $rest:literal, $twin:ident;)*) => {$(
        /// # Safety
        ///
        /// The whole warpgroup makes this call together, and keeps the rules of the public function.
        #[inline(always)]
        #[track_caller]
        pub(crate) unsafe fn $name $(<const $count: usize>)? () {
            declare!($instruction, arch = Sm90a, ptx = 80);
            cfg_select! {
                // SAFETY: the caller's promise is what the PTX ISA asks ("Asynchronous wgmma Proxy
                // Operations" and "Miscellaneous Instructions: setmaxnreg").
                target_os = "cuda" => unsafe { asm!(concat!($instruction, $rest), $(const $count,)? options(nostack)) },
                _ => rt::$twin($($count)?),
            }
        }
    )*};
}

collective! {
    fence: "wgmma.fence" ".sync.aligned;", wgmma_fence;
    commit: "wgmma.commit_group" ".sync.aligned;", wgmma_commit;
    wait<PENDING>: "wgmma.wait_group" ".sync.aligned {};", wgmma_wait;
    release_registers<COUNT>: "setmaxnreg.dec" ".sync.aligned.u32 {};", release_registers;
    claim_registers<COUNT>: "setmaxnreg.inc" ".sync.aligned.u32 {};", claim_registers;
}

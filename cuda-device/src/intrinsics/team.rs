//! Markers by which the link step proves that a team runs an instruction together.
//!
//! They leave no code. The simulator needs none, since it checks each such instruction as it runs.

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    #[link_name = "cuda_device.together"]
    safe fn link_together(threads: u32, operand: u64);
    #[link_name = "cuda_device.agreed"]
    safe fn link_agreed(threads: u32, value: u32) -> u32;
    #[link_name = "cuda_device.roles"]
    safe fn link_roles();
}

/// Makes the build fail unless a whole team of `THREADS` comes here together, all with this `operand`.
#[inline(always)]
pub(crate) fn together<const THREADS: u32>(operand: u64) {
    cfg_select! {
        target_os = "cuda" => link_together(THREADS, operand),
        _ => _ = operand,
    }
}

/// Gives `value`, and tells the link step that it is the same in a team of `THREADS`.
///
/// # Safety
///
/// It is.
#[inline(always)]
pub(crate) unsafe fn agreed<const THREADS: u32>(value: u32) -> u32 {
    cfg_select! {
        target_os = "cuda" => link_agreed(THREADS, value),
        _ => value,
    }
}

/// Makes the build fail unless a thread comes here at most once, in a kernel with `min_blocks = 1`.
#[inline(always)]
pub(crate) fn roles() {
    #[cfg(target_os = "cuda")]
    link_roles();
}

/// Keeps LLVM from joining the branch that leads here with the next one.
///
/// Behind a plain test of a thread's index, `ptxas` can tell that the thread is alone. Behind a joined test it cannot,
/// and wraps each TMA copy in a loop over the lanes.
#[inline(always)]
pub(crate) fn keep_branch() {
    // SAFETY: a comment does nothing.
    #[cfg(target_os = "cuda")]
    unsafe {
        core::arch::asm!("/* alone */", options(nostack, nomem))
    }
}

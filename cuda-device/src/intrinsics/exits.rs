//! Who has returned from the kernel's body, and who must then wait for loads.
//!
//! A GPU counts returns in two `u32` of shared memory: the threads of this block, and the blocks of the
//! cluster. The simulator knows it already, and frees a cluster's memory only as a whole.

#[cfg(target_os = "cuda")]
use core::arch::asm;

#[cfg(target_os = "cuda")]
use super::address::shared_address;

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    #[link_name = "cuda_device.exits"]
    safe fn counts() -> *mut u8;
    #[link_name = "cuda_device.loader"]
    safe fn loader() -> *mut u8;
}

/// Notes that this thread starts loads.
#[inline(always)]
pub(crate) fn note_loader() {
    // SAFETY: the link step gives each thread this byte.
    #[cfg(target_os = "cuda")]
    unsafe {
        loader().write(1);
    }
}

/// False only if this thread has never called [`note_loader`].
#[inline(always)]
pub(crate) fn may_be_loader() -> bool {
    cfg_select! {
        // SAFETY: as in `note_loader`, and the byte is initialised.
        target_os = "cuda" => unsafe { loader().read() != 0 },
        _ => true,
    }
}

/// Sets both counts to zero.
#[inline(always)]
pub(crate) fn reset() {
    // SAFETY: the link step declares the 8 bytes, aligned to 8, and only this file reaches them.
    #[cfg(target_os = "cuda")]
    unsafe {
        asm!("st.shared.u64 [{}], 0;", in(reg32) shared_address(counts()), options(nostack));
    }
}

/// Counts this thread, and says whether it is the last of the block's `threads`. If so, it sees all that
/// the others did.
#[inline(always)]
pub(crate) fn is_last_of(threads: u32) -> bool {
    cfg_select! {
        target_os = "cuda" => {
            let earlier: u32;
            // SAFETY: as in `reset`.
            unsafe {
                asm!(
                    "atom.acq_rel.cta.shared.add.u32 {}, [{}], 1;",
                    out(reg32) earlier, in(reg32) shared_address(counts()), options(nostack),
                );
            }
            earlier == threads - 1
        }
        _ => super::rt::returned_threads() == threads - 1,
    }
}

/// Counts this block in each of the cluster's `blocks`, and waits until all of them have done the same.
///
/// # Safety
///
/// The cluster has so many blocks, and sm_90. Each has run [`reset`], and ends only after this call.
#[inline(always)]
pub(crate) unsafe fn wait_for_blocks(blocks: u32) {
    cfg_select! {
        // SAFETY: every block that is named is resident until it has this block's count, and the rest is
        // as in `reset` and `cluster::sync`.
        target_os = "cuda" => unsafe {
            let counts = shared_address(counts());
            asm!("fence.acq_rel.cluster;", options(nostack));
            for rank in 0..blocks {
                asm!(
                    "mapa.shared::cluster.u32 {peer}, {}, {}; red.relaxed.cluster.shared::cluster.add.u32 [{peer}+4], 1;",
                    in(reg32) counts, in(reg32) rank, peer = out(reg32) _, options(nostack),
                );
            }
            // One cluster barrier would not do: it could pair with one in a peer's body.
            let mut returned = 0;
            while returned != blocks {
                asm!(
                    "barrier.cluster.arrive.relaxed; barrier.cluster.wait; ld.acquire.cluster.shared.u32 {}, [{}+4];",
                    out(reg32) returned, in(reg32) counts, options(nostack),
                );
            }
        },
        _ => { let _ = blocks; }
    }
}

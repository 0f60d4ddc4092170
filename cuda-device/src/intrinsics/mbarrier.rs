//! The mbarrier. `lifecycle` initialises each one before the kernel's body runs.

#[cfg(target_os = "cuda")]
use core::arch::asm;

use cuda_device_abi::Arch;

#[cfg(target_os = "cuda")]
use super::address::shared_address;
#[cfg(not(target_os = "cuda"))]
use super::rt;
use super::target::{declare, has};

/// An initialised mbarrier in this block's shared memory, which stays valid until the block ends.
#[derive(Clone, Copy)]
pub(crate) struct Mbarrier {
    pub(super) address: *mut u8,
    arrivals: u32,
}

/// Calls `visit` with each of the block's barriers, and whether it has a word after it. The simulator
/// knows those that the block has used.
#[inline(always)]
pub(crate) fn for_each<F: Fn(Mbarrier, bool)>(visit: F) {
    cfg_select! {
        target_os = "cuda" => {
            type Visit = unsafe extern "C" fn(context: *const (), address: *mut u8, bytes: usize, arrivals: u32);
            unsafe extern "C" {
                #[link_name = "cuda_device.each_barrier"]
                fn each_barrier(visit: Visit, context: *const ());
            }
            #[inline(always)]
            unsafe extern "C" fn one<F: Fn(Mbarrier, bool)>(visit: *const (), address: *mut u8, bytes: usize, arrivals: u32) {
                // SAFETY: the context is the `F` below.
                let visit = unsafe { &*visit.cast::<F>() };
                visit(Mbarrier { address, arrivals }, bytes == cuda_device_abi::LOAD_BARRIER_BYTES);
            }
            // SAFETY: the link step calls `one` with this context and each declared barrier, and keeps neither.
            unsafe { each_barrier(one::<F>, (&raw const visit).cast()) }
        }
        _ => for (rt::Mbarrier { address, arrivals }, has_word) in rt::mbarriers() {
            visit(Mbarrier { address: core::ptr::without_provenance_mut(address), arrivals }, has_word);
        },
    }
}

/// Spins on a test of a phase.
#[cfg(target_os = "cuda")]
macro_rules! spin {
    ($test:literal, $address:expr, $parity:expr) => {
        asm!(
            concat!("{{ .reg .pred done; again: ", $test, " done, [{}], {}; @!done bra again; }}"),
            in(reg32) $address, in(reg32) $parity, options(nostack),
        )
    };
}

#[allow(named_asm_labels, reason = "a PTX label is local to its braces")]
impl Mbarrier {
    /// # Safety
    ///
    /// `address` is storage that was declared as a barrier of this many arrivals.
    #[inline(always)]
    pub(crate) unsafe fn new(address: *mut u8, arrivals: usize) -> Self {
        Self {
            address,
            arrivals: arrivals as u32,
        }
    }

    #[cfg(not(target_os = "cuda"))]
    pub(super) fn twin(self) -> rt::Mbarrier {
        rt::Mbarrier {
            address: self.address.addr(),
            arrivals: self.arrivals,
        }
    }

    /// Makes the storage a barrier in its first phase, with a word of zero. The simulator does that at
    /// the first use.
    ///
    /// # Safety
    ///
    /// Nothing has used the storage, and no other thread does meanwhile. With `has_word` it has
    /// `LOAD_BARRIER_BYTES`.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn initialise(self, has_word: bool) {
        declare!("mbarrier.init", arch = Sm80, ptx = 70);
        cfg_select! {
            // SAFETY: the storage is aligned, holds no barrier yet, and its declaration has checked the
            // count (PTX ISA, "mbarrier.init").
            target_os = "cuda" => unsafe {
                let address = shared_address(self.address);
                asm!("mbarrier.init.shared.b64 [{}], {};", in(reg32) address, in(reg32) self.arrivals, options(nostack));
                if has_word {
                    asm!("st.shared.u32 [{}+8], 0;", in(reg32) address, options(nostack));
                }
            },
            _ => { let _ = has_word; }
        }
    }

    /// Panics if more lanes arrive at once, in the block of this `rank`, than a whole phase takes.
    ///
    /// The hardware ends the launch, with no line, when lanes bring more than their phase still lacks. This is
    /// the part of that which can be known without reading the barrier. It is left out where `wgmma` may run,
    /// because a panic that only some lanes can reach makes the assembler run products one at a time.
    #[inline(always)]
    #[track_caller]
    fn check_crowd(self, rank: u32) {
        cfg_select! {
            target_os = "cuda" => {
                use cuda_device_abi::Arch::Sm90a;
                use super::target::has;
                use super::warp::{Mask, active, match_any_32};

                if self.arrivals < 32 && !has(Sm90a) {
                    let lanes = active();
                    if lanes.count_ones() > self.arrivals {
                        // Addresses in shared memory are below 2^24 but for the block's own rank.
                        let alike = match_any_32(Mask::with_own(lanes), shared_address(self.address) ^ rank << 24);
                        assert!(
                            alike.count_ones() <= self.arrivals,
                            "more lanes of a warp arrive at a `SharedBarrier` than one phase counts"
                        );
                    }
                }
            }
            // The simulator reports every surplus arrival.
            _ => _ = rank,
        }
    }

    /// # Safety
    ///
    /// The phase still lacks an arrival, as it always does unless it waits for bytes.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn arrive(self) {
        declare!("mbarrier.arrive", arch = Sm80, ptx = 71);
        self.check_crowd(0);
        cfg_select! {
            // SAFETY: the object is valid, and its pending count stays in range (PTX ISA, "Contents of
            // the mbarrier object").
            target_os = "cuda" => unsafe {
                asm!("mbarrier.arrive.shared.b64 _, [{}];", in(reg32) shared_address(self.address), options(nostack))
            },
            _ => rt::mbarrier_arrive(self.twin(), None),
        }
    }

    /// # Safety
    ///
    /// As for [`arrive`](Self::arrive), and the phase's balance of bytes stays below 2^20.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn arrive_expecting(self, bytes: u32) {
        declare!("mbarrier.arrive.expect_tx", arch = Sm90, ptx = 80);
        cfg_select! {
            // SAFETY: the object is valid, and both counts stay in range (PTX ISA, "Contents of the
            // mbarrier object").
            target_os = "cuda" => unsafe {
                asm!(
                    "mbarrier.arrive.expect_tx.shared.b64 _, [{}], {};",
                    in(reg32) shared_address(self.address), in(reg32) bytes, options(nostack),
                )
            },
            _ => rt::mbarrier_arrive(self.twin(), Some(bytes)),
        }
    }

    /// Arrives on the same barrier of another block. With `PUBLISH`, it releases to the cluster.
    ///
    /// # Safety
    ///
    /// As for [`arrive`](Self::arrive), and the cluster has a block of this rank.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn arrive_at<const PUBLISH: bool>(self, rank: u32) {
        declare!("mapa", arch = Sm90, ptx = 80, needs = PEERS);
        self.check_crowd(rank);
        // The fence before a load cannot reach the reads of another multiprocessor.
        super::proxy::fence_reads();
        cfg_select! {
            // SAFETY: as in `arrive`. By `PEERS` every block is resident, and its barriers initialised,
            // while any runs its body (PTX ISA, "mapa" and "Shared State Space").
            target_os = "cuda" => unsafe {
                let address: u32;
                asm!(
                    "mapa.shared::cluster.u32 {}, {}, {};",
                    out(reg32) address, in(reg32) shared_address(self.address), in(reg32) rank, options(pure, nomem, nostack),
                );
                if PUBLISH {
                    asm!("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [{}];", in(reg32) address, options(nostack))
                } else {
                    asm!("mbarrier.arrive.shared::cluster.b64 _, [{}];", in(reg32) address, options(nostack))
                }
            },
            _ => rt::mbarrier_arrive_at(self.twin(), rank, PUBLISH),
        }
    }

    /// Waits for the phase of this parity. With `CLUSTER`, it acquires from the cluster.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait<const CLUSTER: bool>(self, parity: usize) {
        let parity = parity as u32 & 1;
        if CLUSTER || has(Arch::Sm90) {
            declare!("mbarrier.try_wait", arch = Sm90, ptx = 80);
        } else {
            declare!("mbarrier.test_wait", arch = Sm80, ptx = 71);
        }
        cfg_select! {
            // SAFETY: the object is valid and the parity is 0 or 1 (PTX ISA, "mbarrier.test_wait/try_wait").
            target_os = "cuda" => unsafe {
                let address = shared_address(self.address);
                if CLUSTER {
                    spin!("mbarrier.try_wait.parity.acquire.cluster.shared.b64", address, parity)
                } else if has(Arch::Sm90) {
                    spin!("mbarrier.try_wait.parity.shared.b64", address, parity)
                } else {
                    spin!("mbarrier.test_wait.parity.shared.b64", address, parity)
                }
            },
            _ => rt::mbarrier_wait(self.twin(), parity, CLUSTER),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn test(self, parity: usize) -> bool {
        declare!("mbarrier.test_wait", arch = Sm80, ptx = 71);
        let parity = parity as u32 & 1;
        cfg_select! {
            target_os = "cuda" => {
                let done: u32;
                // SAFETY: as in `wait`.
                unsafe {
                    asm!(
                        "{{ .reg .pred done; mbarrier.test_wait.parity.shared.b64 done, [{1}], {2}; selp.u32 {0}, 1, 0, done; }}",
                        out(reg32) done, in(reg32) shared_address(self.address), in(reg32) parity, options(nostack),
                    );
                }
                done != 0
            }
            _ => rt::mbarrier_test(self.twin(), parity),
        }
    }

    /// Exchanges the word after the barrier, acquiring and releasing within the block. It starts as zero.
    ///
    /// # Safety
    ///
    /// The storage has `LOAD_BARRIER_BYTES`.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn swap_word(self, new: u32) -> u32 {
        declare!(
            "LoadBarrier::load",
            arch = Sm80,
            ptx = 71,
            needs = COUNTED_LOADS
        );
        cfg_select! {
            target_os = "cuda" => {
                let old;
                // SAFETY: the word is aligned and in bounds, and is no part of the mbarrier object.
                unsafe {
                    asm!(
                        "atom.acq_rel.cta.shared.exch.b32 {}, [{}+8], {};",
                        out(reg32) old, in(reg32) shared_address(self.address), in(reg32) new, options(nostack),
                    );
                }
                old
            }
            _ => rt::mbarrier_swap_word(self.twin(), new),
        }
    }

    /// Sets the word after the barrier, and orders nothing.
    ///
    /// # Safety
    ///
    /// This thread has called [`swap_word`](Self::swap_word).
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn set_word(self, new: u32) {
        cfg_select! {
            // SAFETY: as in `swap_word`.
            target_os = "cuda" => unsafe {
                asm!("st.relaxed.cta.shared.u32 [{}+8], {};", in(reg32) shared_address(self.address), in(reg32) new, options(nostack))
            },
            _ => _ = rt::mbarrier_swap_word(self.twin(), new),
        }
    }

    /// The word after the barrier. It is this thread's last write or a later one, and orders nothing.
    ///
    /// # Safety
    ///
    /// The storage has `LOAD_BARRIER_BYTES`.
    #[inline(always)]
    pub(crate) unsafe fn word(self) -> u32 {
        cfg_select! {
            target_os = "cuda" => {
                let word;
                // SAFETY: as in `swap_word`.
                unsafe {
                    asm!("ld.relaxed.cta.shared.u32 {}, [{}+8];", out(reg32) word, in(reg32) shared_address(self.address), options(nostack));
                }
                word
            }
            _ => rt::mbarrier_word(self.twin()),
        }
    }

    /// Waits for the phase of this parity, but only while the barrier has this `word`.
    ///
    /// # Safety
    ///
    /// As for [`word`](Self::word).
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn wait_while_word(self, parity: usize, word: u32) {
        cfg_select! {
            // SAFETY: it is the caller's promise.
            target_os = "cuda" => while !self.test(parity) && unsafe { self.word() } == word {},
            _ => rt::mbarrier_wait_while_word(self.twin(), parity as u32 & 1, word),
        }
    }
}

//! What runs before and after a kernel's body, so that safe code cannot misuse asynchronous hardware.
//!
//! A kernel gets only the parts that its intrinsics declare as their [`Needs`], and most get none. The
//! intrinsics that are called here declare no needs themselves, or every kernel would have them.

use cuda_device_abi::{Arch, Needs};

use crate::intrinsics::mbarrier::{self, Mbarrier};
use crate::intrinsics::{copy, exits, grid, proxy, target, tma};
use crate::tma::finish_own_phase;
use crate::{block, cluster, thread};

/// Makes sure that every mbarrier is initialised, once, that every block of the cluster has started, and
/// that the grids ahead in the stream have ended.
///
/// # Safety
///
/// Each thread of the launch calls this first and once, and [`leave`] last and once.
pub unsafe fn enter() {
    let needs = target::needs_before();
    prepare_block(needs);
    // Nothing before this reaches global memory.
    if needs.has(Needs::EARLIER_GRIDS) && target::has(Arch::Sm90) {
        grid::wait_for_earlier();
    }
}

#[inline(always)]
fn prepare_block(needs: Needs) {
    // Before sm_80 a barrier can be declared, but any use of it is refused.
    let has_barriers = needs.has(Needs::BARRIERS) && target::has(Arch::Sm80);
    if !has_barriers && !reaches_peers(needs) {
        return;
    }
    if thread::rank() == 0 {
        mbarrier::for_each(initialise);
        if reaches_peers(needs) {
            exits::reset();
        }
        if needs.has(Needs::BULK_LOADS) {
            proxy::fence::<false>();
        }
    }
    if reaches_peers(needs) {
        cluster::sync();
    } else {
        block::sync();
    }
}

/// Makes sure that no copy that safe code started is in flight, and that no block ends while a peer can
/// still reach it.
///
/// # Safety
///
/// As for [`enter`].
pub unsafe fn leave() {
    let needs = target::needs_after();
    if needs.has(Needs::COPIES) {
        copy::wait_all();
    }
    if needs.has(Needs::BULK_STORES) {
        tma::commit();
        tma::wait::<0, true>();
    }
    if needs.has(Needs::COUNTED_LOADS) && exits::may_be_loader() {
        mbarrier::for_each(wait_for_loads);
    }
    // Only the block's last thread stays, so no barrier of the block waits for it.
    if reaches_peers(needs) && exits::is_last_of(block::threads() as u32) {
        // SAFETY: a kernel with a cluster has sm_90. Every block has the same needs, so it has reset
        // its counts before the cluster's first barrier, and its last thread comes here.
        unsafe { exits::wait_for_blocks(cluster::blocks() as u32) }
    }
}

#[inline(always)]
fn reaches_peers(needs: Needs) -> bool {
    needs.has(Needs::PEERS) && cluster::blocks() > 1
}

#[inline(always)]
fn initialise(barrier: Mbarrier, has_word: bool) {
    // SAFETY: one thread does this, once for each barrier, before any thread runs the body.
    unsafe { barrier.initialise(has_word) }
}

#[inline(always)]
fn wait_for_loads(barrier: Mbarrier, has_word: bool) {
    if has_word {
        // SAFETY: the barrier has a word.
        unsafe { finish_own_phase(barrier) }
    }
}

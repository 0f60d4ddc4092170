//! Asynchronous copies, mbarriers and clusters.

use std::panic::Location;
use std::sync::atomic::Ordering;

use cuda_device_abi::Tensor;

use crate::fiber::{execute, inspect};
use crate::hardware::{Scope, Space};
use crate::machine::copy::{Arrival, Engine, Mbarrier, Run};
use crate::machine::memory::Request;

/// The cluster's shape.
#[track_caller]
pub fn cluster_dim() -> [u32; 3] {
    inspect(|machine| machine.kernel.settings.cluster)
}

/// Waits for every thread of the cluster that has not returned, and orders their accesses.
#[track_caller]
pub fn cluster_sync() {
    let site = Location::caller();
    execute(|machine| machine.cluster_barrier(site));
}

/// The address of the same shared memory in the cluster's block of this rank.
#[track_caller]
pub fn map_to_peer(base: *const u8, rank: u32) -> *mut u8 {
    let site = Location::caller();
    execute(|machine| machine.map_to_peer(base.addr(), rank, site)).1
}

/// Starts a copy to `width` bytes of shared memory, of which `read` come from global memory and the rest
/// are zero. Each side is a base and an offset.
#[track_caller]
pub fn copy_async(to: (*mut u8, usize), from: (*mut u8, usize), width: usize, read: usize) {
    let site = Location::caller();
    let request = |space, (base, offset): (*mut u8, usize), width| Request {
        space,
        base: base.addr(),
        offset,
        width,
        site,
    };
    execute(|machine| {
        machine.copy_async(
            request(Space::Shared, to, width),
            request(Space::Global, from, read),
        )
    });
}

/// Closes this thread's open group.
#[track_caller]
pub fn commit_group(engine: Engine) {
    let site = Location::caller();
    execute(|machine| {
        machine.commit_group(engine);
        machine.step(site)
    });
}

/// Lands all but this thread's latest `pending` groups, or only frees their sources.
#[track_caller]
pub fn wait_groups(engine: Engine, pending: usize, reads_only: bool) {
    let site = Location::caller();
    execute(|machine| {
        machine.wait_groups(engine, pending, reads_only);
        machine.step(site)
    });
}

/// `fence.proxy.async` for one space.
#[track_caller]
pub fn proxy_fence(space: Space) {
    let site = Location::caller();
    execute(|machine| machine.proxy_fence(space, site));
}

/// Orders the reads of shared memory that happen before this point before later TMA loads.
#[track_caller]
pub fn fence_reads() {
    execute(|machine| {
        machine.fence_reads();
        Ok(())
    });
}

#[track_caller]
fn load(sides: (usize, usize), runs: &[Run], barrier: Mbarrier, blocks: Option<u16>) {
    let site = Location::caller();
    execute(|machine| machine.load_bulk(sides, runs, barrier, blocks, site));
}

#[track_caller]
fn store(sides: (usize, usize), runs: &[Run]) {
    let site = Location::caller();
    execute(|machine| machine.store_bulk(sides, runs, site));
}

/// Starts a bulk copy from global to shared memory: of this block, or of those whose rank is in `blocks`.
#[track_caller]
pub fn load_bulk(to: *mut u8, from: *mut u8, bytes: usize, barrier: Mbarrier, blocks: Option<u16>) {
    load(
        (to.addr(), from.addr()),
        &Run::of_bytes(bytes),
        barrier,
        blocks,
    );
}

/// Starts a bulk copy from shared to global memory.
#[track_caller]
pub fn store_bulk(to: *mut u8, from: *mut u8, bytes: usize) {
    store((from.addr(), to.addr()), &Run::of_bytes(bytes));
}

/// As [`load_bulk`], of the box at `at`, outermost axis first.
#[track_caller]
pub fn load_tensor(
    tile: *mut u8,
    tensor: &Tensor,
    at: &[i32],
    barrier: Mbarrier,
    blocks: Option<u16>,
) {
    load(
        (tile.addr(), tensor.address as usize),
        &Run::of_box(tensor, at, tile.addr()),
        barrier,
        blocks,
    );
}

/// As [`store_bulk`], to the box at `at`, outermost axis first.
#[track_caller]
pub fn store_tensor(tensor: &Tensor, at: &[i32], tile: *mut u8) {
    store(
        (tile.addr(), tensor.address as usize),
        &Run::of_box(tensor, at, tile.addr()),
    );
}

/// As [`store_tensor`], but `add` joins each element's bits with the tensor's, as a relaxed atomic.
///
/// The tile stays in use until a wait, but the additions are made at once.
///
/// # Safety
///
/// No reference to the tensor may be live.
#[track_caller]
pub unsafe fn add_tensor(tensor: &Tensor, at: &[i32], tile: *mut u8, add: fn(u64, u64) -> u64) {
    let (site, size) = (Location::caller(), tensor.tile.element_size as usize);
    let runs = Run::of_box(tensor, at, tile.addr());
    let base = std::ptr::without_provenance_mut(tensor.address as usize);
    for (offset, bits) in execute(|machine| machine.take_bulk(tile.addr(), &runs, size, site)) {
        let (order, update) = (Ordering::Relaxed, |old| Some(add(old, bits)));
        // SAFETY: the caller's promise.
        unsafe {
            super::atomic(
                Space::Global,
                base,
                offset,
                size,
                order,
                Scope::Device,
                false,
                &update,
            )
        };
    }
}

/// Arrives on a barrier of this block, which then also waits for `bytes`.
#[track_caller]
pub fn mbarrier_arrive(barrier: Mbarrier, bytes: Option<u32>) {
    let site = Location::caller();
    execute(|machine| machine.mbarrier_arrive(barrier, Arrival::Local(bytes.unwrap_or(0)), site));
}

/// Arrives on the same barrier in the cluster's block of this rank.
#[track_caller]
pub fn mbarrier_arrive_at(barrier: Mbarrier, rank: u32, publishes: bool) {
    let site = Location::caller();
    execute(|machine| machine.mbarrier_arrive(barrier, Arrival::At { rank, publishes }, site));
}

/// Waits for the phase of this parity, acquiring from the block or from the `cluster`.
#[track_caller]
pub fn mbarrier_wait(barrier: Mbarrier, parity: u32, cluster: bool) {
    let site = Location::caller();
    while !execute(|machine| machine.mbarrier_test(barrier, parity, (true, cluster), site)) {}
}

/// Whether the phase of this parity is complete.
#[track_caller]
pub fn mbarrier_test(barrier: Mbarrier, parity: u32) -> bool {
    let site = Location::caller();
    execute(|machine| machine.mbarrier_test(barrier, parity, (false, false), site))
}

/// Exchanges the word of a barrier that counts its own loads.
#[track_caller]
pub fn mbarrier_swap_word(barrier: Mbarrier, new: u32) -> u32 {
    let site = Location::caller();
    execute(|machine| machine.mbarrier_swap_word(barrier, new, site))
}

/// That word, which orders nothing.
#[track_caller]
pub fn mbarrier_word(barrier: Mbarrier) -> u32 {
    inspect(|machine| machine.block().mbarriers.word(barrier))
}

/// As [`mbarrier_wait`], but only while the barrier has this `word`.
#[track_caller]
pub fn mbarrier_wait_while_word(barrier: Mbarrier, parity: u32, word: u32) {
    let site = Location::caller();
    while mbarrier_word(barrier) == word
        && !execute(|machine| machine.mbarrier_test(barrier, parity, (true, false), site))
    {}
}

/// The barriers that this block has used, and whether each counts its own loads.
#[track_caller]
pub fn mbarriers() -> Vec<(Mbarrier, bool)> {
    inspect(|machine| machine.block().mbarriers.list())
}

//! The tensor memory accelerator (TMA), from sm_90 on: one thread starts the copy of a whole tile.
//!
//! The host describes a buffer as a tensor with a [`TmaDescriptor`], and the kernel takes that as a
//! [`TmaSource`] or a [`TmaTarget`] of one type of tile. Loads complete on a [`LoadBarrier`], and give
//! zeros outside the tensor. Stores complete in groups, and leave out what lies outside. Runs of cells
//! need no descriptor: see [`Loads::slice`] and [`store`]. Every copy names its global side first.
//!
//! ```
//! use cuda_device::prelude::*;
//! use cuda_device::tma::{self, LoadBarrier, TmaDescriptor, TmaSource, TmaTarget};
//!
//! type Tile = SharedTile<u32, 8, 32, Swizzle<3, 2, 3>>;
//!
//! #[kernel(block = (32, 8), arch = "sm_90")]
//! fn increment(input: TmaSource<Tile>, out: TmaTarget<Tile>) {
//!     static TILE: Tile = Tile::UNINIT;
//!     static LOADED: LoadBarrier = LoadBarrier::UNINIT;
//!     let at = [block::idx().y as i32 * 8, block::idx().x as i32 * 32];
//!     if thread::rank() == 0 {
//!         LOADED.load(|loads| loads.tile(input, at, &TILE));
//!     }
//!     LOADED.wait(0);
//!     let (y, x) = (thread::idx().y, thread::idx().x);
//!     TILE.store(y, x, TILE.load(y, x) + 1);
//!     tma::fence();
//!     block::sync();
//!     if thread::rank() == 0 {
//!         out.store(at, &TILE);
//!     }
//! }
//!
//! let device = cuda_device::host::Device::simulator();
//! let (input, mut out) = (device.upload(&[6; 400])?, device.zeros(400)?);
//! let source = TmaDescriptor::new(&input, [10, 40])?;
//! increment::launch(&device, (2, 2), &source, &mut TmaDescriptor::new(&mut out, [10, 40])?)?;
//! assert_eq!(out.download()?, [7; 400]);
//! # Ok::<(), cuda_device::host::Error>(())
//! ```

mod addend;
mod barrier;
mod bulk;
mod descriptor;
mod tensor;
pub(crate) mod tile;

pub use addend::Addend;
pub(crate) use barrier::finish_own_phase;
pub use barrier::{LoadBarrier, Loads};
pub use bulk::{load, multicast, store};
pub use descriptor::TmaDescriptor;
pub(crate) use descriptor::arguments;
pub use tensor::{TmaSource, TmaTarget};
pub use tile::TmaTile;

pub use crate::intrinsics::tma::Eviction;
use crate::intrinsics::{proxy, tma};

/// Orders this thread's earlier stores to shared memory before later TMA copies and `wgmma`, which reach
/// memory by another path: `fence.proxy.async.shared::cta`.
///
/// Each thread that stored or made an atomic update calls it, and then a barrier hands over to the thread
/// that starts the copy. The simulator reports a copy that lacks either. In a kernel that calls
/// [`cluster::peer`](crate::cluster::peer) it covers stores to peers too, and is slower. Reads need no call:
/// the library fences them before a load overwrites them.
#[inline]
#[track_caller]
pub fn fence() {
    proxy::fence::<false>();
}

/// As [`fence`], for stores to global memory. Any thread may call it that lies on the way from the store
/// to the copy, such as the one that has acquired another block's flag.
#[inline]
#[track_caller]
pub fn fence_global() {
    proxy::fence::<true>();
}

/// Closes a group of the stores that this thread has started since the last one. It may be empty.
#[inline]
#[track_caller]
pub fn commit() {
    tma::commit();
}

/// Waits until all but this thread's latest `PENDING` groups have read their shared memory, which may
/// then be written again. A thread waits so for all its stores before it ends.
#[inline]
#[track_caller]
pub fn wait_read<const PENDING: usize>() {
    tma::wait::<PENDING, true>();
}

/// Waits until all but this thread's latest `PENDING` groups are complete, and visible to it.
#[inline]
#[track_caller]
pub fn wait<const PENDING: usize>() {
    tma::wait::<PENDING, false>();
}

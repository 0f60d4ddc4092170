//! Matrices in registers, and their products on the tensor cores, with no `unsafe`.
//!
//! A [`Team`] of threads holds each tile: a [`Warp`] has 16 rows, and a [`Warpgroup`] has 64.
//!
//! | Type | Is |
//! |---|---|
//! | [`Sums`] | the result of products, with maps, masks and reductions |
//! | [`Fragment`] | a left factor in registers, or rounded sums to store |
//! | [`View`] | a factor in shared memory |
//! | [`Rows`], [`Columns`] | one value for each row or column |
//! | [`Ring`] | stages of shared memory between a producer and consumers, which [`roles`] starts |
//!
//! The whole team must run each product, reduction, load and store together. The build proves that, and
//! fails with the line of the branch where it cannot. The simulator reports threads that come apart.
//!
//! ```
//! use cuda_device::prelude::*;
//! use cuda_device::tile::{Sums, View, Warp};
//!
//! /// Each row of `x` times its transpose, divided by the row's total.
//! #[kernel(block = 32, arch = "sm_80")]
//! fn shares(x: &[f16], out: GlobalSlice<f32>) {
//!     static X: SharedTile<f16, 16, 32, Padded<8>> = SharedTile::UNINIT;
//!     X.block_copy_from_masked(x.cells().matrix(16, 32), 0, 0, f16::ZERO);
//!     block::sync();
//!     let sums = Sums::<Warp, 16>::product(&X, X.transposed());
//!     let totals = sums.reduce_rows(|a, b| a + b);
//!     let shares = sums.zip_rows(totals, |sum, total| sum / total);
//!     shares.for_each(|row, col, share| out.store(16 * row + col, share));
//! }
//!
//! let device = cuda_device::host::Device::simulator();
//! let (x, mut out) = (device.upload(&[f16::from_f32(3.0); 512])?, device.zeros(256)?);
//! shares::launch(&device, 1, &x, &mut out)?;
//! assert_eq!(out.download()?, [0.0625; 256]);
//! # Ok::<(), cuda_device::host::Error>(())
//! ```

mod factor;
mod fold;
mod fragment;
mod lines;
mod product;
mod ring;
mod sums;
mod team;
mod view;

pub use factor::Left;
pub use fragment::{Fragment, Outbox};
pub use lines::{Columns, Rows};
pub use ring::{Receiver, Ring, Sender, Stage};
pub use sums::Sums;
pub use team::{Team, Warp, Warpgroup, roles};
pub use view::{Part, Transposed, View};

#[doc(inline)]
pub use crate::__ring as ring;

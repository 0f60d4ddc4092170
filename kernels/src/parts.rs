//! Adding up a product whose sums are split.
//!
//! A small result has too few tiles for all multiprocessors. So each sum is cut into parts, each part goes to
//! its own copy of the result, and a second kernel adds the copies. The order is fixed, and so are the bits.

use core::array;

use cuda_device::Arch;
use cuda_device::bytemuck::Pod;
#[host]
use cuda_device::host::{Buffer, BufferSliceMut, Error, Queue};
use cuda_device::prelude::*;

const THREADS: usize = 128;
/// The loads that a thread has in flight.
const LOADS: usize = 8;

/// An element of a result.
pub(crate) trait Rounded: Pod {
    fn round(sum: f32) -> Self;
}

impl Rounded for f32 {
    fn round(sum: f32) -> Self {
        sum
    }
}

impl Rounded for bf16 {
    fn round(sum: f32) -> Self {
        Self::from_f32(sum)
    }
}

/// Sets `out` to the sum of `count` copies, each padded to a multiple of 4. Each 4 elements have
/// `1 << spread` lanes, which share the copies.
#[kernel(
    block = THREADS,
    arch = ["sm_75", "sm_90"],
    early_start = ARCH.includes(Arch::Sm90),
    instances(<f32>, <bf16>),
)]
pub(crate) fn add_parts<T: Rounded>(parts: &[f32], out: GlobalSlice<T>, count: u32, spread: u32) {
    grid::launch_dependents();
    let (parts, quads) = (parts.cells().view::<[f32; 4]>(), out.len().div_ceil(4));
    let rank = thread::global_rank();
    let (quad, way) = (rank >> spread, rank as u32 % (1 << spread));
    let (mut sums, mut first) = ([0.0; 4], way);
    while first < count {
        let loaded: [_; LOADS] = array::from_fn(|index| {
            let part = first + ((index as u32) << spread);
            parts.try_load(part as usize * quads + quad)
        });
        for part in loaded.map(|it| it.unwrap_or([0.0; 4])) {
            sums = array::from_fn(|i| sums[i] + part[i]);
        }
        first += (LOADS as u32) << spread;
    }
    for bit in 0..spread {
        sums = sums.map(|sum| sum + warp::shuffle_xor(sum, 1 << bit));
    }
    let rounded = sums.map(T::round);
    let whole = out.align_to::<[T; 4]>();
    if way == 0 && !(whole.0.is_empty() && whole.1.try_store(quad, rounded)) {
        for (index, value) in rounded.into_iter().enumerate() {
            out.try_store(4 * quad + index, value);
        }
    }
}

/// Has `multiply` fill `out` if `count` is 1. Otherwise it fills that many copies, which are then added.
#[host]
pub(crate) fn add_after<T: Rounded>(
    queue: &impl Queue,
    count: usize,
    mut out: BufferSliceMut<'_, T>,
    multiply: impl FnOnce(BufferSliceMut<'_, T>, &mut Buffer<f32>) -> Result<(), Error>,
) -> Result<(), Error>
where
    add_parts_instance<T>: cuda_device::Instance,
{
    let quads = out.len().div_ceil(4);
    let mut parts = Buffer::scratch(queue, if count == 1 { 0 } else { 4 * quads * count })?;
    multiply(out.slice_mut(..), &mut parts)?;
    if count == 1 {
        return Ok(());
    }
    let spread = count.div_ceil(LOADS).next_power_of_two().ilog2().min(5);
    let blocks = (quads << spread).div_ceil(THREADS);
    add_parts::launch::<T>(queue, blocks, &parts, out, count as u32, spread)
}

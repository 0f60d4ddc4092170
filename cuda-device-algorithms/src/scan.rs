//! Every prefix of the elements, in one read and one write of them.

use cuda_device::Portable;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::arguments::{as_long, len};
use crate::board::{Board, Posts};
use crate::look_back::board_for;
use crate::tile::{THREADS, Tile, resident, shaped};

/// Stores in each `output[i]` the elements of `input[..=i]`, combined in their order.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut output) = (device.upload(&[3, 1, 4])?, device.zeros(3)?);
/// cuda_device_algorithms::inclusive_scan(&device, &input, &mut output, |a, b| a + b)?;
/// assert_eq!(output.download()?, [3, 4, 8]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn inclusive_scan<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    scan::<T, false>(queue, input, output, T::zeroed(), operator)
}

/// Stores in each `output[i]` `identity` and then the elements of `input[..i]`, combined in their order.
///
/// `identity` is used once for each result, so it may be any first value.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut output) = (device.upload(&[3, 1, 4])?, device.zeros(3)?);
/// cuda_device_algorithms::exclusive_scan(&device, &input, &mut output, 10, |a, b| a + b)?;
/// assert_eq!(output.download()?, [10, 13, 14]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn exclusive_scan<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    scan::<T, true>(queue, input, output, identity, operator)
}

#[track_caller]
fn scan<T: Pod, const EXCLUSIVE: bool>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    as_long(("output", &output), ("input", len(&input)))?;
    shaped!([T], |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len(&input));
        let Board { mut words, stamp } = board_for::<T>(queue, tiles)?;
        scan_tiles::launch::<T, _, EXCLUSIVE, ROWS, PIECE>(
            queue, tiles, input, output, &mut words, stamp, identity, operator,
        )
    })
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<T>()))]
fn scan_tiles<T: Pod, O, const EXCLUSIVE: bool, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    output: GlobalSlice<T>,
    words: GlobalSlice<u64>,
    stamp: u16,
    identity: T,
    operator: O,
) where
    O: Fn(T, T) -> T + Portable,
{
    let first = EXCLUSIVE.then_some(identity);
    scan_block::<T, ROWS, PIECE>(input, output, (words, stamp), first, operator);
}

/// The part of one block of 256 threads in a scan, which is exclusive if it has a `first` value.
#[inline(always)]
pub fn scan_block<T: Pod, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    output: GlobalSlice<T>,
    (words, stamp): (GlobalSlice<u64>, u16),
    first: Option<T>,
    operator: impl Fn(T, T) -> T + Copy,
) {
    Tile::<ROWS, PIECE>::own(input.len()).specialised(
        #[inline(always)]
        |tile| {
            let prefixes = tile.scan(tile.load_ahead(input), Posts::new(words, stamp), operator);
            let results = prefixes.map(operator, |_, before, through| match first {
                Some(first) => before.map_or(first, |before| operator(first, before)),
                None => through,
            });
            tile.store(output, results);
        },
    );
}

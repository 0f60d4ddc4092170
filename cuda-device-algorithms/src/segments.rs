//! Reductions and scans of many consecutive parts at once.
//!
//! Each is a scan that starts over at each segment, so the elements are shared out evenly however long or short
//! the segments are.

use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;
use cuda_device::{Portable, shared};

use crate::arguments::{as_long, len, require};
use crate::board::{Board, Posts};
use crate::element::{Index, Tagged, put};
use crate::look_back::board_for;
use crate::offsets::{Offsets, checking_blocks, count_segments};
use crate::tile::{Marks, Run, Shape, THREADS, Tile, resident, shaped};

/// While each tile has a multiprocessor to itself, the instructions of one thread set the time.
const SHORT_TILES: usize = 128;

/// As [`shaped`], but with one row if `$len` elements then make at most [`SHORT_TILES`].
macro_rules! by_length {
    ($type:ty, $len:expr, $shape:expr, |$rows:ident, $piece:ident| $launch:expr) => {
        if $len <= SHORT_TILES * THREADS * Shape::of(&[size_of::<$type>()]).piece {
            const $rows: usize = 1;
            shaped!([$type], |_, $piece| $launch)
        } else {
            shaped!($shape, |$rows, $piece| $launch)
        }
    };
}

/// As [`reduce`](crate::reduce) for each segment `input[offsets[s]..offsets[s + 1]]`, into `output[s]`.
///
/// The offsets start at 0, never fall, and end at the length of `input`. Others are a panic of the kernel.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, offsets) = (device.upload(&[1, 2, 3, 4, 5])?, device.upload(&[0_u32, 2, 2, 5])?);
/// let mut sums = device.zeros(3)?;
/// cuda_device_algorithms::segmented_reduce(&device, &input, &offsets, &mut sums, 0, |a, b| a + b)?;
/// assert_eq!(sums.download()?, [3, 0, 12]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn segmented_reduce<T: Pod, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    offsets: impl Input<I>,
    output: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    let (segments, found, len) = (count_segments(&offsets)?, len(&output), len(&input));
    require(
        found == segments,
        format_args!(
            "`output` must have an element for each of the {segments} segments, found {found}"
        ),
    )?;
    by_length!(T, len, Shape::of_runs(&[size_of::<T>()]), |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len);
        let Board { mut words, stamp } = board_for::<Run<T>>(queue, tiles)?;
        let blocks = tiles.max(checking_blocks(segments));
        reduce_segment_tiles::launch::<T, I, _, ROWS, PIECE>(
            queue, blocks, input, offsets, output, &mut words, stamp, identity, operator,
        )
    })
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<Tagged<T, u32>>()))]
fn reduce_segment_tiles<T: Pod, I: Index, O, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    offsets: &[I],
    output: GlobalSlice<T>,
    words: GlobalSlice<u64>,
    stamp: u16,
    identity: T,
    operator: O,
) where
    O: Fn(T, T) -> T + Portable,
{
    // At the place of each head, the segment that ends before it.
    let ended = shared!(ended: SharedArray<[[u32; PIECE]; ROWS], THREADS>).view::<u32>();
    let last = shared!(last: SharedArray<u32, 1>);
    let offsets = Offsets::new(offsets, input.len());
    let fill_empty = || offsets.check_share(|segment| put(output, segment, identity));
    if block::idx().x >= Tile::<ROWS, PIECE>::count(input.len()) {
        return fill_empty();
    }
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    fill_empty();
    let heads = find_heads(tile, offsets, |place, segment| match place < tile.len() {
        true => ended.store(place, segment),
        false => last.store(0, segment),
    });
    let (prefixes, _) = tile.scan_runs(items, (heads, None), Posts::new(words, stamp), operator);
    let end = |segment: u32, total| put(output, segment as usize, operator(identity, total));
    prefixes.map(operator, |slot, before, _| {
        if let Some(total) = before.filter(|_| heads.has(slot)) {
            end(ended.load(tile.place(slot) as usize), total);
        }
    });
    // Bad offsets may end elsewhere. The block that checks them says so.
    if tile.reports() && offsets.ends_well() {
        end(last.load(0), prefixes.total);
    }
}

/// Marks the items that start a segment, but for the first of all.
///
/// `note` gets each of their places, and the last tile's length, with the segment that ends there.
#[inline(always)]
fn find_heads<I: Index, const ROWS: usize, const PIECE: usize>(
    tile: Tile<ROWS, PIECE>,
    offsets: Offsets<I>,
    note: impl Fn(usize, u32),
) -> Marks<PIECE> {
    // A thread has at most 32 slots.
    let bits = shared!(heads: SharedArray<u32, THREADS>);
    bits.store(thread::rank(), 0);
    let end = tile.start() + tile.len() + usize::from(tile.is_last);
    offsets.for_each_end(tile.start()..end, |place, segment| {
        let place = place as usize;
        if place < tile.len() {
            bits.atomic(place / 32).fetch_or(1 << (place % 32));
        }
        note(place, segment as u32);
    });
    block::sync();
    tile.marks_from(bits.slice(..))
}

/// As [`inclusive_scan`](crate::inclusive_scan) within each segment of [`segmented_reduce`].
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// use cuda_device_algorithms::{segmented_exclusive_scan, segmented_inclusive_scan};
///
/// let (input, offsets) = (device.upload(&[1, 2, 3, 4, 5])?, device.upload(&[0_u32, 2, 5])?);
/// let mut output = device.zeros(5)?;
/// segmented_inclusive_scan(&device, &input, &offsets, &mut output, |a, b| a + b)?;
/// assert_eq!(output.download()?, [1, 3, 3, 7, 12]);
/// segmented_exclusive_scan(&device, &input, &offsets, &mut output, 0, |a, b| a + b)?;
/// assert_eq!(output.download()?, [0, 1, 0, 3, 7]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn segmented_inclusive_scan<T: Pod, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    offsets: impl Input<I>,
    output: impl Output<T>,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    scan::<T, I, false>(queue, input, offsets, output, T::zeroed(), operator)
}

/// As [`exclusive_scan`](crate::exclusive_scan) within each segment of [`segmented_reduce`].
#[track_caller]
pub fn segmented_exclusive_scan<T: Pod, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    offsets: impl Input<I>,
    output: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    scan::<T, I, true>(queue, input, offsets, output, identity, operator)
}

#[track_caller]
fn scan<T: Pod, I: Index, const EXCLUSIVE: bool>(
    queue: &impl Queue,
    input: impl Input<T>,
    offsets: impl Input<I>,
    output: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    let len = len(&input);
    as_long(("output", &output), ("input", len))?;
    let segments = count_segments(&offsets)?;
    by_length!(T, len, Shape::of(&[size_of::<T>()]), |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len);
        let Board { mut words, stamp } = board_for::<Run<T>>(queue, tiles)?;
        let blocks = tiles.max(checking_blocks(segments));
        scan_segment_tiles::launch::<T, I, _, EXCLUSIVE, ROWS, PIECE>(
            queue, blocks, input, offsets, output, &mut words, stamp, identity, operator,
        )
    })
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<Tagged<T, u32>>()))]
fn scan_segment_tiles<
    T: Pod,
    I: Index,
    O,
    const EXCLUSIVE: bool,
    const ROWS: usize,
    const PIECE: usize,
>(
    input: &[T],
    offsets: &[I],
    output: GlobalSlice<T>,
    words: GlobalSlice<u64>,
    stamp: u16,
    identity: T,
    operator: O,
) where
    O: Fn(T, T) -> T + Portable,
{
    let offsets = Offsets::new(offsets, input.len());
    if block::idx().x >= Tile::<ROWS, PIECE>::count(input.len()) {
        return offsets.check_share(|_| ());
    }
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    offsets.check_share(|_| ());
    let heads = find_heads(tile, offsets, |_, _| ());
    let (prefixes, _) = tile.scan_runs(items, (heads, None), Posts::new(words, stamp), operator);
    let results = prefixes.map(operator, |slot, before, through| match before {
        _ if !EXCLUSIVE => through,
        Some(before) if !heads.has(slot) => operator(identity, before),
        _ => identity,
    });
    tile.store(output, results);
}

//! Keeping some of the elements, in their order.

use cuda_device::Portable;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::arguments::{answer, has_room, len, question, single};
use crate::board::{Board, Posts};
use crate::look_back::{board_for, look_back, publish};
use crate::tile::{Marks, THREADS, Tile, resident_moving, shaped};

/// Copies the elements that satisfy `predicate` to the start of `output`, and waits for their count.
///
/// They keep their order. `output` must have room for all of `input`, and the rest of it stays as it is.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut output) = (device.upload(&[3, -1, 4, -5])?, device.zeros(4)?);
/// let kept = cuda_device_algorithms::filter(&device, &input, &mut output, |x| x > 0)?;
/// assert_eq!(output.slice(..kept).download()?, [3, 4]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn filter<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    predicate: impl Fn(T) -> bool + Portable,
) -> Result<usize, Error> {
    let mut count = question(queue)?;
    filter_into(queue, input, output, &mut count, predicate)?;
    answer(&count)
}

/// As [`filter`], but stores the count in the one element of `count`, and does not wait.
#[track_caller]
pub fn filter_into<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    mut output: impl Output<T>,
    count: impl Output<usize>,
    predicate: impl Fn(T) -> bool + Portable,
) -> Result<(), Error> {
    has_room(("output", &output), ("input", len(&input)))?;
    let mut output = output.as_mut_slice();
    let (nowhere, output) = output.split_at_mut(0);
    split::<T, false>(queue, input, output, nowhere, count, predicate)
}

/// As [`filter`] into `kept`, and copies the other elements to the start of `rest`, in their order too.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let input = device.upload(&[3, -1, 4, -5])?;
/// let (mut kept, mut rest) = (device.zeros(4)?, device.zeros(4)?);
/// let count = cuda_device_algorithms::partition(&device, &input, &mut kept, &mut rest, |x| x > 0)?;
/// assert_eq!(kept.slice(..count).download()?, [3, 4]);
/// assert_eq!(rest.slice(..4 - count).download()?, [-1, -5]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn partition<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    kept: impl Output<T>,
    rest: impl Output<T>,
    predicate: impl Fn(T) -> bool + Portable,
) -> Result<usize, Error> {
    let mut count = question(queue)?;
    partition_into(queue, input, kept, rest, &mut count, predicate)?;
    answer(&count)
}

/// As [`partition`], but stores the count in the one element of `count`, and does not wait.
#[track_caller]
pub fn partition_into<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    kept: impl Output<T>,
    rest: impl Output<T>,
    count: impl Output<usize>,
    predicate: impl Fn(T) -> bool + Portable,
) -> Result<(), Error> {
    has_room(("kept", &kept), ("input", len(&input)))?;
    has_room(("rest", &rest), ("input", len(&input)))?;
    split::<T, true>(queue, input, kept, rest, count, predicate)
}

#[track_caller]
fn split<T: Pod, const BOTH: bool>(
    queue: &impl Queue,
    input: impl Input<T>,
    kept: impl Output<T>,
    rest: impl Output<T>,
    mut count: impl Output<usize>,
    predicate: impl Fn(T) -> bool + Portable,
) -> Result<(), Error> {
    start_count(queue, &mut count, len(&input))?;
    shaped!([T], |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len(&input));
        let Board { mut words, stamp } = board_for::<usize>(queue, tiles)?;
        split_tiles::launch::<T, _, BOTH, ROWS, PIECE>(
            queue, tiles, input, kept, rest, count, &mut words, stamp, predicate,
        )
    })
}

/// Checks a buffer for a count. An input of no elements has no tile that could store it.
#[track_caller]
pub(crate) fn start_count(
    queue: &impl Queue,
    count: &mut impl Output<usize>,
    input_len: usize,
) -> Result<(), Error> {
    single("count", count)?;
    match input_len {
        0 => count.as_mut_slice().zero(queue),
        _ => Ok(()),
    }
}

#[kernel(block = THREADS, min_blocks = resident_moving(size_of::<T>()))]
fn split_tiles<T: Pod, P, const BOTH: bool, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    kept: GlobalSlice<T>,
    rest: GlobalSlice<T>,
    count: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
    predicate: P,
) where
    P: Fn(T) -> bool + Portable,
{
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    let keeps = tile.mark(|slot| predicate(slot.of(&items)));
    let outputs = (kept, rest, count);
    compact::<T, BOTH, ROWS, PIECE>(tile, items, keeps, outputs, Posts::new(words, stamp));
}

/// As [`filter`], keeping the first of each run of equal neighbours.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut output) = (device.upload(b"aabccca")?, device.zeros(7)?);
/// let kept = cuda_device_algorithms::unique(&device, &input, &mut output)?;
/// assert_eq!(output.slice(..kept).download()?, b"abca");
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn unique<T: Pod + PartialEq>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
) -> Result<usize, Error> {
    let mut count = question(queue)?;
    unique_into(queue, input, output, &mut count)?;
    answer(&count)
}

/// As [`unique`], but stores the count in the one element of `count`, and does not wait.
#[track_caller]
pub fn unique_into<T: Pod + PartialEq>(
    queue: &impl Queue,
    input: impl Input<T>,
    output: impl Output<T>,
    mut count: impl Output<usize>,
) -> Result<(), Error> {
    has_room(("output", &output), ("input", len(&input)))?;
    start_count(queue, &mut count, len(&input))?;
    shaped!([T], |ROWS, PIECE| {
        let tiles = Tile::<ROWS, PIECE>::count(len(&input));
        let Board { mut words, stamp } = board_for::<usize>(queue, tiles)?;
        unique_tiles::launch::<T, ROWS, PIECE>(
            queue, tiles, input, output, count, &mut words, stamp,
        )
    })
}

#[kernel(block = THREADS, min_blocks = resident_moving(size_of::<T>()))]
fn unique_tiles<T: Pod + PartialEq, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    output: GlobalSlice<T>,
    count: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
) {
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    let (keeps, outputs) = (tile.heads(input, &items), (output, output, count));
    compact::<T, false, ROWS, PIECE>(tile, items, keeps, outputs, Posts::new(words, stamp));
}

/// Appends the items that a tile `keeps` to `kept`, and if `BOTH`, the others to `rest`.
#[inline(always)]
fn compact<T: Pod, const BOTH: bool, const ROWS: usize, const PIECE: usize>(
    tile: Tile<ROWS, PIECE>,
    items: [[T; PIECE]; ROWS],
    keeps: Marks<PIECE>,
    (kept, rest, count): (GlobalSlice<T>, GlobalSlice<T>, GlobalSlice<usize>),
    posts: Posts,
) {
    let ranks = tile.rank(keeps);
    let own = ranks.count as usize;
    let arranged = ranks.arrange::<T, BOTH, 0>(items);
    publish(posts, own, usize::wrapping_add);
    let earlier = look_back(posts, usize::wrapping_add).unwrap_or(0);
    arranged.store(0, kept.slice(earlier..earlier + own));
    if BOTH {
        let others = rest.slice(tile.start() - earlier..);
        arranged.store(ranks.count, others.slice(..tile.len() - own));
    }
    if tile.reports() {
        count.store(0, earlier + own);
    }
}

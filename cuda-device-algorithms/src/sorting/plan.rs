//! The launches of a sort, and the memory that they need.
//!
//! The method is Onesweep (Adinets and Merrill, 2022): one read of the keys counts the values of all digits,
//! and then each digit takes one read and one write.

use core::convert::identity;
use core::mem;

use cuda_device::bytemuck::Pod;
use cuda_device::host::{Buffer, BufferSlice, BufferSliceMut, Error, Queue};
use cuda_device::warp::LANES;

use super::count::{Bytes, Totals, count_digits, write_counted};
use super::digits::{Digits, RADIX};
use super::pass::sort_by_digit;
use super::stage::{FIXED_SHARED_BYTES, padded};
use crate::board::Board;
use crate::elementwise::{fill_with, gather};
use crate::tally::counting_blocks;
use crate::tile::shaped;

/// The most bytes of an element and its value that move in every pass. Larger ones move once, at the end.
pub(super) const DIRECT_BYTES: usize = 32;
/// The most bytes of a tile that one thread holds.
const THREAD_BYTES: usize = 128;
/// The warps of a large tile, and of a small one.
const MANY_WARPS: usize = 16;
const FEW_WARPS: usize = 8;

/// Sorts elements of at most [`DIRECT_BYTES`]. With a `source`, they come from there.
#[track_caller]
pub(super) fn sort_alone<T: Pod, D: Digits<T>>(
    queue: &impl Queue,
    source: Option<BufferSlice<'_, T>>,
    mut elements: BufferSliceMut<'_, T>,
    order: D,
) -> Result<(), Error> {
    if const { D::IS_WHOLE && size_of::<T>() == 1 } {
        let input = source.unwrap_or(elements.slice(..));
        let (totals, _) = count(queue, input, 1, order)?;
        write_counted::launch::<T, D>(
            queue,
            Bytes::count(elements.len()),
            &totals,
            elements,
            order,
        )
    } else {
        let (no_values, elements) = elements.split_at_mut(0);
        sort_directly::<T, T, _, false>(queue, source, elements, no_values, order)
    }
}

/// Sorts keys that leave room for an index within [`DIRECT_BYTES`], with as many values of any size.
#[track_caller]
pub(super) fn sort_with_values<T: Pod, V: Pod>(
    queue: &impl Queue,
    keys: BufferSliceMut<'_, T>,
    values: BufferSliceMut<'_, V>,
    order: impl Digits<T>,
) -> Result<(), Error> {
    if const { size_of::<T>() + size_of::<V>() <= DIRECT_BYTES } {
        sort_directly::<T, V, _, true>(queue, None, keys, values, order)
    } else {
        move_once(queue, values, |origins| {
            sort_directly::<T, usize, _, true>(queue, None, keys, origins, order)
        })
    }
}

/// Moves `values` as `sort` moves their indices.
#[track_caller]
pub(super) fn move_once<V: Pod>(
    queue: &impl Queue,
    mut values: BufferSliceMut<'_, V>,
    sort: impl FnOnce(BufferSliceMut<'_, usize>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut origins = Buffer::scratch(queue, values.len())?;
    let mut unsorted = Buffer::scratch(queue, values.len())?;
    fill_with(queue, &mut origins, identity::<usize>)?;
    unsorted.copy_from(queue, &values)?;
    sort(origins.slice_mut(..))?;
    gather(queue, &unsorted, &origins, &mut values)
}

/// The [`Totals`] of `input`, and a board of `words` whose later stamps are free.
#[track_caller]
fn count<T: Pod, D: Digits<T>>(
    queue: &impl Queue,
    input: BufferSlice<'_, T>,
    words: usize,
    order: D,
) -> Result<(Buffer<usize>, Board), Error> {
    let mut totals = Buffer::scratch(queue, Totals::len(D::COUNT))?;
    let mut board = Board::new(queue, words)?;
    if !input.is_empty() {
        let (words, stamp) = (&mut board.words, board.stamp);
        shaped!([T], |_, PIECE| {
            let blocks = counting_blocks::<PIECE>(queue, input.len());
            count_digits::launch::<T, D, PIECE>(
                queue,
                blocks,
                input,
                &mut totals,
                words,
                stamp,
                order,
            )
        })?;
    }
    Ok((totals, board))
}

/// A tile leaves as 256 runs, and memory is faster the longer they are. So tiles are as large as a block's
/// registers allow, unless shared memory is too small or most of the device would be idle.
#[track_caller]
fn sort_directly<T: Pod, V: Pod, D: Digits<T>, const PAIRS: bool>(
    queue: &impl Queue,
    source: Option<BufferSlice<'_, T>>,
    elements: BufferSliceMut<'_, T>,
    values: BufferSliceMut<'_, V>,
    order: D,
) -> Result<(), Error> {
    let (device, size) = (
        queue.device(),
        most_rows::<T, V, PAIRS>() * MANY_WARPS * LANES,
    );
    let bytes = size_of::<T>() + if PAIRS { size_of::<V>() } else { 0 };
    let is_large = elements.len() / size >= device.multiprocessors().div_ceil(3)
        && padded(size as u32) as usize * bytes + FIXED_SHARED_BYTES
            <= device.shared_bytes_per_block();
    macro_rules! either {
        ($many_rows:literal, $few_rows:literal) => {
            if is_large {
                run_passes::<T, V, D, PAIRS, $many_rows, MANY_WARPS>(
                    queue, source, elements, values, order,
                )
            } else {
                run_passes::<T, V, D, PAIRS, $few_rows, FEW_WARPS>(
                    queue, source, elements, values, order,
                )
            }
        };
    }
    if const { most_rows::<T, V, PAIRS>() == 32 } {
        either!(32, 8)
    } else if const { most_rows::<T, V, PAIRS>() == 16 } {
        either!(16, 8)
    } else if const { most_rows::<T, V, PAIRS>() == 8 } {
        either!(8, 4)
    } else {
        either!(4, 4)
    }
}

/// An element or a value takes whole registers.
pub(super) const fn most_rows<T, V, const PAIRS: bool>() -> usize {
    let values = if PAIRS { size_of::<V>() } else { 0 };
    let bytes = size_of::<T>().next_multiple_of(4) + values.next_multiple_of(4);
    match THREAD_BYTES / bytes.next_power_of_two() {
        0..4 => 4,
        rows => rows,
    }
}

/// It has all its memory before it changes an element.
#[track_caller]
fn run_passes<
    T: Pod,
    V: Pod,
    D: Digits<T>,
    const PAIRS: bool,
    const ROWS: usize,
    const WARPS: usize,
>(
    queue: &impl Queue,
    source: Option<BufferSlice<'_, T>>,
    mut elements: BufferSliceMut<'_, T>,
    mut values: BufferSliceMut<'_, V>,
    order: D,
) -> Result<(), Error> {
    let (len, size, passes) = (elements.len(), ROWS * WARPS * LANES, D::COUNT as u32);
    let (tiles, stage) = (len.div_ceil(size), padded(size as u32) as usize);
    let mut spare = Buffer::scratch(queue, len)?;
    let mut spare_values = Buffer::scratch(queue, values.len())?;
    let input = source.unwrap_or(elements.slice(..));
    let (totals, mut board) = count(queue, input, tiles * RADIX, order)?;

    // The last pass writes `elements`.
    let mut from = (elements.slice_mut(..), values.slice_mut(..));
    let mut to = (spare.slice_mut(..), spare_values.slice_mut(..));
    if passes % 2 == 1 {
        mem::swap(&mut from, &mut to);
        if source.is_none() {
            from.0.copy_from(queue, &to.0)?;
            from.1.copy_from(queue, &to.1)?;
        }
    }
    for which in 0..passes {
        let partner = match (passes - which) % 2 {
            0 => Some(which + 1),
            _ => which.checked_sub(1),
        };
        let partner = partner.filter(|&it| source.is_none() || it.min(which) > 0);
        sort_by_digit::launch::<T, V, D, PAIRS, ROWS, WARPS>(
            queue,
            tiles,
            source.filter(|_| which == 0).unwrap_or(from.0.slice(..)),
            &mut to.0,
            &from.1,
            &mut to.1,
            &totals,
            &mut board.words,
            board.stamp,
            order,
            which,
            partner,
            stage,
            if PAIRS { stage } else { 0 },
        )?;
        mem::swap(&mut from, &mut to);
    }
    Ok(())
}

//! One value from all elements.

use core::convert::identity as unchanged;

use cuda_device::Portable;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::arguments::{answer, len, question, single};
use crate::board::{Board, Posts};
use crate::element::after;
use crate::look_back::{board_for, look_back, publish};
use crate::tile::{Shape, THREADS, Tile, WARPS, fold_warps, resident, shaped};

/// The most bytes that one block reads.
const BLOCK_BYTES: usize = 128 << 10;
/// A block takes longer shares only while there are this many of them. It is no property of the device, since
/// the shares decide how the operands are grouped.
const LEAST_BLOCKS: usize = 512;

/// Combines `identity` and then all elements, in their order, and waits for the result.
///
/// `identity` is used exactly once, so it may be any first value.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let input = device.upload(&[3, 9, 4])?;
/// assert_eq!(cuda_device_algorithms::reduce(&device, &input, 0, |a, b| a + b)?, 16);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn reduce<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<T, Error> {
    map_reduce(queue, input, unchanged::<T>, identity, operator)
}

/// As [`reduce`], but stores the result in the one element of `result`, and does not wait.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (input, mut result) = (device.upload(&[3, 9, 4])?, device.zeros(1)?);
/// cuda_device_algorithms::reduce_into(&device, &input, &mut result, 0, u32::max)?;
/// assert_eq!(result.download()?, [9]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn reduce_into<T: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    result: impl Output<T>,
    identity: T,
    operator: impl Fn(T, T) -> T + Portable,
) -> Result<(), Error> {
    map_reduce_into(queue, input, result, unchanged::<T>, identity, operator)
}

/// As [`reduce`], over what `f` makes of each element.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let bytes = device.upload(&[200_u8, 100])?;
/// assert_eq!(cuda_device_algorithms::map_reduce(&device, &bytes, u64::from, 0, |a, b| a + b)?, 300);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn map_reduce<T: Pod, A: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    f: impl Fn(T) -> A + Portable,
    identity: A,
    operator: impl Fn(A, A) -> A + Portable,
) -> Result<A, Error> {
    let mut result = question(queue)?;
    map_reduce_into(queue, input, &mut result, f, identity, operator)?;
    answer(&result)
}

/// As [`map_reduce`], but stores the result in the one element of `result`, and does not wait.
#[track_caller]
pub fn map_reduce_into<T: Pod, A: Pod>(
    queue: &impl Queue,
    input: impl Input<T>,
    result: impl Output<A>,
    f: impl Fn(T) -> A + Portable,
    identity: A,
    operator: impl Fn(A, A) -> A + Portable,
) -> Result<(), Error> {
    single("result", &result)?;
    shaped!(
        Shape::of_fold(size_of::<T>(), size_of::<A>()),
        |ROWS, PIECE| {
            let (blocks, rounds, Board { mut words, stamp }) =
                share_out::<T, A, ROWS, PIECE>(queue, len(&input))?;
            reduce_tiles::launch::<T, A, _, _, ROWS, PIECE>(
                queue, blocks, input, result, &mut words, stamp, rounds, f, identity, operator,
            )
        }
    )
}

#[kernel(block = THREADS, min_blocks = resident(size_of::<A>()))]
fn reduce_tiles<T: Pod, A: Pod, F, O, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    result: GlobalSlice<A>,
    words: GlobalSlice<u64>,
    stamp: u16,
    rounds: u32,
    f: F,
    identity: A,
    operator: O,
) where
    F: Fn(T) -> A + Portable,
    O: Fn(A, A) -> A + Portable,
{
    if input.is_empty() {
        return result.block_fill(identity);
    }
    let total = fold_all::<A, ROWS, PIECE>(
        (input.len(), rounds),
        Posts::new(words, stamp),
        #[inline(always)]
        |tile| {
            let items = tile.load(input.cells());
            tile.fold(|slot| f(slot.of(&items)), operator)
        },
        operator,
    );
    if let Some(total) = total {
        result.store(0, operator(identity, total));
    }
}

/// The blocks, the rounds and the board of [`fold_all`].
pub(crate) fn share_out<T, A, const ROWS: usize, const PIECE: usize>(
    queue: &impl Queue,
    len: usize,
) -> Result<(usize, u32, Board), Error> {
    let tiles = Tile::<ROWS, PIECE>::count(len).max(1);
    let most = BLOCK_BYTES.div_ceil(Tile::<ROWS, PIECE>::LEN * size_of::<T>());
    let rounds = (tiles / LEAST_BLOCKS).clamp(1, most);
    let blocks = tiles.div_ceil(rounds);
    Ok((blocks, rounds as u32, board_for::<A>(queue, blocks)?))
}

/// Gives one thread of the grid the total of a sequence of `len` items.
///
/// Each warp takes `rounds` consecutive tiles of its own, and `fold` gives lane 0 the total of one.
#[inline(always)]
pub(crate) fn fold_all<A: Pod, const ROWS: usize, const PIECE: usize>(
    (len, rounds): (usize, u32),
    posts: Posts,
    fold: impl Fn(Tile<ROWS, PIECE, 1>) -> A + Copy,
    operator: impl Fn(A, A) -> A + Copy,
) -> Option<A> {
    let first = block::idx().x * WARPS * rounds as usize;
    let tiles = (Tile::<ROWS, PIECE, 1>::count(len) - first).min(WARPS * rounds as usize) as u32;
    let (own, mut total) = (warp::rank() as u32 * rounds, A::zeroed());
    for number in own..tiles.min(own + rounds) {
        let part = Tile::new(first + number as usize, len).specialised(fold);
        let has_earlier = number > own && warp::lane() == 0;
        total = after(has_earlier.then_some(total), part, operator);
    }
    let (_, total) = fold_warps(total, tiles.div_ceil(rounds) as usize, |a, b, _| {
        operator(a, b)
    });
    if block::idx().x + 1 < grid::dim().x {
        publish(posts, total, operator);
        return None;
    }
    let earlier = look_back(posts, operator);
    (thread::rank() == 0).then(|| after(earlier, total, operator))
}

//! One pass of a sort: all elements, moved into the order of one digit.

use cuda_device::Portable;
use cuda_device::bytemuck::Pod;
use cuda_device::prelude::*;
use cuda_device::warp::LANES;

use super::count::Totals;
use super::digits::{Digits, Natural, RADIX};
use super::stage::{Stage, copy};
use crate::board::Posts;
use crate::element::Index;
use crate::look_back::Column;
use crate::tile::Tile;

/// Moves `input`, which is sorted by the lower digits, to `output`, sorted by the digit `which` too. If
/// `PAIRS`, each value goes with its element.
///
/// The pass of the digit `partner` moves the elements the other way, just before or after this one. If both
/// would change nothing, neither runs. `totals` is the result of [`count_digits`](super::count::count_digits).
#[kernel(block = WARPS * LANES, min_blocks = 32 / WARPS)]
pub(super) fn sort_by_digit<
    T: Pod,
    V: Pod,
    D: Digits<T> + Portable,
    const PAIRS: bool,
    const ROWS: usize,
    const WARPS: usize,
>(
    input: &[T],
    output: GlobalSlice<T>,
    values: &[V],
    output_values: GlobalSlice<V>,
    totals: &[usize],
    words: GlobalSlice<u64>,
    stamp: u16,
    order: D,
    which: u32,
    partner: Option<u32>,
    sorted: DynamicSharedArray<T>,
    sorted_values: DynamicSharedArray<V>,
) {
    let tile = Tile::<ROWS, 1, WARPS>::own(input.len());
    let totals = Totals {
        words: totals,
        digits: D::COUNT,
    };
    if totals.is_flat(which, input.len()) {
        if !partner.is_some_and(|partner| totals.is_flat(partner, input.len())) {
            let own = tile.start()..tile.start() + tile.len();
            copy(input.cells(), output, own.clone());
            if PAIRS {
                copy(values.cells(), output_values, own);
            }
        }
        return;
    }

    let stage = Stage::<T, V, PAIRS> {
        elements: sorted.as_slice(),
        values: sorted_values.as_slice(),
        is_narrow: output.len() <= u32::MAX as usize,
    };
    move_own_tile(
        (stage, tile),
        ((input, values), (output, output_values)),
        (order, which),
        (words, Posts::new(words, stamp).later(1 + which).floor()),
        |value| totals.of(which, value),
    );
}

/// Moves this block's tile to its places among all others. `total` counts the elements with a value of the digit.
#[inline(always)]
#[allow(clippy::type_complexity, reason = "each pair is elements and values")]
fn move_own_tile<
    T: Pod,
    V: Pod,
    P: Index,
    const PAIRS: bool,
    const ROWS: usize,
    const WARPS: usize,
>(
    (stage, tile): (Stage<T, V, PAIRS>, Tile<ROWS, 1, WARPS>),
    ((input, values), outputs): ((&[T], &[V]), (GlobalSlice<T>, GlobalSlice<V>)),
    digit: (impl Digits<T>, u32),
    (words, floor): (GlobalSlice<P>, usize),
    total: impl Fn(usize) -> usize,
) {
    let (t, is_first) = (thread::rank(), block::idx().x == 0);
    let column = Column::<P, RADIX> {
        words,
        floor,
        column: t,
    };
    stage.move_tile(
        tile,
        (input.cells(), values.cells()),
        outputs,
        digit,
        #[inline(always)]
        |count| {
            let mut target = 0;
            if is_first {
                (target, _) = block::exclusive_sum(if t < RADIX { total(t) } else { 0 });
            }
            match is_first {
                _ if t >= RADIX => {}
                true => column.post_end(target + count as usize),
                false => column.post_count(count),
            }
            target
        },
        #[inline(always)]
        |mut target, count| {
            if !is_first {
                target = column.look_back();
                column.post_end(target + count as usize);
            }
            target
        },
    );
}

/// One block's part of a pass over `u32`s. `totals` has the counts of this digit, and `words` 256 zeros a block.
#[inline(always)]
pub fn sort_block<P: Index, const ROWS: usize, const WARPS: usize>(
    input: &[u32],
    output: GlobalSlice<u32>,
    which: u32,
    totals: &[P],
    words: GlobalSlice<P>,
    sorted: SharedSlice<'_, u32, 16>,
) {
    let stage = Stage::<u32, u32, false> {
        elements: sorted,
        values: sorted,
        is_narrow: size_of::<P>() == size_of::<u32>(),
    };
    move_own_tile(
        (stage, Tile::<ROWS, 1, WARPS>::own(input.len())),
        ((input, &[]), (output, output)),
        (Natural, which),
        (words, 0),
        |value| totals[value].position(),
    );
}

//! Sorting short segments in registers, several to a warp.
//!
//! A group of lanes holds one segment, and runs a bitonic network (Batcher, 1968) on it. That does not keep the
//! order of equal keys, so where they have values, each key takes its index along.

use core::array;
use core::ops::Range;

use cuda_device::block::Key;
use cuda_device::bytemuck::{self, Pod};
use cuda_device::prelude::*;
use cuda_device::warp::LANES;

use crate::element::{get, put};

/// The keys of a lane.
const ITEMS: usize = 8;
/// The keys of a warp.
pub(super) const LONGEST: usize = ITEMS * LANES;

/// An index, and then the words of a number that orders as a key does, the lowest first.
type Entry = [u32; 5];

/// The words of an [`Entry`] that count.
#[inline(always)]
fn used<K, const PAIRS: bool>() -> Range<usize> {
    usize::from(!PAIRS)..1 + size_of::<K>().div_ceil(4)
}

#[inline(always)]
fn entry<K: Key>(key: K, index: u32) -> Entry {
    array::from_fn(|word| match word {
        0 => index,
        _ if used::<K, false>().contains(&word) => key.ordered_bits(32 * (word as u32 - 1)),
        _ => 0,
    })
}

/// The key of an entry. To order a key's bits four times gives them back, so three more times undo the first.
#[inline(always)]
fn key_of<K: Key>(entry_of_key: Entry) -> K {
    let as_key = |entry: Entry| {
        bytemuck::pod_read_unaligned::<K>(&bytemuck::bytes_of(&entry)[4..4 + size_of::<K>()])
    };
    let again = |key: K| as_key(entry(key, 0));
    again(again(again(as_key(entry_of_key))))
}

#[inline(always)]
fn is_less<K, const PAIRS: bool>(a: Entry, b: Entry) -> bool {
    let Range { start, end } = used::<K, PAIRS>();
    let high = |entry: Entry| {
        (start.max(end.saturating_sub(4))..end)
            .rev()
            .fold(0, |number, word| number << 32 | u128::from(entry[word]))
    };
    high(a) < high(b) || (end - start > 4 && high(a) == high(b) && a[0] < b[0])
}

#[inline(always)]
fn pick(is_first: bool, first: Entry, second: Entry) -> Entry {
    array::from_fn(|word| if is_first { first[word] } else { second[word] })
}

/// Puts each of a lane's entries in order with the one whose number differs in `bits`.
#[inline(always)]
fn within_lane<K, const PAIRS: bool>(entries: [Entry; ITEMS], bits: usize) -> [Entry; ITEMS] {
    array::from_fn(
        #[inline(always)]
        |k| {
            let (first, second) = (entries[k.min(k ^ bits)], entries[k.max(k ^ bits)]);
            pick(
                is_less::<K, PAIRS>(second, first) == (k < k ^ bits),
                second,
                first,
            )
        },
    )
}

/// The same with the lane whose number differs in `lane_bits`.
#[inline(always)]
fn across_lanes<K, const PAIRS: bool>(
    entries: [Entry; ITEMS],
    lane_bits: usize,
    bits: usize,
) -> [Entry; ITEMS] {
    let is_lower = warp::lane() < warp::lane() ^ lane_bits;
    array::from_fn(
        #[inline(always)]
        |k| {
            let other = array::from_fn(|word| match used::<K, PAIRS>().contains(&word) {
                true => warp::shuffle_xor(entries[k ^ bits][word], lane_bits % LANES),
                false => 0,
            });
            pick(
                is_less::<K, PAIRS>(other, entries[k]) == is_lower,
                other,
                entries[k],
            )
        },
    )
}

/// Sorts the entries of each `group` of lanes, a power of two, so that its first lane has the least.
#[inline(always)]
fn sort_entries<K, const PAIRS: bool>(mut entries: [Entry; ITEMS], group: usize) -> [Entry; ITEMS] {
    let step = within_lane::<K, PAIRS>;
    entries = step(step(step(entries, 1), 3), 1);
    entries = step(step(step(entries, 7), 2), 1);
    let mut half = 1;
    while half < group {
        entries = across_lanes::<K, PAIRS>(entries, 2 * half - 1, ITEMS - 1);
        let mut distance = half / 2;
        while distance > 0 {
            entries = across_lanes::<K, PAIRS>(entries, distance, 0);
            distance /= 2;
        }
        entries = step(step(step(entries, 4), 2), 1);
        half *= 2;
    }
    entries
}

/// Sorts the segments that the lanes of this warp name. None is longer than [`LONGEST`].
///
/// `stage` is the warp's own, and has that many words.
#[inline(always)]
pub(super) fn sort_short<K: Key, V: Pod, const PAIRS: bool>(
    (keys, values): (GlobalSlice<K>, GlobalSlice<V>),
    segment: Range<usize>,
    stage: SharedSlice<'_, u32>,
) {
    let own = (segment.start, segment.len() as u32);
    let longest: u32 = warp::max(own.1);
    let group = longest.div_ceil(ITEMS as u32).next_power_of_two();
    let (lane, mut waiting) = (warp::lane() as u32, warp::ballot(own.1 > 1));
    while waiting != 0 {
        let (first, groups) = (waiting.trailing_zeros(), LANES as u32 >> group.ilog2());
        waiting &= u32::MAX.unbounded_shl(first + groups);
        let source = (first + (lane >> group.ilog2())) as usize;
        let (start, len) = warp::shuffle(own, source);
        let len = if source < LANES { len } else { 0 };
        let keys = keys.slice(start..start + len as usize);

        // Neighbouring lanes move neighbouring elements. Slots past the end sort last.
        let member = lane & (group - 1);
        let index = |k: usize| k as u32 * group + member;
        let entries = array::from_fn(|k| match keys.try_load(index(k) as usize) {
            Some(key) => entry(key, index(k)),
            None => [u32::MAX; 5],
        });
        let entries = sort_entries::<K, PAIRS>(entries, group as usize);

        // The exclusive or keeps both the stores and the loads out of each other's banks.
        let cell = |place: u32| (place ^ (place / LANES as u32)) as usize % LONGEST;
        let mut sorted = [[0; 5]; ITEMS];
        for word in if PAIRS { 0..1 } else { used::<K, false>() } {
            warp::sync();
            let _: [(); ITEMS] = array::from_fn(|k| {
                stage.store(cell(lane * ITEMS as u32 + k as u32), entries[k][word])
            });
            warp::sync();
            for (k, entry) in sorted.iter_mut().enumerate() {
                entry[word] = stage.load(cell((lane - member) * ITEMS as u32 + index(k)));
            }
        }
        if PAIRS {
            let moves = array::from_fn(|k| (sorted[k][0] as usize, index(k) as usize));
            permute(keys, moves);
            permute(values.slice(start..start + len as usize), moves);
        } else {
            let _: [bool; ITEMS] =
                array::from_fn(|k| keys.try_store(index(k) as usize, key_of(sorted[k])));
        }
    }
}

/// Makes those of the warp's moves, from an index to an index, that end within `cells`.
#[inline(always)]
fn permute<T: Pod>(cells: GlobalSlice<T>, moves: [(usize, usize); ITEMS]) {
    let mut items = [T::zeroed(); ITEMS];
    for (k, (from, to)) in moves.into_iter().enumerate() {
        if to < cells.len() {
            items[k] = get(cells, from);
        }
    }
    warp::sync();
    for (k, (_, to)) in moves.into_iter().enumerate() {
        if to < cells.len() {
            put(cells, to, items[k]);
        }
    }
}

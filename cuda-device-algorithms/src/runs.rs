//! Combining each run of neighbours that have equal keys.

use cuda_device::Portable;
use cuda_device::bytemuck::Pod;
use cuda_device::host::{Error, Input, Output, Queue};
use cuda_device::prelude::*;

use crate::arguments::{answer, as_long, can_count, has_room, len, question};
use crate::board::{Board, Posts};
use crate::element::{Index, put};
use crate::look_back::{board_for, look_back, publish};
use crate::select::start_count;
use crate::tile::{Run, Shape, THREADS, Tile, resident_moving, shaped};

/// Stores the first key and the combined values of each run of equal keys, and waits for the count of runs.
///
/// Both outputs must have room for as many runs as there are keys, and the rest of them stays as it is.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let (keys, values) = (device.upload(b"aabaa")?, device.upload(&[1, 2, 3, 4, 5])?);
/// let (mut run_keys, mut totals) = (device.zeros(5)?, device.zeros(5)?);
/// let runs =
///     cuda_device_algorithms::reduce_by_key(&device, &keys, &values, &mut run_keys, &mut totals, |a, b| a + b)?;
/// assert_eq!(run_keys.slice(..runs).download()?, b"aba");
/// assert_eq!(totals.slice(..runs).download()?, [3, 3, 9]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn reduce_by_key<K: Pod + PartialEq, V: Pod>(
    queue: &impl Queue,
    keys: impl Input<K>,
    values: impl Input<V>,
    run_keys: impl Output<K>,
    totals: impl Output<V>,
    operator: impl Fn(V, V) -> V + Portable,
) -> Result<usize, Error> {
    let mut count = question(queue)?;
    reduce_by_key_into(queue, keys, values, run_keys, totals, &mut count, operator)?;
    answer(&count)
}

/// As [`reduce_by_key`], but stores the count in the one element of `count`, and does not wait.
#[track_caller]
pub fn reduce_by_key_into<K: Pod + PartialEq, V: Pod>(
    queue: &impl Queue,
    keys: impl Input<K>,
    values: impl Input<V>,
    run_keys: impl Output<K>,
    totals: impl Output<V>,
    mut count: impl Output<usize>,
    operator: impl Fn(V, V) -> V + Portable,
) -> Result<(), Error> {
    let len = len(&keys);
    as_long(("values", &values), ("keys", len))?;
    has_room(("run_keys", &run_keys), ("keys", len))?;
    has_room(("totals", &totals), ("keys", len))?;
    start_count(queue, &mut count, len)?;
    shaped!(
        Shape::of_runs(&[size_of::<K>(), size_of::<V>()]),
        |ROWS, PIECE| {
            let tiles = Tile::<ROWS, PIECE>::count(len);
            let Board { mut words, stamp } = board_for::<Run<V>>(queue, tiles)?;
            reduce_keyed_tiles::launch::<K, V, _, ROWS, PIECE>(
                queue, tiles, keys, values, run_keys, totals, count, &mut words, stamp, operator,
            )
        }
    )
}

/// A thread has so many short values that it would spill them in a fourth block.
#[kernel(
    block = THREADS,
    min_blocks = if size_of::<V>() < 8 { 3 } else { resident_moving(size_of::<V>()) },
)]
fn reduce_keyed_tiles<K: Pod + PartialEq, V: Pod, O, const ROWS: usize, const PIECE: usize>(
    keys: &[K],
    values: &[V],
    run_keys: GlobalSlice<K>,
    totals: GlobalSlice<V>,
    count: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
    operator: O,
) where
    O: Fn(V, V) -> V + Portable,
{
    let tile = Tile::<ROWS, PIECE>::own(keys.len());
    let (items, values) = (tile.load_ahead(keys), tile.load_ahead(values));
    let posts = Posts::new(words, stamp);
    let heads = tile.heads(keys, &items);
    let ranks = tile.rank(heads);
    let firsts = ranks.arrange::<K, false, 0>(items);
    let (prefixes, earlier) = tile.scan_runs(values, (heads, Some(ranks.count)), posts, operator);
    let ended = prefixes.map(operator, |_, before, through| before.unwrap_or(through));
    let ended = ranks.arrange::<V, false, 1>(ended);
    let runs = earlier + ranks.count as usize;
    firsts.store(0, run_keys.slice(earlier..runs));
    block::sync();
    // The first head of all ends no run.
    ended.store(
        (earlier == 0).into(),
        totals.slice(earlier.saturating_sub(1)..runs - 1),
    );
    if tile.reports() {
        put(totals, runs - 1, prefixes.total);
        count.store(0, runs);
    }
}

/// Stores the first element and the length of each run of equal elements, and waits for the count of runs.
///
/// Both outputs must have room for as many runs as there are elements, and the rest of them stays as it is.
///
/// ```
/// # let device = cuda_device::host::Device::simulator();
/// let input = device.upload(b"aaabcc")?;
/// let (mut firsts, mut lengths) = (device.zeros(6)?, device.zeros::<u32>(6)?);
/// let runs = cuda_device_algorithms::run_length_encode(&device, &input, &mut firsts, &mut lengths)?;
/// assert_eq!(firsts.slice(..runs).download()?, b"abc");
/// assert_eq!(lengths.slice(..runs).download()?, [3, 1, 2]);
/// # Ok::<(), cuda_device::host::Error>(())
/// ```
#[track_caller]
pub fn run_length_encode<T: Pod + PartialEq, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    firsts: impl Output<T>,
    lengths: impl Output<I>,
) -> Result<usize, Error> {
    let mut count = question(queue)?;
    run_length_encode_into(queue, input, firsts, lengths, &mut count)?;
    answer(&count)
}

/// As [`run_length_encode`], but stores the count in the one element of `count`, and does not wait.
#[track_caller]
pub fn run_length_encode_into<T: Pod + PartialEq, I: Index>(
    queue: &impl Queue,
    input: impl Input<T>,
    firsts: impl Output<T>,
    lengths: impl Output<I>,
    mut count: impl Output<usize>,
) -> Result<(), Error> {
    let len = len(&input);
    has_room(("firsts", &firsts), ("input", len))?;
    has_room(("lengths", &lengths), ("input", len))?;
    can_count::<I>("lengths", len)?;
    start_count(queue, &mut count, len)?;
    // An eighth row of four bytes an element would leave no shared memory for the heads' places.
    shaped!(
        if size_of::<T>() == 4 {
            Shape { rows: 7, piece: 4 }
        } else {
            Shape::of(&[size_of::<T>()])
        },
        |ROWS, PIECE| {
            let tiles = Tile::<ROWS, PIECE>::count(len);
            let Board { mut words, stamp } = board_for::<[usize; 2]>(queue, tiles)?;
            encode_tiles::launch::<T, I, ROWS, PIECE>(
                queue, tiles, input, firsts, lengths, count, &mut words, stamp,
            )
        }
    )
}

/// A run's length is the distance between two heads, so nothing is scanned but their count.
#[kernel(block = THREADS, min_blocks = resident_moving(size_of::<T>()))]
fn encode_tiles<T: Pod + PartialEq, I: Index, const ROWS: usize, const PIECE: usize>(
    input: &[T],
    firsts: GlobalSlice<T>,
    lengths: GlobalSlice<I>,
    count: GlobalSlice<usize>,
    words: GlobalSlice<u64>,
    stamp: u16,
) {
    let tile = Tile::<ROWS, PIECE>::own(input.len());
    let items = tile.load_ahead(input);
    let ranks = tile.rank(tile.heads(input, &items));
    let (own, arranged) = (ranks.count as usize, ranks.arrange::<T, false, 0>(items));
    let places = shared!(places: SharedArray<[[u16; PIECE]; ROWS], THREADS, 16>).view::<u16>();
    let cell = |rank: usize| Tile::<ROWS, PIECE>::confine(rank as u32);
    ranks
        .for_each::<false>(|slot, rank| places.store(cell(rank as usize), tile.place(slot) as u16));
    block::sync();

    // The count of heads, and where the last one is.
    let head = |rank: usize| tile.start() + usize::from(places.load(cell(rank)));
    let total = [own, own.checked_sub(1).map_or(0, head)];
    let join = |a: [usize; 2], b: [usize; 2]| [a[0] + b[0], a[1].max(b[1])];
    let posts = Posts::new(words, stamp);
    publish(posts, total, join);
    let [earlier, previous] = look_back(posts, join).unwrap_or_default();
    arranged.store(0, firsts.slice(earlier..earlier + own));
    // Each head ends a run, but for the first of all.
    let mut rank = thread::rank() + usize::from(earlier == 0);
    while rank < own {
        let start = rank.checked_sub(1).map_or(previous, head);
        put(lengths, earlier + rank - 1, I::wrapping(head(rank) - start));
        rank += THREADS;
    }
    if tile.reports() {
        let [runs, last] = join([earlier, previous], total);
        put(lengths, runs - 1, I::wrapping(input.len() - last));
        count.store(0, runs);
    }
}

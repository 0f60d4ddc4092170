//! Reductions and scans of a block. Each runs twice in a row, so that its scratch is reused.

use cuda_device::prelude::*;
use cuda_device::warp::Number;

use crate::compose;

#[inline(always)]
fn number_results<T: Number>(input: &[T], out: GlobalSlice<[T; 8]>) {
    for index in (thread::rank()..input.len()).step_by(block::threads()) {
        let value = input[index];
        let (inclusive, total) = block::inclusive_sum(value);
        let (exclusive, total_again) = block::exclusive_sum(value);
        let middle = block::broadcast(value, block::threads() / 2);
        let first = block::sum_to_first(value);
        let (sum, min, max) = (block::sum(value), block::min(value), block::max(value));
        let sum = first.unwrap_or(sum);
        out.store(
            index,
            [
                sum,
                min,
                max,
                middle,
                inclusive,
                total,
                exclusive,
                total_again,
            ],
        );
    }
}

#[kernel(instances(<u8>, <i32>, <u64>, <f32>))]
pub fn numbers<T: Number>(input: &[T], out: GlobalSlice<[T; 8]>) {
    number_results(input, out);
}

#[kernel(block = THREADS, arch = "sm_80", instances(<1>, <33>, <256>, <320>, <1024>))]
pub fn numbers_in_fixed_block<const THREADS: usize>(input: &[i32], out: GlobalSlice<[i32; 8]>) {
    number_results(input, out);
}

#[kernel]
pub fn maps(input: &[[u32; 2]], initial: [u32; 2], out: GlobalSlice<[[u32; 2]; 5]>) {
    for index in (thread::rank()..input.len()).step_by(block::threads()) {
        let map = input[index];
        let (inclusive, total) = block::inclusive_scan(map, compose);
        let (exclusive, total_again) = block::exclusive_scan(map, initial, compose);
        out.store(
            index,
            [
                block::reduce_to_first(map, compose).unwrap_or(block::reduce(map, compose)),
                inclusive,
                total,
                exclusive,
                total_again,
            ],
        );
    }
}

#[kernel(instances(<1>, <3>, <8>))]
pub fn item_scans<const N: usize>(
    input: &[[[u32; 2]; N]],
    initial: [u32; 2],
    maps: GlobalSlice<[[[u32; 2]; N]; 2]>,
    sums: GlobalSlice<[[u32; N]; 2]>,
    totals: GlobalSlice<[[u32; 2]; 3]>,
) {
    let t = thread::rank();
    let inclusive = block::inclusive_scan_items(input[t], compose);
    let exclusive = block::exclusive_scan_items(input[t], initial, compose);
    maps.store(t, [inclusive.0, exclusive.0]);
    let words = input[t].map(|[_, word]| word);
    let (through, before) = (
        block::inclusive_sum_items(words),
        block::exclusive_sum_items(words),
    );
    sums.store(t, [through.0, before.0]);
    totals.store(t, [inclusive.1, exclusive.1, [through.1, before.1]]);
}

/// Threads from `stay` on return first.
#[kernel]
pub fn barriers(stay: usize, out: GlobalSlice<[usize; 5]>) {
    let t = thread::rank();
    if t < stay {
        let results = [
            block::sync_count(t.is_multiple_of(3)),
            block::sync_and(t < stay).into(),
            block::sync_and(t + 1 < stay).into(),
            block::sync_or(t + 1 == stay).into(),
            block::sync_or(t >= stay).into(),
        ];
        out.store(t, results);
    }
}

#[kernel(block = 40)]
pub fn broadcast_from(from: usize, out: GlobalSlice<u8>) {
    out.store(
        thread::rank(),
        block::broadcast(thread::rank() == 39, from).into(),
    );
}

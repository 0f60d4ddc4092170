//! Kernels that spend their time in one collective. Each has a twin on CUB in `bench/peers/block_*.cu`.
//!
//! A block of `THREADS` takes `N` items a thread. The quick collectives run [`ROUNDS`] times, each on the
//! result of the last, so that memory does not set the time.
#![no_std]

use core::array;

use cuda_device::block::{Exchange, Key, Order, RadixSort};
use cuda_device::bytemuck::Pod;
use cuda_device::prelude::*;
use cuda_device::warp::Number;

/// The `rounds` that the benchmark passes. It is prime, so that no exchange ends where it began.
pub const ROUNDS: u32 = 31;

/// A number that can take in a collective's result with one instruction.
pub trait Mix: Number {
    /// Floats take in so little that they stay near their first values.
    fn mix(self, result: Self) -> Self;
}

macro_rules! mixes {
    (|$own:ident, $result:ident| $mixed:expr; $($number:ty),*) => {$(
        impl Mix for $number {
            fn mix(self, $result: Self) -> Self {
                let $own = self;
                $mixed
            }
        }
    )*};
}

mixes!(|own, result| own.wrapping_add(result); u32, u64);
mixes!(|own, result| result.mul_add(-1.0 / 8192.0, own); f32, f64);

fn place<const N: usize>(k: usize) -> usize {
    (block::idx().x * N + k) * block::threads() + thread::rank()
}

/// Loads this thread's items, takes them through `step` in each round, and stores them.
fn repeat<T: Pod, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
    step: impl Fn([T; N]) -> [T; N],
) {
    let mut items = array::from_fn(|k| input[place::<N>(k)]);
    for _ in 0..rounds {
        items = step(items);
    }
    for (k, item) in items.into_iter().enumerate() {
        out.store(place::<N>(k), item);
    }
}

/// A sum that every thread uses.
#[kernel(block = THREADS, arch = "sm_80", instances(
    <u32, 256, 1>, <f32, 128, 1>, <f32, 256, 1>, <f32, 1024, 1>, <f64, 256, 1>, <u64, 512, 1>
))]
pub fn sum<T: Mix, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    repeat(input, rounds, out, |[own]| [own.mix(block::sum(own))]);
}

/// A sum that only the first thread uses.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 1024, 1>, <f32, 256, 1>, <f32, 1024, 1>))]
pub fn sum_to_first<T: Mix, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    repeat(input, rounds, out, |[own]| {
        [own.mix(block::sum_to_first(own).unwrap_or(own))]
    });
}

/// The greatest value's thread negates it.
#[kernel(block = THREADS, arch = "sm_80", instances(<f32, 256, 1>))]
pub fn arg_max<
    T: Pod + PartialOrd + core::ops::Neg<Output = T>,
    const THREADS: usize,
    const N: usize,
>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    repeat(input, rounds, out, |[own]| {
        let t = thread::rank() as u32;
        let (_, first) = block::reduce((own, t), |a, b| if b.0 > a.0 { b } else { a });
        [if first == t { -own } else { own }]
    });
}

/// An exclusive sum.
#[kernel(block = THREADS, arch = "sm_80", instances(
    <u32, 256, 1>, <u32, 128, 8>, <u32, 1024, 4>, <f32, 256, 4>, <f64, 512, 2>, <u64, 256, 4>
))]
pub fn scan<T: Mix, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    repeat::<T, N>(input, rounds, out, |items| {
        let (sums, _) = block::exclusive_sum_items(items);
        array::from_fn(|k| items[k].mix(sums[k]))
    });
}

/// An inclusive scan with an operator of the caller's.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 256, 4>))]
pub fn scan_max<T: Mix + Ord, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    repeat::<T, N>(input, rounds, out, |items| {
        let (greatest, _) = block::inclusive_scan_items(items, T::max);
        array::from_fn(|k| items[k].mix(greatest[k]))
    });
}

/// From the blocked arrangement to the striped one.
#[kernel(block = THREADS, arch = "sm_80", instances(
    <u32, 128, 4>, <u32, 256, 7>, <u32, 256, 16>, <u64, 256, 4>, <u8, 256, 16>
))]
pub fn to_striped<T: Pod, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    let exchange = shared!(Exchange<T, THREADS, N>);
    repeat(input, rounds, out, |items| {
        exchange.blocked_to_striped(items)
    });
}

/// From the striped arrangement to the blocked one.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 256, 8>, <u16, 128, 8>))]
pub fn to_blocked<T: Pod, const THREADS: usize, const N: usize>(
    input: &[T],
    rounds: u32,
    out: GlobalSlice<T>,
) {
    let exchange = shared!(Exchange<T, THREADS, N>);
    repeat(input, rounds, out, |items| {
        exchange.striped_to_blocked(items)
    });
}

/// Copies tiles in the blocked arrangement. The last is ragged.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 256, 4>, <u32, 128, 3>, <u64, 256, 4>, <u8, 256, 16>))]
pub fn copy_blocked<T: Pod, const THREADS: usize, const N: usize>(
    input: &[T],
    out: GlobalSlice<T>,
) {
    let start = block::idx().x * THREADS * N;
    let items: [T; N] = block::load_blocked(input.cells().slice(start..), T::zeroed());
    block::store_blocked(out.slice(start..), items);
}

/// The same in the striped arrangement.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 256, 8>, <u64, 128, 4>, <u16, 256, 16>))]
pub fn copy_striped<T: Pod, const THREADS: usize, const N: usize>(
    input: &[T],
    out: GlobalSlice<T>,
) {
    let start = block::idx().x * THREADS * N;
    let items: [T; N] = block::load_striped(input.cells().slice(start..), T::zeroed());
    block::store_striped(out.slice(start..), items);
}

/// The same through a view of 16 bytes. The length is a multiple of four.
#[kernel(block = THREADS, arch = "sm_80", instances(<f32, 256, 16>))]
pub fn copy_view<T: Pod, const THREADS: usize, const N: usize>(input: &[T], out: GlobalSlice<T>) {
    let start = block::idx().x * THREADS * N;
    let input = input.cells().slice(start..).view::<[T; 4]>();
    let quads: [_; 4] = block::load_striped(input, [T::zeroed(); 4]);
    block::store_striped(out.slice(start..).view(), quads);
}

/// Sorts each tile.
#[kernel(block = THREADS, arch = "sm_80", instances(
    <u32, 128, 4>, <u32, 256, 8>, <u32, 256, 16>, <f32, 512, 8>, <u64, 128, 8>, <u16, 256, 8>
))]
pub fn sort<T: Key, const THREADS: usize, const N: usize>(input: &[T], out: GlobalSlice<T>) {
    let sort = shared!(RadixSort<T, THREADS, N>);
    repeat(input, 1, out, |keys| sort.sort(keys, Order::ASCENDING));
}

/// Gives the order that sorts each tile.
#[kernel(block = THREADS, arch = "sm_80", instances(<u32, 256, 8>))]
pub fn sort_pairs<T: Key + From<u32>, const THREADS: usize, const N: usize>(
    input: &[T],
    out: GlobalSlice<T>,
) {
    let sort = shared!(RadixSort<T, THREADS, N, u32>);
    repeat(input, 1, out, |keys| {
        let places = array::from_fn(|k| (thread::rank() * N + k) as u32);
        sort.sort_pairs(keys, places, Order::ASCENDING)
            .1
            .map(T::from)
    });
}

//! Each body is generic over the team, and has a kernel for a warp and one for a warpgroup.

use cuda_device::mma::{Input, e4m3, e5m2, tf32};
use cuda_device::prelude::*;
use cuda_device::shared::{Layout, SharedStages};
use cuda_device::tile::{self, Columns, Fragment, Outbox, Rows, Sums, Team, View, Warp, Warpgroup};
use cuda_device::tma::{Eviction, TmaSource, TmaTarget};

use crate::products::publish;

pub type Slab<const ROWS: usize> = SharedTile<bf16, ROWS, 64, Swizzle<3, 3, 3>>;

/// Stores the sums as the `index`th matrix of their shape.
fn emit<G: Team, const N: usize>(sums: Sums<G, N>, out: GlobalSlice<f32>, index: usize) {
    sums.for_each(|row, col, sum| out.store((index * G::ROWS + row) * N + col, sum));
}

/// Products of parts of a square of 128, over 32 terms: in the four transpositions, and from two fragments.
fn transpositions<G: Team, const M: usize>(square: &[bf16], out: GlobalSlice<f32>) {
    let slabs = cuda_device::shared!(SharedStages<Slab<128>, 2>);
    let matrix = square.cells().matrix(128, 128);
    for index in 0..2 {
        (slabs.stage(index)).block_copy_from_masked(matrix, 0, 64 * index, bf16::ZERO);
    }
    publish();
    let (a, a_t) = (
        slabs.part::<M, 32>(8, 64),
        slabs.part::<32, M>(8, 64).transposed(),
    );
    let (b, b_t) = (
        slabs.part::<32, 72>(16, 0),
        slabs.part::<72, 32>(16, 0).transposed(),
    );
    emit(Sums::<G, 72>::product(a, b), out, 0);
    emit(Sums::<G, 72>::product(a, b_t), out, 1);
    emit(Sums::<G, 72>::product(a_t, b), out, 2);
    emit(Sums::<G, 72>::product(a_t, b_t), out, 3);
    let mut sums = Sums::<G, 72>::ZERO;
    let computed = Fragment::<G, _, 32>::from_fn(|row, col| matrix.load(8 + row, 64 + col));
    let loaded = Fragment::<G, _, 32>::load(a_t);
    let ahead = sums.add_product_behind((&computed, b), (&loaded, b_t), |it: Sums<G, 72>| it);
    emit(ahead, out, 4);
    emit(sums, out, 5);
}

/// The sums `matrix`, changed in each way, and then the reductions of its rows and of each warp's columns.
fn arithmetic<G: Team>(matrix: &[f32], out: GlobalSlice<f32>, lines: GlobalSlice<f32>) {
    let sums = Sums::<G, 32>::from_fn(|row, col| matrix[32 * row + col]);
    let (rows, columns) = (
        Rows::from_fn(|row| row as f32),
        Columns::from_fn(|col| 2.0 * col as f32).map(|it| it / 2.0),
    );
    emit(sums.mask(-1.0, |row, col| col <= row), out, 0);
    emit(
        sums.zip(sums.map(|x| x * x), |x, square| square - x),
        out,
        1,
    );
    emit(
        sums.zip_rows(rows, |x, row| x * row)
            .zip_columns(columns, |x, col| x + col),
        out,
        2,
    );
    let tile = cuda_device::shared!(SharedTile<f16, 72, 40, Padded<8>>);
    let part = tile.part::<64, 32>(8, 8);
    let top = 16 * Warp::rank();
    sums.of_warp().round().store(part.part::<16, 32>(top, 0));
    warp::sync();
    emit(
        Sums::<G, 32>::from_fn(|row, col| tile.load(8 + row, 8 + col).to_f32()),
        out,
        3,
    );
    let loaded = Fragment::<Warp, _, 32>::load(part.part::<16, 32>(top, 0));
    loaded.for_each(|row, col, x| out.store((4 * G::ROWS + top + row) * 32 + col, x.to_f32()));
    sums.reduce_rows(f32::max)
        .for_each(|row, most| lines.store(row, most));
    let totals = sums.of_warp().reduce_columns(|a, b| a + b);
    totals.for_each(|col, total| lines.store(G::ROWS + 2 * top + col, total));
}

/// Three times the first `M` rows of a matrix of 64 by `K`, times the transpose of its last 24.
fn format<G: Team, const M: usize, T: Input, const K: usize, L: Layout>(
    matrix: &[T],
    out: GlobalSlice<T::Sum>,
) {
    let tile = cuda_device::shared!(SharedTile<T, 64, K, L>);
    tile.block_copy_from_masked(matrix.cells().matrix(64, K), 0, 0, T::zeroed());
    if G::THREADS > 32 {
        cuda_device::tma::fence();
    }
    block::sync();
    let (a, b) = (
        tile.part::<M, K>(0, 0),
        tile.part::<24, K>(40, 0).transposed(),
    );
    let mut sums = Sums::<G, 24, _>::product(a, b);
    let mut fragment = Fragment::<G, T, K>::load(a);
    for _ in 0..2 {
        sums.add_product(&fragment, b);
        fragment = Fragment::from_fn(|row, col| matrix[row * K + col]);
    }
    sums.for_each(|row, col, sum| out.store(24 * row + col, sum));
}

macro_rules! kernels {
    ($module:ident, $team:ty, $rows:literal, $arch:literal, $fp8_arch:literal) => {
        pub mod $module {
            use super::*;

            #[kernel(block = 2 * $rows, arch = $fp8_arch)]
            pub fn transpositions(square: &[bf16], out: GlobalSlice<f32>) {
                super::transpositions::<$team, $rows>(square, out);
            }

            #[kernel(block = 2 * $rows, arch = $arch)]
            pub fn arithmetic(matrix: &[f32], out: GlobalSlice<f32>, lines: GlobalSlice<f32>) {
                super::arithmetic::<$team>(matrix, out, lines);
            }

            #[kernel(block = 2 * $rows, arch = $arch)]
            pub fn words(matrix: &[tf32], out: GlobalSlice<f32>) {
                format::<$team, $rows, _, 16, Swizzle<2, 2, 3>>(matrix, out);
            }

            #[kernel(block = 2 * $rows, arch = $arch, instances(<i8>, <u8>))]
            pub fn integers<T: Input<Sum = i32>>(matrix: &[T], out: GlobalSlice<i32>) {
                format::<$team, $rows, _, 64, Swizzle<2, 4, 3>>(matrix, out);
            }

            #[kernel(block = 2 * $rows, arch = $fp8_arch, instances(<e4m3>, <e5m2>))]
            pub fn bytes<T: Input<Sum = f32>>(matrix: &[T], out: GlobalSlice<f32>) {
                format::<$team, $rows, _, 64, Swizzle<2, 4, 3>>(matrix, out);
            }
        }
    };
}

kernels!(of_warp, Warp, 16, "sm_80", "sm_90");
kernels!(of_warpgroup, Warpgroup, 64, "sm_90a", "sm_90a");

/// For each width, the sum of each row of ones times the transpose of a matrix of 256 by 16, with each column
/// weighted by its number.
#[kernel(block = 128, arch = "sm_90a")]
pub fn every_width(matrix: &[f16], out: GlobalSlice<f32>) {
    static TILE: SharedTile<f16, 256, 16, Swizzle<1, 3, 3>> = SharedTile::UNINIT;
    TILE.block_copy_from_masked(matrix.cells().matrix(256, 16), 0, 0, f16::ZERO);
    publish();
    let ones = Fragment::<Warpgroup, f16, 16>::from_words(|_, _| 0x3c00_3c00);
    macro_rules! widths {
        ($($n:literal)*) => {$(
            let sums = Sums::<_, $n>::product(&ones, TILE.part::<$n, 16>(0, 0).transposed());
            let totals = sums.map_at(|_, col, x| x * col as f32).reduce_rows(|a, b| a + b);
            totals.for_each(|row, total| _ = out.try_store(($n / 8 - 1) * 64 + row, total));
        )*};
    }
    widths!(8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 152 160 168 176 184 192 200 208 216 224 232 240 248 256);
}

/// Each condition here keeps a warp together. Each warp counts its products in the tile's first element.
#[kernel(block = 96, arch = "sm_80")]
pub fn uniform_branches(counts: &[u32], more: u32, cells: GlobalSlice<u32>, out: GlobalSlice<f32>) {
    static TILE: SharedTile<f16, 16, 16> = SharedTile::UNINIT;
    TILE.block_fill(f16::from_f32(0.25));
    block::sync();
    let mut sums = Sums::<Warp, 16>::ZERO;
    for _ in 0..counts[warp::rank()] + more {
        sums.add_product(&TILE, &TILE);
        if warp::lane() == 3 {
            cells.atomic(1).fetch_add(1);
        }
    }
    if thread::rank() >= 64 {
        sums.add_product(&TILE, &TILE);
    }
    for _ in 0..Warp::agree(cells.load(0)) {
        sums.add_product(&TILE, &TILE);
    }
    sums.for_each(|row, col, sum| {
        if row + col == 0 {
            out.store(warp::rank(), sum);
        }
    });
}

/// Two rings of one type, which four warps read. Each sets its 16 rows of `out` to those of `a` times the
/// transpose of `b`, which have `2 * 64 * steps` columns.
#[kernel(block = 256, min_blocks = 1, arch = "sm_90a")]
pub fn rings(
    a: TmaSource<Slab<64>>,
    b: TmaSource<Slab<64>>,
    out: TmaTarget<Slab<16>>,
    steps: usize,
) {
    let (mut send_a, mut lefts) = tile::ring!(shared!(SharedStages<Slab<64>, 1>), 1, 4).split();
    let (mut send_b, mut rights) = tile::ring!(shared!(SharedStages<Slab<64>, 1>), 1, 4).split();
    let outbox = shared!(Outbox<Slab<16>, 4>);
    let (a, b) = (a.evict(Eviction::First), b.evict(Eviction::Last));
    let producer = || {
        for k in (0..2 * steps).map(|step| 64 * step as i32) {
            send_a.send(|slab, loads| loads.tile(a, [0, k], slab));
            send_b.send(|slab, loads| loads.tile(b, [0, k], slab));
        }
    };
    tile::roles(producer, |_| {
        let (mut sums, top) = (Sums::<Warp, 64>::ZERO, 16 * (Warp::rank() % 4));
        for _ in 0..steps {
            sums.add_product(
                lefts.receive().part::<16, 64>(top, 0),
                rights.receive().transposed(),
            );
            let left = Fragment::<Warp, _, 64>::load(lefts.receive().part::<16, 64>(top, 0));
            sums.add_product(&left, rights.receive().transposed());
        }
        (sums.round()).send(out.evict(Eviction::First), [top as i32, 0], outbox);
    });
}

/// Adds the square of `x` to sums that lie in local memory, once in each way.
#[kernel(block = 128, arch = "sm_90a")]
pub fn indexed_sums(x: TmaSource<Slab<64>>, steps: usize, which: usize, out: GlobalSlice<f32>) {
    let (mut sender, mut receiver) = tile::ring!(shared!(SharedStages<Slab<64>, 2>), 2, 4).split();
    if thread::rank() == 0 {
        (0..2).for_each(|_| sender.send(|slab, loads| loads.tile(x, [0, 0], slab)));
    }
    let mut all = [Sums::<Warpgroup, 8>::ZERO; 3];
    let sums = core::hint::black_box(&mut all[which]);
    sums.add_stages(&mut receiver, steps, |it| (it, it.part::<64, 8>(0, 0)));
    let stage = receiver.receive();
    let factors = (&*stage, (&*stage).part::<64, 8>(0, 0));
    sums.add_product(factors.0, factors.1);
    sums.add_product_behind(factors, factors, |_: Sums<Warpgroup, 8>| ());
    emit(all[which], out, 0);
}

#[kernel(block = 64, arch = "sm_89")]
pub fn narrow(values: &[f32], mut out: DisjointSlice<[u8; 4]>) {
    if let Some(slot) = out.get_mut() {
        let value = values[thread::global_rank()];
        let [a, b] = e4m3::from_f32_pair([value, -value]).map(e4m3::to_bits);
        let [c, d] = e5m2::from_f32_pair([value, -value]).map(e5m2::to_bits);
        *slot = [a, b, c, d];
    }
}

/// Two consumers, whose sums start from zero outside any loop. Each sets 64 rows to `x` times its transpose.
#[kernel(block = 384, min_blocks = 1, arch = "sm_90a")]
pub fn two_consumers(x: TmaSource<Slab<64>>, steps: usize, out: GlobalSlice<f32>) {
    let (mut sender, mut receiver) = tile::ring!(shared!(SharedStages<Slab<64>, 2>), 2, 8).split();
    let producer = || {
        for step in 0..steps {
            sender.send(|slab, loads| loads.tile(x, [0, 64 * step as i32], slab));
        }
    };
    tile::roles(producer, |group| {
        let mut sums = Sums::<Warpgroup, 64>::ZERO;
        sums.add_stages(&mut receiver, steps, |slab| (slab, slab.transposed()));
        emit(sums, out, group);
    });
}

/// 32 columns of a matrix of 192 rows.
pub type Tall = SharedTile<bf16, 192, 32, Swizzle<2, 3, 3>>;

/// Sets `out` to the first 64 rows of `x` times the transpose of its first `N * TOTALS`. A term counts
/// `1 + step + col / 8` times, where `col` is the column of `out`.
#[inline(always)]
fn fold<G: Team, const M: usize, const N: usize, const TOTALS: usize>(
    x: TmaSource<Tall>,
    steps: usize,
    out: GlobalSlice<f32>,
) {
    let ring = tile::ring!(cuda_device::shared!(SharedStages<Tall, 2>), 2, 4);
    let (mut sender, mut receiver) = ring.split();
    let producer = || {
        for step in 0..steps {
            sender.send(|slab, loads| loads.tile(x, [0, 32 * step as i32], slab));
        }
    };
    tile::roles(producer, |_| {
        let (mut totals, top) = ([Sums::<G, N>::ZERO; TOTALS], M * G::rank() % 64);
        Sums::fold_stages(
            &mut totals,
            &mut receiver,
            steps,
            |slab, index| {
                let cols = slab.part::<N, 32>(N * index, 0);
                (slab.part::<M, 32>(top, 0), cols.transposed())
            },
            |step| 1 + step,
            |index, total, product, weight| {
                let scale = |col| (weight + (N * index + col) / 8) as f32;
                total.add_scaled(product, |col| Rows::splat(scale(col)));
            },
        );
        for (index, total) in totals.iter().enumerate() {
            let at = |row, col| ((top + row) * TOTALS + index) * N + col;
            total.for_each(|row, col, sum| out.store(at(row, col), sum));
        }
    });
}

/// `fold` by a warpgroup.
#[kernel(block = 256, min_blocks = 1, arch = "sm_90a", instances(<96, 1>, <48, 2>, <192, 1>, <96, 2>))]
pub fn warpgroup_folds<const N: usize, const TOTALS: usize>(
    x: TmaSource<Tall>,
    steps: usize,
    out: GlobalSlice<f32>,
) {
    fold::<Warpgroup, 64, N, TOTALS>(x, steps, out);
}

/// `fold` by four warps.
#[kernel(block = 256, min_blocks = 1, arch = "sm_90a", instances(<96, 1>, <96, 2>))]
pub fn warps_fold<const N: usize, const TOTALS: usize>(
    x: TmaSource<Tall>,
    steps: usize,
    out: GlobalSlice<f32>,
) {
    fold::<Warp, 16, N, TOTALS>(x, steps, out);
}

/// Sets `out` to `x` times its transpose, with -1 past the column `row - 3`. Meanwhile it sends the columns'
/// numbers to `numbers`, in two parts.
#[kernel(block = 256, min_blocks = 1, arch = "sm_90a")]
pub fn hidden_stores(
    x: TmaSource<Slab<64>>,
    steps: usize,
    numbers: TmaTarget<Slab<16>>,
    out: GlobalSlice<[f32; 2]>,
) {
    let (mut sender, mut receiver) = tile::ring!(shared!(SharedStages<Slab<64>, 2>), 2, 4).split();
    let outbox = shared!(Outbox<Slab<16>, 4>);
    let producer = || {
        for step in 0..steps {
            sender.send(|slab, loads| loads.tile(x, [0, 64 * step as i32], slab));
        }
    };
    tile::roles(producer, |_| {
        let held = Sums::<Warpgroup, 128>::from_fn(|_, col| col as f32).round();
        let work = (3, |part| held.send_part(part, numbers, [0, 0], outbox));
        let sums = Sums::<Warpgroup, 64>::from_stages(
            &mut receiver,
            steps,
            |it| (it, it.transposed()),
            work,
        );
        let sums = sums.mask(-1.0, |row, col| col + 3 <= row);
        sums.for_each_pair(|row, col, pair| out.store(32 * row + col / 2, pair));
    });
}

/// Each block of a pair loads half of every slab of `x` for both, and sets its 64 rows of `out` to `x` times its
/// transpose. The second sends `missing` slabs too few.
#[kernel(block = 256, cluster = 2, min_blocks = 1, arch = "sm_90a")]
pub fn pair(x: TmaSource<Slab<32>>, steps: usize, missing: usize, out: GlobalSlice<f32>) {
    let ring = tile::ring!(shared!(SharedStages<Slab<64>, 2>), 2, 8);
    let ((mut sender, mut receiver), rank) = (ring.paired().split(), cluster::block_rank());
    let producer = || {
        for step in 0..steps - rank * missing {
            let at = [32 * rank as i32, 64 * step as i32];
            sender.send(|slab, loads| loads.multicast(x, at, slab.band(rank)));
        }
    };
    tile::roles(producer, |_| {
        let mut sums = Sums::<Warpgroup, 64>::ZERO;
        for _ in missing..steps {
            let slab = receiver.receive();
            let product = Sums::product(&*slab, (&*slab).transposed());
            sums.add_scaled(product, |_| Rows::splat(1.0));
        }
        emit(sums, out, rank);
    });
}

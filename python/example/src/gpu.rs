// The kernels of RMSNorm: `y = x * scale * weight` for each row, where `scale = 1 / sqrt(mean(x²) + eps)`.
//
// A team of warps takes a row, as packs of `N` elements that move in one access. It reads the row once for
// its sums, and again, now from the cache, for the result. Holding it in registers instead makes them spill.

use core::array;
use core::ops::Range;

use cuda_device::bytemuck::{Pod, Zeroable};
use cuda_device::math::{Float, rsqrt};
use cuda_device::prelude::*;
use cuda_device::warp::Number;

/// The packs that a thread loads at once, so that their waits for memory overlap.
const BATCH: usize = 4;
const THREADS: usize = 512;
/// The block of `sum_columns`.
pub const COLUMNS: usize = 32;
const GROUPS: usize = 16;

/// An element, and the type in which it is computed with.
pub trait Real: Pod {
    type Wide: Float + Number;
    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
}

macro_rules! real {
    ($($type:ty: $wide:ty, $narrow:path;)+) => {$(
        impl Real for $type {
            type Wide = $wide;
            fn widen(self) -> $wide {
                self.into()
            }
            fn narrow(wide: $wide) -> Self {
                $narrow(wide)
            }
        }
    )+};
}

real! {
    f16: f32, f16::from_f32;
    bf16: f32, bf16::from_f32;
    f32: f32, f32::from;
    f64: f64, f64::from;
}

/// The threads that share a row of `packs`.
fn team_size(packs: usize) -> usize {
    packs.div_ceil(BATCH).clamp(32, THREADS).next_power_of_two()
}

/// The blocks that have `teams` teams for rows of `packs`.
pub fn blocks(teams: usize, packs: usize) -> usize {
    teams.div_ceil(THREADS / team_size(packs))
}

/// This thread's place in its team, which is number `index` of the grid.
#[derive(Clone, Copy)]
struct Team {
    packs: usize,
    size: usize,
    index: usize,
    member: usize,
}

impl Team {
    fn new(packs: usize) -> Self {
        let size = team_size(packs);
        Self {
            packs,
            size,
            index: thread::global_rank() >> size.trailing_zeros(),
            member: thread::rank() & (size - 1),
        }
    }

    /// The packs of row `index`, of those before `end`. A team with no row still comes to the barriers.
    fn row(self, index: usize, end: usize) -> Range<usize> {
        (index * self.packs).min(end)..((index + 1) * self.packs).min(end)
    }

    /// Where this thread's first packs lie in a row, which may end before them.
    fn first(self) -> [usize; BATCH] {
        array::from_fn(|k| self.member + k * self.size)
    }

    /// Calls `visit` with where each of its packs lies in a row of `len`, and with those past the end that
    /// fill the last batch. Only a team of the whole block has a second batch.
    fn visit(self, len: usize, mut visit: impl FnMut(usize)) {
        for start in (0..len).step_by(BATCH * THREADS) {
            self.first().into_iter().for_each(|i| visit(start + i));
        }
    }

    /// The sums of `terms(i)` over the packs of the team's row of `len`. The whole team must call it.
    fn sums<F: Float + Number, const K: usize>(
        self,
        len: usize,
        terms: impl Fn(usize) -> [F; K],
    ) -> [F; K] {
        let mut own = [F::zeroed(); K];
        self.visit(len, |i| {
            // A branch around the loads would make each wait for the one before.
            let terms = terms(i.min(len - 1));
            own = array::from_fn(|k| own[k] + if i < len { terms[k] } else { F::zeroed() });
        });
        let shares = cuda_device::shared!(SharedArray<[F; K], { THREADS / 32 }>);
        let (share, warps) = (own.map(warp::sum), self.size / 32);
        if warps == 1 {
            return share;
        }
        // With a barrier each, one team loads while another stores.
        let team = block::NamedBarrier::new(1 + self.index % (THREADS / 64), self.size);
        team.sync();
        if warp::lane() == 0 {
            shares.store(warp::rank(), share);
        }
        team.sync();
        let mut share = [F::zeroed(); K];
        if warp::lane() < warps {
            share = shares.load((warp::rank() & !(warps - 1)) + warp::lane());
        }
        share.map(warp::sum)
    }
}

/// One element's part in the mean of a row.
fn share_of<F: Float>(width: usize) -> F {
    F::from(1.0) / F::from(width as f32)
}

fn dot<F: Float, const N: usize>(a: [F; N], b: [F; N]) -> F {
    (1..N).fold(a[0] * b[0], |sum, i| sum + a[i] * b[i])
}

#[kernel(
    block = THREADS,
    min_blocks = 2,
    arch = "sm_80",
    fma,
    instances(<f16, 8>, <bf16, 8>, <f32, 4>, <f16, 1>, <bf16, 1>, <f32, 1>, <f64, 1>)
)]
pub fn forward<T: Real, const N: usize>(x: &[T], weight: &[T], y: GlobalSlice<T>, eps: f32) {
    let share = share_of::<T::Wide>(weight.len());
    let [x, weight] = [x, weight].map(|it| it.cells().view::<[T; N]>());
    let team = Team::new(weight.len());
    let row = team.row(team.index, x.len());
    let (x, y) = (
        x.slice_aligned(row.clone()),
        y.view::<[T; N]>().slice_aligned(row),
    );

    let [squares] = team.sums(x.len(), |i| {
        let x = x.load(i).map(T::widen);
        [dot(x, x)]
    });
    let scale = rsqrt(squares * share + eps.into());
    team.visit(x.len(), |i| {
        if i < x.len() {
            let [x, w] = [x, weight].map(|it| it.load(i).map(T::widen));
            y.store(i, array::from_fn(|n| T::narrow(x[n] * scale * w[n])));
        }
    });
}

/// The teams take turns at the rows. Each leaves its rows' share of the weight's gradient in its own row
/// of `partials`.
#[kernel(
    block = THREADS,
    min_blocks = 1,
    arch = "sm_80",
    fma,
    instances(<f16, 8>, <bf16, 8>, <f32, 4>, <f16, 1>, <bf16, 1>, <f32, 1>, <f64, 1>)
)]
pub fn backward<T: Real, const N: usize>(
    dy: &[T],
    x: &[T],
    weight: &[T],
    dx: GlobalSlice<T>,
    partials: GlobalSlice<T::Wide>,
    eps: f32,
) {
    let (rows, teams) = (x.len() / weight.len(), partials.len() / weight.len());
    let share = share_of::<T::Wide>(weight.len());
    let [dy, x, weight] = [dy, x, weight].map(|it| it.cells().view::<[T; N]>());
    let (dx, partials) = (dx.view::<[T; N]>(), partials.view::<[T::Wide; N]>());
    let team = Team::new(weight.len());
    let partial = partials.slice_aligned(team.row(team.index, partials.len()));
    let end = if partial.is_empty() { 0 } else { x.len() };

    // The share of a thread's first packs stays in registers.
    let mut dws = [[T::Wide::zeroed(); N]; BATCH];
    let rest = |len: usize| (BATCH * THREADS + team.member..len).step_by(THREADS);
    rest(partial.len()).for_each(|i| partial.store(i, Zeroable::zeroed()));
    for first in (0..rows).step_by(teams) {
        let row = team.row(first + team.index, end);
        let [dy, x] = [dy, x].map(|it| it.slice_aligned(row.clone()));
        let dx = dx.slice_aligned(row);
        let load = |i| [dy, x, weight].map(|it| it.load(i).map(T::widen));

        let [squares, products] = team.sums(dx.len(), |i| {
            let [dy, x, w] = load(i);
            [dot(x, x), dot(x, array::from_fn(|n| dy[n] * w[n]))]
        });
        let scale = rsqrt(squares * share + eps.into());
        let pull = products * share * scale * scale;

        let differentiate = |i: usize, dw: [T::Wide; N]| {
            let [dy, x, w] = load(i);
            dx.store(
                i,
                array::from_fn(|n| T::narrow((dy[n] * w[n] - x[n] * pull) * scale)),
            );
            array::from_fn(|n| dw[n] + dy[n] * (x[n] * scale))
        };
        for (k, i) in team.first().into_iter().enumerate() {
            if i < dx.len() {
                dws[k] = differentiate(i, dws[k]);
            }
        }
        for i in rest(dx.len()) {
            partial.store(i, differentiate(i, partial.load(i)));
        }
    }
    for (i, dw) in team.first().into_iter().zip(dws) {
        if i < partial.len() {
            partial.store(i, dw);
        }
    }
}

/// Adds up the rows of `partials`, always in the same order.
#[kernel(
    block = COLUMNS * GROUPS,
    arch = "sm_80",
    instances(<f16>, <bf16>, <f32>, <f64>)
)]
pub fn sum_columns<T: Real>(partials: &[T::Wide], sums: GlobalSlice<T>) {
    let shares = shared!(SharedArray<T::Wide, { COLUMNS * GROUPS }>);
    let (lane, group) = (thread::rank() % COLUMNS, thread::rank() / COLUMNS);
    let (column, width) = (block::rank() * COLUMNS + lane, sums.len());
    let mut share = T::Wide::zeroed();
    if column < width {
        for index in (group * width + column..partials.len()).step_by(GROUPS * width) {
            share = share + partials[index];
        }
    }
    shares.store(thread::rank(), share);
    block::sync();
    if group == 0 && column < width {
        let sum = (1..GROUPS).fold(share, |sum, other| {
            sum + shares.load(other * COLUMNS + lane)
        });
        sums.store(column, T::narrow(sum));
    }
}

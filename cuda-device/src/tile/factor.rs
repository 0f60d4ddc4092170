//! The two factors of a product, and the instructions that multiply them.

use super::fragment::{check_view, load_step};
use super::view::{self, Placed, run};
use super::{Fragment, Team};
use crate::check::ensure;
use crate::intrinsics::wgmma::{self, Descriptor, Source};
use crate::intrinsics::{mma, team};
use crate::mma::Input;
use crate::wgmma::{KMajor, MnMajor};

/// The left factor of a product of the team `G`: a [`View`](super::View) with the team's rows, or a
/// reference to a [`Fragment`].
#[diagnostic::on_unimplemented(
    message = "a left factor is a view of a shared tile or a `&Fragment` of the same team, found `{Self}`"
)]
pub trait Left<G, T>: Stepped<G, T> {}

impl<G, T, A: Stepped<G, T>> Left<G, T> for A {}

/// What [`Left`] hides, and what seals it. A *step* is the 32 bytes of each row that one instruction takes.
pub trait Stepped<G, T> {
    /// The columns. Naming them checks that the team can read the factor.
    #[doc(hidden)]
    const DEPTH: usize;

    #[doc(hidden)]
    const MN_MAJOR: bool = false;

    /// The factor as it is handed to `wgmma`, before the fence.
    #[doc(hidden)]
    type Held;

    #[doc(hidden)]
    fn hold(&self) -> Self::Held;

    #[doc(hidden)]
    fn source(&self, held: &Self::Held, step: usize) -> Source;

    /// # Safety
    ///
    /// The warp is together, and the step is within `DEPTH`.
    #[doc(hidden)]
    unsafe fn words(&self, step: usize) -> [u32; 4];
}

impl<G: Team, T: Input, const K: usize> Stepped<G, T> for &Fragment<G, T, K> {
    const DEPTH: usize = K;

    type Held = Fragment<G, T, K>;

    #[inline(always)]
    fn hold(&self) -> Self::Held {
        let mut held = **self;
        wgmma::pin_words(&mut held.words[..4 * Fragment::<G, T, K>::STEPS]);
        held
    }

    #[inline(always)]
    fn source(&self, held: &Self::Held, step: usize) -> Source {
        Source::Registers(held.step(step))
    }

    #[inline(always)]
    unsafe fn words(&self, step: usize) -> [u32; 4] {
        self.step(step)
    }
}

impl<G: Team, V: Placed> Stepped<G, V::Element> for V {
    const DEPTH: usize = {
        let depth = view::shape::<V>().1;
        check_view::<V>(G::ROWS, depth);
        check_team::<G, V>();
        depth
    };
    const MN_MAJOR: bool = V::TRANSPOSED;

    type Held = ();

    #[inline(always)]
    fn hold(&self) {}

    #[inline(always)]
    #[track_caller]
    fn source(&self, (): &(), step: usize) -> Source {
        Source::Shared(describe(self, V::TRANSPOSED, G::ROWS, step))
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn words(&self, step: usize) -> [u32; 4] {
        // SAFETY: the caller's promise, and `DEPTH` has checked the view.
        unsafe { load_step::<G, V>(self, step) }
    }
}

#[track_caller]
const fn check_team<G: Team, V: Placed>() {
    match G::THREADS {
        32 => V::GEOMETRY.check_runs::<V::Element>(),
        _ => V::GEOMETRY.check::<V::Element>(V::SHAPE.0, V::SHAPE.1),
    }
}

/// The steps of a product into `N` columns, whose shapes and layouts this checks.
#[track_caller]
const fn steps<G: Team, const N: usize, A: Stepped<G, B::Element>, B: Placed>() -> usize {
    let ((rows, cols), step) = (view::shape::<B>(), 2 * run::<B::Element>());
    check_team::<G, B>();
    ensure(
        A::DEPTH == rows && cols == N,
        "a left factor of {} columns and sums of {} need a right factor of that shape, found {} by {}",
        &[A::DEPTH, N, rows, cols],
    );
    ensure(
        rows > 0 && rows.is_multiple_of(step),
        "a product sums over a multiple of {} elements, found {}",
        &[step, rows],
    );
    ensure(
        B::TRANSPOSED || size_of::<B::Element>() == 2,
        "a right factor with elements of {} bytes must be `transposed`: its tile's rows run along the sum",
        &[size_of::<B::Element>()],
    );
    ensure(
        G::THREADS == 32 || wgmma::has_width::<B::Element>(N),
        "a warpgroup's product has at most 256 columns, and for integers above 24 a multiple of 16, found {}",
        &[N],
    );
    rows / step
}

/// The descriptor of one step of a view that has `lines` rows or columns across the sum. The build fails
/// unless the whole warpgroup is here, and has the same one.
#[inline(always)]
#[track_caller]
fn describe<V: Placed>(view: &V, mn_major: bool, lines: usize, step: usize) -> Descriptor {
    let (place, depth) = (view.place(), 2 * run::<V::Element>());
    let (at, shape) = match mn_major {
        true => ((place.row + step * depth, place.col), (depth, lines)),
        false => ((place.row, place.col + step * depth), (lines, depth)),
    };
    let descriptor = V::GEOMETRY.describe::<V::Element>(place.base, at, shape, mn_major);
    team::together::<128>(descriptor.start());
    descriptor
}

/// Adds `a` times `b` to a warp's sums, one `mma.sync` for every step and 8 columns.
#[inline(always)]
#[track_caller]
pub(super) fn multiply<G: Team, const N: usize, A: Stepped<G, B::Element>, B: Placed>(
    sums: &mut [f32],
    a: &A,
    b: &B,
) {
    team::together::<32>(0);
    let (sums, across) = (sums.as_chunks_mut().0, !B::TRANSPOSED);
    for step in 0..const { steps::<G, N, A, B>() } {
        let k = 2 * run::<B::Element>() * step;
        // SAFETY: by the marker the warp is together. `steps` has checked both layouts, and that the
        // factors have this step and `N` columns (PTX ISA, "Multiply-and-Accumulate Instruction: mma").
        unsafe {
            let a = a.words(step);
            for part in 0..N.div_ceil(16) {
                let at = if across {
                    (k, 16 * part)
                } else {
                    (16 * part, k)
                };
                let is_wide = 16 * part + 8 < N;
                let [b0, b1, b2, b3] = match is_wide {
                    true => view::load_matrices::<B, 4>(b, at, across, across),
                    false => view::load_matrices::<B, 2>(b, at, across, across),
                };
                mma::multiply_add::<B::Element>(&mut sums[2 * part], a, [b0, b1]);
                if is_wide {
                    mma::multiply_add::<B::Element>(&mut sums[2 * part + 1], a, [b2, b3]);
                }
            }
        }
    }
}

/// Starts `a` times `b` as one group of `wgmma`, which is added to the sums if `add` and else replaces them.
/// Returns the group's number.
///
/// # Safety
///
/// `sums` are the `N / 2` of a thread of a warpgroup. Only this function has touched them since a pin,
/// and nothing else does until a wait has covered the group. If `a` is in registers, that wait comes before
/// this call runs again.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn start<G, const N: usize, A, B>(
    sums: &mut [f32],
    a: &A,
    b: &B,
    add: bool,
) -> u64
where
    G: Team,
    A: Stepped<G, B::Element>,
    B: Placed,
{
    team::together::<128>(0);
    let (held, mut group) = (a.hold(), 0);
    // SAFETY: by the markers the warpgroup is together and has the same descriptors, of parts of tiles that
    // `steps` and `describe` have checked. The fence follows every write of the sums and of `held`, and the
    // rest is the caller's promise (PTX ISA, "wgmma.mma_async" and "wgmma.fence").
    unsafe {
        wgmma::fence();
        for step in 0..const { steps::<G, N, A, B>() } {
            let (a, b) = (a.source(&held, step), describe(b, !B::TRANSPOSED, N, step));
            let add = add || step > 0;
            group = match const { (A::MN_MAJOR, B::TRANSPOSED) } {
                (false, true) => wgmma::multiply::<B::Element, N, KMajor, KMajor>(sums, a, b, add),
                (false, false) => {
                    wgmma::multiply::<B::Element, N, KMajor, MnMajor>(sums, a, b, add)
                }
                (true, true) => wgmma::multiply::<B::Element, N, MnMajor, KMajor>(sums, a, b, add),
                (true, false) => {
                    wgmma::multiply::<B::Element, N, MnMajor, MnMajor>(sums, a, b, add)
                }
            };
        }
        wgmma::commit();
    }
    group
}

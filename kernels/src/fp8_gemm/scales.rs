//! Reading the scales without holding up the products.

use cuda_device::prelude::*;
use cuda_device::tile::{Rows, Warpgroup};

/// An operand's scales, with one for each step in a line.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    all: &'a [f32],
    steps: u32,
}

impl<'a> Lines<'a> {
    #[inline(always)]
    pub(super) fn new(all: &'a [f32], steps: u32) -> Self {
        assert!(!all.is_empty(), "an operand has no scales");
        Self { all, steps }
    }

    /// Loads with no branch, since one that only some lanes take makes the assembler run the products one at a
    /// time. A position outside gives some other scale, which no stored sum gets.
    #[inline(always)]
    pub(super) fn load(self, line: usize, step: u32) -> f32 {
        let index = line as u32 * self.steps + step;
        self.all[(index as usize).min(self.all.len() - 1)]
    }
}

/// The scales of a warpgroup's tile of `BN` columns, for four steps.
///
/// A load takes a turn of the shared memory for each line that it touches, and the tensor cores need most of those
/// turns. So the lanes that hold one row load different steps, and pass them around.
#[derive(Clone, Copy)]
pub(super) struct Scales<const BN: usize> {
    of_a: Rows<Warpgroup>,
    of_b: f32,
}

impl<const BN: usize> Scales<BN> {
    const STEPS: usize = 4;
    /// Wherever a tile lies, each *run* of so many columns is within one block of `b`.
    pub(super) const RUN: usize = if BN.is_multiple_of(128) {
        128
    } else {
        1 << BN.trailing_zeros()
    };

    /// For the tile whose corner is `[top, left]`, from the step `first` on.
    #[inline(always)]
    pub(super) fn load([a, b]: [Lines<'_>; 2], [top, left]: [i32; 2], first: u32) -> Self {
        let step = first + (warp::lane() % Self::STEPS) as u32;
        let run = (warp::lane() / Self::STEPS).min(BN / Self::RUN - 1);
        Self {
            of_a: Rows::from_fn(|row| a.load(top as usize + row, step)),
            of_b: b.load((left as usize + run * Self::RUN) / 128, step),
        }
    }

    /// Those of the next `step`. After the last of them it has `load` replace these, from the step that follows.
    #[inline(always)]
    pub(super) fn take(&mut self, step: usize, load: impl FnOnce(u32) -> Self) -> Step<BN> {
        let turn = step % Self::STEPS;
        let from = |value, quad| warp::shuffle(value, quad * Self::STEPS + turn);
        let mut of_b = [0.0; 8];
        for (run, scale) in of_b[..BN / Self::RUN].iter_mut().enumerate() {
            *scale = from(self.of_b, run);
        }
        let of_a = self.of_a.map(|it| from(it, warp::lane() / Self::STEPS));
        if turn == Self::STEPS - 1 {
            *self = load(step as u32 + 1);
        }
        Step { of_a, of_b }
    }
}

/// The scales of one step.
#[derive(Clone, Copy)]
pub(super) struct Step<const BN: usize> {
    of_a: Rows<Warpgroup>,
    /// One for each run. The rest take no register.
    of_b: [f32; 8],
}

impl<const BN: usize> Step<BN> {
    /// The scale of each row's sum in a column.
    #[inline(always)]
    pub(super) fn at(self, col: usize) -> Rows<Warpgroup> {
        self.of_a.map(|it| it * self.of_b[col / Scales::<BN>::RUN])
    }
}

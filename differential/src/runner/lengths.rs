//! Further trials of a case: with slices of just the lengths that it needs, with less, and with other sizes.

use differential::BLOCK;
use differential_generator::Case;

use crate::trial::{SLICES, Trial};

/// The tile's number, after those of the slices.
const TILE: usize = SLICES.len();

/// The numbers of the slices that `case` names.
fn used(case: &Case) -> Vec<usize> {
    let names = SLICES.iter().map(|it| it.0).chain(["tile"]).enumerate();
    let named = names.filter(|(_, name)| case.body.contains(&format!("m.{name}")));
    let named = named.filter(|(_, name)| !case.body.contains(&format!("m.{name}.len()")));
    named.map(|(number, _)| number).collect()
}

fn len(trial: &Trial, slice: usize) -> usize {
    if slice == TILE {
        trial.plan.tile_len as usize
    } else {
        trial.lens[slice]
    }
}

fn cut(trial: &Trial, slice: usize, len: usize) -> Trial {
    let mut trial = trial.clone();
    match slice {
        TILE => trial.plan.tile_len = len as u32,
        _ => trial.lens[slice] = len,
    }
    trial
}

/// Lets one thread run the loop, on slices of which each is as short as `passes` allows.
pub(crate) fn tight(case: &Case, full: &Trial, mut passes: impl FnMut(&Trial) -> bool) -> Trial {
    let mut trial = full.clone();
    trial.plan.only = trial.rng.u32(..BLOCK as u32);
    for slice in used(case) {
        let (mut least, mut enough) = (0, len(&trial, slice));
        while least < enough {
            let middle = least.midpoint(enough);
            if passes(&cut(&trial, slice, middle)) {
                enough = middle;
            } else {
                least = middle + 1;
            }
        }
        // An iterator stops at the end by itself, so any length tries it.
        let any = cut(&trial, slice, trial.rng.clone().usize(..80));
        trial = if enough == 0 && passes(&any) {
            any
        } else {
            cut(&trial, slice, enough)
        };
    }
    trial
}

/// A trial in which a check fails, at the last turn of the loop or at any, if the loop has a check.
pub(crate) fn short(
    case: &Case,
    full: &Trial,
    mut passes: impl FnMut(&Trial) -> bool,
) -> Option<Trial> {
    let (mut rng, mut slices) = (full.rng.clone(), used(case));
    let tight = tight(case, full, &mut passes);
    rng.shuffle(&mut slices);
    let mut trial = slices.into_iter().find_map(|slice| {
        let last = len(&tight, slice).checked_sub(1)?;
        let len = if rng.u8(..4) == 0 {
            last
        } else {
            rng.usize(..=last)
        };
        Some(cut(&tight, slice, len)).filter(|it| !passes(it))
    })?;
    if rng.u8(..4) == 0 {
        trial.plan.only = BLOCK as u32;
    }
    Some(trial)
}

/// Trials whose parameters are small, or lie on either side of where 32 bits stop being enough.
pub(crate) fn sizes(full: &Trial) -> Vec<Trial> {
    let mut rng = full.rng.clone();
    let mut size = || match rng.u8(..4) {
        0 => rng.usize(1..100),
        1 => rng.usize(1..1 << 28),
        _ => (1 << [16, 28, 28, 31, 32, 32, 40, 63][rng.usize(..8)]) + rng.usize(..4) - 2,
    };
    let trial = |_| {
        let mut trial = full.clone();
        trial.sizes = [size(), size()];
        trial
    };
    (0..24).map(trial).collect()
}

/// Trials whose parameters are mostly small enough for an index, and else wrap around in some width.
pub(crate) fn guards(full: &Trial) -> Vec<Trial> {
    let mut rng = full.rng.clone();
    let trial = |_| {
        let mut trial = full.clone();
        trial.sizes = [(); 2].map(|()| match rng.u8(..8) {
            0..2 => rng.usize(..4),
            2..6 => rng.usize(..80),
            6 => rng.usize(..600),
            _ => 1_usize
                .unbounded_shl([7, 8, 31, 32, 63, 64][rng.usize(..6)])
                .wrapping_add_signed(rng.isize(-9..3)),
        });
        // A case reads only the length of `source`.
        trial.lens[5] = rng.usize(..100);
        trial
    };
    (0..12).map(trial).collect()
}

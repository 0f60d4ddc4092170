//! The threads that hold a tile together.

use crate::cells::Sealed;
use crate::intrinsics::team;
use crate::{block, thread, warp, warpgroup};

/// The threads that hold a tile, and run each of its operations together: a [`Warp`] or a [`Warpgroup`].
pub trait Team: Sealed + Copy {
    /// Its threads, which have consecutive ranks.
    const THREADS: usize;

    /// The rows of its tiles: 16 for each warp.
    const ROWS: usize = Self::THREADS / 2;

    /// This team's number in its block. A branch on it keeps the team together.
    #[inline(always)]
    #[track_caller]
    fn rank() -> usize {
        together::<Warp>();
        // After a shuffle, the assembler keeps what follows from the number in registers of the whole warp.
        let rank = warp::shuffle((thread::rank() / Self::THREADS) as u32, 0);
        // SAFETY: the warp is together, so this is the quotient of its first lane. A warp lies within
        // one warpgroup, so that is this thread's own quotient, and every other's of the team.
        unsafe {
            let rank = match Self::THREADS {
                32 => team::agreed::<32>(rank),
                _ => team::agreed::<128>(rank),
            } as usize;
            core::hint::assert_unchecked(rank < block::threads().div_ceil(Self::THREADS));
            rank
        }
    }
}

/// 32 threads, which multiply with `mma`, from sm_80 on.
#[derive(Clone, Copy, Debug)]
pub enum Warp {}

/// 128 threads, which multiply with `wgmma`, on sm_90a.
#[derive(Clone, Copy, Debug)]
pub enum Warpgroup {}

impl Sealed for Warp {}
impl Sealed for Warpgroup {}

impl Team for Warp {
    const THREADS: usize = warp::LANES;
}

impl Team for Warpgroup {
    const THREADS: usize = warpgroup::THREADS;
}

impl Warp {
    /// The first lane's `value`. A branch on it keeps the warp together, wherever the value came from.
    #[inline(always)]
    #[track_caller]
    pub fn agree(value: u32) -> u32 {
        together::<Self>();
        // SAFETY: the warp is together, so every lane gets the same lane's value.
        unsafe { team::agreed::<32>(warp::shuffle(value, 0)) }
    }
}

/// Makes the build fail unless the whole team comes here together.
#[inline(always)]
pub(super) fn together<G: Team>() {
    match G::THREADS {
        32 => team::together::<32>(0),
        _ => team::together::<128>(0),
    }
}

/// The first of this warp's 16 rows in a tile of its team.
#[inline(always)]
pub(super) fn top<G: Team>() -> usize {
    thread::rank() % G::THREADS / warp::LANES * 16
}

/// Splits a block of warpgroups: one thread of the first runs `producer`, and each other warpgroup runs
/// `consumer` with its number, counted from zero.
///
/// The first warpgroup hands its spare registers to the others: `setmaxnreg`. The kernel needs
/// `arch = "sm_90a"` and `min_blocks = 1`, and the build fails if a thread could come here twice.
///
/// | Consumers | Registers of the producer | Of a consumer's thread |
/// |---|---|---|
/// | 1 | 255 | 255 |
/// | 2 | 40 | 232 |
/// | 3 | 32 | 160 |
/// | 4 | 32 | 112 |
///
/// With more, each thread keeps an equal share. [`Ring`](super::Ring) has an example.
#[inline(always)]
#[track_caller]
pub fn roles(producer: impl FnOnce(), consumer: impl FnOnce(usize)) {
    together::<Warpgroup>();
    team::roles();
    let (rank, threads) = (Warpgroup::rank(), block::threads());
    if rank == 0 {
        // SAFETY: by the two markers the warpgroup is together, and has the registers with which one block
        // to a multiprocessor starts: 168, 128 or 96 (PTX ISA, "setmaxnreg").
        unsafe {
            match threads {
                384 => warpgroup::release_registers::<40>(),
                512 | 640 => warpgroup::release_registers::<32>(),
                _ => {}
            }
        }
        if thread::rank() == 0 {
            team::keep_branch();
            producer();
        }
    } else {
        // SAFETY: as above.
        unsafe {
            match threads {
                384 => warpgroup::claim_registers::<232>(),
                512 => warpgroup::claim_registers::<160>(),
                640 => warpgroup::claim_registers::<112>(),
                _ => {}
            }
        }
        consumer(rank - 1);
    }
}

//! Choosing the tiles of a product, and into how many parts to cut its sums.
//!
//! A simple model gives the time of each choice. Its constants are nanoseconds, fitted to the times of every
//! tiling and count of parts on up to 98 shapes, most of them random, so that its choice loses least to the quickest.
//! Most were timed on an H200, which has the H100's multiprocessors; those of FP8 on an H100 too.

use crate::schedule::CACHED;

/// What the launch that adds the parts costs at least, and the bytes of parts that it adds in a nanosecond.
const ADDING: f32 = 1840.0;
const ADDING_RATE: f32 = 2000.0;
/// More parts than this are added at half that rate.
const MANY_PARTS: usize = 64;
/// What the host takes for two launches, less the start and the end of one, which the model leaves out.
const TWO_LAUNCHES: f32 = 4600.0;
/// The bytes that memory gives in a nanosecond, and the share of the computing that reading fails to hide.
const MEMORY_RATE: f32 = 4200.0;
const UNHIDDEN: f32 = 0.2;
/// The bytes that one multiprocessor takes from memory in a nanosecond.
const OWN_RATE: f32 = 72.0;
/// So many tasks a multiprocessor are enough to keep it busy.
const MOST_WAVES: usize = 8;

/// How many blocks a cluster has, and what they share.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cluster {
    /// Their tiles lie one below the other, so they share each load of the right operand.
    Column(usize),
    /// They have one tile, and share its sum.
    Sum(usize),
}

impl Cluster {
    /// The blocks that share a load, and those that share a sum.
    fn shape(self) -> [usize; 2] {
        match self {
            Self::Column(blocks) => [blocks, 1],
            Self::Sum(blocks) => [1, blocks],
        }
    }
}

/// One instance of a kernel.
pub(crate) struct Tiling<L> {
    /// The rows and the columns of a tile.
    pub(crate) tile: [usize; 2],
    pub(crate) cluster: Cluster,
    /// The time of a step of the sum on a busy multiprocessor, that of a step of a block that is alone
    /// there, and what each tile takes besides.
    pub(crate) times: [f32; 3],
    pub(crate) launch: L,
}

/// A product, as the model sees it.
#[derive(Clone, Copy)]
pub(crate) struct Product {
    /// The rows and the columns of the result.
    pub(crate) result: [usize; 2],
    /// The steps of each sum. A step takes 128 bytes of each row of the left operand.
    pub(crate) steps: usize,
    /// What a step takes at least for each row that a block loads.
    pub(crate) row_time: f32,
    pub(crate) multiprocessors: usize,
}

/// The [`Product::row_time`] of TMA, for rows that are `pitch` bytes apart. A step's 128 bytes take longer if they lie
/// across two lines of the cache, and longer still if they cut its sectors of 32.
pub(crate) fn row_time(pitch: usize) -> f32 {
    match pitch.trailing_zeros() {
        7.. => 0.0,
        5 | 6 => 1.3,
        _ => 2.2,
    }
}

impl Product {
    /// The tiling that should finish first, and the parts of each sum.
    pub(crate) fn quickest<'a, L>(
        self,
        tilings: impl IntoIterator<Item = &'a Tiling<L>>,
    ) -> (&'a Tiling<L>, usize) {
        let mut best = None;
        for tiling in tilings {
            let ([m, n], [rows, cols]) = (self.result, tiling.tile);
            // Rows outside the matrix cost more than the model knows.
            if rows / 4 > m.max(8) {
                continue;
            }
            let [column, sharers] = tiling.cluster.shape();
            let down = m.div_ceil(rows).next_multiple_of(column);
            let tiles = down.saturating_mul(sharers * n.div_ceil(cols)).max(1);
            let mut tried = 0;
            for waves in 0..=MOST_WAVES {
                let parts = (waves * self.multiprocessors / tiles)
                    .min(self.steps / 2 / sharers)
                    .max(1);
                if parts > core::mem::replace(&mut tried, parts) {
                    let time = self.time(tiling, tiles, parts);
                    if best.is_none_or(|(least, _)| time < least) {
                        best = Some((time, (tiling, parts)));
                    }
                }
            }
        }
        best.expect("a tiling has at most 32 rows").1
    }

    fn time<L>(self, tiling: &Tiling<L>, tiles: usize, parts: usize) -> f32 {
        let ([busy, alone, tile], [rows, cols]) = (tiling.times, tiling.tile);
        let [column, sharers] = tiling.cluster.shape();
        let [m, n] = self.result.map(|it| it as f32);
        let bytes = (m + n) * 128.0 * self.steps as f32;
        let (reading, least) = match bytes > CACHED as f32 {
            true => (bytes / MEMORY_RATE, (128 * cols / column) as f32 / OWN_RATE),
            false => (0.0, 0.0),
        };
        let busy = busy
            .max(least)
            .max((rows + cols / column) as f32 * self.row_time);
        let waves = (tiles * parts).div_ceil(self.multiprocessors) as f32;
        let computing = self.steps.div_ceil(parts * sharers) as f32 * alone.max(waves * busy);
        let time = waves * tile + computing.max(reading + UNHIDDEN * computing);
        let rate = ADDING_RATE / if parts > MANY_PARTS { 2.0 } else { 1.0 };
        match parts {
            1 => time,
            _ => TWO_LAUNCHES.max(time + ADDING + 4.0 * m * n * parts as f32 / rate),
        }
    }
}

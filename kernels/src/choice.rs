//! Choosing the tiles of a product, and into how many parts to cut its sums.
//!
//! A simple model gives the time of each choice. Its constants are nanoseconds, fitted to the times of every
//! tiling on about 70 shapes, half of them random, on an H200. That has the H100's multiprocessors.

/// What the launch that adds the parts costs at least, and the bytes of parts that it adds in a nanosecond.
const ADDING: f32 = 2000.0;
const ADDING_RATE: f32 = 3000.0;
/// What the host takes for two launches.
const TWO_LAUNCHES: f32 = 6500.0;
/// The bytes that an H100's memory gives in a nanosecond.
const MEMORY_RATE: f32 = 2800.0;
/// So many tasks a multiprocessor are enough to keep it busy.
const MOST_WAVES: usize = 8;

/// One instance of a kernel.
pub(crate) struct Tiling<L> {
    /// The rows and the columns of a tile.
    pub(crate) tile: [usize; 2],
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
    pub(crate) multiprocessors: usize,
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
            let tiles = m.div_ceil(rows).saturating_mul(n.div_ceil(cols)).max(1);
            let mut tried = 0;
            for waves in 0..=MOST_WAVES {
                let parts = (waves * self.multiprocessors / tiles)
                    .min(self.steps / 2)
                    .max(1);
                if parts > core::mem::replace(&mut tried, parts) {
                    let time = self.time(tiling.times, tiles, parts);
                    if best.is_none_or(|(least, _)| time < least) {
                        best = Some((time, (tiling, parts)));
                    }
                }
            }
        }
        best.expect("a tiling has at most 32 rows").1
    }

    fn time(self, [busy, alone, tile]: [f32; 3], tiles: usize, parts: usize) -> f32 {
        let [m, n] = self.result.map(|it| it as f32);
        let waves = (tiles * parts).div_ceil(self.multiprocessors) as f32;
        let computing = self.steps.div_ceil(parts) as f32 * alone.max(waves * busy);
        let reading = (m + n) * 128.0 * self.steps as f32 / MEMORY_RATE;
        let time = waves * tile + computing.max(reading);
        match parts {
            1 => time,
            _ => TWO_LAUNCHES.max(time + ADDING + 4.0 * m * n * parts as f32 / ADDING_RATE),
        }
    }
}

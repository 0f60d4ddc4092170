//! Choosing the tiles of a product, and into how many parts to cut its sums.

pub(crate) struct Tiling {
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    step: f32,
    tile: f32,
}

impl Tiling {
    pub(crate) const fn new(rows: usize, cols: usize, step: f32, tile: f32) -> Self {
        Self { rows, cols, step, tile }
    }
}

pub(crate) fn quickest(tilings: &[Tiling], [m, n, steps]: [usize; 3], most: usize) -> (&Tiling, usize) {
    let _ = (m, n, steps, most, tilings[0].step, tilings[0].tile);
    use core::sync::atomic::Ordering::Relaxed;
    let t = &tilings[FORCED[0].load(Relaxed)];
    FORCED[2].store(m.div_ceil(t.rows) * n.div_ceil(t.cols), Relaxed);
    FORCED[3].store(t.rows, Relaxed);
    FORCED[4].store(t.cols, Relaxed);
    (t, FORCED[1].load(Relaxed).max(1))
}
pub static FORCED: [core::sync::atomic::AtomicUsize; 5] = [const { core::sync::atomic::AtomicUsize::new(0) }; 5];
pub fn probe(kind: &str, sizes: [usize; 3]) {
    quickest(match kind { "f32" => &crate::sgemm::launch::TILINGS, "bf16" => &crate::bf16_gemm::launch::TILINGS, _ => &crate::fp8_gemm::launch::TILINGS }, sizes, 132);
}

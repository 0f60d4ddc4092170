//! Runs every tiling of the products on the tensor cores. The tests in `tests/` reach only those that their shapes choose.

use cuda_device::bf16;
use cuda_device::host::BufferSliceMut;
use cuda_device::mma::e4m3;
use harness::{Device, Outcome, on_both};

use super::std::vec::Vec;
use super::std::{format, vec};
use crate::choice::Tiling;
use crate::fp8_gemm::Scaled;
use crate::sgemm::Sizes;
use crate::{bf16_gemm, fp8_gemm};

on_both!(every_bf16_tiling_is_exact, every_fp8_tiling_is_exact);

/// Operands of small whole numbers, and scales that are powers of two, so that every sum is exact in any order.
struct Case {
    sizes: Sizes,
    values: [Vec<i8>; 2],
    scales: [Vec<f32>; 2],
}

impl Case {
    fn new(sizes: Sizes, most_scale: u32) -> Self {
        let (Sizes { m, n, k }, mut random) = (sizes, fastrand::Rng::with_seed(1));
        let values = [m, n].map(|rows| Vec::from_iter((0..rows * k).map(|_| random.i8(-2..=2))));
        let mut scale = |_| (1 << random.u32(..=most_scale.ilog2())) as f32;
        let scales = [m, n.div_ceil(128)]
            .map(|rows| Vec::from_iter((0..rows * k.div_ceil(128)).map(&mut scale)));
        Self {
            sizes,
            values,
            scales,
        }
    }

    fn operands<T>(&self, convert: fn(f32) -> T) -> [Vec<T>; 2] {
        self.values
            .each_ref()
            .map(|all| Vec::from_iter(all.iter().map(|&it| convert(it.into()))))
    }

    fn exact(&self, row: usize, col: usize) -> bf16 {
        let (k, [a, b], [s, t]) = (self.sizes.k, &self.values, &self.scales);
        let slabs = a[row * k..][..k]
            .chunks(128)
            .zip(b[col * k..][..k].chunks(128));
        let terms = slabs.enumerate().map(|(slab, (a, b))| {
            let dot: i32 = a.iter().zip(b).map(|(&a, &b)| i32::from(a * b)).sum();
            dot as f32 * s[row * k.div_ceil(128) + slab] * t[col / 128 * k.div_ceil(128) + slab]
        });
        bf16::from_f32(terms.sum())
    }

    /// Compares the edges of the result and about 4,000 other elements.
    fn check(
        &self,
        device: &Device,
        name: &str,
        multiply: impl FnOnce(BufferSliceMut<'_, bf16>) -> Outcome,
    ) -> Outcome {
        let Sizes { m, n, .. } = self.sizes;
        let mut c = device.upload(&vec![bf16::NAN; m * n])?;
        multiply(c.slice_mut(..))?;
        for (index, found) in c.download()?.into_iter().enumerate() {
            let (row, col) = (index / n, index % n);
            let is_compared = row == m - 1 || col == n - 1 || index % ((m * n / 4000) | 1) == 0;
            assert!(
                if is_compared {
                    found == self.exact(row, col)
                } else {
                    found.is_finite()
                },
                "{name}, {:?}: {found} at ({row}, {col})",
                self.sizes
            );
        }
        Ok(())
    }
}

/// A result whose last tiles move back, and mostly lie across two blocks of scales, whole and in parts. Then one that is
/// smaller than a tile, with a single step. A GPU needs a larger one too before a block takes several tiles.
fn each_case<L>(
    device: &Device,
    tilings: &[Tiling<L>],
    step: usize,
    mut run: impl FnMut(&L, &str, Sizes, usize) -> Outcome,
) -> Outcome {
    for tiling in tilings {
        let ([rows, cols], name) = (
            tiling.tile,
            format!("{:?} in {:?}", tiling.tile, tiling.cluster),
        );
        let ragged = Sizes {
            m: rows + 3,
            n: 2 * cols + 8,
            k: 4 * step + 16,
        };
        run(&tiling.launch, &name, ragged, 1)?;
        run(&tiling.launch, &name, ragged, 2)?;
        run(&tiling.launch, &name, Sizes { m: 5, n: 24, k: 16 }, 1)?;
        if !device.is_simulator() {
            let side = device.multiprocessors().isqrt() + 1;
            let (m, n) = (side * rows + 3, side * cols + 8);
            run(&tiling.launch, &name, Sizes { m, n, ..ragged }, 1)?;
        }
    }
    Ok(())
}

fn every_bf16_tiling_is_exact(device: &Device) -> Outcome {
    each_case(
        device,
        &bf16_gemm::TILINGS,
        64,
        |launch, name, sizes, parts| {
            let case = Case::new(sizes, 1);
            let [a, b] = case.operands(bf16::from_f32);
            let (a, b) = (device.upload(&a)?, device.upload(&b)?);
            case.check(device, name, |c| {
                launch(device, [a.slice(..), b.slice(..)], c, sizes, parts)
            })
        },
    )
}

fn every_fp8_tiling_is_exact(device: &Device) -> Outcome {
    each_case(
        device,
        &fp8_gemm::TILINGS,
        128,
        |launch, name, sizes, parts| {
            let case = Case::new(sizes, 8);
            let [a, b] = case.operands(e4m3::from_f32);
            let values = [device.upload(&a)?, device.upload(&b)?];
            let scales = [
                device.upload(&case.scales[0])?,
                device.upload(&case.scales[1])?,
            ];
            let operands = [0, 1].map(|it| Scaled {
                values: values[it].slice(..),
                scales: scales[it].slice(..),
            });
            case.check(device, name, |c| launch(device, operands, c, sizes, parts))
        },
    )
}

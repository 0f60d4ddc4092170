//! The FP8 GEMM, against `f64`.

use cuda_device::bf16;
use cuda_device::mma::e4m3;
use harness::{Device, Outcome, assert_says, on_both};
use kernels::fp8_gemm::{Scaled, fp8_gemm};
use kernels::sgemm::Sizes;

on_both!(
    multiplies_scaled_blocks,
    multiplies_random_shapes,
    a_scale_stays_in_its_block,
    a_ragged_row_is_refused
);

/// It compares about 4,000 elements.
fn check(device: &Device, [m, n, k]: [usize; 3]) -> Outcome {
    let (mut random, steps) = (fastrand::Rng::with_seed(k as u64), k.div_ceil(128));
    let mut number = |_| e4m3::from_f32(random.f32() * 896.0 - 448.0);
    // The periods are prime, so no two rows are alike.
    let [a, b] = [(m, 10_007), (n, 10_009)].map(|(rows, period)| {
        let mut all = Vec::from_iter((0..period).map(&mut number)).repeat(rows * k / period + 1);
        all.truncate(rows * k);
        all
    });
    let mut scale = |_| (random.f32() + 0.01) / 448.0;
    let [s, t] = [m, n.div_ceil(128)].map(|rows| Vec::from_iter((0..rows * steps).map(&mut scale)));
    let values = [device.upload(&a)?, device.upload(&b)?];
    let scales = [device.upload(&s)?, device.upload(&t)?];
    let [left, right] = [0, 1].map(|it| Scaled {
        values: values[it].slice(..),
        scales: scales[it].slice(..),
    });
    let mut c = device.upload(&vec![bf16::NAN; m * n])?;
    fp8_gemm(device, left, right, &mut c, Sizes { m, n, k })?;
    let c = c.download()?;
    assert!(c.iter().all(|it| it.is_finite()));
    for index in (0..m * n).rev().step_by((m * n / 4000) | 1) {
        let (row, col) = (index / n, index % n);
        let terms = (0..k).map(|x| {
            let scales = [s[row * steps + x / 128], t[col / 128 * steps + x / 128]];
            let values = [a[row * k + x], b[col * k + x]].map(f32::from);
            scales
                .into_iter()
                .chain(values)
                .map(f64::from)
                .product::<f64>()
        });
        let (exact, size) = (terms.clone().sum::<f64>(), terms.map(f64::abs).sum::<f64>());
        // Half a step of `bf16`, and the tensor cores' 14 bits.
        assert!(
            (c[index].to_f64() - exact).abs() <= exact.abs() / 256.0 + size / 1024.0,
            "{m} by {n} by {k}: {} at ({row}, {col}), not {exact}",
            c[index]
        );
    }
    Ok(())
}

fn multiplies_scaled_blocks(device: &Device) -> Outcome {
    let shapes = [
        [0, 8, 16],
        [3, 8, 0],
        [1, 8, 16],
        [70, 24, 912],
        [130, 264, 144],
        [9, 40, 9008],
    ];
    shapes.into_iter().try_for_each(|it| check(device, it))
}

fn multiplies_random_shapes(device: &Device) -> Outcome {
    let aligned = |[m, n, k]: [usize; 3]| [m, n.next_multiple_of(8), k.next_multiple_of(16)];
    crate::random_shapes(device)
        .take(12)
        .try_for_each(|sizes| check(device, aligned(sizes)))
}

fn a_scale_stays_in_its_block(device: &Device) -> Outcome {
    for m in [2, 70] {
        let (n, k) = (136, 128);
        let ones = device.upload(&vec![e4m3::from_f32(1.0); n * k])?;
        let scales = device.upload(&[1.0, f32::INFINITY].repeat(m / 2))?;
        let [a, b] = [(m, m), (n, 2)].map(|(rows, blocks)| Scaled {
            values: ones.slice(..rows * k),
            scales: scales.slice(..blocks),
        });
        let mut c = device.zeros(m * n)?;
        fp8_gemm(device, a, b, &mut c, Sizes { m, n, k })?;
        for (index, found) in c.download()?.into_iter().enumerate() {
            let is_finite = index / n % 2 == 0 && index % n < 128;
            assert_eq!(
                found.to_f32() == 128.0,
                is_finite,
                "{found} at {index} of {m} rows"
            );
        }
    }
    Ok(())
}

fn a_ragged_row_is_refused(device: &Device) -> Outcome {
    let error = check(device, [2, 8, 24]).expect_err("a row has 24 bytes");
    assert_says(error, &["a multiple of 16 bytes", "24 bytes"]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn multiplies_in_many_waves() -> Outcome {
    check(&Device::gpu(0)?, [2700, 3000, 7168])
}

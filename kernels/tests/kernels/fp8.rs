//! The FP8 GEMM, against `f64`.

use cuda_device::bf16;
use cuda_device::host::{Buffer, Error};
use cuda_device::mma::e4m3;
use cuda_device::tma::TmaDescriptor;
use harness::{Device, Outcome, assert_says, on_both, ptx};
use kernels::bf16_gemm::Schedule;
use kernels::fp8_gemm::{Scaled, fp8_gemm, fp8_tiles};
use kernels::sgemm::Sizes;

on_both!(
    multiplies_scaled_blocks,
    multiplies_random_shapes,
    each_width_finds_its_scales,
    a_scale_stays_in_its_block,
    a_ragged_row_is_refused
);

fn check(device: &Device, [m, n, k]: [usize; 3]) -> Outcome {
    check_with(device, [m, n, k], |a, b, c| {
        fp8_gemm(device, a, b, c, Sizes { m, n, k })
    })
}

/// It compares about 4,000 elements.
fn check_with(
    device: &Device,
    [m, n, k]: [usize; 3],
    multiply: impl FnOnce(Scaled<'_>, Scaled<'_>, &mut Buffer<bf16>) -> Result<(), Error>,
) -> Outcome {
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
    multiply(left, right, &mut c)?;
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

/// Most of these tiles lie across blocks of `b`. Two blocks of threads take all of them, over an odd count of slabs.
fn each_width_finds_its_scales(device: &Device) -> Outcome {
    let ([m, n, k], mut parts) = ([140, 488, 528], device.zeros(0)?);
    macro_rules! check_tiles {
        ($rows:literal by $cols:literal, $($rest:literal),*) => {
            check_with(device, [m, n, k], |a, b, c| {
                let left = TmaDescriptor::new(a.values, [m, k])?;
                let right = TmaDescriptor::new(b.values, [n, k])?;
                let mut c = TmaDescriptor::new(c, [m, n])?;
                let schedule = Schedule::new([m, n, k / 2], ($rows, $cols));
                let launch = fp8_tiles::launch::<$rows, $cols, $($rest),*>;
                launch(device, 2, &left, a.scales, &right, b.scales, &mut c, &mut parts, 1, schedule)
            })?
        };
    }
    check_tiles!(128 by 256, 128, 2, 4, 8, 256, 8, 64, 3);
    check_tiles!(128 by 192, 192, 1, 5, 8, 192, 8, 32, 2);
    check_tiles!(128 by 160, 160, 1, 5, 8, 160, 8, 32, 2);
    check_tiles!(64 by 96, 96, 1, 10, 4, 96, 4, 32, 2);
    Ok(())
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

#[test]
fn nothing_is_serialised_or_spills() -> Outcome {
    let code = fp8_tiles::ptx::<128, 256, 128, 2, 4, 8, 128, 16, 64, 3>()?;
    ptx::assert_products_overlap(fp8_tiles::ptx::<128, 128, 128, 1, 6, 8, 128, 8, 64, 3>()?);
    crate::assert_no_spill_among_products(code);
    let code = ptx::sass(code, "sm_90a");
    assert_says(&code, &["QGMMA.64x128x32"]);
    // This would be a loop over the producer's lanes around each copy.
    assert!(!code.contains("ELECT"));
    Ok(())
}

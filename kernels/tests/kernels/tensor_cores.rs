//! The `bf16` GEMM.

use cuda_device::bf16;
use cuda_device::host::{Buffer, Error, Simulator};
use cuda_device::tma::TmaDescriptor;
use harness::{Device, Outcome, on_both};
use kernels::bf16_gemm::{Schedule, bf16_gemm, bf16_gemm_tiles};
use kernels::sgemm::Sizes;

on_both!(
    multiplies_any_shape,
    multiplies_random_shapes,
    multiplies_misaligned_buffers,
    a_split_sum_repeats_its_bits,
    the_kernel_can_be_launched_alone
);

/// The rows of `a` and of `b` repeat after this many, so that the reference is cheap at any size. Both are
/// prime, so a result in the wrong place still shows.
const PERIODS: [usize; 2] = [67, 61];

/// `skip` elements, and then `len` that repeat `pattern`.
fn repeated(
    device: &Device,
    pattern: &[bf16],
    len: usize,
    skip: usize,
) -> Result<Buffer<bf16>, Error> {
    let (mut buffer, mut done) = (device.zeros(skip + len)?, pattern.len().min(len));
    buffer
        .slice_mut(skip..skip + done)
        .copy_from_host(&pattern[..done])?;
    while done < len {
        let more = done.min(len - done);
        let mut part = buffer.slice_mut(skip..skip + done + more);
        let (from, mut to) = part.split_at_mut(done);
        to.copy_from(device, from.slice(..more))?;
        done += more;
    }
    Ok(buffer)
}

/// Compares with sums in `f64`: every row, or the first and last few of a huge result.
fn check(device: &Device, [m, n, k]: [usize; 3], skip: usize) -> Outcome {
    let mut random = fastrand::Rng::with_seed((m + n + k) as u64);
    let mut number = || bf16::from_f32(random.f32() * 2.0 - 1.0);
    let [a, b] = PERIODS.map(|rows| Vec::from_iter((0..rows * k).map(|_| number())));
    let (left, right) = (
        repeated(device, &a, m * k, skip)?,
        repeated(device, &b, n * k, skip)?,
    );
    let mut c = repeated(device, &[bf16::NAN], m * n + 1, skip)?;
    let result = c.slice_mut(skip..skip + m * n);
    bf16_gemm(
        device,
        left.slice(skip..),
        right.slice(skip..),
        result,
        Sizes { m, n, k },
    )?;

    let [a, b] = [a, b].map(|values| Vec::from_iter(values.into_iter().map(f64::from)));
    let dot = |i: usize, j: usize| (0..k).map(|x| a[i * k + x] * b[j * k + x]).sum::<f64>();
    let exact = Vec::from_iter(
        (0..m.min(PERIODS[0])).map(|i| Vec::from_iter((0..n.min(PERIODS[1])).map(|j| dot(i, j)))),
    );
    let few = m.min((1 << 22) / n.max(1));
    for rows in [0..few, few.max(m - few)..m] {
        let found = c
            .slice(skip + rows.start * n..skip + rows.end * n)
            .download()?;
        for (index, found) in found.into_iter().enumerate() {
            let (row, col) = (rows.start + index / n, index % n);
            let exact = exact[row % PERIODS[0]][col % PERIODS[1]];
            // Half a step of `bf16`, and the error of the sums in `f32`.
            let room = exact.abs() / 256.0 + k as f64 * 1e-6;
            assert!(
                (found.to_f64() - exact).abs() <= room,
                "{m} by {n} by {k}: {found} at ({row}, {col}), not {exact}"
            );
        }
    }
    assert!(
        c.slice(skip + m * n..).download()?[0].is_nan(),
        "a store went past the end"
    );
    Ok(())
}

fn multiplies_any_shape(device: &Device) -> Outcome {
    let shapes = [
        [0, 5, 3],
        [5, 0, 3],
        [3, 5, 0],
        [1, 1, 1],
        [37, 29, 21],
        [65, 72, 600],
        [130, 200, 72],
        [200, 264, 200],
        [136, 456, 264],
        [256, 512, 2000],
        [9, 40, 9000],
        [60, 64, 9000],
    ];
    shapes
        .into_iter()
        .try_for_each(|sizes| check(device, sizes, 0))
}

fn multiplies_random_shapes(device: &Device) -> Outcome {
    crate::random_shapes(device).try_for_each(|sizes| check(device, sizes, 0))
}

fn a_split_sum_repeats_its_bits(device: &Device) -> Outcome {
    let (sizes, mut random) = (
        Sizes {
            m: 16,
            n: 16,
            k: 16_384,
        },
        fastrand::Rng::with_seed(1),
    );
    let a = Vec::from_iter((0..16 * sizes.k).map(|_| bf16::from_f32(random.f32() - 0.5)));
    let (a, mut c, mut results) = (device.upload(&a)?, device.zeros(256)?, Vec::new());
    for _ in 0..3 {
        bf16_gemm(device, &a, &a, &mut c, sizes)?;
        results.push(c.download()?);
    }
    assert!(results[0][0].to_f32() > 1000.0 && results.iter().all(|it| *it == results[0]));
    Ok(())
}

fn the_kernel_can_be_launched_alone(device: &Device) -> Outcome {
    let [m, n, k] = [264, 264, 72];
    let ones = device.upload(&vec![bf16::ONE; m * k])?;
    let operand = TmaDescriptor::new(&ones, [m, k])?;
    for is_pair in [true, false] {
        let mut c = device.zeros(m * n)?;
        let mut target = TmaDescriptor::new(&mut c, [m, n])?;
        let schedule = Schedule::new([m, n, k], if is_pair { (256, 256) } else { (64, 64) });
        let launch = match is_pair {
            true => bf16_gemm_tiles::launch::<128, 256, 4, 4>,
            false => bf16_gemm_tiles::launch::<64, 64, 4, 1>,
        };
        launch(device, 4, &operand, &operand, &mut target, 1, schedule)?;
        assert_eq!(c.download()?, vec![bf16::from_f32(72.0); m * n]);
    }
    Ok(())
}

fn multiplies_misaligned_buffers(device: &Device) -> Outcome {
    check(device, [24, 16, 32], 1)
}

#[test]
fn no_order_of_threads_races_or_conflicts() -> Outcome {
    let device = Device::simulator_with(Simulator::new().seed(1).profile(true));
    // Four waves of clusters.
    check(&device, [392, 968, 8], 0)?;
    let profile = device.take_profile().expect("profiling is on");
    assert_eq!(profile.bank_conflicts(), 0, "{profile}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn multiplies_in_many_waves() -> Outcome {
    let device = Device::gpu(0)?;
    let shapes = [
        [1100, 1208, 520],
        [2700, 3001, 999],
        [300, 20_000, 40],
        [9000, 520, 328],
        [8300, 8200, 328],
    ];
    shapes
        .into_iter()
        .try_for_each(|sizes| check(&device, sizes, 0))
}

#[test]
#[ignore = "needs a GPU"]
fn multiplies_past_four_gibibytes() -> Outcome {
    let device = Device::gpu(0)?;
    check(&device, [66_000, 32_777, 8], 0)?;
    check(&device, [8_400_000, 8, 257], 0)
}

//! Transpose, stencil and SGEMM.

use cuda_device::host::{Error, Simulator};
use harness::{Device, Outcome, on_both, ptx};
use kernels::sgemm::{Sizes, sgemm, sgemm_tiles};
use kernels::stencil::{diffuse, stencil, stencil_tiles};
use kernels::transpose::{transpose, transpose_tiles};

on_both!(
    transposes_any_shape,
    diffuses_any_shape,
    multiplies_any_shape
);

const SHAPES: [(usize, usize); 8] = [
    (0, 5),
    (5, 0),
    (1, 1),
    (33, 1025),
    (1025, 33),
    (64, 128),
    (100, 388),
    (132, 68),
];

/// Whole numbers from -8 to 8, whose products add up exactly in any order.
fn numbers(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(-8..=8))).collect()
}

/// The shape's elements, after `skip` others that misalign them.
fn check_transpose(device: &Device, (rows, cols): (usize, usize), skip: usize) -> Outcome {
    let values = Vec::from_iter((0..skip + rows * cols).map(|index| (index % 0xff_fffd) as f32));
    let mut out = device.upload(&vec![f32::NAN; rows * cols])?;
    transpose(
        device,
        device.upload(&values)?.slice(skip..),
        &mut out,
        rows,
        cols,
    )?;
    let expected = (0..rows * cols).map(|index| values[skip + index % rows * cols + index / rows]);
    assert!(out.download()?.into_iter().eq(expected), "{rows} by {cols}");
    Ok(())
}

fn transposes_any_shape(device: &Device) -> Outcome {
    let random = crate::random_shapes(device).map(|[rows, cols, _]| (rows, cols));
    SHAPES
        .into_iter()
        .chain([
            (5000, 2),
            (2, 5001),
            (1201, 8),
            (128, 150),
            (129, 151),
            (301, 95),
        ])
        .chain(random)
        .try_for_each(|shape| check_transpose(device, shape, 0))?;
    check_transpose(device, (64, 128), 1)
}

fn check_stencil(device: &Device, (rows, cols): (usize, usize)) -> Outcome {
    let values = numbers(rows * cols, 1);
    let mut out = device.upload(&vec![f32::NAN; rows * cols])?;
    stencil(device, &device.upload(&values)?, &mut out, rows, cols)?;
    let at = |row: usize, col: usize| values[row.min(rows - 1) * cols + col.min(cols - 1)];
    let expected = (0..rows * cols).map(|index| {
        let (y, x) = (index / cols, index % cols);
        diffuse(
            at(y, x),
            [
                at(y.saturating_sub(1), x),
                at(y + 1, x),
                at(y, x.saturating_sub(1)),
                at(y, x + 1),
            ],
        )
    });
    assert!(out.download()?.into_iter().eq(expected), "{rows} by {cols}");
    Ok(())
}

fn diffuses_any_shape(device: &Device) -> Outcome {
    SHAPES
        .into_iter()
        .chain([(70, 261)])
        .try_for_each(|shape| check_stencil(device, shape))
}

fn check_sgemm(device: &Device, [m, n, k]: [usize; 3]) -> Outcome {
    let (a, b) = (numbers(m * k, 2), numbers(k * n, 3));
    let mut c = device.upload(&vec![f32::NAN; m * n])?;
    sgemm(
        device,
        &device.upload(&a)?,
        &device.upload(&b)?,
        &mut c,
        Sizes { m, n, k },
    )?;
    let c = c.download()?;
    // Freivalds' check: `c * x` equals `a * (b * x)`, exactly, for weights that no error is likely to fit.
    let mut random = fastrand::Rng::with_seed(4);
    let times = |matrix: &[f32], rows: usize, vector: &[f64]| -> Vec<f64> {
        let dot = |row: usize| {
            vector
                .iter()
                .enumerate()
                .map(|(col, x)| f64::from(matrix[row * vector.len() + col]) * x)
                .sum()
        };
        (0..rows).map(dot).collect()
    };
    let weights = Vec::from_iter((0..n).map(|_| f64::from(random.u32(1..1 << 20))));
    assert!(
        times(&c, m, &weights) == times(&a, m, &times(&b, k, &weights)),
        "{m} by {n} by {k}"
    );
    Ok(())
}

fn multiplies_any_shape(device: &Device) -> Outcome {
    let shapes = [
        [0, 3, 3],
        [3, 0, 3],
        [3, 5, 0],
        [1, 1, 1],
        [33, 1025, 7],
        [33, 70, 133],
        [64, 128, 64],
        [100, 72, 52],
        [132, 260, 20],
        [70, 1, 3001],
        [21, 3, 300],
        [7, 9, 5000],
    ];
    shapes
        .into_iter()
        .chain(crate::random_shapes(device))
        .try_for_each(|shape| check_sgemm(device, shape))
}

#[test]
#[ignore = "needs a GPU"]
fn large_ragged_shapes() -> Outcome {
    harness::on_gpu(|device| {
        check_transpose(device, (5_000_001, 1), 0)?;
        check_stencil(device, (1000, 1000))?;
        check_sgemm(device, [1000, 1000, 1000])?;
        check_sgemm(device, [1001, 1003, 1005])?;
        check_sgemm(device, [2052, 2060, 1028])
    })
}

/// The last row of each matrix lies past 2^32 bytes. Too slow for the sanitizer, hence the name.
#[test]
#[ignore = "needs a GPU"]
fn no_fault_past_four_gibibytes() -> Outcome {
    harness::on_gpu(|device| {
        let (rows, cols) = (32_772, 32_772);
        let (last, line) = ((rows - 1) * cols, numbers(cols, 5));
        let (mut input, mut out, mut back) = (
            device.zeros(rows * cols)?,
            device.zeros(rows * cols)?,
            device.zeros(rows * cols)?,
        );
        input.slice_mut(last..).copy_from_host(&line)?;

        transpose(device, &input, &mut out, rows, cols)?;
        assert_eq!(out.slice(last + cols - 1..).download()?, line[cols - 1..]);
        assert_eq!(out.slice(cols - 1..cols).download()?, line[..1]);
        transpose(device, &out, &mut back, cols, rows)?;
        assert_eq!(back.slice(last..).download()?, line);

        stencil(device, &input, &mut out, rows, cols)?;
        assert_eq!(
            out.slice(last - cols..last).download()?,
            Vec::from_iter(line.iter().map(|value| value / 8.0))
        );

        let column = device.upload(&numbers(rows * 4, 6))?;
        sgemm(
            device,
            &column,
            input.slice(last - 3 * cols..),
            &mut out,
            Sizes {
                m: rows,
                n: cols,
                k: 4,
            },
        )?;
        let factor = column.slice(rows * 4 - 1..).download()?[0];
        assert!(
            factor != 0.0
                && out.slice(last..).download()?
                    == Vec::from_iter(line.iter().map(|value| value * factor))
        );
        Ok(())
    })
}

#[test]
fn whole_tiles_have_no_bank_conflicts() -> Outcome {
    let device = Device::simulator_with(Simulator::new().profile(true).seed(7));
    let conflicts = |run: Outcome| -> Result<_, Error> {
        let profile = run.map(|()| device.take_profile().expect("profiling is on"))?;
        assert_eq!(profile.bank_conflicts(), 0, "{profile}");
        Ok(())
    };
    conflicts(check_transpose(&device, (128, 64), 0))?;
    conflicts(check_stencil(&device, (96, 384)))?;
    conflicts(check_sgemm(&device, [32, 64, 32]))?;
    conflicts(check_sgemm(&device, [256, 256, 16]))
}

#[test]
fn aligned_kernels_are_wide_and_stay_in_registers() -> Outcome {
    for source in [
        transpose_tiles::ptx::<16>()?,
        stencil_tiles::ptx::<16>()?,
        sgemm_tiles::ptx::<128, 256, 8, 8, 16, 16>()?,
    ] {
        assert_eq!(ptx::assemble(source).stack_bytes, 0);
        for access in [
            "ld.global.nc",
            "st.volatile.shared",
            "ld.volatile.shared",
            "st.volatile.global",
        ] {
            assert!(ptx::widths(source, access).contains(&16), "{access}");
        }
    }
    Ok(())
}

#[test]
fn eight_blocks_of_the_transpose_and_the_stencil_fit() -> Outcome {
    for source in [transpose_tiles::ptx::<16>()?, stencil_tiles::ptx::<16>()?] {
        let assembled = ptx::assemble(source);
        assert!(assembled.registers <= 32, "{assembled:?}");
    }
    Ok(())
}

/// Each round of the main loop has a barrier, so this covers the loop and all that follows it.
#[test]
fn no_check_is_left_in_the_loop_of_sgemm() -> Outcome {
    for source in [
        sgemm_tiles::ptx::<128, 256, 8, 8, 16, 16>()?,
        sgemm_tiles::ptx::<32, 64, 16, 4, 4, 4>()?,
    ] {
        assert!(!ptx::can_trap_after_a_barrier(source));
    }
    Ok(())
}

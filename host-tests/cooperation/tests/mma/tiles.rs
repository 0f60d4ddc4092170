//! The safe layer, for both teams.

use cooperation::tiles::{self, Slab, of_warp, of_warpgroup};
use cuda_device::host::{Error, Simulator};
use cuda_device::prelude::*;
use cuda_device::shared::SharedStages;
use cuda_device::tile::{self, Sums, Team, View, Warp, Warpgroup};
use cuda_device::tma::TmaDescriptor;
use harness::{Device, Outcome, assert_says, failure, on_both, ptx};

use crate::matrices::{Square, TRANSPOSITIONS};

on_both!(
    factors_may_be_transposed_or_in_registers,
    sums_are_mapped_and_reduced,
    a_warpgroup_has_every_width,
    uniform_branches_are_accepted,
    two_rings_of_one_type_stay_apart,
    sums_may_lie_in_memory,
    consumers_add_any_number_of_stages,
    work_runs_once_for_each_turn,
    each_stage_joins_each_total,
    a_pair_shares_its_loads,
);

fn factors_may_be_transposed_or_in_registers(device: &Device) -> Outcome {
    let square = Square::random(128);
    let input = device.upload(&square.elements::<bf16>())?;
    for rows in [16, 64] {
        let mut out = device.zeros(6 * rows * 72)?;
        match rows {
            16 => of_warp::transpositions::launch(device, 1, &input, &mut out)?,
            _ => of_warpgroup::transpositions::launch(device, 1, &input, &mut out)?,
        }
        let cases = TRANSPOSITIONS.into_iter().chain([[false; 2], [true; 2]]);
        for (found, transposed) in out.download()?.chunks(rows * 72).zip(cases) {
            let exact = square.product([rows, 72, 32], [[8, 64], [16, 0]], transposed);
            assert_eq!(found, exact, "{rows} rows, {transposed:?}");
        }
    }
    Ok(())
}

fn sums_are_mapped_and_reduced(device: &Device) -> Outcome {
    let mut random = fastrand::Rng::with_seed(1);
    for rows in [16, 64] {
        let matrix = Vec::from_iter((0..rows * 32).map(|_| f32::from(random.i8(..))));
        let input = device.upload(&matrix)?;
        let (mut out, mut lines) = (device.zeros(5 * rows * 32)?, device.zeros(3 * rows)?);
        match rows {
            16 => of_warp::arithmetic::launch(device, 1, &input, &mut out, &mut lines)?,
            _ => of_warpgroup::arithmetic::launch(device, 1, &input, &mut out, &mut lines)?,
        }
        let changes: [fn(f32, f32, f32) -> f32; 5] = [
            |row, col, x| if col <= row { x } else { -1.0 },
            |_, _, x| x * x - x,
            |row, col, x| x * row + col,
            |_, _, x| x,
            |_, _, x| x,
        ];
        for (found, change) in out.download()?.chunks(rows * 32).zip(changes) {
            let exact = (0..rows * 32).map(|i| change((i / 32) as f32, (i % 32) as f32, matrix[i]));
            assert_eq!(found, Vec::from_iter(exact));
        }
        let most = (matrix.chunks(32)).map(|row| row.iter().copied().fold(f32::MIN, f32::max));
        let totals = (matrix.chunks(512))
            .flat_map(|warp| (0..32).map(|col| warp[col..].iter().step_by(32).sum::<f32>()));
        assert_eq!(lines.download()?, Vec::from_iter(most.chain(totals)));
    }
    Ok(())
}

fn a_warpgroup_has_every_width(device: &Device) -> Outcome {
    let value = |row: usize| (row % 7) as f32;
    let matrix = Vec::from_iter((0..256 * 16).map(|i| f16::from_f32(value(i / 16))));
    let mut out = device.zeros(32 * 64)?;
    tiles::every_width::launch(device, 1, &device.upload(&matrix)?, &mut out)?;
    for (found, width) in out.download()?.chunks(64).zip((8..).step_by(8)) {
        let exact: f32 = (0..width).map(|col| 16.0 * value(col) * col as f32).sum();
        assert_eq!(found, [exact; 64], "{width} columns");
    }
    Ok(())
}

fn uniform_branches_are_accepted(device: &Device) -> Outcome {
    let (counts, mut cells) = (device.upload(&[0, 3, 1])?, device.upload(&[10, 0])?);
    let mut out = device.zeros(3)?;
    tiles::uniform_branches::launch(device, 1, &counts, 2, &mut cells, &mut out)?;
    assert_eq!(out.download()?, [12.0, 15.0, 14.0]);
    assert_eq!(cells.download()?, [10, 10]);
    Ok(())
}

fn two_rings_of_one_type_stay_apart(device: &Device) -> Outcome {
    let mut random = fastrand::Rng::with_seed(2);
    let [a, b] =
        [(); 2].map(|()| Vec::from_iter((0..60 * 256).map(|_| bf16::from(random.i8(-1..2)))));
    let (left, right, mut out) = (
        device.upload(&a)?,
        device.upload(&b)?,
        device.zeros(60 * 56)?,
    );
    let left = TmaDescriptor::new(&left, [60, 256])?;
    let right = TmaDescriptor::new(&right, [60, 256])?;
    let mut target = TmaDescriptor::new(&mut out, [60, 56])?;
    tiles::rings::launch(device, 1, &left, &right, &mut target, 2)?;
    let term = |i: usize, k: usize| a[i / 56 * 256 + k].to_f32() * b[i % 56 * 256 + k].to_f32();
    let exact = (0..60 * 56).map(|i| bf16::from_f32((0..256).map(|k| term(i, k)).sum()));
    assert_eq!(out.download()?, Vec::from_iter(exact));
    Ok(())
}

fn consumers_add_any_number_of_stages(device: &Device) -> Outcome {
    let x = device.upload(&vec![bf16::ONE; 64 * 320])?;
    let (x, mut out) = (TmaDescriptor::new(&x, [64, 320])?, device.zeros(2 * 4096)?);
    for steps in [5, 1, 0] {
        tiles::two_consumers::launch(device, 1, &x, steps, &mut out)?;
        assert_eq!(out.download()?, [64.0 * steps as f32; 2 * 4096]);
    }
    Ok(())
}

fn work_runs_once_for_each_turn(device: &Device) -> Outcome {
    let x = device.upload(&vec![bf16::ONE; 64 * 320])?;
    let x = TmaDescriptor::new(&x, [64, 320])?;
    for steps in [5, 1] {
        let (mut numbers, mut out) = (device.zeros(64 * 192)?, device.zeros(2048)?);
        let mut target = TmaDescriptor::new(&mut numbers, [64, 192])?;
        tiles::hidden_stores::launch(device, 1, &x, steps, &mut target, &mut out)?;
        let sum = |i: usize| match i % 64 + 3 <= i / 64 {
            true => 64.0 * steps as f32,
            false => -1.0,
        };
        assert_eq!(out.download()?.concat(), Vec::from_iter((0..4096).map(sum)));
        let row = (0..128).chain([0; 64]).map(<bf16 as From<u8>>::from);
        assert_eq!(numbers.download()?, Vec::from_iter(row).repeat(64));
    }
    Ok(())
}

fn each_stage_joins_each_total(device: &Device) -> Outcome {
    let mut random = fastrand::Rng::with_seed(3);
    let x = Vec::from_iter((0..192 * 160).map(|_| bf16::from(random.i8(-3..4))));
    let input = device.upload(&x)?;
    let input = TmaDescriptor::new(&input, [192, 160])?;
    let term = |row: usize, col: usize, k: usize| {
        x[160 * row + k].to_f32() * x[160 * col + k].to_f32() * (1 + k / 32 + col / 8) as f32
    };
    for (kernel, width) in [96, 96, 96, 192, 192, 192].into_iter().enumerate() {
        let launch = match kernel {
            0 => tiles::warpgroup_folds::launch::<96, 1>,
            1 => tiles::warpgroup_folds::launch::<48, 2>,
            2 => tiles::warps_fold::launch::<96, 1>,
            3 => tiles::warpgroup_folds::launch::<192, 1>,
            4 => tiles::warpgroup_folds::launch::<96, 2>,
            _ => tiles::warps_fold::launch::<96, 2>,
        };
        let mut outs =
            [0, 1, 4, 5].map(|steps| (steps, device.upload(&vec![f32::NAN; 64 * width]).unwrap()));
        for (steps, out) in &mut outs {
            launch(device, 1, &input, *steps, out)?;
        }
        for (steps, out) in &outs {
            let sum = |i| (0..32 * steps).map(|k| term(i / width, i % width, k)).sum();
            let exact: Vec<f32> = (0..64 * width).map(sum).collect();
            assert_eq!(out.download()?, exact, "kernel {kernel}, {steps} steps");
        }
    }
    Ok(())
}

fn run_pair(device: &Device, missing: usize) -> Result<Vec<f32>, Error> {
    let x = Vec::from_iter((0..64 * 320).map(|i| bf16::from_f32((i / 320) as f32)));
    let (x, mut out) = (device.upload(&x)?, device.zeros(2 * 4096)?);
    let x = TmaDescriptor::new(&x, [64, 320])?;
    tiles::pair::launch(device, 2, &x, 5, missing, &mut out)?;
    out.download()
}

fn a_pair_shares_its_loads(device: &Device) -> Outcome {
    let exact = Vec::from_iter((0..4096).map(|i| (320 * (i / 64) * (i % 64)) as f32));
    assert_eq!(run_pair(device, 0)?, exact.repeat(2));
    Ok(())
}

/// No warp waits for the last slab, so only the code after the body keeps it from outliving a block.
#[test]
fn a_pair_that_disagrees_never_ends() {
    let error = run_pair(&Device::simulator(), 1).expect_err("half a slab is missing");
    assert_says(error, &["full", "bytes"]);
}

#[test]
fn no_order_of_threads_races_in_a_ring() -> Outcome {
    (0..3).try_for_each(|seed| {
        let device = Device::simulator_with(Simulator::new().seed(seed));
        two_rings_of_one_type_stay_apart(&device)?;
        a_pair_shares_its_loads(&device)
    })
}

fn sums_may_lie_in_memory(device: &Device) -> Outcome {
    let (ones, mut out) = (device.upload(&[bf16::ONE; 64 * 64])?, device.zeros(64 * 8)?);
    let x = TmaDescriptor::new(&ones, [64, 64])?;
    tiles::indexed_sums::launch(device, 1, &x, 1, 2, &mut out)?;
    assert_eq!(out.download()?, [3.0 * 64.0; 64 * 8]);
    // The assembler gives a code to each access of a register in flight that it has to repair.
    let report = ptx::assemble(tiles::indexed_sums::ptx()?).report;
    assert!(!report.contains("(C75"), "{report}");
    Ok(())
}

#[test]
fn tiles_stay_in_registers_and_hints_reach_the_copies() -> Outcome {
    let kernels = [
        of_warp::transpositions::ptx()?,
        of_warp::arithmetic::ptx()?,
        of_warpgroup::transpositions::ptx()?,
        tiles::every_width::ptx()?,
        tiles::rings::ptx()?,
        tiles::two_consumers::ptx()?,
        tiles::warpgroup_folds::ptx::<96, 1>()?,
        tiles::warpgroup_folds::ptx::<48, 2>()?,
        tiles::warpgroup_folds::ptx::<192, 1>()?,
        tiles::warpgroup_folds::ptx::<96, 2>()?,
    ];
    kernels.into_iter().for_each(ptx::assert_products_overlap);
    assert!(!of_warp::arithmetic::ptx()?.contains("stmatrix"));
    let hints = [
        "evict_first",
        "evict_last",
        "bytes.L2::cache_hint",
        "bulk_group.L2::cache_hint",
    ];
    assert_says(tiles::rings::ptx()?, &hints);
    Ok(())
}

#[shared]
static ZEROS: SharedStages<Slab<64>, 2> = SharedStages::UNINIT;

/// Defines a test that runs `$body` in one warpgroup on the simulator, and expects a report with these parts.
macro_rules! reports {
    ($name:ident, $parts:expr, $body:block) => {
        #[test]
        fn $name() {
            #[kernel(block = 128, arch = "sm_90a")]
            fn wrong() {
                (0..2).for_each(|index| ZEROS.stage(index).block_fill(bf16::ZERO));
                cooperation::products::publish();
                $body
            }
            let device = Device::simulator();
            let error = failure(&device, wrong::launch(&device, 1)).to_string();
            assert_says(&error, &$parts);
            assert_says(&error, &["mma/tiles.rs"]);
        }
    };
}

reports!(
    a_lane_that_stays_away_is_reported,
    ["needs all 32 lanes"],
    {
        if warp::lane() != 5 {
            _ = Sums::<Warp, 64>::product(ZEROS.part::<16, 64>(0, 0), ZEROS.stage(0));
        }
    }
);

reports!(a_warp_that_stays_away_is_reported, ["wgmma.fence"], {
    if Warp::rank() != 2 {
        _ = Sums::<Warpgroup, 64>::product(ZEROS.stage(0), ZEROS.stage(0));
    }
});

reports!(
    warps_with_different_tiles_are_reported,
    ["the same operands"],
    {
        _ = Sums::<Warpgroup, 64>::product(ZEROS.stage(0), ZEROS.stage(Warp::rank() % 2));
    }
);

reports!(a_store_under_a_running_product_is_reported, ["`wgmma`"], {
    let mut sums = Sums::<Warpgroup, 64>::ZERO;
    sums.add_product_while(ZEROS.stage(0), ZEROS.stage(0), || {
        ZEROS
            .stage(0)
            .store(thread::rank() / 64, thread::rank() % 64, bf16::ONE);
    });
});

reports!(
    a_part_between_runs_panics,
    ["multiple of 8 rows and of 8 columns", "column 4"],
    {
        ZEROS.part::<16, 16>(0, 4);
    }
);

reports!(
    an_operand_across_two_tiles_panics,
    ["within one tile", "48"],
    {
        _ = Sums::<Warpgroup, 24>::product(ZEROS.stage(0), ZEROS.part::<64, 24>(0, 48));
    }
);

reports!(a_stage_that_is_never_sent_is_reported, ["full"], {
    let (mut sender, mut receiver) = tile::ring!(&ZEROS, 2, 4).split();
    if thread::rank() == 0 {
        sender.send(|_, _| {});
    }
    let _held = [receiver.receive(), receiver.receive()];
});

reports!(a_second_sender_panics, ["two senders use one ring"], {
    let (mut sender, _) = tile::ring!(&ZEROS, 2, 4).split();
    if thread::rank() < 2 {
        sender.send(|_, _| {});
    }
});

reports!(sums_from_no_stages_panic, ["at least one stage"], {
    let (_, mut receiver) = tile::ring!(&ZEROS, 2, 4).split();
    _ = Sums::<Warpgroup, 64>::from_stages(&mut receiver, 0, |it| (it, it), (0, drop));
});

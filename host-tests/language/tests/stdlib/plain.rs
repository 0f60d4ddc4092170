//! Plain loops give the same values and the same panics after the link step has made them fast.

use harness::{Device, Outcome, assert_says, failure, on_both, ptx};
use language::plain::*;
use language::scramble;

on_both!(
    a_loop_may_have_any_count,
    so_may_one_that_all_threads_share,
    a_fixed_load_serves_every_turn,
    a_fixed_load_that_is_reached_faults,
    a_fault_within_a_batch_names_its_own_line,
    of_two_faults_the_earlier_is_named,
    sizes_may_be_small_or_large,
    a_grid_may_be_deep,
    a_column_is_summed,
    a_product_fuses_only_if_asked,
    neighbouring_cells_move_as_one,
);

fn a_loop_may_have_any_count(device: &Device) -> Outcome {
    let data = Vec::from_iter((0..512).map(|n| scramble(n) as u32 % 512));
    let (input, mut sums, mut out) = (device.upload(&data)?, device.zeros(64)?, device.zeros(64)?);
    gather::launch(device, 1, &input, &input, &input, &mut sums)?;
    let sum = |n| {
        data[..n]
            .iter()
            .map(|&it| it * data[it as usize])
            .sum::<u32>()
    };
    assert_eq!(sums.download()?, Vec::from_iter((0..64).map(sum)));
    for step in [1, 2, 7] {
        walks::launch(device, 1, &input, step, &mut out)?;
        assert_eq!(
            out.download()?,
            Vec::from_iter((0..64).map(|n| walks_of(&data, n, step)))
        );
    }
    Ok(())
}

fn so_may_one_that_all_threads_share(device: &Device) -> Outcome {
    let data = Vec::from_iter((0..128).map(|n| scramble(n) as u32 % 512));
    let (input, mut sums) = (device.upload(&data)?, device.zeros(64)?);
    for count in 0..36 {
        windows::launch(device, 1, &input, count, &mut sums)?;
        let sum = |first: usize| data[first..first + count].iter().sum::<u32>();
        assert_eq!(sums.download()?, Vec::from_iter((0..64).map(sum)));
    }
    Ok(())
}

#[test]
fn only_a_count_that_all_threads_share_has_a_batch_of_three() -> Outcome {
    let has_three = |code: &str, each: usize| {
        code.split("bra")
            .any(|it| ptx::count(it, "ld.global") == 3 * each)
    };
    assert!(has_three(windows::ptx()?, 1));
    assert!(!has_three(gather::ptx()?, 1) && !has_three(gather::ptx()?, 2));
    Ok(())
}

fn a_fixed_load_serves_every_turn(device: &Device) -> Outcome {
    let data = Vec::from_iter((0..64).map(|n| scramble(n) as u32 % 64));
    let (input, mut sums) = (device.upload(&data)?, device.zeros(64)?);
    distances::launch(device, 1, &input, &input, &mut sums)?;
    let distance = |own: usize, other: usize| data[data[other] as usize].abs_diff(data[own]);
    let sum = |own| (0..own % 40).map(|other| distance(own, other)).sum::<u32>();
    assert_eq!(sums.download()?, Vec::from_iter((0..64).map(sum)));
    Ok(())
}

fn a_fixed_load_that_is_reached_faults(device: &Device) -> Outcome {
    let (zeros, mut sums) = (device.zeros(64)?, device.zeros(64)?);
    let launch = distances::launch(device, 1, zeros.slice(..63), &zeros, &mut sums);
    assert_says(failure(device, launch), &["src/plain.rs", "out of bounds"]);
    Ok(())
}

#[test]
fn a_fixed_load_leaves_its_loop() -> Outcome {
    let parts = distances::ptx()?.split("bra");
    let mut loads = parts.map(|it| it.matches("ld.global").count());
    assert_eq!(loads.find(|&it| it > 0), Some(1));
    // A batch has a load for each of its turns, and no more.
    assert_eq!(loads.max(), Some(8));
    Ok(())
}

/// Gathers with a column out of bounds at 13, and with so many weights. The panic must be on `line`.
fn gather_fails(device: &Device, weights: usize, line: u32) -> Outcome {
    let columns = Vec::from_iter((0..64).map(|k| if k == 13 { u32::MAX } else { k }));
    let (columns, mut sums) = (device.upload(&columns)?, device.zeros(64)?);
    let launch = gather::launch(
        device,
        1,
        &columns,
        columns.slice(..weights),
        &columns,
        &mut sums,
    );
    assert_says(failure(device, launch), &[&format!("src/plain.rs:{line}")]);
    Ok(())
}

fn a_fault_within_a_batch_names_its_own_line(device: &Device) -> Outcome {
    gather_fails(device, 14, GATHER_LINE)
}

fn of_two_faults_the_earlier_is_named(device: &Device) -> Outcome {
    gather_fails(device, 12, GATHER_LINE + 1)
}

fn sizes_may_be_small_or_large(device: &Device) -> Outcome {
    let sizes = [
        1,
        7,
        (1 << 28) - 1,
        1 << 28,
        1 << 31,
        (1 << 32) - 9,
        1 << 40,
    ];
    let mut out = device.zeros(64)?;
    for (n, shift) in sizes.into_iter().flat_map(|n| sizes.map(|it| (n, it - 1))) {
        places::launch(device, 1, n, shift, &mut out)?;
        assert_eq!(
            out.download()?,
            Vec::from_iter((0..64).map(|i| places_of(i, n, shift)))
        );
    }
    Ok(())
}

fn a_grid_may_be_deep(device: &Device) -> Outcome {
    let mut out = device.zeros(11)?;
    deep_grid::launch(device, (1, 1, 11), 100, &mut out)?;
    let expected = (1..11).map(|z| (z * 1_000_000_000 + 1) % 11 + 100 / z);
    assert_eq!(out.download()?[1..], Vec::<u64>::from_iter(expected));
    Ok(())
}

fn a_product_fuses_only_if_asked(device: &Device) -> Outcome {
    let (x, mut out) = (1.0_f32 + 1.0 / 8192.0, device.zeros(1)?);
    let (rounded, fused) = (x * x - 1.0, x.mul_add(x, -1.0));
    assert_ne!(rounded, fused);
    square_less_one::launch::<false>(device, 1, x, &mut out)?;
    assert_eq!(out.download()?, [rounded]);
    square_less_one::launch::<true>(device, 1, x, &mut out)?;
    assert_eq!(
        out.download()?,
        [if device.is_simulator() {
            rounded
        } else {
            fused
        }]
    );
    Ok(())
}

fn neighbouring_cells_move_as_one(device: &Device) -> Outcome {
    let mut out = device.zeros(64)?;
    neighbours::launch(device, 1, &mut out)?;
    assert_eq!(out.download()?[63], 1 + 2 + 3);
    Ok(())
}

#[test]
fn ptxas_merges_neighbouring_cells() -> Outcome {
    assert_says(
        ptx::sass(neighbours::ptx()?, "sm_90"),
        &["LDS.128", "STS.128"],
    );
    Ok(())
}

#[test]
fn a_batch_has_many_loads_between_two_branches() -> Outcome {
    let loads = |code: &str| code.matches("ld.global.nc").count();
    assert!(gather::ptx()?.split("bra").map(loads).max() >= Some(8));
    Ok(())
}

fn a_column_is_summed(device: &Device) -> Outcome {
    let (matrix, mut totals) = (Vec::from_iter(0..39 * 50), device.zeros(50)?);
    column_totals::launch(device, 1, &device.upload(&matrix)?, &mut totals)?;
    let total = |column: u32| (0..39).map(|row| row * 50 + column).sum::<u32>();
    assert_eq!(totals.download()?, Vec::from_iter((0..50).map(total)));
    Ok(())
}

#[test]
fn a_walk_down_a_column_gets_more_registers() -> Outcome {
    assert!(ptx::assemble(column_totals::ptx()?).registers > 32);
    assert!(!gather::ptx()?.contains(".minnctapersm"));
    Ok(())
}

#[test]
fn small_sizes_are_divided_without_a_test_of_their_own() -> Outcome {
    let divisions = |code: &str| code.matches("div.u32").count() + code.matches("rem.u32").count();
    assert!(places::ptx()?.split("bra").map(divisions).max() >= Some(3));
    Ok(())
}

#[test]
fn a_cell_that_a_loop_waits_on_is_read_from_the_whole_device() -> Outcome {
    let scopes = ["ld.relaxed.gpu.global", "ld.relaxed.cta.global"];
    let source = wait_on_a_cell::ptx()?;
    assert_eq!(scopes.map(|it| ptx::count(source, it)), [1, 1]);
    assert_eq!(ptx::count(wait_and_count::ptx()?, scopes[1]), 0);
    Ok(())
}

/// The simulator would report the race.
#[test]
#[ignore = "needs a GPU"]
fn a_wait_on_another_block_ends() -> Outcome {
    harness::on_gpu(|device| {
        let mut flags = device.zeros(2)?;
        wait_on_a_cell::launch(device, 2, &mut flags)?;
        assert_eq!(flags.download()?, [1, 0]);
        Ok(())
    })
}

#[test]
fn a_default_for_a_wide_load_stays_in_registers() -> Outcome {
    assert_eq!(packs_or_zeros::resources()?.local_bytes, 0);
    Ok(())
}

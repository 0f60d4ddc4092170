//! A launch takes a kernel's shortcut only if the checks that it lacks would pass.

use cuda_device::host::__private::taken_shortcut;
use cuda_device::host::Launch;
use harness::{Device, Outcome, assert_says, failure, on_both, ptx};
use language::scramble;
use language::shortcuts::*;

on_both!(
    a_buffer_that_just_fits_needs_no_check,
    one_that_is_an_element_short_faults,
    fields_are_read_with_their_signs,
    a_walk_below_zero_faults,
    an_optional_index_still_faults,
    grids_and_sizes_may_be_any,
    the_greatest_of_the_loaded_rows_faults,
);

fn noise(len: usize) -> Vec<u32> {
    Vec::from_iter((0..len as u64).map(|n| scramble(n) as u32 % 1000))
}

#[track_caller]
fn assert_fails_at(device: &Device, launch: Outcome, line: u32) {
    assert_says(
        failure(device, launch),
        &[&format!("src/shortcuts.rs:{line}")],
    );
}

fn a_buffer_that_just_fits_needs_no_check(device: &Device) -> Outcome {
    let (w, h) = (13, 6);
    let cells = noise(w * h);
    let is_inner = |i: usize| i >= w && i % w < w - 1;
    let sum = |i| {
        if is_inner(i) {
            cells[i - w] + cells[i + 1]
        } else {
            0
        }
    };
    for blocks in [(2, 2), (5, 3)] {
        let mut out = device.zeros(w * h)?;
        corners::launch(device, blocks, &device.upload(&cells)?, w, h, &mut out)?;
        let shortcut = taken_shortcut().expect("the premises hold");
        assert_eq!(out.download()?, Vec::from_iter((0..w * h).map(sum)));
        assert!(shortcut.panics.is_empty());
        assert_eq!(ptx::count(shortcut.ptx, "mul.lo.s64"), 0);
    }
    Ok(())
}

fn one_that_is_an_element_short_faults(device: &Device) -> Outcome {
    let (cells, mut out) = (device.upload(&noise(78))?, device.zeros(78)?);
    corners::launch(device, (2, 2), &cells, 13, 6, &mut out)?;
    let launch = corners::launch(device, (2, 2), cells.slice(..77), 13, 6, &mut out);
    assert!(taken_shortcut().is_none());
    assert_fails_at(device, launch, RIGHT_LINE);
    Ok(())
}

/// Its first thread ends at index 0, and its last starts at index 99.
const DOWN: Walk = Walk {
    count: 35,
    first: 68,
    step: -2,
    skip: None,
};
const UP: Walk = Walk {
    first: 0,
    step: 2,
    ..DOWN
};

fn fields_are_read_with_their_signs(device: &Device) -> Outcome {
    let data = noise(100);
    let (input, mut sums) = (device.upload(&data)?, device.zeros(32)?);
    let skip = Some(99);
    for plan in [UP, Walk { skip, ..UP }, DOWN] {
        walk::launch(device, 1, &input, plan, &mut sums)?;
        assert!(taken_shortcut().is_some(), "{plan:?}");
        assert_eq!(
            sums.download()?,
            Vec::from_iter((0..32).map(|it| walked(&data, plan, it)))
        );
    }
    Ok(())
}

fn a_walk_below_zero_faults(device: &Device) -> Outcome {
    let (input, mut sums) = (device.upload(&noise(100))?, device.zeros(32)?);
    let launch = walk::launch(device, 1, &input, Walk { first: 67, ..DOWN }, &mut sums);
    assert_fails_at(device, launch, WALK_LINE);
    Ok(())
}

fn an_optional_index_still_faults(device: &Device) -> Outcome {
    let (input, mut sums) = (device.upload(&noise(100))?, device.zeros(32)?);
    let launch = walk::launch(
        device,
        1,
        &input,
        Walk {
            skip: Some(100),
            ..UP
        },
        &mut sums,
    );
    assert!(taken_shortcut().is_some());
    assert_fails_at(device, launch, WALK_LINE + 3);
    Ok(())
}

fn grids_and_sizes_may_be_any(device: &Device) -> Outcome {
    let (flat, last) = (Launch::new(4).block(6), i32::MAX as usize - 23);
    for (shape, first, is_short) in [
        (flat, 0, true),
        (flat, last, true),
        (flat, last + 1, false),
        (flat, 1 << 40, false),
        (Launch::new((2, 2)).block(6), 0, false),
        (Launch::new(4).block((2, 1, 3)), 0, false),
    ] {
        let mut out = device.zeros(24)?;
        number::launch(device, shape, first, &mut out)?;
        assert_eq!(
            taken_shortcut().is_some(),
            is_short,
            "{shape:?} from {first}"
        );
        assert_eq!(
            out.download()?,
            Vec::from_iter((first..first + 24).map(|it| it / 3 % 24))
        );
    }
    Ok(())
}

fn the_greatest_of_the_loaded_rows_faults(device: &Device) -> Outcome {
    let (mut ids, table) = (noise(37), noise(32 * 1000));
    let (rows, mut sums) = (device.upload(&table)?, device.zeros(32)?);
    look_up::launch(device, 1, &device.upload(&ids)?, &rows, 32, &mut sums)?;
    let sum = |col| ids.iter().map(|&id| table[id as usize * 32 + col]).sum();
    assert_eq!(sums.download()?, Vec::<u32>::from_iter((0..32).map(sum)));
    // In 32 bits, this row would be the first.
    ids[5] = 1 << 27;
    let launch = look_up::launch(device, 1, &device.upload(&ids)?, &rows, 32, &mut sums);
    assert!(taken_shortcut().is_some());
    assert_fails_at(device, launch, TABLE_LINE);
    Ok(())
}

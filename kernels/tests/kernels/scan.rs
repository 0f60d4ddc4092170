use cuda_device::host::{Queue, SeedFailure, Simulator};
use harness::{Device, Outcome, on_both};
use kernels::scan::{Scratch, TILE, scan, scan_tiles};

use crate::parts::{random, repeated, shuffled_without_conflicts, with_lengths};

on_both!(
    any_length_and_start,
    replays_and_launches_share_a_scratch,
    old_posts_are_ignored_when_the_stamps_start_over,
    the_kernel_scans_by_itself,
);

/// Scans `len` elements from the first start to the second, and checks what lies around them too.
fn check(
    queue: &impl Queue,
    scratch: &mut Scratch,
    (from, to): (usize, usize),
    len: usize,
) -> Outcome {
    let device = queue.device();
    let values = random(from + len + 4, |rng| rng.u32(..));
    let mut expected = vec![7; to + len + 4];
    let (input, mut out) = (device.upload(&values)?, device.upload(&expected)?);
    scan(
        queue,
        input.slice(from..from + len),
        out.slice_mut(to..to + len),
        scratch,
    )?;

    let mut sum = 0_u32;
    for (slot, &value) in expected[to..to + len].iter_mut().zip(&values[from..]) {
        sum = sum.wrapping_add(value);
        *slot = sum;
    }
    let wrong = out
        .download()?
        .iter()
        .zip(&expected)
        .position(|(a, b)| a != b);
    assert_eq!(wrong, None, "{len} from {from} to {to}");
    Ok(())
}

fn any_length_and_start(device: &Device) -> Outcome {
    let (stream, scratch) = (device.stream()?, &mut Scratch::new(device)?);
    for len in [0, 1, 5, TILE - 1, TILE, 2 * TILE + 1] {
        check(device, scratch, (0, 0), len)?;
    }
    for starts in [(1, 0), (4, 3), (2, 2)] {
        check(&stream, scratch, starts, TILE + 2051)?;
    }
    Ok(())
}

/// Under a seed some tile looks back at one that has not started.
fn old_posts_are_ignored_when_the_stamps_start_over(device: &Device) -> Outcome {
    let scratch = &mut Scratch::new(device)?;
    check(device, scratch, (0, 0), 4 * TILE)?;
    check(device, scratch, (0, 0), 4 * TILE - 1)?;
    // There are 1,023 stamps, so the last scan has that of the second.
    for _ in 0..1022 {
        check(device, scratch, (0, 0), 0)?;
    }
    check(device, scratch, (0, 0), 4 * TILE - 2)
}

fn replays_and_launches_share_a_scratch(device: &Device) -> Outcome {
    let (len, scratch) = (3 * TILE, &mut Scratch::new(device)?);
    let (mut input, mut out) = (device.zeros(len)?, device.zeros(len)?);
    let graph = device.record(|recorder| scan(recorder, &input, &mut out, scratch))?;
    for step in 1..=3 {
        input.copy_from_host(&vec![step; len])?;
        graph.replay(device)?;
        assert!(
            out.download()?
                .into_iter()
                .eq((1..=len as u32).map(|count| count * step))
        );
        if step == 2 {
            check(device, scratch, (0, 0), len)?;
        }
    }
    Ok(())
}

#[test]
fn any_schedule() -> Outcome {
    shuffled_without_conflicts(old_posts_are_ignored_when_the_stamps_start_over)?;
    shuffled_without_conflicts(replays_and_launches_share_a_scratch)
}

#[test]
#[should_panic = "a scan of 3 elements needs an output of as many, found 2"]
fn the_lengths_are_equal() {
    with_lengths(3, 2, |device, input, out| {
        scan(device, input, out, &mut Scratch::new(device)?)
    });
}

/// With this many blocks at once, a look-back reads two levels.
#[test]
#[ignore = "needs a GPU"]
fn hundreds_of_tiles() -> Outcome {
    harness::on_gpu(|device| {
        let scratch = &mut Scratch::new(device)?;
        check(device, scratch, (0, 0), 200 * TILE + 77)?;
        check(device, scratch, (3, 1), 100 * TILE + 1)
    })
}

#[test]
#[ignore = "needs a GPU"]
fn no_fault_past_2_to_the_32_elements() -> Outcome {
    harness::on_gpu(|device| {
        let len = (1 << 32) + 100_003;
        let (input, mut out) = (repeated(device, &[1, 2, 4], len)?, device.zeros(len)?);
        scan(device, &input, &mut out, &mut Scratch::new(device)?)?;
        for start in [0, 1 << 30, 1 << 31, len - 200_000] {
            let expected =
                (start..start + 200_000).map(|at| (at / 3 * 7 + [1, 3, 7][at % 3]) as u32);
            let found = out.slice(start..start + 200_000).download()?;
            assert!(found.into_iter().eq(expected), "from {start}");
        }
        Ok(())
    })
}

/// A stale post is an earlier scan's.
#[test]
fn a_look_back_is_right_with_stale_loads() -> Result<(), SeedFailure> {
    Simulator::new().try_seeds(0..8, |simulator| {
        let device = Device::simulator_with(simulator);
        let scratch = &mut Scratch::new(&device)?;
        check(&device, scratch, (0, 0), 4 * TILE)?;
        check(&device, scratch, (0, 0), 4 * TILE - 1)
    })
}

fn the_kernel_scans_by_itself(device: &Device) -> Outcome {
    let (mut statuses, mut out) = (device.zeros(3 * 16)?, device.zeros(2 * TILE + 1)?);
    for epoch in [1, 2] {
        let input = device.upload(&vec![u32::from(epoch); out.len()])?;
        scan_tiles::launch(device, 3, &input, &mut out, &mut statuses, epoch, 0)?;
        let sums = (1..=out.len() as u32).map(|count| count * u32::from(epoch));
        assert_eq!(out.download()?, Vec::from_iter(sums));
    }
    Ok(())
}

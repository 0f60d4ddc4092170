//! The radix sort, against the standard library's.

use cuda_device::host::{Error, Simulator};
use harness::{Device, Outcome, on_both};
use kernels::sort::{Scratch, Tiling, count_digits, sort, sort_by_digit, sort_with};

use crate::parts::with_lengths;

on_both!(
    any_length,
    skewed_keys,
    parts_on_streams,
    the_kernels_sort_by_themselves,
    wide_positions_pass_2_to_the_32
);

fn random(len: usize, seed: u64) -> Vec<u32> {
    let mut state = seed;
    let mut next = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 32) as u32
    };
    (0..len).map(|_| next()).collect()
}

fn masked(len: usize, mask: u32) -> Vec<u32> {
    random(len, 9).iter().map(|key| key & mask).collect()
}

#[track_caller]
fn assert_sorts(found: &[u32], keys: &[u32]) {
    let mut expected = keys.to_vec();
    expected.sort_unstable();
    let wrong = found.iter().zip(&expected).position(|(a, b)| a != b);
    assert_eq!((found.len(), wrong), (keys.len(), None));
}

#[track_caller]
fn check(device: &Device, keys: &[u32], scratch: &mut Scratch) -> Outcome {
    let (input, mut out) = (
        device.upload(keys)?,
        device.upload(&vec![0xdead; keys.len()])?,
    );
    sort_with(
        Tiling::choose(device, keys.len()),
        device,
        &input,
        &mut out,
        scratch,
    )?;
    assert_sorts(&out.download()?, keys);
    Ok(())
}

/// One scratch serves lengths that rise and fall.
fn any_length(device: &Device) -> Outcome {
    let mut scratch = Scratch::new(device)?;
    let long: &[usize] = if device.is_simulator() {
        &[40_001]
    } else {
        &[600_001, 3_000_017]
    };
    for &len in [0, 1, 2_049, 33, 2_048].iter().chain(long) {
        let keys = random(len, len as u64);
        check(device, &keys, &mut scratch)?;
    }
    Ok(())
}

fn skewed_keys(device: &Device) -> Outcome {
    let mut scratch = Scratch::new(device)?;
    let len = if device.is_simulator() {
        2_500
    } else {
        1_000_001
    };
    for keys in [
        // No pass changes anything.
        vec![u32::MAX; len],
        (0..len as u32).collect(),
        (0..len as u32).map(|key| !key).collect(),
        // Few values.
        masked(len, 0x8001_0180),
        // Long ties in the low bits, some of which end within a warp's rows.
        masked(len, 0xffff_0001),
        masked(len, 0xff00_0300),
        // The last two passes are left out, but the first two are not.
        masked(len, 0x0000_ffff),
        masked(len, 0xffff_0000),
    ] {
        check(device, &keys, &mut scratch)?;
    }
    Ok(())
}

/// The second sort shares its scratch with the first, on another stream.
fn parts_on_streams(device: &Device) -> Outcome {
    let (keys, middle) = (random(8_300, 2), 8_250);
    let (input, mut out) = (device.upload(&keys)?, device.upload(&vec![7; 8_303])?);
    let (first, second, mut scratch) = (device.stream()?, device.stream()?, Scratch::new(device)?);
    sort(
        &first,
        input.slice(1..middle),
        out.slice_mut(2..middle + 1),
        &mut scratch,
    )?;
    sort(
        &second,
        input.slice(middle..),
        out.slice_mut(middle + 2..8_302),
        &mut scratch,
    )?;

    let out = out.download()?;
    assert_sorts(&out[2..middle + 1], &keys[1..middle]);
    assert_sorts(&out[middle + 2..8_302], &keys[middle..]);
    assert_eq!([0, 1, middle + 1, 8_302].map(|index| out[index]), [7; 4]);
    assert_eq!(input.download()?, keys);
    Ok(())
}

#[test]
fn blocks_and_lanes_may_run_in_any_order() -> Outcome {
    for seed in 0..3 {
        let device = Device::simulator_with(Simulator::new().seed(seed));
        let keys = masked(6 * 2_048 + 5, 0xffff_0007);
        check(&device, &keys, &mut Scratch::new(&device)?)?;
    }
    Ok(())
}

#[test]
#[should_panic = "a sort of 3 keys needs an output of as many, found 2"]
fn lengths_must_agree() {
    with_lengths(3, 2, |device, input, out| {
        sort(device, input, out, &mut Scratch::new(device)?)
    });
}

/// The input repeats one pattern, so each of its keys makes a run of the output. Too slow for the
/// sanitizer, hence the name.
#[test]
#[ignore = "needs a GPU"]
fn no_fault_past_four_gibibytes() -> Outcome {
    harness::on_gpu(|device| {
        let (mut pattern, repeats) = (random(262_147, 3), 4_099);
        let (part, len) = (device.upload(&pattern)?, pattern.len() * repeats);
        let (mut input, mut out) = (device.zeros(len)?, device.zeros(len)?);
        for start in (0..len).step_by(part.len()) {
            input
                .slice_mut(start..start + part.len())
                .copy_from(device, &part)?;
        }
        pattern.sort_unstable();

        sort(device, &input, &mut out, &mut Scratch::new(device)?)?;
        let spread = (0..len - 20_000).step_by(len / 100);
        for start in spread.chain([(1 << 30) - 10_000, len - 20_000]) {
            let found = out.slice(start..start + 20_000).download()?;
            let wrong = (start..)
                .zip(found)
                .find(|&(index, key)| key != pattern[index / repeats]);
            assert_eq!(wrong, None);
        }
        Ok(())
    })
}

fn the_kernels_sort_by_themselves(device: &Device) -> Outcome {
    let (keys, tiles) = (random(2_048 + 77, 1), 2);
    let (mut from, mut to) = (device.upload(&keys)?, device.zeros(keys.len())?);
    let mut totals = device.zeros(1_024)?;
    count_digits::launch::<u32>(device, 2, &from, &mut totals)?;
    for pass in 0..4 {
        let state = &mut device.zeros((1 + tiles) * 256)?;
        sort_by_digit::launch::<u32, 8, 8, 4>(
            device,
            tiles,
            &from,
            &mut to,
            pass,
            &totals,
            state,
            64 * 33,
        )?;
        (from, to) = (to, from);
    }
    assert_sorts(&from.download()?, &keys);
    Ok(())
}

/// The totals claim 2^32 more keys of digit 128 than there are, so those of greater digits belong that
/// much later. With 32-bit positions they would land in `out`.
fn wide_positions_pass_2_to_the_32(device: &Device) -> Outcome {
    let (size, tiles, digit) = (12_288, 3, |key: u32| key as usize % 256);
    let mut keys = random(2 * size + 77, 5);
    let mut totals = vec![0_u64; 1_024];
    keys.iter().for_each(|&key| totals[digit(key)] += 1);
    totals[128] += 1 << 32;
    let (input, mut out) = (device.upload(&keys)?, device.zeros(keys.len())?);
    let (claimed, mut state) = (device.upload(&totals)?, device.zeros((1 + tiles) * 256)?);
    sort_by_digit::launch::<u64, 12, 32, 2>(
        device,
        tiles,
        &input,
        &mut out,
        0,
        &claimed,
        &mut state,
        size / 32 * 33,
    )?;

    let mut out = out.download()?;
    keys.retain(|&key| digit(key) <= 128);
    let (written, rest) = out.split_at_mut(keys.len());
    assert!(written.is_sorted_by_key(|&key| digit(key)) && rest.iter().all(|&key| key == 0));
    written.sort_unstable();
    assert_sorts(written, &keys);

    // The last tile has walked back over the others, and posts 2^16 more than where its keys end.
    let end = state.download()?[tiles * 256 + 200] - (1 << 16);
    assert_eq!(end, totals[..=200].iter().sum());
    Ok(())
}

#[test]
fn more_than_2_to_the_31_keys_get_wide_positions() {
    let choose = |len| Tiling::choose(&Device::simulator(), len);
    assert_ne!(choose(1 << 31), Tiling::Wide);
    assert_eq!(choose((1 << 31) + 1), Tiling::Wide);
}

#[test]
fn counting_has_no_bank_conflicts_among_its_atomics() -> Outcome {
    let conflicts = |len| -> Result<_, Error> {
        let device = Device::simulator_with(Simulator::new().profile(true));
        let (keys, mut totals) = (device.upload(&random(len, 4))?, device.zeros(1_024)?);
        count_digits::launch::<u32>(&device, 1, &keys, &mut totals)?;
        assert_eq!(totals.download()?.iter().sum::<u32>() as usize, 4 * len);
        Ok(device
            .take_profile()
            .expect("profiling is on")
            .bank_conflicts())
    };
    assert_eq!(conflicts(8_192)?, conflicts(0)?);
    Ok(())
}

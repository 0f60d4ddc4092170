//! What holds for every algorithm: graphs, refusals, any order of blocks, and very long inputs.

use cuda_device::host::{Device, ErrorKind, Simulator};
use gpu::*;
use harness::{Outcome, assert_says};

use crate::inputs::Random;
use crate::{folds, selections, sorts};

harness::on_both!(
    a_graph_is_right_at_every_replay,
    wrong_lengths_are_refused_with_the_numbers
);

fn wrong_lengths_are_refused_with_the_numbers(device: &Device) -> Outcome {
    let complaints = [
        "`output` must have the length of `input`, 5, found 4",
        "`output` must have at least the length of `input`, 5, found 4",
        "`values` must have the length of `keys`, 5, found 4",
        "`result` must have 1 element, found 4",
        "`output` must have at most the length of `input`, 4, found 5",
        "`output` must have an element for each of the 1 segments, found 4",
        "`input` must have an element, found 0",
        "call the form that ends in `_into`",
    ];
    for (outcome, complaint) in misuses(device)?.into_iter().zip(complaints) {
        let error = outcome.expect_err(complaint);
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert_says(error, &[complaint, file!()]);
    }
    Ok(())
}

#[test]
fn the_look_back_is_right_in_any_order_and_with_stale_loads() {
    let outcome = Simulator::new().try_seeds(0..3, |simulator| {
        let (device, mut random) = (Device::simulator_with(simulator), Random(23));
        folds::gpu::check_tiles(&device, 19)?;
        selections::gpu::check_filter(&device, &mut random, 20_000, 1 << 31)?;
        sorts::gpu::check_pairs(&device, random.any(20_000))
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn the_look_back_climbs_three_levels() -> Outcome {
    folds::gpu::check_tiles(&Device::simulator_with(Simulator::new().seed(5)), 75)
}

#[test]
fn a_sort_with_no_room_changes_nothing() -> Outcome {
    let device = Device::simulator();
    let (keys, values) = (Random(24).any(4000), Random(25).any(4000));
    let (mut found_keys, mut found_values) = (device.upload(&keys)?, device.upload(&values)?);
    // The copy of the keys fits, and that of the values does not.
    let _ballast = device.zeros::<u8>(device.free_bytes()? - 12_000)?;
    let error = sort_pairs(&device, &mut found_keys, &mut found_values).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_eq!(
        (found_keys.download()?, found_values.download()?),
        (keys, values)
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn lengths_pass_32_bits() -> Outcome {
    harness::on_gpu(|device| check_ramp(device, (1 << 32) + 100 * 256))
}

#[test]
fn the_check_of_long_inputs_holds_for_a_short_one() -> Outcome {
    check_ramp(&Device::simulator(), 40 * 256)
}

#[cuda_device::module(uses(cuda_device_algorithms))]
mod gpu {
    use cuda_device::host::{Buffer, Device, Error};
    use cuda_device_algorithms as algorithms;

    use crate::inputs::*;

    pub(crate) fn sort_pairs(
        device: &Device,
        keys: &mut Buffer<i16>,
        values: &mut Buffer<u32>,
    ) -> Outcome {
        algorithms::sort_pairs(device, keys, values)
    }

    fn is_odd(byte: u8) -> bool {
        byte % 2 == 1
    }

    pub(crate) fn a_graph_is_right_at_every_replay(device: &Device) -> Outcome {
        let (len, mut random, add) = (9000, Random(26), u8::wrapping_add);
        let (mut keys, mut sums, mut odd) =
            (device.zeros(len)?, device.zeros(len)?, device.zeros(len)?);
        let (mut total, mut count) = (device.zeros(1)?, device.zeros(1)?);
        let graph = device.record(|recorder| {
            algorithms::exclusive_scan(recorder, &keys, &mut sums, 0, add)?;
            algorithms::reduce_into(recorder, &keys, &mut total, 0, add)?;
            algorithms::sort(recorder, &mut keys)?;
            algorithms::filter_into(recorder, &keys, &mut odd, &mut count, is_odd)
        })?;
        for _ in 0..2 {
            let mut values = random.any::<u8>(len);
            keys.copy_from_host(&values)?;
            odd.zero(device)?;
            graph.replay(&device.stream()?)?;
            let expected = prefixes(&[&[0], &values[..]].concat(), add);
            assert_holds(&sums, &expected[..len])?;
            assert_holds(&total, &expected[len..])?;
            values.sort();
            values.retain(|&it| is_odd(it));
            assert_starts(&odd, count.download()?[0], values)?;
        }
        Ok(())
    }

    pub(crate) fn misuses(device: &Device) -> Result<[Outcome; 8], Error> {
        let (five, mut four, add) = (
            device.zeros::<u8>(5)?,
            device.zeros::<u8>(4)?,
            u8::wrapping_add,
        );
        let (mut keys, mut values) = (device.zeros::<i16>(5)?, device.zeros::<u32>(4)?);
        let (wide, mut wider) = (device.zeros::<i64>(4)?, device.zeros(5)?);
        let (mut quads, offsets) = (device.zeros::<[u8; 4]>(8)?, device.upload(&[0_u32, 4])?);
        let (front, back) = quads.split_at_mut(4);
        let (mut index, mut least) = (device.zeros(1)?, device.zeros(1)?);
        Ok([
            algorithms::exclusive_scan(device, &five, &mut four, 0, add),
            algorithms::filter(device, &five, &mut four, is_odd).map(drop),
            algorithms::sort_pairs(device, &mut keys, &mut values),
            algorithms::reduce_into(device, &five, &mut four, 0, add),
            algorithms::top_k(device, &wide, &mut wider),
            algorithms::segmented_reduce(device, front, &offsets, back, [0; 4], compose),
            algorithms::arg_min_into(device, keys.slice(..0), &mut index, &mut least),
            (device.record(|recorder| algorithms::reduce(recorder, &five, 0, add).map(drop)))
                .map(drop),
        ])
    }

    /// Works on the bytes 0, 1, 2 and so on, whose results are known. `len` is a multiple of 256.
    pub(crate) fn check_ramp(device: &Device, len: usize) -> Outcome {
        let (mut ramp, mut output) = (device.zeros(len)?, device.zeros(len)?);
        let last = |buffer: &Buffer<u8>, end: usize| buffer.slice(end - 2..end).download();
        algorithms::fill_with(device, &mut ramp, |i| i as u8)?;
        let sum = algorithms::map_reduce(device, &ramp, usize::from, 0, usize::wrapping_add)?;
        assert_eq!(sum, len / 2 * 255);

        algorithms::exclusive_scan(device, &ramp, &mut output, 0, u8::wrapping_add)?;
        assert_eq!(last(&output, len)?, [(sum - 509) as u8, (sum - 255) as u8]);

        assert_eq!(
            algorithms::filter(device, &ramp, &mut output, is_odd)?,
            len / 2
        );
        assert_eq!(last(&output, len / 2)?, [253, 255]);

        algorithms::sort(device, &mut ramp)?;
        assert_eq!(last(&ramp, len - len / 256 + 1)?, [254, 255]);
        assert_eq!(last(&ramp, len)?, [255, 255]);

        let (needles, mut places) = (device.upload(&[0, 1, 255])?, device.zeros::<usize>(3)?);
        algorithms::upper_bound(device, &ramp, &needles, &mut places)?;
        assert_eq!(places.download()?, [len / 256, len / 128, len]);
        Ok(())
    }
}

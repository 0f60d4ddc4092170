//! Reductions, scans and sorts of many parts.

use gpu::*;
use harness::{Device, assert_says, failure};

harness::on_both!(
    each_segment_is_folded_alone,
    most_segments_may_be_empty,
    each_segment_is_sorted_alone,
    wide_keys_are_sorted_in_their_segments
);

#[test]
fn bad_offsets_are_named() {
    let device = Device::simulator();
    for (offsets, complaint) in [
        (&[1, 5][..], "the first offset must be 0, found 1"),
        (
            &[0, 4],
            "the last offset must be the count of elements, 5, found 4",
        ),
        (&[0, 900, 5], "offsets must not fall, found 900 and then 5"),
        (&[], "one element more than there are segments, found 0"),
    ] {
        assert_says(failure(&device, sums(&device, 5, offsets)), &[complaint]);
    }
}

#[cuda_device::module(uses(cuda_device_algorithms))]
mod gpu {
    use core::ops::Range;

    use cuda_device::host::{Buffer, Device, Error};
    use cuda_device_algorithms as algorithms;

    use crate::inputs::*;

    /// Segments that are empty, or up to `longest`.
    fn cut(
        device: &Device,
        len: usize,
        longest: usize,
    ) -> Result<(Buffer<u32>, Vec<Range<usize>>), Error> {
        let (mut random, mut offsets, mut end) = (Random(len as u64), vec![0], 0);
        while end < len || random.below(2) == 0 {
            end = len.min(end + random.below(3).min(1) * random.below(longest + 1));
            offsets.push(end as u32);
        }
        let ranges = offsets.windows(2).map(|it| it[0] as usize..it[1] as usize);
        Ok((device.upload(&offsets)?, ranges.collect()))
    }

    pub(crate) fn sums(device: &Device, len: usize, offsets: &[u32]) -> Outcome {
        let (input, mut output) = (device.zeros::<[u8; 4]>(len)?, device.zeros(len)?);
        algorithms::segmented_inclusive_scan(
            device,
            &input,
            &device.upload(offsets)?,
            &mut output,
            compose,
        )
    }

    pub(crate) fn each_segment_is_folded_alone(device: &Device) -> Outcome {
        let mut random = Random(21);
        // Up to 2^17 of these elements have short tiles.
        let long = match device.is_simulator() {
            true => vec![(1 << 17) + 9000],
            false => vec![(1 << 17) + 9000, 17 * 8192, 17 * 8192 + 1],
        };
        for len in [random.lengths(device, 1024), long].concat() {
            for longest in [4, 5000] {
                let (values, first) = (random.any::<[u8; 4]>(len), [3, 1, 5, 9]);
                let (input, (offsets, ranges)) =
                    (device.upload(&values)?, cut(device, len, longest)?);
                let parts = || ranges.iter().map(|range| &values[range.clone()]);

                let (mut totals, mut output) = (device.zeros(ranges.len())?, device.zeros(len)?);
                algorithms::segmented_reduce(
                    device,
                    &input,
                    &offsets,
                    &mut totals,
                    first,
                    compose,
                )?;
                let expected = parts().map(|part| part.iter().copied().fold(first, compose));
                assert_holds(&totals, &Vec::from_iter(expected))?;

                algorithms::segmented_inclusive_scan(
                    device,
                    &input,
                    &offsets,
                    &mut output,
                    compose,
                )?;
                assert_holds(
                    &output,
                    &Vec::from_iter(parts().flat_map(|part| prefixes(part, compose))),
                )?;

                algorithms::segmented_exclusive_scan(
                    device,
                    &input,
                    &offsets,
                    &mut output,
                    first,
                    compose,
                )?;
                let before =
                    |part: &[_]| prefixes(&[&[first], part].concat()[..part.len()], compose);
                assert_holds(&output, &Vec::from_iter(parts().flat_map(before)))?;
            }
        }
        Ok(())
    }

    /// Most of the digits of these floats are the same, and a sort has an odd count of passes to make.
    pub(crate) fn wide_keys_are_sorted_in_their_segments(device: &Device) -> Outcome {
        for (len, longest, mask) in [(900, 40, u64::MAX), (5000, 2500, 0xff00_0100_0000_0007)] {
            let bits = Random(29).any::<u64>(len).into_iter();
            let mut keys = Vec::from_iter(bits.map(|bits| f64::from_bits(bits & mask)));
            let (mut found, (offsets, ranges)) =
                (device.upload(&keys)?, cut(device, len, longest)?);
            algorithms::segmented_sort(device, &mut found, &offsets)?;
            for range in ranges {
                keys[range].sort_by(f64::total_cmp);
            }
            assert_holds(&found, &keys)?;
        }
        Ok(())
    }

    /// There are so many offsets that each place is searched for.
    pub(crate) fn most_segments_may_be_empty(device: &Device) -> Outcome {
        let (values, first) = (Random(30).any::<[u8; 4]>(20), [3, 1, 5, 9]);
        let offsets = Vec::from_iter((0..=5000_u32).map(|segment| segment / 500 * 2));
        let (input, mut totals) = (device.upload(&values)?, device.zeros(5000)?);
        algorithms::segmented_reduce(
            device,
            &input,
            &device.upload(&offsets)?,
            &mut totals,
            first,
            compose,
        )?;
        let parts = offsets
            .windows(2)
            .map(|it| &values[it[0] as usize..it[1] as usize]);
        let expected = parts.map(|part| part.iter().copied().fold(first, compose));
        assert_holds(&totals, &Vec::from_iter(expected))
    }

    pub(crate) fn each_segment_is_sorted_alone(device: &Device) -> Outcome {
        let mut random = Random(22);
        for (len, longest) in [(0, 1), (40, 99), (2500, 9), (3000, 300), (14_500, 9000)] {
            let (keys, (offsets, ranges)) = (random.any::<i8>(len), cut(device, len, longest)?);
            let mut order = Vec::from_iter(0..len as u32);
            let (mut alone, mut paired) = (device.upload(&keys)?, device.upload(&keys)?);
            let mut values = device.upload(&order)?;
            algorithms::segmented_sort(device, &mut alone, &offsets)?;
            algorithms::segmented_sort_pairs(device, &mut paired, &mut values, &offsets)?;
            for range in ranges {
                order[range].sort_by_key(|&i| keys[i as usize]);
            }
            let sorted = Vec::from_iter(order.iter().map(|&i| keys[i as usize]));
            assert_holds(&values, &order)?;
            assert_holds(&alone, &sorted)?;
            assert_holds(&paired, &sorted)?;
        }
        Ok(())
    }
}

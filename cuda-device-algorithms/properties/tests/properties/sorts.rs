//! Sorts, and the greatest few.

use cuda_device::host::{Arch, Device, Simulator};
use gpu::*;
use harness::Outcome;

harness::on_both!(
    floats_sort_as_total_cmp,
    every_width_sorts_both_ways,
    pairs_are_stable,
    large_elements_sort_by_their_key,
    the_top_is_the_start_of_a_descending_sort
);

#[test]
fn the_widest_pairs_fit_the_oldest_gpu() -> Outcome {
    check_wide_pairs(&Device::simulator_with(Simulator::new().arch(Arch::Sm75)))
}

#[cuda_device::module(uses(cuda_device_algorithms))]
pub(crate) mod gpu {
    use core::cmp::Reverse;

    use cuda_device::host::Device;
    use cuda_device_algorithms as algorithms;

    use crate::inputs::*;

    pub(crate) fn check_floats(device: &Device, mut values: Vec<f32>) -> Outcome {
        let mut keys = shifted(device, &values)?;
        algorithms::sort(device, keys.slice_mut(1..))?;
        values.sort_by(f32::total_cmp);
        assert_holds(&keys, &[&[0.0], &values[..]].concat())
    }

    pub(crate) fn floats_sort_as_total_cmp(device: &Device) -> Outcome {
        let mut random = Random(16);
        check_floats(
            device,
            vec![0.0, f32::NAN, -0.0, f32::INFINITY, -f32::NAN, -1e-40, 1.0],
        )?;
        for len in random.lengths(device, 2048) {
            check_floats(device, random.any(len))?;
        }
        // Few values of the low digits, so that whole rows are tied in later passes.
        let coarse = random
            .any::<u32>(5000)
            .into_iter()
            .map(|bits| f32::from_bits(bits & 0xffff_0101));
        check_floats(device, coarse.collect())?;
        check_floats(device, random.runs(5000, 700))
    }

    pub(crate) fn every_width_sorts_both_ways(device: &Device) -> Outcome {
        let mut random = Random(17);
        // The simulator gets tiles of the largest size.
        let (mut bytes, mut wide) = (random.any::<i8>(135_000), random.any::<i64>(2100));
        let (mut byte_keys, mut wide_keys) = (device.upload(&bytes)?, device.upload(&wide)?);
        algorithms::sort(device, &mut byte_keys)?;
        algorithms::sort_descending(device, &mut wide_keys)?;
        bytes.sort();
        wide.sort_by_key(|&it| Reverse(it));
        assert_holds(&byte_keys, &bytes)?;
        assert_holds(&wide_keys, &wide)
    }

    pub(crate) fn check_pairs(device: &Device, keys: Vec<i16>) -> Outcome {
        let mut order = Vec::from_iter(0..keys.len() as u32);
        let (mut found, mut values) = (device.upload(&keys)?, device.upload(&order)?);
        algorithms::sort_pairs(device, &mut found, &mut values)?;
        order.sort_by_key(|&i| keys[i as usize]);
        assert_holds(&values, &order)?;
        assert_holds(
            &found,
            &Vec::from_iter(order.iter().map(|&i| keys[i as usize])),
        )
    }

    pub(crate) fn pairs_are_stable(device: &Device) -> Outcome {
        let mut random = Random(18);
        for len in random.lengths(device, 2048) {
            check_pairs(
                device,
                [random.any(len / 2), random.runs(len - len / 2, 3)].concat(),
            )?;
        }
        Ok(())
    }

    pub(crate) fn check_wide_pairs(device: &Device) -> Outcome {
        let (keys, values) = (
            Random(27).any::<u8>(20_000),
            Random(28).any::<[u32; 7]>(20_000),
        );
        let (mut found_keys, mut found) = (device.upload(&keys)?, device.upload(&values)?);
        algorithms::sort_pairs(device, &mut found_keys, &mut found)?;
        let mut pairs = Vec::from_iter(keys.into_iter().zip(values));
        pairs.sort_by_key(|pair| pair.0);
        assert_holds(&found, &Vec::from_iter(pairs.iter().map(|pair| pair.1)))
    }

    pub(crate) fn large_elements_sort_by_their_key(device: &Device) -> Outcome {
        let mut values = Random(19).any::<[u8; 101]>(700);
        let (mut keys, mut elements) = (device.zeros(700)?, device.upload(&values)?);
        algorithms::sort_by_key_descending(device, &mut elements, |it: [u8; 101]| it[50])?;
        values.sort_by_key(|it| Reverse(it[50]));
        assert_holds(&elements, &values)?;

        keys.copy_from_host(&Vec::from_iter(values.iter().map(|it| it[0])))?;
        algorithms::sort_pairs_descending(device, &mut keys, &mut elements)?;
        values.sort_by_key(|it| Reverse(it[0]));
        assert_holds(&elements, &values)
    }

    pub(crate) fn the_top_is_the_start_of_a_descending_sort(device: &Device) -> Outcome {
        let mut random = Random(20);
        let score = |[score, _]: [i16; 2]| score;
        for (len, k) in [
            (0, 0),
            (5, 0),
            (1, 1),
            (300, 300),
            (9000, 1),
            (17_000, 1000),
            (6000, 4100),
        ] {
            for scores in [random.any::<i16>(len), random.runs(len, 3)] {
                let mut entries = Vec::from_iter((0..len).map(|i| [scores[i], i as i16]));
                let mut best = device.zeros(k)?;
                algorithms::top_k_by_key(device, &device.upload(&entries)?, &mut best, score)?;
                entries.sort_by_key(|&it| Reverse(score(it)));
                assert_holds(&best, &entries[..k])?;
            }
        }
        let mut long = random.any::<i64>(5000);
        let mut best = device.zeros(70)?;
        algorithms::top_k(device, &device.upload(&long)?, &mut best)?;
        long.sort_by_key(|&it| Reverse(it));
        assert_holds(&best, &long[..70])?;
        // Both halves of the threshold count, since many keys share the higher.
        let halves = random.any::<i64>(5000).into_iter();
        let mut wide =
            Vec::from_iter(halves.map(|it| i128::from(it % 9) << 70 | i128::from(it as u64)));
        let mut best = device.zeros(70)?;
        algorithms::top_k(device, &device.upload(&wide)?, &mut best)?;
        wide.sort_by_key(|&it| Reverse(it));
        assert_holds(&best, &wide[..70])
    }
}

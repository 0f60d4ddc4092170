//! Reductions and scans.

use gpu::*;

harness::on_both!(
    order_is_kept_for_odd_sizes,
    order_is_kept_for_large_elements,
    an_operator_sees_each_element_once,
    exclusive_scans_start_at_the_identity,
    floats_have_the_bits_of_the_simulator,
    extremes_are_the_first_of_their_equals
);

#[cuda_device::module(uses(cuda_device_algorithms))]
pub(crate) mod gpu {
    use cuda_device::host::{Buffer, Device, Error, Simulator};
    use cuda_device_algorithms as algorithms;

    use crate::inputs::*;

    pub(crate) fn check_order<const N: usize>(
        device: &Device,
        random: &mut Random,
        len: usize,
    ) -> Outcome {
        let (values, first) = (random.any::<[u8; N]>(len), random.any(1)[0]);
        let (input, mut output) = (device.upload(&values)?, device.zeros(len)?);
        algorithms::inclusive_scan(device, &input, &mut output, compose)?;
        assert_holds(&output, &prefixes(&values, compose))?;
        let total = algorithms::reduce(device, &input, first, compose)?;
        assert_eq!(total, values.into_iter().fold(first, compose), "of {len}");
        Ok(())
    }

    pub(crate) fn order_is_kept_for_odd_sizes(device: &Device) -> Outcome {
        let mut random = Random(5);
        let lengths = random.lengths(device, 8192);
        lengths
            .into_iter()
            .try_for_each(|len| check_order::<3>(device, &mut random, len))
    }

    pub(crate) fn order_is_kept_for_large_elements(device: &Device) -> Outcome {
        let mut random = Random(6);
        let lengths = random.lengths(device, 256);
        lengths
            .into_iter()
            .try_for_each(|len| check_order::<36>(device, &mut random, len))
    }

    /// Elements of 36 bytes have the shortest tiles.
    pub(crate) fn check_tiles(device: &Device, tiles: usize) -> Outcome {
        check_order::<36>(device, &mut Random(7), 256 * tiles - 3)
    }

    /// Only neighbouring spans can be joined, so any other pair of operands is a panic.
    pub(crate) fn an_operator_sees_each_element_once(device: &Device) -> Outcome {
        fn extend([start, middle]: [u32; 2], [next, end]: [u32; 2]) -> [u32; 2] {
            assert!(
                middle == next,
                "{start}..{middle} and {next}..{end} are no neighbours"
            );
            [start, end]
        }
        for len in Random(8).lengths(device, 4096) {
            let input = device.upload(&Vec::from_iter((1..=len as u32).map(|i| [i, i + 1])))?;
            let mut output = device.zeros(len)?;
            algorithms::exclusive_scan(device, &input, &mut output, [0, 1], extend)?;
            assert_holds(&output, &Vec::from_iter((1..=len as u32).map(|i| [0, i])))?;
        }
        Ok(())
    }

    pub(crate) fn exclusive_scans_start_at_the_identity(device: &Device) -> Outcome {
        let mut random = Random(9);
        for len in random.lengths(device, 8192) {
            let values = random.any::<u8>(len);
            let (input, mut output) = (shifted(device, &values)?, device.zeros(len + 1)?);
            algorithms::exclusive_scan(
                device,
                input.slice(1..),
                output.slice_mut(1..),
                9,
                u8::wrapping_add,
            )?;
            let expected = prefixes(&[&[9], &values[..]].concat(), u8::wrapping_add);
            assert_holds(&output, &[&[0], &expected[..len]].concat())?;
        }
        Ok(())
    }

    fn add(a: f32, b: f32) -> f32 {
        a + b
    }

    fn sums(device: &Device, values: &[f32], shift: usize) -> Result<(f32, Buffer<f32>), Error> {
        let input = device.upload(&[&vec![0.0; shift], values].concat())?;
        let mut output = device.zeros(values.len())?;
        algorithms::inclusive_scan(device, input.slice(shift..), &mut output, add)?;
        Ok((
            algorithms::reduce(device, input.slice(shift..), 0.0, add)?,
            output,
        ))
    }

    pub(crate) fn floats_have_the_bits_of_the_simulator(device: &Device) -> Outcome {
        let mut random = Random(10);
        let values = Vec::from_iter((0..90_000).map(|_| 1.0 / (1 + random.below(999)) as f32));
        let (total, prefixes) = sums(device, &values, 0)?;
        let exact: f64 = values.iter().copied().map(f64::from).sum();
        assert!(
            (f64::from(total) / exact - 1.0).abs() < 1e-6,
            "{total} is not {exact}"
        );
        // Another order of threads, stale loads and another alignment change nothing.
        let other = sums(
            &Device::simulator_with(Simulator::new().seed(1)),
            &values,
            1,
        )?;
        assert_eq!(total.to_bits(), other.0.to_bits());
        assert_holds(&prefixes, &other.1.download()?)
    }

    /// A key of up to two bytes shares a word with its place.
    pub(crate) fn extremes_are_the_first_of_their_equals(device: &Device) -> Outcome {
        find_extremes::<i16>(device)?;
        find_extremes::<i32>(device)
    }

    fn find_extremes<K: algorithms::Key + Ord + core::fmt::Debug>(device: &Device) -> Outcome {
        let mut random = Random(11);
        for len in random.lengths(device, 8192) {
            for values in [random.any::<K>(len), random.runs(len, 1 + len / 4)] {
                let (input, placed) = (device.upload(&values)?, values.into_iter().enumerate());
                assert_eq!(
                    algorithms::arg_min(device, &input)?,
                    placed.clone().min_by_key(|it| it.1)
                );
                assert_eq!(
                    algorithms::arg_max(device, &input)?,
                    placed.rev().max_by_key(|it| it.1)
                );
            }
        }
        Ok(())
    }
}

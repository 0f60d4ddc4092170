//! Filters, and runs of equal neighbours.

use gpu::*;

harness::on_both!(
    filters_keep_the_order,
    partitions_keep_both_orders,
    unique_is_dedup,
    runs_are_chunks_of_equals
);

#[cuda_device::module(uses(cuda_device_algorithms))]
pub(crate) mod gpu {
    use cuda_device::host::Device;
    use cuda_device_algorithms as algorithms;

    use crate::inputs::*;

    pub(crate) fn check_filter(
        device: &Device,
        random: &mut Random,
        len: usize,
        floor: u64,
    ) -> Outcome {
        let (values, mut output) = (random.any::<u32>(len), device.zeros(len + 1)?);
        let keep = move |x: u32| u64::from(x) >= floor;
        let count = algorithms::filter(device, &device.upload(&values)?, &mut output, keep)?;
        assert_starts(
            &output,
            count,
            values.into_iter().filter(|&x| keep(x)).collect(),
        )
    }

    pub(crate) fn filters_keep_the_order(device: &Device) -> Outcome {
        let mut random = Random(12);
        for len in random.lengths(device, 8192) {
            for floor in [0, 3 << 30, 1 << 32] {
                check_filter(device, &mut random, len, floor)?;
            }
        }
        Ok(())
    }

    fn is_low<const N: usize>(element: [u8; N]) -> bool {
        element[N - 1] < 100
    }

    fn check_partition<const N: usize>(device: &Device, tile: usize) -> Outcome {
        let mut random = Random(13);
        for len in random.lengths(device, tile) {
            let values = random.any::<[u8; N]>(len);
            let (input, mut kept, mut rest) = (
                device.upload(&values)?,
                device.zeros(len)?,
                device.zeros(len)?,
            );
            let count = algorithms::partition(device, &input, &mut kept, &mut rest, is_low)?;
            let (low, high) = values.into_iter().partition(|&it| is_low(it));
            assert_starts(&kept, count, low)?;
            assert_starts(&rest, len - count, high)?;
        }
        Ok(())
    }

    pub(crate) fn partitions_keep_both_orders(device: &Device) -> Outcome {
        check_partition::<12>(device, 2048)?;
        check_partition::<132>(device, 256)
    }

    pub(crate) fn unique_is_dedup(device: &Device) -> Outcome {
        let mut random = Random(14);
        for len in random.lengths(device, 4096) {
            let (mut values, mut output) = (random.runs::<u64>(len, 4), device.zeros(len)?);
            let count = algorithms::unique(device, &device.upload(&values)?, &mut output)?;
            values.dedup();
            assert_starts(&output, count, values)?;
        }
        Ok(())
    }

    pub(crate) fn runs_are_chunks_of_equals(device: &Device) -> Outcome {
        fold_runs::<u16, 2>(device)?;
        fold_runs::<u32, 4>(device)?;
        fold_runs::<u64, 8>(device)
    }

    fn fold_runs<K: cuda_device::bytemuck::Pod + PartialEq, const N: usize>(
        device: &Device,
    ) -> Outcome {
        let mut random = Random(15);
        for len in random.lengths(device, 4096) {
            for longest in [3, 5000] {
                let (keys, values) = (random.runs::<K>(len, longest), random.any::<[u8; N]>(len));
                let pairs = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
                let runs = Vec::from_iter(pairs.chunk_by(|a, b| a.0 == b.0));
                let expected_keys = Vec::from_iter(runs.iter().map(|run| run[0].0));
                let (keys, values) = (device.upload(&keys)?, device.upload(&values)?);

                let (mut firsts, mut totals) = (device.zeros(len)?, device.zeros(len)?);
                let count = algorithms::reduce_by_key(
                    device,
                    &keys,
                    &values,
                    &mut firsts,
                    &mut totals,
                    compose,
                )?;
                assert_starts(&firsts, count, expected_keys.clone())?;
                let folded = runs
                    .iter()
                    .filter_map(|run| run.iter().map(|it| it.1).reduce(compose));
                assert_starts(&totals, count, folded.collect())?;

                let (mut firsts, mut lengths) = (device.zeros(len)?, device.zeros(len)?);
                let count =
                    algorithms::run_length_encode(device, &keys, &mut firsts, &mut lengths)?;
                assert_starts(&firsts, count, expected_keys)?;
                assert_starts(
                    &lengths,
                    count,
                    runs.iter().map(|run| run.len() as u32).collect(),
                )?;
            }
        }
        Ok(())
    }
}

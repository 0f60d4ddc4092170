//! TMA within one block.

use std::fmt::Debug;

use cooperation::tensors::*;
use cuda_device::bytemuck::{self, Pod};
use cuda_device::prelude::*;
use cuda_device::tma::TmaDescriptor;
use harness::{Device, Outcome, assert_says, failure, on_both, ptx};

on_both!(
    no_swizzle,
    swizzle_of_32_bytes,
    swizzle_of_64_bytes,
    swizzle_of_128_bytes,
    ranks,
    bulk_ring,
    return_with_a_load_in_flight,
    loaders_return_one_after_another,
    descriptor_in_shared_memory,
    fault_on_a_misaligned_column,
    fault_on_a_negative_store,
);

/// Bytes that differ from their neighbours.
fn noise<T: Pod>(len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    for (index, byte) in bytemuck::cast_slice_mut::<T, u8>(&mut values)
        .iter_mut()
        .enumerate()
    {
        *byte = ((index as u32 + 1).wrapping_mul(0x9e37_79b9) >> 24) as u8;
    }
    values
}

/// What `through_a_tile` must see and leave, for tensors of 21 rows with padding after each. The
/// source has one column less than the target.
fn expected<T: Pod + Debug>(
    values: &[T],
    (width, cols, stride): (usize, usize, usize),
    from: [i32; 2],
    to: [i32; 2],
) -> (Vec<T>, Vec<T>) {
    let locate = |[row, col]: [i32; 2], y: usize, x: usize, cols: usize| {
        let (row, col) = ((row + y as i32) as usize, (col + x as i32) as usize);
        (row < 21 && col < cols).then(|| row * stride + col)
    };
    let (mut seen, mut left) = (Vec::new(), values.to_vec());
    for (y, x) in (0..16).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let value = locate(from, y, x, cols - 1).map_or(T::zeroed(), |index| values[index]);
        seen.push(value);
        if let Some(index) = locate(to, 15 - y, x, cols) {
            left[index] = value;
        }
    }
    (seen, left)
}

macro_rules! layouts {
    ($($name:ident: $element:ty, $width:literal, $layout:ty, $align:literal;)*) => {$(
        fn $name(device: &Device) -> Outcome {
            let step = 16 / size_of::<$element>() as i32;
            let (cols, stride) = (2 * $width, 2 * $width + step as usize);
            let values = noise::<$element>(21 * stride);
            let input = device.upload(&values)?;
            let source = TmaDescriptor::strided(&input, [21, cols - 1], [stride, 1])?;
            let edge = [9, $width + step];
            for (from, to) in [([0, 0], [3, step]), ([-2, -step], [0, 0]), (edge, [1, 0]), ([2, step], edge), ([99, 0], [0, 0])] {
                let (mut seen, mut out, mut address) = (device.zeros(16 * $width)?, device.upload(&values)?, device.zeros(1)?);
                let mut target = TmaDescriptor::strided(&mut out, [21, cols], [stride, 1])?;
                through_a_tile::launch::<$element, $width, $layout>(device, 1, &source, from, &mut seen, &mut target, to, &mut address)?;
                let (must_see, must_leave) = expected(&values, ($width, cols, stride), from, to);
                assert_eq!(seen.download()?, must_see, "load from {from:?}");
                assert_eq!(out.download()?, must_leave, "store to {to:?}");
                assert_eq!(address.download()?[0] % $align, 0);
            }
            let resources = through_a_tile::resources::<$element, $width, $layout>()?;
            assert_eq!(resources.arrays[0].size, 128);
            assert_eq!(resources.array("tiles").unwrap().align, $align);
            Ok(())
        }
    )*};
}

layouts! {
    no_swizzle: u32, 12, RowMajor, 128;
    swizzle_of_32_bytes: u64, 4, Swizzle<1, 1, 3>, 256;
    swizzle_of_64_bytes: u8, 64, Swizzle<2, 4, 3>, 512;
    swizzle_of_128_bytes: u16, 64, Swizzle<3, 3, 3>, 1024;
}

fn ranks(device: &Device) -> Outcome {
    let input = device.upload(&Vec::from_iter(0..288))?;
    macro_rules! check {
        ($rank:literal, $dims:expr, $at:expr, $first:expr) => {
            let (source, mut out) = (TmaDescriptor::new(&input, $dims)?, device.zeros(288)?);
            more_axes::launch::<$rank>(
                device,
                1,
                &source,
                &mut TmaDescriptor::new(&mut out, $dims)?,
                $at,
            )?;
            let copied = Vec::from_iter((0..).zip(out.download()?).filter(|it| it.1 != 0));
            assert_eq!(
                copied,
                [0, 1, 2, 3, 8, 9, 10, 11].map(|offset| ($first + offset, $first + offset))
            );
        };
    }
    check!(3, [12, 3, 8], [5, 1, 4], 5 * 24 + 12);
    check!(4, [4, 3, 3, 8], [2, 1, 0, 4], 7 * 24 + 4);
    check!(5, [2, 3, 2, 3, 8], [1, 2, 0, 1, 0], 10 * 24 + 8);
    Ok(())
}

fn bulk_ring(device: &Device) -> Outcome {
    let (input, mut out) = (device.upload(&Vec::from_iter(0..896))?, device.zeros(896)?);
    stream::launch(device, 1, &input, &mut out)?;
    assert_eq!(out.download()?, Vec::from_iter(1..=896));
    Ok(())
}

/// A load that outlived its block would land in a later one's marks.
fn return_with_a_load_in_flight(device: &Device) -> Outcome {
    let blocks = 40 * device.multiprocessors();
    let (input, mut out) = (
        device.upload(&[7; 2048])?,
        device.upload(&vec![0; 64 * blocks])?,
    );
    leave_early::launch(device, blocks, &input, &mut out)?;
    assert!(
        out.download()?
            .iter()
            .enumerate()
            .all(|(index, &mark)| mark == u32::from(index % 64 != 0))
    );
    Ok(())
}

fn loaders_return_one_after_another(device: &Device) -> Outcome {
    let blocks = if device.is_simulator() { 3 } else { 20_000 };
    let input = device.upload(&Vec::from_iter(1..=1024))?;
    let (mut inlined, mut apart) = (device.zeros(8 * blocks)?, device.zeros(8 * blocks)?);
    relay::launch::<false>(device, blocks, &input, &mut inlined)?;
    relay::launch::<true>(device, blocks, &input, &mut apart)?;
    for out in [inlined, apart] {
        assert_eq!(out.download()?, [0, 1, 2, 3, 4, 5, 6, 7].repeat(blocks));
    }
    Ok(())
}

#[test]
fn only_a_loader_waits_at_its_end_wherever_it_loaded() -> Outcome {
    assert_eq!(ptx::count(never_load::ptx()?, "mbarrier.test_wait"), 0);
    for code in [relay::ptx::<false>()?, relay::ptx::<true>()?] {
        assert_eq!(ptx::count(code, "mbarrier.test_wait"), 1);
        assert_eq!(ptx::count(code, "ld.local"), 0);
    }
    assert!(ptx::count(relay::ptx::<true>()?, "call") > ptx::count(relay::ptx::<false>()?, "call"));
    Ok(())
}

#[test]
fn a_loaders_wait_at_its_end_serves_no_other_thread() -> Outcome {
    let device = Device::simulator();
    let (input, mut out) = (device.zeros(4)?, device.zeros(1)?);
    let launch = trust_the_loader::launch(&device, 1, &input, &mut out);
    assert_says(failure(&device, launch), &["data race", "`RUN[0]`"]);
    Ok(())
}

fn descriptor_in_shared_memory(device: &Device) -> Outcome {
    let (input, mut out) = (device.zeros(8)?, device.zeros::<TmaDescriptor>(2)?);
    keep_a_descriptor::launch(device, 1, &TmaDescriptor::new(&input, [2, 4])?, &mut out)?;
    let maps = out.download()?;
    assert_eq!(bytemuck::bytes_of(&maps[0]), bytemuck::bytes_of(&maps[1]));
    assert_ne!(bytemuck::bytes_of(&maps[0]), [0; 128]);
    let resources = keep_a_descriptor::resources()?;
    let (array, parameter) = (resources.array("MAPS").unwrap(), resources.parameters[0]);
    assert_eq!(
        [(array.size, array.align), (parameter.size, parameter.align)],
        [(128, 64); 2]
    );
    assert_eq!(
        ptx::declared_align(keep_a_descriptor::ptx()?, "MAPS"),
        Some(64)
    );
    Ok(())
}

fn copy_at(device: &Device, at: [i32; 3]) -> Outcome {
    let (input, mut out) = (device.zeros(16)?, device.zeros(16)?);
    let source = TmaDescriptor::new(&input, [1, 2, 8])?;
    more_axes::launch::<3>(
        device,
        1,
        &source,
        &mut TmaDescriptor::new(&mut out, [1, 2, 8])?,
        at,
    )?;
    device.synchronize()
}

fn fault_on_a_misaligned_column(device: &Device) -> Outcome {
    assert_says(
        failure(device, copy_at(device, [0, 0, 2])),
        &["multiple of 16 bytes", "tensors.rs"],
    );
    Ok(())
}

fn fault_on_a_negative_store(device: &Device) -> Outcome {
    assert_says(
        failure(device, copy_at(device, [0, -1, 0])),
        &["negative", "tensors.rs"],
    );
    Ok(())
}

#[test]
fn the_map_is_read_in_place() -> Outcome {
    let code = through_a_tile::ptx::<u16, 64, Swizzle<3, 3, 3>>()?;
    assert_eq!(
        (
            ptx::count(code, "cp.async.bulk.tensor.2d"),
            ptx::count(code, "cvta.param")
        ),
        (2, 2)
    );
    assert_eq!(ptx::assemble(code).stack_bytes, 0);
    Ok(())
}

//! The values that safe code must give, where LLVM or `ptxas` alone would give others. The package
//! `builds` shows each fault with its mend off.

use bytemuck::bytes_of;
use harness::{Device, Outcome, on_both, ptx};
use language::mends::*;

on_both!(
    the_bytes_of_a_float_are_its_bits,
    an_integer_may_share_a_register_with_a_float,
    the_least_integer_negates_to_itself,
    a_sign_changes_no_other_bit,
    a_choice_changes_no_bit,
    a_shift_may_take_its_count_from_a_float,
    a_signed_counter_may_cross_most_of_its_range,
    the_sorts_of_core_sort,
    an_address_may_step_back,
    an_address_may_be_chosen,
    a_truth_may_index_constant_bytes,
    a_truth_may_become_a_float,
    a_truth_may_flip_in_every_turn,
    a_payload_may_be_absent,
    a_compiler_fence_is_allowed,
    statics_may_refer_to_each_other,
    a_kernel_may_have_any_name,
    a_loop_that_ends_lets_its_store_through,
);

/// Compares a kernel with its function on the host, to the bit.
macro_rules! agree {
    ($device:ident, $inputs:expr, $($kernel:ident, $function:ident);*) => {$(
        let mut out = $device.zeros($inputs.len())?;
        $kernel::launch($device, $inputs.len().div_ceil(32), &$device.upload(&$inputs)?, &mut out)?;
        for (input, found) in $inputs.into_iter().zip(out.download()?) {
            let name = stringify!($kernel);
            assert_eq!(bytes_of(&found), bytes_of(&$function(input)), "{name} of {input:x?}");
        }
    )*};
}

fn the_bytes_of_a_float_are_its_bits(device: &Device) -> Outcome {
    assert_eq!(float_bytes_of(1.1), [205, 204, 12, 64]);
    agree!(device, [1.1_f32, 200.3, -7.77, 1e-9], float_bytes, float_bytes_of; packed, packed_of;
        low_byte, low_byte_of; low_parts, low_parts_of; half_bytes, half_bytes_of);
    Ok(())
}

fn an_integer_may_share_a_register_with_a_float(device: &Device) -> Outcome {
    let inputs = device.upload(&[6.6_f32.to_bits()])?;
    let (mut low, mut out) = (device.zeros(1)?, device.zeros(1)?);
    byte_then_float::launch(device, 1, &inputs, &mut low, &mut out)?;
    assert_eq!((low.download()?[0], out.download()?[0]), (0x33, 0.825));
    Ok(())
}

fn the_least_integer_negates_to_itself(device: &Device) -> Outcome {
    agree!(
        device,
        [i16::MIN, -32_767, -1, 0, 9, i16::MAX],
        shorts,
        shorts_of
    );
    agree!(device, [i32::MIN, -1, 0, i32::MAX], absolutes, absolutes_of);
    Ok(())
}

fn a_sign_changes_no_other_bit(device: &Device) -> Outcome {
    let inputs = [
        0x7fc0_0000 << 32,
        0xfff0 << 48 | 5,
        0xff80_0001 << 32,
        0,
        1_u64,
    ];
    agree!(device, inputs, signs, signs_of);
    Ok(())
}

fn a_choice_changes_no_bit(device: &Device) -> Outcome {
    let inputs = [0xffc0_0000, 0x7f80_0001, 0xbf80_0000, 0].map(f32::from_bits);
    agree!(device, inputs, clamped, clamped_of);
    Ok(())
}

fn a_shift_may_take_its_count_from_a_float(device: &Device) -> Outcome {
    agree!(device, [-288.1_f32, -1.1, 3.3, 16.1], shifted, shifted_of);
    Ok(())
}

fn a_signed_counter_may_cross_most_of_its_range(device: &Device) -> Outcome {
    agree!(
        device,
        [0, 1 << 26, 1 << 30, 0x7000_0000],
        far_apart,
        far_apart_of
    );
    Ok(())
}

fn the_sorts_of_core_sort(device: &Device) -> Outcome {
    let seeds: [u32; 64] = std::array::from_fn(|n| language::scramble(n as u64) as u32);
    agree!(device, seeds, sort_24, sort_24_of; sort_200, sort_200_of);
    Ok(())
}

fn an_address_may_be_chosen(device: &Device) -> Outcome {
    for (key, expected) in [(2, 302), (7, 817)] {
        let mut out = device.zeros(1)?;
        chosen_array::launch(device, 1, key, &mut out)?;
        assert_eq!(out.download()?, [expected]);
    }
    agree!(device, [0_u32, 1, 2, 77], chosen_local, chosen_local_of);
    Ok(())
}

fn a_truth_may_index_constant_bytes(device: &Device) -> Outcome {
    let mut out = device.zeros(8)?;
    flagged_byte::launch(device, 1, 2, 4, &mut out)?;
    assert_eq!(out.download()?, [8, 8, 26, 26, 26, 8, 8, 8]);
    Ok(())
}

fn a_truth_may_become_a_float(device: &Device) -> Outcome {
    let inputs = [
        [0x3f80_u64, 1, 0],
        [0x3f80, 2, 0],
        [0x3f80, 1, 1],
        [2, 1, 2],
    ];
    assert_eq!(inputs.map(truth_float_of), [0, 1, -1, 1]);
    agree!(device, inputs, truth_float, truth_float_of);
    Ok(())
}

fn a_truth_may_flip_in_every_turn(device: &Device) -> Outcome {
    let inputs: [_; 24] = std::array::from_fn(|n| [n as u64 / 2, n as u64 % 2, 6]);
    assert_eq!(flips_of([5, 0, 6]), 3 << 1);
    agree!(device, inputs, flips, flips_of);
    Ok(())
}

fn a_payload_may_be_absent(device: &Device) -> Outcome {
    let inputs: [_; 18] = core::array::from_fn(|n| {
        let n = n as u64;
        [n % 3, 0x70a8 + n / 9, 0xb3a3 + n, n / 3]
    });
    agree!(device, inputs, unwritten, unwritten_of);
    Ok(())
}

fn an_address_may_step_back(device: &Device) -> Outcome {
    let keys: Vec<u32> = (0..32).collect();
    let (input, mut out) = (device.upload(&keys)?, device.zeros(32)?);
    step_back::launch(device, 1, &input, &input, &mut out)?;
    assert_eq!(out.download()?[3..7], [7, 7, 6, 6]);
    Ok(())
}

fn statics_may_refer_to_each_other(device: &Device) -> Outcome {
    agree!(device, [0_u32, 1, 2, 3, 4, 101], cycles, cycles_of);
    Ok(())
}

fn a_compiler_fence_is_allowed(device: &Device) -> Outcome {
    agree!(device, [4_u32], fenced, fenced_of);
    Ok(())
}

fn a_kernel_may_have_any_name(device: &Device) -> Outcome {
    agree!(device, [4_u32], function_name, function_name_of; inlined_at, inlined_at_of);
    Ok(())
}

fn a_loop_that_ends_lets_its_store_through(device: &Device) -> Outcome {
    let mut out = device.zeros(4)?;
    guarded_by_a_loop::launch(device, 1, 2, 2, &mut out)?;
    assert_eq!(out.download()?, [0, 0, 7, 0]);
    Ok(())
}

#[test]
fn a_counted_loop_needs_no_effect() -> Outcome {
    assert_eq!(ptx::count(counted_loop::ptx()?, "pmevent"), 0);
    Ok(())
}

#[test]
fn a_cell_of_eight_bytes_is_one_number() -> Outcome {
    let ptx = long_cell::ptx()?;
    let mut accesses = ptx::instructions(ptx).filter(|name| name.contains(".global.v2"));
    assert_eq!(accesses.next(), None);
    Ok(())
}

use harness::ptx::{count, instructions};
use harness::{Device, Outcome, on_both};
use language::other_crates::*;
use language::scramble;

on_both!(
    two_traits_leave_no_call_ambiguous,
    conversions_of_half_keep_every_bit,
    roundings_of_libm_keep_every_bit,
    libm_agrees_with_the_methods
);

fn two_traits_leave_no_call_ambiguous(device: &Device) -> Outcome {
    let mut out = device.zeros(3)?;
    two_traits::roots::launch(device, 1, 10.0, 4.0, &mut out)?;
    assert_eq!(out.download()?, [15.0, 33.0, 2.0]);
    Ok(())
}

/// Random words. In every other one, both halves have all the bits of every type's exponent set.
fn words() -> Vec<u32> {
    let word = |n| scramble(n) as u32 | if n % 2 == 0 { 0x7ff0_7f80 } else { 0 };
    let signalling = [0x7f80_0001, 0xff80_7c01, 0x7fa0_fd55, 0x7f80_7c00];
    (0..4092).map(word).chain(signalling).collect()
}

fn conversions_of_half_keep_every_bit(device: &Device) -> Outcome {
    let words = words();
    let mut out = device.zeros(words.len())?;
    convert::launch(device, 16, &device.upload(&words)?, &mut out)?;
    for (word, found) in words.into_iter().zip(out.download()?) {
        assert_eq!(found, conversions(word), "{word:#x}");
    }
    Ok(())
}

fn roundings_of_libm_keep_every_bit(device: &Device) -> Outcome {
    let words = words();
    let mut out = device.zeros(words.len())?;
    round_by_libm::launch(device, 16, &device.upload(&words)?, &mut out)?;
    for (word, found) in words.into_iter().zip(out.download()?) {
        assert_eq!(found, roundings(word), "{word:#x}");
    }
    Ok(())
}

#[test]
fn a_conversion_tests_for_nan_only_where_its_bits_show() -> Outcome {
    let [shown, hidden] = [convert::ptx()?, scale::ptx()?];
    assert_ne!(count(shown, "cvt.rn.f16.f32"), 0, "{shown}");
    assert_ne!(count(shown, "setp.nan"), 0, "{shown}");
    assert_eq!(count(hidden, "cvt.rn.f16.f32"), 4, "{hidden}");
    assert_eq!(count(hidden, "setp.nan"), 0, "{hidden}");
    Ok(())
}

#[test]
fn each_crates_copy_of_a_conversion_is_hardware() -> Outcome {
    let ptx = narrow_in_two_crates::ptx()?;
    assert_eq!(count(ptx, "cvt.rn.f16.f32"), 2, "{ptx}");
    Ok(())
}

#[test]
fn the_exact_functions_of_libm_are_hardware() -> Outcome {
    let ptx = exact_by_libm::ptx()?;
    for name in [
        "fma.rn.f32",
        "sqrt.rn.f32",
        "cvt.rmi.f32",
        "fma.rn.f64",
        "sqrt.rn.f64",
        "cvt.rzi.f64",
    ] {
        assert_eq!(count(ptx, name), 1, "{name} in {ptx}");
    }
    Ok(())
}

fn libm_agrees_with_the_methods(device: &Device) -> Outcome {
    let (mut theirs, mut ours) = (device.zeros(1)?, device.zeros(1)?);
    for x in [0.3, 2.7] {
        doubles_by_libm::launch(device, 1, x, -0.6, &mut theirs)?;
        doubles::launch(device, 1, x, -0.6, &mut ours)?;
        for (at, (a, b)) in theirs.download()?[0]
            .into_iter()
            .zip(ours.download()?[0])
            .enumerate()
        {
            let is_near = a.to_bits().abs_diff(b.to_bits()) <= 6;
            assert!(
                is_near || a.is_nan() && b.is_nan(),
                "function {at} of {x}: {a} and {b}"
            );
        }
    }
    Ok(())
}

#[test]
fn calls_of_libm_become_the_code_of_the_methods() -> Outcome {
    let arithmetic = |ptx| {
        let is_arithmetic = |name: &&str| name.starts_with("fma") || name.contains("approx");
        let mut names: Vec<_> = instructions(ptx).filter(is_arithmetic).collect();
        names.sort_unstable();
        names
    };
    for [theirs, ours] in [
        [singles_by_libm::ptx()?, singles::ptx()?],
        [doubles_by_libm::ptx()?, doubles::ptx()?],
    ] {
        assert!(arithmetic(ours).len() > 200);
        assert_eq!(arithmetic(theirs), arithmetic(ours));
    }
    Ok(())
}

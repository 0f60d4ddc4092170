//! Each mend of the link step, beside the fault that it is for. These need no GPU. When one fails because
//! its fault is gone from LLVM or `ptxas`, that mend can go.

use std::fs;

use harness::Outcome;
use harness::ptx::{count, sass};
use language::{mends, non_addresses};

/// The PTX of the kernel of that name, from the build with every mend off.
fn unmended(kernel: &str) -> String {
    let folder = fs::read_dir(concat!(env!("OUT_DIR"), "/unmended/cuda-device-ptx")).unwrap();
    // The folder has each kernel's shortcut too.
    folder
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "ptx"))
        .map(|path| fs::read_to_string(path).unwrap())
        .find(|text| text.contains(&format!(".entry {kernel}(")))
        .expect("the kernel is built")
}

/// Asserts that a kernel is faulty without its mend, and is not with it.
macro_rules! shows {
    ($($module:ident::$kernel:ident),*; $is_faulty:expr) => {{
        let is_faulty: &dyn Fn(&str) -> bool = &$is_faulty;
        $(
            let (name, mended) = (stringify!($kernel), $module::$kernel::ptx()?);
            assert!(is_faulty(&unmended(name)), "{name} no longer needs its mend");
            assert!(!is_faulty(mended), "{name} is not mended:\n{mended}");
        )*
        Ok(())
    }};
}

fn becomes(instruction: &str) -> impl Fn(&str) -> bool {
    move |ptx| sass(ptx, "sm_90").contains(instruction)
}

#[test]
fn a_narrow_store_converts_a_float() -> Outcome {
    shows!(mends::float_bytes, mends::packed, mends::low_byte; becomes("F2I"))
}

#[test]
fn a_loop_without_an_effect_is_deleted() -> Outcome {
    // With the loop goes every comparison, that of the index too.
    shows!(mends::guarded_by_a_loop; |ptx| !becomes("ISETP")(ptx))
}

#[test]
fn a_signed_loop_is_unrolled_by_a_count_that_overflows() -> Outcome {
    // Three steps, which the unrolled loop compares with the limit less the counter.
    shows!(mends::far_apart; becomes("0x3000000"))
}

#[test]
fn two_turns_of_a_flipping_truth_share_one_value() -> Outcome {
    // The first three of four turns should read it in the senses plain, negated and plain.
    let senses = |code: &str| ["RZ, 0x1, P", "RZ, 0x1, !P"].map(|it| code.matches(it).count());
    shows!(mends::flips; |ptx| sass(ptx, "sm_90").split("BRA").any(|it| senses(it) == [1, 2]))
}

#[test]
fn an_offset_is_taken_out_of_an_xor() -> Outcome {
    // The `xor` is of one bit, and stays as it is, so there is no such offset.
    let offsets = |ptx: &str| ptx.matches(", -4;").count();
    let mended = offsets(mends::sort_24::ptx()?);
    shows!(mends::sort_24; |ptx| offsets(ptx) > mended)
}

/// The crash needs a driver, and more code around the access. This shows only what sets it off.
#[test]
fn a_truth_is_added_to_a_constant_address() -> Outcome {
    shows!(mends::flagged_byte; |ptx| count(ptx, "ld.const") == 1 && count(ptx, "prmt") == 0)
}

#[test]
fn none_is_taken_for_an_offset() -> Outcome {
    shows!(non_addresses::in_local_memory, non_addresses::in_constant_memory; |ptx| {
        count(ptx, "cvta.to.local") + count(ptx, "cvta.to.const") > 0
    })
}

#[test]
fn a_negation_is_taken_not_to_overflow() -> Outcome {
    shows!(mends::shorts, mends::absolutes; |ptx| count(ptx, "neg.s16") + count(ptx, "abs.s") > 0)
}

#[test]
fn a_sign_is_changed_by_arithmetic() -> Outcome {
    shows!(mends::signs; becomes("DADD"))
}

#[test]
fn a_choice_becomes_a_minimum() -> Outcome {
    shows!(mends::clamped; becomes("FMNMX"))
}

#[test]
fn the_count_of_a_short_shift_is_converted_as_signed() -> Outcome {
    shows!(mends::shifted; becomes("F2I.S16"))
}

#[test]
fn a_load_is_merged_across_a_choice_of_its_address() -> Outcome {
    shows!(mends::chosen_array; becomes("LDS.64"))
}

#[test]
fn the_conversion_of_a_truth_is_dropped() -> Outcome {
    // With it goes every way to the bits of 1.0.
    shows!(mends::truth_float; |ptx| !becomes("I2F.BF16")(ptx) && !becomes("0x3f80")(ptx))
}

#[test]
fn a_register_that_one_path_writes_is_used_on_all() -> Outcome {
    // The last field is stored, and its load becomes a copy: of that register, or else of the wrong one.
    shows!(mends::unwritten; |ptx| {
        let code = sass(ptx, "sm_90");
        let (_, rest) = code.split_once("+0x14], ").expect("the field is stored");
        let stored = rest.split([' ', '.']).next().unwrap();
        !code.contains(&format!(", {stored}, 0xffff, RZ"))
    })
}

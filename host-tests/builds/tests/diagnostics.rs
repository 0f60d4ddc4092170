//! Whole panic messages on the GPU, and what the link step says of kernels that it does not like.

#[path = "../../language/tests/stdlib/panics.rs"]
mod panics;

use builds as kernels;
use harness::assert_says;

const FULL_PANICS: bool = true;
const REFUSED: &str = include_str!(concat!(env!("OUT_DIR"), "/refused.txt"));
const FATAL: &str = include_str!(concat!(env!("OUT_DIR"), "/fatal.txt"));

/// The first line about a kernel, or nothing.
fn about(kernel: &str) -> &'static str {
    let name = format!("kernel `{kernel}`");
    REFUSED
        .lines()
        .find(|line| line.contains(&name))
        .unwrap_or_default()
}

#[test]
fn the_atomics_of_core_are_refused() {
    assert_says(
        about("count"),
        &["`core::sync::atomic`", "src/refused.rs:8", "`GlobalSlice`"],
    );
    assert_says(
        about("fence"),
        &["`core::sync::atomic`", "src/refused.rs:13"],
    );
}

#[test]
fn one_byte_too_much_constant_memory_is_refused() {
    assert_says(
        about("two_tables"),
        &["takes 65537 bytes", "the limit is 65536"],
    );
    assert_says(REFUSED, &["LARGE`: 65535 bytes", "SMALL`: 2 bytes"]);
}

#[test]
fn inline_ptx_above_the_architecture_is_refused() {
    assert_says(
        about("too_new"),
        &["`redux.sync.add.u32`", "src/refused.rs:", "needs sm_80"],
    );
    assert_says(about("pairs_on_ampere"), &["`add.bf16x2`", "needs sm_90"]);
    assert_says(
        about("declared_too_new"),
        &["`ptx!` at", "src/refused.rs:", "needs sm_86"],
    );
}

#[test]
fn asynchronous_instructions_above_the_architecture_are_refused() {
    for (kernel, instruction, needed, found) in [
        ("copy_on_turing", "`cp.async.ca", "sm_80", "sm_75"),
        ("barrier_on_turing", "`mbarrier.arrive", "sm_80", "sm_75"),
        ("tma_on_ampere", "`cp.async.bulk.tensor", "sm_90", "sm_80"),
        ("cluster_on_ada", "`barrier.cluster", "sm_90", "sm_89"),
        ("peer_on_ada", "`mapa", "sm_90", "sm_89"),
    ] {
        let both = format!("needs {needed}, but the kernel is built for {found}");
        assert_says(about(kernel), &[instruction, "src/refused.rs:", &both]);
    }
}

#[test]
fn rounding_a_fragment_to_f16_is_refused_before_sm_80() {
    assert_says(
        about("rounding_on_turing"),
        &["`cvt.rn.f16x2.f32`", "src/refused.rs:", "needs sm_80"],
    );
}

#[test]
fn local_memory_earns_a_warning_unless_the_kernel_prints() {
    assert_says(
        about("tally"),
        &[
            "cargo::warning=",
            "64 bytes a thread in local memory at ",
            "src/",
        ],
    );
    assert_eq!([about("tally_in_registers"), about("greet")], ["", ""]);
}

#[test]
fn a_fatal_error_of_llvm_names_the_kernel() {
    assert_says(
        FATAL,
        &["cargo::error=LLVM cannot generate PTX for kernel `quadruple`"],
    );
}

#[test]
fn a_shared_address_in_a_constant_is_refused() {
    assert_says(
        about("table_of_arrays"),
        &["the shared `LEFT`", "src/refused.rs:", "`SharedStages`"],
    );
}

#[test]
fn kernels_that_a_launch_would_confuse_are_refused() {
    assert_says(about("twin"), &["declares it twice", "a module of its own"]);
}

#[test]
fn recursion_earns_a_warning() {
    assert_says(
        about("recursive"),
        &[
            "cargo::warning=",
            "recurses at",
            "src/refused.rs:",
            "error 700",
        ],
    );
}

#[test]
fn min_blocks_that_cannot_be_met_earn_a_warning() {
    for (kernel, says) in [
        (
            "too_many_warps",
            "asks for 22 blocks on a multiprocessor, and any GPU holds at most 21",
        ),
        ("too_many_for_its_gpu", "sm_86 holds at most 3"),
        ("too_much_memory", "sm_90 holds at most 4"),
    ] {
        assert_says(about(kernel), &["cargo::warning=", says, "`min_blocks`"]);
    }
    assert_eq!(about("just_enough_warps"), "");
}

#[test]
fn a_static_that_the_driver_would_misalign_is_refused() {
    for kernel in ["aligned_static", "aligned_table", "aligned_constant"] {
        assert_says(
            about(kernel),
            &["src/refused.rs:", "alignment of 512", "at most 256"],
        );
    }
}

#[test]
fn a_team_that_may_come_apart_is_refused() {
    let source = include_str!("../src/parted.rs");
    let place = |comment| {
        let line = source.lines().position(|line| line.ends_with(comment));
        format!("src/parted.rs:{}", line.expect("the comment is there") + 1)
    };
    let (product, branch) = (place("the warp's product"), place("if warp::lane() == 7 {"));
    assert_says(about("by_lane"), &[&product, &branch, "the whole warp,"]);
    let names = source.split_whitespace().filter(|it| it.starts_with("by_"));
    let names = Vec::from_iter(names.map(|it| it.trim_end_matches("()")));
    assert_eq!(names.len(), 19);
    for name in names {
        assert!(
            about(name).contains("its threads may part"),
            "{name}: {}",
            about(name)
        );
    }
    assert_says(about("by_warp"), &["the whole warpgroup"]);
    for (kernel, cause) in [
        (
            "other_tiles",
            "the same shared tiles in the whole warpgroup",
        ),
        ("not_inlined", "cannot be inlined"),
        ("through_a_pointer", "cannot be inlined"),
        ("ragged_block", "a multiple of 32"),
        ("open_block", "set `#[kernel(block = ..)]`"),
        ("roles_twice", "may run twice"),
        ("roles_of_two_blocks", "`#[kernel(min_blocks = 1)]`"),
    ] {
        assert_says(about(kernel), &[cause, "src/parted.rs:"]);
    }
}

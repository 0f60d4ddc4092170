//! The runner, with the simulator in the GPU's place.

use std::process::Command;

/// No case panics or races, and each loop is stopped where its slice ends.
#[test]
fn the_cases_agree_with_themselves() {
    let mut runner = Command::new(env!("CARGO_BIN_EXE_differential"));
    let output = runner
        .arg("32")
        .env("CUDA_DEVICE_BACKEND", "sim")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}");
    assert!(!report.contains(" 0 overruns"), "{report}");
    assert!(!report.contains(", 0 of "), "{report}");
}

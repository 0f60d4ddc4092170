//! Runs one test on both backends.

use std::process::Command;
use std::{env, thread};

pub use cuda_device::host::Device;

/// What a test returns.
pub type Outcome = Result<(), cuda_device::host::Error>;

/// Makes the tests `name::sim` and `name::gpu` of each `fn name(&Device) -> Outcome`.
#[macro_export]
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn sim() -> $crate::Outcome {
                super::$name(&$crate::Device::simulator())
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() -> $crate::Outcome {
                $crate::on_gpu(super::$name)
            }
        }
    )*};
}

/// Runs a test on the first GPU.
///
/// A fault ends a process's use of the GPU, so a test with `fault` in its path runs in a process of
/// its own.
///
/// # Errors
///
/// If there is no GPU, or the test returns one.
pub fn on_gpu(test: impl FnOnce(&Device) -> Outcome) -> Outcome {
    const ALONE: &str = "CUDA_DEVICE_TEST_ALONE";
    let name = thread::current()
        .name()
        .expect("a test's thread has its name")
        .to_owned();
    if !name.contains("fault") || env::var_os(ALONE).is_some() {
        return test(&Device::gpu(0)?);
    }
    let program = env::current_exe().expect("the test program has a path");
    let child = Command::new(program)
        .args([&name, "--exact", "--include-ignored"])
        .env(ALONE, "1")
        .output();
    let child = child.expect("the test program starts again");
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(
        report.contains("1 passed"),
        "{report}{}",
        String::from_utf8_lossy(&child.stderr)
    );
    Ok(())
}

/// The error of a launch that must fail, whether the backend reports it at once or when waited for.
///
/// # Panics
///
/// If the launch succeeds, or if a kernel panics in a test that would share its process on a GPU.
#[track_caller]
pub fn failure(device: &Device, launch: Outcome) -> cuda_device::host::Error {
    let error = (launch.and_then(|()| device.synchronize())).expect_err("the launch must fail");
    let name = thread::current().name().unwrap_or_default().to_owned();
    assert!(
        !name.ends_with("::sim")
            || name.contains("fault")
            || !error.to_string().contains("panicked"),
        "a test whose kernel panics needs `fault` in its name"
    );
    error
}

/// Asserts that a message holds each of these parts.
#[track_caller]
pub fn assert_says(message: impl std::fmt::Display, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(
            message.contains(part),
            "`{part}` is missing from:\n{message}"
        );
    }
}

//! Builds a crate's [`cuda-device`](https://docs.rs/cuda-device) kernels for the GPU.
//!
//! Call [`build`] from `build.rs`:
//!
//! ```no_run
//! cuda_device_build::build();
//! ```
//!
//! It needs Linux and the standard library's source (`rustup component add rust-src`), and neither
//! a nightly compiler nor a CUDA toolkit. On macOS and Windows it builds nothing, and the kernels run on
//! the simulator alone.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CUDA_DEVICE_LINE_INFO` | `1` puts source lines into the PTX, for Nsight Compute and compute-sanitizer. |
//! | `CUDA_DEVICE_PANIC` | `full` puts run-time values into the GPU's panic messages, at a cost in speed. The default, `brief`, gives the file, the line and the message's fixed text. |
//! | `CUDA_DEVICE_SIMULATOR_ONLY` | `1` builds nothing on Linux either. |
//! | `CUDA_DEVICE_RUST_SRC` | The standard library's `library` folder, if it is not in the toolchain. |
#![allow(
    clippy::mutable_key_type,
    reason = "LLVM's values and blocks are hashed by their addresses"
)]

mod compile;
mod failure;
mod link;
mod llvm;
mod modules;
mod output;
mod package;

use std::env;
use std::fs::File;

use compile::{Compiled, Toolchain};
use failure::{Context, Result};
use output::Output;
use package::Package;

const SIMULATOR_ONLY: &str = "CUDA_DEVICE_SIMULATOR_ONLY";

/// Compiles a `#![no_std]` library and each `#[cuda_device::module]` for the GPU, and hands each kernel's
/// PTX to its `#[kernel]`.
///
/// A mistake in a kernel is reported when its own crate is compiled, as one of the compiler's
/// errors. A missing part of the toolchain fails the build script, naming the command that installs
/// it. On docs.rs nothing is built.
pub fn build() {
    build_without(&[]);
}

fn build_without(passes: &[&str]) {
    let is_gpu_build = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "cuda");
    println!("cargo::rerun-if-env-changed={SIMULATOR_ONLY}");
    if is_gpu_build || is_simulator_only() || env::var_os("DOCS_RS").is_some() {
        println!("cargo::rerun-if-env-changed=DOCS_RS");
        if !is_gpu_build {
            // It tells the macros that nothing was built, so that the simulator asks for no PTX.
            println!("cargo::rustc-env=CUDA_DEVICE_OUT=");
        }
    } else if let Err(failure) = build_for_gpu(passes) {
        for line in failure.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

/// Whether the program was told to do without a GPU, or is built on or for a system that must.
fn is_simulator_only() -> bool {
    let is_linux =
        cfg!(target_os = "linux") && env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux");
    !is_linux || env::var_os(SIMULATOR_ONLY).is_some_and(|value| !value.is_empty() && value != "0")
}

fn build_for_gpu(without: &[&str]) -> Result<()> {
    let package = Package::from_env()?;
    let options = link::Options::from_env(without, &package.workspace)?;
    let toolchain = Toolchain::find()?;
    let found = {
        let _turn = take_turn(&package)?;
        modules::find(&package)?
    };
    let targets: Vec<_> = found.parts.iter().map(|part| &*part.target).collect();
    let output = Output::open(&package.out_dir, &targets)?;
    if let Some(library) = &found.whole_library {
        build_package(&toolchain, library, &options, &output)?;
    }
    for part in &found.parts {
        let output = Output::of_target(&package.out_dir, &part.target)?;
        output.write("modules", &part.modules)?;
        match &part.package {
            Ok(package) => build_package(&toolchain, package, &options, &output)?,
            Err(message) => output.reject(message, "", false)?,
        }
    }
    Ok(())
}

/// Every kernel crate of a target folder shares one GPU build, so that `core` is built once.
fn take_turn(package: &Package) -> Result<File> {
    let lock = package.work_dir.join("lock");
    File::create(&lock)
        .and_then(|file| file.lock().map(|()| file))
        .at(&lock)
}

fn build_package(
    toolchain: &Toolchain,
    package: &Package,
    options: &link::Options,
    output: &Output,
) -> Result<()> {
    let turn = take_turn(package)?;
    let sysroot = toolchain.gpu_sysroot(&package.work_dir)?;
    let compiled = compile::compile(toolchain, &sysroot, package)?;
    drop(turn);

    match compiled {
        Compiled::Bitcode(bitcode) => link::link(toolchain, &bitcode, options, output),
        Compiled::Rejected(rejection) => {
            if let Some(hint) = rejection.hint {
                println!("cargo::warning={hint}");
            }
            output.reject(
                &rejection.message,
                &rejection.places,
                rejection.host_may_agree,
            )
        }
    }
}

#[doc(hidden)]
pub mod __private {
    use std::path::{PathBuf, absolute};

    use crate::compile::Toolchain;

    /// [`build`](crate::build) with some passes of the link step turned off, to show what they are for.
    /// Its kernels may be wrong or unsound.
    pub fn build_without(passes: &[&str]) {
        crate::build_without(passes);
    }

    /// The passes without which safe code gets wrong values.
    pub fn mends() -> Vec<&'static str> {
        crate::link::mends().collect()
    }

    /// The GPU's sysroot for a workspace in the current folder.
    ///
    /// # Errors
    ///
    /// If `core` cannot be built.
    pub fn sysroot() -> Result<PathBuf, Box<dyn std::error::Error>> {
        Ok(Toolchain::find()?.gpu_sysroot(&absolute("target/cuda-device")?)?)
    }
}

//! Writes the cases that `DIFFERENTIAL_CASES` selects, and builds them for the GPU.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// What CI builds.
const FEW: &str = "0..12,sizes:0..2,guards:0..4,endless";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=DIFFERENTIAL_CASES");
    println!("cargo::rerun-if-env-changed=DIFFERENTIAL_WITHOUT");
    let selection = env::var("DIFFERENTIAL_CASES").unwrap_or_else(|_| FEW.to_owned());
    println!("cargo::rustc-env=DIFFERENTIAL_SELECTION={selection}");
    let source = differential_generator::source(&differential_generator::select(&selection)?);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), source)?;
    // With a mend turned off, the run must find the fault that it is for.
    let without = env::var("DIFFERENTIAL_WITHOUT").unwrap_or_default();
    cuda_device_build::__private::build_without(&without.split_terminator(',').collect::<Vec<_>>());
    Ok(())
}

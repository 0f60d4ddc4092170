//! The link step: from the crates' bitcode to one PTX module for each kernel.
//!
//! `units` cuts the crates into one module a kernel, and `passes` builds each that is not in the cache.

mod builtins;
mod calls;
mod constants;
mod declarations;
mod describe;
mod entry;
mod flow;
mod halves;
mod inline_ptx;
mod intrinsics;
mod lifecycle;
mod line_info;
mod literals;
mod mend;
mod optimise;
mod options;
mod outcome;
mod panics;
mod passes;
mod place;
mod prepare;
mod record;
mod speed;
mod stack;
mod storage;
mod teams;
mod units;
mod uses;
mod verify;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::{env, fs, thread};

use cuda_device_abi::INSTANCES_STEM;

use crate::compile::{Bitcode, Toolchain};
use crate::failure::{Context as _, Result};
use crate::llvm;
use crate::output::{Output, hash};
use describe::{Description, SHORTCUT_EXTENSION};
pub(crate) use options::Options;
use outcome::Outcome;
pub(crate) use passes::mends;
use place::Places;
use units::{Unit, units};

/// LLVM recurses over long chains of instructions.
const STACK_BYTES: usize = 64 << 20;

const DECLARED_TWICE: &str = "one call of a macro declares it twice in one module, so a launch cannot tell \
    which is meant; give each a name or a module of its own";
const SAME_NAME: &str = "it is used with two closures or types of the same full name, so a launch cannot tell \
    which is meant. State the types of each closure's parameters, as in `|x: f32|`. If they are stated, or \
    the closures stand in a macro, in an included file or outside a `#[cuda_device::module]`, give each a \
    function of its own";

pub(crate) fn link(
    toolchain: &Toolchain,
    bitcode: &Bitcode,
    options: &Options,
    output: &Output,
) -> Result<()> {
    let build_script = env::current_exe()
        .and_then(fs::metadata)
        .and_then(|it| it.modified());
    let build_script = build_script.about("reading the build script's own age")?;
    let method = hash((options, build_script));
    let inputs = hash((&bitcode.archives, method));
    if let Some(outcome) = Outcome::recall(inputs, output) {
        return outcome.publish(output);
    }
    llvm::load(&toolchain.llvm_library()?).map_err(|it| toolchain.blame(it))?;
    let units = units(bitcode, options, method)?;
    let outcome = build_all(&units, bitcode, options, output)?;
    outcome.keep(inputs, units.iter().map(|unit| unit.hash), output)?;
    outcome.publish(output)
}

fn build_all(
    units: &[Unit],
    bitcode: &Bitcode,
    options: &Options,
    output: &Output,
) -> Result<Outcome> {
    let places = Places::new(&bitcode.library_folders);
    // The inner error is the kernel's own, and stays until its source changes. The outer one, such as a
    // full disk, fails the build script, which cargo then runs again.
    let build = |unit: &Unit| -> Result<Result<Description>> {
        if let Ok(cached) = fs::read_to_string(output.cache_path(unit.hash, "rs")) {
            return Ok(Ok(Description::from_source(cached)));
        }
        let built = match passes::build(&unit.kernel, &unit.bitcode, &places, options) {
            Ok(built) => built,
            Err(refusal) => return Ok(Err(refusal)),
        };
        output.cache(unit.hash, "ptx", &built.ptx)?;
        if let Some((_, shortcut)) = built.shortcut.as_deref() {
            output.cache(unit.hash, SHORTCUT_EXTENSION, &shortcut.ptx)?;
        }
        let ptx_file = output.ptx_include(unit.hash);
        let description = Description::new(&unit.kernel, &built, &ptx_file, options.panics);
        output.cache(unit.hash, "rs", description.source())?;
        Ok(Ok(description))
    };

    let mut outcome = Outcome::default();
    let mut keys = BTreeSet::new();
    for (Unit { kernel, .. }, result) in units.iter().zip(in_parallel(units, build)) {
        let (modules, errors) = outcome.files.entry(kernel.stem.clone()).or_default();
        match result? {
            // A launch would find the first one's PTX for both. One error serves for all.
            _ if !keys.insert((&kernel.stem, &kernel.key)) => {
                let why = match kernel.stem == INSTANCES_STEM {
                    true => SAME_NAME,
                    false => DECLARED_TWICE,
                };
                *errors = format!("kernel `{}`: {why}\n", kernel.name);
            }
            Ok(description) => {
                outcome
                    .warnings
                    .extend(description.warnings().map(String::from));
                modules.push_str(description.source());
            }
            Err(error) => errors.push_str(&format!("kernel `{}`: {error}\n", kernel.name)),
        }
    }
    Ok(outcome)
}

/// Maps `items` in order, on as many threads as cargo allows.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let jobs = env::var("NUM_JOBS")
        .ok()
        .and_then(|jobs| jobs.parse().ok())
        .unwrap_or(1);
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().expect("taking an item cannot panic").next();
    thread::scope(|scope| {
        for _ in 0..items.len().min(jobs) {
            let worker = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || {
                    while let Some((item, result)) = next() {
                        *result = Some(work(item));
                    }
                });
            worker.expect("a thread for the link step starts");
        }
    });
    results.into_iter().flatten().collect()
}

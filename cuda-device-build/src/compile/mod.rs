//! From a package's source to unoptimised bitcode, by a nested cargo.

mod messages;
mod rejection;
mod sysroot;
mod toolchain;
pub(crate) mod wrapper;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;
use std::{env, mem};

use crate::failure::{Context, Failure, Result};
use crate::package::{Package, cargo_program, watch, watched_variable};
use messages::Messages;
pub(crate) use rejection::Rejection;
pub(crate) use toolchain::Toolchain;

pub(crate) const TARGET: &str = "nvptx64-nvidia-cuda";

/// For `core` and every other crate. LLVM must not optimise before the link step has marked barriers
/// as convergent, and MIR's jump threading would copy a barrier into both arms of a branch.
const FLAGS: [&str; 7] = [
    "-Ctarget-cpu=sm_75",
    "-Cno-prepopulate-passes",
    "-Zmir-enable-passes=-JumpThreading",
    "-Csymbol-mangling-version=v0",
    "-Cdebuginfo=line-tables-only",
    "-Cembed-bitcode=no",
    "--cap-lints=warn",
];

pub(crate) enum Compiled {
    Bitcode(Bitcode),
    Rejected(Rejection),
}

pub(crate) struct Bitcode {
    /// The modules of the package's own library.
    pub(crate) own: Vec<Vec<u8>>,
    /// Those of its dependencies and of `core`.
    pub(crate) dependencies: Vec<Vec<u8>>,
    /// The archives that those came from, each with the time at which it was written.
    pub(crate) archives: BTreeSet<(PathBuf, SystemTime)>,
    /// The source folders of `core` and `cuda-device`, as the debug information spells them. A report
    /// points at the innermost line outside them.
    pub(crate) library_folders: Vec<PathBuf>,
}

pub(crate) fn compile(
    toolchain: &Toolchain,
    sysroot: &Path,
    package: &Package,
) -> Result<Compiled> {
    let (wrapper, manifest) = wrapper::write(package)?;
    let folders = package.configured_from.ancestors();
    let configurations = folders.map(|folder| folder.join(".cargo/config.toml"));
    configurations
        .filter(|it| it.is_file())
        .for_each(|it| watch(&it));
    let build = |more: &[&str]| -> Result<Output> {
        let mut cargo = cargo(toolchain, sysroot, package, &manifest);
        cargo.args(more).output().about("running cargo for the GPU")
    };
    // Cargo does not tell a build script of `--offline`. The host build has fetched every dependency
    // but those for the GPU alone, so the network is needed only for them.
    let mut finished = build(&["--offline"])?;
    if !finished.status.success() && String::from_utf8_lossy(&finished.stderr).contains("offline") {
        finished = build(&[])?;
    }
    let mut messages = Messages::parse(&finished.stdout);
    if !finished.status.success() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        // Only the compiler can be to blame if cargo refuses a flag or the library does not compile.
        let blames_rust = match messages.errors.first() {
            Some(error) => error.library.starts_with("cuda_device") && error.folder != package.dir,
            None => stderr.contains("-Z") || stderr.contains("target spec"),
        };
        if blames_rust && toolchain.is_untried() {
            let first = messages.errors.first().map(|error| &*error.rendered);
            return Err(toolchain.blame(Failure(first.unwrap_or(&stderr).to_owned())));
        }
        let rejection = Rejection::new(package, &messages.errors, &stderr)?;
        return Ok(Compiled::Rejected(rejection));
    }

    let core = sysroot::core_library(sysroot);
    let mut bitcode = Bitcode {
        own: Vec::new(),
        dependencies: modules(&core)?,
        archives: BTreeSet::from([dated(&core)?]),
        library_folders: vec![sysroot::SOURCE_ALIAS.into()],
    };
    for library in mem::take(&mut messages.libraries) {
        if library.name == wrapper {
            watch_inputs(&library.archive.with_extension("d"), package)?;
            continue;
        }
        watch_variables(&library.archive)?;
        if !library.folder.starts_with(&package.work_dir) {
            watch(&library.folder.join("Cargo.toml"));
        }
        let list = if library.folder == package.dir {
            &mut bitcode.own
        } else {
            &mut bitcode.dependencies
        };
        list.extend(modules(&library.archive)?);
        bitcode.archives.insert(dated(&library.archive)?);
        if library.name == "cuda_device" {
            let folder = library
                .folder
                .strip_prefix(&package.workspace)
                .unwrap_or(&library.folder);
            bitcode.library_folders.push(folder.to_owned());
        }
    }
    if bitcode.own.is_empty() {
        println!(
            "cargo::warning=there is no Rust library to build for the GPU; put the kernels in a \
             `#[cuda_device::module]`, or in src/lib.rs, \
             and if `[lib]` has a `crate-type`, add \"rlib\" to it"
        );
    }
    Ok(Compiled::Bitcode(bitcode))
}

fn cargo(toolchain: &Toolchain, sysroot: &Path, package: &Package, manifest: &Path) -> Command {
    let mut flags = FLAGS.map(String::from).to_vec();
    // rustc would copy small functions of `libm` into their callers, where they cannot be replaced.
    flags.push("-Zcross-crate-inline-threshold=never".into());
    flags.push(format!("--sysroot={}", sysroot.display()));
    // The last that matches counts.
    let (root, workspace) = (Path::new("/"), &package.workspace);
    for (from, to) in [
        (workspace, ""),
        (&package.mirrored(root), "/"),
        (&package.mirrored(workspace), ""),
    ] {
        flags.push(format!("--remap-path-prefix={}={to}", from.display()));
    }
    flags.extend(user_cfgs());

    let build_dir = toml::Value::from(package.work_dir.to_string_lossy().as_ref());
    let mut cargo = Command::new(cargo_program());
    cargo
        .current_dir(&package.configured_from)
        .args([
            "build",
            "--quiet",
            "--profile=gpu",
            "--message-format=json",
            "-Zjson-target-spec",
        ])
        .arg("--target")
        .arg(sysroot::target_file(sysroot))
        .arg("--manifest-path")
        .arg(manifest)
        .arg("--target-dir")
        .arg(&package.work_dir)
        .arg(format!("--config=build.build-dir={build_dir}"))
        .env("RUSTC", &toolchain.rustc)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        // A crate that is a `cdylib` too, as for Python, is linked as one, and nothing reads the result.
        .env("CARGO_TARGET_NVPTX64_NVIDIA_CUDA_LINKER", "true")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    // These describe the host build, and nested build scripts would take them for their own.
    for (name, _) in env::vars_os() {
        let host_only = ["CARGO_CFG_", "CARGO_FEATURE_", "CUDA_DEVICE_OUT"];
        if host_only
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// The `--cfg` flags of the host build. Its other flags are about the host's processor and linker.
fn user_cfgs() -> Vec<String> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let flags = flags.replace("--cfg\x1f", "--cfg=");
    let cfgs = flags
        .split('\x1f')
        .filter(|flag| flag.starts_with("--cfg="));
    cfgs.map(String::from).collect()
}

fn dated(file: &Path) -> Result<(PathBuf, SystemTime)> {
    let written = fs::metadata(file).and_then(|it| it.modified()).at(file)?;
    Ok((file.to_owned(), written))
}

/// The object files of an rlib, which on this target are bitcode.
fn modules(rlib: &Path) -> Result<Vec<Vec<u8>>> {
    let mut archive = ar::Archive::new(File::open(rlib).at(rlib)?);
    let mut modules = Vec::new();
    while let Some(member) = archive.next_entry() {
        let mut member = member.at(rlib)?;
        if member.header().identifier().ends_with(b".o") {
            let mut bytes = Vec::new();
            member.read_to_end(&mut bytes).at(rlib)?;
            modules.push(bytes);
        }
    }
    Ok(modules)
}

/// Watches each file of cargo's dep-info, which covers the path dependencies too.
fn watch_inputs(dep_info: &Path, package: &Package) -> Result<()> {
    let rule = fs::read_to_string(dep_info)
        .at(dep_info)?
        .replace("\\ ", "\0");
    for file in rule.trim_end().split(' ').skip(1) {
        let file = PathBuf::from(file.replace('\0', " "));
        if !file.starts_with(&package.work_dir) {
            watch(&file);
        }
    }
    Ok(())
}

/// Watches the variables that a crate reads with `env!`, which rustc's own dep-info lists.
fn watch_variables(rlib: &Path) -> Result<()> {
    let stem = rlib.file_stem().unwrap_or_default().to_string_lossy();
    let dep_info = rlib.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem)));
    for line in fs::read_to_string(&dep_info).at(&dep_info)?.lines() {
        if let Some(variable) = line.strip_prefix("# env-dep:") {
            watched_variable(variable.split('=').next().unwrap_or(variable));
        }
    }
    Ok(())
}

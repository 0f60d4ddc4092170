//! What the build makes of closures and of instances that are found by their use.

use crate::project::{Project, fail, succeed};

/// A library with no build script, whose one kernel is generic.
const LIBRARY: &str = "#![no_std]
use cuda_device::{Portable, host::{Device, Error}, prelude::*};
#[kernel(block = 1)] fn call(out: GlobalSlice<u32>, f: impl Fn() -> u32) { out.store(0, f()); }
#[track_caller] pub fn run(f: impl Fn() -> u32 + Portable) -> Result<u32, Error> {
    let device = Device::simulator();
    let mut out = device.zeros(1)?;
    call::launch(&device, 1, &mut out, f)?;
    Ok(out.download()?[0])
}
pub fn fixed() -> u32 { run(|| 7201).unwrap() }
pub fn unused() -> u32 { run(|| 7202).unwrap() }
";

/// A program that prints what `body` gives. That stands on line 3, in a function of a GPU module.
fn program(body: &str) -> Project {
    let project = Project::new("");
    project.manifest("helper", "");
    project.write("helper/src/lib.rs", LIBRARY);
    project.manifest("app", "helper.path = '../helper'");
    project.write("app/build.rs", "fn main() { cuda_device_build::build(); }");
    let source = format!(
        "#[cuda_device::module(uses(helper))]\nmod gpu {{ pub fn value() -> u32 {{\n{body}\n}} }}\n\
         fn main() {{ println!(\"{{}} {{}} {{}}\", gpu::value(), helper::run(|| 1).is_ok(), env!(\"OUT_DIR\")); }}"
    );
    project.write("app/src/main.rs", &source);
    project
}

#[test]
fn only_what_is_used_gets_built_across_crates() {
    let project =
        program("helper::fixed() + helper::run(|| 7203).unwrap() + helper::run(|| 7204).unwrap()");
    let (printed, _) = succeed(&mut project.cargo("run"));
    let folder = printed
        .trim_end()
        .strip_prefix("21608 false ")
        .expect(&printed);
    let files = std::fs::read_dir(format!(
        "{folder}/cuda-device-modules/program.app/cuda-device-ptx"
    ));
    let all: String = files
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "ptx"))
        .map(|it| std::fs::read_to_string(it).unwrap())
        .collect();
    let counts = [7201, 7202, 7203, 7204].map(|value| all.matches(&format!(", {value};")).count());
    assert_eq!(counts, [1, 0, 1, 1]);
}

#[test]
fn a_kernel_crate_launches_with_no_host_attribute() {
    let project = program("");
    project.kernel_crate(
        "gpu",
        "helper.path = '../helper'",
        "#[kernel] fn idle() {}\npub fn value() -> u32 { helper::run(|| 7205).unwrap() }",
    );
    project.manifest("app", "gpu.path = '../gpu'");
    project.write("app/build.rs", "fn main() {}");
    project.write(
        "app/src/main.rs",
        "fn main() { println!(\"{}\", gpu::value()); }",
    );
    assert_eq!(succeed(&mut project.cargo("run")).0, "7205\n");
}

#[test]
fn an_address_is_refused_at_its_line() {
    for (capture, value, ty) in [
        ("let it: &u32 = &1;", "*it", "`&u32`"),
        (
            "let it = Some([\"text\"]);",
            "it.unwrap()[0].len() as u32",
            "`&str`",
        ),
        (
            "let it: fn(&u32) -> u32 = |x| *x;",
            "it(&1)",
            "fn(&'a u32) -> u32`",
        ),
        (
            "extern \"C\" fn f() -> u32 { 1 } let it: extern \"C\" fn() -> u32 = f;",
            "it()",
            "fn() -> u32`",
        ),
    ] {
        let project = program(&format!("{capture} helper::run(move || {value}).unwrap()"));
        fail(
            &mut project.cargo("check"),
            &["cannot hold", ty, "app/src/main.rs:3:", "1 previous error"],
        );
    }
}

#[test]
fn closures_with_one_name_are_refused() {
    let project = program(
        "macro_rules! run { ($n:expr) => { helper::run(|| $n).unwrap() } } run!(1) + run!(2)",
    );
    fail(
        &mut project.cargo("check"),
        &["value::{closure}", "same full name", "function of its own"],
    );
}

#[test]
fn a_closure_cannot_run_host_code() {
    for (body, words) in [
        (
            "println!(\"here\"); 1",
            "calls host code at app/src/main.rs:3",
        ),
        (
            "core::hint::black_box(vec![1, 2])[0]",
            "uses the heap at app/src/main.rs:3",
        ),
    ] {
        let project = program(&format!("helper::run(|| {{ {body} }}).unwrap()"));
        fail(&mut project.cargo("check"), &[words]);
    }
}

#[test]
fn a_build_for_the_simulator_alone_refuses_no_use() {
    let project = program("helper::run(|| 7206).unwrap()");
    let (printed, _) = succeed(project.cargo("run").env("CUDA_DEVICE_SIMULATOR_ONLY", "1"));
    assert!(printed.starts_with("7206 true"), "{printed}");
}

#[test]
fn a_library_with_std_offers_its_modules() {
    let project = program("helper::gpu::next(|| 7207)");
    let library = |name: &str, uses: &str, body: &str| {
        let source = format!(
            "pub use std::fs::File;\n#[cfg(feature = \"on\")] #[cuda_device::module(uses({uses}))] pub mod gpu {{ {body} }}\n\
             pub use gpu::run;"
        );
        project.write(&format!("{name}/src/lib.rs"), &source);
    };
    let features = "[features]\ndefault = ['on']\non = []";
    project.manifest("tools", features);
    library("tools", "", LIBRARY.trim_start_matches("#![no_std]"));
    project.manifest(
        "helper",
        &format!("base = {{ package = 'tools', path = '../tools' }}\n{features}"),
    );
    let next = "pub use base::gpu::run;\n\
                pub fn next(f: impl Fn() -> u32 + cuda_device::Portable) -> u32 { run(move || f() + 1).unwrap() }";
    library("helper", "base", next);
    let (printed, _) = succeed(&mut project.cargo("run"));
    assert!(printed.starts_with("7208 false"), "{printed}");
    let (_, stderr) = succeed(&mut project.cargo("build --verbose"));
    assert!(!stderr.contains("Running"), "{stderr}");
}

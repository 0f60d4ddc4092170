//! The cache of PTX: what an edit builds again, and what a failure to write it leaves behind.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::project::{Project, answer, succeed};

/// Builds the kernel crate, and gives each PTX file of its cache with the time of its writing.
fn build(project: &Project) -> BTreeSet<(PathBuf, SystemTime)> {
    let (messages, _) = succeed(&mut project.cargo("build -p gpu --message-format=json"));
    let (_, rest) = messages.split_once(r#""CUDA_DEVICE_OUT",""#).unwrap();
    let cache = Path::new(rest.split('"').next().unwrap()).with_file_name("cuda-device-ptx");
    let files = fs::read_dir(cache).unwrap().map(Result::unwrap);
    files
        .map(|file| (file.path(), file.metadata().unwrap().modified().unwrap()))
        .filter(|(path, _)| path.extension().is_some_and(|it| it == "ptx"))
        .collect()
}

/// Five kernels, of which the last multiplies by `factor`.
fn kernels(factor: u32) -> String {
    let kernel = |(at, factor)| {
        format!(
            "#[kernel(block = 32)] pub fn k{at}(x: &[f32], out: GlobalSlice<f32>) {{
                out.store(thread::rank(), x[thread::rank()].exp() * {factor}.0);
            }}\n"
        )
    };
    let factors = [2, 3, 4, 5, factor].into_iter();
    factors.enumerate().map(kernel).collect()
}

#[test]
fn only_a_kernel_whose_code_changed_is_built_again() {
    let project = Project::new(&kernels(6));
    let first = build(&project);
    assert_eq!(first.len(), 5);
    for addition in [
        "// A comment.",
        "pub fn unused(x: f32) -> f32 { x.ln() }",
        "",
    ] {
        project.kernel_crate("gpu", "", &(kernels(6) + addition));
        assert_eq!(build(&project), first, "after adding `{addition}`");
    }
    project.kernel_crate("gpu", "", &kernels(7));
    assert_eq!(build(&project).intersection(&first).count(), 4);
}

#[test]
fn the_order_of_one_kernels_panics_does_not_touch_another() {
    let kernel = |name: &str, texts: &str| {
        let check = |(at, text)| format!("assert!(x != {at}, \"{text}\");");
        let checks: String = texts.chars().enumerate().map(check).collect();
        format!("#[kernel(block = 1)] pub fn {name}(x: usize) {{ {checks} }}\n")
    };
    // Whichever end of the crate is read first, a kernel that changes comes before the one that stays.
    let kernels = |texts| kernel("a", texts) + &kernel("b", "stuvwxyz") + &kernel("c", texts);
    let project = Project::new(&kernels("stuvwxyz"));
    let first = build(&project);
    project.kernel_crate("gpu", "", &kernels("zyxwvuts"));
    assert_eq!(build(&project).intersection(&first).count(), 1);
}

#[test]
fn a_failure_to_write_fails_the_build_script_and_is_not_kept() {
    let project = Project::new(&answer("7060"));
    let (ptx, _) = build(&project).pop_first().unwrap();
    let bytes = fs::read(&ptx).unwrap();
    fs::remove_file(ptx.with_extension("rs")).unwrap();
    // No file can be written where a folder is, as none can on a full disk.
    let obstacle = ptx.with_extension("partial");
    fs::create_dir(&obstacle).unwrap();
    project.kernel_crate("gpu", "", &(answer("7060") + "// Again."));
    let stderr = project.cargo("build -p gpu").output().map(|it| it.stderr);
    fs::remove_dir(&obstacle).unwrap();

    let stderr = String::from_utf8(stderr.unwrap()).unwrap();
    assert!(stderr.contains("build script logged errors"), "{stderr}");
    assert!(stderr.contains(&*ptx.to_string_lossy()), "{stderr}");
    project.assert_answers(project.cargo("run"), 7060);
    assert_eq!(fs::read(&ptx).unwrap(), bytes);
}

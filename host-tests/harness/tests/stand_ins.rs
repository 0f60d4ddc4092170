//! The GPU build has a stand-in for each public name of the host's API.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The host crate's parts that no GPU module can name: they are hidden, or need a crate with `std`.
const LEFT_OUT: [&str; 3] = ["gpu", "python", "instances.rs"];

/// The name after each of `prefixes` at the start of a line, in the files below `path`.
fn names(path: &Path, prefixes: &[&str]) -> BTreeSet<String> {
    if LEFT_OUT.iter().any(|it| path.ends_with(it)) {
        return BTreeSet::new();
    } else if let Ok(entries) = fs::read_dir(path) {
        return entries
            .flat_map(|it| names(&it.unwrap().path(), prefixes))
            .collect();
    }
    let name = |line: &str| {
        let rest = prefixes
            .iter()
            .find_map(|it| line.trim_start().strip_prefix(it))?;
        rest.split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .map(String::from)
    };
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .filter_map(name)
        .collect()
}

#[test]
fn every_public_name_of_the_host_has_a_stand_in() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let prefixes = [
        "pub fn ",
        "pub const fn ",
        "pub unsafe fn ",
        "pub struct ",
        "pub enum ",
        "pub trait ",
    ];
    let real = names(&root.join("cuda-device-host/src"), &prefixes);
    let stand_ins = names(&root.join("cuda-device/src/host"), &prefixes);
    // These only seal a trait, serve the tests, or stand in code that the GPU build leaves out.
    let hidden = [
        "Adopt",
        "ConstantKey",
        "Lend",
        "LendMut",
        "Loan",
        "Span",
        "open_through",
        "taken_shortcut",
    ];
    let missing = Vec::from_iter(
        real.difference(&stand_ins)
            .filter(|it| !hidden.contains(&it.as_str())),
    );
    assert!(real.contains("upload"));
    assert!(
        missing.is_empty(),
        "add these to cuda-device/src/host: {missing:?}"
    );
}

//! Joins the crates, and cuts the result into one module a kernel.

use std::collections::{BTreeSet, HashMap, HashSet};

use cuda_device_abi::KERNEL_SECTION;

use super::entry::ENTRY;
use super::record::Kernel;
use super::{Options, builtins, panics, uses};
use crate::compile::Bitcode;
use crate::failure::Result;
use crate::llvm::{Context, Module, Value};
use crate::output::hash;

/// A kernel with all that it reaches.
pub(super) struct Unit {
    pub(super) kernel: Kernel,
    pub(super) bitcode: Vec<u8>,
    /// Of all that its PTX and its description depend on, and of nothing else.
    pub(super) hash: u64,
}

/// `method` is a hash of the options and of the link step itself.
pub(super) fn units(bitcode: &Bitcode, options: &Options, method: u64) -> Result<Vec<Unit>> {
    let context = Context::new();
    let Some((first, rest)) = bitcode.own.split_first() else {
        return Ok(Vec::new());
    };
    let mut module = context.parse(first)?;
    rest.iter().try_for_each(|part| module.link(part))?;

    // The dependencies' kernels are built by their own build scripts, so these are taken first.
    let mut kernels = Vec::new();
    let mut add = |record: Value<'_>, kernel| {
        let name = format!("cuda_device.kernel.{}", kernels.len());
        record.rename(&name);
        record.set_exported(true);
        kernels.push((name, kernel));
    };
    for record in module.variables() {
        if record.in_section(KERNEL_SECTION) {
            add(record, Kernel::read(record)?.0);
        }
    }
    let own = module.definitions().into_iter().chain(module.variables());
    let own: HashSet<_> = own
        .filter(|it| !it.is_declaration())
        .map(Value::name)
        .collect();
    bitcode
        .dependencies
        .iter()
        .try_for_each(|part| module.link(part))?;
    // An instance is built for the crate that reaches its use, wherever that stands.
    module.keep_only(|name| {
        own.contains(name) || name == panics::REPORT || name.starts_with(builtins::PREFIX)
    })?;
    for (record, kernel) in uses::instances(&module)? {
        add(record, kernel);
    }
    if kernels.is_empty() {
        return Ok(Vec::new());
    }
    module.keep_only(|name| is_root(name, &kernels) || name.starts_with(builtins::PREFIX))?;
    builtins::lower(&mut module)?;
    options.panics.lower(&mut module)?;
    // It holds where in the crate's text an `asm!` stands, which an edit of another kernel moves.
    let asm = module
        .instructions()
        .into_iter()
        .filter(|it| it.asm().is_some());
    asm.for_each(|call| call.drop_metadata("srcloc"));

    let mut units = Vec::new();
    split(module, kernels, &mut |kernel, module| {
        let bitcode = module.bitcode();
        let hash = hash((code_hash(module), format!("{kernel:?}"), method));
        units.push(Unit {
            kernel,
            bitcode,
            hash,
        });
    })?;
    Ok(units)
}

fn is_root(name: &str, kernels: &[(String, Kernel)]) -> bool {
    name == panics::REPORT || kernels.iter().any(|(record, _)| record == name)
}

/// Halves the list until one kernel is left, so that a large crate is not copied once a kernel.
fn split(
    mut module: Module<'_>,
    mut kernels: Vec<(String, Kernel)>,
    finish: &mut impl FnMut(Kernel, Module<'_>),
) -> Result<()> {
    module.keep_only(|name| is_root(name, &kernels))?;
    if kernels.len() > 1 {
        let later = kernels.split_off(kernels.len() / 2);
        split(module.clone(), kernels, finish)?;
        return split(module, later, finish);
    }
    let (record, kernel) = kernels.pop().expect("a half is not empty");
    let record = module.variable(&record).expect("the record is a root");
    Kernel::read(record)?.1.rename(ENTRY);
    module.keep_only(|name| name == ENTRY || name == panics::REPORT)?;
    renumber(&module);
    finish(kernel, module);
    Ok(())
}

/// Numbers the symbols anew that rustc and the linker have numbered across the whole crate.
fn renumber(module: &Module<'_>) {
    let stem = |symbol: Value<'_>| match symbol.name() {
        name if name.is_empty() || name.starts_with("anon.") => Some("anon".to_owned()),
        name => {
            let (stem, rest) = name.split_once('.').unwrap_or((&name, ""));
            let is_numbered = rest.bytes().all(|it| it == b'.' || it.is_ascii_digit());
            is_numbered.then(|| stem.to_owned())
        }
    };
    let symbols = module.functions().into_iter().chain(module.variables());
    let defined = symbols.filter(|it| !it.is_declaration());
    let numbered: Vec<_> = defined.filter_map(|it| Some((it, stem(it)?))).collect();
    numbered.iter().for_each(|(symbol, _)| symbol.rename(""));
    let mut taken = HashSet::new();
    for (position, (symbol, stem)) in numbered.iter().enumerate() {
        match taken.insert(stem) {
            true => symbol.rename(stem),
            false => symbol.rename(&format!("{stem}.{position}")),
        }
    }
}

/// Of the debug information only the lines count, since the rest has a checksum of each source file.
fn code_hash(mut module: Module<'_>) -> u64 {
    let lines = module.lines_hash();
    module.strip_debug_info();
    // The linker tells two copies of a function apart by a number that counts across the whole crate.
    for (position, function) in module.definitions().into_iter().enumerate() {
        let name = function.name();
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        function.rename(&format!("{position}.{stem}"));
    }
    hash((lines, text_hash(&module.text())))
}

/// A hash of IR that ignores the order of its declarations, and the numbers of its attribute groups. Both
/// follow from what else the crate holds.
fn text_hash(text: &str) -> u64 {
    let groups = text.lines().filter_map(|it| it.strip_prefix("attributes "));
    let groups: HashMap<_, _> = groups.filter_map(|it| it.split_once(" = ")).collect();
    let line_hash = |line: &str| {
        // Every other part is a string, in which a quote is escaped by its code.
        let parts = line.split('"').enumerate().map(|(at, part)| {
            let group = |word| {
                groups
                    .get(str::trim_end_matches(word, ','))
                    .filter(|_| at % 2 == 0)
            };
            let words = part
                .split(' ')
                .map(|word| group(word).copied().unwrap_or(word));
            words.collect::<Vec<_>>()
        });
        hash(parts.collect::<Vec<_>>())
    };
    let counts = |line: &&str| {
        !(line.is_empty() || line.starts_with(';') || line.starts_with("attributes "))
    };
    let (declared, rest): (Vec<_>, Vec<_>) = text
        .lines()
        .filter(counts)
        .partition(|it| it.starts_with("declare "));
    let declared: BTreeSet<_> = declared.into_iter().map(line_hash).collect();
    hash((
        declared,
        rest.into_iter().map(line_hash).collect::<Vec<_>>(),
    ))
}

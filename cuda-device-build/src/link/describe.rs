//! A built kernel as Rust source: its `abi::Module`, after a comment for each warning.

use std::path::Path;

use cuda_device_abi::{Arch, Settings, Step, resident_blocks};

use super::panics::Panics;
use super::passes::Built;
use super::record::Kernel;
use super::speed::shortcut::Premises;

/// That of the file which holds the PTX of a shortcut.
pub(super) const SHORTCUT_EXTENSION: &str = "shortcut";

const WARNING: &str = "// warning: ";

pub(super) struct Description(String);

impl Description {
    pub(super) fn new(kernel: &Kernel, built: &Built, ptx_file: &Path, panics: Panics) -> Self {
        let (name, settings, shared) = (&kernel.name, &kernel.settings, &built.shared);
        let local_bytes = local_bytes(&built.ptx);
        let at = (built.local_use.as_ref()).map_or_else(String::new, |it| {
            format!(" at {}", it.to_string().escape_debug())
        });
        // Formatting needs a stack, and whoever formats on a GPU is not measuring.
        let mut warning = match local_bytes > 0 && !built.prints && panics == Panics::Brief {
            true => format!(
                "{WARNING}kernel `{}` keeps {local_bytes} bytes a thread in local memory{at}, which is slow; \
                 index local arrays with constants, and inline the helpers that take references\n",
                name.escape_debug()
            ),
            false => String::new(),
        };
        if let Some((place, depth)) = &built.stack.unbounded {
            warning += &format!(
                "{WARNING}kernel `{}` recurses at {}, and a thread's stack holds about {depth} levels, \
                 past which a GPU faults with error 700; write a loop\n",
                name.escape_debug(),
                place.to_string().escape_debug()
            );
        }
        if let Some((gpu, most)) = too_few_blocks(settings, shared.static_bytes) {
            warning += &format!(
                "{WARNING}kernel `{}` asks for {} blocks on a multiprocessor, and {gpu} holds at most {most} \
                 with its threads and static shared memory; lower `min_blocks`\n",
                name.escape_debug(),
                settings.min_blocks
            );
        }
        Self(format!("{warning}{},\n", module(kernel, built, ptx_file)))
    }

    pub(super) fn from_source(source: String) -> Self {
        Self(source)
    }

    pub(super) fn source(&self) -> &str {
        &self.0
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0.lines().map_while(|line| line.strip_prefix(WARNING))
    }
}

/// An `abi::Module`. Every text goes through `{:?}`, which makes a string literal of it.
fn module(kernel: &Kernel, built: &Built, ptx_file: &Path) -> String {
    let Kernel { key, settings, .. } = kernel;
    let Built {
        entry,
        shared,
        has_mailbox,
        cooperative,
        ..
    } = built;
    // The user's lints apply to this source, and some refuse a long literal.
    let parameters = list(&kernel.parameters, |it| {
        format!(
            "abi::Parameter {{ name: {:?}, kind: abi::Kind::{:?}, size: {}, align: {}, fingerprint: core::primitive::u64::from_le_bytes({:?}), filled: core::primitive::u64::from_le_bytes({:?}) }}",
            it.name,
            it.kind,
            it.size,
            it.align,
            it.fingerprint.to_le_bytes(),
            it.filled.to_le_bytes()
        )
    });
    let arrays = list(&shared.arrays, |it| {
        format!(
            "abi::Array {{ name: {:?}, size: {}, align: {}, element_size: {} }}",
            it.name, it.size, it.align, it.element_size
        )
    });
    let settables = list(&built.settables, |it| {
        format!(
            "abi::Settable {{ key: {:?}, symbol: {:?}, size: {}, align: {} }}",
            it.key, it.symbol, it.size, it.align
        )
    });
    let sites = list(&built.panics, |it| {
        let place = &it.place.0;
        format!(
            "abi::PanicSite {{ file: {:?}, line: {}, message: {:?} }}",
            place.file, place.line, it.message
        )
    });
    let shortcut = built.shortcut.as_deref().map_or(
        "core::option::Option::None".into(),
        |(premises, built)| {
            let module = module(kernel, built, &ptx_file.with_extension(SHORTCUT_EXTENSION));
            shortcut(premises, &module)
        },
    );
    let local_bytes = local_bytes(&built.ptx);
    let stack_bytes = built.stack.bytes(local_bytes);
    format!(
            "abi::Module {{
                key: {key:?},
                entry: {entry:?},
                ptx: core::include_str!({:?}),
                settings: abi::Settings {{ block: {:?}, cluster: {:?}, min_blocks: {}, dynamic_align: {}, arch: abi::Arch::{:?}, fma: {}, early_start: {} }},
                parameters: {parameters},
                arrays: {arrays},
                static_bytes: {},
                pool_align: {},
                raw_pool: {},
                local_bytes: {local_bytes},
                stack_bytes: {stack_bytes},
                panics: {sites},
                has_mailbox: {has_mailbox},
                cooperative: {cooperative},
                settables: {settables},
                shortcut: {shortcut},
            }}",
            ptx_file.to_string_lossy(),
            settings.block,
            settings.cluster,
            settings.min_blocks,
            settings.dynamic_align,
            settings.arch,
            settings.fma,
            settings.early_start,
            shared.static_bytes,
            shared.pool_align,
            shared.raw_pool,
        )
}

fn shortcut(premises: &Premises, module: &str) -> String {
    let long = |it: i64| {
        format!(
            "core::primitive::i64::from_le_bytes({:?})",
            it.to_le_bytes()
        )
    };
    let inputs = list(&premises.inputs, |it| format!("abi::Input::{it:?}"));
    let steps = list(&premises.steps, |step| match *step {
        Step::Between(least, most) => {
            format!("abi::Step::Between({}, {})", long(least), long(most))
        }
        Step::Compute(operation, a, b, bits) => {
            format!("abi::Step::Compute(abi::Operation::{operation:?}, {a}, {b}, {bits})")
        }
        Step::Given(a, relation, b) => {
            format!("abi::Step::Given({a}, abi::Relation::{relation:?}, {b})")
        }
        Step::Passing(first, step, relation, limit, bits) => {
            format!(
                "abi::Step::Passing({first}, {step}, abi::Relation::{relation:?}, {limit}, {bits})"
            )
        }
        _ => format!("abi::Step::{step:?}"),
    });
    let premises = list(&premises.premises, |(a, relation, b)| {
        format!("({a}, abi::Relation::{relation:?}, {b})")
    });
    format!(
        "core::option::Option::Some(&abi::Shortcut {{
            inputs: {inputs},
            steps: {steps},
            premises: {premises},
            module: {module},
        }})"
    )
}

/// The GPU that cannot meet `min_blocks`, and the blocks that it does hold. `ptxas` then ignores the
/// setting, or takes registers away for nothing.
fn too_few_blocks(settings: &Settings, shared_bytes: usize) -> Option<(String, u32)> {
    // The default architecture names no GPU, so the roomiest one judges.
    let (gpu, arch) = match settings.arch {
        Arch::Sm75 => ("any GPU".to_owned(), Arch::Sm90),
        arch => (arch.to_string(), arch),
    };
    let threads = settings.block.iter().product::<u32>().max(1);
    let most = resident_blocks(arch, threads, shared_bytes);
    (settings.min_blocks > most).then_some((gpu, most))
}

fn list<T>(items: &[T], describe: impl Fn(&T) -> String) -> String {
    format!(
        "&[{}]",
        items.iter().map(describe).collect::<Vec<_>>().join(", ")
    )
}

/// The sum of the functions' frames, each a line like `.local .align 8 .b8 __local_depot0[16];`.
fn local_bytes(ptx: &str) -> usize {
    let frames = ptx
        .lines()
        .filter(|line| line.trim_start().starts_with(".local") && line.contains("__local_depot"));
    frames
        .filter_map(|line| {
            line.rsplit_once('[')?
                .1
                .strip_suffix("];")?
                .parse::<usize>()
                .ok()
        })
        .sum()
}

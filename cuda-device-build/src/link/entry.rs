//! A kernel's `.entry`: its parameters and launch bounds, around a call of its `abi::Entry`.

use cuda_device_abi::{Kind, TENSOR_MAP_ALIGN, TENSOR_MAP_BYTES};

use super::record::{Kernel, Parameter};
use crate::failure::{Result, fail};
use crate::llvm::{Module, Value};

/// What a kernel's `abi::Entry` is called in its own module.
pub(super) const ENTRY: &str = "cuda_device.entry";

/// The entry's name until [`name`] gives it the kernel's.
pub(super) const KERNEL: &str = "cuda_device.kernel";

const MAX_PARAMETER_BYTES: usize = 32_764;

/// What `ptxas` 13.0 refuses as a name, of all the words that its executable holds.
const RESERVED: [&str; 4] = ["WARP_SZ", "A7", "function_name", "inlined_at"];

/// One `.param`.
enum Slot {
    /// An address in global memory, with what is known of it as LLVM's attributes.
    Address(String),
    /// A count of elements of this size.
    Length(usize),
    Bytes {
        size: usize,
        align: usize,
    },
}

/// Whether nothing writes to a `&[T]` while the grid runs. With `early_start` the grid ahead still may,
/// and a load through the read-only cache could be moved before the wait for it.
pub(super) fn inputs_never_change(kernel: &Kernel) -> bool {
    !kernel.settings.early_start
}

fn slots(kernel: &Kernel, parameter: &Parameter) -> Vec<Slot> {
    let address =
        |facts| Slot::Address(format!("noundef nonnull align {} {facts}", parameter.align));
    let buffer = |facts| vec![address(facts), Slot::Length(parameter.size)];
    match parameter.kind {
        Kind::Value if parameter.size == 0 => vec![],
        Kind::Value => vec![Slot::Bytes {
            size: parameter.size,
            align: parameter.align,
        }],
        Kind::Pointer => vec![Slot::Address(String::new())],
        // Knowing that nothing writes there, LLVM loads through the read-only cache.
        Kind::Slice if inputs_never_change(kernel) => buffer("noalias readonly"),
        Kind::Slice | Kind::Disjoint | Kind::Global => buffer(""),
        Kind::Grid => vec![address(""), Slot::Bytes { size: 24, align: 8 }],
        Kind::Shared => vec![Slot::Length(parameter.size)],
        Kind::Tensor => vec![Slot::Bytes {
            size: TENSOR_MAP_BYTES,
            align: TENSOR_MAP_ALIGN,
        }],
    }
}

pub(super) fn parameter_bytes(kernel: &Kernel) -> Result<usize> {
    let bytes = kernel
        .parameters
        .iter()
        .flat_map(|it| slots(kernel, it))
        .fold(0_usize, |used, slot| match slot {
            Slot::Bytes { size, align } => used.next_multiple_of(align) + size,
            _ => used.next_multiple_of(8) + 8,
        });
    if bytes > MAX_PARAMETER_BYTES {
        fail!(
            "its parameters take {bytes} bytes, and the limit is {MAX_PARAMETER_BYTES}; pass the large ones in a buffer"
        );
    }
    Ok(bytes)
}

/// A buffer that the entry is given.
pub(super) struct Buffer<'m> {
    pub(super) start: Value<'m>,
    pub(super) len: Value<'m>,
    pub(super) element_size: usize,
    pub(super) align: usize,
    pub(super) is_read_only: bool,
}

/// Each parameter with the arguments of the entry that it arrives in.
fn arguments<'k, 'm>(
    entry: Value<'m>,
    kernel: &'k Kernel,
) -> impl Iterator<Item = (&'k Parameter, Vec<Value<'m>>)> {
    let mut all = entry.parameters().into_iter();
    kernel
        .parameters
        .iter()
        .map(move |it| (it, all.by_ref().take(slots(kernel, it).len()).collect()))
}

/// The buffers whose elements have a size, so that each has fewer than 2^63.
pub(super) fn buffers<'m>(entry: Value<'m>, kernel: &Kernel) -> Vec<Buffer<'m>> {
    let buffer = |(parameter, arguments): (&Parameter, Vec<_>)| {
        let (Kind::Slice | Kind::Disjoint | Kind::Global, &[start, len]) =
            (parameter.kind, &arguments[..])
        else {
            return None;
        };
        let (element_size, is_read_only) = (parameter.size, parameter.kind == Kind::Slice);
        (element_size > 0).then_some(Buffer {
            start,
            len,
            element_size,
            align: parameter.align,
            is_read_only,
        })
    };
    arguments(entry, kernel).filter_map(buffer).collect()
}

/// The address of each parameter that is passed by value, and of each `DisjointGrid`'s sides, with a bit for
/// each of its first bytes that is always initialised.
pub(super) fn values<'m>(entry: Value<'m>, kernel: &Kernel) -> Vec<(Value<'m>, usize)> {
    let values =
        arguments(entry, kernel).filter(|(it, _)| matches!(it.kind, Kind::Value | Kind::Grid));
    let value = |(it, mut arguments): (&Parameter, Vec<_>)| match it.kind {
        Kind::Grid => Some((arguments.pop()?, (1 << 24) - 1)),
        _ => Some((arguments.pop()?, it.filled)),
    };
    values.filter_map(value).collect()
}

/// The entry, which every pass keeps.
pub(super) fn function<'m>(module: &'m Module<'_>) -> Value<'m> {
    module.function(KERNEL).expect("the entry is a root")
}

/// The entry in LLVM IR.
pub(super) fn source(kernel: &Kernel) -> String {
    let slots: Vec<_> = kernel
        .parameters
        .iter()
        .flat_map(|it| slots(kernel, it))
        .collect();
    let (mut declared, mut body) = (
        Vec::new(),
        format!("  %slots = alloca [{} x ptr]\n", slots.len()),
    );
    for (n, slot) in slots.iter().enumerate() {
        let home = format!("  %s{n} = alloca i64\n");
        // `byval` with `grid_constant` is read in place, where a Rust value would be copied first.
        // `noalias readonly` lets LLVM drop the body's own copy too.
        let (declaration, setup) = match slot {
            Slot::Bytes { size, align } => (
                format!(
                    "ptr byval([{size} x i8]) align {align} noalias readonly \"nvvm.grid_constant\" %s{n}"
                ),
                String::new(),
            ),
            Slot::Length(size) => (
                match i64::MAX.checked_div(*size as i64) {
                    Some(most) => {
                        format!("i64 noundef range(i64 0, {}) %p{n}", most.wrapping_add(1))
                    }
                    None => format!("i64 noundef %p{n}"),
                },
                format!("{home}  store i64 %p{n}, ptr %s{n}\n"),
            ),
            Slot::Address(facts) => (
                format!("ptr {facts} %p{n}"),
                format!("{home}  store ptr %p{n}, ptr %s{n}\n"),
            ),
        };
        declared.push(declaration);
        body += &format!(
            "{setup}  %at{n} = getelementptr ptr, ptr %slots, i64 {n}\n  store ptr %s{n}, ptr %at{n}\n"
        );
    }

    let settings = &kernel.settings;
    let shape = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    let bounds = [
        (
            settings.block != [0; 3],
            "nvvm.reqntid",
            shape(settings.block),
        ),
        (
            settings.cluster != [1; 3],
            "nvvm.cluster_dim",
            shape(settings.cluster),
        ),
        (
            settings.min_blocks != 0,
            "nvvm.minctasm",
            settings.min_blocks.to_string(),
        ),
    ];
    let bounds = bounds
        .iter()
        .filter(|(set, ..)| *set)
        .map(|(_, name, value)| format!(" \"{name}\"=\"{value}\""));
    format!(
        "declare void @{ENTRY}(ptr)\n\
         define ptx_kernel void @{KERNEL}({}) nounwind{} {{\n{body}  \
         call void @{ENTRY}(ptr %slots)\n  ret void\n}}\n",
        declared.join(", "),
        bounds.collect::<String>(),
    )
}

/// Gives the entry the kernel's name, as far as PTX can spell it, and returns that.
pub(super) fn name(module: &Module<'_>, kernel: &Kernel) -> String {
    let mut name = identifier(&kernel.name);
    let is_taken = |name: &str| {
        RESERVED.contains(&name) || module.function(name).or(module.variable(name)).is_some()
    };
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert_str(0, "kernel_");
    }
    while is_taken(&name) {
        name.push('_');
    }
    function(module).rename(&name);
    name
}

/// The ASCII words of `text`, joined by underscores.
pub(super) fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

//! A kernel as the link step built it.

use alloc::vec::Vec;

use crate::{Input, Interval, Parameter, Relation, Settings, Step};

/// The PTX of one instantiation of a kernel, and what it was built from.
#[derive(Clone, Copy, Debug)]
pub struct Module {
    /// The [`Kernel::key`](crate::Kernel::key) of the kernel.
    pub key: &'static str,
    /// The name of the PTX `.entry`.
    pub entry: &'static str,
    /// The PTX.
    pub ptx: &'static str,
    /// The settings that the GPU build saw.
    pub settings: Settings,
    /// The parameters that the GPU build saw.
    pub parameters: &'static [Parameter],
    /// The static shared arrays, in the order in which the PTX declares them.
    pub arrays: &'static [Array],
    /// Their bytes, with the padding between them and up to the pool's alignment.
    pub static_bytes: usize,
    /// The alignment of the pool, or zero if the kernel has none.
    pub pool_align: usize,
    /// Whether the kernel takes the pool raw, so that a launch must give `pool_bytes`.
    pub raw_pool: bool,
    /// The bytes of local memory that a thread uses, before `ptxas` spills any register.
    pub local_bytes: usize,
    /// The stack that the host must reserve for a thread. It is zero unless the kernel recurses or calls
    /// through a pointer, since the driver works out the rest.
    pub stack_bytes: usize,
    /// The places that can panic.
    pub panics: &'static [PanicSite],
    /// Whether the PTX declares [`MAILBOX_SYMBOL`](crate::MAILBOX_SYMBOL).
    pub has_mailbox: bool,
    /// Whether the blocks wait for each other, so that all must be resident at once.
    pub cooperative: bool,
    /// The statics in constant memory that the host may set.
    pub settables: &'static [Settable],
    /// A faster build, for the launches that meet its premises.
    pub shortcut: Option<&'static Shortcut>,
}

/// The link section of a settable static is this, and then its [`Settable::key`].
pub const SETTABLE_SECTION: &str = ".cuda_device.settable.";

/// A `#[constant(settable)]` static that a kernel reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settable {
    /// Its path, then `@` and what sets it apart from others of that path.
    pub key: &'static str,
    /// The name of the PTX variable.
    pub symbol: &'static str,
    /// The size of its value.
    pub size: usize,
    /// The alignment of its value.
    pub align: usize,
}

/// One static shared array of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    /// The name in the source.
    pub name: &'static str,
    /// The size in bytes.
    pub size: usize,
    /// The alignment of the storage.
    pub align: usize,
    /// The size of one element.
    pub element_size: usize,
}

/// A place where a kernel can panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PanicSite {
    /// The source file.
    pub file: &'static str,
    /// The source line.
    pub line: u32,
    /// The message, with `{}` in place of each run-time value.
    pub message: &'static str,
}

/// A build without the checks that its premises decide, which computes in 32 bits what they show to fit.
#[derive(Clone, Copy, Debug)]
pub struct Shortcut {
    /// What [`Step::Input`] refers to.
    pub inputs: &'static [Input],
    /// Each step refers only to earlier ones.
    pub steps: &'static [Step],
    /// How each value of one step must compare with each of another.
    pub premises: &'static [(u16, Relation, u16)],
    /// The build. Its parameters and its memory are those of the first.
    pub module: Module,
}

impl Shortcut {
    /// Whether every premise holds, given the value of each of its inputs.
    pub fn admits(&self, inputs: &[i64]) -> bool {
        let mut found = Vec::<Interval>::with_capacity(self.steps.len());
        for step in self.steps {
            let input = |index: usize| Interval::point(inputs[index]);
            found.push(step.interval(input, |at| found[usize::from(at)]));
        }
        (self.premises.iter())
            .all(|&(a, relation, b)| found[usize::from(a)].always(relation, found[usize::from(b)]))
    }
}

//! The kernel `add`, written out as `#[kernel]` and the link step would.

use std::ptr;

use cuda_device_abi::{Arch, Kernel, Kind, Module, PanicSite, Parameter, Settings};
use cuda_device_host::__private::{Argument, launch};
use cuda_device_host::{Error, Input, Launch, Output, Queue};

pub(crate) const fn parameter(
    name: &'static str,
    kind: Kind,
    size: usize,
    align: usize,
) -> Parameter {
    Parameter {
        name,
        kind,
        size,
        align,
        fingerprint: 0,
        filled: 0,
    }
}

pub(crate) const KERNEL: Kernel = Kernel {
    name: "add",
    stem: "add",
    key: "add",
    settings: Settings {
        block: [1; 3],
        cluster: [1; 3],
        min_blocks: 0,
        dynamic_align: 1,
        arch: Arch::Sm75,
        fma: false,
        early_start: false,
    },
    parameters: &[
        parameter("input", Kind::Slice, 4, 4),
        parameter("out", Kind::Global, 4, 4),
        parameter("spin", Kind::Value, 4, 4),
        parameter("pool", Kind::Shared, 1, 16),
    ],
    entry,
};

pub(crate) static MODULES: [Module; 1] = [Module {
    key: KERNEL.key,
    entry: "add",
    ptx: include_str!("add.ptx"),
    settings: KERNEL.settings,
    parameters: KERNEL.parameters,
    arrays: &[],
    static_bytes: 0,
    pool_align: 16,
    raw_pool: false,
    local_bytes: 0,
    stack_bytes: 0,
    panics: &[PanicSite {
        file: "add.rs",
        line: 7,
        message: "the lengths are {} and {}",
    }],
    has_mailbox: true,
    cooperative: false,
    settables: &[],
    shortcut: None,
}];

pub(crate) unsafe fn entry(slots: *const *const u8) {
    // SAFETY: the first four slots are the addresses and lengths of two `u32` buffers, and one thread runs.
    unsafe {
        let [input, input_len, out, len] =
            [0, 1, 2, 3].map(|slot| slots.add(slot).read().cast::<u64>().read() as usize);
        assert!(input_len == len, "the lengths are {input_len} and {len}");
        for index in 0..len {
            *ptr::with_exposed_provenance_mut::<u32>(out).add(index) +=
                *ptr::with_exposed_provenance::<u32>(input).add(index);
        }
    }
}

/// A launch of `add`, whose fields a test may change. Only one thread in all may get to run.
#[derive(Clone, Copy)]
pub(crate) struct Add {
    pub(crate) kernel: &'static Kernel,
    pub(crate) modules: &'static [Module],
    pub(crate) launch: Launch,
    pub(crate) spin: u32,
    pub(crate) pool: usize,
}

impl Add {
    pub(crate) fn new() -> Self {
        Self {
            kernel: &KERNEL,
            modules: &MODULES,
            launch: Launch::new(1),
            spin: 0,
            pool: 0,
        }
    }

    /// With these changes to the host's and the GPU's records alike.
    pub(crate) fn edited(edit: impl FnOnce(&mut Settings, &mut [Parameter])) -> Self {
        let (mut settings, parameters) = (KERNEL.settings, KERNEL.parameters.to_vec().leak());
        edit(&mut settings, parameters);
        let parameters = &*parameters;
        let kernel = Box::leak(Box::new(Kernel {
            settings,
            parameters,
            ..KERNEL
        }));
        Self {
            kernel,
            ..Self::with_module(Module {
                settings,
                parameters,
                ..MODULES[0]
            })
        }
    }

    pub(crate) fn with_module(module: Module) -> Self {
        Self {
            modules: vec![module].leak(),
            ..Self::new()
        }
    }

    pub(crate) fn on(self, blocks: impl Into<Launch>) -> Self {
        Self {
            launch: blocks.into(),
            ..self
        }
    }

    pub(crate) fn run(
        self,
        queue: &impl Queue,
        input: impl Input<u32>,
        out: impl Output<u32>,
    ) -> Result<(), Error> {
        let arguments = [
            Argument::input(input),
            Argument::output(out),
            Argument::value(&self.spin),
            Argument::shared(self.pool),
        ];
        // SAFETY: these are the kernel's arguments. Tests alter the records only to be refused or to trap.
        unsafe { launch(queue, self.kernel, self.modules, self.launch, &arguments) }
    }
}

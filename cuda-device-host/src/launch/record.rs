//! Finds a kernel's PTX, and checks that the host and GPU builds agree about the kernel.

use cuda_device_abi::{Kernel, Module};

use crate::error::refuse;
use crate::{Error, ErrorKind};

const CURE: &str = "look for a `cfg` or a feature that differs between the two builds";

/// The module of `kernel`, if one was built.
#[inline]
pub(super) fn find(
    kernel: &Kernel,
    modules: &'static [Module],
) -> Result<Option<&'static Module>, Error> {
    let found = modules.iter().find(|module| module.key == kernel.key);
    found
        .map(|module| compare(kernel, module).map(|()| module))
        .transpose()
}

/// The module of `kernel`, for a caller that cannot do without.
pub(crate) fn require(
    kernel: &Kernel,
    modules: &'static [Module],
) -> Result<&'static Module, Error> {
    find(kernel, modules)
        .and_then(|module| module.ok_or_else(missing))
        .map_err(|error| error.during(format_args!("kernel `{}`", kernel.name)))
}

pub(crate) fn missing() -> Error {
    Error::new(
        ErrorKind::Refused,
        "no PTX was built for it, so it runs on the simulator only; for a GPU, put it in a \
         `#[cuda_device::module]` or a `#![no_std]` library target, outside any `cfg` that the GPU \
         build lacks, and call `cuda_device_build::build()` in build.rs, on Linux and without \
         CUDA_DEVICE_SIMULATOR_ONLY",
    )
}

fn compare(kernel: &Kernel, module: &Module) -> Result<(), Error> {
    if kernel.settings != module.settings {
        let (host, gpu) = (kernel.settings, module.settings);
        refuse!("it has {host:?} on the host but {gpu:?} on the GPU; {CURE}");
    }
    if kernel.parameters.len() != module.parameters.len() {
        let (host, gpu) = (kernel.parameters.len(), module.parameters.len());
        refuse!("it has {host} parameters on the host but {gpu} on the GPU; {CURE}");
    }
    for (host, gpu) in kernel.parameters.iter().zip(module.parameters) {
        let name = host.name;
        if host.kind != gpu.kind {
            let (host, gpu) = (host.kind, gpu.kind);
            refuse!("`{name}` is passed as {host:?} on the host but as {gpu:?} on the GPU; {CURE}");
        }
        if (host.size, host.align) != (gpu.size, gpu.align) {
            refuse!(
                "the type of `{name}` has size {} and alignment {} on the host, but size {} and \
                 alignment {} on the GPU; {CURE}",
                host.size,
                host.align,
                gpu.size,
                gpu.align,
            );
        }
        if (host.fingerprint, host.filled) != (gpu.fingerprint, gpu.filled) {
            refuse!(
                "`{name}` has another type on the host than on the GPU, or the fields of `{name}` lie differently; {CURE}"
            );
        }
    }
    Ok(())
}

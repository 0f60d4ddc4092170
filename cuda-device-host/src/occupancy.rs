//! How many of a kernel's blocks a device runs at once.

use cuda_device_abi::{Module, resident_blocks};

use crate::device::Backend;
use crate::error::refuse;
use crate::launch::{check_arch, missing};
use crate::{Device, Error, Resources};

impl Device {
    /// How many blocks of a kernel the whole device holds at once, each with `threads` threads and
    /// `pool_bytes` of dynamic shared memory. A grid of that size fills the device.
    ///
    /// `kernel` is what the kernel's `resources()` gives. The result is a multiple of
    /// [`multiprocessors`](Self::multiprocessors), or with clusters of their size, and zero if such a block
    /// does not fit. The simulator counts threads and shared memory, but not registers.
    ///
    /// # Errors
    ///
    /// If `threads` is not 1 to 1024 or not what the kernel declares, the kernel does not run on this device,
    /// or a kernel has faulted on the GPU.
    pub fn resident_blocks(
        &self,
        kernel: &Resources,
        threads: usize,
        pool_bytes: usize,
    ) -> Result<usize, Error> {
        let (module, device) = (kernel.built.0, self.properties());
        let count = || {
            check_arch(module.settings.arch, device)?;
            match module.settings.block.iter().product::<u32>() as usize {
                _ if !(1..=1024).contains(&threads) => {
                    refuse!("a block must have 1 to 1024 threads, found {threads}")
                }
                declared if declared != 0 && declared != threads => {
                    refuse!("it declares a block of {declared} threads, not {threads}")
                }
                _ => {}
            }
            let block = match module.settings.block {
                [0, 0, 0] => [threads as u32, 1, 1],
                declared => declared,
            };
            self.count_resident(
                kernel.name,
                module.settings.cluster,
                Some(module),
                block,
                pool_bytes,
            )
        };
        count().map_err(|error| {
            error.during(format_args!("cannot count the blocks of `{}`", kernel.name))
        })
    }

    /// The same for a block that has been checked.
    pub(crate) fn count_resident(
        &self,
        name: &'static str,
        cluster: [u32; 3],
        module: Option<&'static Module>,
        block: [u32; 3],
        pool_bytes: usize,
    ) -> Result<usize, Error> {
        let (threads, device) = (block.iter().product(), self.properties());
        let shared_bytes = pool_bytes.saturating_add(module.map_or(0, |it| it.static_bytes));
        match self.backend() {
            _ if shared_bytes > device.shared_bytes_per_block => Ok(0),
            Backend::Gpu(gpu) => {
                let count = |module| {
                    let function = gpu.function(name, module, threads)?;
                    function.resident_blocks(gpu, block, pool_bytes)
                };
                // The count must hold for whichever build a launch takes.
                let module = module.ok_or_else(missing)?;
                let shortcut = module
                    .shortcut
                    .map_or(Ok(usize::MAX), |it| count(&it.module));
                Ok(count(module)?.min(shortcut?))
            }
            Backend::Simulator(simulated) => {
                let each = resident_blocks(simulated.arch(), threads, shared_bytes) as usize;
                let size = cluster.iter().product::<u32>() as usize;
                Ok(each * device.multiprocessors / size * size)
            }
        }
    }
}

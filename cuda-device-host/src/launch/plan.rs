//! The checks that come before a launch, the same for a GPU and the simulator.

use std::fmt;

use cuda_device_abi::{Arch, Kernel, Kind, Module, Parameter, place_in_pool};

use super::argument::{Extent, Passed};
use super::{Argument, Launch};
use crate::buffer::Span;
use crate::error::refuse;
use crate::properties::Properties;
use crate::{Device, Error};

const MAX_BLOCKS: [usize; 3] = [(1 << 31) - 1, 65_535, 65_535];
const MAX_THREADS: usize = 1024;
const MAX_BLOCK: [usize; 3] = [MAX_THREADS, MAX_THREADS, 64];
/// The local memory of a thread, on every architecture.
const MAX_LOCAL_BYTES: usize = 512 << 10;

/// A launch that has passed the checks.
pub(crate) struct Plan<'a> {
    pub(crate) kernel: &'static Kernel,
    pub(crate) module: Option<&'static Module>,
    /// All zero if the launch is to be skipped.
    pub(crate) blocks: [u32; 3],
    pub(crate) block: [u32; 3],
    /// The dynamic shared memory of a block, typed or raw.
    pub(crate) pool_bytes: usize,
    pub(crate) raw_pool_bytes: Option<usize>,
    arguments: &'a [Argument<'a>],
}

impl<'a> Plan<'a> {
    #[inline]
    pub(super) fn new(
        device: &Device,
        kernel: &'static Kernel,
        module: Option<&'static Module>,
        launch: Launch,
        arguments: &'a [Argument<'a>],
    ) -> Result<Self, Error> {
        let properties = device.properties();
        check_arch(kernel.settings.arch, properties)?;
        check_local_bytes(module.map_or(0, |module| module.local_bytes))?;
        let mut plan = Self {
            kernel,
            module,
            block: block_of(kernel, launch)?,
            blocks: blocks_of(kernel, launch)?,
            pool_bytes: 0,
            raw_pool_bytes: launch.pool_bytes,
            arguments,
        };
        for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
            plan.check_parameter(parameter)?;
            check_extent(parameter, argument)?;
        }
        for (parameter, span, _) in plan.buffers() {
            span.check_device(format_args!("the buffer for `{}`", parameter.name), device)?;
        }
        plan.pool_bytes = match launch.pool_bytes {
            Some(bytes) => bytes,
            None if module.is_some_and(|module| module.raw_pool) => refuse!(
                "it takes the pool of dynamic shared memory raw, so the launch must give its size: \
                 `Launch::new(blocks).pool_bytes(bytes)`"
            ),
            None => plan.lay_out_pool(|_, _, _| {})?,
        };
        plan.check_shared_bytes(module.map_or(0, |module| module.static_bytes), properties)?;
        if launch.fills || module.is_some_and(|module| module.cooperative) {
            plan.fit(device, launch)?;
        }
        Ok(plan)
    }

    /// Sizes a grid that fills the device, or checks that a cooperative one fits.
    fn fit(&mut self, device: &Device, launch: Launch) -> Result<(), Error> {
        let blocks: usize = self.blocks.iter().map(|&count| count as usize).product();
        if blocks == 0 {
            return Ok(());
        }
        let room = self.resident_blocks(device)?;
        if blocks > room {
            let (threads, name) = (self.block.iter().product::<u32>(), device.name());
            let shared = self.module.map_or(0, |module| module.static_bytes) + self.pool_bytes;
            let (need, cure) = match launch.fills {
                true => ("a cluster needs its", ""),
                false => (
                    "`grid::sync` needs all",
                    "; launch `Launch::fill()`, and loop over the work",
                ),
            };
            refuse!(
                "{need} {blocks} blocks to be resident at once, and {name} holds {room} of {threads} \
                 threads and {shared} bytes of shared memory{cure}"
            );
        }
        if launch.fills {
            self.blocks[0] *= (room / blocks).min(launch.blocks[0].div_ceil(blocks)) as u32;
        }
        Ok(())
    }

    pub(super) fn resident_blocks(&self, device: &Device) -> Result<usize, Error> {
        let Kernel { name, settings, .. } = self.kernel;
        device.count_resident(
            name,
            settings.cluster,
            self.module,
            self.block,
            self.pool_bytes,
        )
    }

    #[inline(always)]
    fn check_parameter(&self, parameter: &Parameter) -> Result<(), Error> {
        let Parameter {
            name, kind, size, ..
        } = *parameter;
        if size == 0 && !matches!(kind, Kind::Value | Kind::Pointer) {
            refuse!("the elements of `{name}` must have at least one byte, and they have none");
        }
        if kind == Kind::Disjoint {
            for (what, axes) in [("block", self.block), ("grid", self.blocks)] {
                if axes[1] > 1 || axes[2] > 1 {
                    refuse!(
                        "`{name}` is a `DisjointSlice`, which needs a 1-D block and grid, but the \
                         {what} is {}; use a `DisjointGrid`",
                        Axes(axes),
                    );
                }
            }
        }
        if let (Kind::Shared, Some(bytes)) = (kind, self.raw_pool_bytes) {
            refuse!(
                "the launch gives `pool_bytes({bytes})`, but the pool is sized by the length of \
                 `{name}`; leave `pool_bytes` out"
            );
        }
        Ok(())
    }

    /// Each buffer argument, and whether the kernel may write it.
    #[inline]
    pub(crate) fn buffers(
        &self,
    ) -> impl Iterator<Item = (&'static Parameter, Span<'a>, bool)> + Clone {
        let pairs = self.kernel.parameters.iter().zip(self.arguments);
        pairs.filter_map(|(parameter, argument)| match argument.0 {
            Passed::Buffer { span, writes, .. } => Some((parameter, span, writes)),
            _ => None,
        })
    }

    /// The bytes of each PTX parameter.
    #[inline]
    pub(super) fn slots(&self) -> impl Iterator<Item = *const [u8]> {
        self.arguments.iter().flat_map(Argument::slots).flatten()
    }

    /// Calls `place` with the offset and bytes of each typed dynamic array, and returns where they end.
    #[inline(always)]
    pub(crate) fn lay_out_pool(
        &self,
        mut place: impl FnMut(&'static Parameter, usize, usize),
    ) -> Result<usize, Error> {
        let mut used = 0;
        for (parameter, argument) in self.kernel.parameters.iter().zip(self.arguments) {
            let Passed::Shared { len } = argument.0 else {
                continue;
            };
            let Parameter {
                name, size, align, ..
            } = *parameter;
            let Some((start, end)) = place_in_pool(used, len as usize, size, align) else {
                refuse!(
                    "the size of the pool overflows at `{name}`, with {len} elements of {size} bytes"
                );
            };
            place(parameter, start, end - start);
            used = end;
        }
        Ok(used)
    }

    #[inline]
    pub(crate) fn check_shared_bytes(
        &self,
        static_bytes: usize,
        device: &Properties,
    ) -> Result<(), Error> {
        let total = static_bytes as u128 + self.pool_bytes as u128;
        if total > device.shared_bytes_per_block as u128 {
            refuse!(
                "a block needs {total} bytes of shared memory ({static_bytes} static and {} dynamic), \
                 but {} allows {}",
                self.pool_bytes,
                device.name,
                device.shared_bytes_per_block,
            );
        }
        Ok(())
    }
}

pub(crate) fn check_arch(arch: Arch, device: &Properties) -> Result<(), Error> {
    let (major, minor) = device.capability;
    if !arch.runs_on(device.capability) {
        refuse!(
            "it is built for {arch}, which does not run on {}, an sm_{major}{minor}",
            device.name
        );
    }
    Ok(())
}

#[inline]
fn check_extent(parameter: &Parameter, argument: &Argument<'_>) -> Result<(), Error> {
    if let Passed::Buffer {
        span,
        extent: Extent::Sides(sides),
        ..
    } = argument.0
    {
        let len = span.bytes() / parameter.size;
        if sides.into_iter().fold(1, usize::saturating_mul) != len {
            refuse!(
                "`{}` is given as {}, but its buffer has {len} elements",
                parameter.name,
                Axes(sides)
            );
        }
    }
    Ok(())
}

fn check_local_bytes(bytes: usize) -> Result<(), Error> {
    if bytes > MAX_LOCAL_BYTES {
        refuse!(
            "a thread needs {bytes} bytes of local memory, and the limit is {MAX_LOCAL_BYTES}; keep \
             large arrays in a buffer"
        );
    }
    Ok(())
}

#[inline(always)]
fn block_of(kernel: &Kernel, launch: Launch) -> Result<[u32; 3], Error> {
    let declared = kernel.settings.block.map(|threads| threads as usize);
    let block = match (declared, launch.block) {
        ([0, 0, 0], None) => refuse!(
            "its block has no shape; give one in `#[kernel(block = ..)]` or with \
             `Launch::new(blocks).block(threads)`"
        ),
        ([0, 0, 0], Some(chosen)) => chosen,
        (_, Some(chosen)) if chosen != declared => refuse!(
            "the launch asks for a block of {}, but the kernel declares {}",
            Axes(chosen),
            Axes(declared),
        ),
        _ => declared,
    };
    let within = (0..3).all(|axis| (1..=MAX_BLOCK[axis]).contains(&block[axis]));
    if !within || block.iter().product::<usize>() > MAX_THREADS {
        refuse!(
            "a block must have 1 to {MAX_THREADS} threads, at most {} of them on z, found {}",
            MAX_BLOCK[2],
            Axes(block),
        );
    }
    Ok(block.map(|threads| threads as u32))
}

/// A grid that is to fill the device starts as one cluster.
#[inline(always)]
fn blocks_of(kernel: &Kernel, Launch { blocks, fills, .. }: Launch) -> Result<[u32; 3], Error> {
    if blocks.contains(&0) {
        return Ok([0; 3]);
    }
    if fills {
        return Ok(kernel.settings.cluster);
    }
    if (0..3).any(|axis| blocks[axis] > MAX_BLOCKS[axis]) {
        refuse!(
            "a grid can have at most {} blocks, found {}",
            Axes(MAX_BLOCKS),
            Axes(blocks)
        );
    }
    let (blocks, cluster) = (blocks.map(|count| count as u32), kernel.settings.cluster);
    if cluster != [1; 3] && (0..3).any(|axis| !blocks[axis].is_multiple_of(cluster[axis])) {
        refuse!(
            "the grid must be a multiple of the cluster of {} blocks on each axis, found {}",
            Axes(cluster),
            Axes(blocks),
        );
    }
    Ok(blocks)
}

/// Shows a shape as `16 x 16 x 1`.
pub(crate) struct Axes<T>(pub(crate) [T; 3]);

impl<T: fmt::Display> fmt::Display for Axes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = &self.0;
        write!(f, "{x} x {y} x {z}")
    }
}

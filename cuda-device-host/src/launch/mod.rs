//! The untyped launch behind each kernel's typed one.

mod argument;
mod instances;
mod plan;
mod record;
mod shape;
mod shortcut;
mod submit;

use cuda_device_abi::{Kernel, Module};

pub use self::argument::Argument;
pub use self::instances::{Instances, find_instance};
use self::plan::Plan;
pub(crate) use self::plan::{Axes, check_arch};
pub(crate) use self::record::{missing, require};
pub use self::shape::{Launch, Shape};
pub use self::shortcut::taken_shortcut;
use crate::device::Backend;
use crate::queue::Target;
use crate::{Error, ErrorKind, Queue};

/// Checks a launch and submits it.
///
/// # Errors
///
/// If the launch is refused, the simulator finds a bug, or a kernel has faulted on the GPU.
///
/// # Safety
///
/// `arguments` has one entry for each parameter of `kernel`, of that parameter's kind and type. The
/// kernel's entry and its module's PTX take those parameters, and are sound to run on these arguments,
/// at every replay if the queue is recording.
pub unsafe fn launch(
    queue: &dyn Queue,
    kernel: &'static Kernel,
    modules: &'static [Module],
    launch: Launch,
    arguments: &[Argument<'_>],
) -> Result<(), Error> {
    debug_assert_eq!(arguments.len(), kernel.parameters.len());
    let submit = || {
        let module = record::find(kernel, modules)?;
        let plan = Plan::new(queue.device(), kernel, module, launch, arguments)?;
        if plan.blocks[0] == 0 {
            return Ok(());
        }
        if let Target::Tape(tape) = queue.route() {
            tape.note_code(module.map_or(kernel.key, |module| module.ptx));
        }
        // SAFETY: the caller's promise, and the plan is for the queue's device.
        unsafe {
            match queue.device().backend() {
                Backend::Gpu(gpu) => submit::to_gpu(queue, gpu, &plan),
                Backend::Simulator(_) => submit::to_simulator(queue, &plan),
            }
        }
    };
    submit().map_err(|error| match error.kind() {
        // These name their own kernel, which on a GPU is an earlier one.
        ErrorKind::Fault | ErrorKind::ContextLost => error,
        _ => error.during(format_args!("cannot launch `{}`", kernel.name)),
    })
}

/// The PTX of a kernel.
///
/// # Errors
///
/// If none was built, or the host and GPU builds disagree about the kernel.
pub fn ptx(kernel: &'static Kernel, modules: &'static [Module]) -> Result<&'static str, Error> {
    Ok(require(kernel, modules)?.ptx)
}

//! A device, with memory of the host's that it can reach and that outlasts a trap.

use std::ffi::c_void;
use std::ptr;

use cuda_device::host::__private::taken_shortcut;
use cuda_device::host::{Device, Error};
use differential::{Arguments, BLOCK, Launcher};
use libloading::Library;

use crate::Result;
use crate::trial::{MOST_BYTES, Trial};

pub(crate) struct Machine {
    pub(crate) device: Device,
    /// The exposed address of [`MOST_BYTES`] bytes, aligned for any element and never freed.
    memory: usize,
}

/// How a launch ended, and what it left in memory.
pub(crate) struct Outcome {
    pub(crate) end: Result<(), Error>,
    pub(crate) image: Vec<u8>,
    /// If the launch meets the premises of a shortcut, the lines at which that can still panic.
    pub(crate) shortcut: Option<Vec<u32>>,
}

impl Machine {
    pub(crate) fn new(device: Device) -> Result<Self> {
        let memory = if device.is_simulator() {
            vec![0_u128; MOST_BYTES / 16].leak().as_mut_ptr().cast()
        } else {
            mapped_memory()?
        };
        let memory = memory.expose_provenance();
        Ok(Self { device, memory })
    }

    pub(crate) fn run(&mut self, kernel: Launcher, trial: &Trial) -> Outcome {
        let len = self.prepare(trial);
        let end = self.launch(kernel, trial);
        // SAFETY: `prepare` has checked the length, and the launch has ended.
        let image = unsafe { std::slice::from_raw_parts(self.at(0), len) }.to_vec();
        let shortcut = taken_shortcut().map(|it| it.panics.iter().map(|site| site.line).collect());
        Outcome {
            end,
            image,
            shortcut,
        }
    }

    fn at<T>(&self, offset: usize) -> *mut T {
        ptr::with_exposed_provenance_mut(self.memory + offset)
    }

    fn prepare(&mut self, trial: &Trial) -> usize {
        let image = trial.image();
        assert!(image.len() <= MOST_BYTES);
        // SAFETY: the image fits, and no launch is running, since each is waited for.
        unsafe {
            self.at::<u8>(0)
                .copy_from_nonoverlapping(image.as_ptr(), image.len())
        };
        image.len()
    }

    fn launch(&mut self, kernel: Launcher, trial: &Trial) -> Result<(), Error> {
        let (device, starts, lens) = (&self.device, trial.places().map(|it| it.start), trial.lens);
        device.with_foreign(|foreign| {
            // SAFETY: the places lie apart in the image that `prepare` has written, the device can
            // reach them, and the host writes none of them before the wait below.
            let arguments = unsafe {
                Arguments {
                    blocks: lens[0] / BLOCK,
                    mask: trial.mask,
                    plan: trial.plan,
                    sizes: trial.sizes,
                    input: foreign.raw_input(self.at(starts[0]), lens[0], device)?,
                    output: foreign.raw_output(self.at(starts[1]), lens[1], device)?,
                    bytes: foreign.raw_input(self.at(starts[2]), lens[2], device)?,
                    words: foreign.raw_input(self.at(starts[3]), lens[3], device)?,
                    longs: foreign.raw_input(self.at(starts[4]), lens[4], device)?,
                    source: foreign.raw_output(self.at(starts[5]), lens[5], device)?,
                    target: foreign.raw_output(self.at(starts[6]), lens[6], device)?,
                }
            };
            (kernel.launch)(device, arguments)?;
            device.synchronize()
        })
    }
}

/// Host memory that the first GPU reaches at the same address. The driver is already initialised.
fn mapped_memory() -> Result<*mut c_void> {
    const PORTABLE_AND_MAPPED: u32 = 1 | 2;
    type Pointer = *mut c_void;
    let (mut context, mut memory) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the library is loaded already and stays so, the signatures are those of `cuda.h`, and the
    // pointers are to locals.
    let codes = unsafe {
        let driver = Library::new("libcuda.so.1")?;
        let retain = driver
            .get::<unsafe extern "C" fn(*mut Pointer, i32) -> u32>("cuDevicePrimaryCtxRetain")?;
        let enter = driver.get::<unsafe extern "C" fn(Pointer) -> u32>("cuCtxSetCurrent")?;
        let allocate = driver
            .get::<unsafe extern "C" fn(*mut Pointer, usize, u32) -> u32>("cuMemHostAlloc")?;
        [
            retain(&mut context, 0),
            enter(context),
            allocate(&mut memory, MOST_BYTES, PORTABLE_AND_MAPPED),
        ]
    };
    match codes {
        [0, 0, 0] => Ok(memory),
        _ => Err(
            format!("the driver gave no mapped host memory; its calls returned {codes:?}").into(),
        ),
    }
}

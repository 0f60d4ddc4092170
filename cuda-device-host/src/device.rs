//! A GPU or a simulator.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Once, PoisonError, RwLock, Weak};
use std::{env, fmt};

use cuda_device_sim::{Profile, Simulator};

use crate::error::refuse;
use crate::gpu::{Api, Driver, Gpu};
use crate::memory::Memory;
use crate::properties::Properties;
use crate::recycling::Estate;
use crate::simulated::Simulated;
use crate::{Error, ErrorKind};

/// A GPU or a simulator, and its default [`Queue`](crate::Queue).
///
/// Any host thread may use it. Clones are the same device, and so are two handles to one GPU, which
/// share the driver's primary context with the CUDA runtime and its libraries. Each call of
/// [`simulator`](Self::simulator) makes a device of its own.
///
/// Dropping the last handle to a GPU, those inside buffers and streams included, waits for its work.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    /// It is dropped first, so that the backend frees it.
    estate: Estate,
    backend: Backend,
    replays: RwLock<()>,
}

pub(crate) enum Backend {
    Gpu(&'static Gpu),
    Simulator(Box<Simulated>),
}

impl Device {
    /// Opens the device that `CUDA_DEVICE_BACKEND` names: `gpu` or `sim`.
    ///
    /// If it is unset or empty, this takes the first GPU, or with none the simulator, and then says so
    /// once on standard error.
    ///
    /// # Errors
    ///
    /// If the variable has another value, or the chosen GPU cannot be opened. `gpu` never falls back.
    pub fn from_env() -> Result<Self, Error> {
        let choice = env::var_os("CUDA_DEVICE_BACKEND").unwrap_or_default();
        match choice.to_str() {
            Some("gpu") => Self::gpu(0),
            Some("sim") => Ok(Self::simulator()),
            Some("") => match Self::gpu(0) {
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    static NOTICE: Once = Once::new();
                    NOTICE.call_once(|| eprintln!("cuda-device: using the simulator, as {error}"));
                    Ok(Self::simulator())
                }
                opened => opened,
            },
            _ => refuse!("CUDA_DEVICE_BACKEND must be `gpu` or `sim`, found {choice:?}"),
        }
    }

    /// Opens a GPU, counting from zero in the driver's order.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unavailable`] if there is no driver or no such GPU.
    pub fn gpu(ordinal: usize) -> Result<Self, Error> {
        type Opened = (&'static Gpu, Weak<Shared>);
        static OPENED: Mutex<BTreeMap<usize, Opened>> = Mutex::new(BTreeMap::new());
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        let (gpu, live) = match opened.get(&ordinal) {
            Some((gpu, handle)) => (*gpu, handle.upgrade()),
            None => (Gpu::open(Driver::get()?, ordinal)?, None),
        };
        let device = live.map_or_else(|| Self::new(Backend::Gpu(gpu)), Self);
        opened.insert(ordinal, (gpu, Arc::downgrade(&device.0)));
        Ok(device)
    }

    /// Makes a simulated device with the default settings.
    ///
    /// It has 8 GiB of memory and 4 multiprocessors. Its work is done before the submitting call returns.
    pub fn simulator() -> Self {
        Self::simulator_with(Simulator::new())
    }

    /// Makes a simulated device with these settings.
    ///
    /// # Examples
    ///
    /// ```
    /// # use cuda_device_host::{Arch, Device, Simulator};
    /// let turing = Device::simulator_with(Simulator::new().arch(Arch::Sm75));
    /// assert_eq!(turing.shared_bytes_per_block(), 64 * 1024);
    /// ```
    pub fn simulator_with(settings: Simulator) -> Self {
        let simulated = Box::new(Simulated::new(settings));
        Self::new(Backend::Simulator(simulated))
    }

    fn new(backend: Backend) -> Self {
        Self(Arc::new(Shared {
            estate: Estate::new(),
            backend,
            replays: RwLock::new(()),
        }))
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.0.backend
    }

    pub(crate) fn estate(&self) -> &Estate {
        &self.0.estate
    }

    /// Frees what recycled buffers have left. Returns whether there was any.
    pub(crate) fn free_estate(&self) -> bool {
        let all = self.estate().take_all();
        let has_any = !all.is_empty();
        all.into_iter().for_each(|it| self.free(it.memory));
        has_any
    }

    pub(crate) fn free(&self, memory: Memory) {
        // Simulated work ends before its borrows do, so its memory can go at once.
        match (memory, self.backend()) {
            (Memory::Gpu(block), _) => block.release(),
            (Memory::Simulator { charged, .. }, Backend::Simulator(simulated)) => {
                simulated.refund(charged)
            }
            _ => unreachable!("memory has its device's backend"),
        }
    }

    /// A replay uses buffers without a borrow, so it takes this lock alone, and every other use of a
    /// buffer that a graph holds shares it.
    pub(crate) fn replays(&self) -> &RwLock<()> {
        &self.0.replays
    }

    pub(crate) fn properties(&self) -> &Properties {
        match self.backend() {
            Backend::Gpu(gpu) => &gpu.properties,
            Backend::Simulator(simulated) => &simulated.properties,
        }
    }

    /// The name of the model, such as `NVIDIA H100 80GB HBM3` or `simulator (sm_90)`.
    pub fn name(&self) -> &str {
        &self.properties().name
    }

    /// The compute capability as major and minor number.
    pub fn capability(&self) -> (u32, u32) {
        self.properties().capability
    }

    /// The number of multiprocessors.
    pub fn multiprocessors(&self) -> usize {
        self.properties().multiprocessors
    }

    /// The most shared memory that one block can have, static plus dynamic, in bytes.
    pub fn shared_bytes_per_block(&self) -> usize {
        self.properties().shared_bytes_per_block
    }

    /// Whether kernels run on the CPU.
    pub fn is_simulator(&self) -> bool {
        matches!(self.backend(), Backend::Simulator(_))
    }

    /// The bytes of device memory that are not in use.
    ///
    /// # Errors
    ///
    /// If a kernel has faulted on the GPU.
    pub fn free_bytes(&self) -> Result<usize, Error> {
        self.free_estate();
        match self.backend() {
            Backend::Gpu(gpu) => gpu.free_bytes(),
            Backend::Simulator(simulated) => Ok(simulated.free_bytes()),
        }
    }

    /// Waits for the work of every queue of the device, and writes out what kernels printed.
    ///
    /// # Errors
    ///
    /// If a kernel has faulted on the GPU.
    pub fn synchronize(&self) -> Result<(), Error> {
        match self.backend() {
            Backend::Gpu(gpu) => gpu.synchronize(),
            Backend::Simulator(_) => Ok(()),
        }
    }

    /// Takes the merged profile of the launches since the last call.
    ///
    /// It is `None` unless this is a simulator with [`Simulator::profile`] on that has run a kernel since.
    pub fn take_profile(&self) -> Option<Profile> {
        match self.backend() {
            Backend::Gpu(_) => None,
            Backend::Simulator(simulated) => simulated.take_profile(),
        }
    }
}

/// Opens a GPU of a stand-in for the driver, for this crate's tests.
///
/// # Errors
///
/// As [`Device::gpu`].
///
/// # Safety
///
/// `api` does what `cuda.h` says.
pub unsafe fn open_through(api: &'static dyn Api, ordinal: usize) -> Result<Device, Error> {
    let gpu = Gpu::open(Driver(api), ordinal)?;
    Ok(Device::new(Backend::Gpu(gpu)))
}

impl Drop for Backend {
    fn drop(&mut self) {
        if let Self::Gpu(gpu) = self {
            gpu.finish();
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

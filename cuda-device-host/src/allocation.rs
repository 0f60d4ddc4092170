//! Bytes of a device's memory that are freed on drop.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, PoisonError, RwLockReadGuard};

use crate::device::Backend;
use crate::error::refuse;
use crate::gpu::{Access, Block, Lane, Place, Use};
use crate::memory::Memory;
use crate::recycling::{Bequest, Heir};
use crate::simulated::HostBytes;
use crate::{Device, Error, ErrorKind};

/// What the driver guarantees of an allocation.
const LEAST_ALIGN: usize = 256;

pub(crate) struct Allocation {
    /// Where the elements start: never zero, and aligned, even if there are none.
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    /// `None` if the memory is another library's.
    pub(crate) place: Option<Place>,
    memory: Memory,
    /// Whether a graph has ever held it.
    pub(crate) recorded: AtomicBool,
    /// How many unfinished recordings read it, and how many write it.
    pub(crate) recordings: [AtomicUsize; 2],
    /// How many views the host has of it.
    pub(crate) views: AtomicUsize,
    pub(crate) device: Device,
    /// Who gets the memory afterwards, and how many buffers have had it before.
    heir: Option<(Heir, u64)>,
}

impl Allocation {
    /// Makes room for `len` elements. On the simulator they are zero, and on a GPU they are anything.
    pub(crate) fn new<T>(device: &Device, place: Place, len: usize) -> Result<Arc<Self>, Error> {
        Self::after::<T>(device, place, len, None)
    }

    /// As [`new`](Self::new). With a lane, it is scratch memory whose uses follow that lane's work.
    pub(crate) fn after<T>(
        device: &Device,
        place: Place,
        len: usize,
        lane: Option<&Arc<Lane>>,
    ) -> Result<Arc<Self>, Error> {
        let (bytes, align) = (bytes_of::<T>(len)?, align_of::<T>().max(LEAST_ALIGN));
        let (address, memory) = match bytes {
            0 => (align, unowned(device, 0)),
            _ => match reserve(device, place, bytes, align, lane) {
                Err(_) if device.free_estate() => reserve(device, place, bytes, align, lane)?,
                reserved => reserved?,
            },
        };
        Ok(Self::around(device, Some(place), address, bytes, memory))
    }

    /// Room for at least `len` elements, and the count of earlier allocations that `heir` has had in it.
    ///
    /// The owner in `heir` stands for `T` too.
    pub(crate) fn recycled<T>(
        device: &Device,
        len: usize,
        heir: Heir,
    ) -> Result<(Arc<Self>, u64), Error> {
        let bytes = bytes_of::<T>(len)?;
        let (mut allocation, turns) = match device.estate().claim(heir) {
            Some(it) if it.bytes >= bytes => {
                let place = Some(Place::Device);
                let kept = Self::around(device, place, it.address, it.bytes, it.memory);
                (kept, it.turns)
            }
            short => {
                short.into_iter().for_each(|it| device.free(it.memory));
                // A slowly growing length does not allocate each time.
                (Self::new::<T>(device, Place::Device, len + len / 32)?, 0)
            }
        };
        Arc::get_mut(&mut allocation).expect("it is new").heir = Some((heir, turns));
        Ok((allocation, turns))
    }

    /// Memory of another library, which is not freed on drop.
    ///
    /// # Safety
    ///
    /// `address` is that of `len` initialised elements on `device`, which outlive every use of the result.
    pub(crate) unsafe fn foreign<T>(
        device: &Device,
        address: usize,
        len: usize,
    ) -> Result<Arc<Self>, Error> {
        let (bytes, align) = (bytes_of::<T>(len)?, align_of::<T>());
        if bytes != 0 && (address == 0 || !address.is_multiple_of(align)) {
            refuse!(
                "the elements must start at a multiple of {align} other than zero, found {address:#x}"
            );
        }
        let address = if bytes == 0 {
            align.max(LEAST_ALIGN)
        } else {
            address
        };
        Ok(Self::around(
            device,
            None,
            address,
            bytes,
            unowned(device, bytes),
        ))
    }

    fn around(
        device: &Device,
        place: Option<Place>,
        address: usize,
        bytes: usize,
        memory: Memory,
    ) -> Arc<Self> {
        Arc::new(Self {
            address,
            bytes,
            place,
            memory,
            recorded: AtomicBool::new(false),
            recordings: Default::default(),
            views: AtomicUsize::new(0),
            device: device.clone(),
            heir: None,
        })
    }

    /// `None` on the simulator.
    #[inline]
    pub(crate) fn block(&self) -> Option<&Arc<Block>> {
        match &self.memory {
            Memory::Gpu(block) => Some(block),
            Memory::Simulator { .. } => None,
        }
    }

    /// `None` on the simulator.
    #[inline]
    pub(crate) fn used(&self, access: Access) -> Option<Use<'_>> {
        self.block().map(|block| Use { block, access })
    }

    /// Whether the host can follow the address.
    pub(crate) fn is_on_host(&self) -> bool {
        self.place == Some(Place::Pinned) || self.device.is_simulator()
    }

    /// Keeps every replay on the device from being submitted, if one could use this memory.
    ///
    /// A recording borrows what it uses, so a use that found no graph here is over before a graph can
    /// conflict with it.
    #[inline]
    pub(crate) fn hold_replays(&self) -> Option<RwLockReadGuard<'_, ()>> {
        let hold = || {
            self.device
                .replays()
                .read()
                .unwrap_or_else(PoisonError::into_inner)
        };
        self.recorded.load(SeqCst).then(hold)
    }
}

fn bytes_of<T>(len: usize) -> Result<usize, Error> {
    let (name, size) = (std::any::type_name::<T>(), size_of::<T>());
    if size == 0 {
        refuse!("the elements of a buffer must have at least one byte, and `{name}` has none");
    }
    let Some(bytes) = len
        .checked_mul(size)
        .filter(|&bytes| isize::try_from(bytes).is_ok())
    else {
        refuse!("the size of a buffer of {len} elements of {size} bytes overflows");
    };
    Ok(bytes)
}

fn unowned(device: &Device, bytes: usize) -> Memory {
    match device.backend() {
        Backend::Gpu(gpu) => Memory::Gpu(gpu.borrow(bytes)),
        Backend::Simulator(_) => Memory::NONE,
    }
}

/// An aligned address with `bytes` behind it, and the memory around them.
fn reserve(
    device: &Device,
    place: Place,
    bytes: usize,
    align: usize,
    lane: Option<&Arc<Lane>>,
) -> Result<(usize, Memory), Error> {
    match device.backend() {
        Backend::Gpu(gpu) => {
            // compute-sanitizer counts all 16 bytes of a `cp.async`, even those that it does not read.
            // The driver promises nothing of where pinned memory starts.
            let given = if place == Place::Device {
                LEAST_ALIGN
            } else {
                1
            };
            let size = bytes.next_multiple_of(16) + (align - given);
            let (block, start) = gpu
                .allocate(place, size, bytes, lane)
                .map_err(|error| match (error.kind(), error.code(), place) {
                    (ErrorKind::OutOfMemory, Some(code), Place::Pinned) => {
                        Error::host_refuses(bytes, "a pinned buffer").with_code(code)
                    }
                    (ErrorKind::OutOfMemory, Some(code), Place::Device) => {
                        let free = device.free_bytes().unwrap_or(0);
                        Error::device_is_full(device.name(), bytes, free).with_code(code)
                    }
                    _ => error,
                })?;
            Ok((start.next_multiple_of(align), Memory::Gpu(block)))
        }
        Backend::Simulator(simulated) => {
            // An odd multiple of the alignment exposes a kernel that counts on more.
            let size = bytes + 2 * align;
            let (charged, refused) = match place {
                Place::Device => {
                    simulated.charge(bytes, size)?;
                    (size, "a buffer of the simulator")
                }
                Place::Pinned => (0, "a pinned buffer"),
            };
            let Some(host) = HostBytes::new(size) else {
                simulated.refund(charged);
                return Err(Error::host_refuses(bytes, refused));
            };
            let address = host.start.next_multiple_of(align) | align;
            Ok((
                address,
                Memory::Simulator {
                    _bytes: Some(host),
                    charged,
                },
            ))
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let memory = std::mem::replace(&mut self.memory, Memory::NONE);
        // Another library's graph, or the user of a raw pointer, may still reach the memory.
        let is_alone = match &memory {
            Memory::Gpu(block) => Arc::strong_count(block) == 1 && !block.is_exposed(),
            Memory::Simulator { .. } => true,
        };
        let Some((heir, earlier)) = self.heir.filter(|_| is_alone) else {
            return self.device.free(memory);
        };
        let bequest = Bequest {
            address: self.address,
            bytes: self.bytes,
            memory,
            turns: earlier + 1,
        };
        if let Some(oldest) = self.device.estate().leave(heir, bequest) {
            self.device.free(oldest.memory);
        }
    }
}

//! Launches a closure as a kernel.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering;

use cuda_device_abi::{Arch, Declaration, Kernel, Module, Settings};
use cuda_device_sim::__private::rt::{self, Key, Scope, Space};
use cuda_device_sim::__private::{Grid, PoolArray, Region, run};
use cuda_device_sim::{Bug, BugKind, Profile, Simulator};

pub(crate) type Outcome = Result<Option<Profile>, Bug>;

#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) simulator: Simulator,
    pub(crate) blocks: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) cluster: [u32; 3],
    pub(crate) regions: Vec<Region>,
    pub(crate) pool_arrays: Vec<PoolArray>,
    pub(crate) pool_bytes: Option<usize>,
    /// The static bytes and the pool's alignment, if the kernel is to have a module.
    pub(crate) built: Option<(usize, usize)>,
}

pub(crate) fn launch(blocks: u32, threads: u32) -> Launch {
    Launch {
        simulator: Simulator::new(),
        blocks: [blocks, 1, 1],
        block: [threads, 1, 1],
        cluster: [1; 3],
        regions: Vec::new(),
        pool_arrays: Vec::new(),
        pool_bytes: None,
        built: None,
    }
}

unsafe fn entry(slots: *const *const u8) {
    // SAFETY: `Launch::run` passes one slot, which points to this type.
    unsafe { (*slots.read().cast::<&dyn Fn()>())() }
}

impl Launch {
    pub(crate) fn with(mut self, buffer: &Buffer) -> Self {
        self.regions.push(buffer.region());
        self
    }

    pub(crate) fn on(mut self, simulator: Simulator) -> Self {
        self.simulator = simulator;
        self
    }

    pub(crate) fn pool(mut self, bytes: usize) -> Self {
        self.pool_bytes = Some(bytes);
        self
    }

    pub(crate) fn run(&self, body: impl Fn()) -> Outcome {
        let kernel = Box::leak(Box::new(Kernel {
            name: "test",
            stem: "",
            key: "",
            settings: Settings {
                block: [0; 3],
                cluster: self.cluster,
                min_blocks: 0,
                dynamic_align: 1,
                arch: Arch::Sm75,
                fma: false,
                early_start: false,
            },
            parameters: &[],
            entry,
        }));
        let module = self.built.map(|(static_bytes, pool_align)| {
            &*Box::leak(Box::new(Module {
                key: "",
                entry: "",
                ptx: "",
                settings: kernel.settings,
                parameters: &[],
                arrays: &[],
                static_bytes,
                pool_align,
                raw_pool: true,
                local_bytes: 0,
                stack_bytes: 0,
                panics: &[],
                has_mailbox: false,
                cooperative: false,
                settables: &[],
                shortcut: None,
            }))
        });
        let body: &dyn Fn() = &body;
        let grid = Grid {
            kernel,
            module,
            blocks: self.blocks,
            block: self.block,
            regions: &self.regions,
            pool_arrays: &self.pool_arrays,
            pool_bytes: self.pool_bytes,
            resident_blocks: u64::MAX,
            constants: &Default::default(),
            slots: &[ptr::from_ref(&body).cast()],
        };
        // SAFETY: the slot is what `entry` expects, and the regions are of leaked buffers of cells.
        unsafe { run(&self.simulator, &grid) }
    }

    /// Runs in order and under some seeds, each time from the buffers' present contents.
    fn in_several_orders(&self, body: impl Fn()) -> Vec<Outcome> {
        let bytes = |region: &Region| ptr::slice_from_raw_parts_mut(region.address, region.bytes);
        // SAFETY: the buffers are leaked, and no reference into one outlives a statement.
        let save = |region| unsafe { (*bytes(region)).to_vec() };
        let saved: Vec<_> = self.regions.iter().map(save).collect();
        let seeded = (0..4).map(|seed| self.simulator.clone().seed(seed));
        let run = |simulator| {
            for (region, saved) in self.regions.iter().zip(&saved) {
                // SAFETY: as above.
                unsafe { (*bytes(region)).copy_from_slice(saved) };
            }
            self.clone().on(simulator).run(&body)
        };
        seeded.chain([self.simulator.clone()]).map(run).collect()
    }

    /// Asserts that no order finds a bug.
    #[track_caller]
    pub(crate) fn passes(&self, body: impl Fn()) {
        for outcome in self.in_several_orders(body) {
            outcome.unwrap();
        }
    }

    /// Asserts that every order finds this kind of bug, and returns that of the plain order.
    #[track_caller]
    pub(crate) fn finds(&self, kind: BugKind, body: impl Fn()) -> Bug {
        let mut last = None;
        for outcome in self.in_several_orders(body) {
            let bug = outcome.unwrap_err();
            assert_eq!(bug.kind(), kind, "{bug}");
            last = Some(bug);
        }
        last.unwrap()
    }

    /// Asserts that `body(false)` has this kind of bug, and that its twin `body(true)` has none.
    #[track_caller]
    pub(crate) fn twins(&self, kind: BugKind, body: impl Fn(bool)) -> Bug {
        self.passes(|| body(true));
        self.finds(kind, || body(false))
    }
}

pub(crate) fn thread() -> usize {
    rt::thread_idx()[0] as usize
}

pub(crate) fn block() -> usize {
    rt::block_idx()[0] as usize
}

/// Words of global memory, zeroed and aligned to a sector.
pub(crate) struct Buffer(&'static [Cell<u32>]);

impl Buffer {
    pub(crate) fn new(len: usize) -> Self {
        let words = vec![Cell::new(0); len + 8].leak();
        Self(&words[words.as_ptr().align_offset(32)..][..len])
    }

    pub(crate) fn region(&self) -> Region {
        Region {
            name: "buffer",
            address: self.cells().1,
            bytes: size_of_val(self.0),
            element_size: 4,
            writable: true,
        }
    }

    pub(crate) fn cells(&self) -> Cells {
        Cells(Space::Global, self.0.as_ptr().cast_mut().cast())
    }

    pub(crate) fn get(&self, index: usize) -> u32 {
        self.0[index].get()
    }

    pub(crate) fn clear(&self) {
        self.0.iter().for_each(|word| word.set(0));
    }
}

/// A shared array of words. Its name is its identity.
#[track_caller]
pub(crate) fn shared_aligned(name: &'static str, size: usize, align: usize) -> Cells {
    let declaration = Declaration {
        name,
        file: file!(),
        line: line!(),
        size,
        align,
        element_size: 4,
        arrivals: 0,
    };
    let key = name
        .bytes()
        .fold(0_usize, |key, byte| key.rotate_left(8) ^ usize::from(byte));
    Cells(Space::Shared, rt::shared(Key::Static(key), &declaration))
}

pub(crate) fn tile() -> Cells {
    shared_aligned("TILE", 8192, 128)
}

#[derive(Clone, Copy)]
pub(crate) struct Cells(pub(crate) Space, pub(crate) *mut u8);

impl Cells {
    #[track_caller]
    pub(crate) fn read(self, offset: usize, width: usize) -> u128 {
        let mut bytes = [0; 16];
        // SAFETY: no access is wider than the destination.
        unsafe { rt::load(self.0, self.1, offset, width, bytes.as_mut_ptr()) };
        u128::from_le_bytes(bytes)
    }

    #[track_caller]
    pub(crate) fn write(self, offset: usize, width: usize, value: u128) {
        // SAFETY: no access is wider than the source, and tests hold only cells.
        unsafe { rt::store(self.0, self.1, offset, width, value.to_le_bytes().as_ptr()) };
    }

    #[track_caller]
    pub(crate) fn load(self, index: usize) -> u32 {
        self.read(index * 4, 4) as u32
    }

    #[track_caller]
    pub(crate) fn store(self, index: usize, value: u32) {
        self.write(index * 4, 4, value.into());
    }

    #[track_caller]
    pub(crate) fn atomic(
        self,
        index: usize,
        (order, scope): (Ordering, Scope),
        reads: bool,
        update: impl Fn(u64) -> Option<u64>,
    ) -> u32 {
        // SAFETY: tests hold only cells.
        unsafe { rt::atomic(self.0, self.1, index * 4, 4, order, scope, reads, &update) as u32 }
    }

    #[track_caller]
    pub(crate) fn get(self, index: usize, order: Ordering, scope: Scope) -> u32 {
        rt::atomic_load(self.0, self.1, index * 4, 4, order, scope) as u32
    }

    #[track_caller]
    pub(crate) fn set(self, index: usize, value: u32, order: Ordering, scope: Scope) {
        self.atomic(index, (order, scope), false, |_| Some(value.into()));
    }

    #[track_caller]
    pub(crate) fn add(self, index: usize, value: u32, order: Ordering, scope: Scope) -> u32 {
        self.atomic(index, (order, scope), true, |old| {
            Some(old + u64::from(value))
        })
    }
}

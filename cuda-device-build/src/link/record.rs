//! The records of `cuda-device-abi`, read out of the GPU build's constants.

use std::mem::offset_of;

use cuda_device_abi::{self as abi, Arch, Kind, Needs, Settings};

use crate::failure::{Failure, Result};
use crate::llvm::{Memory, Value};

#[derive(Debug)]
pub(super) struct Kernel {
    pub(super) name: String,
    pub(super) stem: String,
    pub(super) key: String,
    pub(super) settings: Settings,
    pub(super) parameters: Vec<Parameter>,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) fingerprint: usize,
    pub(super) filled: usize,
}

#[derive(Clone)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) element_size: usize,
    pub(super) arrivals: u32,
}

pub(super) struct Intrinsic {
    pub(super) name: String,
    pub(super) arch: Arch,
    pub(super) ptx: u32,
    pub(super) needs: Needs,
}

fn read<'m, T>(pointer: Value<'m>, fields: impl FnOnce(Memory<'m>) -> Option<T>) -> Result<T> {
    Memory::behind(pointer).and_then(fields).ok_or_else(|| {
        Failure("a record in the GPU build is unreadable; use the same version of cuda-device and cuda-device-build".into())
    })
}

impl Kernel {
    /// Whether it must have one body: whoever counts registers wants that, and a cluster's blocks must run the same.
    pub(super) fn is_tuned(&self) -> bool {
        self.settings.min_blocks != 0 || self.settings.cluster != [1; 3]
    }

    /// The record in a variable, and its entry function.
    pub(super) fn read(variable: Value<'_>) -> Result<(Self, Value<'_>)> {
        read(variable, |memory| {
            let (list, count) = memory.slice(offset_of!(abi::Kernel, parameters))?;
            let parameters =
                (0..count).map(|index| parameter(&list.at(index * size_of::<abi::Parameter>())));
            let kernel = Self {
                name: memory.str(offset_of!(abi::Kernel, name))?,
                stem: memory.str(offset_of!(abi::Kernel, stem))?,
                key: memory.str(offset_of!(abi::Kernel, key))?,
                settings: settings(&memory.at(offset_of!(abi::Kernel, settings)))?,
                parameters: parameters.collect::<Option<_>>()?,
            };
            Some((
                kernel,
                memory
                    .pointer(offset_of!(abi::Kernel, entry))
                    .filter(|it| it.is_function())?,
            ))
        })
    }

    /// The instance in an `abi::Use`, and its identity.
    pub(super) fn read_use(variable: Value<'_>) -> Result<(Self, Tag)> {
        let (kernel, _) = Self::read(variable)?;
        read(variable, |memory| {
            let entry = memory.str(offset_of!(abi::Use, entry_name))?;
            let kernel = Self {
                name: abi::instance_name(&kernel.name, &entry),
                key: abi::instance_key(&kernel.key, &entry),
                ..kernel
            };
            Some((kernel, tag_at(&memory, offset_of!(abi::Use, tag))?))
        })
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.parameters
            .iter()
            .any(|parameter| parameter.kind == kind)
    }
}

fn settings(memory: &Memory<'_>) -> Option<Settings> {
    let shape = |at| Some([memory.u32(at)?, memory.u32(at + 4)?, memory.u32(at + 8)?]);
    Some(Settings {
        block: shape(offset_of!(Settings, block))?,
        cluster: shape(offset_of!(Settings, cluster))?,
        min_blocks: memory.u32(offset_of!(Settings, min_blocks))?,
        dynamic_align: memory.u32(offset_of!(Settings, dynamic_align))?,
        arch: *Arch::ALL.get(memory.u32(offset_of!(Settings, arch))? as usize)?,
        fma: memory.array(offset_of!(Settings, fma))? == [1],
        early_start: memory.array(offset_of!(Settings, early_start))? == [1],
    })
}

fn parameter(memory: &Memory<'_>) -> Option<Parameter> {
    Some(Parameter {
        name: memory.str(offset_of!(abi::Parameter, name))?,
        kind: *Kind::ALL.get(memory.u32(offset_of!(abi::Parameter, kind))? as usize)?,
        size: memory.usize(offset_of!(abi::Parameter, size))?,
        align: memory.usize(offset_of!(abi::Parameter, align))?,
        fingerprint: memory.usize(offset_of!(abi::Parameter, fingerprint))?,
        filled: memory.usize(offset_of!(abi::Parameter, filled))?,
    })
}

impl Declaration {
    /// The declaration of a `static`, or the start of a `Tagged`.
    pub(super) fn read(pointer: Value<'_>) -> Result<Self> {
        read(pointer, |memory| {
            Some(Self {
                name: memory.str(offset_of!(abi::Declaration, name))?,
                file: memory.str(offset_of!(abi::Declaration, file))?,
                line: memory.u32(offset_of!(abi::Declaration, line))?,
                size: memory.usize(offset_of!(abi::Declaration, size))?,
                align: memory.usize(offset_of!(abi::Declaration, align))?,
                element_size: memory.usize(offset_of!(abi::Declaration, element_size))?,
                arrivals: memory.u32(offset_of!(abi::Declaration, arrivals))?,
            })
        })
    }
}

impl Intrinsic {
    pub(super) fn read(pointer: Value<'_>) -> Result<Self> {
        read(pointer, |memory| {
            Some(Self {
                name: memory.str(offset_of!(abi::Intrinsic, name))?,
                arch: *Arch::ALL.get(memory.u32(offset_of!(abi::Intrinsic, arch))? as usize)?,
                ptx: memory.u32(offset_of!(abi::Intrinsic, ptx))?,
                needs: Needs(memory.u32(offset_of!(abi::Intrinsic, needs))?),
            })
        })
    }
}

/// The bytes of a `TypeId`.
pub(super) type Tag = [u8; size_of::<std::any::TypeId>()];

/// The identity in a `Tagged`.
pub(super) fn tag(pointer: Value<'_>) -> Result<Tag> {
    read(pointer, |memory| {
        tag_at(&memory, offset_of!(abi::Tagged, tag))
    })
}

fn tag_at(memory: &Memory<'_>, offset: usize) -> Option<Tag> {
    memory.array(offset).filter(|tag| *tag != [0; _])
}

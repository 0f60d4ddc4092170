//! The record of one instantiation of a kernel.
#![allow(missing_docs, reason = "only the macros' output names these")]

#[crate::host]
extern crate std;

use cuda_device_abi::{self as abi, Entry, Kind, Settings};

use super::parameter::Type;
use crate::check::{Breach, ensure};
use crate::intrinsics::fingerprint::Fingerprint;

/// A parameter that has passed the checks.
#[derive(Clone, Copy, Debug)]
pub struct Checked(abi::Parameter, Fingerprint);

#[track_caller]
pub const fn parameter(
    name: &'static str,
    of: Type,
    settings: Settings,
    in_unsafe_kernel: bool,
) -> Checked {
    Breach::raise(of.breach);
    let [x, y, z] = settings.block;
    ensure(
        !matches!(of.kind, Kind::Disjoint) || y <= 1 && z <= 1,
        "a `DisjointSlice` needs a 1-D block, found ({}, {}, {}); take a `DisjointGrid`",
        &[x as usize, y as usize, z as usize],
    );
    ensure(
        !matches!(of.kind, Kind::Pointer) || in_unsafe_kernel,
        "a kernel that takes a raw pointer must be an `unsafe fn`; \
         for safe code take `&[T]`, `DisjointSlice<T>` or `GlobalSlice<T>`",
        &[],
    );
    let parameter = abi::Parameter {
        name,
        kind: of.kind,
        size: of.size,
        align: of.align,
        fingerprint: of.fingerprint.in_constant(),
        filled: of.fingerprint.filled,
    };
    Checked(parameter, of.fingerprint)
}

/// A kernel's settings and its `N` parameters.
#[derive(Debug)]
pub struct Signature<const N: usize> {
    settings: Settings,
    parameters: [abi::Parameter; N],
    fingerprints: [Fingerprint; N],
}

impl<const N: usize> Signature<N> {
    pub const fn new(settings: Settings, checked: [Checked; N]) -> Self {
        let blank = abi::Parameter {
            name: "",
            kind: Kind::Value,
            size: 0,
            align: 0,
            fingerprint: 0,
            filled: 0,
        };
        let mut signature = Self {
            settings,
            parameters: [blank; N],
            fingerprints: [Fingerprint::new("", &[], &[]); N],
        };
        let mut at = 0;
        while at < N {
            Checked(signature.parameters[at], signature.fingerprints[at]) = checked[at];
            at += 1;
        }
        signature
    }
}

/// The fields of `abi::Kernel` that name an instantiation.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    pub name: &'static str,
    pub stem: &'static str,
    pub key: &'static str,
}

/// An instantiation, as far as a constant can describe it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Blueprint {
    /// On the host its parameters lack their fingerprints, which no constant can hold there.
    pub(super) kernel: abi::Kernel,
    fingerprints: &'static [Fingerprint],
}

impl Blueprint {
    pub const fn new<const N: usize>(
        Names { name, stem, key }: Names,
        signature: &'static Signature<N>,
        entry: Entry,
    ) -> Self {
        Self {
            kernel: abi::Kernel {
                name,
                stem,
                key,
                settings: signature.settings,
                parameters: &signature.parameters,
                entry,
            },
            fingerprints: &signature.fingerprints,
        }
    }

    /// The record with its fingerprints. It is never freed, so ask once for each kernel.
    #[crate::host]
    pub(super) fn completed(&self) -> abi::Kernel {
        let mut parameters = self.kernel.parameters.to_vec();
        for (parameter, fingerprint) in parameters.iter_mut().zip(self.fingerprints) {
            parameter.fingerprint = fingerprint.at_run_time();
        }
        abi::Kernel {
            parameters: parameters.leak(),
            ..self.kernel
        }
    }
}

/// The `static` of a listed instantiation. It starts with the `abi::Kernel` that the link step reads.
#[derive(Debug)]
#[repr(C)]
pub struct Record {
    blueprint: Blueprint,
    #[cfg(not(target_os = "cuda"))]
    completed: std::sync::OnceLock<abi::Kernel>,
}

impl Record {
    pub const fn new(blueprint: Blueprint) -> Self {
        Self {
            blueprint,
            #[cfg(not(target_os = "cuda"))]
            completed: std::sync::OnceLock::new(),
        }
    }

    #[inline]
    pub fn kernel(&self) -> &abi::Kernel {
        cfg_select! {
            target_os = "cuda" => &self.blueprint.kernel,
            _ => self.completed.get_or_init(|| self.blueprint.completed()),
        }
    }
}

//! `run bench algorithms`: the crate `cuda-device-algorithms` beside CUB, or Thrust where CUB has nothing.

use std::any::type_name;
use std::process::Command;
use std::{env, thread};

use cuda_device::host::{Buffer, Device, Error, Queue};

use self::gpu::{BINS, Case, Data, Element, Submit, Suite};
use crate::Result;
use crate::contest::Output;
use crate::inputs::Numbers;
use crate::peers::{Job, Slot};
use crate::row::Bench;

/// With this first argument the program only runs [`compile`].
pub(crate) const COMPILE: &str = "--compile";

const LENGTHS: [usize; 3] = [10_007, 1_000_003, 300_000_007];
/// The suite has over 500 rows.
const ROW_SECONDS: f64 = 0.01;

macro_rules! each_suite {
    (|$suite:ident| $work:expr) => {
        each_suite!(|$suite| $work; of_u8 of_u32 of_u64 of_u128 of_f32)
    };
    (|$suite:ident| $work:expr; $($which:ident)*) => {$({
        let $suite = gpu::$which();
        $work;
    })*};
}

pub(crate) fn measure_all(bench: &Bench) -> Result<()> {
    compile_ahead(bench)?;
    for len in LENGTHS {
        each_suite!(|suite| measure(bench, &suite, len)?);
    }
    Ok(())
}

fn title<T>(name: &str, len: usize, is_skewed: bool) -> String {
    let spread = if is_skewed { "skewed" } else { "uniform" };
    format!("{name} {} {len} {spread}", type_name::<T>())
}

/// The algorithms that have a row which the filters let through, each with its type.
fn wanted<T: Element>(bench: &Bench, suite: &Suite<T>) -> Vec<String> {
    let has_row = |name: &&str| {
        let rows = LENGTHS.map(|len| [false, true].map(|skew| title::<T>(name, len, skew)));
        rows.as_flattened().iter().any(|row| bench.wants(row))
    };
    let names = suite.names().filter(has_row);
    Vec::from_iter(names.map(|name| format!("{name} {}", type_name::<T>())))
}

/// Has a process on each core fill the driver's cache. One process compiles one kernel at a time, which for
/// this suite would take longer than all its measurements.
fn compile_ahead(bench: &Bench) -> Result<()> {
    let mut names = Vec::new();
    each_suite!(|suite| names.append(&mut wanted(bench, &suite)));
    // The kernels of one algorithm take about as long as each other, so they go to different processes.
    names.sort();
    let processes = thread::available_parallelism()?.get().min(names.len());
    let mut children = Vec::new();
    for first in 0..processes {
        let (mut command, share) = (Command::new(env::current_exe()?), &names[first..]);
        let command = command.arg(COMPILE).args(share.iter().step_by(processes));
        children.push(command.spawn()?);
    }
    for mut child in children {
        if !child.wait()?.success() {
            return Err("a process that compiles the algorithms failed".into());
        }
    }
    Ok(())
}

/// Runs each of the algorithms that [`wanted`] has named on zeros.
pub(crate) fn compile(names: &[String]) -> Result<()> {
    fn run<T: Element, O: Numbers>(
        device: &Device,
        names: &[String],
        cases: &[Case<T, O>],
    ) -> Result<()> {
        for case in cases {
            if names.contains(&format!("{} {}", case.name, type_name::<T>())) {
                for &len in &LENGTHS[..2] {
                    let mut data = Data::blank(device, len, false)?;
                    let mut out = device.zeros(out_len(case.name, &data))?;
                    (case.submit)(device, &mut data, &mut out)?;
                }
            }
        }
        Ok(device.synchronize()?)
    }
    let device = Device::gpu(0)?;
    each_suite!(|suite| run(&device, names, &suite.elements)?);
    each_suite!(|suite| run(&device, names, &suite.counts)?);
    Ok(())
}

fn measure<T: Element + Numbers>(bench: &Bench, suite: &Suite<T>, len: usize) -> Result<()> {
    for is_skewed in [false, true] {
        let title = |name: &str| title::<T>(name, len, is_skewed);
        if !suite.names().any(|name| bench.wants(&title(name))) {
            continue;
        }
        let mut data = (suite.data)(&bench.device, len, is_skewed)?;
        for case in &suite.elements {
            row(bench, &title(case.name), &mut data, case)?;
        }
        for case in &suite.counts {
            row(bench, &title(case.name), &mut data, case)?;
        }
    }
    Ok(())
}

fn out_len<T: Element>(name: &str, data: &Data<T>) -> usize {
    match name {
        "reduce" | "arg_max" => 1,
        "histogram" => BINS,
        "top_k" => 1000,
        "segmented_reduce" => data.offsets.len() - 1,
        _ => data.input.len(),
    }
}

fn row<T: Element, O: Numbers>(
    bench: &Bench,
    title: &str,
    data: &mut Data<T>,
    case: &Case<T, O>,
) -> Result<()> {
    if !bench.wants(title) {
        return Ok(());
    }
    let (device, n, segments) = (&bench.device, data.input.len(), data.offsets.len() - 1);
    let out_len = out_len(case.name, data);
    let (indices, parts) = match case.name {
        "segmented_reduce" | "segmented_sort" => (&data.offsets, segments),
        "segmented_scan" => (&data.labels, segments),
        _ => (&data.order, out_len),
    };
    let mut job = Job {
        stream: device.raw_stream() as u64,
        input: data.input.slot(),
        other: data.sorted.slot(),
        side: data.side.slot(),
        indices: indices.slot(),
        count: data.count.slot(),
        n,
        parts,
        ..Job::default()
    };
    let peer = format!("{}_{}", case.name, type_name::<T>());
    let peer = bench.peers.algorithm(peer)?;
    peer(&mut job)?;
    let storage = device.zeros::<u8>(job.bytes.max(1))?;
    job.storage = storage.slot();

    // A short input needs less than the driver can show, and the values make no difference.
    let mut scratch = None;
    if n == LENGTHS[2] && title.ends_with("uniform") {
        let ours = scratch_bytes(bench, data, &mut device.zeros(out_len)?, case.submit)?;
        scratch = Some([job.bytes, ours]);
    }
    let out = match case.name {
        // What these leave unwritten must be the same for both sides.
        "filter" | "partition" | "unique" | "reduce_by_key" | "run_length_encode" => {
            let mut start = device.zeros(out_len)?;
            bench.poison(&mut start, 0x7e)?;
            Output::starting_as(bench, start)?
        }
        _ => Output::poisoned(bench, out_len)?,
    };
    let tolerance = if O::KIND == "f32" { 1e-3 } else { 0.0 };
    bench
        .contest(title, out.within(tolerance))
        .in_seconds(ROW_SECONDS)
        .any_peer("CUB", move |out| {
            peer(&mut Job {
                out: out.slot(),
                ..job
            })
        })
        .ours(case.name, |out| (case.submit)(&device, data, out))
        .with_scratch(scratch.into_iter().flatten())
        .measure()
}

/// What a graph of the call holds, in the steps of 2 MiB in which the driver hands memory out.
fn scratch_bytes<T: Element, O: Numbers>(
    bench: &Bench,
    data: &mut Data<T>,
    out: &mut Buffer<O>,
    submit: Submit<T, O>,
) -> Result<usize, Error> {
    // The first call loads the kernels, which takes memory too.
    submit(&bench.device, data, out)?;
    bench.device.synchronize()?;
    let before = bench.device.free_bytes()?;
    let _graph = bench
        .device
        .record(|recorder| submit(recorder, data, out))?;
    Ok(before.saturating_sub(bench.device.free_bytes()?))
}

#[cuda_device::module(uses(cuda_device_algorithms))]
mod gpu {
    use cuda_device::bytemuck::Pod;
    use cuda_device::host::{Buffer, Device, Error, Queue};
    use cuda_device_algorithms::*;

    pub(crate) const BINS: usize = 256;

    pub(crate) trait Element: Key + PartialEq {
        fn from_bits(bits: u128) -> Self;
        fn add(self, other: Self) -> Self;
        fn low_byte(self) -> u8;

        fn triple(self) -> Self {
            self.add(self).add(self)
        }

        fn is_odd(self) -> bool {
            self.low_byte() % 2 == 1
        }
    }

    macro_rules! elements {
        ($($type:ty: |$bits:ident| $from:expr, $add:path);*) => {$(
            impl Element for $type {
                fn from_bits($bits: u128) -> Self {
                    $from as Self
                }

                fn add(self, other: Self) -> Self {
                    $add(self, other)
                }

                fn low_byte(self) -> u8 {
                    self as u8
                }
            }
        )*};
    }
    elements!(u8: |bits| bits, u8::wrapping_add; u32: |bits| bits, u32::wrapping_add;
        u64: |bits| bits, u64::wrapping_add; u128: |bits| bits, u128::wrapping_add;
        f32: |bits| bits as u16, core::ops::Add::add);

    pub(crate) struct Data<T: Pod> {
        /// Any bits, or if skewed mostly 0, and else one of a few small numbers.
        pub(crate) input: Buffer<T>,
        /// The same elements in order.
        pub(crate) sorted: Buffer<T>,
        /// Room for three further outputs, and for two counts.
        pub(crate) side: Buffer<T>,
        pub(crate) count: Buffer<usize>,
        /// A permutation: with a long stride, or if skewed a rotation.
        pub(crate) order: Buffer<u32>,
        /// Segments of 100 elements, or if skewed from empty to a few thousand times as long.
        pub(crate) offsets: Buffer<u32>,
        /// Each element's segment, plus 1.
        pub(crate) labels: Buffer<u32>,
    }

    impl<T: Pod> Data<T> {
        /// Offsets, and else zeros.
        pub(crate) fn blank(device: &Device, len: usize, is_skewed: bool) -> Result<Self, Error> {
            let segments = len / 100;
            let offset = |segment: usize| {
                let share = segment as f64 / segments as f64;
                let squeeze = if is_skewed { 4000.0 } else { 0.0 };
                (share / (1.0 + squeeze * (1.0 - share)) * len as f64) as u32
            };
            Ok(Self {
                input: device.zeros(len)?,
                sorted: device.zeros(len)?,
                side: device.zeros(3 * len)?,
                count: device.zeros(2)?,
                order: device.zeros(len)?,
                offsets: device.upload(&Vec::from_iter((0..=segments).map(offset)))?,
                labels: device.zeros(len)?,
            })
        }
    }

    fn data<T: Element>(device: &Device, len: usize, is_skewed: bool) -> Result<Data<T>, Error> {
        let mut data = Data::blank(device, len, is_skewed)?;
        fill_with(device, &mut data.input, move |i: usize| {
            let mix =
                |x: u128| (x ^ x >> 61).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
            let bits = mix(mix(mix(i as u128 + 1))).rotate_left(64);
            T::from_bits(if is_skewed {
                (bits.trailing_zeros() / 3).into()
            } else {
                bits
            })
        })?;
        fill_ramp(device, &mut data.order, 1, 0)?;
        upper_bound(device, &data.offsets, &data.order, &mut data.labels)?;
        let stride = if is_skewed { 1 } else { 1_299_709 };
        fill_ramp(device, &mut data.order, stride, 77)?;
        Ok(data)
    }

    fn sorted_data<T: Element>(
        device: &Device,
        len: usize,
        is_skewed: bool,
    ) -> Result<Data<T>, Error> {
        let mut data = data(device, len, is_skewed)?;
        sort_copy(device, &data.input, &mut data.sorted)?;
        Ok(data)
    }

    fn fill_ramp(
        device: &Device,
        order: &mut Buffer<u32>,
        stride: usize,
        start: usize,
    ) -> Result<(), Error> {
        let len = order.len();
        fill_with(device, order, move |i: usize| {
            ((i * stride + start) % len) as u32
        })
    }

    pub(crate) type Submit<T, O> =
        fn(&dyn Queue, &mut Data<T>, &mut Buffer<O>) -> Result<(), Error>;

    /// One algorithm, whose output `O` is compared with the peer's.
    pub(crate) struct Case<T: Pod, O: Pod> {
        pub(crate) name: &'static str,
        pub(crate) submit: Submit<T, O>,
    }

    pub(crate) struct Suite<T: Pod> {
        pub(crate) data: fn(&Device, usize, bool) -> Result<Data<T>, Error>,
        pub(crate) elements: Vec<Case<T, T>>,
        pub(crate) counts: Vec<Case<T, u32>>,
    }

    impl<T: Pod> Suite<T> {
        pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
            let counts = self.counts.iter().map(|case| case.name);
            self.elements.iter().map(|case| case.name).chain(counts)
        }
    }

    macro_rules! cases {
        (|$q:ident, $d:ident, $out:ident| $($name:ident => $submit:expr),* $(,)?) => {
            vec![$(Case {
                name: stringify!($name),
                #[allow(unused_variables, reason = "a fill has no input")]
                submit: |$q, $d, $out| {
                    let $q = &$q;
                    $submit
                },
            }),*]
        };
    }

    fn folds<T: Element>() -> Suite<T> {
        let elements = cases!(|q, d, out|
            reduce => reduce_into(q, &d.input, out, T::zeroed(), T::add),
            inclusive_scan => inclusive_scan(q, &d.input, out, T::add),
            exclusive_scan => exclusive_scan(q, &d.input, out, T::zeroed(), T::add),
        );
        Suite {
            data,
            elements,
            counts: Vec::new(),
        }
    }

    fn all<T: Element>() -> Suite<T> {
        let mut suite = folds();
        suite.data = sorted_data;
        suite.elements.append(&mut cases!(|q, d, out|
            map => map(q, &d.input, out, T::triple),
            zip_map => zip_map(q, &d.input, &d.sorted, out, T::add),
            fill_with => fill_with(q, out, triple_index::<T>),
            gather => gather(q, &d.input, &d.order, out),
            scatter => scatter(q, &d.input, &d.order, out),
            arg_max => arg_max_into(q, &d.input, d.count.slice_mut(..1), out),
            filter => filter_into(q, &d.input, out, d.count.slice_mut(..1), T::is_odd),
            partition => partition_into(q, &d.input, out, &mut d.side, d.count.slice_mut(..1), T::is_odd),
            unique => unique_into(q, &d.input, out, d.count.slice_mut(..1)),
            reduce_by_key => {
                reduce_by_key_into(q, &d.input, &d.sorted, &mut d.side, out, d.count.slice_mut(..1), T::add)
            },
            segmented_reduce => segmented_reduce(q, &d.input, &d.offsets, out, T::zeroed(), T::add),
            segmented_scan => segmented_inclusive_scan(q, &d.input, &d.offsets, out, T::add),
            sort => out.copy_from(q, &d.input).and_then(|()| sort(q, out)),
            sort_pairs => {
                let mut keys = d.side.slice_mut(..out.len());
                keys.copy_from(q, &d.input)?;
                out.copy_from(q, &d.sorted)?;
                sort_pairs(q, keys, out)
            },
            segmented_sort => out.copy_from(q, &d.input).and_then(|()| segmented_sort(q, out, &d.offsets)),
            top_k => top_k(q, &d.input, out),
        ));
        suite.counts = cases!(|q, d, out|
            lower_bound => lower_bound(q, &d.sorted, &d.input, out),
            histogram => histogram(q, &d.input, out, bin::<T>),
            run_length_encode => run_length_encode_into(q, &d.input, &mut d.side, out, d.count.slice_mut(..1)),
        );
        suite
    }

    fn triple_index<T: Element>(index: usize) -> T {
        T::from_bits(index as u128).triple()
    }

    fn bin<T: Element>(element: T) -> usize {
        element.low_byte().into()
    }

    // The build finds instances from functions that have no generic parameters.
    macro_rules! suites {
        ($($name:ident: $type:ty = $which:ident),*) => {
            $(pub(crate) fn $name() -> Suite<$type> {
                $which()
            })*
        };
    }
    suites!(of_u8: u8 = all, of_u32: u32 = all, of_u64: u64 = all, of_u128: u128 = all, of_f32: f32 = folds);
}

//! Times launches, graphs and copies beside the driver API. `run host-bench` in the GPU bundle starts it.

mod empty;
mod peer;
#[path = "../../tests/host/records.rs"]
#[expect(dead_code, reason = "only the tests edit the kernel's records")]
mod records;

use std::hint::black_box;
use std::time::Instant;

use cuda_device_host::{Device, Error};

use crate::peer::Peer;
use crate::records::Add;

type Outcome = Result<(), Error>;

const SAMPLES: usize = 15;
const BYTES: usize = 256 << 20;

struct Bench {
    device: Device,
    peer: Peer,
}

fn main() -> Outcome {
    let device = Device::gpu(0)?;
    println!(
        "{}\n\n| Work | Ours, µs | Driver API, µs | Ratio |\n|---|--:|--:|--:|",
        device.name()
    );
    let bench = Bench {
        device,
        peer: Peer::new(),
    };
    bench.launches()?;
    bench.copies()?;
    bench.chunks_on_three_streams()?;
    bench.beside_a_long_kernel()
}

impl Bench {
    /// Prints the median time, for each of `count` parts, until the device is idle. The two take turns, after
    /// one that warms up.
    fn row(
        &self,
        name: &str,
        count: usize,
        mut ours: impl FnMut() -> Outcome,
        mut theirs: impl FnMut(),
    ) -> Outcome {
        let mut samples = [Vec::new(), Vec::new()];
        for _ in 0..=SAMPLES {
            let start = Instant::now();
            ours()?;
            self.device.synchronize()?;
            let middle = Instant::now();
            theirs();
            self.peer.synchronize();
            samples[1].push(middle.elapsed());
            samples[0].push(middle - start);
        }
        let [ours, theirs] = samples.map(|mut times| {
            times[1..].sort();
            times[1 + SAMPLES / 2].as_secs_f64() * 1e6 / count as f64
        });
        println!(
            "| {name} | {ours:.2} | {theirs:.2} | {:.2} |",
            theirs / ours
        );
        Ok(())
    }

    fn launches(&self) -> Outcome {
        let Self { device, peer } = self;
        let (one, mut out) = (device.upload(&[1])?, device.zeros(80_000)?);
        let (raw_one, raw_out) = (peer.device_memory(4), peer.device_memory(4 * out.len()));
        let (streams, raw_streams) = (
            [device.stream()?, device.stream()?],
            [peer.stream(), peer.stream()],
        );
        // SAFETY: `at` is below the length of `out`.
        let raw_add = |stream: usize, at: usize| unsafe {
            peer.add(raw_streams[stream], raw_one, raw_out + 4 * at)
        };

        let ours = || (0..10_000).try_for_each(|_| empty::launch(&streams[0]));
        self.row("an empty launch", 10_000, ours, || {
            (0..10_000).for_each(|_| peer.empty(raw_streams[0]))
        })?;
        let mut sum = device.zeros(1)?;
        let ours = || (0..10_000).try_for_each(|_| Add::new().run(device, &one, &mut sum));
        self.row("a launch with two buffers", 10_000, ours, || {
            (0..10_000).for_each(|_| raw_add(0, 0))
        })?;
        for parts in [1_000, 80_000] {
            let ours = || {
                (0..parts).try_for_each(|at| {
                    Add::new().run(&streams[at % 2], &one, out.slice_mut(at..=at))
                })
            };
            let name = format!("a launch on one of {parts} parts, on two streams in turn");
            self.row(&name, parts, ours, || {
                (0..parts).for_each(|at| raw_add(at % 2, at))
            })?;
        }

        let graph = device
            .record(|recorder| (0..5).try_for_each(|_| Add::new().run(recorder, &one, &mut sum)))?;
        let raw_graph = peer.capture(raw_streams[0], || (0..5).for_each(|_| raw_add(0, 0)));
        // SAFETY: the peer frees nothing.
        let theirs = || (0..2_000).for_each(|_| unsafe { peer.replay(raw_streams[0], raw_graph) });
        self.row(
            "a replay of five launches",
            2_000,
            || (0..2_000).try_for_each(|_| graph.replay(device)),
            theirs,
        )
    }

    fn copies(&self) -> Outcome {
        let Self { device, peer } = self;
        let (mut buffer, mut pinned) = (
            device.zeros::<u8>(BYTES)?,
            device.pinned_zeros::<u8>(BYTES)?,
        );
        // Both copy the same pinned memory, since its place among the host's memories sets its speed.
        let raw_pinned = pinned.write(..)?.as_mut_ptr().expose_provenance();
        let (stream, raw) = (peer.stream(), peer.device_memory(BYTES));
        let copy = |to, from| {
            // SAFETY: each address below has that many bytes, which outlive this wait.
            unsafe { peer.copy(stream, to, from, BYTES) };
            peer.synchronize();
        };
        self.row(
            "256 MiB from pinned memory",
            1,
            || buffer.copy_from(device, &pinned),
            || copy(raw, raw_pinned),
        )?;
        self.row(
            "256 MiB to pinned memory",
            1,
            || pinned.copy_from(device, &buffer),
            || copy(raw_pinned, raw),
        )?;

        let (mut ours, mut theirs) = (vec![1_u8; BYTES], vec![1_u8; BYTES]);
        let address = |values: &mut [u8]| values.as_mut_ptr().expose_provenance();
        self.row(
            "256 MiB from a `Vec`",
            1,
            || buffer.copy_from_host(&ours),
            || copy(raw, address(&mut theirs)),
        )?;
        self.row(
            "256 MiB to a `Vec`",
            1,
            || buffer.copy_to_host(&mut ours),
            || copy(address(&mut theirs), raw),
        )?;
        let download = || buffer.download().map(|values| drop(black_box(values)));
        self.row("256 MiB to a new `Vec`", 1, download, || {
            copy(address(&mut vec![0; BYTES]), raw)
        })?;
        let small = || (0..1_000).try_for_each(|_| buffer.slice(..4).copy_to_host(&mut ours[..4]));
        let raw_small = || {
            for _ in 0..1_000 {
                // SAFETY: both have four bytes, which outlive this wait.
                unsafe { peer.copy(stream, address(&mut theirs), raw, 4) };
                peer.synchronize();
            }
        };
        self.row("4 bytes to a `Vec`", 1_000, small, raw_small)
    }

    fn chunks_on_three_streams(&self) -> Outcome {
        const CHUNK: usize = 8 << 20;
        let Self { device, peer } = self;
        let (input, mut output) = (
            device.pinned_zeros::<u8>(BYTES)?,
            device.pinned_zeros(BYTES)?,
        );
        let (mut from, mut to) = (device.zeros(BYTES)?, device.zeros(BYTES)?);
        let streams = [device.stream()?, device.stream()?, device.stream()?];
        let ours = || {
            for (start, stream) in (0..BYTES).step_by(CHUNK).zip(streams.iter().cycle()) {
                let chunk = || start..start + CHUNK;
                from.slice_mut(chunk())
                    .copy_from(stream, input.slice(chunk()))?;
                to.slice_mut(chunk())
                    .copy_from(stream, from.slice(chunk()))?;
                output
                    .slice_mut(chunk())
                    .copy_from(stream, to.slice(chunk()))?;
            }
            Ok(())
        };
        let stops = [
            Peer::pinned_memory,
            Peer::device_memory,
            Peer::device_memory,
            Peer::pinned_memory,
        ];
        let (stops, raw_streams) = (
            stops.map(|make| make(peer, BYTES)),
            [(); 3].map(|()| peer.stream()),
        );
        let theirs = || {
            for (start, &stream) in (0..BYTES).step_by(CHUNK).zip(raw_streams.iter().cycle()) {
                for pair in stops.windows(2) {
                    // SAFETY: the chunk lies within both, and the peer frees nothing.
                    unsafe { peer.copy(stream, pair[1] + start, pair[0] + start, CHUNK) };
                }
            }
        };
        self.row(
            "256 MiB up, across and down, in chunks on three streams",
            1,
            ours,
            theirs,
        )
    }

    fn beside_a_long_kernel(&self) -> Outcome {
        let device = &self.device;
        let (one, mut sum) = (device.upload(&[1])?, device.zeros(1)?);
        let (mut unrelated, large) = (device.zeros::<u32>(1024)?, device.zeros::<u8>(BYTES)?);
        let start = Instant::now();
        Add {
            spin: 400_000_000,
            ..Add::new()
        }
        .run(device, &one, &mut sum)?;
        unrelated.copy_from_host(&[1; 1024])?;
        let copied = start.elapsed();
        drop((unrelated, large, one));
        let dropped = start.elapsed();
        device.zeros::<u8>(3 << 20)?.slice(..4).download()?;
        let made = start.elapsed();
        device.synchronize()?;
        println!(
            "\nA kernel ran for {:.1?}. Meanwhile a copy to another buffer was done after {copied:.1?}, three \
             drops after {dropped:.1?}, and a download from a new buffer after {made:.1?}.",
            start.elapsed()
        );
        Ok(())
    }
}

//! Bare addresses and stream handles.

use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;

use cuda_device::host::Queue;
use harness::{Device, Outcome, assert_says, on_both};
use interop::{late_increment, reverse};

use crate::ROUNDS;

fn rounds(device: &Device) -> u32 {
    if device.is_simulator() { 1 } else { ROUNDS }
}

/// Adds one three times: on the memory's own queue, on another, and on its own again.
fn count_to_three(device: &Device, panics: bool) -> Outcome {
    let (home, other) = (device.stream()?, device.stream()?);
    let [zero, mut one, mut two, mut three] = [(); 4].map(|()| device.zeros::<u32>(1).unwrap());
    late_increment::launch(&home, 1, &zero, &mut one, rounds(device))?;
    // The first use of `two` is done, so that only the scope can order what follows.
    two.download()?;
    let (from, to) = (one.as_ptr(), two.as_mut_ptr());
    let borrowed = panic::catch_unwind(AssertUnwindSafe(|| {
        device.with_foreign(|foreign| {
            // SAFETY: each is one element of a live buffer, whose other uses are on `home`.
            let (from, to) = unsafe {
                (
                    foreign.raw_input(from, 1, &home)?,
                    foreign.raw_output(to, 1, &home)?,
                )
            };
            late_increment::launch(&other, 1, from, to, rounds(device) / 2)?;
            assert!(!panics, "the closure panics on purpose");
            Ok(())
        })
    }));
    assert_eq!(borrowed.map(Result::unwrap).is_err(), panics);
    late_increment::launch(&home, 1, &two, &mut three, 0)?;
    assert_eq!(three.download()?, [3]);
    Ok(())
}

fn uses_fall_between_those_of_the_home_queue(device: &Device) -> Outcome {
    count_to_three(device, false)
}

fn a_panic_in_the_scope_keeps_the_order(device: &Device) -> Outcome {
    count_to_three(device, true)
}

fn bad_memory_is_refused(device: &Device) -> Outcome {
    let (buffer, stranger) = (device.zeros::<u32>(2)?, Device::simulator());
    let first = buffer.as_ptr();
    // SAFETY: each is refused before any use, or has no elements.
    device.with_foreign(|foreign| unsafe {
        assert_says(
            foreign
                .raw_input(first.wrapping_byte_add(1), 1, device)
                .unwrap_err(),
            &["multiple of 4"],
        );
        assert_says(
            foreign
                .raw_input(ptr::null::<u32>(), 1, device)
                .unwrap_err(),
            &["found 0x0"],
        );
        assert_says(
            foreign.raw_input(first, usize::MAX, device).unwrap_err(),
            &["overflows"],
        );
        assert_says(
            foreign.raw_input(first, 1, &stranger).unwrap_err(),
            &["another device"],
        );
        assert!(
            foreign
                .raw_input(ptr::null::<u32>(), 0, device)?
                .download()?
                .is_empty()
        );
        Ok(())
    })
}

fn an_adopted_stream_holds_its_owner(device: &Device) -> Outcome {
    let owner = Arc::new(device.stream()?);
    let handle = owner.raw_stream();
    // SAFETY: the handle lives as long as the stream that it came from.
    let adopted = unsafe { device.adopt_raw_stream(handle, owner.clone()) };
    if device.is_simulator() {
        assert_says(adopted.unwrap_err(), &["simulator", "Device::gpu"]);
        return Ok(());
    }
    let (queue, zero, mut one) = (adopted?, device.zeros(1)?, device.zeros(1)?);
    late_increment::launch(&queue, 1, &zero, &mut one, ROUNDS)?;
    assert_eq!(Arc::strong_count(&owner), 2);
    drop(queue);
    // Another test that waits for the whole device holds each of its streams meanwhile.
    let start = std::time::Instant::now();
    while Arc::strong_count(&owner) > 1 && start.elapsed().as_secs() < 10 {
        std::thread::yield_now();
    }
    assert_eq!((Arc::strong_count(&owner), one.download()?), (1, vec![1]));
    owner.synchronize()
}

/// It holds the manual's excerpt for any other library, whose stream and memory ours stand in for.
fn a_bare_stream_and_address_work_together(device: &Device) -> Outcome {
    let (stream, len) = (device.stream()?, 256);
    let (input, mut tensor) = (device.upload(&[1.5; 256])?, device.zeros::<f32>(len)?);
    let (cuda_stream, address) = (stream.raw_stream(), tensor.as_mut_ptr());
    device.synchronize()?;
    let excerpt = || -> Outcome {
        // SAFETY: the stream is of the primary context, and outlives `queue`.
        let queue = unsafe { device.adopt_raw_stream(cuda_stream, ()) }?;
        device.with_foreign(|foreign| {
            // SAFETY: `len` elements lie at `address`, and their owner uses them only on that stream.
            let out = unsafe { foreign.raw_output(address, len, &queue) }?;
            reverse::launch(&queue, len / 256, &input, out, 2.0)
        })?;
        queue.synchronize()
    };
    if device.is_simulator() {
        assert_says(excerpt().unwrap_err(), &["simulator"]);
        return Ok(());
    }
    excerpt()?;
    assert_eq!(tensor.download()?, [3.0; 256]);
    Ok(())
}

on_both!(
    a_bare_stream_and_address_work_together,
    uses_fall_between_those_of_the_home_queue,
    a_panic_in_the_scope_keeps_the_order,
    bad_memory_is_refused,
    an_adopted_stream_holds_its_owner,
);

#[test]
fn the_python_example_has_the_parameters_right() -> Outcome {
    let resources = reverse::resources()?;
    let parameters = resources.parameters.iter();
    let layout: Vec<_> = parameters
        .map(|it| (it.name, it.holds, it.offset, it.size))
        .collect();
    assert_eq!(resources.entry, "reverse");
    assert_eq!(
        layout,
        [
            ("input", "address", 0, 8),
            ("input", "length", 8, 8),
            ("out", "address", 16, 8),
            ("out", "length", 24, 8),
            ("scale", "value", 32, 4),
        ]
    );
    Ok(())
}

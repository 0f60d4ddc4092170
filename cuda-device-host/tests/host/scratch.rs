//! Scratch buffers: who gets their memory next, and when it goes back.

use cuda_device_host::{Buffer, Device, Error, Queue};

use crate::fake::{Fake, Machine};

type Outcome = Result<(), Error>;

/// Zeroes a scratch buffer and drops it.
fn turn(queue: &impl Queue, len: usize) {
    let mut buffer = Buffer::<u8>::scratch(queue, len).unwrap();
    buffer.zero(queue).unwrap();
}

fn allocates(fake: &Fake, work: impl FnOnce()) -> bool {
    fake.calls_of(work).contains(&"cuMemAlloc_v2")
}

#[test]
fn a_queue_gets_its_memory_again_while_it_is_busy_and_once_it_is_idle() -> Outcome {
    let fake = Fake::new();
    let device = fake.device();
    turn(&device, 70 << 20);
    assert!(!allocates(fake, || turn(&device, 69 << 20)));
    assert!(fake.is_busy(&device));
    device.synchronize()?;
    assert!(!allocates(fake, || turn(&device, 70 << 20)));
    assert!(allocates(fake, || turn(&device, 1 << 20)));
    drop(device);
    fake.assert_tidy();
    Ok(())
}

#[test]
fn another_queue_gets_it_only_after_a_wait() -> Outcome {
    let fake = Fake::new();
    let device = fake.device();
    let (first, second) = (device.stream()?, device.stream()?);
    turn(&first, 100);
    assert!(allocates(fake, || turn(&second, 100)));
    first.synchronize()?;
    assert!(!allocates(fake, || turn(&device, 100)));
    fake.assert_sound();
    Ok(())
}

#[test]
fn any_use_follows_the_memorys_earlier_buffers() -> Outcome {
    let fake = Fake::new();
    let device = fake.device();
    let other = device.stream()?;
    turn(&device, 4);
    drop(Buffer::<u8>::scratch(&device, 1)?);
    Buffer::<u8>::scratch(&device, 4)?.zero(&other)?;
    other.synchronize()?;
    turn(&device, 4);
    let mut buffer = Buffer::scratch(&device, 1)?;
    buffer.copy_from_host(&[7_u32])?;
    device.synchronize()?;
    assert_eq!(buffer.download()?, [7]);
    fake.assert_sound();
    Ok(())
}

#[test]
fn a_graph_has_memory_of_its_own() -> Outcome {
    let fake = Fake::new();
    let device = fake.device();
    turn(&device, 100);
    let record =
        || drop(device.record(|recorder| Buffer::<u8>::scratch(recorder, 100)?.zero(recorder)));
    assert!(allocates(fake, record));
    fake.assert_sound();
    Ok(())
}

#[test]
fn kept_memory_counts_as_free_and_serves_an_allocation_that_needs_it() -> Outcome {
    let fake = Fake::new();
    let device = fake.device();
    turn(&device, 100);
    assert_eq!(device.free_bytes()?, Machine::MEMORY_BYTES);
    turn(&device, 1 << 20);
    fake.fail_next("cuMemAlloc_v2", 2);
    let calls = fake.calls_of(|| drop(device.zeros::<u8>(32).unwrap()));
    assert!(calls.contains(&"cuMemFree_v2"));
    fake.assert_sound();
    Ok(())
}

#[test]
fn the_simulator_gives_junk() -> Outcome {
    let buffer = Buffer::<u8>::scratch(&Device::simulator(), 3)?;
    assert!(!buffer.download()?.contains(&0));
    Ok(())
}

/// Gives the turn of a recycled buffer and its first value, and leaves `value` there.
fn recycle<Owner: 'static>(queue: &impl Queue, len: usize, value: u8) -> (u64, u8) {
    let (mut buffer, turn) = Buffer::<u8>::recycled::<Owner>(queue, len).unwrap();
    let found = buffer.download().unwrap()[0];
    buffer.slice_mut(..1).copy_from_host(&[value]).unwrap();
    (turn, found)
}

#[test]
fn a_recycled_buffer_keeps_its_values_for_its_owner_alone() -> Outcome {
    let fake = Fake::new();
    for device in [fake.device(), Device::simulator()] {
        assert_eq!(recycle::<u8>(&device, 100, 1).0, 0);
        assert_eq!(recycle::<i8>(&device, 100, 2).0, 0);
        turn(&device, 100);
        assert_eq!(recycle::<u8>(&device, 90, 3), (1, 1));
        assert_eq!(recycle::<u8>(&device, 100, 4), (2, 3));
        assert_eq!(recycle::<u8>(&device, 200, 5).0, 0);
        device.record(|recorder| {
            assert_eq!(Buffer::<u8>::recycled::<u8>(recorder, 100)?.1, 0);
            Ok(())
        })?;
        assert_eq!(recycle::<u8>(&device, 100, 6), (1, 5));
        device.free_bytes()?;
        assert_eq!(recycle::<u8>(&device, 100, 7).0, 0);
    }
    fake.assert_tidy();
    Ok(())
}

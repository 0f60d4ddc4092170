use cooperation::roles::{crowded, meet, relay};
use harness::{Device, Outcome, assert_says, failure, on_both, ptx};

on_both!(
    named_barriers_order_two_warpgroups,
    a_thread_that_has_claimed_registers_can_fault,
    faults_on_barrier_zero,
    faults_on_more_threads_than_the_block_has,
);

fn named_barriers_order_two_warpgroups(device: &Device) -> Outcome {
    let mut out = device.zeros(256)?;
    relay::launch(device, 1, 5, &mut out)?;
    let expected: Vec<_> = (0..256).map(|thread| 10 + 5 * (thread ^ 127)).collect();
    assert_eq!(out.download()?, expected);
    Ok(())
}

fn a_thread_that_has_claimed_registers_can_fault(device: &Device) -> Outcome {
    let (factors, mut out) = (device.upload(&[1, 0])?, device.zeros(384)?);
    crowded::launch(device, 1, &factors, 1, &mut out)?;
    assert_eq!(out.download()?[383][0][..3], [2, 4, 8]);
    let error = failure(device, crowded::launch(device, 1, &factors, 3, &mut out));
    assert_says(error, &["index out of bounds", "roles.rs"]);
    Ok(())
}

#[test]
fn a_check_does_not_spill_claimed_registers() -> Outcome {
    assert_eq!(ptx::assemble(crowded::ptx()?).stack_bytes, 0);
    Ok(())
}

fn faults_on_barrier_zero(device: &Device) -> Outcome {
    meet::launch(device, 1, 14, 64)?;
    device.synchronize()?;
    let error = failure(device, meet::launch(device, 1, 0, 64));
    assert_says(error, &["number must be 1 to 14", "roles.rs"]);
    Ok(())
}

fn faults_on_more_threads_than_the_block_has(device: &Device) -> Outcome {
    let error = failure(device, meet::launch(device, 1, 1, 96));
    assert_says(error, &["count must be a multiple of 32", "roles.rs"]);
    Ok(())
}

#[test]
fn the_assembler_honours_the_register_counts() -> Outcome {
    let code = relay::ptx()?;
    let assembled = ptx::assemble(code);
    assert_eq!(
        (ptx::count(code, "setmaxnreg"), assembled.registers),
        (2, 168)
    );
    assert!(!assembled.report.contains("ignored"), "{assembled:?}");
    Ok(())
}

#[test]
fn the_assembler_starts_threads_with_the_registers_that_the_simulator_counts() {
    for (threads, blocks) in [
        (288, 1),
        (416, 1),
        (544, 1),
        (160, 3),
        (96, 5),
        (33, 17),
        (96, 21),
    ] {
        let code = format!(
            ".version 8.0\n.target sm_90a\n.address_size 64\n\
             .entry k() .reqntid {threads} .minnctapersm {blocks} {{ setmaxnreg.dec.sync.aligned.u32 24; }}"
        );
        let counted = cuda_device::__private::abi::registers_per_thread(threads, blocks);
        assert_eq!(
            ptx::assemble(&code).registers,
            counted as usize,
            "{blocks} of {threads}"
        );
    }
}

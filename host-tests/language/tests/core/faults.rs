//! Each fault beside the control that shows the same kernel running cleanly.

use cuda_device::__private::{abi, host};
use cuda_device::Instance;
use cuda_device::host::{BugKind, Error, ErrorKind, Launch};
use harness::{Device, Outcome, assert_says, failure, on_both};
use language::alignment::between_statics;
use language::faults::*;

on_both!(
    a_slice_index_past_the_end,
    a_cell_index_past_the_end,
    a_raw_offset_off_by_one,
    a_broken_promise,
    a_view_of_a_misaligned_part,
    an_invalid_bool,
);

const MISALIGNED_ADDRESS: u32 = 716;

#[track_caller]
fn fault(device: &Device, launch: Outcome) -> Error {
    let error = failure(device, launch);
    assert_eq!(error.kind(), ErrorKind::Fault, "{error}");
    error
}

fn a_slice_index_past_the_end(device: &Device) -> Outcome {
    let (input, mut out) = (device.upload(&[5, 6, 7, 8])?, device.zeros(1)?);
    index_slice::launch(device, 1, &input, 3, &mut out)?;
    assert_eq!(out.download()?, [8]);
    let error = fault(device, index_slice::launch(device, 1, &input, 4, &mut out));
    assert_says(
        error,
        &[
            "index_slice",
            "index out of bounds",
            &format!("src/faults.rs:{INDEX_LINE}"),
        ],
    );
    if !device.is_simulator() {
        let lost = out.download().unwrap_err();
        assert_eq!(lost.kind(), ErrorKind::ContextLost);
        assert_says(lost, &["index_slice"]);
    }
    Ok(())
}

fn a_cell_index_past_the_end(device: &Device) -> Outcome {
    index_cell::launch(device, 1, 3)?;
    device.synchronize()?;
    let error = fault(device, index_cell::launch(device, 1, 4));
    assert_says(
        error,
        &[
            "index_cell",
            "out of bounds",
            &format!("src/faults.rs:{CELL_LINE}"),
        ],
    );
    Ok(())
}

fn a_raw_offset_off_by_one(device: &Device) -> Outcome {
    let (launch, mut out) = (Launch::new(1).pool_bytes(32), device.zeros(1)?);
    raw_offset::launch(device, launch, 8, &mut out)?;
    assert_eq!(out.download()?, [77]);
    let error = fault(device, raw_offset::launch(device, launch, 9, &mut out));
    match error.bug() {
        Some(bug) => assert_eq!(bug.kind(), BugKind::Misaligned),
        None => assert_eq!(error.code(), Some(MISALIGNED_ADDRESS), "{error}"),
    }
    Ok(())
}

/// Launches `between_statics` from this PTX.
fn launch_edited(device: &Device, ptx: String) -> Outcome {
    let kernel = between_statics::KERNEL.kernel();
    let resources = between_statics::resources()?;
    let module = abi::Module {
        key: kernel.key,
        entry: resources.entry,
        ptx: ptx.leak(),
        settings: kernel.settings,
        parameters: kernel.parameters,
        arrays: &[],
        static_bytes: resources.static_bytes,
        pool_align: 0,
        raw_pool: false,
        local_bytes: 0,
        stack_bytes: 0,
        panics: &[],
        has_mailbox: false,
        cooperative: false,
        settables: &[],
        shortcut: None,
    };
    let (mut data, mut facts) = (device.zeros::<u64>(2)?, device.zeros::<usize>(3)?);
    let arguments = [
        host::Argument::output(&mut data),
        host::Argument::output(&mut facts),
    ];
    // SAFETY: the arguments are the kernel's. The edit can only make the GPU fault.
    unsafe {
        host::launch(
            device,
            kernel,
            vec![module].leak(),
            Launch::new(1),
            &arguments,
        )?
    };
    device.synchronize()
}

#[test]
#[ignore = "needs a GPU"]
fn the_same_kernel_with_its_alignment_lowered() -> Outcome {
    harness::on_gpu(|device| {
        let ptx = between_statics::ptx()?;
        launch_edited(device, ptx.to_owned())?;
        let lowered = ptx.replace(".align 8 .b8 shared_1_ARRAY", ".align 1 .b8 shared_1_ARRAY");
        assert_ne!(lowered, ptx);
        assert_eq!(
            fault(device, launch_edited(device, lowered)).code(),
            Some(MISALIGNED_ADDRESS)
        );
        Ok(())
    })
}

fn a_broken_promise(device: &Device) -> Outcome {
    let mut out = device.zeros(1)?;
    promise_at::launch(device, 1, 8, &mut out)?;
    assert_eq!(out.download()?, [0x0101_0101_0101_0101]);
    let error = fault(device, promise_at::launch(device, 1, 4, &mut out));
    assert_ne!(
        error.code(),
        Some(MISALIGNED_ADDRESS),
        "the check comes before the access"
    );
    assert_says(error, &["misaligned", "src/faults.rs"]);
    Ok(())
}

fn a_view_of_a_misaligned_part(device: &Device) -> Outcome {
    let (input, mut out) = (
        device.upload(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?,
        device.zeros(1)?,
    );
    view_part::launch(device, 1, input.slice(4..), &mut out)?;
    assert_eq!(out.download()?, [7.0]);
    let error = fault(
        device,
        view_part::launch(device, 1, input.slice(1..), &mut out),
    );
    assert_ne!(
        error.code(),
        Some(MISALIGNED_ADDRESS),
        "the check comes before the access"
    );
    assert_says(error, &["misaligned", "src/faults.rs"]);
    Ok(())
}

fn an_invalid_bool(device: &Device) -> Outcome {
    let mut out = device.zeros(1)?;
    invalid_bool::launch(device, 1, 1, &mut out)?;
    assert_eq!(out.download()?, [1]);
    assert_says(
        fault(device, invalid_bool::launch(device, 1, 2, &mut out)),
        &["no valid value", "src/faults.rs"],
    );
    Ok(())
}

/// A block that both checks jumped to would keep the warp from converging before its sum.
#[test]
fn each_check_has_a_call_of_its_own() -> Outcome {
    let source = two_checks::ptx()?;
    assert_eq!(harness::ptx::count(source, "call"), 2, "{source}");
    assert_eq!(harness::ptx::assemble(source).stack_bytes, 0);
    Ok(())
}

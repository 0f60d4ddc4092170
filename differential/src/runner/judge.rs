//! Decides whether the GPU did what the host did. Each check gives `Err` with the difference.

use std::mem::offset_of;

use differential::{BLOCK, Output};
use differential_generator::{Class, Kind, Scalar, Tolerance};

use crate::machine::Outcome;
use crate::trial::{SLICES, Trial};

/// Judges a launch that the host has finished, leaving `host` in memory.
pub(crate) fn finished(
    kind: Kind,
    trial: &Trial,
    host: &[u8],
    gpu: &Outcome,
) -> Result<(), String> {
    if let Err(error) = &gpu.end {
        return Err(error.to_string());
    }
    if host == gpu.image {
        return Ok(());
    }
    let (mut got, outputs) = (gpu.image.clone(), trial.places()[1].clone());
    let mut wrong = 0;
    for start in outputs.step_by(size_of::<Output>()) {
        let place = start..start + size_of::<Output>();
        let [a, b] = [host, &got].map(|it| bytemuck::pod_read_unaligned(&it[start..start + 8]));
        if matches!(kind, Kind::Operation { result, tolerance, .. } if excused(result, tolerance, a, b))
        {
            got[place.clone()].copy_from_slice(&host[place.clone()]);
        }
        wrong += usize::from(got[place.clone()] != host[place]);
    }
    match (0..got.len()).find(|&at| got[at] != host[at]) {
        Some(at) => Err(format!(
            "{}; {wrong} threads differ",
            difference(trial, at, host, &got)
        )),
        None => Ok(()),
    }
}

/// Whether the bits of two results may differ as they do. All that is made of them then differs too.
fn excused(ty: Scalar, tolerance: Tolerance, host: u64, gpu: u64) -> bool {
    let Class::Float(fraction) = ty.class else {
        return false;
    };
    let sign = 1_u64 << (ty.bits - 1);
    let is_nan = |bits: u64| bits & !sign > sign - (1 << fraction) && bits >> 1 < sign;
    let rank = |bits: u64| i128::from(bits & !sign) * if bits & sign == 0 { 1 } else { -1 };
    match (tolerance, is_nan(host), is_nan(gpu)) {
        (Tolerance::AnyNan | Tolerance::Ulps(_), true, true) => true,
        (Tolerance::Ulps(most), false, false) => {
            (1..=most.into()).contains(&rank(host).abs_diff(rank(gpu)))
        }
        _ => false,
    }
}

/// Judges a launch in which the host has panicked at `line`. `full` is what it leaves with no slice cut.
///
/// The GPU may act on a failed check early or late, so a word may hold what it does before the launch,
/// at the host's panic, or after the whole loop. Any other value was made up, or read out of bounds.
pub(crate) fn trapped(
    trial: &Trial,
    line: u32,
    host: &[u8],
    full: &[u8],
    gpu: &Outcome,
) -> Result<(), String> {
    let error = stopped(trial, gpu)?;
    // Of many threads, any may be the first to fail.
    let alone = trial.plan.only < BLOCK as u32;
    let place = if alone {
        format!("cases.rs:{line}:")
    } else {
        "cases.rs:".to_owned()
    };
    if !error.contains(&place) {
        return Err(format!(
            "the host panics at {place} but the GPU says: {error}"
        ));
    }
    let before = trial.image();
    let made_up = |&at: &usize| {
        ![&before, host, full]
            .iter()
            .any(|it| it[at..at + 4] == gpu.image[at..at + 4])
    };
    match (0..before.len()).step_by(4).filter(|_| alone).find(made_up) {
        Some(at) => Err(format!(
            "before the trap, {}",
            difference(trial, at, host, &gpu.image)
        )),
        None => Ok(()),
    }
}

/// The message of a launch that must fail, and write only where it may.
fn stopped(trial: &Trial, gpu: &Outcome) -> Result<String, String> {
    let (before, places) = (trial.image(), trial.places());
    let strays = |at: &usize| {
        gpu.image[*at] != before[*at] && !places[1].contains(at) && !places[6].contains(at)
    };
    match ((0..before.len()).find(strays), &gpu.end) {
        (Some(at), _) => Err(format!(
            "a store out of bounds: {}",
            difference(trial, at, &before, &gpu.image)
        )),
        (_, Ok(())) => Err("the launch succeeded, though an index is out of bounds".to_owned()),
        (_, Err(error)) => Ok(error.to_string()),
    }
}

/// Names the element that holds byte `at`, and gives its two values.
fn difference(trial: &Trial, at: usize, host: &[u8], gpu: &[u8]) -> String {
    let places = trial.places();
    let slice = places.iter().rposition(|it| it.start <= at).unwrap_or(0);
    let ((name, size), offset) = (SLICES[slice], at.saturating_sub(places[slice].start));
    let (index, within) = (offset / size, offset % size);
    let (what, size) = if slice == 1 && index < trial.inputs.len() {
        let fields = [
            ("bytes", offset_of!(Output, bytes), 1),
            ("shorts", offset_of!(Output, shorts), 2),
            ("words", offset_of!(Output, words), 4),
            ("longs", offset_of!(Output, longs), 8),
        ];
        let (field, start, size) = fields
            .into_iter()
            .find(|it| it.1 <= within)
            .expect("one starts at 0");
        let (slot, x) = ((within - start) / size, trial.inputs[index]);
        (
            format!("thread {index}, with x = {x:x?}: o.{field}[{slot}]"),
            size,
        )
    } else {
        (
            format!("{name}[{index}], of {}", trial.lens[slice]),
            size.min(8),
        )
    };
    let value = |image: &[u8]| {
        let bytes = &image[at - at % size..][..size];
        bytes
            .iter()
            .rfold(0_u64, |sum, &byte| sum << 8 | u64::from(byte))
    };
    format!(
        "{what} is {:#x} on the GPU and {:#x} on the host",
        value(gpu),
        value(host)
    )
}

#[cfg(test)]
mod tests {
    use differential_generator::select;

    use super::*;

    /// The verdict on an `f32` operation for which thread 3 has these results.
    fn verdict(expression: &str, host: u32, gpu: u32) -> Result<(), String> {
        let cases = select("sweep:f32").unwrap().concat();
        let case = cases
            .iter()
            .find(|it| it.name.ends_with(&format!("`{expression}`")))
            .unwrap();
        let trial = Trial::new(case, 0);
        let [host, image] = [host, gpu].map(|bits| {
            let mut image = trial.image();
            let at = trial.places()[1].start + 3 * size_of::<Output>();
            image[at..at + 8].copy_from_slice(&u64::from(bits).to_le_bytes());
            image
        });
        finished(
            case.kind,
            &trial,
            &host,
            &Outcome {
                end: Ok(()),
                image,
                shortcut: None,
            },
        )
    }

    #[test]
    fn only_what_rust_leaves_open_may_differ() {
        let (one, nan, other_nan) = (0x3f80_0000, 0x7fc0_0000, 0x7fff_ffff);
        assert!(verdict("a + b", nan, other_nan).is_ok());
        assert!(verdict("a.exp()", one, one - 8).is_ok());
        for (expression, host, gpu) in [
            ("-a", nan, other_nan),
            ("a + b", one, one + 1),
            ("a + b", 0x7f80_0000, nan),
            ("a.exp()", one, one + 9),
            ("a.sin()", 0, 1 << 31),
        ] {
            let difference = verdict(expression, host, gpu).unwrap_err();
            assert!(difference.starts_with("thread 3,"), "{difference}");
        }
    }

    #[test]
    fn an_overrun_must_stop_with_its_guards_intact() {
        let trial = Trial::new(&differential_generator::program(3), 0);
        let mut outcome = Outcome {
            shortcut: None,
            end: Ok(()),
            image: trial.image(),
        };
        assert!(stopped(&trial, &outcome).unwrap_err().contains("succeeded"));
        outcome.image[trial.places()[6].end] ^= 1;
        assert!(
            stopped(&trial, &outcome)
                .unwrap_err()
                .contains("target[4096], of 4096")
        );
    }
}

//! A process that compares the cases of a few kernels, and ends with a launch that traps.
//!
//! It tells the supervisor of its progress in lines that start with `@`. Other lines are for the user.

use std::io;

use cuda_device::host::{BugKind, Device, ErrorKind};
use differential::{LAUNCHES, Launcher};
use differential_generator::{Case, Kind};

use crate::machine::{Machine, Outcome};
use crate::trial::Trial;
use crate::{Result, judge, lengths};

const ARCHES: [&str; 2] = ["sm_75", "sm_90"];

#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub(crate) group: usize,
    /// The first case to compare.
    pub(crate) first: usize,
    /// The case to run out of bounds afterwards, if it is one of the group.
    pub(crate) trap: usize,
}

/// A case, and where the build has put it.
pub(crate) struct Built {
    pub(crate) case: Case,
    kernels: [Launcher; 2],
    pub(crate) bit: usize,
}

/// Deals the batches out to workers. Each takes several, since a process is slow to open a GPU.
pub(crate) fn groups(batches: Vec<Vec<Case>>) -> Vec<Vec<Built>> {
    const FULL: usize = 128;
    let (mut groups, mut load) = (Vec::<Vec<_>>::new(), FULL);
    for (cases, &kernels) in batches.into_iter().zip(LAUNCHES) {
        let weight = match cases[0].kind {
            Kind::Endless(_) => continue,
            Kind::Library => FULL / 2,
            Kind::Guarded => 8,
            _ => cases.len().max(4),
        };
        if load >= FULL {
            load = 0;
            groups.push(Vec::new());
        }
        load += weight;
        let built = |(bit, case)| Built { case, kernels, bit };
        let group = groups.last_mut().expect("the first batch starts one");
        group.extend(cases.into_iter().enumerate().map(built));
    }
    groups
}

pub(crate) fn run(cases: &[Built], job: Job) -> Result<()> {
    let (mut host, mut gpu) = (
        Machine::new(Device::simulator())?,
        Machine::new(Device::from_env()?)?,
    );
    println!("@device {}", gpu.device.name());
    for (number, Built { case, kernels, bit }) in cases.iter().enumerate().skip(job.first) {
        println!("@start {number}");
        let verdict = compare(&mut host, &mut gpu, *kernels, case, Trial::new(case, *bit));
        report(case, verdict, "@agreed");
        if gpu
            .device
            .synchronize()
            .is_err_and(|it| it.kind() == ErrorKind::ContextLost)
        {
            println!("@lost");
            return Ok(());
        }
    }
    if let Some(Built { case, kernels, bit }) = cases.get(job.trap) {
        println!("@trap {}", job.trap);
        // The supervisor closes the input when it is this worker's turn to fault.
        io::read_to_string(io::stdin())?;
        let arch = (job.group + job.trap / 4) % 2;
        if let Some(verdict) = overrun(
            &mut host,
            &mut gpu,
            kernels[arch],
            case,
            &Trial::new(case, *bit),
        ) {
            report(
                case,
                verdict.map_err(|it| format!("for {}, {it}", ARCHES[arch])),
                "@stopped",
            );
        }
    }
    println!("@done");
    Ok(())
}

fn report(case: &Case, verdict: Result<(), String>, success: &str) {
    match verdict {
        Ok(()) => println!("{success}"),
        Err(why) => println!("{}\n@failed", failure(case, &why)),
    }
}

pub(crate) fn failure(case: &Case, why: &str) -> String {
    format!("FAILED {}: {why}\n{}", case.name, case.body.trim_end())
}

fn passes(outcome: &Outcome) -> bool {
    outcome.end.is_ok()
}

/// The line at which the simulator has stopped a launch, if a GPU would have run it without that check.
fn missed_line(outcome: &Outcome) -> Option<u32> {
    let line = outcome.end.as_ref().err()?.bug()?.location()?.line();
    (!outcome.shortcut.as_ref()?.contains(&line)).then_some(line)
}

fn settings(trial: &Trial) -> String {
    format!(
        "with {:?}, sizes {:?} and lengths {:?}",
        trial.plan,
        trial.sizes,
        &trial.lens[2..]
    )
}

fn compare(
    host: &mut Machine,
    gpu: &mut Machine,
    kernels: [Launcher; 2],
    case: &Case,
    full: Trial,
) -> Result<(), String> {
    let mut unchecked = Ok(());
    let mut runs = |trial: &Trial| {
        let outcome = host.run(kernels[0], trial);
        if let Some(line) = missed_line(&outcome) {
            unchecked = Err(format!(
                "the shortcut lacks the check that fails at line {line}\n  {}",
                settings(trial)
            ));
        }
        passes(&outcome)
    };
    let trials = match case.kind {
        Kind::Bounded => vec![lengths::tight(case, &full, runs), full],
        Kind::Sizes => [lengths::sizes(&full), vec![full]].concat(),
        Kind::Guarded => {
            let mut trials = lengths::guards(&full);
            trials.retain(&mut runs);
            let tight = Vec::from_iter(trials.iter().map(|it| lengths::tight(case, it, &mut runs)));
            [trials, tight].concat()
        }
        _ => vec![full],
    };
    unchecked?;
    for trial in trials {
        let expected = host.run(kernels[0], &trial);
        if let Err(error) = expected.end {
            return Err(format!(
                "the case is at fault, since the simulator says: {error}"
            ));
        }
        for (kernel, arch) in kernels.into_iter().zip(ARCHES) {
            let found = gpu.run(kernel, &trial);
            println!(
                "@launched {}",
                if found.shortcut.is_some() {
                    "shortcut"
                } else {
                    "general"
                }
            );
            judge::finished(case.kind, &trial, &expected.image, &found)
                .map_err(|it| format!("for {arch}, {it}\n  {}", settings(&trial)))?;
        }
    }
    Ok(())
}

/// Runs a loop on slices that are too short. It gives `None` if no length is.
fn overrun(
    host: &mut Machine,
    gpu: &mut Machine,
    kernel: Launcher,
    case: &Case,
    full: &Trial,
) -> Option<Result<(), String>> {
    let trial = lengths::short(case, full, |it| passes(&host.run(kernel, it)))?;
    let (whole, expected) = (host.run(kernel, full), host.run(kernel, &trial));
    let error = expected.end.err()?;
    let bug = error
        .bug()
        .filter(|it| matches!(it.kind(), BugKind::Panic | BugKind::OutOfBounds));
    let verdict = match bug.and_then(|it| it.location()) {
        Some(place) => judge::trapped(
            &trial,
            place.line(),
            &expected.image,
            &whole.image,
            &gpu.run(kernel, &trial),
        ),
        None => Err(format!(
            "the case is at fault, since the simulator says: {error}"
        )),
    };
    Some(verdict.map_err(|it| format!("{it}\n  {}", settings(&trial))))
}

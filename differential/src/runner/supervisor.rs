//! Runs a worker for each group, as many at once as there are cores, and adds up what they say.
//!
//! A trap ends a process's use of the GPU, and the driver compiles one kernel at a time in each.
//! A GPU has stopped answering after several processes faulted at once and were killed. So workers take
//! turns to trap, and each is left to end by itself.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;
use std::{env, thread};

use differential_generator::Kind;

use crate::worker::{Built, Job, failure};
use crate::{Result, SELECTION};

/// Held from when a worker may trap until its process has ended.
static TURN: Mutex<()> = Mutex::new(());

/// A `Job::trap` that is no case.
const NO_TRAP: usize = usize::MAX;

#[derive(Default)]
struct Tally {
    device: String,
    agreed: usize,
    stopped: usize,
    failed: usize,
    launches: usize,
    shortcuts: usize,
}

/// Whether every case agrees.
pub(crate) fn run(groups: &[Vec<Built>], traps: usize) -> Result<bool> {
    let (start, tally) = (Instant::now(), Mutex::new(Tally::default()));
    let jobs = Mutex::new(
        (groups.iter().enumerate()).flat_map(|(group, cases)| jobs(group, cases, traps)),
    );
    let work = || -> Result<()> {
        let next = || jobs.lock().expect("taking a job does not panic").next();
        while let Some(mut job) = next() {
            while let Some(first) = attend(job, &groups[job.group], &tally)? {
                job.first = first;
            }
        }
        Ok(())
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .try_for_each(|it| it.join().expect("attending a worker does not panic"))
    })?;
    let Tally {
        device,
        agreed,
        stopped,
        failed,
        launches,
        shortcuts,
    } = tally.into_inner().expect("counting does not panic");
    let (cases, seconds) = (groups.iter().flatten().count(), start.elapsed().as_secs());
    println!(
        "{SELECTION} on {device}: {agreed} of {cases} cases agree for sm_75 and sm_90, \
         {shortcuts} of {launches} launches took a shortcut, {stopped} overruns were stopped, {failed} failed, in {seconds} s"
    );
    Ok(agreed == cases && failed == 0)
}

/// One job compares the group's cases. Each overrun after the first needs one more.
fn jobs(group: usize, cases: &[Built], traps: usize) -> Vec<Job> {
    let is_loop = |&it: &usize| cases[it].case.kind == Kind::Bounded;
    let mut loops: Vec<_> = (0..cases.len()).filter(is_loop).collect();
    fastrand::Rng::with_seed(group as u64).shuffle(&mut loops);
    loops.truncate(traps);
    if loops.is_empty() {
        loops.push(NO_TRAP);
    }
    let job = |(number, trap)| Job {
        group,
        first: if number == 0 { 0 } else { cases.len() },
        trap,
    };
    loops.into_iter().enumerate().map(job).collect()
}

/// Runs one worker. If it did not get through its job, this gives the case to go on from.
fn attend(job: Job, cases: &[Built], tally: &Mutex<Tally>) -> Result<Option<usize>> {
    let mut worker = Command::new(env::current_exe()?)
        .args([job.group, job.first, job.trap].map(|it| it.to_string()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let lines = BufReader::new(worker.stdout.take().expect("it is piped")).lines();
    let (mut current, mut resume, mut text) = (None, None, String::new());
    let (mut ended, mut turn) = (false, None);
    for line in lines {
        let line = line?;
        if line.starts_with("@trap") {
            turn = Some(TURN.lock());
            drop(worker.stdin.take());
        }
        let mut tally = tally.lock().expect("counting does not panic");
        match line.split_once(' ').unwrap_or((&line, "")) {
            ("@device", name) => name.clone_into(&mut tally.device),
            (step @ ("@start" | "@trap"), number) => {
                current = Some(number.parse::<usize>()?);
                resume = current.filter(|_| step == "@start").map(|it| it + 1);
            }
            ("@agreed", _) => tally.agreed += 1,
            ("@launched", build) => {
                tally.launches += 1;
                tally.shortcuts += usize::from(build == "shortcut");
            }
            ("@stopped", _) => tally.stopped += 1,
            ("@failed", _) => {
                tally.failed += 1;
                print!("{}", std::mem::take(&mut text));
            }
            ("@lost", _) => ended = true,
            ("@done", _) => (ended, resume) = (true, None),
            _ => text += &format!("{line}\n"),
        }
    }
    let status = worker.wait()?;
    drop(turn);
    if !ended {
        let case = current.ok_or(format!("a worker did not start: {status}"))?;
        tally.lock().expect("counting does not panic").failed += 1;
        println!(
            "{text}{}",
            failure(&cases[case].case, &format!("its process died: {status}"))
        );
        // The driver's compiler may have crashed, as it would again for each case of this kernel.
        resume = resume.map(|next| next + cases[next..].iter().take_while(|it| it.bit > 0).count());
    }
    Ok(resume)
}

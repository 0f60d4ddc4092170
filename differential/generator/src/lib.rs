//! Writes the source that the differential run compares, as text.
//!
//! The build script of `differential` compiles what [`select`] gives. Its program calls `select` again,
//! to learn how to run each case and to print the source of one that fails.

mod guards;
mod kernels;
mod loops;
mod operations;
mod program;
mod scalar;
mod sizes;
mod sweep;

pub use kernels::source;
pub use operations::Tolerance;
pub use scalar::{Class, Scalar};

/// The most cases in a kernel: one for each bit of its mask.
const BATCH: usize = 32;

/// The functions of `differential::crates`.
const CRATES: [&str; 14] = [
    "sha2",
    "blake2",
    "crc",
    "chacha20",
    "curve25519",
    "k256",
    "crypto_bigint",
    "glam",
    "rand",
    "fixed",
    "heapless",
    "ryu",
    "lexical",
    "core_text",
];

/// The body of a function that the host and the GPU both run.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// What a report calls it, such as `seed 17`.
    pub name: String,
    /// Statements that read the input `x` and the slices of `m`, and write the output `o`.
    pub body: String,
    /// How it is run.
    pub kind: Kind,
}

/// How a case is run and judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// One operation, whose result's bits are the output's first `u64`.
    Operation {
        /// The type of its operands.
        operand: Scalar,
        /// The type of its result.
        result: Scalar,
        /// How far that result may differ.
        tolerance: Tolerance,
    },
    /// A library's own work, on few threads.
    Library,
    /// A generated program that never panics. Its input holds two numbers of the first type in words 0
    /// and 1, one of the second in word 2, and one of the third from word 4 on.
    Program([Scalar; 3]),
    /// A generated loop, which panics if its slices are too short.
    Bounded,
    /// Generated arithmetic on the kernel's `usize` parameters, small and large.
    Sizes,
    /// Generated indices from those parameters, which may be out of bounds.
    Guarded,
    /// A loop with no effect that waits for the length of this slice to allow an index. It may never end,
    /// so it is never launched: a test reads its machine code.
    Endless(&'static str),
}

/// The program of a seed.
pub fn program(seed: u64) -> Case {
    let (kind, body) = match seed % 4 {
        3 => (Kind::Bounded, loops::bounded(&mut rng(seed))),
        _ => program::write(rng(seed)),
    };
    let name = format!("seed {seed}");
    Case { name, body, kind }
}

fn rng(seed: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The cases that `selection` names, in batches that each become a kernel.
///
/// Commas part its items. Each is a seed, a range of seeds such as `0..500`, `sweep`, `sweep:` with a
/// type or `slices`, `crates`, `crates:` with one of them, `sizes:` or `guards:` with seeds, or `endless`.
///
/// # Errors
///
/// If an item is none of these, or names no case.
pub fn select(selection: &str) -> Result<Vec<Vec<Case>>, String> {
    let mut batches: Vec<Vec<Case>> = Vec::new();
    for item in selection.split(',') {
        let cases = cases(item.trim())
            .filter(|it| !it.is_empty())
            .ok_or(format!(
                "`{item}` names no case; give a seed, a range such as `0..500`, `sweep`, `sweep:i16`, \
                 `sweep:slices`, `crates`, `crates:sha2`, `sizes:0..100`, `guards:0..100` or `endless`"
            ))?;
        for case in cases {
            // The link step treats a small kernel, and sizes a stack, by all that is in it.
            let room = |it: &Case| match it.kind {
                Kind::Operation { .. } | Kind::Program(_) => BATCH,
                // So few leave a kernel small enough to get a shortcut.
                Kind::Bounded => 4,
                Kind::Library | Kind::Sizes | Kind::Guarded | Kind::Endless(_) => 1,
            };
            match batches.iter_mut().rfind(|it| room(&it[0]) == room(&case)) {
                Some(last) if last.len() < room(&case) => last.push(case),
                _ => batches.push(vec![case]),
            }
        }
    }
    Ok(batches)
}

fn cases(item: &str) -> Option<Vec<Case>> {
    let (group, part) = item.split_once(':').unwrap_or((item, ""));
    let wanted = |name: &str| part.is_empty() || part == name;
    match group {
        "sweep" => Some(sweep::cases(wanted)),
        "crates" => {
            let case = |name| Case {
                name: format!("crates:{name}"),
                body: format!("    crate::crates::{name}(x, o);\n"),
                kind: Kind::Library,
            };
            Some(
                CRATES
                    .into_iter()
                    .filter(|it| wanted(it))
                    .map(case)
                    .collect(),
            )
        }
        "endless" => Some(loops::endless().collect()),
        "sizes" => Some(seeds(part)?.map(sizes::case).collect()),
        "guards" => Some(seeds(part)?.map(guards::case).collect()),
        _ => Some(seeds(item)?.map(program).collect()),
    }
}

fn seeds(text: &str) -> Option<std::ops::Range<u64>> {
    match text.split_once("..") {
        Some((first, end)) => Some(first.parse().ok()?..end.parse().ok()?),
        None => text.parse().ok().map(|it: u64| it..it.saturating_add(1)),
    }
}

/// One of `choices`, each as likely as the others.
fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

//! Small kernels whose indices follow from their parameters, so that the host decides most of their checks.
//!
//! They end soon whatever `m.a` and `m.b` are, but may panic. Each check has a line of its own.

use fastrand::Rng;

use crate::{Case, Kind, pick};

/// `@` and `#` are earlier values. `n` is below 13, and `k` is from 1 to 5.
const VALUES: [&str; 26] = [
    "@ + #",
    "@ + #",
    "@ + 3",
    "@ - #",
    "@ - 1",
    "@ * n + #",
    "@ * 4 + k",
    "@ / k",
    "@ / k * k",
    "@ % (# | 1)",
    "@ >> (k - 1)",
    "@ & !3",
    "@ & #",
    "@ | #",
    "@ ^ #",
    "!@ + #",
    "@.min(#)",
    "@.max(#)",
    "@.saturating_sub(#)",
    "@.abs_diff(#)",
    "if @ < # { @ } else { # / 2 }",
    "(@ as u8 + # as u8) as usize",
    "(@ as u32 - # as u32) as usize",
    "(@ as i8 as isize + 100) as usize",
    "(@ as i32 - # as i32).max(0) as usize",
    "((@ as isize - 9) >> 1) as usize",
];

const GUARDS: [&str; 10] = [
    "if @ < # {",
    "if @ <= # {",
    "if @ > 0 {",
    "if @ != # {",
    "if @ == # {",
    "if @ + 2 < # && @ >= 1 {",
    "if @ - 1 < # {",
    "if (@ as i32) < # as i32 {",
    "if @ as u32 >= # as u32 {",
    "if @ >= # || @ % 3 == 0 {",
];

/// Each gives the value `$`.
const LOOPS: [&str; 14] = [
    "for $ in 0..n {",
    "for $ in 0..=n {",
    "for $ in @..@ + n {",
    "for $ in (@..@ + n).rev() {",
    "for $ in (@..@ + n).step_by(k) {",
    "for $ in (t..a % 300).step_by(grid::threads()) {",
    "for $ in @ % 16..# % 32 {",
    "for $ in -(k as i32)..n as i32 { let $ = (@ as i32 + $) as usize;",
    "let mut next = @; while next != @ + n { let $ = next; next += 1;",
    "let mut next = @ as u8; while next != # as u8 { let $ = next as usize; next += 1;",
    "let mut next = n; while next >= k { let $ = next; next -= k;",
    "let mut next = @; for _ in 0..n { let $ = next; next += #;",
    "let mut next = @; for _ in 0..n { let $ = next; next = if next < # { next + 2 } else { 0 };",
    "let mut next = 64; while next > n { let $ = next; next /= 2;",
];

pub(crate) fn case(seed: u64) -> Case {
    let mut rng = crate::rng(seed);
    let mut names: Vec<_> = ["a", "b", "n", "len", "t"].map(String::from).into();
    let mut body =
        "    let (a, b, t, len) = (m.a, m.b, thread::global_rank(), m.source.len());\n    \
        let (n, k, mut sum) = (a % 13, b % 5 + 1, 1_u64);\n"
            .to_owned();
    let (mut depth, mut loops) = (0, 0);
    let lines = rng.usize(3..8);
    for line in 1..=lines {
        let form = match rng.u8(..8) {
            _ if line == lines => "sum = sum * 3 + m.words[@] as u64 + @ as u64;".to_owned(),
            0 => "sum = sum * 3 + m.words[@] as u64 + @ as u64;".to_owned(),
            1 | 2 => pick(&mut rng, &GUARDS).to_owned(),
            3 | 4 if loops < 2 => {
                loops += 1;
                pick(&mut rng, &LOOPS).to_owned()
            }
            _ => format!("let $ = {};", pick(&mut rng, &VALUES)),
        };
        depth += form.matches('{').count() - form.matches('}').count();
        let text = filled(&form, &names, &mut rng).replace('$', &format!("v{line}"));
        body += &format!("    {text}\n");
        names.extend(form.contains('$').then(|| format!("v{line}")));
    }
    Case {
        name: format!("guards:{seed}"),
        body: format!("{body}    {}\n    o.longs[0] = sum;\n", "}".repeat(depth)),
        kind: Kind::Guarded,
    }
}

/// `@` is mostly the last value, so that all go into the index.
fn filled(form: &str, names: &[String], rng: &mut Rng) -> String {
    let first = match rng.u8(..4) {
        0 => pick(rng, names),
        _ => names[names.len() - 1].clone(),
    };
    form.replace('@', &first).replace('#', &pick(rng, names))
}

//! Questions about PTX, and what `ptxas` makes of it.

use std::path::Path;
use std::process::Command;

/// The name of each instruction, such as `ld.volatile.shared.v4.b32`, in order.
pub fn instructions(ptx: &str) -> impl Iterator<Item = &str> {
    let statements = ptx
        .lines()
        .filter(|line| line.contains(';') && !line.trim_start().starts_with(['.', '/']));
    statements
        .flat_map(|line| line.split(';'))
        .filter_map(|statement| {
            statement
                .split_whitespace()
                .find(|word| !word.starts_with(['@', '{', '}']))
        })
}

/// How many instructions have a name that starts with `prefix`.
pub fn count(ptx: &str, prefix: &str) -> usize {
    instructions(ptx)
        .filter(|name| name.starts_with(prefix))
        .count()
}

/// The bytes that each access of a cell moves, in order. `access` is one such as `ld.shared`.
pub fn cell_widths(ptx: &str, access: &str) -> Vec<usize> {
    let (operation, space) = access.split_once('.').expect("an access has a space");
    let names = [
        format!("relaxed.cta.{space}"),
        format!("relaxed.gpu.{space}"),
        format!("volatile.{space}.v4"),
    ];
    let is_cell = |name: &&str| {
        names
            .iter()
            .any(|it| name.starts_with(&format!("{operation}.{it}")))
    };
    instructions(ptx).filter(is_cell).map(width).collect()
}

/// The bytes that each instruction moves whose name starts with `prefix`, in order.
pub fn widths(ptx: &str, prefix: &str) -> Vec<usize> {
    instructions(ptx)
        .filter(|name| name.starts_with(prefix))
        .map(width)
        .collect()
}

fn width(name: &str) -> usize {
    let lanes = [2, 4, 8]
        .into_iter()
        .find(|lanes| name.contains(&format!(".v{lanes}.")))
        .unwrap_or(1);
    let bits: usize = name
        .rsplit('.')
        .next()
        .and_then(|ty| ty[1..].parse().ok())
        .expect("an access has a type");
    lanes * bits / 8
}

/// The alignment with which the variable or parameter whose name ends in `name` is declared.
pub fn declared_align(ptx: &str, name: &str) -> Option<usize> {
    let line = ptx
        .lines()
        .find(|line| line.contains(".align") && line.contains(&format!("{name}[")))?;
    line.split_whitespace()
        .skip_while(|word| *word != ".align")
        .nth(1)?
        .parse()
        .ok()
}

/// Whether any path leads from a barrier to a panic, as a check that has not folded away would.
pub fn can_trap_after_a_barrier(ptx: &str) -> bool {
    let lines: Vec<_> = ptx.lines().map(str::trim).collect();
    let mut reached = vec![false; lines.len()];
    let mut pending: Vec<_> = (0..lines.len())
        .filter(|&at| lines[at].starts_with("barrier"))
        .collect();
    assert!(!pending.is_empty(), "the kernel has a barrier");
    while let Some(at) = pending.pop() {
        if std::mem::replace(&mut reached[at], true) {
            continue;
        }
        let line = lines[at];
        if line.starts_with("call") && line.contains("_report") {
            return true;
        }
        if let Some((_, label)) = line.split_once("$L__").filter(|_| line.contains("bra")) {
            let label = format!("$L__{}", label.replace(';', ":"));
            pending.extend(lines.iter().position(|line| *line == label));
        }
        if !line.starts_with("bra") && !line.starts_with("ret") {
            pending.push(at + 1);
        }
    }
    false
}

/// The offset of each parameter, in order, as `ptxas` places them for `arch`, such as `sm_90`.
///
/// # Panics
///
/// If `ptxas` or `cuobjdump` is missing, or refuses the module.
pub fn parameter_offsets(ptx: &str, arch: &str) -> Vec<usize> {
    let listing = dump(ptx, arch, "-elf");
    let mut offsets: Vec<_> = listing
        .lines()
        .filter(|line| line.contains("Ordinal"))
        .filter_map(|line| line.split_once("Offset  : 0x")?.1.split_whitespace().next())
        .map(|digits| usize::from_str_radix(digits, 16).expect("an offset is a number"))
        .collect();
    offsets.sort_unstable();
    offsets
}

/// The machine code that `ptxas` makes for `arch`, as text.
///
/// # Panics
///
/// If `ptxas` or `cuobjdump` is missing, or refuses the module.
pub fn sass(ptx: &str, arch: &str) -> String {
    dump(ptx, arch, "-sass")
}

fn dump(ptx: &str, arch: &str, part: &str) -> String {
    let cubin = tempfile::NamedTempFile::new().expect("a temporary file");
    ptxas(ptx, &format!("-arch={arch}"), cubin.path());
    let output = Command::new("cuobjdump")
        .arg(part)
        .arg(cubin.path())
        .output();
    let output = output.expect("cuobjdump is on PATH; scripts/test installs it");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Assembles a module into the file `cubin`, and returns all that `ptxas` printed.
#[track_caller]
fn ptxas(ptx: &str, arch_flag: &str, cubin: &Path) -> String {
    let source = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&source, ptx).expect("a temporary file takes the PTX");
    let output = Command::new("ptxas")
        .args([arch_flag, "-v", "-o"])
        .args([cubin, source.path()])
        .output();
    let output = output.expect("ptxas is on PATH; scripts/test installs it");
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{report}");
    report
}

/// A kernel's needs, as `ptxas` reports them.
#[derive(Debug)]
pub struct Assembled {
    /// Registers of a thread.
    pub registers: usize,
    /// Bytes of a thread's stack frame, spills included.
    pub stack_bytes: usize,
    /// Bytes of static shared memory.
    pub shared_bytes: usize,
    /// All that it printed.
    pub report: String,
}

/// Assembles a module for the H100, or for its own target if that is newer.
///
/// # Panics
///
/// If `ptxas` is missing or refuses the module.
#[track_caller]
pub fn assemble(ptx: &str) -> Assembled {
    let target = ptx.lines().find_map(|line| line.strip_prefix(".target "));
    let newer = target.filter(|it| it.len() > "sm_90".len());
    let report = ptxas(
        ptx,
        &format!("-arch={}", newer.unwrap_or("sm_90")),
        Path::new("/dev/null"),
    );
    let before = |unit: &str| {
        report
            .split_once(unit)?
            .0
            .split_whitespace()
            .next_back()?
            .parse()
            .ok()
    };
    Assembled {
        registers: before(" registers,").expect("ptxas reports the registers"),
        stack_bytes: before(" bytes stack frame").expect("ptxas reports the stack"),
        shared_bytes: before(" bytes smem").unwrap_or(0),
        report,
    }
}

/// Asserts that a kernel keeps its tiles in registers, and that `ptxas` runs its products as they are written.
///
/// # Panics
///
/// If not, or as [`assemble`] does.
#[track_caller]
pub fn assert_products_overlap(ptx: &str) {
    let assembled = assemble(ptx);
    assert!(!ptx.contains(".local"));
    assert_eq!(assembled.stack_bytes, 0, "{}", assembled.report);
    // The assembler gives a code to each `wgmma` that it serialises and each `setmaxnreg` that it ignores.
    assert!(!assembled.report.contains("(C75"), "{}", assembled.report);
}

//! Panics that cost no registers and no stack.
//!
//! Before optimisation each call of one of `core`'s panicking functions becomes a marker with the
//! message's fixed text, so the formatting code and its arguments disappear. Afterwards the markers
//! that are left get numbers, and call one function that puts the number in the mailbox and traps.
//!
//! Each site has its own call. If several jumped to one block, `ptxas` would take that for where their
//! threads meet again: a warp would stay diverged after any branch with a check in it, which sends its
//! shuffles down a slow path and can serialise `wgmma`.

use super::place::{Place, Places};
use crate::failure::{Result, fail};
use crate::llvm::{Machine, Memory, Module, Op, Value};
use crate::package::watched_variable;

/// `fn(site: u32) -> !`, defined in `cuda-device`.
pub(super) const REPORT: &str = "cuda_device.report";
const MARKER: &str = "cuda_device.panic";

#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum Panics {
    /// The file, the line and the fixed text.
    Brief,
    /// `core` formats the message on the GPU, and calls the panic handler of `cuda-device`.
    Full,
}

pub(super) struct Site {
    pub(super) place: Place,
    pub(super) message: String,
}

impl Panics {
    pub(super) fn from_env() -> Result<Self> {
        match watched_variable("CUDA_DEVICE_PANIC").as_deref() {
            None | Some("brief") => Ok(Self::Brief),
            Some("full") => Ok(Self::Full),
            Some(other) => fail!("CUDA_DEVICE_PANIC must be `brief` or `full`, found `{other}`"),
        }
    }

    pub(super) fn lower(self, module: &mut Module<'_>) -> Result<()> {
        if self == Self::Full {
            return Ok(());
        }
        // `nomerge` keeps each marker's own line and message. The linker drops an unused declaration.
        let declaration = format!(
            "declare void @{MARKER}(ptr) cold nomerge noreturn nounwind memory(inaccessiblemem: write)\n\
             @{MARKER}.use = global ptr @{MARKER}"
        );
        module.link(declaration.as_bytes())?;
        let marker = module.function(MARKER).expect("the marker has a use");
        let mut panics = Vec::new();
        for function in module
            .functions()
            .into_iter()
            .filter(|it| it.has_attribute("noreturn"))
        {
            let name = function.source_name();
            if name.trim_start_matches('<').starts_with("core::") {
                let calls = function.calls().into_iter();
                panics.extend(calls.map(|call| (message(&name, &call.operands()), call)));
            }
        }
        // The order of the texts enters each kernel's hash, so it must not follow from the other kernels.
        panics.sort_by(|(first, _), (second, _)| first.cmp(second));
        for (message, call) in panics {
            // SAFETY: the callee never returns, so the call has no result. It is listed once, and the
            // marker takes one pointer.
            unsafe { call.replace_call(marker, &[module.add_text(&message)]) };
        }
        Ok(())
    }
}

/// What a call of a panicking function says, with `{}` for each run-time value.
fn message(function: &str, arguments: &[Value<'_>]) -> String {
    let path = function.split("::<").next().unwrap_or(function);
    let name = path.rsplit("::").next().unwrap_or(path);
    let known = match (path, name) {
        (_, "panic_bounds_check") => {
            Some("index out of bounds: the len is {} but the index is {}".into())
        }
        (_, "slice_index_fail") => {
            Some("range out of bounds: {}..{} in a slice of length {}".into())
        }
        (_, "assert_failed") => comparison(arguments),
        (_, "panic_display") => Some("{}".into()),
        (_, "panic_const_div_by_zero") => Some("attempt to divide by zero".into()),
        (_, "panic_const_div_overflow") => Some("attempt to divide with overflow".into()),
        (_, "panic_const_rem_overflow") => {
            Some("attempt to calculate the remainder with overflow".into())
        }
        (_, "panic_const_rem_by_zero") => {
            Some("attempt to calculate the remainder with a divisor of zero".into())
        }
        ("core::option::unwrap_failed", _) => {
            Some("called `Option::unwrap()` on a `None` value".into())
        }
        ("core::result::unwrap_failed", _) => text(arguments, 0).map(|text| text + ": {}"),
        (_, "panic" | "panic_nounwind" | "expect_failed") => text(arguments, 0),
        (_, "panic_fmt") => formatted(arguments),
        _ => None,
    };
    known.unwrap_or_else(|| format!("{}: {{}}", name.replace('_', " ")))
}

/// A constant text from its address and its length, which lies above `shift` other bits and may be
/// cast to a pointer.
fn text(arguments: &[Value<'_>], shift: u8) -> Option<String> {
    let len = match arguments.get(1)?.operands()[..] {
        [number] if arguments[1].is_expression() => number,
        _ => arguments[1],
    };
    let len = len.integer()? as usize >> shift;
    String::from_utf8(Memory::behind(arguments[0])?.bytes().get(..len)?.to_vec()).ok()
}

/// A `fmt::Arguments` is a plain text with twice its length plus one, or a template with its values.
fn formatted(arguments: &[Value<'_>]) -> Option<String> {
    text(arguments, 1).or_else(|| template(Memory::behind(*arguments.first()?)?.bytes()))
}

/// `assert_eq!` and `assert_ne!` pass which they are, both sides, and any message of the user's.
fn comparison(arguments: &[Value<'_>]) -> Option<String> {
    let operator = ["==", "!="].get(arguments.first()?.integer()? as usize)?;
    let own = formatted(arguments.get(3..)?).map_or_else(String::new, |own| format!(": {own}"));
    Some(format!(
        "assertion `left {operator} right` failed{own}\n  left: {{}}\n right: {{}}"
    ))
}

/// Decodes the template of a `fmt::Arguments`: texts after their lengths, and placeholders, up to a zero.
fn template(mut bytes: &[u8]) -> Option<String> {
    let mut message = String::new();
    loop {
        let len = match *bytes.split_off_first()? {
            0 => return Some(message),
            short @ 1..0x80 => usize::from(short),
            0x80 => usize::from(u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?)),
            placeholder => {
                // The low bits announce the flags, a width, a precision and an argument's index.
                let options = [4, 2, 2, 2].into_iter().enumerate();
                bytes.split_off(
                    ..options
                        .filter(|(bit, _)| placeholder >> bit & 1 == 1)
                        .map(|(_, len)| len)
                        .sum(),
                )?;
                message += "{}";
                continue;
            }
        };
        message += str::from_utf8(bytes.split_off(..len)?).ok()?;
    }
}

/// The markers, in an order that does not vary.
pub(super) fn markers<'m>(module: &'m Module<'_>) -> Vec<Value<'m>> {
    let Some(marker) = module.function(MARKER) else {
        return Vec::new();
    };
    module
        .instructions()
        .into_iter()
        .filter(|call| call.callee() == Some(marker))
        .collect()
}

/// Deletes the plain stores that lead straight to a panic. LLVM puts there what it has taken out of a
/// loop, but a trap voids the launch.
pub(super) fn drop_last_stores(module: &Module<'_>) {
    for block in markers(module).into_iter().filter_map(Value::block) {
        let is_simple = |it: &Value<'_>| {
            !it.is_call() && !it.is_atomic() && !it.is_volatile() && it.op() != Op::Load
        };
        let last = block
            .instructions()
            .into_iter()
            .rev()
            .skip(2)
            .take_while(is_simple);
        for store in last.filter(|it| it.op() == Op::Store) {
            // SAFETY: a store has no result. A block has one marker, and lists each instruction once.
            unsafe { store.erase() };
        }
    }
}

/// The markers that optimisation has left.
pub(super) fn locate(module: &Module<'_>, places: &Places) -> Vec<Site> {
    let site = |call: Value<'_>| {
        let text = Memory::behind(call.operands()[0]);
        let message = text.map_or("{}".into(), |text| {
            String::from_utf8_lossy(text.bytes()).into_owned()
        });
        Site {
            place: places.of(call),
            message,
        }
    };
    markers(module).into_iter().map(site).collect()
}

/// Replaces the markers by reports of their positions in [`locate`]'s list, counted from one.
pub(super) fn number(module: &Module<'_>) {
    for (call, site) in markers(module).into_iter().zip(1..) {
        let report = module
            .function(REPORT)
            .expect("a crate with kernels links cuda-device");
        // SAFETY: `REPORT` takes one `u32`. The call is listed once, and has no result.
        unsafe { call.replace_call(report, &[module.word(site)]) };
    }
}

/// Inlines each report. At a call, `ptxas` allows a thread only the registers that it started with, so one
/// that has claimed more would spill them throughout.
pub(super) fn report_in_place(module: &mut Module<'_>, machine: &Machine) -> Result<()> {
    if let Some(report) = module.function(REPORT) {
        report
            .calls()
            .into_iter()
            .for_each(|it| it.add_attribute("alwaysinline"));
    }
    module.run("always-inline", Some(machine))
}

//! Chooses between a kernel's general build and its shortcut.

use std::cell::{Cell, RefCell};
use std::{ptr, slice};

use cuda_device_abi::{Input, Module, Shortcut};
use smallvec::SmallVec;

use super::Plan;

type Inputs = SmallVec<[i64; 16]>;

/// Whether a shortcut has admitted these inputs.
struct Verdict {
    shortcut: &'static Shortcut,
    inputs: Inputs,
    admits: bool,
}

/// So many kernels can take turns in a loop before their premises are worked out again.
const MOST_VERDICTS: usize = 32;

thread_local! {
    /// The last for each shortcut, the oldest first.
    static VERDICTS: RefCell<Vec<Verdict>> = const { RefCell::new(Vec::new()) };
    static TAKEN: Cell<Option<&'static Module>> = const { Cell::new(None) };
}

/// The fastest build of the plan's kernel that is right for this launch.
///
/// # Safety
///
/// The arguments are of the types of the kernel's parameters, which agree with the module's.
#[inline]
pub(super) unsafe fn choose(plan: &Plan<'_>) -> Option<&'static Module> {
    let Some(shortcut) = plan.module?.shortcut else {
        return plan.module;
    };
    // SAFETY: the caller's promise.
    let inputs = unsafe { inputs(shortcut, plan) };
    let taken = admits(shortcut, &inputs).then_some(&shortcut.module);
    TAKEN.set(taken);
    taken.or(plan.module)
}

/// # Safety
///
/// As [`choose`], and the shortcut is that of the plan's module.
unsafe fn inputs(shortcut: &'static Shortcut, plan: &Plan<'_>) -> Inputs {
    let slots = SmallVec::<[_; 32]>::from_iter(plan.slots());
    let read = |input: &Input| match *input {
        Input::Grid(axis) => plan.blocks[usize::from(axis)].into(),
        Input::Block(axis) => plan.block[usize::from(axis)].into(),
        Input::Argument {
            slot,
            offset,
            bytes,
        } => {
            let (slot, [offset, len]) = (
                slots[usize::from(slot)],
                [offset, bytes.into()].map(usize::from),
            );
            assert!(offset + len <= slot.len());
            // SAFETY: the plan's arguments borrow the slot, and the bytes lie in it. They are initialised,
            // since the link step names only lengths, sides and the bytes that `Parameter::filled` has.
            let bytes = unsafe { slice::from_raw_parts(slot.cast::<u8>().add(offset), len) };
            let mut word = [0; 8];
            word[8 - len..].copy_from_slice(bytes);
            i64::from_le_bytes(word) >> (64 - 8 * len)
        }
    };
    shortcut.inputs.iter().map(read).collect()
}

fn admits(shortcut: &'static Shortcut, inputs: &Inputs) -> bool {
    let remembered = VERDICTS.try_with(|verdicts| {
        let mut verdicts = verdicts.borrow_mut();
        match verdicts
            .iter()
            .position(|it| ptr::eq(it.shortcut, shortcut))
        {
            Some(at) if verdicts[at].inputs == *inputs => return verdicts[at].admits,
            Some(at) => drop(verdicts.remove(at)),
            None if verdicts.len() == MOST_VERDICTS => drop(verdicts.remove(0)),
            None => {}
        }
        let admits = shortcut.admits(inputs);
        verdicts.push(Verdict {
            shortcut,
            inputs: inputs.clone(),
            admits,
        });
        admits
    });
    remembered.unwrap_or_else(|_| shortcut.admits(inputs))
}

/// The build that this thread's last launch of a kernel with a shortcut has chosen, if that is the shortcut.
/// It answers once for each launch. On the simulator it gives what a GPU would have run.
pub fn taken_shortcut() -> Option<&'static Module> {
    TAKEN.take()
}

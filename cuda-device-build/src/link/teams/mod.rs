//! Proves that a whole warp or warpgroup, a *team*, runs each operation of `cuda_device::tile` together.
//!
//! The library puts a marker before each. docs/safety.md has the argument.

mod spread;

use std::collections::{BTreeSet, HashSet};

use super::entry;
use super::flow::{Flow, reach};
use super::place::Places;
use super::record::Kernel;
use crate::failure::{Result, fail};
use crate::llvm::{Module, Value};
use spread::Spread;

/// `fn(threads: u32, operand: u64)`: a team of so many threads is here, and all have this operand.
const TOGETHER: &str = "cuda_device.together";
/// `fn(threads: u32, value: u32) -> u32`: gives the value, which is the same in a team of so many.
const AGREED: &str = "cuda_device.agreed";
/// `fn()`: the warpgroups share out their registers here.
const ROLES: &str = "cuda_device.roles";

fn calls<'m>(module: &'m Module<'_>, name: &str) -> Vec<Value<'m>> {
    module.function(name).map(Value::calls).unwrap_or_default()
}

fn markers<'m>(module: &'m Module<'_>) -> Vec<Value<'m>> {
    [TOGETHER, AGREED, ROLES]
        .map(|name| calls(module, name))
        .concat()
}

/// Keeps each marker beside its instruction, and has every function that leads to one inlined.
pub(super) fn expose(module: &Module<'_>) {
    let mut wanted = HashSet::new();
    for marker in markers(module) {
        // Two in the arms of a branch would otherwise become one before it.
        marker.add_attribute("nomerge");
        marker.add_attribute("convergent");
        wanted.extend(marker.callee());
    }
    let entry = entry::function(module);
    let mut pending = Vec::from_iter(wanted.iter().copied());
    while let Some(callee) = pending.pop() {
        for caller in callee.calls().into_iter().map(Value::function) {
            if caller != entry && !caller.has_attribute("noinline") && wanted.insert(caller) {
                caller.add_attribute("alwaysinline");
                pending.push(caller);
            }
        }
    }
}

/// Refuses a kernel in which a team may come apart at a marker, and removes the markers.
pub(super) fn check(module: &mut Module<'_>, kernel: &Kernel, places: &Places) -> Result<()> {
    if markers(module).is_empty() {
        return Ok(());
    }
    let entry = entry::function(module);
    if let Some(apart) = markers(module).iter().find(|it| it.function() != entry) {
        fail!(
            "the tile operation at {} is in a function that cannot be inlined, so nothing shows that a \
             whole warp calls it; remove `#[inline(never)]`, the recursion or the call through a pointer",
            places.of(*apart)
        );
    }
    let flow = Flow::of(entry);
    let together = calls(module, TOGETHER);
    for threads in BTreeSet::from_iter(together.iter().map(|&it| team_of(it))) {
        let mut own = entry.instructions();
        own.retain(|it| it.callee() == module.function(TOGETHER) && team_of(*it) == threads);
        check_team(&own, threads, &flow, kernel, places)?;
    }
    check_roles(&calls(module, ROLES), kernel, places)?;
    for agreed in calls(module, AGREED) {
        agreed.replace_uses(agreed.operands()[1]);
    }
    for marker in markers(module) {
        // SAFETY: no result has a use any more, and each call is listed once.
        unsafe { marker.erase() };
    }
    module.run("function(dce)", None)
}

fn team_of(marker: Value<'_>) -> u64 {
    (marker.operands()[0].integer()).expect("markers never merge, so each keeps its constant")
}

/// `markers` are those of the team of `threads`, and there is at least one.
fn check_team<'m>(
    markers: &[Value<'m>],
    threads: u64,
    flow: &Flow<'m>,
    kernel: &Kernel,
    places: &Places,
) -> Result<()> {
    let team = if threads == 32 { "warp" } else { "warpgroup" };
    let width = u64::from(kernel.settings.block[0]);
    if width == 0 || !width.is_multiple_of(threads) {
        fail!(
            "the tile operation at {} needs a whole {team}; set `#[kernel(block = ..)]` to a shape whose \
             first axis is a multiple of {threads}",
            places.of(markers[0])
        );
    }
    let spread = Spread::of(flow, markers, threads, kernel, places);
    let advice = "the kernel's parameters, the block's index, elements of a `&[T]` and a team's `rank()` \
                  are known to be the same";
    for &marker in markers {
        if let Some(branch) = spread.branch_around(marker) {
            fail!(
                "the tile operation at {} needs the whole {team}, but its threads may part at the branch \
                 at {}; {advice}",
                places.of(marker),
                places.of(branch)
            );
        }
        if spread.bits(marker.operands()[1]) != 0 {
            fail!(
                "the tile operation at {} needs the same shared tiles in the whole {team}, but its threads \
                 may name different ones; {advice}",
                places.of(marker)
            );
        }
    }
    Ok(())
}

/// `setmaxnreg` is defined only from a known count of registers, which a thread has at its start.
fn check_roles(markers: &[Value<'_>], kernel: &Kernel, places: &Places) -> Result<()> {
    for &marker in markers {
        let home = marker.block().expect("a call is an instruction");
        let later = reach(home.successors(), |it| it.successors());
        if markers.len() > 1 || later.contains(&home) {
            fail!(
                "`tile::roles` at {} may run twice, but a kernel shares out its registers once; put the \
                 loop or the branch inside the roles",
                places.of(marker)
            );
        }
        if kernel.settings.min_blocks != 1 {
            fail!(
                "`tile::roles` at {} shares out all of a multiprocessor's registers; set \
                 `#[kernel(min_blocks = 1)]`",
                places.of(marker)
            );
        }
    }
    Ok(())
}

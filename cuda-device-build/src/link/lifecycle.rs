//! Tells the code around a kernel's body, which is `lifecycle` of `cuda-device`, what the body needs.

use std::collections::HashMap;

use cuda_device_abi::Needs;

use super::intrinsics::define;
use super::record::Declaration;
use super::storage::Storage;
use crate::failure::Result;
use crate::llvm::{Builder, Module};

/// Two `u32` in which returned threads and blocks are counted. Most kernels never use them.
const EXITS: &str = "shared_exits";

/// A byte of each thread, which is zero until the thread starts a load.
const LOADER: &str = "cuda_device_loader";

/// Defines `cuda_device.needs`, `cuda_device.exits`, `cuda_device.loader` and `cuda_device.each_barrier`.
pub(super) fn answer(module: &mut Module<'_>, needs: Needs, storage: &mut Storage) -> Result<()> {
    let exits = Declaration {
        name: "(exits)".to_owned(),
        file: "cuda-device".to_owned(),
        line: 0,
        size: 8,
        align: 8,
        element_size: 4,
        arrivals: 0,
    };
    let mut source = declare(EXITS, &exits);
    storage.add(module, EXITS, exits);

    let mut visits = Vec::new();
    for (symbol, array) in storage.barriers() {
        source += &declare(symbol, array);
        visits.extend((0..array.size).step_by(array.element_size).map(|offset| {
            format!(
                "call void %visit(ptr %context, ptr getelementptr (i8, {}, i64 {offset}), i64 {}, i32 {})",
                address(symbol),
                array.element_size,
                array.arrivals
            )
        }));
    }
    let needs = match visits.is_empty() {
        true => needs,
        false => needs.and(Needs::BARRIERS),
    };
    let parameters = "ptr %visit, ptr %context";
    let visits = [&visits.join("\n"), "ret void"];
    source += &define("void", "each_barrier", parameters, &visits);
    source += &define("i32", "needs", "", &[&format!("ret i32 {}", needs.0)]);
    source += &define("ptr", "exits", "", &[&format!("ret {}", address(EXITS))]);
    source += &format!("@{LOADER} = external global i8\n");
    source += &define("ptr", "loader", "", &[&format!("ret ptr @{LOADER}")]);
    module.link(source.as_bytes())?;
    // So the optimiser deletes it once it is inlined, and `localise` finds only true uses.
    let loader = module.function("cuda_device.loader");
    loader.expect("it is defined above").set_exported(false);
    Ok(())
}

/// PTX has no variable of a thread that outlives a call, so each function gets a [`LOADER`] of its own. If there are
/// several, none knows what the others did, and all start as one.
pub(super) fn localise(module: &mut Module<'_>) -> Result<()> {
    let Some(variable) = module.variable(LOADER) else {
        return Ok(());
    };
    let (users, byte) = (variable.users(), module.integer_type(8));
    let is_spread = users.iter().any(|it| it.function() != users[0].function());
    let mut locals = HashMap::new();
    for user in users {
        let local = *locals.entry(user.function()).or_insert_with(|| {
            let builder = Builder::at_start(user.function());
            let local = builder.local(byte);
            builder.store(byte.constant(is_spread.into()), local, 1);
            local
        });
        user.renew_operands(&HashMap::from([(variable, local)]));
    }
    module.run("function(mem2reg),globaldce", None)
}

fn declare(symbol: &str, array: &Declaration) -> String {
    let align = array.align;
    format!("@{symbol} = external addrspace(3) global i8, align {align}\n")
}

fn address(symbol: &str) -> String {
    format!("ptr addrspacecast (ptr addrspace(3) @{symbol} to ptr)")
}

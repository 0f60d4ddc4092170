//! One kernel's way from bitcode to PTX, as a list of passes. docs/architecture.md has a line for each.

use std::rc::Rc;

use cuda_device_abi::{MAILBOX_SYMBOL, Needs, oldest_ptx};

use super::constants::{Constants, Settable};
use super::panics::{self, Site};
use super::place::{Place, Places};
use super::record::Kernel;
use super::speed::shortcut::{self, Premises};
use super::stack::{self, Stack};
use super::storage::{Shared, Storage};
use super::{
    Options, declarations, entry, intrinsics, lifecycle, literals, mend, optimise, prepare, speed,
    teams, verify,
};
use crate::failure::{Result, fail};
use crate::llvm::{Context, Machine, Module, name_work};

#[derive(Default)]
pub(super) struct Built {
    pub(super) ptx: String,
    pub(super) entry: String,
    pub(super) shared: Shared,
    pub(super) panics: Vec<Site>,
    pub(super) has_mailbox: bool,
    pub(super) cooperative: bool,
    pub(super) settables: Vec<Settable>,
    pub(super) prints: bool,
    pub(super) stack: Stack,
    /// Where a local variable is used in a way that keeps it out of registers.
    pub(super) local_use: Option<Place>,
    pub(super) shortcut: Option<Box<(Premises, Built)>>,
}

/// What the passes work on.
struct Work<'a> {
    kernel: &'a Kernel,
    places: &'a Places,
    options: &'a Options,
    module: Module<'a>,
    machine: Rc<Machine>,
    storage: Storage,
    constants: Constants,
    built: Built,
    claims_registers: bool,
    /// What stands before a pass's name in that of a file of IR.
    prefix: &'static str,
}

enum Pass {
    Step(fn(&mut Work<'_>) -> Result<()>),
    /// It changes instructions and cannot fail.
    Edit(fn(&Module<'_>)),
    /// An edit that works round a fault of LLVM or `ptxas`.
    Mend(fn(&Module<'_>)),
    Check(fn(&Module<'_>, &Places) -> Result<()>),
}
use Pass::{Check, Edit, Mend, Step};

const PASSES: &[(&str, Pass)] = &[
    // Lower
    ("statics", Check(verify::statics)),
    ("entry", Step(link_entry)),
    ("functions", Edit(prepare::functions)),
    ("compiler-fences", Edit(prepare::compiler_fences)),
    ("team-markers", Edit(teams::expose)),
    ("simplify", Step(simplify)),
    ("storage", Step(lower_storage)),
    ("declarations", Step(answer_declarations)),
    // Optimise
    ("restarts", Edit(stack::expose_restarts)),
    ("levels", Edit(stack::keep_levels_small)),
    ("fuse", Step(fuse)),
    ("optimise", Step(optimise)),
    ("loader", Step(|it| lifecycle::localise(&mut it.module))),
    (
        "teams",
        Step(|it| teams::check(&mut it.module, it.kernel, it.places)),
    ),
    ("last-stores", Edit(panics::drop_last_stores)),
    ("counters", Edit(speed::counters::expose)),
];

/// The passes that follow, for the general build. A shortcut has its own in the place of the first.
const LATER_PASSES: &[(&str, Pass)] = &[
    ("narrow", Step(narrow)),
    ("cached-loads", Edit(speed::cache::loads)),
    ("batches", Step(batch_loops)),
    ("joined-checks", Step(join_checks)),
    ("maxima", Edit(speed::maxima::split)),
    ("choices", Edit(speed::choices::merge)),
    ("read-only", Step(mark_read_only)),
    ("registers", Step(allow_registers)),
    ("descriptor", Edit(speed::descriptor::load_early)),
    // Verify
    ("proxies", Check(verify::proxies)),
    (
        "architecture",
        Step(|it| declarations::check(&it.module, it.kernel.settings.arch, it.places)),
    ),
    ("symbols", Check(verify::symbols)),
    ("alignments", Check(verify::alignments)),
    ("atomics", Check(verify::atomics)),
    ("initialisers", Step(check_initialisers)),
    // Mend
    (
        "static-cycles",
        Step(|it| mend::static_cycles::mend(&it.module)),
    ),
    ("endless-loops", Mend(mend::loops::keep_endless)),
    ("loop-counts", Mend(mend::loops::keep_rolled)),
    ("loop-flags", Mend(mend::loops::keep_flags_apart)),
    ("address-xor", Mend(mend::address_xor::mend)),
    ("constant-flags", Mend(mend::constant_flags::mend)),
    ("non-addresses", Mend(mend::non_addresses::mend)),
    ("negation", Mend(mend::negation::mend)),
    ("float-signs", Mend(mend::float_signs::mend)),
    ("float-choices", Mend(mend::float_choices::mend)),
    ("short-shifts", Mend(mend::short_shifts::mend)),
    ("truth-floats", Mend(mend::truth_floats::mend)),
    ("unwritten", Mend(mend::unwritten::mend)),
    (NARROW_STORES, Mend(mend::narrow_stores::mend)),
    // Emit
    ("literals", Step(|it| literals::pool(&mut it.module))),
    ("stack", Step(size_stack)),
    ("panics", Step(number_panics)),
    ("export", Step(export)),
];

/// The pass that makes a second build of a copy of the module, after [`PASSES`].
const SHORTCUT: &str = "shortcut";

/// The mend that runs again, on all values, if the PTX shows that it has missed one.
const NARROW_STORES: &str = "narrow-stores";

/// The mend that runs after all passes, and only if the PTX shows a need for it.
const CHOSEN_ADDRESSES: &str = "chosen-addresses";

/// The passes without which safe code gets wrong values.
pub(crate) fn mends() -> impl Iterator<Item = &'static str> {
    LATER_PASSES
        .iter()
        .filter(|(_, pass)| matches!(pass, Mend(_)))
        .map(|(name, _)| *name)
        .chain([CHOSEN_ADDRESSES])
}

pub(super) fn build(
    kernel: &Kernel,
    bitcode: &[u8],
    places: &Places,
    options: &Options,
) -> Result<Built> {
    name_work(format!("kernel `{}`", kernel.name));
    let context = Context::new();
    let mut work = Work {
        kernel,
        places,
        options,
        module: context.parse(bitcode)?,
        machine: machine(kernel, 0)?,
        storage: Storage::default(),
        constants: Constants::default(),
        built: Built::default(),
        claims_registers: false,
        prefix: "",
    };
    work.machine.adopt(&mut work.module);
    run(&mut work, PASSES)?;
    let has_shortcut =
        options.runs(SHORTCUT) && !work.built.cooperative && shortcut::suits(&work.module, kernel);
    let copy = has_shortcut.then(|| Work {
        module: work.module.clone(),
        machine: Rc::clone(&work.machine),
        storage: work.storage.clone(),
        constants: work.constants.clone(),
        built: Built::default(),
        prefix: "shortcut.",
        ..work
    });
    let mut built = finish(work, LATER_PASSES)?;
    if let Some(mut work) = copy
        && let Some(premises) = shortcut::take(&mut work.module, kernel, &work.machine)?
    {
        options.show(kernel, SHORTCUT, &work.module)?;
        built.shortcut = Some(Box::new((premises, finish(work, &LATER_PASSES[1..])?)));
    }
    Ok(built)
}

fn run(work: &mut Work<'_>, passes: &[(&str, Pass)]) -> Result<()> {
    for (name, pass) in passes.iter().filter(|(name, _)| work.options.runs(name)) {
        match pass {
            Step(step) => step(work)?,
            Edit(edit) | Mend(edit) => edit(&work.module),
            Check(check) => check(&work.module, work.places)?,
        }
        work.show(name)?;
    }
    Ok(())
}

impl Work<'_> {
    fn show(&self, pass: &str) -> Result<()> {
        (self.options).show(self.kernel, &format!("{}{pass}", self.prefix), &self.module)
    }
}

/// Runs the last passes, and writes the PTX.
fn finish(mut work: Work<'_>, passes: &[(&str, Pass)]) -> Result<Built> {
    run(&mut work, passes)?;
    let options = work.options;
    let emit = || {
        work.module.verify()?;
        work.machine.emit_ptx(work.module.clone())
    };
    work.built.ptx = emit()?;
    if options.runs(NARROW_STORES) && mend::narrow_stores::check(&work.built.ptx).is_err() {
        mend::narrow_stores::mend_all(&work.module);
        work.built.ptx = emit()?;
    }
    if options.runs(CHOSEN_ADDRESSES) && mend::chosen_addresses::is_needed(&work.built.ptx) {
        mend::chosen_addresses::mend(&work.module);
        work.show(CHOSEN_ADDRESSES)?;
        work.built.ptx = emit()?;
        if mend::chosen_addresses::is_needed(&work.built.ptx) {
            fail!(
                "LLVM chooses between two addresses in a way that `ptxas` gets wrong, which is a bug in \
                 cuda-device-build; pass an index that is chosen through `core::hint::black_box`"
            );
        }
    }
    if options.runs(NARROW_STORES) {
        mend::narrow_stores::check(&work.built.ptx)?;
    }
    Ok(work.built)
}

/// It writes the oldest version of PTX that serves, so that older drivers load the module.
fn machine(kernel: &Kernel, declared: u32) -> Result<Rc<Machine>> {
    let for_arch = oldest_ptx(kernel.settings.arch);
    let for_parameters = if entry::parameter_bytes(kernel)? > 4096 {
        81
    } else {
        80
    };
    Machine::new(
        kernel.settings.arch.name(),
        declared.max(for_arch).max(for_parameters),
    )
    .map(Rc::new)
}

fn link_entry(work: &mut Work<'_>) -> Result<()> {
    let source = intrinsics::source(work.kernel) + &entry::source(work.kernel);
    work.module.link(source.as_bytes())?;
    (work.module).keep_only(|name| [entry::KERNEL, panics::REPORT, MAILBOX_SYMBOL].contains(&name))
}

/// After this the requests for storage have constant arguments, and code for other architectures and
/// block shapes is gone.
fn simplify(work: &mut Work<'_>) -> Result<()> {
    let passes =
        "always-inline,function(sroa,early-cse,simplifycfg<no-speculate-blocks>),globaldce";
    work.module.run(passes, Some(&work.machine))
}

fn lower_storage(work: &mut Work<'_>) -> Result<()> {
    work.storage = Storage::lower(&mut work.module, work.kernel, work.places)?;
    work.constants = Constants::lower(&mut work.module)?;
    Ok(())
}

fn answer_declarations(work: &mut Work<'_>) -> Result<()> {
    let declared = declarations::take(&work.module, work.kernel.settings.arch, work.places)?;
    work.machine = machine(work.kernel, declared.ptx)?;
    work.claims_registers = declared.claims_registers;
    work.built.cooperative = declared.needs.has(Needs::WHOLE_GRID);
    let needs = match work.kernel.settings.early_start {
        true => declared.needs.and(Needs::EARLIER_GRIDS),
        false => declared.needs,
    };
    lifecycle::answer(&mut work.module, needs, &mut work.storage)
}

fn optimise(work: &mut Work<'_>) -> Result<()> {
    work.module.verify()?;
    verify::expose_proxies(&work.module);
    optimise::optimise(&mut work.module, &work.machine)
}

fn fuse(work: &mut Work<'_>) -> Result<()> {
    if work.kernel.settings.fma {
        speed::fuse::products(&work.module, work.places);
    }
    Ok(())
}

/// Folds what a pass of ours has left, and changes no loop's shape.
const TIDY: &str = "function(simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),gvn,instcombine<no-verify-fixpoint>,simplifycfg)";

fn narrow(work: &mut Work<'_>) -> Result<()> {
    work.module.run(
        "function(instsimplify,adce,simplifycfg)",
        Some(&work.machine),
    )?;
    if speed::narrow::kernel(&work.module, work.kernel) {
        work.module.run(
            "function(adce,early-cse,loop-mssa(licm<allowspeculation>))",
            Some(&work.machine),
        )?;
    }
    Ok(())
}

fn batch_loops(work: &mut Work<'_>) -> Result<()> {
    work.module
        .run("function(loop-simplify,lcssa)", Some(&work.machine))?;
    let changed = speed::batch::loops(&work.module, &buffers(work));
    work.module.run(
        if changed {
            TIDY
        } else {
            "function(simplifycfg)"
        },
        Some(&work.machine),
    )
}

/// The kernel's buffers, of which those count as read-only whose loads may move ahead of their checks.
fn buffers<'m>(work: &'m Work<'_>) -> Vec<entry::Buffer<'m>> {
    let mut buffers = entry::buffers(entry::function(&work.module), work.kernel);
    // Such a load goes through the read-only cache, and may move further still.
    for buffer in &mut buffers {
        buffer.is_read_only &= entry::inputs_never_change(work.kernel);
    }
    buffers
}

fn join_checks(work: &mut Work<'_>) -> Result<()> {
    if speed::join::checks(&work.module, &buffers(work)) {
        work.module.run(TIDY, Some(&work.machine))?;
    }
    Ok(())
}

fn mark_read_only(work: &mut Work<'_>) -> Result<()> {
    if entry::inputs_never_change(work.kernel) {
        let entry = entry::function(&work.module);
        speed::cache::read_only(entry, &entry::buffers(entry, work.kernel));
    }
    Ok(())
}

fn allow_registers(work: &mut Work<'_>) -> Result<()> {
    speed::registers::allow_more(&work.module, work.kernel);
    Ok(())
}

fn check_initialisers(work: &mut Work<'_>) -> Result<()> {
    work.constants.check(&work.module)?;
    work.storage.check_initialisers(&work.module, work.places)
}

fn size_stack(work: &mut Work<'_>) -> Result<()> {
    work.built.stack = Stack::of(&work.module, work.places);
    work.built.local_use = stack::local_use(&work.module).map(|it| work.places.of(it));
    Ok(())
}

fn number_panics(work: &mut Work<'_>) -> Result<()> {
    work.built.panics = panics::locate(&work.module, work.places);
    match &work.options.lines_from {
        Some(workspace) => super::line_info::keep(&mut work.module, work.places, workspace)?,
        None => work.module.strip_debug_info(),
    }
    panics::number(&work.module);
    if work.claims_registers {
        panics::report_in_place(&mut work.module, &work.machine)?;
    }
    Ok(())
}

/// Drops what is no longer used, defines the shared memory that is, and names what the host looks up.
fn export(work: &mut Work<'_>) -> Result<()> {
    let Work { module, built, .. } = work;
    module.keep_only(|name| name == entry::KERNEL)?;
    module.run("function(dce),globaldce", Some(&work.machine))?;
    let mailbox = module.variable(MAILBOX_SYMBOL);
    built.has_mailbox = mailbox.inspect(|it| it.set_exported(true)).is_some();
    built.settables = std::mem::take(&mut work.constants).export(module);
    built.shared = std::mem::take(&mut work.storage).define(module)?;
    built.prints = module.function("vprintf").is_some();
    built.entry = entry::name(module, work.kernel);
    Ok(())
}

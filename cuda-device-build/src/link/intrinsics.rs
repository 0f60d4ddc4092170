//! The functions that `cuda-device` declares and Rust cannot define, in LLVM IR: accesses in an address
//! space, and what only the kernel's settings tell.

use cuda_device_abi::{Arch, Kind, MAILBOX_SYMBOL};

use super::record::Kernel;

/// The type of an access of each width. PTX moves a vector in one instruction, but only each of its
/// elements in one piece.
const WIDTHS: [(usize, &str); 5] = [
    (1, "i8"),
    (2, "i16"),
    (4, "i32"),
    (8, "i64"),
    (16, "<4 x i32>"),
];

pub(super) fn source(kernel: &Kernel) -> String {
    [
        accesses(),
        indices(kernel),
        copies(kernel),
        mailbox(),
        is_constant(),
        super::halves::pairs(kernel.settings.arch),
        compare_bytes("memcmp"),
        compare_bytes("bcmp"),
    ]
    .concat()
}

pub(super) fn define(result: &str, name: &str, parameters: &str, body: &[&str]) -> String {
    format!(
        "define {result} @cuda_device.{name}({parameters}) alwaysinline nounwind {{\n{}\n}}\n",
        body.join("\n")
    )
}

/// A cell is a relaxed atomic, and `ptxas` merges neighbours in shared memory. LLVM has no such access of
/// a vector or of a peer's memory, so those are volatile, which PTX treats as relaxed. It calls the value
/// of an unwritten cell undefined, so a load is frozen: it is then some fixed bits, as on the hardware.
fn accesses() -> String {
    const PARAMETERS: &str = "ptr %base, i64 %offset, ptr %value";
    let mut source = String::new();
    for (width, ty) in WIDTHS {
        for (name, space, scope) in [
            ("shared", 3, Some("block")),
            ("global", 1, Some("device")),
            ("peer", 7, None),
        ] {
            let (kind, order) = match scope.filter(|_| width <= 8) {
                Some(scope) => ("atomic", format!(" syncscope(\"{scope}\") monotonic")),
                None => ("volatile", String::new()),
            };
            let pointer = format!("ptr addrspace({space})");
            let address = format!(
                "%start = addrspacecast ptr %base to {pointer}\n\
                 %cell = getelementptr inbounds nuw i8, {pointer} %start, i64 %offset"
            );
            let load = format!(
                "%racy = load {kind} {ty}, {pointer} %cell{order}, align {width}\n%bits = freeze {ty} %racy"
            );
            let deliver = format!("store {ty} %bits, ptr %value, align 1");
            source += &define(
                "void",
                &format!("load.{name}.{width}"),
                PARAMETERS,
                &[&address, &load, &deliver, "ret void"],
            );
            let fetch = format!("%bits = load {ty}, ptr %value, align 1");
            let store = format!("store {kind} {ty} %bits, {pointer} %cell{order}, align {width}");
            source += &define(
                "void",
                &format!("store.{name}.{width}"),
                PARAMETERS,
                &[&address, &fetch, &store, "ret void"],
            );
        }
        // LLVM would take a plain load and a store for a copy, which it may make in narrow pieces, or from
        // a choice between this address and that of a default on the stack.
        let bits = if width >= 8 { "%frozen" } else { "%read" };
        let load = format!(
            "%cell = getelementptr inbounds nuw i8, ptr %base, i64 %offset\n\
             %read = load {ty}, ptr %cell, align {width}\n\
             %frozen = freeze {ty} %read\n\
             store {ty} {bits}, ptr %value, align 1"
        );
        source += &define(
            "void",
            &format!("load.read_only.{width}"),
            PARAMETERS,
            &[&load, "ret void"],
        );
    }
    let address = [
        "%shared = addrspacecast ptr %generic to ptr addrspace(3)",
        "%address = ptrtoint ptr addrspace(3) %shared to i32",
        "ret i32 %address",
    ];
    source += &define("i32", "shared_address", "ptr %generic", &address);
    let address = [
        "%global = addrspacecast ptr %generic to ptr addrspace(1)",
        "%address = ptrtoint ptr addrspace(1) %global to i64",
        "ret i64 %address",
    ];
    source + &define("i64", "global_address", "ptr %generic", &address)
}

/// Each index carries its range, or is a constant, so that bounds checks fold away.
fn indices(kernel: &Kernel) -> String {
    let included = Arch::ALL
        .iter()
        .filter(|&&it| kernel.settings.arch.includes(it));
    let included: u32 = included.map(|&it| 1 << it as u32).sum();
    let mut source = define(
        "i32",
        "architectures",
        "",
        &[&format!("ret i32 {included}")],
    );
    // The host launches such a kernel on one axis only.
    let is_flat = kernel.has(Kind::Disjoint);
    let limits: [(&str, u64, u64); 3] = [
        ("x", 1024, (1 << 31) - 1),
        ("y", 1024, 65_535),
        ("z", 64, 65_535),
    ];
    for ((axis, max_block, max_grid), fixed) in limits.into_iter().zip(kernel.settings.block) {
        let unused = is_flat && axis != "x";
        let block = match u64::from(fixed) {
            0 if unused => 1..=1,
            0 => 1..=max_block,
            fixed => fixed..=fixed,
        };
        let grid = if unused { 1..=1 } else { 1..=max_grid };
        let (thread_idx, block_idx) = (0..=block.end() - 1, 0..=grid.end() - 1);
        for (register, range) in [
            ("tid", thread_idx),
            ("ntid", block),
            ("ctaid", block_idx),
            ("nctaid", grid),
        ] {
            let (low, high) = range.into_inner();
            let read = format!("@llvm.nvvm.read.ptx.sreg.{register}.{axis}()");
            let value = match low == high {
                true => format!("%value = add i32 {low}, 0"),
                false => format!("%value = call range(i32 {low}, {}) i32 {read}", high + 1),
            };
            source += &format!("declare i32 {read}\n");
            source += &define(
                "i32",
                &format!("{register}.{axis}"),
                "",
                &[&value, "ret i32 %value"],
            );
        }
    }
    source
}

/// What asynchronous copies and clusters ask.
fn copies(kernel: &Kernel) -> String {
    let is_global = [
        "%is = call i1 @llvm.nvvm.isspacep.global(ptr %generic)",
        "%word = zext i1 %is to i32",
        "ret i32 %word",
    ];
    let [x, y, z] = kernel.settings.cluster;
    let dim = format!("%dim = extractelement <3 x i32> <i32 {x}, i32 {y}, i32 {z}>, i32 %axis");
    "declare i1 @llvm.nvvm.isspacep.global(ptr)\n".to_owned()
        + &define("i32", "is_global", "ptr %generic", &is_global)
        + &define("i32", "cluster_dim", "i32 %axis", &[&dim, "ret i32 %dim"])
}

fn is_constant() -> String {
    let body = [
        "%is = call i1 @llvm.is.constant.i64(i64 %number)",
        "%word = zext i1 %is to i32",
        "ret i32 %word",
    ];
    define("i32", "is_constant", "i64 %number", &body)
}

fn mailbox() -> String {
    let variables = format!(
        "@{MAILBOX_SYMBOL} = addrspace(1) externally_initialized global ptr null, align 8\n\
         @cuda_device_panicked = internal addrspace(1) global i32 0, align 4\n"
    );
    let read = format!("%mailbox = load volatile ptr, ptr addrspace(1) @{MAILBOX_SYMBOL}");
    let claim = "%earlier = atomicrmw xchg ptr addrspace(1) @cuda_device_panicked, i32 1 monotonic";
    variables
        + &define("ptr", "mailbox", "", &[&read, "ret ptr %mailbox"])
        + &define("i32", "claim_mailbox", "", &[claim, "ret i32 %earlier"])
}

/// `core` compares slices through these.
fn compare_bytes(name: &str) -> String {
    format!(
        "define i32 @{name}(ptr %a, ptr %b, i64 %len) alwaysinline nounwind \"no-builtins\" {{
           start: br label %test
           test:
             %i = phi i64 [0, %start], [%next, %compare]
             %done = icmp eq i64 %i, %len
             br i1 %done, label %equal, label %compare
           compare:
             %at_a = getelementptr i8, ptr %a, i64 %i
             %at_b = getelementptr i8, ptr %b, i64 %i
             %x = load i8, ptr %at_a
             %y = load i8, ptr %at_b
             %next = add i64 %i, 1
             %same = icmp eq i8 %x, %y
             br i1 %same, label %test, label %differ
           differ:
             %less = icmp ult i8 %x, %y
             %order = select i1 %less, i32 -1, i32 1
             ret i32 %order
           equal: ret i32 0
         }}\n"
    )
}

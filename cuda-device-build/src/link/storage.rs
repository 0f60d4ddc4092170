//! Shared memory: one variable for each declared array, and the pool.

use cuda_device_abi::{Kind, MAX_STATIC_BYTES, STORAGE_SECTION};

use super::entry::identifier;
use super::place::Places;
use super::record::{Declaration, Kernel, tag};
use crate::failure::{Result, fail};
use crate::llvm::{Module, Value};

/// `fn(&Tagged) -> *mut u8`, which `shared!` calls.
const SITE: &str = "cuda_device.shared";
/// `fn() -> *mut u8`, which typed parameters call.
const TYPED_POOL: &str = "cuda_device.typed_pool";
/// `fn(align: usize) -> *mut u8`, which each use of the raw pool calls.
const RAW_POOL: &str = "cuda_device.raw_pool";
const POOL_SYMBOL: &str = "shared_pool";

/// What the kernel asks for. The variables are only declared while the optimiser runs, so that it can
/// neither split one nor raise its alignment.
#[derive(Clone, Default)]
pub(super) struct Storage {
    /// Each array's symbol and declaration, in source order.
    arrays: Vec<(String, Declaration)>,
    pool_align: usize,
    raw_pool: bool,
}

/// What the PTX declares.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) arrays: Vec<Declaration>,
    pub(super) static_bytes: usize,
    pub(super) pool_align: usize,
    pub(super) raw_pool: bool,
}

fn calls_of<'m>(module: &'m Module<'_>, name: &str) -> Vec<Value<'m>> {
    module.function(name).map(Value::calls).unwrap_or_default()
}

impl Storage {
    pub(super) fn lower(module: &mut Module<'_>, kernel: &Kernel, places: &Places) -> Result<Self> {
        let arrays = lower_arrays(module)?;

        let raw_uses = calls_of(module, RAW_POOL);
        let typed = kernel
            .parameters
            .iter()
            .filter(|parameter| parameter.kind == Kind::Shared);
        if let (Some(&raw), Some(parameter)) = (raw_uses.first(), typed.clone().next()) {
            fail!(
                "it takes the raw pool at {}, which would overlap its parameter `{}`; use typed parameters or the raw pool, not both",
                places.of(raw),
                parameter.name
            );
        }
        let raw_aligns = raw_uses
            .iter()
            .map(|call| call.operands()[0].integer().expect("ALIGN is a constant") as usize);
        let strongest = raw_aligns
            .chain(typed.map(|parameter| parameter.align))
            .max();
        let pool_align =
            strongest.map_or(0, |align| align.max(kernel.settings.dynamic_align as usize));
        let raw_pool = !raw_uses.is_empty();
        if pool_align != 0 {
            let pool = module.declare_shared(POOL_SYMBOL, 0, pool_align);
            for call in raw_uses.into_iter().chain(calls_of(module, TYPED_POOL)) {
                // SAFETY: both intrinsics return a generic pointer, and each call is listed once.
                unsafe { call.replace_by_address(pool) };
            }
        }
        module.run("globaldce", None)?;
        Ok(Self {
            arrays,
            pool_align,
            raw_pool,
        })
    }

    /// The arrays of barriers, with their symbols.
    pub(super) fn barriers(&self) -> impl Iterator<Item = &(String, Declaration)> {
        self.arrays.iter().filter(|(_, array)| array.arrivals != 0)
    }

    /// Declares an array of the link step's own.
    pub(super) fn add(&mut self, module: &Module<'_>, symbol: &str, array: Declaration) {
        module.declare_shared(symbol, array.size, array.align);
        self.arrays.push((symbol.to_owned(), array));
    }

    /// Refuses a shared address in an initialiser, which PTX cannot express.
    pub(super) fn check_initialisers(&self, module: &Module<'_>, places: &Places) -> Result<()> {
        for variable in module.variables() {
            if let Some(array) = variable.initializer().and_then(|it| self.array_in(it)) {
                fail!(
                    "it reads a `static` or a `const`{} that refers to the shared `{}` of {}:{}, \
                     which has no address until a block runs; choose among arrays with `match`, \
                     or declare `SharedStages`",
                    places.at_use_of(variable),
                    array.name,
                    array.file,
                    array.line
                );
            }
        }
        Ok(())
    }

    /// An array whose address is a part of this constant.
    fn array_in(&self, constant: Value<'_>) -> Option<&Declaration> {
        if constant.is_variable() || constant.is_function() {
            let name = constant.name();
            let found = self.arrays.iter().find(|(symbol, _)| *symbol == name);
            return found.map(|(_, array)| array);
        }
        let mut parts = constant.operands().into_iter();
        parts.find_map(|part| self.array_in(part))
    }

    /// Defines the arrays that the optimised kernel still uses, and checks their sum.
    pub(super) fn define(self, module: &Module<'_>) -> Result<Shared> {
        let (mut arrays, mut static_bytes) = (Vec::new(), 0_usize);
        for (symbol, declaration) in self.arrays {
            let Some(variable) = module.variable(&symbol) else {
                continue;
            };
            assert_eq!(
                variable.alignment(),
                declaration.align,
                "the alignment of {symbol} is untouched"
            );
            variable.define_uninitialised();
            static_bytes =
                static_bytes.next_multiple_of(declaration.align) + declaration.size.max(1);
            arrays.push(declaration);
        }
        if static_bytes > MAX_STATIC_BYTES {
            let list = arrays.iter().map(|it| {
                format!(
                    "\n  `{}` at {}:{}: {} bytes, aligned to {}",
                    it.name, it.file, it.line, it.size, it.align
                )
            });
            fail!(
                "its static shared memory takes {static_bytes} bytes, and the limit is {MAX_STATIC_BYTES}; \
                 take the large arrays as `DynamicSharedArray` parameters instead{}",
                list.collect::<String>()
            );
        }
        static_bytes = static_bytes.next_multiple_of(self.pool_align.max(1));
        Ok(Shared {
            arrays,
            static_bytes,
            pool_align: self.pool_align,
            raw_pool: self.raw_pool,
        })
    }
}

fn lower_arrays(module: &Module<'_>) -> Result<Vec<(String, Declaration)>> {
    // Each array's declaration, its tag if it has one, and the values that stand for its address.
    let mut arrays = Vec::new();
    for variable in module
        .variables()
        .into_iter()
        .filter(|it| it.in_section(STORAGE_SECTION))
    {
        arrays.push((Declaration::read(variable)?, None, vec![variable]));
    }
    for call in calls_of(module, SITE) {
        let record = call.operands()[0];
        let tag = Some(tag(record)?);
        match arrays.iter_mut().find(|(_, known, _)| *known == tag) {
            Some((.., uses)) => uses.push(call),
            None => arrays.push((Declaration::read(record)?, tag, vec![call])),
        }
    }
    arrays.sort_by_key(|(declaration, tag, _)| (declaration.file.clone(), declaration.line, *tag));

    let lower = |(index, (declaration, _, uses)): (usize, (Declaration, _, Vec<Value<'_>>))| {
        let symbol = format!("shared_{index}_{}", identifier(&declaration.name));
        let variable = module.declare_shared(&symbol, declaration.size.max(1), declaration.align);
        for address in uses {
            // SAFETY: a Rust static and the intrinsic's result are generic pointers. Each is listed
            // once, and the declarations have been copied out.
            unsafe { address.replace_by_address(variable) };
        }
        (symbol, declaration)
    };
    Ok(arrays.into_iter().enumerate().map(lower).collect())
}

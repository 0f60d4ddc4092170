//! Constant memory: the statics marked `#[constant]`.

use cuda_device_abi::SETTABLE_SECTION;

use super::entry::identifier;
use crate::failure::{Result, fail};
use crate::llvm::{Module, Value};

/// The link section that the attribute gives a static.
const SECTION: &str = ".cuda_device.constant";

/// The size of the bank that holds a module's `.const` variables (PTX ISA, "Constant State Space").
pub(super) const MAX_BYTES: usize = 64 * 1024;

#[derive(Clone, Default)]
pub(super) struct Constants {
    /// Each table's symbol, and its name in the source.
    tables: Vec<(String, String)>,
    settables: Vec<Settable>,
}

/// An `abi::Settable`.
#[derive(Clone)]
pub(super) struct Settable {
    pub(super) key: String,
    pub(super) symbol: String,
    pub(super) size: usize,
    pub(super) align: usize,
}

/// The key of a `#[constant(settable)]` static.
pub(super) fn settable_key(variable: Value<'_>) -> Option<String> {
    Some(
        variable
            .section()
            .strip_prefix(SETTABLE_SECTION)?
            .to_owned(),
    )
}

impl Constants {
    pub(super) fn lower(module: &mut Module<'_>) -> Result<Self> {
        let (mut tables, mut settables) = (Vec::new(), Vec::<Settable>::new());
        for variable in module.variables() {
            let key = settable_key(variable);
            if variable.in_section(SECTION) || key.is_some() {
                let name = variable.source_name();
                let symbol = format!("constant_{}_{}", tables.len(), identifier(&name));
                let table = variable.copy_to_constant_memory(&symbol);
                if let Some(key) = key {
                    if settables.iter().any(|it| it.key == key) {
                        fail!(
                            "one call of a macro declares the settable `{name}` twice in one module, so the \
                             host cannot tell which it sets; give each a name of its own"
                        );
                    }
                    table.leave_to_the_host();
                    settables.push(Settable {
                        key,
                        symbol: symbol.clone(),
                        size: table.initializer().map_or(0, Value::size),
                        align: table.alignment(),
                    });
                }
                // SAFETY: a Rust static is a generic pointer, and no constant is kept here.
                unsafe { variable.replace_by_address(table) };
                tables.push((symbol, name));
            }
        }
        module.run("globaldce", None)?;
        Ok(Self { tables, settables })
    }

    /// Lets the host find the settable statics that the finished kernel still uses, and lists them.
    pub(super) fn export(mut self, module: &Module<'_>) -> Vec<Settable> {
        self.settables.retain(|it| {
            let variable = module.variable(&it.symbol);
            variable.inspect(|it| it.set_exported(true)).is_some()
        });
        self.settables
    }

    /// Checks the sum of the tables that the optimised kernel still uses.
    pub(super) fn check(&self, module: &Module<'_>) -> Result<()> {
        let (mut bytes, mut list) = (0_usize, String::new());
        for (symbol, name) in &self.tables {
            let Some(table) = module.variable(symbol) else {
                continue;
            };
            let size = table.initializer().map_or(0, |content| content.size());
            bytes = bytes.next_multiple_of(table.alignment()) + size;
            list += &format!("\n  `{name}`: {size} bytes");
        }
        if bytes > MAX_BYTES {
            fail!(
                "its constant memory takes {bytes} bytes, and the limit is {MAX_BYTES}; \
                 take `#[constant]` off the large tables, which puts them in global memory{list}"
            );
        }
        Ok(())
    }
}

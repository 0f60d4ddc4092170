//! What the link step gives. It is kept, so that an edit of host code need not link the same bitcode again.

use std::collections::BTreeMap;
use std::fs;

use crate::failure::{Context as _, Result};
use crate::output::Output;

/// The place of the last outcome in the cache, among the hashes of the kernels.
const PLACE: u64 = 0;

#[derive(Default)]
pub(super) struct Outcome {
    /// By stem, the source of its modules, and its errors.
    pub(super) files: BTreeMap<String, (String, String)>,
    pub(super) warnings: Vec<String>,
}

impl Outcome {
    /// The last outcome, if it came from inputs with this hash.
    pub(super) fn recall(inputs: u64, output: &Output) -> Option<Self> {
        let text = fs::read_to_string(output.cache_path(PLACE, "json")).ok()?;
        let (known, files, warnings): (u64, _, _) = serde_json::from_str(&text).ok()?;
        (known == inputs).then_some(Self { files, warnings })
    }

    /// Makes it the last outcome, and drops from the cache all but the kernels with these hashes.
    pub(super) fn keep(
        &self,
        inputs: u64,
        kernels: impl Iterator<Item = u64>,
        output: &Output,
    ) -> Result<()> {
        let text = serde_json::to_string(&(inputs, &self.files, &self.warnings));
        output.cache(
            PLACE,
            "json",
            &text.about("keeping the link step's result")?,
        )?;
        output.keep_cached(kernels.chain([PLACE]))
    }

    /// Hands it to cargo and the macros.
    pub(super) fn publish(&self, output: &Output) -> Result<()> {
        for warning in &self.warnings {
            println!("cargo::warning={warning}");
        }
        for (stem, (modules, errors)) in &self.files {
            output.write(&format!("{stem}.rs"), &format!("&[\n{modules}]\n"))?;
            if !errors.is_empty() {
                output.write(&format!("{stem}.error"), errors.trim_end())?;
            }
        }
        Ok(())
    }
}

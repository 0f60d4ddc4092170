//! The table of the algorithms, whose six rows for one type share a line.

use std::fmt::{Error, Write};

use serde_json::Value;

use crate::{number, text};

const HEAD: &str = "| Work | 10⁴ | skewed | 10⁶ | skewed | 3 × 10⁸ | skewed | Its time, ms | Our scratch, MiB | CUB's |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
";

/// A row's name is its algorithm, its type, its length and its spread, and the lengths ascend.
pub(crate) fn table(rows: &[&Value]) -> Result<String, Error> {
    let work = |row: &Value| Vec::from_iter(text(&row["work"]).split(' ').take(2)).join(" ");
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| work(row));
    let mut table = HEAD.to_owned();
    for line in rows.chunk_by(|a, b| work(a) == work(b)) {
        write!(table, "| `{}` |", work(line[0]))?;
        for row in line {
            let ratio = &row["contenders"][1]["speed_over"]["CUB"];
            write!(table, " {:.2} |", number(ratio))?;
        }
        let mut all = line.iter().map(|row| &row["contenders"]);
        if let Some(longest) = all.find(|it| it[1]["scratch_bytes"].is_number()) {
            let [theirs, ours] =
                [0, 1].map(|it| number(&longest[it]["scratch_bytes"]) / 1_048_576.0);
            let time = number(&longest[1]["median_seconds"]) * 1e3;
            write!(table, " {time:.2} | {ours:.0} | {theirs:.1} |")?;
        }
        table += "\n";
    }
    Ok(table)
}

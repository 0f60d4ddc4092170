//! Turns the benchmark's JSON into the tables and the chart of `docs/performance.md` and `bench/README.md`.
//!
//! From the repository's root: `cargo run -p bench --example publish -- bench.json [MORE.json...]`
//!
//! Only the suites that the files hold are rewritten. A table follows a line `<!-- SUITE -->`.

mod algorithms;
mod suite;
mod tuned;

use std::collections::BTreeMap;
use std::error::Error;
use std::{env, fs};

use serde_json::Value;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
const LONG_TABLES: &str = "bench/README.md";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let read = |path: &str| fs::read_to_string(path).map_err(|error| format!("{path}: {error}"));
    let mut runs = Vec::new();
    for path in env::args().skip(1) {
        let run = serde_json::from_str::<Value>(&read(&path)?);
        runs.push(run.map_err(|error| format!("{path}: {error}"))?);
    }
    let device = text(&runs.first().ok_or("usage: publish JSON_FILE...")?["device"]);
    let all = |key| runs.iter().flat_map(move |run| list(&run[key]));

    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for row in all("rows") {
        if list(&row["contenders"]).iter().any(|it| it["wrong"] != 0) {
            return Err(format!("the row {} has a wrong result", row["work"]).into());
        }
        let suite = row["suite"].as_str().unwrap_or("tuned");
        suites.entry(suite).or_default().push(row);
    }
    if suites.is_empty() {
        return Err("the files hold no rows of the benchmark".into());
    }

    // Nothing is written until every table has found its place.
    let mut files = BTreeMap::from([(PAGE, read(PAGE)?), (LONG_TABLES, read(LONG_TABLES)?)]);
    for (name, rows) in suites {
        let (short, long) = if name == "tuned" {
            let lines = tuned::lines(&rows).ok_or("a tuned row lacks one of our kernels")?;
            files.insert(CHART, tuned::chart(device, &tuned::largest(&lines))?);
            (None, tuned::table(&lines)?)
        } else {
            let summaries = all("summaries").filter(|it| it["suite"] == name);
            let long = match name {
                "algorithms" => algorithms::table(&rows)?,
                _ => suite::table(&rows)?,
            };
            (Some(suite::summary(summaries)?), long)
        };
        let short = short.map(|table| (PAGE, table));
        for (path, table) in short.into_iter().chain([(LONG_TABLES, long)]) {
            let page = with_table(&files[path], name, &table)
                .ok_or(format!("{path} has no line `<!-- {name} -->`"))?;
            files.insert(path, page);
        }
    }
    for (path, content) in files {
        fs::write(path, content).map_err(|error| format!("{path}: {error}"))?;
    }
    Ok(())
}

fn with_table(page: &str, suite: &str, table: &str) -> Option<String> {
    let marker = format!("<!-- {suite} -->\n");
    let (before, rest) = page.split_once(&marker)?;
    let lines = rest.split_inclusive('\n');
    let after: String = lines.skip_while(|line| line.starts_with('|')).collect();
    Some(format!("{before}{marker}{table}{after}"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A contender's median in microseconds, and its spread.
fn time(contender: &Value) -> String {
    let [median, spread] = ["median_seconds", "spread"].map(|key| number(&contender[key]));
    format!("{:.1} ± {:.1}%", median * 1e6, spread * 100.0)
}

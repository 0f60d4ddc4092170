//! The table and the JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value, json};

use crate::problem::Work;

pub(crate) const HEADER: &str = "work             size     by                  median  spread              rate  our speed over";

/// The samples of one contender.
pub(crate) struct Timing {
    name: String,
    is_peer: bool,
    /// In ascending order.
    seconds: Vec<f64>,
    /// The most wrong elements that a check has counted.
    pub(crate) wrong: u64,
    pub(crate) scratch_bytes: Option<usize>,
}

impl Timing {
    pub(crate) fn new(name: &str, is_peer: bool) -> Self {
        Self {
            name: name.to_owned(),
            is_peer,
            seconds: Vec::new(),
            wrong: 0,
            scratch_bytes: None,
        }
    }

    pub(crate) fn add(&mut self, seconds: f64) {
        self.seconds.push(seconds);
        self.seconds.sort_by(f64::total_cmp);
    }

    fn quartile(&self, which: usize) -> f64 {
        self.seconds[(self.seconds.len() - 1) * which / 4]
    }

    fn median(&self) -> f64 {
        self.quartile(2)
    }

    /// The interquartile range over the median.
    fn spread(&self) -> f64 {
        (self.quartile(3) - self.quartile(1)) / self.median()
    }
}

/// One row.
pub(crate) struct Measurement {
    pub(crate) suite: &'static str,
    pub(crate) name: String,
    pub(crate) size: String,
    pub(crate) work: Option<Work>,
    pub(crate) timings: Vec<Timing>,
}

impl Measurement {
    fn rate(&self, timing: &Timing) -> Option<(f64, &'static str)> {
        let (amount, unit) = match self.work? {
            Work::Bytes(bytes) => (bytes as f64 / 1e9, "GB/s"),
            Work::Operations(count) => (count as f64 / 1e12, "TFLOP/s"),
            Work::Keys(count) => (count as f64 / 1e9, "G keys/s"),
            Work::Launch => (1e-3, "k/s"),
        };
        Some((amount / timing.median(), unit))
    }

    /// Our speed over each peer's. A wrong result has no speed.
    fn ratios(&self, ours: &Timing) -> impl Iterator<Item = (&str, f64)> {
        let counts =
            |peer: &&Timing| peer.is_peer && !ours.is_peer && peer.wrong == 0 && ours.wrong == 0;
        self.timings
            .iter()
            .filter(counts)
            .map(|peer| (&*peer.name, peer.median() / ours.median()))
    }

    pub(crate) fn is_right(&self) -> bool {
        self.timings.iter().all(|timing| timing.wrong == 0)
    }

    pub(crate) fn to_json(&self) -> Value {
        let contenders = self.timings.iter().map(|timing| {
            let (rate, unit) = self.rate(timing).unzip();
            let ratios = self
                .ratios(timing)
                .map(|(peer, ratio)| (peer.to_owned(), ratio.into()));
            json!({
                "name": timing.name,
                "peer": timing.is_peer,
                "median_seconds": timing.median(),
                "spread": timing.spread(),
                "samples": timing.seconds.len(),
                "rate": rate,
                "unit": unit,
                "wrong": timing.wrong,
                "scratch_bytes": timing.scratch_bytes,
                "speed_over": ratios.collect::<Map<_, _>>(),
            })
        });
        json!({ "suite": self.suite, "work": self.name, "size": self.size, "contenders": contenders.collect::<Value>() })
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for timing in &self.timings {
            let title = format!("{:16} {}", self.name, self.size);
            write!(f, "{:25} {:14}", title.trim_end(), timing.name)?;
            write!(
                f,
                " {:8.2} us {:6.1}%",
                timing.median() * 1e6,
                timing.spread() * 100.0
            )?;
            match self.rate(timing) {
                Some((rate, unit)) => write!(f, " {rate:8.1} {unit:8}")?,
                None => write!(f, "{:18}", "")?,
            }
            for (peer, ratio) in self.ratios(timing) {
                write!(f, "  {peer} {ratio:.3}")?;
            }
            if let Some(bytes) = timing.scratch_bytes {
                write!(f, "  {bytes} bytes of scratch")?;
            }
            if timing.wrong != 0 {
                write!(f, "  WRONG in {} elements", timing.wrong)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// One of our variants over all rows of a suite in which every row has the same contenders.
pub(crate) struct Summary<'a> {
    suite: &'a str,
    variant: &'a str,
    /// Each row's name and ratio, the worst first. A wrong result counts as no speed at all.
    ratios: Vec<(&'a str, f64)>,
}

impl<'a> Summary<'a> {
    pub(crate) fn all(rows: &'a [Measurement]) -> Vec<Self> {
        let mut summaries = BTreeMap::<_, Vec<_>>::new();
        for row in rows.iter().filter(|row| row.suite != "tuned") {
            for ours in row.timings.iter().filter(|timing| !timing.is_peer) {
                let ratio = row.ratios(ours).map(|(_, ratio)| ratio).reduce(f64::min);
                let ratios = summaries.entry((row.suite, &*ours.name)).or_default();
                ratios.push((&*row.name, ratio.unwrap_or(0.0)));
                ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
            }
        }
        let summary = |((suite, variant), ratios)| Self {
            suite,
            variant,
            ratios,
        };
        summaries.into_iter().map(summary).collect()
    }

    fn geometric_mean(&self) -> f64 {
        let logarithms = self.ratios.iter().map(|(_, ratio)| ratio.ln());
        (logarithms.sum::<f64>() / self.ratios.len() as f64).exp()
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "suite": self.suite,
            "variant": self.variant,
            "rows": self.ratios.len(),
            "geometric_mean": self.geometric_mean(),
            "worst_row": self.ratios[0].0,
            "worst": self.ratios[0].1,
        })
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            suite,
            variant,
            ratios,
        } = self;
        let (mean, rows, (row, worst)) = (self.geometric_mean(), ratios.len(), ratios[0]);
        write!(
            f,
            "{suite}, {variant}: the geometric mean of {rows} rows is {mean:.3}, "
        )?;
        write!(f, "and the worst is {row} at {worst:.3}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_of_medians_and_only_of_right_results() {
        let timing = |name, is_peer, samples: [f64; 5], wrong| {
            let mut timing = Timing {
                wrong,
                ..Timing::new(name, is_peer)
            };
            samples.into_iter().for_each(|seconds| timing.add(seconds));
            timing
        };
        let timings = vec![
            timing("CUB", true, [90.0, 4.0, 3.0, 1.0, 5.0], 0),
            timing("right", false, [2.0; 5], 0),
            timing("wrong", false, [1.0; 5], 3),
        ];
        let row = Measurement {
            suite: "tuned",
            name: "sum".into(),
            size: "2^4".into(),
            work: Some(Work::Bytes(8_000_000_000)),
            timings,
        };
        let json = &row.to_json()["contenders"];
        assert_eq!([&json[0]["rate"], &json[0]["spread"]], [2.0, 0.5]);
        assert_eq!(json[1]["speed_over"], json!({ "CUB": 2.0 }));
        assert_eq!(json[2]["speed_over"], json!({}));
        assert!(!row.is_right() && row.to_string().ends_with("WRONG in 3 elements\n"));
    }

    #[test]
    fn a_summary_has_the_geometric_mean_and_the_worst_row() {
        let row = |name: &str, seconds, wrong| {
            let (mut peer, mut ours) = (Timing::new("nvcc", true), Timing::new("fma", false));
            peer.add(4.0);
            ours.add(seconds);
            Measurement {
                suite: "plain",
                name: name.into(),
                size: String::new(),
                work: None,
                timings: vec![peer, Timing { wrong, ..ours }],
            }
        };
        let summary = |rows: &[_]| Summary::all(rows)[0].to_string();
        assert_eq!(
            summary(&[row("dot", 0.5, 0), row("fir", 8.0, 0)]),
            "plain, fma: the geometric mean of 2 rows is 2.000, and the worst is fir at 0.500"
        );
        assert!(summary(&[row("dot", 0.5, 1), row("fir", 8.0, 0)]).ends_with("dot at 0.000"));
    }
}

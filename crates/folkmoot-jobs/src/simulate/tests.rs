//! Sharing out trials among workers.

use std::ops::Range;

use folkmoot_files::results::MemorySink;
use folkmoot_files::study::Study;
use folkmoot_files::{Error, Input, Result};

use super::command::run_on;
use super::options::{Method, Options};
use super::results::Results;
use super::workers::{Deliver, Workers, run_trials};
use crate::context::Context;
use crate::monitor::Monitor;

const STUDY: &str = r#"
hypotheses = ["calm", "leak"]
delta = [0.3, 0.2]
network.graph = "ring"

[[agents]]
count = 3
family = "laplace"
location = [0.0, 0.4]
scale = 1.0
"#;

/// Runs the ranges in this process, last first.
struct Backwards {
    /// The number of ranges that are never delivered.
    lost: usize,
}

impl Workers for Backwards {
    fn spread(&self, order: &[u8], ranges: &[Range<u64>], deliver: Deliver) -> Result<()> {
        assert!(ranges.len() > 1);
        for range in ranges.iter().rev().skip(self.lost) {
            deliver(None)?;
            deliver(Some(&run_trials(order, range.clone())?))?;
        }
        Ok(())
    }
}

fn simulate(method: Method, workers: Option<&dyn Workers>) -> Result<Results> {
    let options = Options {
        study: Input::memory("study", Study::parse("study".as_ref(), STUDY)?),
        method: Some(method),
        trials: Some(5000),
        threads: Some(1),
        no_report: true,
        ..Options::default()
    };
    let (sink, _results) = MemorySink::new();
    let context = Context {
        sink: Some(Box::new(sink)),
        ..Monitor::SILENT.into()
    };
    Ok(run_on(&options, context, workers)?.results)
}

#[test]
fn workers_give_the_results_of_one_process() {
    for method in [Method::Plain, Method::Rare] {
        let here = simulate(method, None).unwrap();
        let workers = Backwards { lost: 0 };
        let spread = simulate(method, Some(&workers)).unwrap();
        assert_eq!(spread.runs, here.runs);
    }
}

#[test]
fn a_range_that_never_comes_back_gives_no_result() {
    let workers = Backwards { lost: 1 };
    let outcome = simulate(Method::Plain, Some(&workers));
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

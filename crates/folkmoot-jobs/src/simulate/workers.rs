//! Trials that run elsewhere. Each trial has its own random stream and sums are exact, so how they are shared out
//! cannot change the result.

use std::ops::Range;

use folkmoot::network::Policy;
use folkmoot::simulate::{Plain, Rare};
use folkmoot_files::study::Study;
use serde::{Deserialize, Serialize};

use super::{Method, on_threads};
use crate::study::{NamedPolicy, OpenStudy, StudyRun};
use crate::{Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Takes what [`run_trials`] gave for one range, or `None` while waiting. An error means that no more is wanted.
pub type Deliver<'a> = &'a mut dyn FnMut(Option<&[u8]>) -> Result<()>;

/// Processes or machines that run trials.
pub trait Workers: Sync {
    /// Has [`run_trials`] called with the order and each range, and delivers the results in any order.
    fn spread(&self, order: &[u8], ranges: &[Range<u64>], deliver: Deliver) -> Result<()>;
}

/// A simulation with its policies built, so that a worker needs no files.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub study: String,
    pub policies: Vec<Policy>,
    pub chosen: Vec<usize>,
    pub seed: u64,
    pub method: Method,
    pub threads: usize,
}

pub(super) fn garbled(error: postcard::Error) -> Error {
    Error::system(format!("a message between workers is garbled: {error}"))
}

impl Order {
    pub fn encode(&self) -> Result<Vec<u8>> {
        postcard::to_stdvec(&(VERSION, self)).map_err(garbled)
    }
}

/// Ranges of about a second each, that are multiples of `grain`. There are enough for a small cluster to share.
pub(super) fn ranges(trials: u64, grain: u64, cost: f64) -> Vec<Range<u64>> {
    let size = trials
        .div_ceil(((trials as f64 * cost) as u64).clamp(32, 4096))
        .next_multiple_of(grain);
    (0..trials)
        .step_by(size as usize)
        .map(|start| start..trials.min(start + size))
        .collect()
}

/// A worker's part: the counts of some trials in every run.
pub fn run_trials(order: &[u8], trials: Range<u64>) -> Result<Vec<u8>> {
    let (version, order): (&str, _) = postcard::take_from_bytes(order).map_err(garbled)?;
    if version != VERSION {
        return Err(Error::system(format!(
            "a worker has Folkmoot {VERSION}, and the caller {version}; install one version"
        )));
    }
    let Order {
        study,
        policies,
        chosen,
        seed,
        method,
        threads,
    } = postcard::from_bytes(order).map_err(garbled)?;
    on_threads(threads, || {
        let open = OpenStudy::of(Study::parse("study".as_ref(), &study)?);
        let policies: Vec<_> = policies
            .into_iter()
            .map(|policy| NamedPolicy {
                name: String::new(),
                policy,
            })
            .collect();
        let count = |mut bytes: Vec<u8>, &StudyRun { experiment, .. }: &StudyRun| {
            let trials = trials.clone();
            bytes.extend(
                match method {
                    Method::Plain => postcard::to_stdvec(
                        &Plain::new(experiment, &chosen, seed)
                            .map_err(Error::input)?
                            .run(trials),
                    ),
                    Method::Rare => postcard::to_stdvec(
                        &Rare::new(experiment, &chosen, seed, &|| true)
                            .map_err(Error::input)?
                            .run(trials),
                    ),
                }
                .map_err(garbled)?,
            );
            Ok(bytes)
        };
        open.runs(&policies)?.iter().try_fold(Vec::new(), count)
    })
}

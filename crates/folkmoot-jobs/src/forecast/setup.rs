//! From the options, the table's header and any saved state to what a run starts with.

use std::collections::HashSet;

use folkmoot::forecast::{ForecastError, Forecaster, Method};
use folkmoot_files::names::{Names, quoted};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::Series;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Options;
use super::book::SavedBook;
use crate::resume::{Header, same_names};
use crate::{Error, NetworkUsed, Result};

/// The bytes that all the series' forecasters may take.
const MOST_BYTES: f64 = 4e9;

/// What a state file holds for `forecast`.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub header: Header,
    /// Every expert so far, in order of joining.
    pub experts: Vec<String>,
    pub series: Vec<SavedBook>,
}

/// How many rounds late each outcome comes.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    Rounds(u64),
    Column(usize),
}

pub(super) struct Setup {
    pub outcome: usize,
    pub delay: Delay,
    /// The saved experts and then the new ones, each with its column unless it has left.
    pub experts: Vec<String>,
    pub columns: Vec<Option<usize>>,
    /// What each series starts as: the forecaster, and on a graph the central baseline.
    pub forecasters: Vec<Forecaster>,
    pub network: Option<NetworkUsed>,
    pub header: Header,
    pub notes: Vec<String>,
}

impl Setup {
    /// Opens the table.
    pub fn new(
        options: &Options,
        method: Method,
        saved: Option<(&Saved, &StateFile)>,
    ) -> Result<(Self, Series)> {
        let rounds = options
            .delay
            .as_ref()
            .map_or(Ok(0), |given| given.parse::<u64>());
        let delay_column = options.delay.iter().filter(|_| rounds.is_err());
        let reserved: Vec<&str> = options
            .by
            .iter()
            .chain(delay_column)
            .chain([&options.outcome])
            .map(String::as_str)
            .collect();
        let mut series = Series::open(&options.table, &options.reading, &reserved, None)?;
        series.split_by(&options.by)?;
        let outcome = series.table.require(&options.outcome, "for --outcome")?;
        let column = || {
            series.table.require(
                options.delay.as_deref().unwrap_or_default(),
                "for --delay, which takes a column or a number from 0",
            )
        };
        let delay = rounds
            .map(Delay::Rounds)
            .or_else(|_| column().map(Delay::Column))?;

        let in_table = expert_columns(&series, &options.experts)?;
        let (names, earlier) = (
            series.names(&in_table),
            saved.map_or(&[][..], |(saved, _)| &saved.experts),
        );
        if let Some((saved, file)) = saved.filter(|_| options.network.is_given()) {
            same_names("experts on a graph", &saved.experts, &names, file)?;
        }
        let (known, mut experts, mut columns) = (
            Names::new(earlier.iter().cloned()),
            earlier.to_vec(),
            vec![None; earlier.len()],
        );
        let exact: HashSet<&String> = names.iter().collect();
        for (name, column) in names.iter().zip(in_table) {
            match known.find(name).filter(|&index| {
                columns[index].is_none()
                    && (earlier[index] == *name || !exact.contains(&earlier[index]))
            }) {
                Some(index) => columns[index] = Some(column),
                None => {
                    experts.push(name.clone());
                    columns.push(Some(column));
                }
            }
        }
        let left = quoted(
            earlier
                .iter()
                .zip(&columns)
                .filter(|(_, column)| column.is_none())
                .map(|(name, _)| name),
        );
        let changes = [
            (
                "These experts join",
                quoted(experts[earlier.len()..].iter().filter(|_| saved.is_some())),
            ),
            ("These experts are absent, and sleep", left),
        ];
        let notes = changes
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(what, list)| format!("{what}: {list}."))
            .collect();

        let (forecasters, network) = build(method, &experts, options)?;
        let settings = method.settings();
        let folded = |column: usize| series.table.columns()[column].to_lowercase();
        let flags = [
            ("rule", json!(settings.rule)),
            ("signal", json!(settings.signal)),
            ("loss", json!(settings.loss)),
            ("eta", json!(settings.eta)),
            ("alpha", json!(settings.alpha)),
            ("loss-bound", json!(settings.loss_bound)),
            ("horizon", json!(settings.horizon)),
            ("outcome", json!(folded(outcome))),
            (
                "by",
                json!(
                    series
                        .key_names()
                        .iter()
                        .map(|name| name.to_lowercase())
                        .collect::<Vec<_>>()
                ),
            ),
            (
                "delay",
                match delay {
                    Delay::Rounds(rounds) => json!(rounds),
                    Delay::Column(column) => json!(folded(column)),
                },
            ),
        ];
        let header = Header::new(
            flags,
            forecasters[0].policy().zip(network.as_ref()),
            &options.resuming,
            saved.map(|(saved, _)| &saved.header),
        );
        saved.map_or(Ok(()), |(saved, file)| header.check(&saved.header, file))?;
        Ok((
            Self {
                outcome,
                delay,
                experts,
                columns,
                forecasters,
                network,
                header,
                notes,
            },
            series,
        ))
    }

    /// The names of the columns of `forecasts.csv`.
    pub fn agents(&self) -> Vec<String> {
        if self.network.is_some() {
            self.experts.clone()
        } else {
            vec!["forecast".to_owned()]
        }
    }

    /// Says how much memory this many series would need, if it is too much.
    pub fn check_memory(&self, series: usize) -> std::result::Result<(), String> {
        let experts = self.experts.len() as f64;
        let squares = if self.network.is_some() { 32.0 } else { 0.0 }
            + if self.experts.len() <= folkmoot::limits::CONVEX_EXPERTS {
                8.0
            } else {
                0.0
            };
        match series as f64 * (2000.0 + 1200.0 * experts + squares * experts * experts) {
            bytes if bytes > MOST_BYTES => Err(format!(
                "{series} series would need {:.1} GB, and the limit is 4; split the table",
                bytes / 1e9
            )),
            _ => Ok(()),
        }
    }
}

fn expert_columns(series: &Series, named: &[String]) -> Result<Vec<usize>> {
    let table = &series.table;
    if series.data().is_empty() {
        return Err(
            table.error("there are no columns of forecasts beside the time and the outcome")
        );
    } else if named.is_empty() {
        return Ok(series.data().to_vec());
    }
    let mut available: HashSet<usize> = series.data().iter().copied().collect();
    let column = |name: &String| match table.require(name, "for --experts")? {
        column if available.remove(&column) => Ok(column),
        _ => Err(table.error(format!(
            "--experts names `{name}` twice, or it is the outcome, the time or ignored"
        ))),
    };
    named.iter().map(column).collect()
}

pub(crate) fn build(
    method: Method,
    experts: &[String],
    options: &Options,
) -> Result<(Vec<Forecaster>, Option<NetworkUsed>)> {
    let named = |error: ForecastError| match error {
        ForecastError::Network(error) => Error::input(error.with_names(experts)),
        other => Error::input(other),
    };
    let central = Forecaster::central(method, experts.len()).map_err(named)?;
    if options.network.is_given() {
        Forecaster::check_networked(&method, experts.len()).map_err(named)?;
        let (policy, network) = options
            .network
            .policy(experts, options.reading.format.encoding.as_deref())?;
        Ok((
            vec![
                Forecaster::networked(method, policy).map_err(named)?,
                central,
            ],
            Some(network),
        ))
    } else if options.network.directed {
        Err(Error::input("--directed needs a --graph"))
    } else {
        Ok((vec![central], None))
    }
}

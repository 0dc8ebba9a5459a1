//! From an agent's input to the protocol's rows.

use std::collections::HashSet;
use std::io::Read;

use folkmoot::detect::AgentModel;
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::quoted;
use folkmoot_files::table::{Fed, Feed, TIME_NAMES, date, moment};
use folkmoot_files::{Error, Result, as_flag};

use crate::agent::Options;
use crate::config::{Config, Job};
use crate::deploy::MODEL;
use crate::journal::{is_noted, note};
use crate::protocol::{Micros, Row, micros};

/// The end of the year 9999, in seconds since 1970.
const LAST_SECOND: f64 = 2.534e11;

/// A reading is pointed out if it is further than this from the present, beside a period.
const MOST_SKEW: Micros = 5_000_000;
/// The unused columns that are pointed out, in case they are misspelt.
const MOST_UNUSED: usize = 10;

/// What came.
pub(crate) enum Input {
    Row(Row),
    /// A line that cannot be used, and why.
    Bad(String),
    End,
}

pub(crate) struct Rows {
    feed: Feed,
    period: Option<Micros>,
    /// The names that each value's column may have, the most preferred first.
    wanted: Vec<Vec<String>>,
    /// With the number of hypotheses.
    model: Option<(AgentModel, usize)>,
    log_likelihoods: bool,
    /// Whether rows are meant to carry the present time, and how many have not.
    timely: Option<u64>,
    /// The unused columns that have been pointed out.
    unused: HashSet<String>,
}

impl Rows {
    pub fn new(
        bytes: impl Read + Send + 'static,
        config: &Config,
        options: &Options,
    ) -> Result<Self> {
        let (period, mut model) = (micros(config.period), None);
        let usual = if period.is_some() {
            &TIME_NAMES[..4]
        } else {
            &["round", "step"]
        };
        let keys = options.time.clone().map_or_else(
            || usual.iter().map(|&key| key.into()).collect(),
            |key| vec![key],
        );
        let wanted = match &config.job {
            Job::Detect {
                hypotheses,
                model: true,
                ..
            } => {
                let path = options.folder.join(MODEL);
                let whole = ModelFile::read(&path, None)?.model;
                let own = whole
                    .agents()
                    .iter()
                    .find(|agent| agent.name() == config.name && whole.hypotheses() == hypotheses);
                let unfit = || {
                    Error::in_file(
                        &path,
                        format!(
                            "the model needs an agent `{}`, and the hypotheses of agent.toml in their order",
                            config.name
                        ),
                    )
                };
                let (own, _) = model.insert((own.ok_or_else(unfit)?.clone(), hypotheses.len()));
                own.columns()
                    .iter()
                    .map(|column| vec![column.clone()])
                    .collect()
            }
            Job::Detect { hypotheses, .. } => hypotheses
                .iter()
                .map(|name| vec![format!("{}:{name}", config.name), name.clone()])
                .collect(),
            Job::Forecast { outcome, .. } => {
                let is_free = |name: &String| {
                    !keys
                        .iter()
                        .chain([outcome])
                        .any(|used| used.eq_ignore_ascii_case(name))
                };
                vec![
                    ["forecast".to_owned(), config.name.clone()]
                        .into_iter()
                        .filter(is_free)
                        .collect(),
                    vec![outcome.clone()],
                ]
            }
            Job::Mix { .. } => Vec::new(),
        };
        let log_likelihoods = matches!(config.job, Job::Detect { model: false, .. });
        let feed = Feed::new(bytes, keys, options.decimal, options.encoding.as_deref())?;
        let timely = matches!(config.job, Job::Detect { .. }).then_some(0);
        Ok(Self {
            feed,
            period,
            wanted,
            model,
            log_likelihoods,
            timely,
            unused: HashSet::new(),
        })
    }

    fn columns(&self) -> impl Iterator<Item = Option<usize>> + '_ {
        self.wanted
            .iter()
            .map(|names| names.iter().find_map(|name| self.feed.columns().find(name)))
    }

    /// Waits for the next line. An error means that no later one could be used either.
    pub fn next(&mut self) -> Result<Input> {
        loop {
            let fed = self.feed.advance()?;
            self.feed.notes.drain(..).for_each(|text| note(&text));
            return Ok(match fed {
                Fed::Header => {
                    match self
                        .wanted
                        .iter()
                        .zip(self.columns())
                        .find(|(_, column)| column.is_none())
                    {
                        None => continue,
                        Some((names, _)) => {
                            let (names, found) = (
                                quoted(names).replace(", ", " or "),
                                quoted(self.feed.columns().list()),
                            );
                            return Err(Error::input(format!(
                                "standard input has no column {names}; it has {found}"
                            )));
                        }
                    }
                }
                Fed::Row => self.row().map_or_else(
                    |message| Input::Bad(self.feed.describe(message).worded(as_flag)),
                    Input::Row,
                ),
                Fed::Unreadable(message) => Input::Bad(message.worded(as_flag)),
                Fed::End => Input::End,
            });
        }
    }

    fn row(&mut self) -> std::result::Result<Row, String> {
        let (round, columns) = (self.round()?, self.columns().collect::<Vec<_>>());
        // A key alone says that there is no value, but other fields alone are more likely misspelt.
        if columns.iter().all(Option::is_none) && self.feed.columns().list().len() > 1 {
            return Err(format!("it has none of {}", quoted(self.wanted.concat())));
        }
        if self.log_likelihoods
            && columns.iter().any(Option::is_some)
            && let Some(absent) = columns.iter().position(Option::is_none)
        {
            return Err(format!("it has no {}", quoted(&self.wanted[absent][1..])));
        }
        self.point_out(round, &columns);
        let read = |column: Option<usize>| {
            column.map_or(Ok(f64::NAN), |column| {
                self.feed
                    .number(column, self.log_likelihoods)
                    .map_err(|problem| problem.worded(as_flag))
            })
        };
        let cells: Vec<f64> = columns
            .into_iter()
            .map(read)
            .collect::<std::result::Result<_, _>>()?;
        let Some((model, hypotheses)) = &self.model else {
            return Ok(Row {
                round,
                values: cells,
            });
        };
        let mut values = vec![f64::NAN; *hypotheses];
        if cells.iter().any(|cell| !cell.is_nan()) {
            let mut memory = vec![0.0; model.likelihood().memory_len()];
            model
                .likelihood()
                .evidence(&cells, &mut memory, &mut values);
        }
        Ok(Row { round, values })
    }

    /// Notes what is allowed, but more often a mistake.
    fn point_out(&mut self, round: u64, used: &[Option<usize>]) {
        let (names, key) = (self.feed.columns().list(), self.feed.key_column());
        for (column, name) in names
            .iter()
            .enumerate()
            .filter(|(column, name)| !name.is_empty() && key != Some(*column))
        {
            if self.unused.len() < MOST_UNUSED
                && !used.contains(&Some(column))
                && self.unused.insert(name.clone())
            {
                note(
                    &self
                        .feed
                        .describe(format!("{} is not used", quoted([name])))
                        .worded(as_flag),
                );
            }
        }
        let (Some((period, count)), now) = (
            self.period.zip(self.timely.as_mut()),
            jiff::Timestamp::now(),
        ) else {
            return;
        };
        let ahead = round as Micros * period + period / 2 - now.as_microsecond();
        *count += u64::from(ahead.abs() > period + MOST_SKEW);
        if ahead.abs() > period + MOST_SKEW && is_noted(*count) {
            let (time, side) = (
                quoted(self.feed.key()),
                if ahead > 0 { "ahead of" } else { "behind" },
            );
            let skew = format!(
                "{time} is {} s {side} this host's clock, {now:.0}",
                ahead.abs() / 1_000_000
            );
            note(
                &self
                    .feed
                    .describe(format!("{skew}; a time with no offset is taken as UTC"))
                    .worded(as_flag),
            );
        }
    }

    fn round(&self) -> std::result::Result<u64, String> {
        let (key, value) = self.feed.key().map(|key| (key, moment(key)))?;
        let (round, wanted) = match self.period {
            Some(period) => {
                // With periods this long, a small number is a date such as 20260301, or a spreadsheet's day.
                let first = if period >= 3_600_000_000 && date(key).is_none() {
                    1e8
                } else {
                    0.0
                };
                let seconds = value.filter(|seconds| (first..LAST_SECOND).contains(seconds));
                (
                    seconds.map(|seconds| ((seconds * 1e6).round() as Micros / period) as u64),
                    "a time such as 2026-03-01 or 2026-03-01T12:00Z, or seconds since 1970",
                )
            }
            None => {
                let whole = value.filter(|round| {
                    round.fract() == 0.0 && (0.0..1e15).contains(round) && date(key).is_none()
                });
                (
                    whole.map(|round| round as u64),
                    "a whole number from 0; times need `deploy --period`",
                )
            }
        };
        round.ok_or_else(|| format!("{} is not {wanted}", quoted([key])))
    }
}

//! What every command reports.

use std::path::{Path, PathBuf};

use folkmoot_files::results::ResultFolder;
use folkmoot_files::state::{StagedState, StateFile};
use folkmoot_report::{Figure, Page};
use serde::Serialize;
use serde_json::Value;

use crate::{Result, flags};

/// The contents of `summary.json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary<Results> {
    /// The command's name.
    pub command: &'static str,
    /// Folkmoot's version.
    pub version: &'static str,
    /// The answer, in a sentence or two.
    pub headline: String,
    /// What a user should know about the input or the result.
    pub notes: Vec<String>,
    /// The command's own results, whose keys stand beside these.
    #[serde(flatten)]
    pub results: Results,
    /// The other result files.
    pub files: Vec<String>,
    /// The folder that holds them.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// Values in order, which JSON holds as an object keyed by their names.
#[derive(Debug, Clone, PartialEq)]
pub struct ByName<T>(pub Vec<(String, T)>);

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// One run of a command, from its empty folder to its summary.
pub(crate) struct Run {
    command: &'static str,
    pub folder: ResultFolder,
    pub notes: Vec<String>,
    /// A state to put in place once the results are. If either fails, the run can be made again.
    pub state: Option<StagedState>,
    /// The figures and settings of a report, if there is to be one.
    report: Option<(Vec<Figure>, ByName<String>)>,
}

impl Run {
    pub fn start<'a>(
        command: &'static str,
        out: Option<&Path>,
        files: &[&str],
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let default = Path::new("results").join(command);
        Ok(Self {
            command,
            folder: ResultFolder::open(out.unwrap_or(&default), files, inputs)?,
            notes: Vec::new(),
            state: None,
            report: None,
        })
    }

    /// Fails if the state would be taken for a result, by this run or a later one.
    pub fn keep_clear_of(&self, state: Option<&StateFile>) -> Result<()> {
        state.map_or(Ok(()), |file| self.folder.check_not_a_result(file.path()))
    }

    /// Asks for a report, unless the options have `no_report`. It ends with them, and the defaults in `used`.
    pub fn report(
        &mut self,
        options: &impl Serialize,
        used: Value,
        figures: impl FnOnce() -> Vec<Option<Figure>>,
    ) {
        let Ok(Value::Object(mut settings)) = serde_json::to_value(options) else {
            return;
        };
        if settings["no_report"] == true {
            return;
        }
        settings.extend(
            used.as_object()
                .cloned()
                .unwrap_or_default()
                .into_iter()
                .filter(|(_, value)| !value.is_null()),
        );
        let given = settings.iter().filter_map(|(key, value)| {
            Some((
                key.replace('_', "-"),
                flags::word(value)?.unwrap_or("yes".into()),
            ))
        });
        let program = [
            ("command", self.command),
            ("version", env!("CARGO_PKG_VERSION")),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned()));
        self.report = Some((
            figures().into_iter().flatten().collect(),
            ByName(program.into_iter().chain(given).collect()),
        ));
    }

    pub fn finish<Results: Serialize>(
        self,
        headline: String,
        results: Results,
    ) -> Result<Summary<Results>> {
        let Self {
            command,
            mut folder,
            notes,
            state,
            report,
        } = self;
        if let Some((figures, ByName(settings))) = report {
            let page = Page {
                title: &format!("Folkmoot {command}"),
                answer: &headline,
                notes: &notes,
                figures: &figures,
                settings: &settings,
            };
            folder.add("report.html", &page.html())?;
            figures.iter().try_for_each(|figure| {
                folder.add(&format!("figures/{}.svg", figure.name), &figure.svg)
            })?;
        }
        let (version, files) = (env!("CARGO_PKG_VERSION"), folder.files().to_vec());
        let summary = Summary {
            command,
            version,
            headline,
            notes,
            results,
            files,
            folder: folder.path().to_owned(),
        };
        folder.commit(&summary)?;
        state.map_or(Ok(()), StagedState::commit).map(|()| summary)
    }
}

/// A share as a percentage, for a person.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A number to about six digits, for a person.
pub fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// A probability to three digits, for a person, from its log to base 10.
pub fn probability(log10: f64) -> String {
    if log10 >= -3.0 || log10 == f64::NEG_INFINITY {
        let rounded = format!("{:.2e}", 10_f64.powf(log10));
        return rounded
            .parse::<f64>()
            .map_or(rounded, |value| value.to_string());
    }
    // The shift carries a mantissa that would round up to 10.
    let exponent = (log10 + 2.2e-4).floor();
    format!("{:.2}e{exponent}", 10_f64.powf(log10 - exponent))
}

/// "low to high", or one of them if they read the same.
pub fn span([low, high]: [String; 2]) -> String {
    if low == high {
        low
    } else {
        format!("{low} to {high}")
    }
}

/// A count with its noun, as in "1 row" and "2 rows".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

//! Which of a table's columns each agent reads.

use std::collections::{HashMap, HashSet};

use folkmoot::detect::Model;
use folkmoot::{Setting, message};
use folkmoot_files::names::{Labels, Names, quoted};
use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};

/// The agents and hypotheses of a run, and where in the table to find their cells.
pub(super) struct Layout {
    pub agents: Vec<String>,
    pub hypotheses: Vec<String>,
    /// For each agent, the column of each of its cells. It is `None` if the user ignores it.
    pub sources: Vec<Vec<Option<usize>>>,
}

impl Layout {
    /// For a table of readings, where an agent has a cell for each column of its model.
    pub fn of_readings(model: &Model, series: &mut Series, label: Option<usize>) -> Result<Self> {
        let purpose = "for the model (a sensor that is down can have an empty column)";
        let mut layout = Self {
            agents: Vec::new(),
            hypotheses: model.hypotheses().to_vec(),
            sources: Vec::new(),
        };

        // In a long table a sensor that is down has no rows. If all are, it is another table.
        let table = &series.table;
        let may_lack_some = table.is_long() && model.columns().any(|name| table.had_column(name));
        let mut absent = Vec::new();

        let mut in_model = Vec::new();
        for agent in model.agents() {
            let mut sources = Vec::new();
            for name in agent.columns() {
                // Reshaping has already dropped the sources that are ignored or are not numbers.
                if table.find(name).is_none() && (may_lack_some || table.had_column(name)) {
                    absent.push(name);
                    sources.push(None);
                    continue;
                }
                let column = table.require(name, purpose)?;
                in_model.push(column);
                if series.is_ignored(column) {
                    sources.push(None);
                } else {
                    sources.push(Some(column));
                }
            }
            layout.agents.push(agent.name().to_owned());
            layout.sources.push(sources);
        }

        if label.is_some_and(|label| in_model.contains(&label)) {
            return Err(Error::input(message!(
                "the model reads the ",
                Setting::named("label"),
                " column, which must never be evidence"
            )));
        }
        if !absent.is_empty() {
            let names = quoted(absent);
            let note = message!("Sources of the model with no readings gave no evidence: {names}.");
            series.table.notes.push(note);
        }
        note_unread_columns(series, &in_model);
        Ok(layout)
    }

    /// For a table of log-likelihoods in columns named AGENT:HYPOTHESIS, where an agent has a cell
    /// for each hypothesis.
    pub fn of_evidence(series: &Series) -> Result<Self> {
        let found = EvidenceColumns::find(series)?;
        let agents = found.agents.list().to_vec();
        let hypotheses = found.hypotheses.list().to_vec();
        if hypotheses.len() < 2 {
            return Err(series.table.error(message!(
                Setting::switch("evidence"),
                " needs columns named AGENT:HYPOTHESIS for at least two hypotheses"
            )));
        }

        let mut sources = vec![Vec::new(); agents.len()];
        for (agent, agent_name) in agents.iter().enumerate() {
            for (hypothesis, hypothesis_name) in hypotheses.iter().enumerate() {
                let Some(&column) = found.columns.get(&(agent, hypothesis)) else {
                    return Err(series.table.error(format!(
                        "column `{agent_name}:{hypothesis_name}` is missing; every agent needs \
                         every hypothesis"
                    )));
                };
                sources[agent].push(Some(column));
            }
        }

        Ok(Self {
            agents,
            hypotheses,
            sources,
        })
    }
}

/// Notes the table's columns that are not in the model, and the model's that are ignored.
fn note_unread_columns(series: &mut Series, in_model: &[usize]) {
    let known: HashSet<&usize> = in_model.iter().collect();
    let mut unknown = series.data().to_vec();
    unknown.retain(|column| !known.contains(column));
    if !unknown.is_empty() {
        let names = quoted(series.names(&unknown));
        let note = message!("Columns that the model lacks were not used: {names}.");
        series.table.notes.push(note);
    }

    let mut ignored = in_model.to_vec();
    ignored.retain(|&column| series.is_ignored(column));
    if !ignored.is_empty() {
        let names = quoted(series.names(&ignored));
        let note = message!("Ignored columns of the model gave no evidence: {names}.");
        series.table.notes.push(note);
    }
}

/// What the names of a table's log-likelihood columns say.
#[derive(Default)]
struct EvidenceColumns {
    agents: Names,
    hypotheses: Labels,
    /// By the indices of an agent and a hypothesis.
    columns: HashMap<(usize, usize), usize>,
}

impl EvidenceColumns {
    fn find(series: &Series) -> Result<Self> {
        let table = &series.table;
        let mut found = Self::default();
        for &column in series.data() {
            let name = &table.columns()[column];
            let Some((agent, hypothesis)) = split_evidence_name(name) else {
                return Err(table.error(message!(
                    "column `{name}` is not named AGENT:HYPOTHESIS; give it to ",
                    Setting::named("label"),
                    ", ",
                    Setting::named("time"),
                    " or ",
                    Setting::named("ignore")
                )));
            };

            let agent = found.agents.intern(agent);
            let hypothesis = found.hypotheses.intern(hypothesis);
            if let Some(earlier) = found.columns.insert((agent, hypothesis), column) {
                let earlier = &table.columns()[earlier];
                return Err(table.error(format!(
                    "columns `{earlier}` and `{name}` are the same agent and hypothesis"
                )));
            }
        }
        Ok(found)
    }
}

fn split_evidence_name(name: &str) -> Option<(&str, &str)> {
    // The last colon divides them, since an agent may be named by a host and a port.
    let (agent, hypothesis) = name.rsplit_once(':')?;
    let agent = agent.trim();
    let hypothesis = hypothesis.trim();
    if agent.is_empty() || hypothesis.is_empty() {
        return None;
    }
    Some((agent, hypothesis))
}

//! A study with its policies built: what `analyze`, `design` and `simulate` start from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use folkmoot::detect::Step;
use folkmoot::network::{Graph, Policy};
use folkmoot::theory::{Experiment, TheoryError, optimal_perron};
use folkmoot_files::names::{Names, quoted};
use folkmoot_files::results::TableWriter;
use folkmoot_files::study::{PolicyEntry, Shares, Study};

use crate::wiring::{Wiring, hastings};
use crate::{Error, Result};

pub(crate) struct NamedPolicy {
    pub name: String,
    pub policy: Policy,
}

/// One policy at one step size.
pub(crate) struct StudyRun<'a> {
    pub name: &'a str,
    pub policy: &'a Policy,
    /// `None` for classic social learning.
    pub delta: Option<f64>,
    pub experiment: Experiment<'a>,
}

impl StudyRun<'_> {
    /// Writes the first cells of a row of errors: `policy,delta,step,agent`.
    pub fn start_row(&self, table: &mut dyn TableWriter, step: u64, agent: &str) -> Result<()> {
        table.text(self.name)?;
        table.number(self.delta.unwrap_or(f64::NAN))?;
        table.count(step)?;
        table.text(agent)
    }

    /// The run, as a note refers to it.
    pub fn label(&self) -> String {
        format!(
            "`{}`{}",
            self.name,
            self.delta
                .map(|delta| format!(" at delta {delta}"))
                .unwrap_or_default()
        )
    }
}

pub(crate) struct OpenStudy {
    pub study: Study,
    path: PathBuf,
    encoding: Option<String>,
}

impl OpenStudy {
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Ok(Self {
            study: Study::read(path, encoding)?,
            path: path.to_owned(),
            encoding: encoding.map(Into::into),
        })
    }

    /// A study that names no file which will be read.
    pub fn of(study: Study) -> Self {
        Self {
            study,
            path: "study".into(),
            encoding: None,
        }
    }

    pub fn wiring(&self) -> Wiring<'_> {
        Wiring {
            agents: &self.study.agents,
            folder: self.path.parent().unwrap_or(Path::new("")),
            encoding: self.encoding.as_deref(),
            flag: "",
        }
    }

    pub fn error(&self, message: impl Into<folkmoot::Message>) -> Error {
        Error::in_file(&self.path, message)
    }

    pub fn theory_error(&self, error: TheoryError) -> Error {
        if error == TheoryError::Cancelled {
            Error::Cancelled
        } else {
            self.error(error)
        }
    }

    /// The study and every path that it may read.
    pub fn files(&self) -> Vec<PathBuf> {
        let own = |entry: &PolicyEntry| {
            let perron = if let Some(Shares::File(file)) = &entry.perron {
                Some(file.clone())
            } else {
                None
            };
            [entry.weights.clone(), entry.graph.clone(), perron]
        };
        let named = self
            .study
            .policies
            .iter()
            .flat_map(own)
            .chain([self.study.network.graph.clone()])
            .flatten();
        named
            .map(|name| self.wiring().folder.join(name))
            .chain([self.path.clone()])
            .collect()
    }

    /// A policy's own graph, or else the network's, if there is either.
    pub fn graph(&self, entry: &PolicyEntry) -> Result<Option<Graph>> {
        let network = &self.study.network;
        let seed = entry
            .seed
            .filter(|_| entry.graph.is_some())
            .or(network.seed)
            .unwrap_or(self.study.seed);
        let directed = entry.directed.or(network.directed).unwrap_or(false);
        let graph = entry
            .graph
            .as_ref()
            .or(network.graph.as_ref())
            .map(|given| self.wiring().graph(given, directed, seed));
        graph
            .transpose()
            .map_err(|error| self.within(error, "graph"))
    }

    fn within(&self, error: Error, place: &str) -> Error {
        if let Error::Input(message) = error {
            self.error(folkmoot::message!("{place}: ", message))
        } else {
            error
        }
    }

    /// The study's policies. `optimal` is the best for the least exponent over `truths`.
    pub fn policies(&self, truths: &[usize]) -> Result<Vec<NamedPolicy>> {
        let mut built: Vec<NamedPolicy> = Vec::new();
        for (index, entry) in self.study.policies.iter().enumerate() {
            let graph = self.graph(entry)?;
            let (policy, weights) = self
                .policy(entry, graph.as_ref(), truths)
                .map_err(|error| self.within(error, &format!("policy {}", index + 1)))?;
            let taken = |name: &String| built.iter().any(|earlier| earlier.name == *name);
            let name = entry.name.clone().unwrap_or_else(|| {
                if taken(&weights) {
                    format!("{weights}-{}", index + 1)
                } else {
                    weights
                }
            });
            if taken(&name) {
                return Err(self.error(format!("two policies are named `{name}`")));
            }
            built.push(NamedPolicy { name, policy });
        }
        Ok(built)
    }

    fn policy(
        &self,
        entry: &PolicyEntry,
        graph: Option<&Graph>,
        truths: &[usize],
    ) -> Result<(Policy, String)> {
        let wiring = self.wiring();
        let needed = || {
            graph.ok_or_else(|| {
                Error::input("there is no graph; add one, as in [network] graph = \"ring\"")
            })
        };
        if entry
            .weights
            .as_ref()
            .is_some_and(|weights| weights.eq_ignore_ascii_case("optimal"))
            && entry.perron.is_none()
        {
            return Ok((
                hastings(
                    needed()?,
                    &optimal_perron(&self.study.population, truths),
                    wiring.agents,
                )?,
                "optimal".into(),
            ));
        }
        let perron = match &entry.perron {
            Some(Shares::File(file)) => Some(wiring.perron(Path::new(file))?),
            Some(Shares::Listed(shares)) => Some(shares.clone()),
            None => None,
        };
        match wiring.weight_file(entry.weights.as_deref(), perron.is_some())? {
            // The network's graph binds only the policies that are built on it.
            Some(file) => Ok((
                wiring.policy_from_file(&file, graph.filter(|_| entry.graph.is_some()))?,
                entry.weights.clone().unwrap_or_default(),
            )),
            None => wiring.named_policy(
                entry.weights.as_deref(),
                needed()?,
                perron.as_deref(),
                entry.seed.unwrap_or(self.study.seed),
            ),
        }
    }

    /// Each run's δ and length.
    pub fn schedule(&self) -> Result<Vec<(Option<f64>, u64)>> {
        let Study {
            deltas,
            steps,
            classic,
            ..
        } = &self.study;
        let each = |&delta: &f64| {
            (
                (!classic).then_some(delta),
                steps.unwrap_or_else(|| Experiment::default_steps(delta)),
            )
        };
        match steps {
            Some(steps) if *classic => Ok(vec![(None, *steps)]),
            _ if deltas.is_empty() => Err(self.error(if *classic {
                "a classic study needs `steps`"
            } else {
                "the key `delta` is missing"
            })),
            _ => Ok(deltas.iter().map(each).collect()),
        }
    }

    /// The truth at the end of the longest run.
    pub fn last_truth(&self) -> Result<usize> {
        Ok(self
            .study
            .timeline
            .at(self
                .schedule()?
                .iter()
                .map(|&(_, steps)| steps)
                .max()
                .unwrap_or(1))
            .1)
    }

    /// Every policy at every step size, policies outermost.
    pub fn runs<'a>(&'a self, policies: &'a [NamedPolicy]) -> Result<Vec<StudyRun<'a>>> {
        let (schedule, mut runs) = (self.schedule()?, Vec::new());
        for NamedPolicy { name, policy } in policies {
            for &(delta, steps) in &schedule {
                let step = delta
                    .map_or(Ok(Step::CLASSIC), Step::adaptive)
                    .map_err(Error::input)?;
                let experiment = Experiment::new(
                    &self.study.population,
                    policy,
                    step,
                    &self.study.timeline,
                    steps,
                );
                runs.push(StudyRun {
                    name,
                    policy,
                    delta,
                    experiment: experiment.map_err(|error| self.error(error))?,
                });
            }
        }
        Ok(runs)
    }

    /// What to say about runs that end before the error is steady, or before the truth's last change.
    pub fn schedule_notes(&self, runs: &[StudyRun]) -> Vec<String> {
        let last_change = self
            .study
            .timeline
            .changes()
            .last()
            .map_or(1, |&(from, _)| from);
        let early = runs.iter().any(|run| run.experiment.steps() < last_change);
        let unsteady = runs
            .iter()
            .any(|run| run.delta.is_some() && run.experiment.steady_from().is_none());
        let notes = [
            early.then(|| format!("Some runs end before the truth changes at step {last_change}; give more `steps`.")),
            unsteady.then(|| "In some runs the last truth holds for under 7/delta steps, so their errors are not steady; give more `steps`.".into()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// The indices of the agents named, or of all if none is.
    pub fn chosen_agents(&self, named: &[String]) -> Result<Vec<usize>> {
        if named.is_empty() {
            return Ok((0..self.study.agents.len()).collect());
        }
        let known = Names::new(self.study.agents.iter().cloned());
        let find = |name: &String| {
            known.find(name).ok_or_else(|| {
                self.error(format!(
                    "--agents names `{name}`, but the agents are {}",
                    quoted(known.list())
                ))
            })
        };
        let mut chosen: Vec<usize> = named.iter().map(find).collect::<Result<_>>()?;
        let mut seen = HashSet::new();
        chosen.retain(|&agent| seen.insert(agent));
        Ok(chosen)
    }
}

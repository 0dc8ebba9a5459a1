//! The figures of `detect`.

use std::collections::BTreeMap;

use folkmoot::detect::Agent;
use folkmoot_report::{
    Axis, Chart, Figure, MUTED, Mark, PALETTE, Ribbon, Series, Trace, bars, colour, grid, ribbons,
};

use super::{only, spread};
use crate::detect::Results;

const AGENTS_SHOWN: usize = 12;

/// What the figures need of each row.
#[derive(Default)]
pub(crate) struct Recorder {
    rows: u64,
    truth: Ribbon,
    decisions: Vec<Ribbon>,
    /// The first agent's log-beliefs.
    beliefs: Vec<Trace>,
    /// By label, then decision, over all agents.
    confusion: BTreeMap<usize, Vec<u64>>,
    label: Option<usize>,
    /// The row of the latest change, the agents yet to follow it, and their rows of lag so far.
    change: Option<(u64, Vec<bool>, u64)>,
    delays: Trace,
}

impl Recorder {
    pub fn add(&mut self, agents: &[Agent], label: Option<usize>) {
        let hypotheses = agents[0].scores.len();
        self.rows += 1;
        self.truth.add(label);
        self.decisions
            .resize_with(agents.len().min(AGENTS_SHOWN), Ribbon::default);
        self.decisions
            .iter_mut()
            .zip(spread(agents.len(), AGENTS_SHOWN))
            .for_each(|(ribbon, agent)| ribbon.add(Some(agents[agent].decision())));
        self.beliefs
            .resize_with(hypotheses.min(PALETTE.len()), Trace::default);
        self.beliefs
            .iter_mut()
            .zip(agents[0].log_beliefs())
            .for_each(|(trace, log)| trace.add(self.rows as f64, log));
        let Some(label) = label else { return };
        if self.label.replace(label).is_some_and(|last| last != label) {
            self.end_change();
            self.change = Some((self.rows, vec![true; agents.len()], 0));
        }
        let counts = self
            .confusion
            .entry(label)
            .or_insert_with(|| vec![0; hypotheses]);
        for (index, decision) in agents.iter().map(Agent::decision).enumerate() {
            counts[decision] += 1;
            if let Some((_, lagging, lag)) = &mut self.change {
                lagging[index] &= decision != label;
                *lag += u64::from(lagging[index]);
            }
        }
    }

    fn end_change(&mut self) {
        if let Some((row, lagging, lag)) = self.change.take() {
            self.delays
                .add(row as f64, lag as f64 / lagging.len() as f64);
        }
    }

    /// `labels` holds the hypotheses, and then any other labels.
    pub fn figures(mut self, results: &Results, labels: &[String]) -> Vec<Option<Figure>> {
        self.end_change();
        let (agents, hypotheses) = (&results.agents, &results.hypotheses);
        let truth = self.label.map(|_| ("true state".to_owned(), &self.truth));
        let rows: Vec<_> = truth
            .into_iter()
            .chain(
                spread(agents.len(), AGENTS_SHOWN)
                    .map(|agent| agents[agent].name.clone())
                    .zip(&self.decisions),
            )
            .collect();
        let belief = |(index, (name, trace)): (usize, (&String, &Trace))| {
            Series::new(
                name,
                colour(index),
                Mark::Line,
                trace
                    .points()
                    .into_iter()
                    .map(|(row, log)| (row, log.exp())),
            )
        };
        let beliefs = Chart::new(
            Axis::linear("row"),
            Axis::linear("belief"),
            hypotheses.iter().zip(&self.beliefs).enumerate().map(belief),
        );
        let delays = Chart::new(
            Axis::linear("row of the change"),
            Axis::linear("delay in rows"),
            [Series::new(
                "",
                PALETTE[0],
                Mark::Dots,
                self.delays.points(),
            )],
        );
        let shown = only(self.decisions.len(), agents.len(), "agents");
        vec![
            Figure::new(
                "decisions",
                "Decisions over time",
                &format!(
                    "Where a stretch has several decisions, a rarer one shows at its foot.{shown}"
                ),
                ribbons("row", &rows, labels),
            ),
            Figure::new(
                "accuracy",
                "Alone and in the network",
                "What each agent gains by hearing its neighbours.",
                accuracy(results),
            ),
            Figure::new(
                "beliefs",
                &format!("Beliefs of {}", agents[0].name),
                "These are tempered scores, not calibrated probabilities.",
                beliefs.svg(),
            ),
            self.confusion(hypotheses, labels),
            Figure::new(
                "delays",
                "Delay after each change",
                "Rows until the first right decision, averaged over the agents.",
                delays.svg(),
            ),
        ]
    }

    fn confusion(&self, hypotheses: &[String], labels: &[String]) -> Option<Figure> {
        let rows: Vec<_> = self.confusion.iter().take(PALETTE.len()).collect();
        let cell = |row: usize, column: usize| {
            let share = rows[row].1[column] as f64 / rows[row].1.iter().sum::<u64>() as f64;
            (share, format!("{:.0}", 100.0 * share))
        };
        let (names, columns): (Vec<_>, _) = (
            rows.iter()
                .map(|(label, _)| labels[**label].clone())
                .collect(),
            &hypotheses[..hypotheses.len().min(PALETTE.len())],
        );
        let caption = format!(
            "The percentage of each true state's rows with each decision, over all agents.{}",
            only(rows.len(), self.confusion.len(), "labels")
        );
        Figure::new(
            "confusion",
            "What is mistaken for what",
            &caption,
            (!rows.is_empty()).then(|| grid(["↑ true", "decided"], &names, columns, cell)),
        )
    }
}

fn accuracy(results: &Results) -> Option<String> {
    let scores = results.agents.iter().map(|agent| {
        Some((
            agent.name.clone(),
            [agent.alone.as_ref()?, agent.score.as_ref()?]
                .map(|score| 100.0 * score.balanced_accuracy),
        ))
    });
    let (mut scores, legend) = (
        scores.collect::<Option<Vec<_>>>()?,
        [("alone", MUTED), ("in the network", PALETTE[0])],
    );
    if scores.len() <= AGENTS_SHOWN {
        let rows: Vec<_> = scores
            .into_iter()
            .map(|(name, [alone, together])| (name, vec![(alone, MUTED), (together, PALETTE[0])]))
            .collect();
        return bars("balanced accuracy, %", &rows, &legend, None);
    }
    scores.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    let line = |index: usize| {
        let trace: Trace = (1..)
            .map(f64::from)
            .zip(scores.iter().map(|(_, both)| both[index]))
            .collect();
        Series::new(legend[index].0, legend[index].1, Mark::Line, trace.points())
    };
    Chart::new(
        Axis::linear("agents, from the worst alone to the best"),
        Axis::linear("balanced accuracy, %"),
        [0, 1].map(line),
    )
    .svg()
}

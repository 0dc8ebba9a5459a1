//! The figures of `detect`.

use std::collections::BTreeMap;

use folkmoot::detect::{Step, make_log_beliefs};
use folkmoot_files::table;
use folkmoot_report::{
    Axis, Chart, Figure, MUTED, Mark, PALETTE, Ribbon, Series, Trace, bars, colour, grid, ribbons,
};

use super::selection::{only, spread};
use super::timeline::{Timeline, Times};
use crate::detect::block::Block;

const AGENTS_SHOWN: usize = 12;

/// One agent's balanced accuracy, from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    pub together: f64,
    pub alone: f64,
    /// Had the network averaged, if it relays.
    pub averaging: Option<f64>,
}

/// Keeps what the figures need of each row, in memory that does not grow with the rows.
pub(crate) struct Recorder {
    agents: Vec<String>,
    hypotheses: Vec<String>,
    rows: u64,
    times: Times,
    truth: Ribbon,
    /// The index of each agent that is shown, and its decisions.
    decisions: Vec<(usize, Ribbon)>,
    /// The first agent's log-belief in each hypothesis that has a colour.
    beliefs: Vec<Trace>,
    /// The count of each decision under each label, over all the agents, and then of no decision.
    confusion: BTreeMap<usize, Vec<u64>>,
    last_label: Option<usize>,
    latest_change: Option<Change>,
    /// The mean delay after each earlier change, by its row.
    delays: Trace,
}

/// A change of label, and how the agents have followed it so far.
struct Change {
    row: u64,
    /// Whether each agent has yet to follow it.
    lagging: Vec<bool>,
    /// The rows of lag, summed over the agents.
    total_lag: u64,
}

impl Recorder {
    pub fn new(agents: &[String], hypotheses: &[String]) -> Self {
        let shown = spread(agents.len(), AGENTS_SHOWN);
        let coloured = hypotheses.iter().take(PALETTE.len());
        Self {
            agents: agents.to_vec(),
            hypotheses: hypotheses.to_vec(),
            rows: 0,
            times: Times::default(),
            truth: Ribbon::default(),
            decisions: shown.map(|agent| (agent, Ribbon::default())).collect(),
            beliefs: coloured.map(|_| Trace::default()).collect(),
            confusion: BTreeMap::new(),
            last_label: None,
            latest_change: None,
            delays: Trace::default(),
        }
    }

    /// Takes rows that have been decided, and have at least the first agent's scores.
    pub fn add(&mut self, block: &Block) {
        self.add_decisions(block);
        self.add_beliefs(block);

        let mut decisions = Vec::new();
        for (index, row) in block.rows.iter().enumerate() {
            self.times.add(block.times.get(index), row.moment);
            self.truth.add(row.label);
            if let Some(label) = row.label {
                decisions.clear();
                decisions.extend(block.together.of_row(index, self.agents.len()));
                self.add_labelled(&decisions, label);
            }
            self.rows += 1;
        }
    }

    fn add_decisions(&mut self, block: &Block) {
        for (agent, ribbon) in &mut self.decisions {
            let mut decisions = block.together.of_agent(*agent, self.agents.len());
            let Some(mut last) = decisions.next() else {
                return;
            };
            let mut rows = 1;
            for decision in decisions {
                if decision != last {
                    ribbon.add_decisions(last, rows);
                    (last, rows) = (decision, 0);
                }
                rows += 1;
            }
            ribbon.add_decisions(last, rows);
        }
    }

    fn add_beliefs(&mut self, block: &Block) {
        let hypotheses = self.hypotheses.len();
        let has_other_agents = block.scores.len() > block.rows.len() * hypotheses;
        let mut beliefs: Vec<f64> = if has_other_agents {
            let of_first_agent = |row| &block.part(&block.scores, row)[..hypotheses];
            let rows = 0..block.rows.len();
            rows.flat_map(of_first_agent).copied().collect()
        } else {
            block.scores.clone()
        };
        make_log_beliefs(&mut beliefs, hypotheses);

        let decisions = block.together.of_agent(0, self.agents.len());
        for (own, decision) in beliefs.chunks_mut(hypotheses).zip(decisions) {
            if decision.is_none() {
                own.fill(f64::NAN);
            }
        }
        for (hypothesis, trace) in self.beliefs.iter_mut().enumerate() {
            let by_row = beliefs.chunks_exact(hypotheses);
            trace.add_steps(self.rows, by_row.map(|own| own[hypothesis]));
        }
    }

    fn add_labelled(&mut self, decisions: &[Option<usize>], label: usize) {
        let has_changed = self.last_label.is_some_and(|last| last != label);
        if has_changed {
            self.end_latest_change();
            self.latest_change = Some(Change {
                row: self.rows,
                lagging: vec![true; decisions.len()],
                total_lag: 0,
            });
        }
        self.last_label = Some(label);

        let undecided = self.hypotheses.len();
        let counts = self
            .confusion
            .entry(label)
            .or_insert_with(|| vec![0; undecided + 1]);
        // The agents mostly agree, and one addition is quicker than many to the same count.
        for alike in decisions.chunk_by(|one, next| one == next) {
            counts[alike[0].unwrap_or(undecided)] += alike.len() as u64;
        }

        if let Some(change) = &mut self.latest_change {
            let earlier_lag = change.total_lag;
            for (lagging, &decision) in change.lagging.iter_mut().zip(decisions) {
                *lagging &= decision != Some(label);
                change.total_lag += u64::from(*lagging);
            }
            let all_have_followed = change.total_lag == earlier_lag;
            if all_have_followed {
                self.end_latest_change();
            }
        }
    }

    fn end_latest_change(&mut self) {
        if let Some(change) = self.latest_change.take() {
            let mean_delay = change.total_lag as f64 / self.agents.len() as f64;
            self.delays.add(change.row as f64, mean_delay);
        }
    }

    /// `accuracies` has one for each agent, or none. `labels` holds the hypotheses, and then any
    /// other labels.
    pub fn figures(
        mut self,
        table: &table::Series,
        accuracies: &[Accuracy],
        labels: &[String],
    ) -> Vec<Option<Figure>> {
        self.end_latest_change();
        let timeline = self.times.timeline(table);
        vec![
            self.decisions_figure(&timeline, labels),
            accuracy_figure(&self.agents, accuracies),
            self.beliefs_figure(&timeline),
            self.confusion_figure(labels),
            self.delays_figure(&timeline),
        ]
    }

    fn decisions_figure(&self, timeline: &Timeline, labels: &[String]) -> Option<Figure> {
        let mut rows = Vec::new();
        if self.last_label.is_some() {
            rows.push(("true state".to_owned(), &self.truth));
        }
        for (agent, ribbon) in &self.decisions {
            rows.push((self.agents[*agent].clone(), ribbon));
        }

        let caption = format!(
            "Where a stretch has several decisions, a rarer one shows at its foot.{}",
            only(self.decisions.len(), self.agents.len(), "agents")
        );
        let svg = ribbons(&timeline.axis, |rows| timeline.spans(rows), &rows, labels);
        Figure::new("decisions", "Decisions over time", &caption, svg)
    }

    fn beliefs_figure(&self, timeline: &Timeline) -> Option<Figure> {
        let mut lines = Vec::new();
        for (index, trace) in self.beliefs.iter().enumerate() {
            let name = &self.hypotheses[index];
            let log_beliefs = timeline.points(trace).into_iter();
            let beliefs = log_beliefs.map(|(x, log_belief)| (x, log_belief.exp()));
            lines.push(Series::new(name, colour(index), Mark::Line, beliefs));
        }

        Figure::new(
            "beliefs",
            &format!("Beliefs of {}", self.agents[0]),
            "These are tempered scores, not calibrated probabilities.",
            Chart::new(timeline.axis.clone(), Axis::linear("belief"), lines).svg(),
        )
    }

    fn confusion_figure(&self, labels: &[String]) -> Option<Figure> {
        if self.confusion.is_empty() {
            return None;
        }

        let mut truths = Vec::new();
        let mut counts = Vec::new();
        for (&label, by_decision) in self.confusion.iter().take(PALETTE.len()) {
            truths.push(labels[label].clone());
            counts.push(by_decision);
        }
        let undecided = self.hypotheses.len();
        let coloured = undecided.min(PALETTE.len());
        let mut decisions = self.hypotheses[..coloured].to_vec();
        if counts.iter().any(|by_decision| by_decision[undecided] > 0) {
            decisions.push("no decision".to_owned());
        }
        let cell = |truth: usize, column: usize| {
            let decision = if column < coloured { column } else { undecided };
            let total: u64 = counts[truth].iter().sum();
            let share = counts[truth][decision] as f64 / total as f64;
            (share, format!("{:.0}", 100.0 * share))
        };

        let caption = format!(
            "The percentage of each true state's rows with each decision, over all agents.{}",
            only(truths.len(), self.confusion.len(), "labels")
        );
        let svg = grid(["↑ true", "decided"], &truths, &decisions, cell);
        Figure::new("confusion", "What is mistaken for what", &caption, svg)
    }

    fn delays_figure(&self, timeline: &Timeline) -> Option<Figure> {
        let dots = Series::new("", PALETTE[0], Mark::Dots, timeline.points(&self.delays));
        let chart = Chart::new(timeline.axis.clone(), Axis::linear("delay in rows"), [dots]);
        Figure::new(
            "delays",
            "Delay after each change",
            "Rows until the first right decision, averaged over the agents.",
            chart.svg(),
        )
    }
}

const ACCURACY_AXIS: &str = "balanced accuracy, %";
const ALONE: &str = "alone";
const AVERAGING: &str = "averaging instead";
const TOGETHER: &str = "in the network";

fn accuracy_figure(agents: &[String], accuracies: &[Accuracy]) -> Option<Figure> {
    if accuracies.is_empty() {
        return None;
    }

    let svg = if agents.len() <= AGENTS_SHOWN {
        accuracy_bars(agents, accuracies)
    } else {
        accuracy_lines(accuracies)
    };
    let mut caption = "What each agent gains by hearing its neighbours.".to_owned();
    if accuracies[0].averaging.is_some() {
        caption += &format!(
            " Averaging is the paper's recursion on the same evidence, at δ = {}.",
            Step::DEFAULT_DELTA
        );
    }
    Figure::new("accuracy", "Alone and in the network", &caption, svg)
}

fn accuracy_bars(agents: &[String], accuracies: &[Accuracy]) -> Option<String> {
    let mut rows = Vec::new();
    for (name, accuracy) in agents.iter().zip(accuracies) {
        let mut own = vec![(100.0 * accuracy.alone, MUTED)];
        own.extend(accuracy.averaging.map(|share| (100.0 * share, PALETTE[3])));
        own.push((100.0 * accuracy.together, PALETTE[0]));
        rows.push((name.clone(), own));
    }

    let mut legend = vec![(ALONE, MUTED)];
    legend.extend(accuracies[0].averaging.map(|_| (AVERAGING, PALETTE[3])));
    legend.push((TOGETHER, PALETTE[0]));
    bars(ACCURACY_AXIS, &rows, &legend, None)
}

/// For more agents than can be named.
fn accuracy_lines(accuracies: &[Accuracy]) -> Option<String> {
    let mut ranked = accuracies.to_vec();
    ranked.sort_by(|a, b| a.alone.total_cmp(&b.alone));

    let mut alone = Trace::default();
    let mut averaging = Trace::default();
    let mut together = Trace::default();
    for (index, accuracy) in ranked.iter().enumerate() {
        let rank = (index + 1) as f64;
        alone.add(rank, 100.0 * accuracy.alone);
        if let Some(share) = accuracy.averaging {
            averaging.add(rank, 100.0 * share);
        }
        together.add(rank, 100.0 * accuracy.together);
    }

    let mut lines = vec![
        Series::new(ALONE, MUTED, Mark::Line, alone.points()),
        Series::new(TOGETHER, PALETTE[0], Mark::Line, together.points()),
    ];
    if accuracies[0].averaging.is_some() {
        lines.insert(
            1,
            Series::new(AVERAGING, PALETTE[3], Mark::Line, averaging.points()),
        );
    }
    let ranks = Axis::linear("agents, from the worst alone to the best");
    Chart::new(ranks, Axis::linear(ACCURACY_AXIS), lines).svg()
}

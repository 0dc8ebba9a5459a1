//! How far to trust a model: the same fit without a last part of the rows, tried on that part.

use folkmoot::detect::likelihood::tables::TableLikelihood;
use folkmoot::detect::{
    Agent, Clock, DetectError, Detector, EventCounter, FEW_ROWS, Family, Findings, Model, Relay,
    Step, Training, per_day,
};
use serde::Serialize;

use crate::events::{EventSummary, false_alarm_line, resting_label};
use crate::notes::Notes;
use crate::phrases::{counted, percent};
use crate::training::{Fitting, TrainingRows};

/// The rows of each class that both parts need.
const MIN_ROWS: usize = 10;

const SHUFFLED: &str = "the rows look shuffled, so none of them come later than the rest";

/// How a model did on rows that it was not fitted to.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct HeldOut {
    /// Which rows those were.
    pub part: Part,
    /// How many were scored.
    pub rows: usize,
    /// The figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// The rows that are held out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The last quarter of the table.
    LastQuarter,
    /// The last quarter of each class's rows, if the table's would leave a class short.
    LastQuarterOfEachClass,
    /// For an alarm, the last third of the normal rows.
    LastThird,
}

/// What the held-out rows showed, with every agent hearing every other.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Figures {
    /// For a model of labelled rows.
    Classes {
        /// The mean of the recalls.
        balanced_accuracy: f64,
        /// By class.
        recalls: Vec<Recall>,
        /// The events.
        events: EventSummary,
    },
    /// For an alarm, whose rows are all normal.
    Alarm {
        /// The share of the rows on which it sounded.
        false_alarm_rate: f64,
        /// The spells of those.
        false_alarms: u64,
        /// The same for each day watched, if the times are dates.
        false_alarms_per_day: Option<f64>,
        /// The time that the rows cover, less any long gaps, if their times are dates.
        watched_seconds: Option<f64>,
    },
}

/// How well one class was recognised.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Recall {
    /// Its name.
    pub name: String,
    /// Its held-out rows.
    pub rows: usize,
    /// The share of those that were decided rightly.
    pub recall: f64,
}

impl HeldOut {
    /// The main figure, as a sentence.
    pub(crate) fn verdict(&self) -> String {
        let rows = self.rows;
        match self.figures {
            Figures::Classes {
                balanced_accuracy, ..
            } => {
                let is_kind = self.part == Part::LastQuarterOfEachClass;
                let doubt = if is_kind {
                    ", but new recordings may get much less"
                } else {
                    ""
                };
                let accuracy = percent(balanced_accuracy);
                format!("Balanced accuracy is {accuracy} on {rows} held-out rows{doubt}.")
            }
            Figures::Alarm {
                false_alarm_rate, ..
            } => {
                format!(
                    "It sounds on {} of {rows} held-out rows.",
                    percent(false_alarm_rate)
                )
            }
        }
    }

    /// Which rows were held out, as a sentence.
    pub fn description(&self) -> String {
        let part = match self.part {
            Part::LastQuarter => "quarter of the table",
            Part::LastQuarterOfEachClass => "quarter of each class",
            Part::LastThird => "third of the normal rows",
        };
        let rows = counted(self.rows, "row");
        format!("Fitted without the last {part} ({rows}), and tried there on a complete graph")
    }

    /// The events and false alarms, in plain lines.
    pub fn lines(&self) -> Vec<String> {
        match self.figures {
            Figures::Classes { ref events, .. } => events.lines().to_vec(),
            Figures::Alarm {
                false_alarm_rate,
                false_alarms,
                watched_seconds,
                ..
            } => {
                let line = false_alarm_line(false_alarms, watched_seconds);
                vec![format!("{line}; {} of the rows", percent(false_alarm_rate))]
            }
        }
    }
}

/// Figures, or why there are none.
pub(crate) type Trial = Result<HeldOut, String>;

/// The figures if they can be believed, given what the fit to all the rows found. It notes why
/// there are none, or what makes them kind or rough.
pub(crate) fn judged(trial: Trial, findings: &Findings, notes: &mut Notes) -> Option<HeldOut> {
    let trial = if findings.is_shuffled {
        Err(SHUFFLED.to_owned())
    } else {
        trial
    };
    let held_out = match trial {
        Ok(held_out) => held_out,
        Err(reason) => {
            notes.push(format!("There are no held-out figures: {reason}."));
            return None;
        }
    };

    if held_out.part == Part::LastQuarterOfEachClass {
        notes.push(
            "Holding out the table's last quarter would leave some class short, so the last \
             quarter of each class was held out. That is kinder, since those rows may be from \
             the same recordings as the rest.",
        );
    }
    if let Figures::Classes { recalls, .. } = &held_out.figures
        && let Some(rare) = recalls.iter().find(|class| class.rows < FEW_ROWS)
    {
        notes.push(format!(
            "The held-out figures are rough: `{}` has only {} rows there.",
            rare.name, rare.rows
        ));
    }
    Some(held_out)
}

/// For an alarm, whose fit has already tried it.
pub(crate) fn of_alarm(rows: &TrainingRows, findings: &Findings) -> Trial {
    let all_rows = rows.times.len();
    let late_rows = all_rows / Training::FOLDS;
    let rate = findings.late_false_alarms.filter(|_| late_rows >= FEW_ROWS);
    let Some(false_alarm_rate) = rate else {
        return Err("there are too few normal rows with readings".to_owned());
    };

    let mut clock = Clock::default();
    let steps = (all_rows - late_rows..all_rows).map(|row| clock.step(date_of(rows, row)));
    let watched: f64 = steps.sum();
    Ok(HeldOut {
        part: Part::LastThird,
        rows: late_rows,
        figures: Figures::Alarm {
            false_alarm_rate,
            false_alarms: findings.late_alarm_spells,
            false_alarms_per_day: per_day(findings.late_alarm_spells, watched),
            watched_seconds: (watched > 0.0).then_some(watched),
        },
    })
}

/// For labelled rows. It does not wait for the fit to all of them, whose family is the same as
/// here unless they look shuffled.
pub(crate) fn of_classes(rows: &TrainingRows, fitting: &Fitting) -> Trial {
    let split = Split::of(rows)?;
    let mut earlier = rows.clone();
    earlier.keep(&split.fitted);

    let failed = |error: DetectError| format!("the earlier rows alone give no model ({error})");
    let fitted = fitting.fit(&earlier).map_err(failed)?;
    if fitted.findings.is_shuffled {
        return Err(SHUFFLED.to_owned());
    }
    let decisions = decide(&fitted.model, rows, &split.held).map_err(failed)?;
    Ok(score(rows, &split, &decisions))
}

/// The indices of the rows in each part.
struct Split {
    part: Part,
    fitted: Vec<usize>,
    held: Vec<usize>,
}

impl Split {
    fn of(rows: &TrainingRows) -> Result<Self, String> {
        let all = 0..rows.labels.len();
        let start = all.end - all.end / 4;
        let (held, fitted): (Vec<_>, Vec<_>) = all.clone().partition(|&row| row >= start);
        let has_every_class = |part: &[usize]| {
            let counts = class_rows(rows, part.iter().copied());
            counts.iter().all(|&count| count >= MIN_ROWS)
        };
        if has_every_class(&held) && has_every_class(&fitted) {
            let part = Part::LastQuarter;
            return Ok(Self { part, fitted, held });
        }

        let totals = class_rows(rows, all.clone());
        if let Some(rare) = totals.iter().position(|total| total / 4 < MIN_ROWS) {
            return Err(format!(
                "they need {} rows of each class, and `{}` has {}",
                4 * MIN_ROWS,
                rows.hypotheses[rare],
                totals[rare]
            ));
        }

        // A row with no label goes with the one before it.
        let mut left = totals.clone();
        let mut is_held = false;
        let (held, fitted) = all.partition(|&row| {
            if let Some(class) = rows.labels[row] {
                is_held = left[class] <= totals[class] / 4;
                left[class] -= 1;
            }
            is_held
        });
        let part = Part::LastQuarterOfEachClass;
        Ok(Self { part, fitted, held })
    }
}

/// How many of some rows each class has.
fn class_rows(rows: &TrainingRows, part: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut counts = vec![0; rows.hypotheses.len()];
    for class in part.filter_map(|row| rows.labels[row]) {
        counts[class] += 1;
    }
    counts
}

/// What the model's default fusion decides on a complete graph, where all agents agree. The graph
/// is never built, since its links are the square of the agents.
fn decide(
    model: &Model,
    rows: &TrainingRows,
    held: &[usize],
) -> Result<Vec<Option<usize>>, DetectError> {
    let agents = model.agents().len();
    let hypotheses = model.hypotheses().len();
    let readout = model
        .readout()
        .filter(|_| model.family() == TableLikelihood::NAME);
    let mut detector = match readout {
        Some(readout) => {
            let mut relay = Relay::new(agents, hypotheses, readout);
            relay.guards = model.guards().to_vec();
            Detector::relaying_at_once(relay)?
        }
        None => Detector::alone(agents, hypotheses, Step::adaptive(Step::DEFAULT_DELTA)?)?,
    };

    let columns = model.in_order(&rows.columns);

    let mut pooled = Agent::new(hypotheses)?;
    let mut readings = Vec::new();
    let mut evidence = Vec::new();
    let mut decisions = Vec::new();
    for &row in held {
        readings.clear();
        readings.extend(columns.iter().map(|column| column[row]));
        detector.read(model, &readings, &mut evidence)?;
        detector.step(&evidence)?;

        if readout.is_some() {
            decisions.push(detector.agents()[0].decision());
            continue;
        }
        // Averaging is linear, so there each agent has the mean of the scores of those alone.
        for (hypothesis, sum) in pooled.scores.iter_mut().enumerate() {
            *sum = detector
                .agents()
                .iter()
                .map(|own| own.scores[hypothesis])
                .sum();
        }
        decisions.push(pooled.decision());
    }
    Ok(decisions)
}

fn score(rows: &TrainingRows, split: &Split, decisions: &[Option<usize>]) -> HeldOut {
    let classes = &rows.hypotheses;
    let mut counter = EventCounter::new(1);
    let mut hits = vec![0_usize; classes.len()];
    for (&row, &decision) in split.held.iter().zip(decisions) {
        counter.add(rows.labels[row], date_of(rows, row), [decision].into_iter());
        if let Some(class) = rows.labels[row] {
            hits[class] += usize::from(decision == Some(class));
        }
    }

    let mut recalls = Vec::new();
    for (class, name) in classes.iter().enumerate() {
        let held = counter.rows_of(class) as usize;
        recalls.push(Recall {
            name: name.clone(),
            rows: held,
            recall: hits[class] as f64 / held as f64,
        });
    }

    let totals = class_rows(rows, 0..rows.labels.len());
    let resting = resting_label(classes, |class| totals[class] as u64);
    let events = EventSummary {
        resting: classes[resting].clone(),
        watched_seconds: counter.watched_seconds(),
        agent: None,
        figures: counter.events(0, resting),
    };
    let sum: f64 = recalls.iter().map(|class| class.recall).sum();
    HeldOut {
        part: split.part,
        rows: recalls.iter().map(|class| class.rows).sum(),
        figures: Figures::Classes {
            balanced_accuracy: sum / classes.len() as f64,
            recalls,
            events,
        },
    }
}

/// A row's date in seconds, if it has one.
fn date_of(rows: &TrainingRows, row: usize) -> Option<f64> {
    Some(rows.times[row]).filter(|time| rows.has_dates && !time.is_nan())
}

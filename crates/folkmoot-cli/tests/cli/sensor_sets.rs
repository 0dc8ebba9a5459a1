//! The default detector on eight public sets of sensor data, with sound and with faulty agents.

use folkmoot::detect::{Agent, Method, Model, Relay, Scorer};
use folkmoot::network::{Topology, Weighting};
use folkmoot_jobs::ModelFile;

use crate::support::*;

struct Set {
    /// The files' path, up to `train.csv` and `test.csv`.
    stem: &'static str,
    label: &'static str,
    is_grouped: bool,
    /// The worst agent's balanced accuracy on a ring under a NumPy statement of the method.
    expected: f64,
    /// The same under release 0.1.0, with the training rows shuffled as they are here.
    released: f64,
}

const fn set(stem: &'static str, is_grouped: bool, expected: f64, released: f64) -> Set {
    Set {
        stem,
        label: "label",
        is_grouped,
        expected,
        released,
    }
}

const SETS: [Set; 8] = [
    set("data/room_", true, 81.2, 74.4),
    set("data/arem_", false, 63.0, 53.6),
    Set {
        label: "activity",
        ..set("examples/smart-watch/", false, 91.5, 82.2)
    },
    set("data/sensors/tep_", true, 85.8, 64.6),
    set("data/sensors/skab_", true, 92.0, 91.7),
    set("data/sensors/office_", true, 99.2, 91.2),
    set("data/sensors/shoulder_", true, 81.3, 67.2),
    set("data/sensors/hydraulic_", true, 80.6, 35.0),
];

impl Set {
    fn flags(&self) -> String {
        let grouping = if self.is_grouped {
            "--group-by-prefix _"
        } else {
            ""
        };
        format!("--label {} {grouping} --no-report", self.label)
    }

    fn worst(&self, sandbox: &Sandbox, train: &str, flags: &str) -> f64 {
        let Self { stem, .. } = self;
        let command = format!("detect {stem}test.csv --train {train} --graph ring {flags}");
        let summary = sandbox.summary(&format!("{command} {}", self.flags()));
        100.0 * least(&per_agent(&summary, "/balanced_accuracy"))
    }

    fn train(&self) -> String {
        format!("{}train.csv", self.stem)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_worst_agent_of_a_ring_averages_84_percent() {
    let sandbox = Sandbox::with_reference();
    let relay = SETS.map(|set| set.worst(&sandbox, &set.train(), ""));
    let average = SETS.map(|set| set.worst(&sandbox, &set.train(), "--fusion average"));
    println!(
        "relay {relay:.1?} {:.2}\naverage {average:.1?} {:.2}",
        mean(&relay),
        mean(&average)
    );

    assert!(mean(&relay) >= 84.0 && mean(&average) >= 78.0);
    for (set, found) in SETS.iter().zip(relay) {
        assert!(found >= set.expected - 1.0, "{}: {found}", set.stem);
    }
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn shuffled_training_rows_with_no_times_do_as_well_as_gaussians_did() {
    let sandbox = Sandbox::with_reference();
    let found = SETS.map(|set| {
        let mut rows = sandbox.rows(&set.train());
        let mut numbered: Vec<_> = (0_u64..).zip(rows.split_off(1)).collect();
        numbered.sort_by_key(|(index, _)| index * index * 2_654_435_761 % 1_000_003);
        rows.extend(numbered.into_iter().map(|(_, row)| row));
        for row in &mut rows {
            row.remove(0);
        }
        sandbox.write_rows("shuffled.csv", &rows);
        set.worst(&sandbox, "shuffled.csv", "")
    });
    println!("shuffled {found:.1?} {:.2}", mean(&found));
    for (set, found) in SETS.iter().zip(found) {
        // The released figures are rounded.
        assert!(found >= set.released - 0.05, "{}: {found}", set.stem);
    }
}

/// A set's model, and its test rows in the model's order.
struct Trial {
    model: Model,
    rows: Vec<Vec<f64>>,
    labels: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Fault {
    /// Each of the agent's columns repeats its median.
    Stuck,
    /// It sends the most extreme scores for the class after the true one.
    Lying,
}

impl Trial {
    fn of(set: &Set, sandbox: &Sandbox) -> Self {
        sandbox.printed(&format!("fit {} {}", set.train(), set.flags()));
        let model = ModelFile::read(&sandbox.path("results/fit/model.toml"), None)
            .unwrap()
            .model;

        let table = sandbox.rows(&format!("{}test.csv", set.stem));
        let index = |name: &str| table[0].iter().position(|each| each == name).unwrap();
        let columns: Vec<usize> = model.columns().map(index).collect();
        let readings =
            |row: &Vec<String>| columns.iter().map(|&at| row[at].parse().unwrap()).collect();
        let label = index(set.label);
        let class = |row: &Vec<String>| model.hypotheses().iter().position(|h| *h == row[label]);
        Self {
            rows: table[1..].iter().map(readings).collect(),
            labels: table[1..].iter().map(|row| class(row).unwrap()).collect(),
            model,
        }
    }

    fn with_stuck(&self, agent: usize) -> Vec<Vec<f64>> {
        let widths = self.model.agents().iter().map(|own| own.columns().len());
        let start: usize = widths.clone().take(agent).sum();
        let mut rows = self.rows.clone();
        for column in start..widths.take(agent + 1).sum() {
            let mut values: Vec<f64> = rows.iter().map(|row| row[column]).collect();
            values.sort_by(f64::total_cmp);
            for row in &mut rows {
                row[column] = values[values.len() / 2];
            }
        }
        rows
    }

    /// The worst healthy agent's balanced accuracy.
    fn worst(&self, is_guarded: bool, fault: Option<(Fault, usize)>) -> f64 {
        let agents = self.model.agents().len();
        let hypotheses = self.model.hypotheses().len();
        let mut relay = Relay::new(agents, hypotheses, self.model.readout().unwrap());
        if is_guarded {
            relay.guards = self.model.guards().to_vec();
        }
        let ring = Topology::Ring.build(agents, false, 1).unwrap();
        let policy = Weighting::Metropolis.policy(&ring, 1).unwrap();
        let mut detector = Method::Relay(relay).detector(&policy, hypotheses).unwrap();

        let rows = match fault {
            Some((Fault::Stuck, agent)) => self.with_stuck(agent),
            _ => self.rows.clone(),
        };
        let mut scorer = Scorer::new(agents);
        let mut evidence = Vec::new();
        for (row, &label) in rows.iter().zip(&self.labels) {
            detector.read(&self.model, row, &mut evidence).unwrap();
            if let Some((Fault::Lying, agent)) = fault {
                let own = &mut evidence[agent * hypotheses..][..hypotheses];
                own.fill(-1e6);
                own[(label + 1) % hypotheses] = 0.0;
            }
            detector.step(&evidence).unwrap();
            scorer.add(label, detector.agents().iter().map(Agent::decision));
        }

        let healthy = (0..agents).filter(|&agent| fault.is_none_or(|(_, faulty)| agent != faulty));
        let scores = healthy.map(|agent| 100.0 * scorer.score(agent).unwrap().balanced_accuracy);
        scores.fold(100.0, f64::min)
    }

    fn mean_over_faulty_agents(&self, fault: Fault) -> f64 {
        let agents = 0..self.model.agents().len();
        mean(
            &agents
                .map(|agent| self.worst(true, Some((fault, agent))))
                .collect::<Vec<_>>(),
        )
    }
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn one_stuck_or_lying_agent_costs_little_and_so_do_the_guards() {
    let sandbox = Sandbox::with_reference();
    let trials = SETS.map(|set| Trial::of(&set, &sandbox));
    let over_sets = |name: &str, score: &dyn Fn(&Trial) -> f64| {
        let scores = trials.each_ref().map(score);
        println!("{name} {scores:.1?} {:.2}", mean(&scores));
        mean(&scores)
    };

    let guarded = over_sets("guarded", &|trial| trial.worst(true, None));
    let unguarded = over_sets("unguarded", &|trial| trial.worst(false, None));
    let stuck = over_sets("stuck", &|trial| {
        trial.mean_over_faulty_agents(Fault::Stuck)
    });
    let lying = over_sets("lying", &|trial| {
        trial.mean_over_faulty_agents(Fault::Lying)
    });
    assert!(unguarded - guarded < 0.3 && stuck >= 78.0 && lying >= 76.0);
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn an_alarm_from_normal_rows_catches_the_plants_faults() {
    let sandbox = Sandbox::with_reference();
    let mut train = sandbox.rows("data/sensors/tep_train.csv");
    train.retain(|row| ["label", "normal"].contains(&row[1].as_str()));
    sandbox.write_rows("normal.csv", &train);
    let test = sandbox.rows("data/sensors/tep_test.csv");
    sandbox.printed(
        "detect data/sensors/tep_test.csv --train normal.csv --normal --ignore label \
         --group-by-prefix _",
    );
    let decisions = sandbox.rows("results/detect/decisions.csv");

    // Runs of 480 rows are joined end to end, so a normal run starts in the wake of a fault.
    let mut on_faults = Vec::new();
    let mut on_normal = Vec::new();
    for (index, (row, decided)) in test.iter().zip(&decisions).skip(1).enumerate() {
        let sounded = 100.0 * f64::from(decided[1] == "abnormal");
        if row[1] != "normal" {
            on_faults.push(sounded);
        } else if index % 480 >= 30 {
            on_normal.push(sounded);
        }
    }
    println!(
        "caught {:.2}, false {:.2}",
        mean(&on_faults),
        mean(&on_normal)
    );
    assert!(mean(&on_faults) >= 84.0 && mean(&on_normal) <= 2.0);
}

//! Alarms that are fitted to normal rows alone.

use folkmoot::detect::{Agent, DetectError, Method, Model, Relay, TrainingColumn, fit_normal};
use folkmoot::network::Weighting;

use crate::support::{normal, policy, rng};

/// Two columns that move together, and one of its own for each other agent. The last never varies.
type Row = [f64; 4];

fn normal_rows(count: usize, seed: u64) -> Vec<Row> {
    let mut rng = rng(seed);
    let mut row = || {
        let shared = 5.0 * normal(&mut rng);
        let [first, second, third] = [(); 3].map(|_| normal(&mut rng));
        [
            shared + 0.3 * first,
            shared + 0.3 * second,
            100.0 + third,
            0.0,
        ]
    };
    (0..count).map(|_| row()).collect()
}

fn columns(rows: &[Row]) -> Vec<TrainingColumn> {
    let column = |(index, agent): (usize, &str)| TrainingColumn {
        name: format!("c{index}"),
        agent: agent.into(),
        readings: rows.iter().map(|row| row[index]).collect(),
    };
    ["pair", "pair", "single", "contact"]
        .into_iter()
        .enumerate()
        .map(column)
        .collect()
}

fn model(false_alarms: f64) -> Model {
    fit_normal(&columns(&normal_rows(6000, 1)), false_alarms)
        .unwrap()
        .model
}

/// The first agent after each row.
fn run(model: &Model, rows: &[Row]) -> Vec<Agent> {
    let method = Method::Relay(Relay::new(3, 2, model.readout().unwrap()));
    let mut detector = method
        .detector(&policy("complete", 3, Weighting::Metropolis), 2)
        .unwrap();
    let mut evidence = Vec::new();
    let after = |row: &Row| {
        detector.read(model, row, &mut evidence).unwrap();
        detector.step(&evidence).unwrap();
        detector.agents()[0].without_memory()
    };
    rows.iter().map(after).collect()
}

fn share_abnormal(agents: &[Agent]) -> f64 {
    let abnormal = agents.iter().filter(|agent| agent.decision() == Some(1));
    abnormal.count() as f64 / agents.len() as f64
}

fn changed(count: usize, change: impl Fn(&mut Row)) -> Vec<Row> {
    let mut rows = normal_rows(count, 2);
    rows.iter_mut().for_each(change);
    rows
}

#[test]
fn new_normal_rows_sound_it_about_as_often_as_was_asked() {
    for asked in [0.01, 0.1] {
        let found = share_abnormal(&run(&model(asked), &normal_rows(20_000, 2)));
        assert!((0.6 * asked..1.5 * asked).contains(&found), "{found}");
    }
}

#[test]
fn it_names_the_agent_whose_columns_part_or_whose_contact_closes() {
    let model = model(0.01);
    // Each reading of the pair stays well within its own range.
    let parted = changed(200, |row| row[0] += 3.0);
    let closed = changed(200, |row| row[3] = 1.0);
    for (rows, suspect) in [(parted, 0), (closed, 2)] {
        let agents = run(&model, &rows);
        let named = agents.iter().filter(|agent| agent.suspect == Some(suspect));
        assert!(named.count() > 195);
    }
}

#[test]
fn a_silent_column_is_no_fault_and_silence_everywhere_is_not_normal() {
    let model = model(0.01);
    let one_silent = run(&model, &changed(5000, |row| row[1] = f64::NAN));
    assert!(share_abnormal(&one_silent) < 0.015);

    let mut rows = normal_rows(40, 2);
    rows[20..].fill([f64::NAN; 4]);
    let agents = run(&model, &rows);
    assert_eq!(agents[19].decision(), Some(0));
    assert_eq!(agents[39].decision(), None);
}

#[test]
fn a_wild_reading_neither_deafens_it_nor_rings_on() {
    let mut training = normal_rows(6000, 1);
    training[100][2] = 1e9;
    let model = fit_normal(&columns(&training), 0.01).unwrap().model;
    assert!(share_abnormal(&run(&model, &changed(200, |row| row[2] += 5.0))) > 0.95);

    let mut rows = normal_rows(100, 2);
    rows[10][2] = 1e50;
    let agents = run(&model, &rows);
    assert_eq!(agents[10].decision(), Some(1));
    assert!(share_abnormal(&agents[40..]) < 0.1);
}

#[test]
fn drift_shows_in_the_late_rate_of_false_alarms() {
    let late = |rows: &[Row]| {
        fit_normal(&columns(rows), 0.01)
            .unwrap()
            .findings
            .late_false_alarms
    };
    let mut rows = normal_rows(3000, 1);
    assert!(late(&rows).unwrap() < 0.025);

    for row in &mut rows[2400..] {
        row[2] += 4.0;
    }
    assert!(late(&rows).unwrap() > 0.5);
}

#[test]
fn too_few_rows_are_refused() {
    let few = DetectError::FewNormalRows {
        rows: 0,
        needed: 30,
    };
    assert_eq!(
        fit_normal(&columns(&[[f64::NAN; 4]; 50]), 0.01).unwrap_err(),
        few
    );
    assert!(fit_normal(&columns(&normal_rows(29, 1)), 0.01).is_err());
}

//! What every family of likelihoods must do. A new family is checked with no change here.

use folkmoot::detect::likelihood::{FAMILIES, FamilyTask, with_family};
use folkmoot::detect::{
    Agent, DetectError, Detector, Family, FromLabels, Model, Recipe, Scorer, Step, TrainingColumn,
    fit, fit_family,
};
use folkmoot::limits::MAGNITUDE;
use folkmoot::network::Weighting;
use rand::RngExt;

use crate::moving_mean::MovingMean;
use crate::support::{normal, policy, rng};

const CLASSES: usize = 3;
const AGENTS: usize = 2;
/// Each column's name, after its agent's. One agent has two columns, and the other has one.
const COLUMNS: [(&str, &str); 3] = [("pump", "flow"), ("pump", "heat"), ("valve", "angle")];
/// The rows for which a class holds.
const SPELL: usize = 100;

type Readings = [f64; COLUMNS.len()];

const MISSING: Readings = [f64::NAN; COLUMNS.len()];

fn label_of(row: usize) -> usize {
    row / SPELL % CLASSES
}

/// Two spells of each class. The classes are ten deviations apart in every column.
fn separated_rows(seed: u64) -> Vec<Readings> {
    let mut rng = rng(seed);
    let mut rows = Vec::new();
    for row in 0..2 * CLASSES * SPELL {
        let mean = 10.0 * label_of(row) as f64;
        rows.push(std::array::from_fn(|_| mean + normal(&mut rng)));
    }
    rows
}

/// The same with gaps, and with the largest and smallest readings that are allowed.
fn extreme_rows(seed: u64) -> Vec<Readings> {
    let extremes = [f64::NAN, 0.0, 5e-324, -1e-300, 1e9, MAGNITUDE, -MAGNITUDE];
    let mut rng = rng(seed);
    let mut rows = separated_rows(seed);
    for reading in rows.as_flattened_mut() {
        if rng.random_bool(0.3) {
            *reading = extremes[rng.random_range(0..extremes.len())];
        }
    }
    rows
}

/// A model of each built-in family, and one of a family that is sure to have memory.
fn fit_every_family(rows: &[Readings]) -> Vec<Model> {
    let mut columns = Vec::new();
    for (index, (agent, name)) in COLUMNS.into_iter().enumerate() {
        columns.push(TrainingColumn {
            name: name.into(),
            agent: agent.into(),
            readings: rows.iter().map(|row| row[index]).collect(),
        });
    }
    let hypotheses: Vec<String> = (0..CLASSES).map(|class| class.to_string()).collect();
    let labels: Vec<_> = (0..rows.len()).map(label_of).map(Some).collect();

    let mut fits = Vec::new();
    for family in FAMILIES {
        let recipe = Recipe {
            family: Some(family),
            is_private: false,
        };
        fits.push(fit(&columns, hypotheses.clone(), &labels, recipe));
    }
    fits.push(fit_family::<MovingMean>(&columns, hypotheses, &labels));
    fits.into_iter().map(|fit| fit.unwrap().model).collect()
}

fn models() -> Vec<Model> {
    fit_every_family(&separated_rows(1))
}

fn new_detector() -> Detector {
    let path = policy("path", AGENTS, Weighting::Random);
    Detector::new(path, CLASSES, Step::adaptive(0.5).unwrap()).unwrap()
}

/// Reads and steps through rows, and returns the last one's evidence.
fn run(detector: &mut Detector, model: &Model, rows: &[Readings]) -> Vec<f64> {
    let mut evidence = Vec::new();
    for readings in rows {
        detector.read(model, readings, &mut evidence).unwrap();
        detector.step(&evidence).unwrap();
    }
    evidence
}

#[track_caller]
fn assert_no_evidence(model: &Model, evidence: &[f64]) {
    for own in evidence.chunks(CLASSES) {
        let is_flat = own.iter().all(|value| (value - own[0]).abs() <= 1e-9);
        assert!(is_flat, "{}: {own:?}", model.family());
    }
}

#[track_caller]
fn assert_always_finite(model: &Model, rows: &[Readings]) {
    let mut detector = new_detector();
    for &readings in rows {
        let mut numbers = run(&mut detector, model, &[readings]);
        for agent in detector.agents() {
            numbers.extend(&agent.likelihood_memory);
        }
        let is_finite = numbers.iter().all(|number| number.is_finite());
        assert!(is_finite, "{} at {readings:?}", model.family());
    }
}

#[test]
fn families_have_distinct_names() {
    for (index, family) in FAMILIES.iter().enumerate() {
        assert!(!FAMILIES[..index].contains(family), "{family}");
    }
}

#[test]
fn a_fit_keeps_the_agents_and_columns_in_order() {
    for model in models() {
        let family = model.family();
        let agents: Vec<&str> = model.agents().iter().map(|agent| agent.name()).collect();
        assert_eq!(agents, ["pump", "valve"], "{family}");
        assert_eq!(model.agents()[0].columns(), ["flow", "heat"], "{family}");
        assert_eq!(model.agents()[1].columns(), ["angle"], "{family}");
    }
}

#[test]
fn a_fit_tells_well_separated_classes_apart_on_new_rows() {
    for model in models() {
        let mut detector = new_detector();
        let mut scorer = Scorer::new(AGENTS);
        for (row, readings) in separated_rows(2).into_iter().enumerate() {
            run(&mut detector, &model, &[readings]);
            scorer.add(label_of(row), detector.agents().iter().map(Agent::decision));
        }

        // This leaves room for a delay of some rows after each change.
        for agent in 0..AGENTS {
            let accuracy = scorer.score(agent).unwrap().balanced_accuracy;
            assert!(accuracy > 0.9, "{}: {accuracy}", model.family());
        }
    }
}

#[test]
fn a_fit_is_repeatable() {
    assert_eq!(format!("{:?}", models()), format!("{:?}", models()));
}

#[test]
fn evidence_and_memory_are_finite_for_any_readings_within_the_limit() {
    let mut models = models();
    models.extend(fit_every_family(&extreme_rows(3)));
    for model in &models {
        assert_always_finite(model, &extreme_rows(4));
    }
}

#[test]
fn columns_that_were_constant_or_empty_in_training_give_no_evidence() {
    let rows = vec![[7.0, f64::NAN, 0.0]; 2 * CLASSES * SPELL];
    for model in fit_every_family(&rows) {
        assert_always_finite(&model, &extreme_rows(4));
        let evidence = run(&mut new_detector(), &model, &separated_rows(2));
        assert_no_evidence(&model, &evidence);
    }
}

#[test]
fn missing_readings_give_no_evidence_at_the_start_or_after_a_long_gap() {
    for model in models() {
        let mut detector = new_detector();
        assert_no_evidence(&model, &run(&mut detector, &model, &[MISSING]));

        // A family may go on with what it remembers through a short gap.
        run(&mut detector, &model, &separated_rows(2));
        assert_no_evidence(&model, &run(&mut detector, &model, &[MISSING; 1000]));
    }
}

#[test]
fn evidence_does_not_depend_on_what_the_buffer_held() {
    for model in models() {
        let evidence_over = |old: f64| {
            let mut evidence = vec![old; AGENTS * CLASSES];
            let readings = [1.0, f64::NAN, f64::NAN];
            new_detector()
                .read(&model, &readings, &mut evidence)
                .unwrap();
            evidence
        };
        assert_eq!(evidence_over(0.0), evidence_over(9.0), "{}", model.family());
    }
}

#[test]
fn idling_equals_reading_nothing() {
    for model in models() {
        for gap in [0, 1, 5, 40] {
            let mut detector = new_detector();
            run(&mut detector, &model, &separated_rows(2));
            let mut idled = detector.agents()[0].clone();
            model.agents()[0].idle(&mut idled, gap as u64).unwrap();

            run(&mut detector, &model, &vec![MISSING; gap]);
            let expected = &detector.agents()[0].likelihood_memory;
            for (found, expected) in idled.likelihood_memory.iter().zip(expected) {
                let is_close = (found - expected).abs() <= 1e-9 * expected.abs();
                assert!(is_close, "{} after {gap} rows", model.family());
            }
        }
    }
}

#[test]
fn stopping_and_resuming_equals_one_run() {
    let mut rows = separated_rows(2);
    rows[20..25].fill(MISSING);

    for model in models() {
        let mut uncut = new_detector();
        for (row, &readings) in rows.iter().enumerate() {
            let stored = serde_json::to_string(uncut.agents()).unwrap();
            let mut resumed = new_detector();
            let agents: Vec<Agent> = serde_json::from_str(&stored).unwrap();
            resumed.restore(agents).unwrap();

            // Resuming goes second, so a family that kept state in itself would read the row twice.
            run(&mut uncut, &model, &[readings]);
            run(&mut resumed, &model, &[readings]);
            assert_eq!(
                resumed.agents(),
                uncut.agents(),
                "{}, {row}",
                model.family()
            );
        }
    }
}

#[test]
fn an_agent_needs_only_its_own_part_of_the_model() {
    let rows = separated_rows(2);
    for model in models() {
        let together = run(&mut new_detector(), &model, &rows);

        let part = model.select(&[1]).unwrap();
        let mut agent = Agent::new(CLASSES).unwrap();
        let mut evidence = [0.0; CLASSES];
        for readings in &rows {
            let own_model = &part.agents()[0];
            own_model
                .read(&mut agent, &readings[2..], &mut evidence)
                .unwrap();
        }
        assert_eq!(evidence, together[CLASSES..], "{}", model.family());
    }
}

/// Makes a model again from its stored form, for some hypotheses.
struct Reload<'a> {
    model: &'a Model,
    hypotheses: &'a [String],
}

impl FamilyTask for Reload<'_> {
    type Output = Result<Model, DetectError>;

    fn run<F: FromLabels>(self) -> Self::Output {
        let likelihoods = self.model.likelihoods::<F>().unwrap();
        let stored = serde_json::to_string(&likelihoods).unwrap();
        let reloaded: Vec<F> = serde_json::from_str(&stored).unwrap();
        assert!(reloaded.iter().eq(likelihoods), "{}", F::NAME);
        Model::new(self.hypotheses.to_vec(), reloaded)
    }
}

fn reload(model: &Model, hypotheses: &[String]) -> Result<Model, DetectError> {
    let task = Reload { model, hypotheses };
    if model.family() == MovingMean::NAME {
        return task.run::<MovingMean>();
    }
    with_family(model.family(), task).unwrap()
}

#[test]
fn the_stored_form_gives_the_same_evidence() {
    let rows = separated_rows(2);
    for model in models() {
        let reloaded = reload(&model, model.hypotheses()).unwrap();
        assert_eq!(
            run(&mut new_detector(), &reloaded, &rows),
            run(&mut new_detector(), &model, &rows),
            "{}",
            model.family()
        );
    }
}

#[test]
fn parameters_for_another_count_of_hypotheses_are_refused() {
    for model in models() {
        for count in [CLASSES - 1, CLASSES + 1] {
            let hypotheses: Vec<String> = (0..count).map(|class| class.to_string()).collect();
            assert!(reload(&model, &hypotheses).is_err(), "{}", model.family());
        }
    }
}

#[test]
fn a_row_that_cannot_be_read_changes_no_agent() {
    for model in models() {
        let mut detector = new_detector();
        run(&mut detector, &model, &separated_rows(2));
        let mut agents = detector.agents().to_vec();

        let too_short = detector.read(&model, &[1.0, 2.0], &mut Vec::new());
        assert!(too_short.is_err());
        assert_eq!(detector.agents(), agents);

        agents[1].likelihood_memory.push(1.0);
        detector.restore(agents.clone()).unwrap();
        let other_memory = detector.read(&model, &[1.0, 2.0, 3.0], &mut Vec::new());
        assert_eq!(other_memory, Err(DetectError::OtherModel("valve".into())));
        assert_eq!(detector.agents(), agents);
    }
}

#[test]
fn the_suite_would_notice_a_row_that_is_read_twice() {
    let model = models().pop().unwrap();
    let rows = separated_rows(2);
    let once = run(&mut new_detector(), &model, &[rows[0], rows[1]]);
    let twice = run(&mut new_detector(), &model, &[rows[0], rows[0], rows[1]]);
    assert_ne!(once, twice);
}

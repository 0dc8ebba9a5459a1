use folkmoot::detect::{
    AgentModel, ColumnModel, DetectError, Fitted, Gaussian, TrainingColumn, fit,
};

use crate::support::{assert_close, normal, rng};

fn column(name: &str, agent: &str, readings: &[f64]) -> TrainingColumn {
    TrainingColumn {
        name: name.into(),
        agent: agent.into(),
        readings: readings.to_vec(),
    }
}

fn fit_two_classes(columns: &[TrainingColumn], labels: &[usize]) -> Result<Fitted, DetectError> {
    fit(columns, vec!["low".into(), "high".into()], labels)
}

/// Unit Gaussians one apart, with nine rows of the first class for each of the second.
fn shifted_noise(rows: usize, seed: u64) -> (Vec<f64>, Vec<usize>) {
    let mut rng = rng(seed);
    (0..rows)
        .map(|row| usize::from(row % 10 == 0))
        .map(|label| (label as f64 + normal(&mut rng), label))
        .unzip()
}

#[test]
fn laws_are_class_moments_with_a_floor() {
    let columns = [
        column("x", "x", &[0.0, 0.0, 0.0, 4.0, 10.0, 16.0]),
        column("constant", "constant", &[0.1; 6]),
    ];
    let model = fit_two_classes(&columns, &[0, 0, 0, 1, 1, 1])
        .unwrap()
        .model;
    let laws = &model.agents()[0].columns[0].laws;
    assert_eq!((laws[0].mean(), laws[1].mean()), (0.0, 10.0));
    assert_close(laws[0].deviation(), 0.3 * 37_f64.sqrt(), 1e-14);
    assert_close(laws[1].deviation(), 24_f64.sqrt(), 1e-14);
    assert_eq!(model.agents()[1].columns[0].laws, []);
}

#[test]
fn the_factor_discounts_copies_of_a_column() {
    let (readings, labels) = shifted_noise(30_000, 1);
    let mut columns = vec![column("honest", "honest", &readings)];
    columns.extend(["a", "b", "c", "d"].map(|name| column(name, "copies", &readings)));
    let model = fit_two_classes(&columns, &labels).unwrap().model;
    assert_close(model.agents()[0].factor, 1.0, 0.03);
    assert_close(
        model.agents()[1].factor,
        model.agents()[0].factor / 4.0,
        1e-9,
    );
}

#[test]
fn an_agent_depends_on_its_own_columns_alone() {
    let ((own, labels), (other, _)) = (shifted_noise(300, 1), shifted_noise(300, 2));
    let alone = fit_two_classes(&[column("x", "x", &own)], &labels)
        .unwrap()
        .model;
    let together = fit_two_classes(&[column("y", "y", &other), column("x", "x", &own)], &labels)
        .unwrap()
        .model;
    assert_eq!(alone.agents()[0], together.agents()[1]);
}

#[test]
fn a_wild_training_reading_counts_as_missing() {
    let (mut readings, labels) = shifted_noise(300, 1);
    let mut fitted = |value: f64| {
        readings[7] = value;
        fit_two_classes(&[column("x", "x", &readings)], &labels).unwrap()
    };
    let (wild, missing) = (fitted(9999.0), fitted(f64::NAN));
    assert_eq!(wild.model, missing.model);
    assert_eq!(wild.wild_readings, [("x".to_owned(), 1)]);
}

#[test]
fn evidence_is_scaled_capped_and_withheld() {
    let laws = vec![Gaussian::new(0.0, 1.0), Gaussian::new(4.0, 1.0)];
    let agent = AgentModel {
        name: "a".into(),
        factor: 0.5,
        columns: vec![ColumnModel {
            name: "x".into(),
            laws,
        }],
    };
    let evidence = |reading: f64| {
        let mut evidence = [9.0; 2];
        agent.evidence(&[reading], &mut evidence);
        evidence
    };
    assert_eq!(evidence(1.0), [0.0, -2.0]);
    assert_eq!(evidence(10.0), [-5.0, 0.0]);
    assert_eq!([10.01, f64::NAN, 1e50].map(evidence), [[0.0; 2]; 3]);
}

#[test]
fn a_class_with_two_rows_is_refused() {
    let error = fit_two_classes(
        &[column("x", "x", &[1.0, 2.0, 3.0, 4.0, 5.0])],
        &[0, 0, 0, 1, 1],
    )
    .unwrap_err();
    assert_eq!(
        error,
        DetectError::RareClass {
            name: "high".into(),
            rows: 2
        }
    );
}

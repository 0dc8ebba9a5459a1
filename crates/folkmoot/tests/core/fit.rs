//! The Gaussian likelihood. What every likelihood must do is in `likelihoods.rs`.

use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianColumn, GaussianLikelihood};
use folkmoot::detect::{DetectError, Fitted, Likelihood, TrainingColumn, fit_family};

use crate::support::{assert_close, normal, rng};

fn column(name: &str, agent: &str, readings: &[f64]) -> TrainingColumn {
    TrainingColumn {
        name: name.into(),
        agent: agent.into(),
        readings: readings.to_vec(),
    }
}

fn fit_two_classes(columns: &[TrainingColumn], labels: &[usize]) -> Result<Fitted, DetectError> {
    let labels: Vec<_> = labels.iter().copied().map(Some).collect();
    fit_family::<GaussianLikelihood>(columns, vec!["low".into(), "high".into()], &labels)
}

fn agents(fitted: &Fitted) -> Vec<&GaussianLikelihood> {
    fitted.model.likelihoods().unwrap()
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
    let fitted = fit_two_classes(&columns, &[0, 0, 0, 1, 1, 1]).unwrap();
    let agents = agents(&fitted);

    let laws = &agents[0].columns[0].laws;
    assert_eq!(laws[0].mean(), 0.0);
    assert_eq!(laws[1].mean(), 10.0);
    assert_close(laws[0].deviation(), 0.3 * 37_f64.sqrt(), 1e-14);
    assert_close(laws[1].deviation(), 24_f64.sqrt(), 1e-14);

    assert_eq!(agents[1].columns[0].laws, []);
    assert_eq!(fitted.findings.constant_columns, ["constant"]);
}

#[test]
fn the_factor_discounts_copies_of_a_column() {
    let (readings, labels) = shifted_noise(30_000, 1);
    let mut columns = vec![column("honest", "honest", &readings)];
    columns.extend(["a", "b", "c", "d"].map(|name| column(name, "copies", &readings)));

    let fitted = fit_two_classes(&columns, &labels).unwrap();
    let agents = agents(&fitted);
    assert_close(agents[0].factor, 1.0, 0.03);
    assert_close(agents[1].factor, agents[0].factor / 4.0, 1e-9);
}

#[test]
fn an_agent_depends_on_its_own_columns_alone() {
    let (own, labels) = shifted_noise(300, 1);
    let (other, _) = shifted_noise(300, 2);
    let columns = [column("y", "y", &other), column("x", "x", &own)];

    let alone = fit_two_classes(&columns[1..], &labels).unwrap();
    let together = fit_two_classes(&columns, &labels).unwrap();
    assert_eq!(agents(&alone)[0], agents(&together)[1]);
}

#[test]
fn an_outlier_in_training_counts_as_missing() {
    let (mut readings, labels) = shifted_noise(300, 1);
    let mut fit_with = |value: f64| {
        readings[7] = value;
        fit_two_classes(&[column("x", "x", &readings)], &labels).unwrap()
    };

    let with_outlier = fit_with(9999.0);
    let with_gap = fit_with(f64::NAN);
    assert_eq!(agents(&with_outlier), agents(&with_gap));
    assert_eq!(with_outlier.findings.outliers, [("x".to_owned(), 1)]);
}

#[test]
fn evidence_is_scaled_and_capped() {
    let likelihood = GaussianLikelihood {
        name: "a".into(),
        factor: 0.5,
        columns: vec![GaussianColumn {
            name: "x".into(),
            laws: vec![Gaussian::new(0.0, 1.0), Gaussian::new(4.0, 1.0)],
            limits: None,
        }],
    };
    let evidence = |reading: f64| {
        let mut evidence = [9.0; 2];
        likelihood.evidence(
            &[reading],
            &mut vec![0.0; likelihood.memory_len()],
            &mut evidence,
        );
        evidence
    };

    assert_eq!(evidence(1.0), [0.0, -2.0]);
    assert_eq!(evidence(10.0), [-5.0, 0.0]);
    assert_eq!(evidence(f64::NAN), [0.0; 2]);

    // Beyond both laws, a reading counts as the nearest usual one.
    assert_eq!([10.01, 1e50].map(evidence), [evidence(6.0); 2]);
    assert_eq!([-6.01, -1e50].map(evidence), [evidence(-2.0); 2]);
}

#[test]
fn a_class_with_two_rows_is_refused() {
    let columns = [column("x", "x", &[1.0, 2.0, 3.0, 4.0, 5.0])];
    let error = fit_two_classes(&columns, &[0, 0, 0, 1, 1]).unwrap_err();

    let name = "high".into();
    assert_eq!(error, DetectError::RareClass { name, rows: 2 });
}

//! Others' data and results, which cannot be distributed with the project. See `docs/development.md`.

use crate::support::*;

const FORECASTS: [(&str, &str); 4] = [
    ("trump_approval", "0.01"),
    ("electric_load", "1e-8"),
    ("regional_load", "1e-8"),
    ("flusight_us", "1e-9"),
];

fn worst_on_a_ring(sandbox: &Sandbox, test: &str, train: &str, flags: &str) -> f64 {
    least(&per_agent(
        &sandbox.summary(&format!(
            "detect {test} --train {train} --label label --graph ring {flags}"
        )),
        "/balanced_accuracy",
    ))
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_defaults_work_on_real_sensors() {
    let sandbox = Sandbox::with_reference();
    assert!(
        worst_on_a_ring(
            &sandbox,
            "data/room_test.csv",
            "data/room_train.csv",
            "--group-by-prefix _"
        ) >= 0.79
    );
    assert!(worst_on_a_ring(&sandbox, "data/arem_test.csv", "data/arem_train.csv", "") >= 0.52);
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn a_glitching_column_costs_under_two_points() {
    let sandbox = Sandbox::with_reference();
    let worst =
        |[test, train]: [&str; 2]| worst_on_a_ring(&sandbox, test, train, "--group-by-prefix _");
    let files = ["data/room_test.csv", "data/room_train.csv"];
    let clean = worst(files);
    for part in 0..2 {
        let table = sandbox.rows(files[part]);
        for column in 1..table[0].len() - 1 {
            let (mut rows, mut files) = (table.clone(), files);
            rows.iter_mut()
                .skip(37)
                .step_by(100)
                .for_each(|row| row[column] = "9999".into());
            sandbox.write_rows("glitched.csv", &rows);
            files[part] = "glitched.csv";
            assert!(
                worst(files) > clean - 0.02,
                "{} in {files:?}",
                table[0][column]
            );
        }
    }
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn every_column_of_opera_is_reproduced() {
    let sandbox = Sandbox::with_reference();
    for (name, eta) in FORECASTS {
        let (data, reference) = (
            format!("data/{name}.csv"),
            format!("reference/opera_{name}.csv"),
        );
        for column in sandbox.rows(&reference)[0]
            .iter()
            .filter(|column| *column != "date")
        {
            let flags = match column.as_str() {
                "hedge_loss" => format!("--rule hedge --eta {eta}"),
                "hedge_gradient" => format!("--rule hedge --signal gradient --eta {eta}"),
                "fixed_share" => format!("--rule fixed-share --eta {eta}"),
                "mlpol" | "best_convex" => "--rule mlpol".into(),
                "mlpol_regret" => "--signal regret".into(),
                "mlpol_absolute" => "--rule mlpol --loss absolute".into(),
                "mlpol_pinball_0.9" => "--rule mlpol --loss pinball:0.9".into(),
                "boa" => "--rule boa".into(),
                other => panic!("no flags for {other}"),
            };
            let summary = sandbox.summary(&format!("forecast {data} --outcome y {flags}"));
            let (ours, theirs) = (
                sandbox.column("results/forecast/forecasts.csv", "forecast"),
                sandbox.column(&reference, column),
            );
            assert_eq!(ours.len(), theirs.len());
            if column == "best_convex" {
                let total: f64 = theirs
                    .iter()
                    .zip(sandbox.column(&data, "y"))
                    .map(|(forecast, outcome)| (forecast - outcome).powi(2))
                    .sum();
                assert!(
                    number(&summary["baselines"]["best_convex"]["loss"])
                        <= total / theirs.len() as f64 * (1.0 + 1e-12),
                    "{name}"
                );
            } else {
                let gaps: Vec<f64> = ours
                    .iter()
                    .zip(&theirs)
                    .map(|(ours, theirs)| (ours / theirs - 1.0).abs())
                    .collect();
                assert!(
                    gaps.iter().all(|&gap| gap <= 1e-9),
                    "{name} {column}: {}",
                    most(&gaps)
                );
            }
        }
    }
    assert_relative(
        per_agent(
            &sandbox.summary("forecast data/flusight_us.csv --outcome y --rule boa"),
            "/rmse",
        )[0],
        3598.58,
        2e-6,
    );
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn rings_match_the_prototype_and_complete_graphs_the_central_result() {
    let sandbox = Sandbox::with_reference();
    // The plain mean, central `mlpol`, and the mean and worst agents of a ring under `hedge` and `mlpol`.
    let figures = [
        "0.841418 0.625665 1.00815 1.01740 0.625826 0.635687",
        "1560.17 1457.48 1478.43 1478.43 1457.48 1457.48",
        "1773.58 1056.9 1648.12 1879.19 1418.14 1690.16",
        "4354.41 3916.8 4352.81 4496.37 4226.07 5015.69",
    ];
    for ((name, _), expected) in FORECASTS.iter().zip(figures) {
        let run =
            |flags: &str| sandbox.summary(&format!("forecast data/{name}.csv --outcome y {flags}"));
        let baselines = &run("--rule mlpol")["baselines"];
        let mut found = vec![
            number(&baselines["mean"]["rmse"]),
            number(&baselines["central"]["rmse"]),
        ];
        for rule in ["hedge", "mlpol"] {
            let (ring, complete) = (
                run(&format!("--rule {rule} --graph ring")),
                run(&format!("--rule {rule} --graph complete")),
            );
            let errors = per_agent(&ring, "/rmse");
            found.extend([
                errors.iter().sum::<f64>() / errors.len() as f64,
                most(&errors),
            ]);
            assert_eq!(ring["wild"]["rows"], 0);
            let central = number(&complete["baselines"]["central"]["rmse"]);
            per_agent(&complete, "/rmse")
                .into_iter()
                .for_each(|error| assert_relative(error, central, 1e-9));
        }
        for (found, expected) in found.into_iter().zip(expected.split(' ')) {
            assert_eq!(
                format!("{found:.*}", expected.split_once('.').unwrap().1.len()),
                expected,
                "{name}"
            );
        }
    }
}

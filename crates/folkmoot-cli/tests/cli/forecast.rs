use serde_json::{Value, json};

use crate::support::*;

const POLLS: &str = "forecast examples/polls/approval.csv --outcome average --rule mlpol";

#[test]
fn the_polls_give_the_published_errors() {
    let sandbox = Sandbox::new();
    // The central figure is opera's; the others are from an independent NumPy prototype.
    let central = sandbox.summary(POLLS);
    assert_relative(per_agent(&central, "/rmse")[0], 0.625665, 1e-6);
    assert_relative(
        number(&central["baselines"]["mean"]["rmse"]),
        0.841418,
        1e-6,
    );
    assert_eq!(
        sandbox.rows("results/forecast/forecasts.csv")[0],
        ["date", "forecast"]
    );
    assert_relative(
        sandbox
            .column("results/forecast/weights.csv", "weight")
            .iter()
            .sum(),
        1.0,
        1e-12,
    );

    let ring = sandbox.summary(&format!("{POLLS} --graph ring"));
    assert_relative(most(&per_agent(&ring, "/rmse")), 0.635687, 1e-6);
    assert_eq!(ring["baselines"], central["baselines"]);
    assert_eq!(sandbox.rows("results/forecast/weights.csv").len(), 26);
}

#[test]
fn one_wild_value_leaves_the_second_half_within_two_percent() {
    let sandbox = Sandbox::new();
    let clean = sandbox.rows("examples/polls/approval.csv");
    let outcomes = sandbox.column("examples/polls/approval.csv", "average");
    let second_half = |rows: &[Vec<String>]| {
        sandbox.write_rows("polls.csv", rows);
        let summary = sandbox.summary("forecast polls.csv --outcome average");
        let errors = sandbox
            .column("results/forecast/forecasts.csv", "forecast")
            .into_iter()
            .zip(&outcomes)
            .skip(500);
        (
            errors
                .map(|(forecast, outcome)| (forecast - outcome).powi(2))
                .sum::<f64>()
                .sqrt(),
            summary["wild"].clone(),
        )
    };
    let (expected, _) = second_half(&clean);
    for column in 1..clean[0].len() {
        let mut rows = clean.clone();
        rows[50][column] = (rows[50][column].parse::<f64>().unwrap() * 1000.0).to_string();
        let (found, wild) = second_half(&rows);
        assert_relative(found, expected, 0.02);
        assert_eq!(
            (&wild["rows"], &wild["first"][0]["row"]),
            (&json!(1), &json!(51))
        );
    }
}

#[test]
fn the_papers_case_keeps_within_its_bounds() {
    let sandbox = Sandbox::new();
    for graph in ["complete", "ring", "star"] {
        let summary = sandbox.summary(&format!(
            "forecast examples/ten-experts/rounds.csv --outcome outcome --loss absolute --graph {graph} --rule hedge --weights laplacian --loss-bound 1 --horizon 2000"
        ));
        let (regret, bounds) = (
            most(&per_agent(&summary, "/regret")),
            summary["bounds"].as_array().unwrap(),
        );
        assert!(bounds.len() == 2 && bounds.iter().all(|bound| regret <= number(&bound["value"])));
        assert_eq!(bounds[0]["vacuous"], graph != "complete");
        assert!(graph != "complete" || (regret - 24.44).abs() < 0.005);
    }
}

#[test]
fn gaps_are_sleeping_experts_and_rounds_not_learnt() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "when,y,a,b,note\n=1,1,1,3,x\nb,2,,,x\nc,4,NA,5,x\nd,,10,20,x\n",
    );
    let summary =
        sandbox.summary("forecast t.csv --outcome Y --time when --experts b,a --rule mlpol");
    assert_eq!(
        sandbox.read("results/forecast/forecasts.csv"),
        "when,forecast\n'=1,2.0\nb,\nc,5.0\nd,10.0\n"
    );
    assert_eq!(
        summary["agents"],
        json!([{"name": "forecast", "loss": 1.0, "rmse": 1.0, "regret": 1.0}])
    );
    assert_eq!(
        [
            &summary["baselines"]["best_expert"],
            &summary["baselines"]["best_convex"]
        ],
        [&Value::Null; 2]
    );

    sandbox.write("future.csv", "y,a,b\n,1,3\n");
    assert_eq!(
        sandbox.summary("forecast future.csv --outcome y")["agents"][0]["loss"],
        Value::Null
    );
}

#[test]
fn a_late_error_keeps_the_earlier_results() {
    let sandbox = Sandbox::new();
    sandbox.printed(POLLS);
    let before = sandbox.read("results/forecast/forecasts.csv");
    sandbox.write("t.csv", "y,a,\u{1b}b\n0,0.5,0.5\n1,0.5,7\n");
    for (arguments, message) in [
        (
            "forecast t.csv --outcome y --loss log",
            "row 3, column `\\u{1b}b`: the forecast 7.0 is not a probability",
        ),
        (
            "forecast t.csv --outcome y --rule hedge --loss-bound 1",
            "the loss 36 is above --loss-bound 1",
        ),
        (
            "forecast t.csv --outcome y --rule boa --graph ring",
            "central only",
        ),
        (
            "forecast t.csv --outcome y --experts a,y",
            "it is the outcome",
        ),
        (
            "forecast t.csv --outcome y --loss pinball:2",
            "0 < LEVEL < 1",
        ),
        (
            &format!("{POLLS} --graph star --weights uniform"),
            "the weights out of `gallup`",
        ),
        (
            "forecast results/forecast/forecasts.csv --outcome forecast --time date --out o",
            "no columns of forecasts",
        ),
        (
            "forecast results/forecast/weights.csv --outcome weight",
            "would be overwritten",
        ),
    ] {
        sandbox.assert_refused(arguments, message);
    }
    assert_eq!(sandbox.read("results/forecast/forecasts.csv"), before);
}

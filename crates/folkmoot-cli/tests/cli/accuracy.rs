//! The default rule on the reference tables, against a NumPy statement of it.

use serde_json::Value;

use crate::support::*;

/// The RMSE, or the mean log loss. With many series, it is their geometric mean.
fn measure(summary: &Value) -> f64 {
    let key = match summary["method"]["loss"].as_str() {
        Some("log") => "loss",
        _ => "rmse",
    };
    let whole = vec![summary.clone()];
    let series = summary["series"].as_array().unwrap_or(&whole);
    let logs = series
        .iter()
        .map(|each| number(&each["agents"][0][key]).ln());
    (logs.sum::<f64>() / series.len() as f64).exp()
}

#[test]
#[ignore = "needs the reference data"]
fn auto_gives_the_expected_errors_and_its_intervals_cover() {
    let sandbox = Sandbox::with_reference();
    for (table, flags, expected) in [
        ("trump_approval", "", 0.2326),
        ("electric_load", "", 1357.0),
        ("regional_load", "", 1046.0),
        ("flusight_us", "", 3666.0),
        (
            "flusight_panel",
            "--by location,horizon --delay horizon",
            106.9,
        ),
        ("flusight_panel", "--by location,horizon", 106.9),
        ("forecasts/price_de", "--by hour", 5.766),
        ("forecasts/price_np", "--by hour", 2.782),
        ("forecasts/price_de_hourly", "--issued-every 1day", 5.879),
        ("forecasts/spf_unemployment", "--delay 1", 0.3742),
        ("forecasts/inflation_surveys", "--delay 4", 1.244),
        ("forecasts/innsbruck_temp", "", 2.338),
        ("forecasts/innsbruck_rain", "", 4.301),
        ("forecasts/pnw_temp", "--by station --delay 1", 2.483),
        ("forecasts/uk_supply", "", 947.0),
        ("forecasts/m3_monthly", "", 20.68),
        ("forecasts/tennis_odds", "--loss log", 0.4829),
    ] {
        let is_square = !flags.contains("--loss");
        let interval = if is_square { "--interval 0.9" } else { "" };
        let command = format!("forecast data/{table}.csv --outcome y --no-report {flags}");
        let summary = sandbox.summary(&format!("{command} {interval}"));
        assert_relative(measure(&summary), expected, 0.001);

        let series = summary["series"].as_array().map_or(1, Vec::len);
        if is_square && number(&summary["scored_rows"]) > 300.0 * series as f64 {
            let coverage = number(&summary["coverage"]);
            assert!((0.88..=0.92).contains(&coverage), "{table}: {coverage}");
        }
    }
}

#[test]
#[ignore = "needs the reference data"]
fn a_backtest_from_statsforecast_needs_only_its_outcome_and_its_state_forecasts_on() {
    let sandbox = Sandbox::with_reference();
    let run = |table: &str| {
        let flags = "--outcome y --state s --weights-history";
        sandbox.summary(&format!("forecast data/forecasts/{table}.csv {flags}"))
    };
    let past = run("m3_cross_validation");
    assert_eq!(past["series"].as_array().unwrap().len(), 100);
    assert!(!past["experts"].to_string().contains("-80"));
    let experts = past["experts"].as_array().unwrap().len();
    let learnt = sandbox.column("results/forecast/weights.csv", "weight");

    assert_eq!(run("m3_next")["state"]["new_rows"], 600);
    let used = sandbox.column("results/forecast/weights_history.csv", "weight");
    assert_eq!(used.len(), 600 * experts);
    for (row, weights) in used.chunks(experts).enumerate() {
        assert_eq!(weights, &learnt[row / 6 * experts..][..experts]);
    }
}

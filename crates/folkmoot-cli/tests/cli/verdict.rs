//! The headline of `forecast`, and the page under it.

use serde_json::Value;

use crate::support::*;

const POLLS: &str = "forecast examples/polls/approval.csv --outcome average";

fn headline(summary: &Value) -> &str {
    summary["headline"].as_str().unwrap()
}

/// A number from −0.5 to 0.5 that looks random, by the SplitMix64 mixer.
fn noise(seed: usize) -> f64 {
    let mut bits = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 11) as f64 / (1u64 << 53) as f64 - 0.5
}

/// Shops with three experts, who are alike but that the last is too high by `bias`.
fn shops(shops: usize, days: std::ops::Range<usize>, bias: f64, seed: usize) -> String {
    let mut table = "time,shop,y,a,b,c\n".to_owned();
    for day in days {
        for shop in 0..shops {
            let draw = |column: usize| noise(((seed * 1000 + day) * 1000 + shop) * 5 + column);
            let level = 100.0 + 50.0 * draw(0);
            let [y, a, b, c] = [1, 2, 3, 4].map(|column| level + draw(column));
            table += &format!("{day},s{shop},{y},{a},{b},{}\n", c + bias);
        }
    }
    table
}

#[test]
fn the_polls_gain_is_clear_but_the_last_outcome_does_as_well() {
    let sandbox = Sandbox::new();
    let summary = sandbox.summary(&format!("{POLLS} --rule mlpol"));
    // The two errors are opera's.
    let gain = 1.0 - (0.625665_f64 / 0.841418).powi(2);
    assert_relative(number(&summary["gain"]["value"]), gain, 1e-5);

    let [lower, upper] = ["lower", "upper"].map(|end| 100.0 * number(&summary["gain"][end]));
    let expected = format!(
        "Learning beat the plain mean over 1001 rounds: a gain of 44.7% in squared error (95% \
         interval {lower:.1}% to {upper:.1}%). The RMSE is 0.625665, against 0.841418. Repeating \
         the last outcome would have done as well or better."
    );
    assert!(headline(&summary).starts_with(&expected), "{summary}");
    assert!(headline(&sandbox.summary(POLLS)).contains("last outcome would have done as well."));
}

#[test]
fn alike_experts_or_few_rounds_give_no_clear_difference() {
    let sandbox = Sandbox::new();
    let judge = |table: String| {
        sandbox.write("shops.csv", table);
        sandbox.summary("forecast shops.csv --outcome y --by shop --no-report")
    };
    let alike = (0..20).map(|seed| judge(shops(1 + seed % 2 * 9, 0..60, 0.0, seed)));
    let claims = alike.filter(|summary| headline(summary).contains("beat the plain mean"));
    assert!(claims.count() <= 1);

    let short = judge(shops(1, 0..5, 6.0, 0));
    assert!(number(&short["gain"]["value"]) > 0.5);
    assert!(short["gain"]["lower"].is_null());
    assert!(headline(&short).contains("no clear difference"));
    assert!(!headline(&judge(shops(9, 0..1, 6.0, 0))).contains("last outcome"));
}

#[test]
fn following_one_of_three_alike_experts_is_clearly_worse() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shops(1, 0..400, 0.0, 0));
    let page = sandbox.printed("forecast shop.csv --outcome y --by shop --rule hedge --eta 1000");
    let expected = "Learning did worse than the plain mean over 400 rounds: a gain of -";
    assert!(page.starts_with(expected), "{page}");
}

#[test]
fn a_states_headline_is_the_same_whichever_old_rows_are_given() {
    let sandbox = Sandbox::new();
    sandbox.write("past.csv", shops(3, 0..90, 3.0, 0));
    sandbox.write("all.csv", shops(3, 0..100, 3.0, 0));
    sandbox.write("new.csv", shops(3, 88..100, 3.0, 0));
    for (name, flags) in [("central", ""), ("ring", "--graph ring --rule hedge")] {
        let run = |table: &str, state: &str| {
            sandbox.summary(&format!(
                "forecast {table}.csv --outcome y --by shop --state {name}-{state} {flags}"
            ))
        };
        let at_once = run("all", "whole");
        assert!(headline(&at_once).contains("over 300 rounds"));
        run("past", "daily");
        for table in ["new", "all", "new"] {
            assert_eq!(headline(&run(table, "daily")), headline(&at_once));
        }
    }
}

#[test]
fn the_page_shows_the_forecasts_and_stays_short_with_many_series() {
    let sandbox = Sandbox::new();
    sandbox.write("shops.csv", shops(200, 0..40, 3.0, 0) + "40,s0,,90,90,90\n");
    let command = "forecast shops.csv --outcome y --by shop --interval 0.9 --compare boa";
    let summary = sandbox.summary(command);
    let page = sandbox.printed(command);
    let words = page.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "won in 200 of 200 series (100.0%), and the scale-free mean gain is",
        summary["assumed"].as_str().unwrap(),
        "newest series forecast lower upper",
        " 40 s0 ",
        "last outcome",
        "uncorrected",
        "rule boa",
        "expert loss RMSE rounds weight",
        "and 188 more",
        "of the outcomes fell in their 90% intervals",
    ] {
        assert!(words.contains(expected), "no `{expected}` in:\n{page}");
    }
    assert!(page.lines().count() < 60, "{page}");
}

#[test]
fn a_graphs_headline_counts_the_agents_that_lost() {
    let summary = Sandbox::new().summary(&format!("{POLLS} --rule hedge --graph ring"));
    let mean = number(&summary["baselines"]["mean"]["loss"]);
    let losses = per_agent(&summary, "/loss");
    let lost = losses.iter().filter(|&&loss| loss > mean).count();
    let expected = format!("{lost} of 5 agents did worse than the plain mean.");
    assert_eq!(summary["worse_than_mean"], true);
    assert!(headline(&summary).ends_with(&expected), "{summary}");
}

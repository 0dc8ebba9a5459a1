//! `network`, `analyze`, `design` and `tune`.

use serde_json::{Value, json};

use crate::support::*;

/// Two agents that tell `a` from `b`, with more of the study to follow.
const PAIR: &str = "hypotheses = ['a', 'b']\ndelta = 0.1\n[network]\ngraph = 'path'\n[[agents]]\ncount = 2\nfamily = 'gaussian'\nlocation = [0, 1]\nscale = 1\n";

#[test]
fn network_describes_a_graph_and_its_weights_read_back() {
    let sandbox = Sandbox::new();
    let ring = sandbox.summary("network ring --agents 6");
    assert_eq!(
        [&ring["agents"], &ring["edges"], &ring["doubly_stochastic"]],
        [&json!(6), &json!(6), &json!(true)]
    );
    assert_relative(number(&ring["mixing_rate"]), 2.0 / 3.0, 1e-12);

    sandbox.write("g.txt", "=hub z\n=hub y\ny z\nz x\n");
    sandbox.write("p.csv", "agent,perron\nx,4\ny,3\nz,2\n=hub,1\n");
    let made = sandbox.summary("network g.txt --weights hastings --perron p.csv --out made");
    numbers(&made["perron"])
        .into_iter()
        .zip([0.1, 0.2, 0.3, 0.4])
        .for_each(|(found, share)| assert_relative(found, share, 1e-12));
    let read = sandbox.summary("network --weights made/weights.csv");
    [
        "names",
        "edges",
        "perron",
        "mixing_rate",
        "doubly_stochastic",
    ]
    .iter()
    .for_each(|key| assert_eq!(read[key], made[key]));

    sandbox.assert_refused("network ring", "--agents N");
    sandbox.assert_refused("network g.txt --weights hastings", "need --perron");
    sandbox.assert_refused(
        "network ring --agents 5 --directed --weights fastest",
        "undirected",
    );
    sandbox.assert_refused(
        "network --weights made/weights.csv --out made",
        "would be overwritten",
    );
}

#[test]
fn doubly_stochastic_policies_reach_the_ceiling_and_all_adapt_alike() {
    let sandbox = Sandbox::new();
    let summary = sandbox.summary("analyze examples/optimal-policies.toml");
    let runs: Vec<&Value> = summary["runs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|run| run["delta"] == 0.01)
        .collect();
    for run in &runs {
        assert_eq!(
            number(&run["share_of_ceiling"]) > 1.0 - 1e-9,
            run["policy"].as_str().unwrap().starts_with("doubly")
        );
        assert_relative(number(&run["adaptation_time"]), 295.49, 2e-5);
    }
    let times: Vec<f64> = runs
        .iter()
        .map(|run| number(&run["measured_adaptation_time"]))
        .collect();
    assert!(
        times.len() == 10 && most(&times) <= 1.1 * least(&times),
        "{times:?}"
    );
    let last = sandbox.rows("results/analyze/theory.csv").pop().unwrap();
    assert_eq!(
        (&last[..4], last[5].parse().ok()),
        (
            &["doubly-5", "0.01", "1000", "10"].map(String::from)[..],
            runs[9]["error_upper"][9].as_f64()
        )
    );
}

#[test]
fn analyze_says_what_cannot_be_learnt_or_trusted() {
    let sandbox = Sandbox::new();
    let printed = |study: String| {
        sandbox.write("s.toml", study);
        sandbox.printed("analyze s.toml")
    };
    let lying = printed(format!("{PAIR}data = {{ location = [1, 0] }}"));
    assert!(
        lying.starts_with("The network cannot learn")
            && lying.contains("`b` wins")
            && lying.contains("mislead")
    );
    assert!(printed(PAIR.replace("[0, 1]", "0")).contains("`b` ties with it"));
    assert!(
        printed(format!(
            "steps = 2\n{}",
            PAIR.replace("gaussian", "laplace")
        ))
        .contains("Do not trust")
    );
    assert!(
        printed(format!("{PAIR}[[truth]]\nfrom = 90\nhypothesis = 'b'")).contains("not steady")
    );
    assert_eq!(
        sandbox.summary("analyze s.toml --agents 2")["runs"][0]["pairwise_error"]["a"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    printed(PAIR.replace("0.1", "0.0002"));
    let run = &sandbox.summary("analyze s.toml")["runs"][0];
    assert!(run["error_upper"][0] == 0.0 && number(&run["log10_error_upper"][0]) < -1000.0);
}

#[test]
fn a_design_meets_its_target_under_every_truth_and_a_larger_step_does_not() {
    let sandbox = Sandbox::new();
    let design = sandbox.summary("design examples/pipeline.toml --error 1e-3");
    let (study, delta) = (
        sandbox.read("results/design/study.toml"),
        number(&design["delta"]),
    );
    let worst = |truth: &str, tried: f64| {
        let held = format!("hypothesis = {}", design["worst_truth"]);
        let changed = study
            .replace(&held, &format!("hypothesis = '{truth}'"))
            .replace(&format!("delta = {delta}"), &format!("delta = {tried}"));
        sandbox.write("results/design/changed.toml", changed);
        most(&numbers(
            &sandbox.summary("analyze results/design/changed.toml")["runs"][0]["error_upper"],
        ))
    };
    let at = |delta: f64| most(&["calm", "leak", "burst"].map(|truth| worst(truth, delta)));
    assert_relative(at(delta), number(&design["error_upper"]), 1e-9);
    assert!(at(delta) <= 1e-3 && at(1.011 * delta) > 1e-3);

    let quick = sandbox.summary("design examples/pipeline.toml --adapt-within 100");
    assert!(
        (99.0..=100.0).contains(&number(&quick["adaptation_time"]))
            && number(&quick["error_upper"]) > 1e-3
    );
}

#[test]
fn an_impossible_design_is_refused_with_the_best_that_can_be_had() {
    let sandbox = Sandbox::new();
    sandbox.write("blind.toml", PAIR.replace("[0, 1]", "0"));
    sandbox.write("faint.toml", PAIR.replace("[0, 1]", "[0, 0.001]"));
    sandbox.assert_refused(
        "design blind.toml --error 0.01",
        "`b` ties with it. The best that can be had",
    );
    sandbox.assert_refused(
        "design faint.toml --error 0.01",
        "The best that can be had is `metropolis` at delta 0.00001",
    );
    sandbox.assert_refused(
        "design examples/pipeline.toml --error 1e-6 --adapt-within 50",
        "adapts in about 50 steps",
    );
    sandbox.assert_refused("design examples/pipeline.toml", "give --error");
    assert!(!sandbox.path("results").exists());
}

#[test]
fn detect_with_the_flags_of_tune_gives_the_accuracy_that_tune_reported() {
    let sandbox = Sandbox::new();
    sandbox.printed("fit examples/smart-watch/train.csv --label activity");
    let given = "examples/smart-watch/test.csv --model results/fit/model.toml";
    let tuned = sandbox.summary(&format!("tune {given} --graph random:0.5 --seed 3"));
    let (best, flags) = (&tuned["best"], tuned["best"]["flags"].as_str().unwrap());
    let accuracy = number(&best["worst_balanced_accuracy"]);
    assert_eq!(
        least(&per_agent(
            &sandbox.summary(&format!("detect {given} {flags}")),
            "/balanced_accuracy"
        )),
        accuracy
    );
    assert_eq!(best["command"], format!("folkmoot detect {given} {flags}"));
    assert_eq!(
        most(&sandbox.column("results/tune/tuning.csv", "worst_balanced_accuracy")),
        accuracy
    );

    sandbox.write("a;b$(x).txt", "accel gyro\n");
    let odd = sandbox.summary("tune examples/smart-watch/test.csv --train examples/smart-watch/train.csv --label activity --group-by-prefix _ --graph a;b$(x).txt --delta 0.1");
    assert_eq!(
        odd["best"]["flags"],
        "--graph 'a;b$(x).txt' --weights metropolis --delta 0.1"
    );
}

#[test]
fn a_design_finds_the_only_policy_that_can_learn_and_owns_up_to_slow_recovery() {
    let sandbox = Sandbox::new();
    let liars = "[[agents]]\ncount = 2\nfamily = 'gaussian'\nlocation = [0, 0.5]\nscale = 1\ndata.location = [0.6, -0.1]";
    sandbox.write("liars.toml", PAIR.replace("[0, 1]", "[0, 0.3]") + liars);
    assert_eq!(
        sandbox.summary("design liars.toml --error 1e-3")["policy"],
        "optimal"
    );

    sandbox.write(
        "veto.toml",
        PAIR.replace("'gaussian'", "'categorical'").replace(
            "location = [0, 1]\nscale = 1",
            "probabilities = [[0.6, 0.4, 0], [0.3, 0.4, 0.3]]",
        ),
    );
    assert!(
        sandbox
            .printed("design veto.toml --adapt-within 30")
            .contains("this network needs up to")
    );
}

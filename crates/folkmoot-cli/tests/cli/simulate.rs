use serde_json::Value;

use crate::support::*;

/// Runs both on a study, holds every estimate within four standard errors of the theory's interval, and returns
/// the simulation's summary.
pub fn assert_rare_agrees_with_theory(sandbox: &Sandbox, study: &str) -> Value {
    let (theory, rare) = (
        sandbox.summary(&format!("analyze {study}")),
        sandbox.summary(&format!("simulate {study} --method rare")),
    );
    for (theory, rare) in theory["runs"]
        .as_array()
        .unwrap()
        .iter()
        .zip(rare["runs"].as_array().unwrap())
    {
        for (agent, error) in numbers(&rare["error"]).into_iter().enumerate() {
            let (lower, upper) = (
                number(&theory["error_lower"][agent]),
                number(&theory["error_upper"][agent]),
            );
            let margin = 4.0 * number(&rare["standard_error"][agent]);
            assert!(
                (lower - margin..=upper + margin).contains(&error),
                "{error} ± {margin} against {lower} to {upper}"
            );
            assert_eq!(rare["reliable"][agent], true);
        }
    }
    rare
}

#[test]
fn the_rare_estimator_agrees_with_theory_on_a_gaussian_ring_and_near_1e_minus_21() {
    let sandbox = Sandbox::new();
    let agents = |count: usize, gap: f64| {
        format!(
            "[[agents]]\ncount = {count}\nfamily = 'gaussian'\nlocation = [0, {gap}]\nscale = 1\n"
        )
    };
    let ring = format!(
        "hypotheses = ['a', 'b']\ndelta = 0.03\ntrials = 30000\nnetwork.graph = 'ring'\n{}{}",
        agents(10, 0.6),
        agents(20, 0.4)
    );
    sandbox.write("ring.toml", ring);
    assert!(
        most(&numbers(
            &assert_rare_agrees_with_theory(&sandbox, "ring.toml")["runs"][0]["error"]
        )) < 1e-5
    );

    let paper = sandbox
        .read("examples/optimal-policies.toml")
        .replace("optimal-policies/", "examples/optimal-policies/");
    let paper = paper[..paper.find("[[policies]]").unwrap()]
        .replace("delta = [", "delta = 0.001\ntrials = 4000\n# [");
    sandbox.write("paper.toml", paper);
    assert!((1e-22..1e-20).contains(&most(&numbers(
        &assert_rare_agrees_with_theory(&sandbox, "paper.toml")["runs"][0]["error"]
    ))));
}

#[test]
fn plain_simulation_follows_the_theory_and_ignores_the_threads() {
    let sandbox = Sandbox::new();
    let theory = sandbox.summary("analyze examples/pipeline.toml");
    let plain =
        sandbox.summary("simulate examples/pipeline.toml --trials 40000 --seed 3 --threads 3");
    assert_eq!(
        [&plain["trials"], &plain["seed"], &plain["partial"]],
        [&Value::from(40_000), &3.into(), &false.into()]
    );
    for (theory, plain) in theory["runs"]
        .as_array()
        .unwrap()
        .iter()
        .zip(plain["runs"].as_array().unwrap())
    {
        for (agent, error) in numbers(&plain["error"]).into_iter().enumerate() {
            let margin = 4.0 * number(&plain["standard_error"][agent]);
            assert!(
                (number(&theory["error_lower"][agent]) - margin
                    ..=number(&theory["error_upper"][agent]) + margin)
                    .contains(&error)
            );
        }
    }
    assert_relative(
        number(&plain["runs"][1]["measured_adaptation_time"]),
        number(&theory["runs"][1]["measured_adaptation_time"]),
        0.15,
    );
    let rows = sandbox.rows("results/simulate/errors.csv");
    assert_eq!(
        (rows[0][..6].join(","), rows.len()),
        (
            "policy,delta,step,agent,error,standard_error".into(),
            1 + 2 * 1200 * 7
        )
    );
    sandbox.printed("simulate examples/pipeline.toml --trials 40000 --seed 3 --threads 1");
    assert!(sandbox.rows("results/simulate/errors.csv") == rows);
}

#[test]
fn simulating_a_design_finds_its_target_met() {
    let sandbox = Sandbox::new();
    for (study, target, method) in [
        ("pipeline", 0.01, "plain"),
        ("optimal-policies", 0.3, "plain"),
        ("pipeline", 1e-9, "rare"),
    ] {
        sandbox.printed(&format!("design examples/{study}.toml --error {target}"));
        let trials = if method == "rare" { 10_000 } else { 100_000 };
        let run = &sandbox.summary(&format!(
            "simulate results/design/study.toml --method {method} --trials {trials}"
        ))["runs"][0];
        assert!(
            numbers(&run["error"])
                .iter()
                .zip(numbers(&run["standard_error"]))
                .all(|(error, spread)| *error <= target + 4.0 * spread)
        );
        assert!(most(&numbers(&run["error"])) > 0.3 * target);
    }
}

#[test]
fn too_few_trials_are_pointed_out_and_bad_requests_refused() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .printed("simulate examples/pipeline.toml --trials 10")
            .contains("below 0.259 with 95% confidence")
    );
    assert!(
        sandbox
            .printed("simulate examples/pipeline.toml --trials 100 --method rare")
            .contains("Do not trust")
    );
    sandbox.assert_refused(
        "simulate examples/pipeline.toml --trials 10 --method rare",
        "at least 28 trials",
    );
    sandbox.assert_refused(
        "simulate examples/pipeline.toml --trials 0",
        "1 to 1000000000000 trials",
    );
    sandbox.assert_refused(
        "simulate examples/pipeline.toml --agents pump",
        "the agents are `flow-1`",
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_writes_the_trials_finished_so_far() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command("simulate examples/pipeline.toml --trials 1000000000 --json --out stopped");
    // The handler is in place once the folder is there. A signal before the first wave cancels the run outright,
    // so it comes later each time until there is a result.
    let output = (1..=6).find_map(|attempt| {
        let child = command
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while !sandbox.path("stopped").exists() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        std::thread::sleep(std::time::Duration::from_millis(50 << attempt));
        assert!(
            std::process::Command::new("sh")
                .arg("-c")
                .arg(format!("kill -INT {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        Some(child.wait_with_output().unwrap()).filter(|output| !output.stdout.is_empty())
    });
    let output = output.unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &summary["partial"]),
        (Some(1), &Value::from(true))
    );
    sandbox.printed(&format!(
        "simulate examples/pipeline.toml --trials {}",
        summary["trials"]
    ));
    assert!(sandbox.read("stopped/errors.csv") == sandbox.read("results/simulate/errors.csv"));
}

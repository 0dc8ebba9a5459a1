//! The published combination-policy experiment, and real graphs. See `docs/development.md`.

use serde_json::Value;

use crate::simulate::assert_rare_agrees_with_theory;
use crate::support::*;

/// Writes the authors' matrices as weight files, and returns their results.
fn authors_policies(sandbox: &Sandbox) -> Vec<Value> {
    let reference: Value =
        serde_json::from_str(&sandbox.read("reference/optimal_policies_laplace.json")).unwrap();
    let policies = reference["policies"].as_array().unwrap().clone();
    for policy in &policies {
        let rows = (0..10).flat_map(|l| {
            (0..10).map(move |k| format!("{},{},{}\n", l + 1, k + 1, policy["matrix"][l][k]))
        });
        sandbox.write(
            &format!("{}.csv", policy["name"].as_str().unwrap()),
            format!("from,to,weight\n{}", rows.collect::<String>()),
        );
    }
    policies
}

/// Writes `study.toml`: an example's agents and truth, with other settings and some of the authors' policies.
fn authors_study(sandbox: &Sandbox, example: &str, settings: &str, policies: &[&Value]) {
    let example = sandbox.read(&format!("examples/{example}.toml"));
    let agents = &example[example.find("[[").unwrap()..example.find("[network]").unwrap()];
    let entries: String = policies
        .iter()
        .map(|policy| {
            format!(
                "[[policies]]\nweights = '{}.csv'\n",
                policy["name"].as_str().unwrap()
            )
        })
        .collect();
    sandbox.write(
        "study.toml",
        format!("hypotheses = ['first', 'second', 'third']\n{settings}\n{agents}{entries}"),
    );
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_authors_exponents_and_errors_are_matched() {
    let sandbox = Sandbox::with_reference();
    let (policies, mut times, mut compared) = (authors_policies(&sandbox), Vec::new(), 0);
    authors_study(
        &sandbox,
        "optimal-policies",
        "delta = [0.01, 0.002, 0.001]",
        &policies.iter().collect::<Vec<_>>(),
    );
    let summary = sandbox.summary("analyze study.toml");
    for (policy, runs) in policies
        .iter()
        .zip(summary["runs"].as_array().unwrap().chunks(3))
    {
        for (index, wrong) in ["second", "third"].into_iter().enumerate() {
            assert_relative(
                number(&runs[0]["exponents"][wrong]),
                number(&policy["exponents"][index]),
                1e-7,
            );
            for run in runs
                .iter()
                .filter(|_| policy.get("pairwise_error").is_some())
            {
                let expected = &policy["pairwise_error"][run["delta"].to_string()];
                assert_eq!(run["steps"], expected["steps"]);
                assert_relative(
                    number(&run["pairwise_error"][wrong][0]),
                    number(&expected["agent_1"][index]),
                    0.01,
                );
                compared += 1;
            }
        }
        for (agent, error) in numbers(&policy["steady_error"]).into_iter().enumerate() {
            assert!(
                (0.99 * number(&runs[0]["error_lower"][agent])
                    ..=1.01 * number(&runs[0]["error_upper"][agent]))
                    .contains(&error)
            );
        }
        times.push(number(&runs[0]["measured_adaptation_time"]));
    }
    assert!(
        compared >= 12 && most(&times) <= 1.1 * least(&times),
        "{times:?}"
    );
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn real_graphs_have_their_mixing_rates() {
    let sandbox = Sandbox::with_reference();
    // The last figure is the optimum from a semidefinite solver.
    for (file, size, metropolis, laplacian, fastest) in [
        ("karate.mtx", [34, 78], 0.968764, 0.972440, Some(0.953552)),
        (
            "Geant2012.graphml",
            [40, 61],
            0.978834,
            0.986049,
            Some(0.955832),
        ),
        ("ieee118.edges", [118, 179], 0.995750, 0.996985, None),
        ("bcspwr09.mtx", [1723, 2394], 0.999693, 0.999867, None),
    ] {
        let [plain, constant, best] = ["metropolis", "laplacian", "fastest"].map(|weights| {
            sandbox.summary(&format!("network data/graphs/{file} --weights {weights}"))
        });
        assert_eq!(
            [&plain["agents"], &plain["edges"]],
            size.map(Value::from).each_ref()
        );
        assert_relative(number(&plain["mixing_rate"]), metropolis, 6e-7);
        assert_relative(number(&constant["mixing_rate"]), laplacian, 6e-7);
        let gap = 1.0 - number(&best["mixing_rate"]);
        assert!(
            gap > 1.2 * (1.0 - metropolis) && gap <= number(&best["gap_bound"]),
            "{file}"
        );
        fastest
            .into_iter()
            .for_each(|rate| assert_relative(gap, 1.0 - rate, 0.01));
    }
}

/// Simulates `study.toml`, and gives the mean error over agents by run and then step, with its standard error.
/// The agents' errors are correlated, so that is the mean of theirs, which is its upper limit.
fn mean_curves(sandbox: &Sandbox, steps: usize) -> (Value, Vec<Vec<(f64, f64)>>) {
    let summary = sandbox.summary("simulate study.toml");
    let [errors, spreads] = ["error", "standard_error"]
        .map(|column| sandbox.column("results/simulate/errors.csv", column));
    let means = errors
        .chunks(10)
        .zip(spreads.chunks(10))
        .map(|(errors, spreads)| {
            (
                errors.iter().sum::<f64>() / 10.0,
                spreads.iter().sum::<f64>() / 10.0,
            )
        });
    (
        summary,
        means
            .collect::<Vec<_>>()
            .chunks(steps)
            .map(<[_]>::to_vec)
            .collect(),
    )
}

/// Within 4.5 standard errors of both runs together: over 200 comparisons, 1 seed in 700 would fail by chance.
#[track_caller]
fn assert_agrees((ours, spread): (f64, f64), theirs: f64, their_trials: f64) {
    assert!(
        (ours - theirs).abs()
            <= 4.5 * (spread * spread + theirs * (1.0 - theirs) / their_trials).sqrt(),
        "{ours} ± {spread} against {theirs}"
    );
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn simulation_agrees_with_the_authors() {
    let sandbox = Sandbox::with_reference();
    let policies = authors_policies(&sandbox);
    authors_study(
        &sandbox,
        "optimal-policies",
        "delta = 0.01\ntrials = 200_000",
        &policies.iter().collect::<Vec<_>>(),
    );
    let (summary, curves) = mean_curves(&sandbox, 1000);
    for ((policy, run), curve) in policies
        .iter()
        .zip(summary["runs"].as_array().unwrap())
        .zip(curves)
    {
        for (agent, theirs) in numbers(&policy["steady_error"]).into_iter().enumerate() {
            assert_agrees(
                (
                    number(&run["error"][agent]),
                    number(&run["standard_error"][agent]),
                ),
                theirs,
                5e6,
            );
        }
        // Rounding decided the authors' ties, which matter in the first few steps.
        for step in [10, 20, 50, 100, 200, 300, 500, 1000] {
            assert_agrees(
                curve[step - 1],
                number(&policy["mean_error_by_step"][step.to_string()]),
                5e6,
            );
        }
    }

    authors_study(
        &sandbox,
        "changing-truth",
        "delta = 0.01\nsteps = 3000\ntrials = 200_000",
        &[&policies[0], &policies[5]],
    );
    let figures = [
        [
            0.003114, 0.795733, 0.257063, 0.029797, 0.006255, 0.254442, 0.008935,
        ],
        [
            0.001849, 0.807103, 0.242045, 0.023550, 0.004823, 0.244112, 0.006381,
        ],
    ];
    for (curve, figures) in mean_curves(&sandbox, 3000).1.iter().zip(figures) {
        [1000, 1050, 1100, 1200, 2000, 2100, 3000]
            .iter()
            .zip(figures)
            .for_each(|(step, theirs)| assert_agrees(curve[step - 1], theirs, 1e6));
    }
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_rare_estimator_is_precise_on_the_authors_policies() {
    let sandbox = Sandbox::with_reference();
    let policies = authors_policies(&sandbox);
    for (delta, policies) in [
        (0.01, policies.iter().collect::<Vec<_>>()),
        (0.001, vec![&policies[0], &policies[5]]),
    ] {
        authors_study(
            &sandbox,
            "optimal-policies",
            &format!("delta = {delta}\ntrials = 20_000"),
            &policies,
        );
        let rare = assert_rare_agrees_with_theory(&sandbox, "study.toml");
        for run in rare["runs"].as_array().unwrap() {
            assert!(
                numbers(&run["standard_error"])
                    .iter()
                    .zip(numbers(&run["error"]))
                    .all(|(spread, error)| *spread <= 0.1 * error)
            );
            assert!(delta > 0.001 || most(&numbers(&run["error"])) < 1e-18);
        }
    }
}

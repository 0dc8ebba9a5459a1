//! The published combination-policy experiment, and real graphs. See `docs/development.md`.

use serde_json::Value;

use crate::support::*;

/// Writes the authors' matrices as weight files, and returns their results.
pub fn authors_policies(sandbox: &Sandbox) -> Vec<Value> {
    let reference: Value =
        serde_json::from_str(&sandbox.read("reference/optimal_policies_laplace.json")).unwrap();
    let policies = reference["policies"].as_array().unwrap().clone();
    for policy in &policies {
        let rows = (0..10)
            .flat_map(|l| (0..10).map(move |k| format!("{},{},{}\n", l + 1, k + 1, policy["matrix"][l][k])));
        sandbox.write(
            &format!("{}.csv", policy["name"].as_str().unwrap()),
            format!("from,to,weight\n{}", rows.collect::<String>()),
        );
    }
    policies
}

/// Writes `study.toml`: an example's agents and truth, with other settings and some of the authors' policies.
pub fn authors_study(sandbox: &Sandbox, example: &str, settings: &str, policies: &[&Value]) {
    let example = sandbox.read(&format!("examples/{example}.toml"));
    let agents = &example[example.find("[[").unwrap()..example.find("[network]").unwrap()];
    let entries: String = policies
        .iter()
        .map(|policy| format!("[[policies]]\nweights = '{}.csv'\n", policy["name"].as_str().unwrap()))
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
    for (policy, runs) in policies.iter().zip(summary["runs"].as_array().unwrap().chunks(3)) {
        for (index, wrong) in ["second", "third"].into_iter().enumerate() {
            assert_relative(number(&runs[0]["exponents"][wrong]), number(&policy["exponents"][index]), 1e-7);
            for run in runs.iter().filter(|_| policy.get("pairwise_error").is_some()) {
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
    assert!(compared >= 12 && most(&times) <= 1.1 * least(&times), "{times:?}");
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn real_graphs_have_their_mixing_rates() {
    let sandbox = Sandbox::with_reference();
    // The last figure is the optimum from a semidefinite solver.
    for (file, size, metropolis, laplacian, fastest) in [
        ("karate.mtx", [34, 78], 0.968764, 0.972440, Some(0.953552)),
        ("Geant2012.graphml", [40, 61], 0.978834, 0.986049, Some(0.955832)),
        ("ieee118.edges", [118, 179], 0.995750, 0.996985, None),
        ("bcspwr09.mtx", [1723, 2394], 0.999693, 0.999867, None),
    ] {
        let [plain, constant, best] = ["metropolis", "laplacian", "fastest"]
            .map(|weights| sandbox.summary(&format!("network data/graphs/{file} --weights {weights}")));
        assert_eq!([&plain["agents"], &plain["edges"]], size.map(Value::from).each_ref());
        assert_relative(number(&plain["mixing_rate"]), metropolis, 6e-7);
        assert_relative(number(&constant["mixing_rate"]), laplacian, 6e-7);
        let gap = 1.0 - number(&best["mixing_rate"]);
        assert!(gap > 1.2 * (1.0 - metropolis) && gap <= number(&best["gap_bound"]), "{file}");
        fastest.into_iter().for_each(|rate| assert_relative(gap, 1.0 - rate, 0.01));
    }
}

//! Safety under drawn faults, and recovery after them. `FOLKMOOT_SEEDS=A..B` chooses the seeds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;

use folkmoot::detect::{Detector, Step};
use folkmoot::forecast::{Forecaster, Rule, Settings};
use folkmoot_files::table::Table;
use folkmoot_jobs::hosts::Plan;
use folkmoot_live::protocol::{Line, Micros, Row};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::support::*;
use crate::world::{Faults, PACE, World};

fn seeds() -> Range<u64> {
    let given = std::env::var("FOLKMOOT_SEEDS").unwrap_or("0..500".into());
    given
        .split_once("..")
        .map(|(from, to)| from.parse().unwrap()..to.parse().unwrap())
        .unwrap()
}

fn each_seed<T: Send>(seeds: Range<u64>, check: impl Fn(ChaCha8Rng) -> T + Sync) -> Vec<(u64, T)> {
    let run = |seed: u64| match std::panic::catch_unwind(AssertUnwindSafe(|| {
        check(ChaCha8Rng::seed_from_u64(seed))
    })) {
        Ok(result) => (seed, result),
        Err(_) => panic!(
            "seed {seed} failed; repeat it with FOLKMOOT_SEEDS={seed}..{}",
            seed + 1
        ),
    };
    seeds.into_par_iter().map(run).collect()
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

fn ratios(scores: &[f64]) -> [f64; 2] {
    [scores[1] - scores[0], scores[2] - scores[0]]
}

fn gap(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs())
}

#[test]
fn detectors_apply_each_round_once_and_heal_at_the_rate_of_their_step() {
    const ROUNDS: usize = 240;
    // Those that fell behind are given 20 rounds to work off their backlog.
    const HEALED: usize = ROUNDS / 2 + 20;
    let harm = each_seed(seeds(), |mut rng| {
        let (agents, delta) = (rng.random_range(3..=8), rng.random_range(0.02..0.3));
        let (topology, directed) = [
            ("ring", false),
            ("star", false),
            ("complete", false),
            ("ring", true),
        ][rng.random_range(0..4)];
        let deadline = ["30ms", "100ms", "300ms", "none"][rng.random_range(0..4)];
        let period = if deadline != "none" && rng.random() {
            "100ms"
        } else {
            "none"
        };
        let (plan, first) = (
            plan(topology, agents, directed, detecting(3, Some(delta))),
            (EPOCH / PACE) as u64,
        );
        let configs = configs(&plan, deadline, period);
        let mut row = |round: usize| {
            let time = round as Micros * PACE + rng.random_range(0..PACE / 10);
            (
                time,
                Row {
                    round: first + round as u64,
                    values: (0..3).map(|_| normal(&mut rng)).collect(),
                },
            )
        };
        let rows: Vec<Vec<_>> = (0..agents)
            .map(|_| (0..ROUNDS).map(&mut row).collect())
            .collect();
        let faults = Faults::draw(&mut rng, &configs, ROUNDS as Micros / 2 * PACE);
        let lines = World::run(&configs, &rows, faults, rng, (ROUNDS as Micros + 40) * PACE);

        let mut decided = vec![BTreeMap::new(); agents];
        for (own, line) in lines
            .iter()
            .enumerate()
            .flat_map(|(own, lines)| lines.iter().map(move |line| (own, line)))
        {
            let Line::Decided {
                round,
                agent,
                reading,
                attendance,
            } = line
            else {
                panic!("{line:?}")
            };
            assert!(
                decided[own].keys().next_back() < Some(&(round - first)),
                "round {round} came twice"
            );
            decided[own].insert(round - first, (ratios(&agent.scores), *reading, attendance));
        }
        let mut clean =
            Detector::new(plan.policy.clone(), 3, Step::adaptive(delta).unwrap()).unwrap();
        let (mut naive, mut gaps) = (vec![[0.0; 2]; agents], Vec::new());
        for round in 0..ROUNDS {
            // The update by hand, once, from who says that it read and heard what.
            let line = |own: usize| decided[own].get(&(round as u64));
            let adapt = |own: usize| {
                let read = line(own)
                    .filter(|line| line.1)
                    .map_or([0.0; 2], |_| ratios(&rows[own][round].1.values));
                [0, 1].map(|index| (1.0 - delta) * naive[own][index] + delta * read[index])
            };
            let sent: Vec<_> = (0..agents).map(adapt).collect();
            for own in 0..agents {
                let heard = line(own)
                    .iter()
                    .flat_map(|line| &line.2.heard)
                    .map(|&peer| &configs[own].peers[peer])
                    .collect::<Vec<_>>();
                let pull = |index: usize| {
                    heard
                        .iter()
                        .map(|peer| peer.weight * (sent[peer.number][index] - sent[own][index]))
                        .sum::<f64>()
                };
                naive[own] = [0, 1].map(|index| sent[own][index] + pull(index));
                assert!(
                    line(own).is_none_or(|line| gap(line.0, naive[own]) < 1e-12),
                    "agent {own}, round {round}"
                );
                assert!(
                    round < HEALED
                        || line(own).is_some_and(|line| line.1 && line.2.silent.is_empty()),
                    "round {round}"
                );
            }
            clean
                .step(
                    &rows
                        .iter()
                        .flat_map(|rows| rows[round].1.values.clone())
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            let off = |own: usize| {
                line(own).map_or(0.0, |line| gap(line.0, ratios(&clean.agents()[own].scores)))
            };
            gaps.push((0..agents).map(off).fold(0.0, f64::max));
        }
        assert!(
            gaps[HEALED - 1..]
                .windows(2)
                .all(|pair| pair[1] <= (1.0 - delta) * pair[0] + 1e-14),
            "{gaps:?}"
        );
        assert!(
            deadline != "none" || gaps.iter().all(|gap| *gap == 0.0),
            "{gaps:?}"
        );
        gaps[HEALED - 1]
    });
    assert!(
        harm.len() < 20 || 3 * harm.iter().filter(|(_, gap)| *gap > 1e-6).count() > harm.len(),
        "the faults did little"
    );
}

/// Each round's forecasts and outcome.
type Problem = Vec<(Vec<f64>, f64)>;

/// Biased, noisy experts that follow a random walk.
fn synthetic(rng: &mut ChaCha8Rng, experts: usize, rounds: usize) -> Problem {
    let (flaws, mut outcome): (Vec<_>, _) = (
        (0..experts)
            .map(|_| (normal(rng), rng.random_range(1.0..3.0)))
            .collect(),
        0.0,
    );
    let round = |_| {
        outcome += normal(rng);
        (
            flaws
                .iter()
                .map(|(bias, spread)| outcome + bias + spread * normal(rng))
                .collect(),
            outcome,
        )
    };
    (0..rounds).map(round).collect()
}

/// Each round's forecast at each agent, live with faults in the first half, and in a recorded run.
fn forecasts(
    plan: &Plan,
    settings: Settings,
    problem: &Problem,
    deadline: &str,
    mut rng: ChaCha8Rng,
) -> [Vec<Vec<f64>>; 2] {
    let (configs, agents, length) = (
        configs(plan, deadline, "none"),
        plan.agents.len(),
        problem.len() as Micros * PACE,
    );
    let mut rows = vec![Vec::new(); agents];
    for (round, (experts, outcome)) in (0..).zip(problem) {
        for (rows, forecast) in rows.iter_mut().zip(experts) {
            let time = round as Micros * PACE + rng.random_range(0..PACE / 20);
            rows.push((
                time,
                Row {
                    round,
                    values: vec![*forecast, f64::NAN],
                },
            ));
            rows.push((
                time + PACE / 2,
                Row {
                    round,
                    values: vec![f64::NAN, *outcome],
                },
            ));
        }
    }
    let faults = Faults::draw(&mut rng, &configs, length / 2);
    let mut live = vec![vec![f64::NAN; agents]; problem.len()];
    for (agent, lines) in World::run(&configs, &rows, faults, rng, length + 40 * PACE)
        .into_iter()
        .enumerate()
    {
        let mut seen = vec![[false; 2]; problem.len()];
        for line in lines {
            let (round, kind) = match line {
                Line::Mixed {
                    round, forecast, ..
                } => {
                    assert!(forecast.is_none_or(f64::is_finite));
                    live[round as usize][agent] = forecast.unwrap_or(f64::NAN);
                    (round, 0)
                }
                Line::Learnt { round, weights, .. }
                    if (weights.iter().sum::<f64>() - 1.0).abs() < 1e-9 =>
                {
                    (round, 1)
                }
                other => panic!("{other:?}"),
            };
            assert!(
                !std::mem::replace(&mut seen[round as usize][kind], true),
                "round {round} came twice"
            );
        }
    }
    let mut clean = Forecaster::networked(settings.method().unwrap(), plan.policy.clone()).unwrap();
    let step = |(experts, outcome): &(Vec<f64>, f64)| {
        let ticket = clean.predict(experts).unwrap();
        clean.observe(&ticket, *outcome).unwrap();
        ticket.forecasts().to_vec()
    };
    [live, problem.iter().map(step).collect()]
}

/// The last quarter's loss on a ring, over all agents, against the fault-free run's.
fn loss_ratio(problem: &Problem, mut rng: ChaCha8Rng) -> f64 {
    let plan = plan(
        "ring",
        problem[0].0.len(),
        false,
        forecasting(Settings::default()),
    );
    let deadline = ["30ms", "100ms", "300ms"][rng.random_range(0..3)];
    let [live, clean] =
        forecasts(&plan, Settings::default(), problem, deadline, rng).map(|forecasts| {
            let rounds = forecasts.iter().zip(problem).skip(3 * problem.len() / 4);
            rounds
                .flat_map(|(mixes, (_, outcome))| {
                    mixes.iter().map(move |mix| (mix - outcome).powi(2))
                })
                .sum::<f64>()
        });
    assert!(live.is_finite());
    live / clean
}

/// The seeds whose ratio is above 1.1.
fn harmed(name: &str, mut ratios: Vec<(u64, f64)>) -> Vec<(u64, f64)> {
    ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (median, worst, count) = (
        ratios[ratios.len() / 2].1,
        ratios[ratios.len() - 1].1,
        ratios.len(),
    );
    ratios.retain(|(_, ratio)| *ratio > 1.1);
    println!(
        "{name}: median ratio {median:.4}, worst {worst:.4}, above 1.1 for {} of {count} seeds",
        ratios.len()
    );
    ratios
}

#[test]
fn forecasters_recover_on_a_synthetic_problem() {
    let ratios = each_seed(seeds(), |mut rng| {
        loss_ratio(&synthetic(&mut rng, 8, 2000), rng)
    });
    assert_eq!(
        harmed("synthetic", ratios),
        [],
        "these seeds did not recover"
    );
}

#[test]
fn forecasters_recover_on_the_polls() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/polls/approval.csv");
    let (mut table, mut polls) = (
        Table::open(&path.into(), &Default::default()).unwrap(),
        Vec::new(),
    );
    while table.advance().unwrap() {
        polls.push((
            (2..7).map(|column| table.number(column).unwrap()).collect(),
            table.number(1).unwrap(),
        ));
    }
    let harmed = harmed("polls", each_seed(seeds(), |rng| loss_ratio(&polls, rng)));
    assert!(
        10 * harmed.len() <= seeds().count(),
        "these seeds did not recover: {harmed:?}"
    );
}

#[test]
fn without_a_deadline_faults_change_no_forecast() {
    each_seed(seeds(), |mut rng| {
        let settings = Settings {
            rule: if rng.random() {
                Rule::MlPol
            } else {
                Rule::Hedge
            },
            ..Settings::default()
        };
        let plan = plan("ring", 5, rng.random(), forecasting(settings));
        let mut problem = synthetic(&mut rng, 5, 100);
        problem
            .iter_mut()
            .flat_map(|(experts, _)| experts)
            .filter(|_| rng.random_bool(0.3))
            .for_each(|asleep| *asleep = f64::NAN);
        let [live, clean] =
            forecasts(&plan, settings, &problem, "none", rng).map(|forecasts| forecasts.concat());
        for (live, clean) in live.into_iter().zip(clean) {
            assert!(
                (live - clean).abs() < 1e-9 || (live.is_nan() && clean.is_nan()),
                "{live} is not {clean}"
            );
        }
    });
}

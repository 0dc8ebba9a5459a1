//! `auto` and the intervals, against a separate NumPy program and against what they promise.

use std::collections::VecDeque;
use std::path::Path;

use folkmoot::forecast::{Forecaster, Loss, Rule, Settings, State, Ticket};
use folkmoot::network::Weighting;

use crate::support::*;

fn auto() -> Settings {
    Settings {
        rule: Rule::Auto,
        interval: Some(0.9),
        ..Settings::default()
    }
}

/// Each round's ticket, when an outcome is learnt after `delay` more rounds.
fn tickets(settings: Settings, rounds: &Rounds, delay: usize) -> Vec<Ticket> {
    let mut forecaster = forecaster(settings, rounds[0].0.len(), None);
    let mut waiting = VecDeque::new();
    let mut tickets = Vec::new();
    for (forecasts, outcome) in rounds {
        let ticket = forecaster.predict(forecasts).unwrap();
        tickets.push(ticket.clone());
        waiting.push_back((ticket, *outcome));
        if waiting.len() > delay {
            let (ticket, outcome) = waiting.pop_front().unwrap();
            forecaster.observe(&ticket, outcome).unwrap();
        }
    }
    tickets
}

/// The forecast, the uncorrected mix and the radius, with NaN for any that it lacks.
fn figures(ticket: &Ticket) -> Vec<f64> {
    let radius = ticket
        .interval()
        .map(|[lower, upper]| (upper - lower) / 2.0);
    let figures = [Some(ticket.forecasts()[0]), ticket.uncorrected(), radius];
    figures.map(|figure| figure.unwrap_or(f64::NAN)).to_vec()
}

#[test]
#[ignore = "needs FOLKMOOT_REFERENCE"]
fn the_reference_forecasts_are_reproduced() {
    let folder = std::env::var("FOLKMOOT_REFERENCE").unwrap();
    let folder = Path::new("../..").join(folder);
    for name in ["trump_approval", "regional_load", "flusight_us"] {
        let rounds = read_rounds(folder.join(format!("data/{name}.csv")));
        let found = Vec::from_iter(tickets(auto(), &rounds, 0).iter().map(figures));
        let expected = read_numbers(folder.join(format!("reference/auto_{name}.csv")));
        assert_same_forecasts(&found, &expected, 1e-9);
    }
}

/// The polls, with sleepers, gaps, typos and a shift that no expert follows.
fn troubled_polls() -> Rounds {
    let mut rounds = read_rounds("../../examples/polls/approval.csv");
    for (row, (forecasts, outcome)) in rounds.iter_mut().enumerate() {
        if row % 3 == 0 {
            forecasts[row % 5] = f64::NAN;
        }
        if row % 41 == 40 {
            *outcome = f64::NAN;
        }
        if row % 97 == 96 {
            forecasts.fill(f64::NAN);
        }
        match row % 150 {
            20 => *outcome = 999.0,
            70 => forecasts[1] = 999.0,
            _ => {}
        }
        if row >= 800 {
            *outcome += 200.0;
        }
    }
    rounds
}

#[test]
fn every_loss_and_delay_gives_the_sums_that_numpy_does() {
    let expected = [
        (
            "square",
            0,
            [74657.05029861, 40679.01910147, 9878.722183407],
        ),
        ("square", 3, [75117.9757262, 40673.43277081, 11714.02942743]),
        (
            "absolute",
            0,
            [79608.65508873, 40557.58726318, 5654.211834693],
        ),
        (
            "absolute",
            3,
            [78808.80621556, 40520.29644046, 8413.125974701],
        ),
        ("pinball:0.8", 0, [79881.10099091, 41135.26408495, 0.0]),
        ("pinball:0.8", 3, [80066.66203929, 40847.6956895, 0.0]),
        ("log", 0, [37.44222492426, 20.73967031155, 0.0]),
        ("log", 3, [36.8869414574, 20.73808720819, 0.0]),
    ];
    for (loss, delay, sums) in expected {
        let loss = loss.parse().unwrap();
        let mut settings = Settings { loss, ..auto() };
        if matches!(loss, Loss::Log | Loss::Pinball(_)) {
            settings.interval = None;
        }
        let unit = if loss == Loss::Log { 2000.0 } else { 1.0 };
        let rounds = transformed(&troubled_polls(), |value| value / unit);

        let tickets = tickets(settings, &rounds, delay);
        for (column, sum) in sums.into_iter().enumerate() {
            let values = tickets.iter().map(|ticket| figures(ticket)[column]);
            let found = values.filter(|value| !value.is_nan()).sum();
            assert_close(found, sum, 1e-10 * sum);
        }
    }
}

#[test]
fn a_shared_bias_is_corrected_and_counts_stay_counts() {
    let mut rounds = transformed(&random_rounds(3, 400, 0.0, 1), |value| value.max(0.0));
    for (forecasts, outcome) in &mut rounds {
        for forecast in forecasts {
            *forecast = 0.9 * *outcome + 0.1 * *forecast + 5.0;
        }
    }
    let tickets = tickets(auto(), &rounds, 0);
    assert!(tickets.iter().all(|ticket| ticket.forecasts()[0] >= 0.0));
    for (ticket, (_, outcome)) in tickets.iter().zip(&rounds).skip(300) {
        assert_close(ticket.forecasts()[0], *outcome, 1.0);
        assert!(ticket.uncorrected().unwrap() > outcome + 3.0);
    }
}

#[test]
fn a_correction_is_not_used_further_ahead_than_it_was_learnt() {
    let mut forecaster = forecaster(auto(), 3, None);
    replay(&mut forecaster, &random_rounds(3, 50, 0.0, 1));
    let first = forecaster.predict(&[1.0, 2.0, 3.0]).unwrap();
    let second = forecaster.predict(&[1.0, 2.0, 3.0]).unwrap();
    assert_ne!(first.uncorrected(), Some(first.forecasts()[0]));
    assert_eq!(second.uncorrected(), Some(second.forecasts()[0]));

    forecaster.set_rounds_issued(forecaster.rounds_issued() - 2);
    assert_eq!(forecaster.predict(&[1.0, 2.0, 3.0]).unwrap(), first);
}

#[test]
fn stored_states_and_tickets_go_on_exactly_even_if_saved_before_the_forecast() {
    let names = ["a", "b", "c", "d", "e"].map(String::from);
    let rounds = troubled_polls();
    let mut states = forecaster(auto(), 5, None).states(&names).unwrap();
    let restored = |states: &[State]| {
        let json = serde_json::to_string(states).unwrap();
        let states: Vec<State> = serde_json::from_str(&json).unwrap();
        let states: Vec<State> =
            postcard::from_bytes(&postcard::to_stdvec(&states).unwrap()).unwrap();
        let mut forecaster = forecaster(auto(), 5, None);
        forecaster.restore(&names, &states).unwrap();
        forecaster
    };

    for ((forecasts, outcome), expected) in rounds.iter().zip(tickets(auto(), &rounds, 0)) {
        let ticket = restored(&states).predict(forecasts).unwrap();
        let ticket: Ticket =
            serde_json::from_str(&serde_json::to_string(&ticket).unwrap()).unwrap();
        let ticket: Ticket = postcard::from_bytes(&postcard::to_stdvec(&ticket).unwrap()).unwrap();
        assert_eq!(ticket, expected);

        let mut learner = restored(&states);
        learner.observe(&ticket, *outcome).unwrap();
        states = learner.states(&names).unwrap();
    }
}

#[test]
fn a_widened_ticket_teaches_what_it_would_have_with_a_sleeper() {
    let mut rounds = random_rounds(2, 30, 0.0, 1);
    let narrow = tickets(auto(), &rounds, 0);
    for (forecasts, _) in &mut rounds {
        forecasts.push(f64::NAN);
    }
    let widened = Vec::from_iter(narrow.iter().map(|ticket| ticket.widened(3)));
    assert_eq!(widened, tickets(auto(), &rounds, 0));
}

#[test]
fn intervals_cover_their_share_under_every_rule() {
    let mut rounds = random_rounds(3, 3000, 0.1, 2);
    rounds.retain(|(forecasts, _)| forecasts.iter().any(|forecast| !forecast.is_nan()));
    for &rule in Rule::ALL {
        for (interval, coverage, delay) in [(0.9, 0.9, 0), (80.0, 0.8, 3)] {
            let eta = (rule == Rule::FixedShare).then_some(0.1);
            let settings = Settings {
                rule,
                eta,
                interval: Some(interval),
                ..auto()
            };
            let tickets = tickets(settings, &rounds, delay);
            assert_eq!(tickets[delay].interval(), None);

            let mut covered = 0.0;
            for (ticket, (_, outcome)) in tickets.iter().zip(&rounds).skip(delay + 1) {
                let [lower, upper] = ticket.interval().unwrap();
                covered += f64::from((lower..=upper).contains(outcome));
            }
            assert_close(covered / rounds.len() as f64, coverage, 0.01);
        }
    }
}

#[test]
fn an_interval_can_be_added_to_a_state_or_changed() {
    let names = ["a".to_owned()];
    let with = |interval| {
        let settings = Settings {
            interval,
            ..Settings::default()
        };
        forecaster(settings, 1, None)
    };
    for earlier in [None, Some(0.5)] {
        // Every error is 2.
        let mut first = with(earlier);
        replay(&mut first, &vec![(vec![10.0], 12.0); 20]);
        let old_ticket = first.predict(&[10.0]).unwrap();

        let mut second = with(Some(0.9));
        second
            .restore(&names, &first.states(&names).unwrap())
            .unwrap();
        second.observe(&old_ticket, 12.0).unwrap();
        let [_, upper] = second.predict(&[10.0]).unwrap().interval().unwrap();
        assert_close(upper, 10.0 + 2.0 * 10_f64.ln(), 1e-12);
    }
}

#[test]
fn an_interval_that_cannot_be_given_is_refused() {
    for interval in [0.0, 1.0, 49.0, 100.0, -0.9, f64::NAN] {
        let settings = Settings {
            interval: Some(interval),
            ..auto()
        };
        assert!(
            settings
                .method()
                .unwrap_err()
                .to_string()
                .contains("such as 0.9")
        );
    }
    for loss in [Loss::Log, Loss::Pinball(0.5)] {
        assert!(Settings { loss, ..auto() }.method().is_err());
    }
    let method = Settings {
        rule: Rule::MlPol,
        ..auto()
    }
    .method()
    .unwrap();
    let on_a_ring = Forecaster::networked(method, policy("ring", 4, Weighting::Metropolis));
    assert!(on_a_ring.unwrap_err().to_string().contains("interval"));
}

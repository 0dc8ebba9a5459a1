//! Events against counts by hand.

use folkmoot::detect::{Clock, EventCounter, Events};

/// A character is a row's class, or `-` for none. Rows are `step` seconds apart, if that is given.
fn count(labels: &str, decisions: &str, step: Option<f64>) -> EventCounter {
    let class = |symbol: char| symbol.to_digit(10).map(|digit| digit as usize);
    let mut counter = EventCounter::new(1);
    for (row, (label, decision)) in labels.chars().zip(decisions.chars()).enumerate() {
        let seconds = step.map(|step| step * row as f64);
        counter.add(class(label), seconds, [class(decision)].into_iter());
    }
    counter
}

#[test]
fn spells_are_counted_as_by_hand() {
    // The first 1 is caught two rows late, and the decision outlasts it. The 2 is taken for a 1,
    // which is a miss and a false alarm. The last 1 is foreseen. One more alarm is at rest.
    let labels = "0011110000222000001110000";
    let decided = "-000111000110002011100000";
    let counter = count(labels, decided, Some(3600.0));
    let expected = Events {
        caught: 2,
        missed: 1,
        false_alarms: 2,
        false_alarms_per_day: Some(2.0),
        false_alarm_rate: Some(3.0 / 15.0),
        delay_rows: Some(1.0),
        delay_seconds: Some(3600.0),
    };
    assert_eq!(counter.events(0, 0), expected);

    // With 1 at rest, the four spells of 0 are events too, and two are caught a row late.
    let other = count(labels, decided, None).events(0, 1);
    assert_eq!((other.caught, other.missed, other.false_alarms), (4, 1, 1));
    assert_eq!(other.delay_rows, Some(0.5));
    assert_eq!(
        (other.delay_seconds, other.false_alarms_per_day),
        (None, None)
    );
}

#[test]
fn only_a_long_stretch_with_no_label_parts_two_events() {
    let short = count("11--11", "000001", None).events(0, 0);
    assert_eq!(
        (short.caught, short.missed, short.delay_rows),
        (1, 0, Some(5.0))
    );
    let long = count("11-----------11", "000000000000001", None).events(0, 0);
    assert_eq!(
        (long.caught, long.missed, long.delay_rows),
        (1, 1, Some(1.0))
    );
    assert_eq!(long.false_alarm_rate, None);
}

#[test]
fn gaps_are_not_watched_and_a_slower_rate_is() {
    let watched = |times: &[f64]| {
        let mut clock = Clock::default();
        times
            .iter()
            .map(|&time| clock.step(Some(time)))
            .sum::<f64>()
    };
    assert_eq!(watched(&[0.0, 60.0, 60.0, 120.0, 1e6, 1e6 + 60.0]), 240.0);
    assert_eq!(watched(&[500.0, 560.0, 0.0, 60.0]), 180.0);

    let fast = (0..100).map(f64::from);
    let slow = (1..=1000).map(|row| 99.0 + 60.0 * f64::from(row));
    let times: Vec<f64> = fast.chain(slow).collect();
    assert!(watched(&times) > 0.99 * 60_099.0);
}

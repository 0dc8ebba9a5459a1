use super::memory::{Memory, Moment};
use super::placing::Place::{New, Old, Seen};
use super::placing::{Likeness, Place, Recall, RecallError, RecallSettings, Resumed};

/// A number, or `H:MM` on one day.
fn read_time(time: &str) -> Option<Moment> {
    let Some((hours, minutes)) = time.split_once(':') else {
        let value = time.parse().ok()?;
        let is_date = false;
        return Some(Moment { value, is_date });
    };
    let value = 3600.0 * hours.parse::<f64>().ok()? + 60.0 * minutes.parse::<f64>().ok()?;
    let is_date = true;
    Some(Moment { value, is_date })
}

/// A state that goes from run to run. Rows are written `TIME=VALUE`, and values that differ by 1
/// are akin.
struct Runs {
    capacity: usize,
    memory: Memory<i32>,
    counts: Resumed,
    forgotten: Vec<i32>,
}

impl Runs {
    fn after(capacity: usize, table: &str) -> Self {
        let mut runs = Self {
            capacity,
            memory: Memory::default(),
            counts: Resumed::default(),
            forgotten: Vec::new(),
        };
        assert!(runs.run(table).iter().all(|place| *place == New));
        runs
    }

    fn try_run(&mut self, table: &str) -> Result<Vec<Place>, RecallError> {
        let capacity = self.capacity;
        let settings = RecallSettings {
            capacity,
            read_time,
        };
        let mut recall = Recall::new(self.memory.clone(), settings);
        let mut places = Vec::new();
        for row in table.split(' ') {
            let (time, value) = row.split_once('=').unwrap();
            let value: i32 = value.parse().unwrap();
            let place = recall.place(Some(time), |kept| match (kept - value).abs() {
                0 => Likeness::Same,
                1 => Likeness::Akin,
                _ => Likeness::Different,
            })?;
            if place == New {
                self.forgotten.extend(recall.add(time, value));
            }
            places.push(place);
        }

        let finished = recall.finish();
        self.memory = finished.memory;
        self.counts = finished.counts;
        self.forgotten.extend(finished.forgotten);
        Ok(places)
    }

    fn run(&mut self, table: &str) -> Vec<Place> {
        self.try_run(table).unwrap()
    }
}

#[test]
fn a_table_may_hold_the_whole_history_or_only_its_end() {
    let mut runs = Runs::after(10, "1=10 2=20");
    assert_eq!(runs.run("1=10 2=20 3=30"), [Seen(0), Seen(1), New]);
    assert_eq!(runs.run("3=30 4=40"), [Seen(2), New]);
    assert_eq!(runs.run("5=50"), [New]);
    assert!(runs.memory.kept().eq(&[10, 20, 30, 40, 50]));
}

#[test]
fn two_spellings_of_a_moment_are_one_time() {
    assert_eq!(Runs::after(10, "1=10").run("1.0=10"), [Seen(0)]);
}

#[test]
fn a_revised_row_is_still_the_row_of_its_time() {
    let mut runs = Runs::after(10, "1=10 2=20 3=30");
    assert_eq!(runs.run("2=99 3=99"), [Seen(1), Seen(2)]);
    assert_eq!((runs.counts.seen_rows, runs.counts.revised_rows), (2, 2));
}

#[test]
fn the_newest_time_comes_round_again_only_with_different_values() {
    let after = |table| Runs::after(10, "1=10 2=20").run(table);
    assert_eq!(after("2=21"), [Seen(1)]);
    assert_eq!(after("2=99"), [New]);
    assert_eq!(after("2=20 2=20"), [Seen(1), New]);
}

#[test]
fn an_hour_repeats_when_the_clocks_go_back() {
    let night = "0:30=10 1:00=20 1:30=30 2:00=40";
    let mut runs = Runs::after(10, night);
    assert_eq!(runs.run("1:00=70 1:30=80"), [New, New]);
    assert_eq!(runs.counts.out_of_order_rows, 2);
    assert_eq!(runs.run("1:30=80"), [Seen(5)]);
    assert_eq!(Runs::after(10, night).run("0:30=70"), [Seen(0)]);
}

#[test]
fn rows_past_the_capacity_are_forgotten_once_and_then_skipped() {
    let mut runs = Runs::after(2, "1=10 2=20 3=30");
    assert_eq!(
        runs.run("1=10 2=20 3=30 4=40"),
        [Old, Seen(0), Seen(1), New]
    );
    assert_eq!(runs.forgotten, [10, 20]);
    assert_eq!(runs.run("2=99 3=30"), [Old, Seen(0)]);
    assert_eq!(runs.counts.skipped_rows, 1);
}

#[test]
fn after_forgotten_rows_even_the_newest_time_is_not_new() {
    assert_eq!(Runs::after(1, "1=10 2=20").run("1=10 2=99"), [Old, Seen(0)]);
}

#[test]
fn a_row_that_fills_a_gap_is_new_and_counted() {
    let mut runs = Runs::after(10, "1=10 3=30");
    assert_eq!(runs.run("1=10 2=20 3=30"), [Seen(0), New, Seen(1)]);
    assert_eq!(runs.counts.out_of_order_rows, 1);
}

#[test]
fn times_with_no_order_are_skipped_only_from_the_start_of_the_series() {
    let history = "a=10 b=20 c=30 d=40";
    let whole = Runs::after(2, history).run("a=10 b=20 c=30 d=40 e=50");
    assert_eq!(whole, [Old, Old, Seen(0), Seen(1), New]);

    let from_the_middle = Runs::after(2, history).try_run("b=20 c=30");
    assert_eq!(from_the_middle, Err(RecallError::UnorderedTimes));
    assert_eq!(Runs::after(2, history).run("c=99"), [Seen(0)]);
    assert_eq!(Runs::after(2, history).run("d=99"), [New]);
}

#[test]
fn an_empty_time_is_refused_and_no_time_column_makes_every_row_new() {
    let mut runs = Runs::after(10, "1=10");
    assert_eq!(runs.try_run("=10"), Err(RecallError::MissingTime));

    let settings = RecallSettings {
        capacity: 10,
        read_time,
    };
    let mut recall = Recall::new(runs.memory, settings);
    assert_eq!(recall.place(None, |_| Likeness::Same), Ok(New));
    assert_eq!(recall.finish().counts.new_rows, 1);
}

//! A frame's rows, as a state from version 0.1.0 knows them.

use folkmoot::recall::Times;
use folkmoot_files::Input;
use folkmoot_files::table::{Frame, FrameColumn, SavedTimes, Series, TableOptions, Uses, Values};

/// What a state that has one time knows the one row of a frame by, whose unnamed index is `cell`.
fn time_in_state(saved: &str, cell: &str) -> String {
    let mut index = FrameColumn::from((String::new(), Values::Texts([cell].iter().collect())));
    index.is_index = true;
    let data = FrameColumn::from(("a".to_owned(), Values::Numbers(vec![0.5])));
    let frame = Frame::of_columns("t".as_ref(), vec![index, data]).unwrap();

    let times = Times {
        remembered: vec![saved],
        has_forgotten: false,
    };
    let saved = SavedTimes {
        series: vec![times],
        ..SavedTimes::default()
    };
    let uses = Uses {
        saved_times: Some(&saved),
        ..Uses::default()
    };
    let input = Input::memory("t", frame);
    let mut series = Series::open(&input, &TableOptions::default(), uses).unwrap();
    series.advance().unwrap();
    series.time_in_state().unwrap_or(series.time()).to_owned()
}

#[test]
fn nanoseconds_count_only_if_the_state_has_them() {
    let exact = "2024-01-01T00:00:00.250250250";
    let cut = "2024-01-01T00:00:00.25025";
    assert_eq!(time_in_state(cut, exact), cut);
    assert_eq!(time_in_state(exact, exact), exact);
}

#[test]
fn an_index_of_years_stays_the_time() {
    assert_eq!(time_in_state("2023", "2024"), "2024");
}

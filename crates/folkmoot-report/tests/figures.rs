//! Axes, thinning and tables.

use folkmoot_report::{Axis, Chart, INK, Mark, Page, Part, Ribbon, Series, Table, Trace};

/// The values of one attribute, in the elements that end with `ending`.
fn attribute(svg: &str, name: &str, ending: &str) -> Vec<f64> {
    let opening = format!(" {name}=\"");
    let mut values = Vec::new();
    for element in svg.split('<').filter(|element| element.ends_with(ending)) {
        if let Some((_, rest)) = element.split_once(&opening) {
            let (value, _) = rest.split_once('"').unwrap();
            values.push(value.parse().unwrap());
        }
    }
    values
}

fn on_a_log_axis(series: Series) -> Option<String> {
    Chart::new(Axis::linear("x"), Axis::log10("error"), [series]).svg()
}

#[test]
fn a_log_axis_is_right_down_to_1e_minus_40_and_leaves_zeros_out() {
    let errors = [1.0, 1e-10, 0.0, 1e-30, 1e-40];
    let points = (0..).map(f64::from).zip(errors.map(f64::log10));
    let svg = on_a_log_axis(Series::new("", INK, Mark::Dots, points)).unwrap();
    let heights = attribute(&svg, "cy", "/>");
    assert_eq!(heights.len(), 4);

    for (height, decades) in heights[1..].iter().zip([10.0, 30.0, 40.0]) {
        let share_of_axis = (height - heights[0]) / (heights[3] - heights[0]);
        assert!((share_of_axis - decades / 40.0).abs() < 1e-3);

        let tick_baseline = attribute(&svg, "y", &format!(">1e-{decades}"))[0];
        assert!((tick_baseline - 4.0 - height).abs() < 0.11);
    }

    let zeros = Series::new("", INK, Mark::Line, [(0.0, f64::NEG_INFINITY)]);
    assert_eq!(on_a_log_axis(zeros), None);
}

/// 2024-02-27 09:40 UTC, a Tuesday.
const START: f64 = 1_709_026_800.0;
const DAY: f64 = 86_400.0;

fn over_time(times: &[f64]) -> String {
    let dots = Series::new("", INK, Mark::Dots, times.iter().map(|&time| (time, 0.0)));
    let chart = Chart::new(Axis::time("time"), Axis::linear(""), [dots]);
    chart.svg().unwrap()
}

#[test]
fn a_time_axis_has_round_ticks_from_seconds_to_centuries() {
    let cases = [
        (
            40.0,
            "09:40:00|09:40:10|09:40:20|09:40:30|time, on 2024-02-27",
        ),
        (3600.0, "09:45|10:00|10:15|10:30|time, on 2024-02-27"),
        (DAY, "12:00|18:00|2024-02-28|06:00|time"),
        (0.0, "2024-02-26|2024-02-27|2024-02-28|time"),
        (
            4.0 * DAY,
            "2024-02-28|2024-02-29|2024-03-01|2024-03-02|time",
        ),
        (25.0 * DAY, "2024-03-04|2024-03-11|2024-03-18|time"),
        (
            400.0 * DAY,
            "Apr 2024|Jul 2024|Oct 2024|Jan 2025|Apr 2025|time",
        ),
        (-20_000.0 * DAY, "1970|1980|1990|2000|2010|2020|time"),
        (-80_000.0 * DAY, "1800|1850|1900|1950|2000|time"),
    ];
    for (length, expected) in cases {
        let svg = over_time(&[START, START + length]);
        let centred = svg.split("\"middle\">").skip(1);
        let texts: Vec<&str> = centred.filter_map(|rest| rest.split('<').next()).collect();
        assert_eq!(texts.join("|"), expected);
    }
}

#[test]
fn a_date_stands_under_its_point() {
    let first_of_july = 1_719_792_000.0;
    let svg = over_time(&[first_of_july, START, START + 400.0 * DAY]);
    let tick = attribute(&svg, "x", ">Jul 2024")[0];
    assert_eq!(tick, attribute(&svg, "cx", "/>")[0]);
}

#[test]
fn a_band_leaves_out_the_points_that_have_no_spread() {
    let points = [(0.0, 1.0), (1.0, 1.0), (2.0, 1.0)];
    let spread = [(f64::NAN, f64::NAN), (0.0, 2.0), (0.5, 1.5)];
    let band = Series::new("", INK, Mark::Band, points).with_spread(spread);
    let svg = on_a_log_axis(band).unwrap();
    let (_, outline) = svg.split_once("<polygon").unwrap();
    assert_eq!(outline.matches(',').count(), 4);
    assert!(!svg.contains("NaN"));
}

#[test]
fn a_table_and_an_assumption_stay_text() {
    let markup = || "<b>".to_owned();
    let table = Table {
        title: markup(),
        caption: markup(),
        header: vec![markup()],
        keys: 1,
        rows: vec![vec![markup()]],
    };
    let page = Page {
        title: "",
        answer: "",
        assumed: Some("`<b>`"),
        notes: &[],
        parts: &[Part::Table(table)],
        settings: &[],
    };
    assert_eq!(page.html().matches("&#60;b&#62;").count(), 5);
}

#[test]
fn a_trace_keeps_one_odd_row_in_a_million() {
    let mut trace = Trace::default();
    for row in 0..1_000_000 {
        let value = match row {
            123_457 => 1.0,
            765_431 => -1.0,
            _ => 0.0,
        };
        trace.add(f64::from(row), value);
    }

    let points = trace.points();
    assert!(points.len() <= 800);
    assert!(points.contains(&(123_457.0, 1.0)));
    assert!(points.contains(&(765_431.0, -1.0)));
}

#[test]
fn a_ribbon_keeps_one_odd_row_in_a_million() {
    let mut ribbon = Ribbon::default();
    for row in 0..1_000_000 {
        let class = match row {
            123_457 => 2,
            524_288.. => 1,
            _ => 0,
        };
        ribbon.add(Some(class));
    }

    let halves = [(0..524_288, 0), (524_288..1_000_000, 1)];
    assert_eq!(ribbon.commonest_runs(), halves);
    let rare = ribbon.next_commonest_runs();
    assert!(matches!(&rare[..], [(rows, 2)] if rows.contains(&123_457)));
}

#[test]
fn many_rows_at_once_are_thinned_as_single_rows_are() {
    let height = |row: u32| match row {
        900..1100 => f64::NAN,
        _ => f64::from(row * 7919 % 1009),
    };
    let one_by_one: Trace = (0..5000).map(|row| (row.into(), height(row))).collect();
    let mut single_rows = Ribbon::default();

    let mut trace = Trace::default();
    let mut ribbon = Ribbon::default();
    for (class, rows) in [0..1, 1..700, 700..703, 703..5000].into_iter().enumerate() {
        trace.add_steps(rows.start.into(), rows.clone().map(height));
        ribbon.add_decisions(Some(class), rows.len() as u64);
        for _ in rows {
            single_rows.add(Some(class));
        }
    }

    // NaN is not equal to itself, but its text is.
    assert_eq!(
        format!("{:?}", trace.points()),
        format!("{:?}", one_by_one.points())
    );
    assert_eq!(ribbon.commonest_runs(), single_rows.commonest_runs());
    assert_eq!(
        ribbon.next_commonest_runs(),
        single_rows.next_commonest_runs()
    );
}

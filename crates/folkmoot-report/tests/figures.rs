//! Axes and thinning.

use folkmoot_report::{Axis, Chart, INK, Mark, Ribbon, Series, Trace};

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

//! Axes and thinning.

use folkmoot_report::{Axis, Chart, INK, Mark, Ribbon, Series, Trace};

/// The values of one attribute, in the elements that end with `ending`.
fn attribute(svg: &str, name: &str, ending: &str) -> Vec<f64> {
    let elements = svg.split('<').filter(|element| element.ends_with(ending));
    elements
        .filter_map(|element| {
            element
                .split_once(&format!(" {name}=\""))?
                .1
                .split('"')
                .next()?
                .parse()
                .ok()
        })
        .collect()
}

#[test]
fn a_log_axis_is_right_down_to_1e_minus_40_and_leaves_zeros_out() {
    let errors = [1.0, 1e-10, 0.0, 1e-30, 1e-40];
    let points = (0..).map(f64::from).zip(errors.map(f64::log10));
    let svg = Chart::new(
        Axis::linear("x"),
        Axis::log10("error"),
        [Series::new("", INK, Mark::Dots, points)],
    )
    .svg()
    .unwrap();
    let heights = attribute(&svg, "cy", "/>");
    assert_eq!(heights.len(), 4);
    for (height, (label, decades)) in
        heights[1..]
            .iter()
            .zip([("1e-10", 10.0), ("1e-30", 30.0), ("1e-40", 40.0)])
    {
        assert!(((height - heights[0]) / (heights[3] - heights[0]) - decades / 40.0).abs() < 1e-3);
        assert!((attribute(&svg, "y", &format!(">{label}"))[0] - 4.0 - height).abs() < 0.11);
    }
    let zeros = Series::new("", INK, Mark::Line, [(0.0, f64::NEG_INFINITY)]);
    assert_eq!(
        Chart::new(Axis::linear("x"), Axis::log10("error"), [zeros]).svg(),
        None
    );
}

#[test]
fn thinning_keeps_one_odd_row_in_a_million() {
    let value = |row: u32| f64::from(row == 123_457) - f64::from(row == 765_431);
    let points = (0..1_000_000)
        .map(|row| (f64::from(row), value(row)))
        .collect::<Trace>()
        .points();
    assert!(
        points.len() <= 800
            && points.contains(&(123_457.0, 1.0))
            && points.contains(&(765_431.0, -1.0))
    );

    let mut ribbon = Ribbon::default();
    (0..1_000_000).for_each(|row| {
        ribbon.add(Some(if row == 123_457 {
            2
        } else {
            usize::from(row >= 524_288)
        }))
    });
    assert_eq!(
        ribbon.runs(false),
        [(0..524_288, 0), (524_288..1_000_000, 1)]
    );
    assert!(matches!(&ribbon.runs(true)[..], [(rows, 2)] if rows.contains(&123_457)));
}

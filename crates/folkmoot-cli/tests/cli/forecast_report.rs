//! What the report of `forecast` shows.

use crate::support::*;

const JOBS: &str = "examples/jobs/backtest.csv";
const PAGE: &str = "results/forecast/report.html";
const FORECAST: &str = "#cc6677";
const OUTCOME: &str = "#222222";

fn figure(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(&format!("results/forecast/figures/{name}.svg"))
}

/// The pixels of the first line of this colour.
fn line(svg: &str, colour: &str) -> Vec<(f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let mut nodes = document.descendants();
    let node = nodes.find(|node| node.attribute("stroke") == Some(colour));
    let points = node.unwrap().attribute("points").unwrap();
    let pixel = |pair: &str| {
        let (x, y) = pair.split_once(',').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    points.split_whitespace().map(pixel).collect()
}

fn runs_forwards(points: &[(f64, f64)]) -> bool {
    points.windows(2).all(|pair| pair[0].0 <= pair[1].0)
}

/// The cells of the page's first table row that begins with this one.
fn cells(page: &str, first: &str) -> Vec<String> {
    let (_, rest) = page.split_once(&format!("\"key\">{first}</td>")).unwrap();
    let (row, _) = rest.split_once("</tr>").unwrap();
    let text = |cell: &str| cell.split_once('>').unwrap().1.to_owned();
    row.split_terminator("</td>").map(text).collect()
}

#[test]
fn a_backtest_shows_dates_the_next_window_and_one_measure() {
    let sandbox = Sandbox::new();
    let summary = sandbox.summary(&format!("forecast {JOBS} --outcome y --interval 0.9"));
    let page = sandbox.read(PAGE);
    let assumed = summary["assumed"].as_str().unwrap().replace('\'', "&#39;");
    let unmarked = page.replace("<code>", "`").replace("</code>", "`");
    assert!(unmarked.contains(&assumed));
    assert!(!page.contains("regret") && !page.contains("square loss"));
    assert!(figure(&sandbox, "losses").contains(">last outcome: "));
    assert!(figure(&sandbox, "series").contains(">retail_trade<"));

    // Eight years have outcomes, and three more months have forecasts.
    let whole = figure(&sandbox, "forecast");
    assert!(whole.contains(">2012<"));
    assert_eq!(line(&whole, OUTCOME).len(), 96);
    assert_eq!(line(&whole, FORECAST).len(), 99);
    assert!(runs_forwards(&line(&whole, FORECAST)));
    let latest = figure(&sandbox, "latest");
    assert!(latest.contains(">Jan 2016<") && latest.contains(">90% interval<"));
    assert_eq!(latest.matches("<circle").count(), 3);

    let newest = cells(&page, "construction");
    let rows = sandbox.rows("results/forecast/forecasts.csv");
    let of_series = rows.iter().filter(|row| row[1] == "construction");
    let written = of_series.rev().nth(2).unwrap();
    assert_eq!(newest[0], "2016-01-01");
    for (shown, written) in newest[1..].iter().zip(&written[written.len() - 3..]) {
        assert_relative(shown.parse().unwrap(), written.parse().unwrap(), 1e-5);
    }

    let mut squares = Vec::new();
    for row in sandbox.rows(JOBS) {
        if let (Ok(outcome), Ok(forecast)) = (row[3].parse::<f64>(), row[5].parse::<f64>()) {
            squares.push((outcome - forecast).powi(2));
        }
    }
    let rmse = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
    assert_relative(cells(&page, "AutoETS")[0].parse().unwrap(), rmse, 1e-5);
}

#[test]
fn long_overlapping_windows_draw_the_last_forecast_of_each_time() {
    // Only the forecasts made one step ahead are right.
    let mut table = "cutoff,ds,y,a\n".to_owned();
    for cutoff in 0..3000 {
        for ahead in 1..=3 {
            let time = cutoff + ahead;
            if time <= 3000 {
                table += &format!("{cutoff},{time},{},{}\n", time % 97, time % 97 + ahead - 1);
            }
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table);
    sandbox.printed("forecast t.csv --outcome y --rule mlpol");

    let svg = figure(&sandbox, "forecast");
    assert_eq!(line(&svg, FORECAST), line(&svg, OUTCOME));
    assert!(runs_forwards(&line(&svg, FORECAST)));
    assert!(svg.contains(">ds<") && svg.contains(">2000<"));
}

#[test]
fn times_with_no_order_are_drawn_by_row() {
    let sandbox = Sandbox::new();
    for times in [["x", "b", "q", "c"], ["4", "3", "2", "1"]] {
        let rows = times.map(|time| format!("{time},2,1,4\n")).concat();
        sandbox.write("t.csv", format!("when,y,a,b\n{rows}"));
        sandbox.printed("forecast t.csv --outcome y --time when --keep-order");
        let svg = figure(&sandbox, "forecast");
        assert!(svg.contains(">row<"), "{times:?}");
        assert!(runs_forwards(&line(&svg, OUTCOME)));
    }
}

#[test]
fn a_later_run_draws_the_outcomes_that_the_state_remembers() {
    let sandbox = Sandbox::new();
    for day in ["monday", "tuesday"] {
        let table = format!("examples/polls/{day}.csv");
        sandbox.printed(&format!("forecast {table} --outcome average --state s"));
    }
    let latest = figure(&sandbox, "latest");
    assert_eq!(line(&latest, OUTCOME).len(), 18);
    assert_eq!(line(&latest, FORECAST).len(), 19);
}

#[test]
fn many_series_are_counted_by_their_gain() {
    // One expert is right in three series of four. In the others the two agree.
    let mut table = "site,step,y,a,b\n".to_owned();
    for site in 0..200 {
        let first = if site % 4 == 0 { 12 } else { 10 };
        for step in 1..=20 {
            table += &format!("s{site},{step},10,{first},12\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table);
    sandbox.printed("forecast t.csv --outcome y --by site --rule mlpol");

    let svg = figure(&sandbox, "series");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let bars = document
        .descendants()
        .filter(|node| node.has_tag_name("rect"));
    let widths = bars.filter_map(|bar| bar.attribute("width")?.parse().ok());
    let widths: Vec<f64> = widths.collect();
    assert_eq!(widths.len(), 2);
    assert_relative(widths[0] / widths[1], 3.0, 1e-2);
}

//! A graph, laid out by stress majorisation.

use crate::canvas::{Canvas, MUTED, PALETTE, WIDTH, shortened, text_width};

const HEIGHT: f64 = 400.0;

/// Nodes as `(name, share)` with areas in proportion, and links as `(from, to, weight)` with widths in proportion.
/// They must be connected, and few enough for work that grows as their cube. A one-way link gets an arrow.
pub fn network(nodes: &[(String, f64)], links: &[(usize, usize, f64)]) -> String {
    let (places, mut canvas) = (layout(nodes.len(), links), Canvas::default());
    let (largest, heaviest) = (
        nodes.iter().map(|node| node.1).fold(0.0, f64::max),
        links.iter().map(|link| link.2).fold(0.0, f64::max),
    );
    let radius = |node: usize| {
        (60.0 / (nodes.len() as f64).sqrt()).clamp(4.0, 11.0)
            * (nodes[node].1 / largest).sqrt().max(0.2)
    };
    let linked: std::collections::HashSet<_> =
        links.iter().map(|&(from, to, _)| (from, to)).collect();
    for &(from, to, weight) in links {
        let (start, end) = (places[from], places[to]);
        canvas.line(
            &[start, end],
            MUTED,
            0.3 + (300.0 / links.len() as f64).min(3.2) * weight / heaviest,
            false,
        );
        if !linked.contains(&(to, from)) {
            let angle = (start.1 - end.1).atan2(start.0 - end.0);
            let back = |(x, y): (f64, f64), turn: f64, by: f64| {
                (x + by * (angle + turn).cos(), y + by * (angle + turn).sin())
            };
            let tip = back(end, 0.0, radius(to) + 2.0);
            canvas.line(
                &[back(tip, 0.45, 9.0), tip, back(tip, -0.45, 9.0)],
                "#555555",
                1.5,
                false,
            );
        }
    }
    (0..nodes.len())
        .for_each(|node| canvas.circle(places[node], radius(node), PALETTE[0], "white"));
    // A name is written only where it touches no node and no other name.
    let mut taken: Vec<[f64; 3]> = places
        .iter()
        .enumerate()
        .map(|(node, &(x, y))| [x, y, radius(node)])
        .collect();
    for (node, (name, _)) in nodes.iter().enumerate().filter(|_| nodes.len() <= 40) {
        let name = shortened(name, 90.0);
        let (x, y, half) = (
            places[node].0,
            places[node].1 - radius(node) - 9.0,
            0.5 * text_width(&name),
        );
        if taken.iter().enumerate().all(|(other, spot)| {
            other == node || (spot[0] - x).abs() > half + spot[2] || (spot[1] - y).abs() > 16.0
        }) {
            canvas.text(
                (x, y + 4.0),
                "middle",
                &name,
                r#" stroke="white" stroke-width="3" paint-order="stroke""#,
            );
            taken.push([x, y, half]);
        }
    }
    canvas.finish(HEIGHT)
}

/// Places whose distances are near the numbers of hops, starting from a circle.
fn layout(nodes: usize, links: &[(usize, usize, f64)]) -> Vec<(f64, f64)> {
    let mut hops = vec![vec![nodes as f64; nodes]; nodes];
    links
        .iter()
        .for_each(|&(from, to, _)| (hops[from][to], hops[to][from]) = (1.0, 1.0));
    for (via, from) in (0..nodes).flat_map(|via| (0..nodes).map(move |from| (via, from))) {
        (0..nodes)
            .for_each(|to| hops[from][to] = hops[from][to].min(hops[from][via] + hops[via][to]));
    }
    let mut places: Vec<(f64, f64)> = (0..nodes)
        .map(|node| (std::f64::consts::TAU * node as f64 / nodes as f64).sin_cos())
        .collect();
    for node in (0..nodes)
        .cycle()
        .take(if nodes > 1 { 200 * nodes } else { 0 })
    {
        let (mut x, mut y, mut total) = (0.0, 0.0, 0.0);
        for (other, &(other_x, other_y)) in places
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != node)
        {
            let (apart_x, apart_y, wanted) = (
                places[node].0 - other_x,
                places[node].1 - other_y,
                hops[node][other],
            );
            let (stretch, weight) = (
                wanted / (apart_x * apart_x + apart_y * apart_y).sqrt().max(1e-9),
                wanted.powi(-2),
            );
            (x, y, total) = (
                x + weight * (other_x + stretch * apart_x),
                y + weight * (other_y + stretch * apart_y),
                total + weight,
            );
        }
        places[node] = (x / total, y / total);
    }
    let extent = |pick: fn(&(f64, f64)) -> f64| {
        let (low, high) = (
            places.iter().map(pick).fold(f64::MAX, f64::min),
            places.iter().map(pick).fold(f64::MIN, f64::max),
        );
        (0.5 * (low + high), (high - low).max(1e-9))
    };
    let ((middle_x, width), (middle_y, height)) =
        (extent(|place| place.0), extent(|place| place.1));
    let zoom = ((WIDTH - 100.0) / width).min((HEIGHT - 70.0) / height);
    places
        .iter()
        .map(|(x, y)| {
            (
                0.5 * WIDTH + zoom * (x - middle_x),
                0.5 * HEIGHT + 6.0 + zoom * (y - middle_y),
            )
        })
        .collect()
}

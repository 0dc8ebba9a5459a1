//! A picture of a graph.

use std::collections::HashSet;

use crate::axis::finite_range;
use crate::canvas::{BASELINE, Canvas, Point, Stroke, WIDTH};
use crate::colours::{MUTED, PALETTE};
use crate::layout::layout;
use crate::text::{shortened, text_width};

const HEIGHT: f64 = 400.0;
/// A graph with more nodes than this is drawn without their names.
const MAX_NAMED_NODES: usize = 40;
/// A white outline, which keeps a name legible over the links.
const HALO: &str = r#" stroke="white" stroke-width="3" paint-order="stroke""#;

/// A link between two nodes, in one direction.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    /// The index of the node at which it starts.
    pub from: usize,
    /// The index of the node at which it ends.
    pub to: usize,
    /// Its width is in proportion to this.
    pub weight: f64,
}

/// A node as it is drawn.
struct Disc {
    centre: Point,
    radius: f64,
}

/// Draws nodes, given as `(name, share)`, with areas in proportion to their shares.
///
/// They must be connected, and few enough for work that grows as their cube. A link that has none
/// in the other direction gets an arrow.
pub fn network(nodes: &[(String, f64)], links: &[Link]) -> String {
    let discs = discs(nodes, links);
    let mut canvas = Canvas::default();

    draw_links(&mut canvas, links, &discs);
    for disc in &discs {
        canvas.circle(disc.centre, disc.radius, PALETTE[0], "white");
    }
    if nodes.len() <= MAX_NAMED_NODES {
        draw_names(&mut canvas, nodes, &discs);
    }
    canvas.finish(HEIGHT)
}

fn discs(nodes: &[(String, f64)], links: &[Link]) -> Vec<Disc> {
    let places = layout(nodes.len(), links.iter().map(|link| (link.from, link.to)));
    let max_share = nodes.iter().map(|&(_, share)| share).fold(0.0, f64::max);
    let max_radius = (60.0 / (nodes.len() as f64).sqrt()).clamp(4.0, 11.0);

    let mut discs = Vec::new();
    for (centre, (_, share)) in fitted_to_figure(&places).into_iter().zip(nodes) {
        // The floor keeps a node with almost no share visible.
        let radius = max_radius * (share / max_share).sqrt().max(0.2);
        discs.push(Disc { centre, radius });
    }
    discs
}

/// Centres the places and scales both axes alike, with margins for the names.
fn fitted_to_figure(places: &[Point]) -> Vec<Point> {
    let (left, right) = finite_range(places.iter().map(|&(x, _)| x)).unwrap_or_default();
    let (top, bottom) = finite_range(places.iter().map(|&(_, y)| y)).unwrap_or_default();
    let width = (right - left).max(1e-9);
    let height = (bottom - top).max(1e-9);
    let zoom = ((WIDTH - 100.0) / width).min((HEIGHT - 70.0) / height);

    let fitted = |(x, y): &Point| {
        let from_middle_x = zoom * (x - 0.5 * (left + right));
        let from_middle_y = zoom * (y - 0.5 * (top + bottom));
        // Names go above their nodes, so the graph sits a little low.
        (
            0.5 * WIDTH + from_middle_x,
            0.5 * HEIGHT + 6.0 + from_middle_y,
        )
    };
    places.iter().map(fitted).collect()
}

fn draw_links(canvas: &mut Canvas, links: &[Link], discs: &[Disc]) {
    let linked: HashSet<_> = links.iter().map(|link| (link.from, link.to)).collect();
    let max_weight = links.iter().map(|link| link.weight).fold(0.0, f64::max);
    // The more links there are, the thinner they must be to stay apart.
    let max_width = (300.0 / links.len() as f64).min(3.2);

    for &Link { from, to, weight } in links {
        let start = discs[from].centre;
        let width = 0.3 + max_width * weight / max_weight;
        canvas.line(&[start, discs[to].centre], Stroke::solid(MUTED, width));

        let is_one_way = !linked.contains(&(to, from));
        if is_one_way {
            draw_arrowhead(canvas, start, &discs[to]);
        }
    }
}

/// Draws the head of an arrow from a point, which stops just short of a disc.
fn draw_arrowhead(canvas: &mut Canvas, (start_x, start_y): Point, target: &Disc) {
    const BARB_LENGTH: f64 = 9.0;
    const BARB_RADIANS: f64 = 0.45;

    let (end_x, end_y) = target.centre;
    let backwards = (start_y - end_y).atan2(start_x - end_x);
    let tip = moved(target.centre, backwards, target.radius + 2.0);
    let head = [
        moved(tip, backwards + BARB_RADIANS, BARB_LENGTH),
        tip,
        moved(tip, backwards - BARB_RADIANS, BARB_LENGTH),
    ];
    canvas.line(&head, Stroke::solid("#555555", 1.5));
}

fn moved((x, y): Point, angle: f64, distance: f64) -> Point {
    (x + distance * angle.cos(), y + distance * angle.sin())
}

/// The space that a node or a name takes. All count as one line of text high.
struct Footprint {
    centre: Point,
    half_width: f64,
}

impl Footprint {
    fn touches(&self, other: &Self) -> bool {
        let (x, y) = self.centre;
        let (other_x, other_y) = other.centre;
        (other_x - x).abs() <= self.half_width + other.half_width && (other_y - y).abs() <= 16.0
    }
}

/// Writes each name above its node, unless it would touch another node or an earlier name.
fn draw_names(canvas: &mut Canvas, nodes: &[(String, f64)], discs: &[Disc]) {
    let mut taken = Vec::new();
    for disc in discs {
        taken.push(Footprint {
            centre: disc.centre,
            half_width: disc.radius,
        });
    }

    for (node, ((name, _), disc)) in nodes.iter().zip(discs).enumerate() {
        let name = shortened(name, 90.0);
        let (x, node_y) = disc.centre;
        let y = node_y - disc.radius - 9.0;
        let footprint = Footprint {
            centre: (x, y),
            half_width: 0.5 * text_width(&name),
        };

        let mut others = taken.iter().enumerate();
        let is_blocked = others.any(|(index, other)| index != node && footprint.touches(other));
        if !is_blocked {
            canvas.styled_text((x, y + BASELINE), "middle", &name, HALO);
            taken.push(footprint);
        }
    }
}

//! The edges of random graphs, in time proportional to their number.

use std::collections::HashSet;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// `(from, to)`.
pub(super) type Edge = (usize, usize);

/// The one form of an undirected edge, by which a set knows it.
fn ordered(a: usize, b: usize) -> Edge {
    (a.min(b), a.max(b))
}

/// Each pair independently with the given chance.
pub(super) fn independent(
    agents: usize,
    chance: f64,
    directed: bool,
    rng: &mut ChaCha8Rng,
) -> Vec<Edge> {
    let mut edges = Vec::new();
    if chance == 0.0 {
        return edges;
    }

    // Pairs are numbered from · N + to.
    let agents = agents as u64;
    let mut pair = 0_u64;
    let log_absent = (-chance).ln_1p();
    loop {
        // The number of pairs before the next edge is geometric: ⌊ln(1 − U) / ln(1 − p)⌋.
        let uniform: f64 = rng.random();
        let skipped = ((-uniform).ln_1p() / log_absent) as u64;
        pair = pair.saturating_add(skipped);
        if pair >= agents * agents {
            return edges;
        }

        let from = (pair / agents) as usize;
        let to = (pair % agents) as usize;
        // An undirected edge has two numbers, and must get only one chance.
        if directed || from < to {
            edges.push((from, to));
        }
        pair += 1;
    }
}

/// A regular graph. Its degree must be below `agents`, and their product even.
pub(super) fn regular(agents: usize, degree: usize, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    if degree == 2 {
        // Only a single cycle is connected, and few pairings give one.
        shuffled_cycle(agents, rng)
    } else if 2 * degree >= agents {
        // Pairing jams on dense graphs, so draw the edges that are absent.
        complement(agents, pairing(agents, agents - 1 - degree, rng))
    } else {
        pairing(agents, degree, rng)
    }
}

fn shuffled_cycle(agents: usize, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    let mut order: Vec<usize> = (0..agents).collect();
    order.shuffle(rng);
    (0..agents)
        .map(|k| (order[k], order[(k + 1) % agents]))
        .collect()
}

/// Every undirected edge but those given, which must be [`ordered`].
fn complement(agents: usize, absent: Vec<Edge>) -> Vec<Edge> {
    let absent: HashSet<Edge> = absent.into_iter().collect();
    let mut edges = Vec::new();
    for to in 0..agents {
        for from in 0..to {
            if !absent.contains(&(from, to)) {
                edges.push((from, to));
            }
        }
    }
    edges
}

/// Gives each agent `degree` stubs, or half edges, and pairs them at random.
fn pairing(agents: usize, degree: usize, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    let mut stubs: Vec<usize> = (0..agents * degree).map(|stub| stub / degree).collect();
    let mut edges = Vec::new();
    let mut present = HashSet::with_capacity(stubs.len() / 2);
    while !stubs.is_empty() {
        stubs.shuffle(rng);

        // Pairs that would loop or repeat are shuffled again.
        let mut unpaired = Vec::new();
        let (pairs, _) = stubs.as_chunks::<2>();
        for &[a, b] in pairs {
            if a != b && present.insert(ordered(a, b)) {
                edges.push(ordered(a, b));
            } else {
                unpaired.extend([a, b]);
            }
        }

        // One accepted edge goes back among them, so that the last few cannot jam.
        if !unpaired.is_empty() && !edges.is_empty() {
            let (a, b) = edges.swap_remove(rng.random_range(0..edges.len()));
            present.remove(&(a, b));
            unpaired.extend([a, b]);
        }
        stubs = unpaired;
    }
    edges
}

/// An agent's place in the unit square.
#[derive(Clone, Copy)]
struct Point {
    agent: usize,
    x: f64,
    y: f64,
}

/// Random points in the unit square, linked when they are within `radius` of each other.
pub(super) fn geometric(agents: usize, radius: f64, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    // Cells are at least `radius` wide, so a point's neighbours lie in the nine cells around it.
    let side = ((1.0 / radius) as usize).clamp(1, agents.isqrt());
    let cell_of = |coordinate: f64| ((coordinate * side as f64) as usize).min(side - 1);
    let around = |cell: usize| cell.saturating_sub(1)..(cell + 2).min(side);

    let mut cells = vec![Vec::<Point>::new(); side * side];
    let mut edges = Vec::new();
    for agent in 0..agents {
        let x: f64 = rng.random();
        let y: f64 = rng.random();
        for row in around(cell_of(y)) {
            for column in around(cell_of(x)) {
                for earlier in &cells[row * side + column] {
                    if (x - earlier.x).hypot(y - earlier.y) <= radius {
                        edges.push((earlier.agent, agent));
                    }
                }
            }
        }
        cells[cell_of(y) * side + cell_of(x)].push(Point { agent, x, y });
    }
    edges
}

/// A ring lattice whose links each move, with the given chance, to a random agent not yet linked.
pub(super) fn small_world(
    agents: usize,
    degree: usize,
    chance: f64,
    rng: &mut ChaCha8Rng,
) -> Vec<Edge> {
    let mut edges = Vec::new();
    for distance in 1..=degree / 2 {
        edges.extend((0..agents).map(|k| (k, (k + distance) % agents)));
    }
    let mut present: HashSet<Edge> = edges.iter().map(|&(a, b)| ordered(a, b)).collect();
    let mut degrees = vec![degree; agents];

    for edge in &mut edges {
        let (near, far) = *edge;
        let moves = rng.random::<f64>() < chance;
        let linked_to_all = degrees[near] >= agents - 1;
        if !moves || linked_to_all {
            continue;
        }

        let target = loop {
            let drawn = rng.random_range(0..agents);
            if drawn != near && !present.contains(&ordered(near, drawn)) {
                break drawn;
            }
        };
        present.remove(&ordered(near, far));
        present.insert(ordered(near, target));
        degrees[far] -= 1;
        degrees[target] += 1;
        *edge = (near, target);
    }
    edges
}

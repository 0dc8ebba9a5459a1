//! The edges of random graphs, in time proportional to their number.

use std::collections::HashSet;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

type Edge = (usize, usize);

fn ordered(a: usize, b: usize) -> Edge {
    (a.min(b), a.max(b))
}

/// Each pair independently with the given chance, by geometric jumps over the pairs left out.
pub(super) fn independent(
    agents: usize,
    chance: f64,
    directed: bool,
    rng: &mut ChaCha8Rng,
) -> Vec<Edge> {
    let (pairs, log_absent) = ((agents as u64).pow(2), (-chance).ln_1p());
    let (mut edges, mut pair) = (Vec::new(), 0_u64);
    if chance == 0.0 {
        return edges;
    }
    loop {
        pair = pair.saturating_add(((-rng.random::<f64>()).ln_1p() / log_absent) as u64);
        if pair >= pairs {
            return edges;
        }
        let (from, to) = (
            (pair / agents as u64) as usize,
            (pair % agents as u64) as usize,
        );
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
        let mut order: Vec<usize> = (0..agents).collect();
        order.shuffle(rng);
        return (0..agents)
            .map(|k| (order[k], order[(k + 1) % agents]))
            .collect();
    }
    if 2 * degree >= agents {
        // Pairing jams on dense graphs, so draw the complement.
        let absent: HashSet<Edge> = pairing(agents, agents - 1 - degree, rng)
            .into_iter()
            .collect();
        let pairs = (0..agents).flat_map(|to| (0..to).map(move |from| (from, to)));
        return pairs.filter(|edge| !absent.contains(edge)).collect();
    }
    pairing(agents, degree, rng)
}

/// Pairs `degree` stubs per agent at random. Pairs that would loop or repeat are shuffled again, with
/// one accepted edge put back among them, so that the last few cannot jam.
fn pairing(agents: usize, degree: usize, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    let mut stubs: Vec<usize> = (0..agents * degree).map(|stub| stub / degree).collect();
    let (mut edges, mut present) = (Vec::new(), HashSet::with_capacity(stubs.len() / 2));
    while !stubs.is_empty() {
        stubs.shuffle(rng);
        for &[a, b] in std::mem::take(&mut stubs).as_chunks::<2>().0 {
            if a != b && present.insert(ordered(a, b)) {
                edges.push(ordered(a, b))
            } else {
                stubs.extend([a, b])
            }
        }
        if !stubs.is_empty() && !edges.is_empty() {
            let (a, b) = edges.swap_remove(rng.random_range(0..edges.len()));
            present.remove(&(a, b));
            stubs.extend([a, b]);
        }
    }
    edges
}

/// Points within `radius` of each other, found through cells at least that wide.
pub(super) fn geometric(agents: usize, radius: f64, rng: &mut ChaCha8Rng) -> Vec<Edge> {
    let side = ((1.0 / radius) as usize).clamp(1, agents.isqrt());
    let cell = |coordinate: f64| ((coordinate * side as f64) as usize).min(side - 1);
    let around = |index: usize| index.saturating_sub(1)..(index + 2).min(side);
    let mut cells = vec![Vec::<(usize, f64, f64)>::new(); side * side];
    let mut edges = Vec::new();
    for agent in 0..agents {
        let (x, y): (f64, f64) = rng.random();
        for row in around(cell(y)) {
            let earlier = around(cell(x)).flat_map(|column| &cells[row * side + column]);
            let near =
                earlier.filter(|(_, other_x, other_y)| (x - other_x).hypot(y - other_y) <= radius);
            edges.extend(near.map(|&(other, _, _)| (other, agent)));
        }
        cells[cell(y) * side + cell(x)].push((agent, x, y));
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
    let at_distance = |distance: usize| (0..agents).map(move |k| (k, (k + distance) % agents));
    let mut edges: Vec<Edge> = (1..=degree / 2).flat_map(at_distance).collect();
    let mut present: HashSet<Edge> = edges.iter().map(|&(a, b)| ordered(a, b)).collect();
    let mut degrees = vec![degree; agents];
    for (near, far) in &mut edges {
        if rng.random::<f64>() < chance && degrees[*near] < agents - 1 {
            let mut target = *near;
            while target == *near || !present.insert(ordered(*near, target)) {
                target = rng.random_range(0..agents);
            }
            present.remove(&ordered(*near, *far));
            degrees[*far] -= 1;
            degrees[target] += 1;
            *far = target;
        }
    }
    edges
}

use folkmoot::network::{Graph, NetworkError, Topology};
use proptest::prelude::*;

use crate::support::{assert_close, seeded};

fn build(name: &str, agents: usize, seed: u64) -> Graph {
    name.parse::<Topology>()
        .unwrap()
        .build(agents, false, seed)
        .unwrap()
}

fn neighbours(graph: &Graph, agent: usize) -> Vec<usize> {
    graph.neighbours(agent).collect()
}

#[test]
fn fixed_graphs_have_their_shapes() {
    assert_eq!(neighbours(&build("ring", 5, 1), 0), [1, 4]);
    assert_eq!(neighbours(&build("path", 5, 1), 0), [1]);
    assert_eq!(neighbours(&build("star", 5, 1), 0), [1, 2, 3, 4]);
    assert_eq!(neighbours(&build("grid", 9, 1), 4), [1, 3, 5, 7]);
    assert_eq!(neighbours(&build("grid", 7, 1), 6), [3]);
    assert_eq!(neighbours(&build("small-world:4:0", 9, 1), 0), [1, 2, 7, 8]);
    let edges = ["ring", "path", "star", "complete", "grid"].map(|name| build(name, 9, 1).edges());
    assert_eq!(edges, [9, 8, 8, 36, 12]);
    assert_eq!(
        neighbours(&Topology::Ring.build(5, true, 1).unwrap(), 2),
        [1]
    );
}

#[test]
fn one_and_two_agents_work() {
    for name in [
        "ring",
        "path",
        "star",
        "complete",
        "grid",
        "random:0.5",
        "geometric:0.5",
    ] {
        assert_eq!(
            [1, 2].map(|agents| build(name, agents, 1).edges()),
            [0, 1],
            "{name}"
        );
    }
}

#[test]
fn random_graphs_depend_on_the_seed_alone() {
    for name in [
        "regular:2",
        "regular:3",
        "random:0.2",
        "geometric:0.4",
        "small-world:4:0.3",
    ] {
        assert_eq!(build(name, 30, 7), build(name, 30, 7));
        assert_ne!(build(name, 30, 7), build(name, 30, 8));
        assert_eq!(name.parse::<Topology>().unwrap().to_string(), name);
    }
}

#[test]
fn random_graphs_have_the_expected_number_of_edges() {
    let pairs = 1000.0 * 999.0 / 2.0;
    assert_close(
        build("random:0.05", 1000, 1).edges() as f64,
        0.05 * pairs,
        4.0 * (0.05 * pairs).sqrt(),
    );
    // Two points of the unit square lie within R with probability πR² − 8R³/3 + R⁴/2.
    let near = std::f64::consts::PI * 0.01 - 8e-3 / 3.0 + 0.5e-4;
    assert_close(
        build("geometric:0.1", 1000, 1).edges() as f64,
        near * pairs,
        0.05 * near * pairs,
    );
    assert_eq!(build("small-world:6:0.5", 1000, 1).edges(), 3000);
    assert_eq!(build("small-world:6:1", 7, 1).edges(), 21);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn regular_graphs_are_regular(agents in 3..40_usize, degree in 2..39_usize, seed: u64) {
        let built = Topology::Regular(degree).build(agents, false, seed);
        prop_assert_eq!(built.is_ok(), degree < agents && degree * agents % 2 == 0);
        if let Ok(graph) = built {
            prop_assert!((0..agents).all(|agent| graph.degree(agent) == degree));
        }
    }
}

#[test]
fn repeated_edges_and_self_loops_are_harmless() {
    assert_eq!(
        Graph::new(3, [(0, 1), (1, 0), (0, 1), (1, 1), (1, 2)], false).unwrap(),
        build("path", 3, 1)
    );
}

#[test]
fn a_broken_graph_lists_its_parts() {
    let parts =
        |edges: &[(usize, usize)], directed| match Graph::new(5, edges.iter().copied(), directed) {
            Err(NetworkError::Disconnected { parts }) => parts,
            other => panic!("{other:?}"),
        };
    assert_eq!(
        parts(&[(0, 2), (2, 4), (1, 3)], false),
        [vec![1, 3], vec![0, 2, 4]]
    );
    assert_eq!(
        parts(&[(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 2)], true),
        [vec![0, 1], vec![2, 3, 4]]
    );
}

#[test]
fn impossible_graphs_are_refused() {
    assert!(matches!(
        Topology::Complete.build(1_000_000, false, 1),
        Err(NetworkError::TooManyLinks { .. })
    ));
    assert!(matches!(
        Topology::Ring.build(0, false, 1),
        Err(NetworkError::AgentCount { .. })
    ));
    assert!(matches!(
        Topology::Star.build(5, true, 1),
        Err(NetworkError::Impossible { .. })
    ));
    for name in [
        "random:0",
        "random:1.5",
        "random:nan",
        "geometric:0",
        "regular:1",
        "small-world:3:0.1",
    ] {
        let built = name.parse::<Topology>().unwrap().build(10, false, 1);
        assert!(
            matches!(built, Err(NetworkError::Impossible { .. })),
            "{name}"
        );
    }
}

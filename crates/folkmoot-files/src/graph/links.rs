//! What every graph format comes down to.

use std::collections::HashSet;

use crate::names::Names;

/// A float holds every whole number up to this size.
const MAX_WHOLE: f64 = 9e15;

/// Edges `(from, to)` between named nodes.
#[derive(Debug, Clone, Default)]
pub(super) struct Links {
    pub nodes: Names,
    /// Other names for all the nodes, in their order, to try in turn if theirs are not the agents'.
    pub other_names: Vec<Vec<String>>,
    pub edges: Vec<(usize, usize)>,
    /// Whether the source itself says which way each edge goes. Otherwise a setting does.
    pub states_directions: bool,
}

impl Links {
    /// Adds an edge, and the edge back if it goes both ways.
    pub fn add(&mut self, from: usize, to: usize, both_ways: bool) {
        self.edges.push((from, to));
        if both_ways {
            self.edges.push((to, from));
        }
    }

    /// Names the nodes in each of these ways that gives every one a name of its own. The first is
    /// preferred. At least one must do so.
    pub fn name_by(&mut self, namings: impl IntoIterator<Item = Vec<Option<String>>>) {
        let mut usable = namings.into_iter().filter_map(|naming| {
            let names: Vec<String> = naming.into_iter().collect::<Option<_>>()?;
            let distinct: HashSet<&String> = names.iter().filter(|name| !name.is_empty()).collect();
            (distinct.len() == names.len()).then_some(names)
        });
        self.nodes = Names::new(usable.next().unwrap_or_default());
        self.other_names = usable.collect();
    }

    /// If every name is a whole number, writes each as one. NumPy writes 1 as `1.000e+00`, and
    /// pandas may write it as `1` in one column and `1.0` in the other.
    pub fn respell_whole_numbers(&mut self) {
        let names = self.nodes.list();
        if !names.iter().any(|name| name.contains('.')) {
            return;
        }

        let mut respelt = Names::default();
        let mut places = Vec::new();
        for name in names {
            match name.parse::<f64>() {
                Ok(number) if number.fract() == 0.0 && number.abs() < MAX_WHOLE => {
                    places.push(respelt.intern(&(number as i64).to_string()));
                }
                _ => return,
            }
        }
        self.nodes = respelt;
        for (from, to) in &mut self.edges {
            (*from, *to) = (places[*from], places[*to]);
        }
    }
}

/// What a file means.
#[derive(Debug, Clone)]
pub(super) enum Reading {
    Sure(Links),
    /// It could mean either of two graphs, unless the agents' names rule one out.
    Either {
        graphs: Box<[Links; 2]>,
        /// What to tell the user if they do not.
        problem: String,
    },
}

impl Reading {
    pub fn either(first: Links, second: Links, problem: impl Into<String>) -> Self {
        Self::Either {
            graphs: Box::new([first, second]),
            problem: problem.into(),
        }
    }
}

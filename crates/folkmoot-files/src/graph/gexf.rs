//! GEXF, which is Gephi's format. Nodes are named by their `label`, or else by their `id`.

use roxmltree::Node;

use super::links::Links;
use super::xml::{self, at, elements, end_of_edge};

/// The attributes that say when a node or an edge is there.
const TIMES: [&str; 6] = [
    "start",
    "end",
    "startopen",
    "endopen",
    "timestamp",
    "timestamps",
];

pub(super) fn parse(root: Node) -> Result<Links, String> {
    let graph = elements(root, "graph").next();
    let default_type = graph.and_then(|graph| graph.attribute("defaultedgetype"));

    let (ids, nodes) = xml::nodes(root)?;
    for &node in &nodes {
        check_is_plain(node)?;
    }

    let mut links = Links {
        states_directions: true,
        ..Links::default()
    };
    for edge in elements(root, "edge") {
        check_is_plain(edge)?;
        let from = end_of_edge(edge, "source", &ids)?;
        let to = end_of_edge(edge, "target", &ids)?;
        let both_ways = match edge.attribute("type").or(default_type) {
            Some("directed") => false,
            None | Some("undirected" | "mutual") => true,
            Some(other) => return Err(at(edge, &format!("`{other}` is no type of GEXF edge"))),
        };
        links.add(from, to, both_ways);
    }

    let label = |node: &Node| Some(node.attribute("label")?.trim().to_owned());
    let labels = nodes.iter().map(label).collect();
    links.name_by([labels, ids.list().iter().cloned().map(Some).collect()]);
    Ok(links)
}

/// Fails for a node or an edge that is in a hierarchy, or is there only for a time.
fn check_is_plain(element: Node) -> Result<(), String> {
    let has_child = |name| {
        element
            .children()
            .any(|child| child.tag_name().name() == name)
    };
    if element.has_attribute("pid") || has_child("nodes") || has_child("parents") {
        return Err(at(element, "GEXF with nodes inside nodes is not read"));
    }
    if has_child("spells") || TIMES.iter().any(|&time| element.has_attribute(time)) {
        let problem = "GEXF that changes over time is not read; export one moment of the graph";
        return Err(at(element, problem));
    }
    Ok(())
}

//! GraphML. Nodes are named by their `id`, or else by the name or label among their data.

use roxmltree::Node;

use super::links::Links;
use super::xml::{self, at, elements, end_of_edge};

/// What programs call the data that names a node, the likeliest first.
const NAME_KEYS: [&str; 3] = ["name", "label", "id"];

pub(super) fn parse(root: Node) -> Result<Links, String> {
    let mut graphs = elements(root, "graph");
    let graph = graphs.next();
    let mut unsupported = graphs.chain(elements(root, "hyperedge"));
    if let Some(element) = unsupported.next() {
        let problem = "a file must hold one graph, with no nested graphs or hyperedges";
        return Err(at(element, problem));
    }
    let edge_default = graph.and_then(|graph| graph.attribute("edgedefault"));

    // An edge may come before its nodes, so all the nodes are taken first.
    let (ids, nodes) = xml::nodes(root)?;
    let mut links = Links {
        states_directions: true,
        ..Links::default()
    };
    for edge in elements(root, "edge") {
        let from = end_of_edge(edge, "source", &ids)?;
        let to = end_of_edge(edge, "target", &ids)?;
        let directed = match edge.attribute("directed") {
            Some(own) => matches!(own, "true" | "True" | "1"),
            None => edge_default == Some("directed"),
        };
        links.add(from, to, !directed);
    }

    let mut namings = vec![ids.list().iter().cloned().map(Some).collect()];
    for name in NAME_KEYS {
        if let Some(key) = key_of_nodes(root, name) {
            namings.push(nodes.iter().map(|&node| datum(node, key)).collect());
        }
    }
    // yEd keeps a label in the node's drawing.
    let drawn_label = |&node| trimmed_text(elements(node, "NodeLabel").next()?);
    namings.push(nodes.iter().map(drawn_label).collect());
    links.name_by(namings);
    Ok(links)
}

/// The `id` of the key that declares nodes' data of this name.
fn key_of_nodes<'a>(root: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    let declares_it = |key: &Node| {
        let declared = key.attribute("attr.name").unwrap_or_default();
        let is_for_nodes = matches!(key.attribute("for"), None | Some("node" | "all"));
        is_for_nodes && declared.eq_ignore_ascii_case(name)
    };
    elements(root, "key").find(declares_it)?.attribute("id")
}

fn datum(node: Node, key: &str) -> Option<String> {
    let mut data = elements(node, "data");
    trimmed_text(data.find(|datum| datum.attribute("key") == Some(key))?)
}

fn trimmed_text(element: Node) -> Option<String> {
    Some(element.text()?.trim().to_owned())
}

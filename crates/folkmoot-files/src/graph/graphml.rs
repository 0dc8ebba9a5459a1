//! GraphML, with nodes named by their `id`.

use roxmltree::{Document, Node, ParsingOptions};

use super::links::Links;

/// The XML parser recurses, so deeper nesting could overflow the stack.
const MAX_DEPTH: usize = 100;

/// Whether text that starts like this is XML.
pub(super) fn is_opening(start: &str) -> bool {
    let openings = ["<?", "<!", "<graphml"];
    openings.iter().any(|opening| start.starts_with(opening))
}

pub(super) fn parse(text: &str) -> Result<Links, String> {
    check_depth(text)?;
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(text, options)
        .map_err(|error| format!("this is not well-formed GraphML: {error}"))?;

    let mut graphs = elements(&document, "graph");
    let graph = graphs.next();
    let mut unsupported = graphs.chain(elements(&document, "hyperedge"));
    if let Some(element) = unsupported.next() {
        let problem = "a file must hold one graph, with no nested graphs or hyperedges";
        return Err(at(element, problem));
    }
    let edge_default = graph.and_then(|graph| graph.attribute("edgedefault"));

    // An edge may come before its nodes, so all the nodes are taken first.
    let mut links = Links {
        states_directions: true,
        ..Links::default()
    };
    for node in elements(&document, "node") {
        links.nodes.intern(required_attribute(node, "id")?);
    }
    for edge in elements(&document, "edge") {
        let from = end_of_edge(edge, "source", &links)?;
        let to = end_of_edge(edge, "target", &links)?;
        let directed = match edge.attribute("directed") {
            Some(own) => matches!(own, "true" | "1"),
            None => edge_default == Some("directed"),
        };
        links.add(from, to, !directed);
    }
    Ok(links)
}

fn elements<'a>(document: &'a Document, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    let descendants = document.descendants();
    descendants.filter(move |node| node.tag_name().name() == name)
}

fn required_attribute<'a>(element: Node<'a, '_>, name: &str) -> Result<&'a str, String> {
    let Some(value) = element.attribute(name) else {
        let tag = element.tag_name().name();
        return Err(at(element, &format!("`{tag}` has no `{name}`")));
    };
    Ok(value.trim())
}

/// The node that an edge has as its `source` or its `target`.
fn end_of_edge(edge: Node, end: &str, links: &Links) -> Result<usize, String> {
    let id = required_attribute(edge, end)?;
    let node = links.nodes.find(id);
    node.ok_or_else(|| at(edge, &format!("the edge's {end} `{id}` is not a node")))
}

/// A problem with the line of the element that has it.
fn at(element: Node, problem: &str) -> String {
    let line = element.document().text_pos_at(element.range().start).row;
    format!("line {line}: {problem}")
}

fn check_depth(text: &str) -> Result<(), String> {
    let mut depth = 0_usize;
    for tag in text.split('<').skip(1) {
        let is_declaration = tag.starts_with(['!', '?']);
        let closes_itself = tag.trim_end().ends_with("/>");
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !is_declaration && !closes_itself {
            depth += 1;
        }

        if depth > MAX_DEPTH {
            return Err(format!("elements are nested more than {MAX_DEPTH} deep"));
        }
    }
    Ok(())
}

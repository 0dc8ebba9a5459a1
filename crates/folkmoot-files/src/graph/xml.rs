//! What GraphML and GEXF have in common.

use roxmltree::{Document, Node, ParsingOptions};

use crate::names::Names;

/// The XML parser recurses, so deeper nesting could overflow the stack.
const MAX_DEPTH: usize = 100;

/// Whether text that starts like this is XML.
pub(super) fn is_opening(start: &str) -> bool {
    let openings = [
        "<?", "<!", "<graph", "<gexf", "<gxl", "<svg", "<html", "<table",
    ];
    openings.iter().any(|opening| start.starts_with(opening))
}

pub(super) fn parse(text: &str) -> Result<Document<'_>, String> {
    check_depth(text)?;
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text, options)
        .map_err(|error| format!("this is not well-formed GraphML or GEXF: {error}"))
}

/// The elements of a name within another.
pub(super) fn elements<'a>(
    within: Node<'a, 'a>,
    name: &'a str,
) -> impl Iterator<Item = Node<'a, 'a>> {
    let descendants = within.descendants();
    descendants.filter(move |node| *node != within && node.tag_name().name() == name)
}

pub(super) fn required_attribute<'a>(element: Node<'a, '_>, name: &str) -> Result<&'a str, String> {
    let Some(value) = element.attribute(name) else {
        let tag = element.tag_name().name();
        return Err(at(element, &format!("`{tag}` has no `{name}`")));
    };
    Ok(value.trim())
}

/// The `id` of every node, and the first element that has each.
pub(super) fn nodes<'a>(root: Node<'a, 'a>) -> Result<(Names, Vec<Node<'a, 'a>>), String> {
    let mut ids = Names::default();
    let mut nodes = Vec::new();
    for node in elements(root, "node") {
        if ids.intern(required_attribute(node, "id")?) == nodes.len() {
            nodes.push(node);
        }
    }
    Ok((ids, nodes))
}

/// The node that an edge has as its `source` or its `target`.
pub(super) fn end_of_edge(edge: Node, end: &str, ids: &Names) -> Result<usize, String> {
    let id = required_attribute(edge, end)?;
    let node = ids.find(id);
    node.ok_or_else(|| at(edge, &format!("the edge's {end} `{id}` is not a node")))
}

/// A problem with the line of the element that has it.
pub(super) fn at(element: Node, problem: &str) -> String {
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

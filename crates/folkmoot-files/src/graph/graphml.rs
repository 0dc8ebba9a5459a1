//! GraphML, with nodes named by their `id`.

use roxmltree::{Document, Node, ParsingOptions};

use super::Parsed;

/// The XML parser recurses, so deeper nesting could overflow the stack.
const DEEPEST: usize = 100;

pub(super) fn parse(text: &str) -> Result<Parsed, String> {
    check_depth(text)?;
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(text, options)
        .map_err(|error| format!("this is not well-formed GraphML: {error}"))?;
    let elements = |name: &'static str| {
        document
            .descendants()
            .filter(move |node| node.tag_name().name() == name)
    };
    let line = |node: Node| document.text_pos_at(node.range().start).row;
    let attribute = |node: Node, name: &str| {
        node.attribute(name)
            .map(|value| value.trim().to_owned())
            .ok_or_else(|| {
                format!(
                    "line {}: `{}` has no `{name}`",
                    line(node),
                    node.tag_name().name()
                )
            })
    };
    if let Some(extra) = elements("graph")
        .nth(1)
        .or_else(|| elements("hyperedge").next())
    {
        return Err(format!(
            "line {}: a file must hold one graph, with no nested graphs or hyperedges",
            line(extra)
        ));
    }
    let directed_by_default =
        elements("graph").any(|graph| graph.attribute("edgedefault") == Some("directed"));

    let mut parsed = Parsed {
        directed: true,
        ..Parsed::default()
    };
    for node in elements("node") {
        parsed.nodes.intern(&attribute(node, "id")?);
    }
    for edge in elements("edge") {
        let end = |name: &str| {
            let id = attribute(edge, name)?;
            parsed.nodes.find(&id).ok_or_else(|| {
                format!(
                    "line {}: the edge's {name} `{id}` is not a node",
                    line(edge)
                )
            })
        };
        let directed = edge
            .attribute("directed")
            .map_or(directed_by_default, |value| matches!(value, "true" | "1"));
        parsed.add(end("source")?, end("target")?, !directed);
    }
    Ok(parsed)
}

fn check_depth(text: &str) -> Result<(), String> {
    let mut depth = 0_usize;
    for tag in text
        .split('<')
        .skip(1)
        .filter(|tag| !tag.starts_with(['!', '?']))
    {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.trim_end().ends_with("/>") {
            depth += 1;
        }
        if depth > DEEPEST {
            return Err(format!("elements are nested more than {DEEPEST} deep"));
        }
    }
    Ok(())
}

//! GML. Nodes are named by their `label`, or else by their `name` or their `id`.
//!
//! A file is a list of keys, each followed by a value or by another such list in square brackets.

use super::links::Links;
use crate::names::Names;
use crate::text::excerpt;

/// The keys of a node that may name it, the likeliest first.
const NAME_KEYS: [&str; 3] = ["label", "name", "id"];

/// Only a few keys, such as `Creator`, come before the graph.
const MAX_KEYS_BEFORE_GRAPH: usize = 10;

const ENTITIES: [(&str, char); 5] = [
    ("quot", '"'),
    ("amp", '&'),
    ("lt", '<'),
    ("gt", '>'),
    ("apos", '\''),
];

/// Whether text that starts like this is GML.
pub(super) fn is_opening(start: &str) -> bool {
    let mut tokens = Tokens { rest: start };
    for _ in 0..MAX_KEYS_BEFORE_GRAPH {
        if let (Some("graph"), Some("[")) = (tokens.next(), tokens.next()) {
            // In an edge list, `graph [0]` is an edge.
            return tokens
                .next()
                .is_none_or(|key| key.parse::<usize>().is_err());
        }
    }
    false
}

pub(super) fn parse(text: &str) -> Result<Links, String> {
    let mut tokens = Tokens { rest: text };
    let mut graphs = Vec::new();
    while let Some(key) = tokens.next() {
        match (key, tokens.required()?) {
            ("graph", "[") => graphs.push(Graph::read(&mut tokens)?),
            (_, "[") => tokens.skip_list()?,
            _ => {}
        }
    }
    match &graphs[..] {
        [graph] => graph.links(),
        _ => Err("a GML file must hold one graph".into()),
    }
}

#[derive(Default)]
struct Graph<'a> {
    is_directed: bool,
    /// The values of each one's [`NAME_KEYS`].
    nodes: Vec<[Option<&'a str>; 3]>,
    /// Each one's source and target.
    edges: Vec<[Option<&'a str>; 2]>,
}

impl<'a> Graph<'a> {
    /// Reads from just after the graph's opening bracket.
    fn read(tokens: &mut Tokens<'a>) -> Result<Self, String> {
        let mut graph = Self::default();
        while let Some(key) = tokens.key_in_list()? {
            match (key, tokens.required()?) {
                ("node", "[") => graph.nodes.push(tokens.values_in_list(NAME_KEYS)?),
                ("edge", "[") => graph
                    .edges
                    .push(tokens.values_in_list(["source", "target"])?),
                (_, "[") => tokens.skip_list()?,
                ("directed", value) => graph.is_directed = !matches!(value, "0" | "false"),
                _ => {}
            }
        }
        Ok(graph)
    }

    fn links(&self) -> Result<Links, String> {
        let mut ids = Names::default();
        for (place, [.., id]) in self.nodes.iter().enumerate() {
            let id = text_of(id.ok_or("a GML node has no `id`")?);
            if ids.intern(&id) != place {
                return Err(format!("two GML nodes have the `id` {}", excerpt(&id)));
            }
        }
        let node = |end: Option<&str>| {
            let id = text_of(end.ok_or("a GML edge lacks its `source` or its `target`")?);
            let stranger = || format!("a GML edge ends at {}, which is no node", excerpt(&id));
            ids.find(&id).ok_or_else(stranger)
        };

        let mut links = Links {
            states_directions: true,
            ..Links::default()
        };
        for &[source, target] in &self.edges {
            links.add(node(source)?, node(target)?, !self.is_directed);
        }
        let naming = |key: usize| {
            self.nodes
                .iter()
                .map(|node| node[key].map(text_of))
                .collect()
        };
        links.name_by((0..NAME_KEYS.len()).map(naming));
        Ok(links)
    }
}

/// Words, brackets, and strings with their quotes.
struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let mut rest = self.rest.trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n')?.1.trim_start();
        }

        let ends_word = |letter: char| letter.is_whitespace() || matches!(letter, '[' | ']');
        let length = match rest.chars().next()? {
            '[' | ']' => 1,
            '"' => rest[1..].find('"')? + 2,
            _ => rest.find(ends_word).unwrap_or(rest.len()),
        };
        let (token, rest) = rest.split_at(length);
        self.rest = rest;
        Some(token)
    }

    fn required(&mut self) -> Result<&'a str, String> {
        let problem = "the GML ends too soon; is the file cut short?";
        self.next().ok_or_else(|| problem.to_owned())
    }

    /// The next key, or `None` at the list's closing bracket.
    fn key_in_list(&mut self) -> Result<Option<&'a str>, String> {
        match self.required()? {
            "]" => Ok(None),
            key if key.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') => {
                Ok(Some(key))
            }
            other => Err(format!("{} is not a GML key", excerpt(other))),
        }
    }

    /// Reads to the end of a list, and gives the values of some of its keys.
    fn values_in_list<const KEYS: usize>(
        &mut self,
        wanted: [&str; KEYS],
    ) -> Result<[Option<&'a str>; KEYS], String> {
        let mut values = [None; KEYS];
        while let Some(key) = self.key_in_list()? {
            let value = self.required()?;
            if value == "[" {
                self.skip_list()?;
            } else if let Some(place) = wanted.iter().position(|&wanted| wanted == key) {
                values[place] = Some(value);
            }
        }
        Ok(values)
    }

    fn skip_list(&mut self) -> Result<(), String> {
        let mut depth = 1;
        while depth > 0 {
            match self.required()? {
                "[" => depth += 1,
                "]" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

/// A value without its quotes, and with letters for entities such as `&#233;`.
fn text_of(value: &str) -> String {
    let mut parts = value.trim_matches('"').trim().split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let entity = part.split_once(';');
        let known = entity.and_then(|(name, rest)| Some((letter_of(name)?, rest)));
        let (letter, rest) = known.unwrap_or(('&', part));
        text.push(letter);
        text.push_str(rest);
    }
    text
}

fn letter_of(entity: &str) -> Option<char> {
    if let Some(hexadecimal) = entity.strip_prefix("#x") {
        return char::from_u32(u32::from_str_radix(hexadecimal, 16).ok()?);
    }
    if let Some(decimal) = entity.strip_prefix('#') {
        return char::from_u32(decimal.parse().ok()?);
    }
    let named = ENTITIES.iter().find(|(name, _)| *name == entity);
    named.map(|&(_, letter)| letter)
}

use std::io::Cursor;
use std::path::Path;

use folkmoot::network::{Graph, Policy};
use folkmoot_files::graph::NamedGraph;
use folkmoot_files::table::{Table, TableFormat};
use folkmoot_files::weights::NamedWeights;

fn read(text: &str, agents: [&str; 3], directed: bool) -> Result<Graph, String> {
    let graph = NamedGraph::parse(Path::new("g"), text)
        .and_then(|file| file.graph(&agents.map(String::from), directed));
    graph.map_err(|error| error.to_string())
}

fn path() -> Result<Graph, String> {
    Ok(Graph::new(3, [(0, 1), (1, 2)], false).unwrap())
}

fn cycle() -> Result<Graph, String> {
    Ok(Graph::new(3, [(0, 1), (1, 2), (2, 0)], true).unwrap())
}

#[test]
fn edge_lists_come_in_many_forms() {
    for text in [
        "c b\nb a\n",
        "# a comment, with a comma\n\n  a   b  # another, too\nb\tc\nb a\nc c",
        "a b {}\nb c {'weight': 2, 'kind': 'x'}\n",
        "a,b,{'weight': 2, 'n': 1}\nb, c\n",
        "Plant wiring\nRevised,\nfrom,to\na,b\nb,c\n",
        "a b 0.5\nb c 2\n",
        "Source;Target;Weight\nA;B;0,5\nb;c;1\n;;\n",
        ",source,target\n0,a,b\n1,b,c\n",
        "\"a\",\"b\"\n\"b\" \"c\"\n",
    ] {
        assert_eq!(read(text, ["a", "b", "c"], false), path(), "{text:?}");
    }
    assert_eq!(
        read(
            "hall east,room#2\nroom#2,\"a, b\"\n",
            ["hall east", "room#2", "a, b"],
            false
        ),
        path()
    );
    assert_eq!(
        read(
            "Ce\u{301} source\nsource target\n",
            ["cé", "source", "target"],
            false
        ),
        path()
    );
    assert_eq!(read("a b\nb c\nc a\n", ["a", "b", "c"], true), cycle());
    assert_eq!(
        read("to,from\nb,a\nc,b\na,c\n", ["a", "b", "c"], true),
        cycle()
    );
}

#[test]
fn graphml_keeps_its_own_direction() {
    const NAMESPACE: &str = "http://graphml.graphdrawing.org/xmlns";
    const NODES: &str =
        r#"<node id="c"/><node id="b"><data key="d">x</data></node><node id="a&amp;"/>"#;
    let file = |default: &str, last: &str| {
        format!(
            r#"<?xml version="1.0"?><graphml xmlns="{NAMESPACE}"><graph edgedefault="{default}">
            <edge source="a&amp;" target="b"/>{NODES}
            <edge source="b" target="c"/>{last}</graph></graphml>"#
        )
    };
    assert_eq!(
        read(&file("undirected", ""), ["a&", "b", "c"], false),
        path()
    );
    assert_eq!(
        read(
            &file("directed", r#"<edge source="c" target="a&amp;"/>"#),
            ["a&", "b", "c"],
            false
        ),
        cycle()
    );
    assert!(
        read(
            &file("undirected", r#"<edge source="c" target="z"/>"#),
            ["a&", "b", "c"],
            false
        )
        .unwrap_err()
        .contains("line 3")
    );
    assert!(
        read(&"<graphml>".repeat(100_000), ["a", "b", "c"], false)
            .unwrap_err()
            .contains("nested")
    );
}

#[test]
fn matrix_market_nodes_are_numbered_from_one() {
    let read = |text: &str, directed| {
        read(
            &format!("%%MatrixMarket matrix {text}"),
            ["1", "2", "3"],
            directed,
        )
    };
    assert_eq!(
        read(
            "coordinate pattern symmetric\n% note\n3 3 3\n2 1\n3 2\n3 3\n",
            true
        ),
        path()
    );
    assert_eq!(
        read(
            "coordinate real general\n3 3 4\n1 2 1.5\n2 3 -1\n3 1 2\n1 3 0\n",
            true
        ),
        cycle()
    );
    assert_eq!(
        read(
            "array integer general\n3 3\n0\n0\n1\n1\n0\n0\n0\n1\n0\n",
            true
        ),
        cycle()
    );
    assert_eq!(
        read("array real symmetric\n3 3\n0\n1\n0\n0\n1\n0\n", false),
        path()
    );
    assert!(
        read("coordinate pattern general\n3 3 3\n2 1\n3 2\n", false)
            .unwrap_err()
            .contains("cut short")
    );
    assert!(
        read("coordinate pattern general\n3 3 1\n4 1\n", false)
            .unwrap_err()
            .contains("line 3")
    );
    assert!(
        read(
            "coordinate pattern general\n9999999 9999999 1\n2 1\n",
            false
        )
        .unwrap_err()
        .contains("more than the file")
    );
}

#[test]
fn errors_list_the_names_and_the_parts() {
    let error = |text: &str, directed| read(text, ["a", "b", "c"], directed).unwrap_err();
    assert!(
        error("a b\nb x\n", false).ends_with("not agents: `x`; agents that are not nodes: `c`")
    );
    assert!(error("a b\nc c\n", false).ends_with("2 parts: [`c`], [`a`, `b`]"));
    assert!(error("a b\nb c\n", true).contains("3 parts"));
    assert!(error("a b\nc\n", false).contains("line 2"));
}

#[test]
fn weight_files_are_read_by_name() {
    let read = |text: &'static str| {
        let table = Table::from_reader(Path::new("w"), Cursor::new(text), &TableFormat::default())?;
        NamedWeights::from_table(table)?.policy(&["=a".into(), "b".into()])
    };
    let expected = Policy::new(2, [(0, 0, 0.75), (1, 0, 0.25), (0, 1, 1.0)]).unwrap();
    assert_eq!(
        read("Weight;To;From\n1;b;'=a\n0,25;=a;b\n0,75;=a;=a\n"),
        Ok(expected)
    );
    let transposed = read("to,from,weight\n=a,b,1\nb,=a,0.25\n=a,=a,0.75\n")
        .unwrap_err()
        .to_string();
    assert!(
        transposed.contains("the weights into `=a` sum to 1.75"),
        "{transposed}"
    );
    assert!(
        read("from,to,weight\nb,b,\n")
            .unwrap_err()
            .to_string()
            .contains("row 2, column `weight`")
    );
}

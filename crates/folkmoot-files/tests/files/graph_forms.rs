//! One graph as NetworkX, pandas, NumPy, R, igraph and Gephi write it.

use std::collections::BTreeSet;
use std::path::Path;

use folkmoot_files::graph::NamedGraph;
use folkmoot_files::perron;

/// Each link as `from>to`, over these agents or else over the file's own nodes.
fn links_over(text: &str, agents: &str, directed: bool) -> Result<BTreeSet<String>, String> {
    let read = || {
        let file = NamedGraph::parse(Path::new("g"), text)?;
        let agents = match agents {
            "" => file.nodes()?.to_vec(),
            _ => agents.split('/').map(String::from).collect(),
        };
        let graph = file.graph(&agents, directed)?;

        let mut links = BTreeSet::new();
        for (to, hearer) in agents.iter().enumerate() {
            links.extend(
                graph
                    .neighbours(to)
                    .map(|from| format!("{}>{hearer}", agents[from])),
            );
        }
        folkmoot_files::Result::Ok(links)
    };
    read().map_err(|error| error.to_string())
}

fn links(text: &str) -> Result<BTreeSet<String>, String> {
    links_over(text, "", false)
}

/// The links of edges such as `a-b/b>c`.
fn expected(edges: &str) -> Result<BTreeSet<String>, String> {
    let mut links = BTreeSet::new();
    for edge in edges.split('/') {
        links.insert(edge.replace('-', ">"));
        if let Some((from, to)) = edge.split_once('-') {
            links.insert(format!("{to}>{from}"));
        }
    }
    Ok(links)
}

#[track_caller]
fn assert_all_mean(edges: &str, texts: &[&str]) {
    for text in texts {
        assert_eq!(links(text), expected(edges), "{text:?}");
    }
}

#[test]
fn an_index_is_no_node() {
    assert_all_mean(
        "0-1/0-3/1-2/2-3",
        &[
            "\tsource\ttarget\n0\t0\t1\n1\t0\t3\n2\t1\t2\n3\t2\t3\n",
            " source target\n0 0 1\n1 0 3\n2 1 2\n3 2 3\n",
            "\"from\" \"to\"\n\"1\" 0 1\n\"2\" 0 3\n\"3\" 1 2\n\"4\" 2 3\n",
            ",0,1\n0,0,1\n1,0,3\n2,1,2\n3,2,3\n",
            ",u,v\n0,0,1\n1,0,3\n2,1,2\n3,2,3\n",
            "weight;target;source\n0,5;1;0\n2;3;0\n1;2;1\n1;3;2\n",
            "id,left,right\n7,0,1\n8,0,3\n9,1,2\n10,2,3\n",
            "# weight source target\n5 0 1\n5 0 3\n5 1 2\n5 2 3\n",
            "0.0e+00 1.0e+00\n0.0e+00 3.0e+00\n1 2.0\n2 3.0\n",
        ],
    );
    assert_all_mean(
        "a-b/b-c",
        &[
            "0,a,b\n1,b,c\n",
            "0,1\na,b\nb,c\n",
            "from to\n1 a b\n2 b c\n",
        ],
    );
}

#[test]
fn edge_lists_keep_what_follows_their_names_out_of_the_graph() {
    assert_all_mean(
        "a-b/b-c",
        &[
            "a,b,1\nb,c,1\n",
            "a b 0,5\nb c 0,25\n",
            "a b wired\nb c radio\n",
            "a b 0.5\nb c\n",
            "a|b|2\nb|c|3\n",
            "% sym\na\t\tb\nb\t\tc\n",
            "Source,Target,Type\na,b,wired\nb,c,mutual\n",
            "from,to,weight\na,a,0\na,b,1\na,c,0\nb,a,1\nb,b,0\nb,c,2\nc,a,0\nc,b,2\nc,c,0\n",
        ],
    );
    assert_all_mean(
        "1-2/2-3/3-1",
        &["1 2 1\n2 3 1\n3 1 1\n", "1 2 0.5\n2 3 0.5\n3 1 2\n"],
    );
    assert_all_mean("0-1/1-2/2-3/3-0", &["0 1 2\n1 2 3\n2 3 1\n3 0 1\n"]);
    assert_all_mean(
        "1-2/2-3",
        &[
            "1 2\n2 3\n",
            "from to\n1 2 1\n2 3 1\n",
            "from to\n1 2 0.5\n2 3 0.5\n",
        ],
    );
    assert_all_mean("node1-node2/node2-node3", &["node1 node2\nnode2 node3\n"]);
    assert_all_mean("u-v/v-w", &["u v\nv w\n"]);
    assert_all_mean("hub-Room #1/Room #2-hub", &["hub,Room #1\nRoom #2,hub\n"]);
    assert_all_mean(
        "(0, 0)-(1, 0)/(0, 0)-(0, 1)",
        &[
            "(0, 0) (1, 0) {}\n(0, 0) (0, 1) {'weight': 2, 'x': (1, 2)}\n",
            "(0, 0),(1, 0),0.5\n(0, 0),(0, 1),2\n",
        ],
    );
}

#[test]
fn adjacency_lists_are_read() {
    assert_all_mean(
        "a-b/a-c/a-d/b-c/c-d",
        &[
            "a;b;c;d\nb;c\nc;d\n",
            "a b c d\nb c\nc d\n",
            "#write.py\n# GMT Sat Jan  2 08:00:00 2027\n# \na b c d\nb c\nc d\nd\n",
            "a,b,c,d\nb,a,c,\nc,a,b,d\nd,a,c,\n",
            "a: b, c, d\nb: [c]\nc: d\nd:\n",
        ],
    );
    assert_all_mean(
        "0-1/1-2/2-3/3-0",
        &["0 1 3\n1 0 2\n2 1 3\n3 0 2\n", "0 1 3\n1 2\n2 3\n3\n"],
    );
    assert_all_mean("Room 1-Room 2", &["Room 1: Room 2\nRoom 2: Room 1\n"]);
}

#[test]
fn adjacency_matrices_are_read() {
    assert_all_mean(
        "1-2/2-3",
        &[
            "0 1 0\n1 0 1\n0 1 0\n",
            "0.0e+00,2.5e+00,0.0e+00\n2.5e+00,0.0e+00,1.0e+00\n0.0e+00,1.0e+00,0.0e+00\n",
            "0 2 0\n2 0 3\n0 3 0\n",
            "1 1 0\n1 1 1\n0 1 1\n",
            "0 1 0\n0 0 1\n0 0 0\n",
            ",1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n",
        ],
    );
    assert_all_mean(
        "a-b/b-c",
        &[
            ",a,b,c\na,0.0,1.0,0.0\nb,1.0,0.0,1.0\nc,0.0,1.0,0.0\n",
            "node;a;b;c\nc;;1;\na;;0,5;\nb;0,5;;1\n",
            "\ta\tb\tc\na\tFalse\tTrue\tFalse\nb\tTrue\tFalse\tTrue\nc\tFalse\tTrue\tFalse\n",
            "\"a\" \"b\" \"c\"\n\"1\" 0 1 0\n\"2\" 1 0 1\n\"3\" 0 1 0\n",
            "a,b,c\n0,1,0\n1,0,1\n0,1,0\n",
            "a,0,1,0\nb,1,0,1\nc,0,1,0\n",
        ],
    );
    let in_order = links_over("0 1 0\n1 0 1\n0 1 0\n", "x/y/z", false);
    assert_eq!(in_order, expected("x-y/y-z"));
}

const GEXF: &str = r#"<?xml version="1.0"?><gexf xmlns="http://www.gexf.net/1.2draft">
    <graph defaultedgetype="directed"><nodes>
    <node id="0" label="a"/><node id="1" label="b"/><node id="2" label="c"/></nodes><edges>
    <edge source="0" target="1"/><edge source="1" target="2"/><edge source="2" target="0"/>
    </edges></graph></gexf>"#;

const GML: &str = r#"Creator "igraph" Version 1 graph [ directed 1
    node [ id 0 name "a" graphics [ id 9 ] ] node [ id 1 name "&#98;" ] node [ id 2 name "c" ]
    edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ target 0 source 2 label "]" ] ]"#;

#[test]
fn a_file_that_states_directions_keeps_them() {
    assert_all_mean(
        "a>b/b>c/c>a",
        &[
            "Source,Target,Type\na,b,Directed\nb,c,Directed\nc,a,Directed\n",
            ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\n",
            GEXF,
            GML,
        ],
    );
    let mixed = "Source,Target,Type\na,b,Undirected\nb,c,Directed\nc,a,Directed\n";
    assert_eq!(links_over(mixed, "", true), expected("a-b/b>c/c>a"));
    let undirected = [
        GEXF.replace("\"directed", "\"undirected"),
        GML.replace("directed 1", ""),
    ];
    assert_all_mean("a-b/b-c/c-a", &[&undirected[0], &undirected[1]]);
    assert_eq!(
        links_over("a b c\nb c\nc a\n", "", true),
        expected("a>b/a>c/b>c/c>a")
    );
}

#[test]
fn nodes_match_by_name_where_ids_do_not() {
    let graphml = r#"<graphml><key id="v" for="node" attr.name="name"/>
        <graph edgedefault="undirected"><node id="n0"><data key="v">c</data></node>
        <node id="n1"><data key="v">a</data></node><node id="n2"><data key="v">b</data></node>
        <edge source="n0" target="n1"/><edge source="n1" target="n2"/></graph></graphml>"#;
    assert_eq!(links_over(graphml, "a/b/c", false), expected("c-a/a-b"));
    assert_eq!(links(graphml), expected("n0-n1/n1-n2"));
    for text in [GEXF, GML] {
        assert_eq!(links_over(text, "0/1/2", false), expected("0>1/1>2/2>0"));
    }
}

#[test]
fn an_ambiguous_file_is_settled_by_the_agents_or_by_a_first_line() {
    let list = "a b c\nb d\n";
    assert!(links(list).unwrap_err().contains("`# adjacency list`"));
    assert_eq!(
        links(&format!("# adjacency list\n{list}")),
        expected("a-b/a-c/b-d")
    );
    assert_eq!(links(&format!("# edge list\n{list}")), expected("a-b/b-d"));
    assert_eq!(links_over(list, "a/b/c/d", false), expected("a-b/a-c/b-d"));
    assert_eq!(links_over(list, "a/b/d", false), expected("a-b/b-d"));

    let block = "1 2 0\n2 3 4\n3 1 0\n";
    assert!(links(block).unwrap_err().contains("`# adjacency matrix`"));
    assert_eq!(
        links(&format!("# adjacency matrix\n{block}")),
        expected("1-2/2-3/3>1")
    );
    assert_eq!(
        links(&format!("# edge list\n{block}")),
        expected("1-2/2-3/3-1")
    );
}

#[test]
fn a_first_line_that_may_be_a_header_is_not_taken_for_an_edge() {
    for text in ["0,1\n1,2\n3,2\n", "0\t1\t2\n1\t2\t0.5\n2\t3\t0.5\n"] {
        assert!(links(text).unwrap_err().contains("`# edge list`"));
        assert_all_mean("0-1/1-2/2-3", &[&format!("# edge list\n{text}")]);
        assert_all_mean("1-2/2-3", &[text.split_once('\n').unwrap().1]);
        assert_eq!(links_over(text, "1/2/3", false), expected("1-2/2-3"));
    }
    assert_all_mean(
        "0-1/1-2",
        &[
            "0,1\n0,1\n1,2\n",
            "0,1\n1,2\n",
            "0,1,{}\n1,2,{}\n",
            "0 1\n1 2\n",
            "0 1 1\n1 2 1\n",
        ],
    );
    assert_all_mean("a-b/b-c", &["sensor,neighbour\na,b\nb,c\n"]);
    assert_all_mean(
        "1-2/2-3/3-4/4-1",
        &["id,tx,rx,rssi\n1,1,2,-70\n2,2,3,-60\n3,3,4,-50\n4,4,1,-55\n"],
    );
}

#[test]
fn what_is_not_read_is_refused_by_name() {
    for (text, cause) in [
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", "Pajek"),
        ("strict graph {\na -- b;\n}\n", "DOT"),
        ("{\"nodes\": [], \"edges\": []}", "JSON"),
        ("[[0, 1], [1, 0]]", "JSON"),
        ("Cl\n", "graph6"),
        ("0 1 2 3\n1 2 3 0\n", "an edge in each column"),
        ("0 1 2\n1 2 0\n", "an edge in each column"),
        ("room 1 hall\nroom 2 hall\nroom 3 hall\n", "spaces"),
        ("here,there\na,b\nb,c\n", "seems to be a header"),
        ("node,neighbours\na,\"b,c\"\nb,c\n", "`a: b, c`"),
        ("node,neighbors\n1,2 3\n2,3\n", "`a: b, c`"),
        (
            "id,p,q,rssi\n1,1,2,-7\n2,2,3,-6\n3,3,4,-5\n4,4,1,-5\n",
            "`from` and `to`",
        ),
        ("c ring\np edge 2 1\ne 1 2\n", "DIMACS"),
        ("1 a\n2 b\n#\n1 2\n", "TGF"),
        ("3 3\n2 3\n1 3\n1 2\n", "METIS"),
        ("a 1\nb {}\nb 0\n", "multiline"),
        ("<graph><node id='a'/></graph>", "XML"),
        ("a -> b\nb -> c\n", "`from to`"),
        ("a pp b\nb pp c\n", "`pp`"),
        ("Room 1 Room 2\nRoom 2 Room 3\n", "spaces"),
        ("living room hall {}\nhall den {}\n", "spaces"),
        ("living room hall\nhall den\n", "spaces"),
        ("from,to\na,b,c\nc,b\n", "one edge to a line"),
        ("0,0,1\n1,0,2\n2,1,2\n3,2,3\n", "index"),
        ("0,1,2\n1,1,3\n2,2,3\n3,3,4\n4,4,1\n", "index"),
        ("5 4\n1 2\n1 3\n1 4\n1 5\n", "counts"),
        ("1 0 1\n1 1 0\n0 1 0\n0 0 1\n", "not a square"),
        (
            ",x,y,z\na,0,1,1\nb,1,0,0\nc,1,0,0\n",
            "names of its columns",
        ),
        ("  (0, 1)\t1\n  (1, 0)\t1\n", "a name and a value"),
        (
            "from,to,type\na,b,Directed\nb,a\n",
            "whether it is directed",
        ),
        ("My plant\n0 1 0\n1 0 1\n0 1 0\n", "2 parts"),
        ("1 4 3\n4 1 4\n3 4 1\n", "`# adjacency matrix`"),
        (",a,b\na,#REF!,1\nb,1,0\n", "not a square"),
        ("0 1 0\n1 0 0\n0 0 0\n", "2 parts"),
        (&GML[..GML.len() - 1], "cut short"),
        (&GEXF.replace("<edge ", "<edge end=\"2\" "), "over time"),
    ] {
        let result = links(text);
        assert!(
            result.as_ref().is_err_and(|error| error.contains(cause)),
            "{text:?}: {result:?}"
        );
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"\x80\x04\x95\0").unwrap();
    let error = NamedGraph::read(file.path(), None).unwrap_err();
    assert!(error.to_string().contains("pickle"));
}

#[test]
fn an_index_of_words_names_the_shares_of_a_perron_vector() {
    let agents = ["a".to_owned(), "b".to_owned()];
    for text in [
        ",0\nb,0.75\na,0.25\n",
        ",name,p\n0,b,0.75\n1,a,0.25\n",
        ",p\n0,0.25\n1,0.75\n",
    ] {
        let shares = perron::parse(Path::new("p"), text.to_owned(), &agents);
        assert_eq!(shares.unwrap(), [0.25, 0.75], "{text:?}");
    }
}

#[test]
fn a_first_edge_between_huge_numbers_is_no_count() {
    let huge = usize::MAX;
    for text in [format!("{huge} 1\n1 2\n"), format!("1 {huge}\n1 2\n")] {
        assert_eq!(links(&text), links(&format!("from to\n{text}")));
    }
}

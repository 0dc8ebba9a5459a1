//! Values in memory, against the files that hold the same.

use std::io::Cursor;
use std::path::Path;

use folkmoot::network::{Graph, Policy};
use folkmoot_files::Input;
use folkmoot_files::graph::NamedGraph;
use folkmoot_files::perron::{self, PerronShares};
use folkmoot_files::study::Study;
use folkmoot_files::table::{Clock, Frame, Table, TableOptions, TimeUnit, Values};
use folkmoot_files::weights::{NamedWeights, WeightEntry};
use serde_json::Value;

use crate::studies::STUDY;
use crate::tables::{Contents, contents, read_from};

fn names<const COUNT: usize>(names: [&str; COUNT]) -> Vec<String> {
    names.map(String::from).to_vec()
}

fn read_frame(columns: Vec<(&str, Values)>) -> Result<Contents, String> {
    let named = columns
        .into_iter()
        .map(|(name, values)| (name.to_owned(), values));
    let options = TableOptions::default();
    Frame::new(Path::new("<table>"), named.collect())
        .and_then(|frame| Table::open(&Input::memory("<table>", frame), &options.format))
        .and_then(|table| contents(table, &options))
        .map_err(|error| error.to_string())
}

#[test]
fn a_frame_gives_what_its_text_does() {
    let clock = Clock {
        unit: TimeUnit::Second,
        utc: false,
    };
    let frame = read_frame(vec![
        ("time", Values::Times(vec![0, 90, i64::MIN], clock)),
        (" a ", Values::Numbers(vec![0.5, f64::NAN, 2.0])),
        ("b", Values::Integers(vec![1, 2, 3])),
        (
            "c",
            Values::Texts(["true", "", "1.5"].into_iter().collect()),
        ),
    ]);
    let csv = "time,a,b,c\n1970-01-01,0.5,1,1\n1970-01-01T00:01:30,,2,\n,2,3,1.5\n";
    assert_eq!(frame, read_from(Cursor::new(csv), &TableOptions::default()));
}

#[test]
fn a_frames_rows_count_from_zero_and_a_blank_one_is_kept() {
    let column = |cells: [&str; 2]| ("a", Values::Texts(cells.into_iter().collect()));
    assert_eq!(read_frame(vec![column(["", "1"])]).unwrap().rows.len(), 2);
    let other = ("b", Values::Numbers(vec![0.5, 0.25]));
    assert_eq!(
        read_frame(vec![column(["", "x"]), other]).unwrap_err(),
        "<table>: row 1, column `a`: `x` is not a number; correct the cell, or leave the column \
         out with `ignore`"
    );

    let short = ("b", Values::Integers(vec![1]));
    let error = read_frame(vec![column(["1", "2"]), short]).unwrap_err();
    assert_eq!(error, "<table>: `b` has 1 rows, and `a` has 2");
}

#[test]
fn a_graph_states_its_own_directions() {
    let source = Path::new("<graph>");
    let agents = names(["a", "b", "c"]);
    let cycle = [(0, 1), (1, 2), (2, 0)];
    for directed in [false, true] {
        let named = NamedGraph::new(source, names(["c", "[1]", "A"]), cycle, directed).unwrap();
        let expected = Graph::new(3, [(2, 1), (1, 0), (0, 2)], directed).unwrap();
        assert_eq!(named.graph(&agents, !directed), Ok(expected));
    }
    assert!(NamedGraph::new(source, agents, [(0, 3)], false).is_err());
}

#[test]
fn weights_and_shares_are_matched_by_name() {
    let source = Path::new("<weights>");
    let agents = names(["a", "b"]);
    let entry = |from, to, weight| WeightEntry { from, to, weight };
    let entries = vec![entry(1, 1, 0.75), entry(0, 1, 0.25), entry(1, 0, 1.0)];
    let weights = NamedWeights::new(source, names(["b", "a"]), entries.clone()).unwrap();
    let expected = Policy::new(2, [(0, 0, 0.75), (1, 0, 0.25), (0, 1, 1.0)]).unwrap();
    assert_eq!(weights.policy(&agents), Ok(expected));
    assert!(NamedWeights::new(source, names(["b"]), entries).is_err());

    let shares = PerronShares::ByName(vec![("b".into(), 2.0), ("a".into(), 1.0)]);
    let shares = Input::memory("<perron>", shares);
    assert_eq!(perron::load(&shares, &agents, None), Ok(vec![1.0, 2.0]));
    let error = perron::load(&shares, &names(["a", "c"]), None).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("<perron>: the names must match")
    );
}

#[test]
fn a_study_can_be_a_value() {
    let name = Path::new("<study>");
    let mut value: Value = toml::from_str(STUDY).unwrap();
    assert_eq!(
        Study::from_value(name, value.clone()),
        Study::parse(name, STUDY)
    );

    value["detla"] = 0.1.into();
    let error = Study::from_value(name, value).unwrap_err().to_string();
    assert!(error.starts_with("<study>: unknown key `detla`"), "{error}");
    assert!(error.ends_with("did you mean `delta`?"), "{error}");
}

//! Arbitrary bytes, and good files with arbitrary edits, must give a result or an error.

use std::io::Cursor;
use std::path::Path;

use folkmoot_files::graph::NamedGraph;
use folkmoot_files::model::ModelFile;
use folkmoot_files::study::Study;
use folkmoot_files::table::{Table, TableFormat, TableOptions, moment};
use folkmoot_files::weights::NamedWeights;
use folkmoot_files::{Error, perron};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::tables::read_from;

const SAMPLES: &[&str] = &[
    "",
    "Title\ndate;a;b\n2024-01-01;0,5;1.234,5\n2024-01-02T03:04+01:00;\"7\";NA\n",
    "from,to,weight\na,a,0.5\nb,a,0.5\na,b,1\n",
    "a b {'w': 1}\n\"b\" c # note\n",
    "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n3 2 1\n",
    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n1\n",
    "<graphml><graph edgedefault=\"directed\"><node id=\"a\"/><node id=\"b\"/>\
     <edge source=\"a\" target=\"b\"/></graph></graphml>",
    "agent,perron\na,1\nb,2\n",
    include_str!("../fixtures/model-1.toml"),
    crate::studies::STUDY,
];
const PIECES: &[&str] = &[
    ",", ";", "\t", " ", "\n", "\r", "\"", "#", "{", "-", ".", "0", "99999", "1e999", "nan", "é",
    "\u{a0}", "[", "]", "<", "sep=",
];

/// Bytes that take the place of a few others.
#[derive(Debug, Clone)]
struct Edit {
    place: Index,
    removed: usize,
    inserted: Vec<u8>,
}

fn edit() -> impl Strategy<Value = Edit> {
    let telling = select(PIECES).prop_map(|piece| piece.as_bytes().to_vec());
    let arbitrary = vec(any::<u8>(), 0..30);
    let inserted = prop_oneof![4 => telling, 1 => arbitrary];
    (any::<Index>(), 0..4_usize, inserted).prop_map(|(place, removed, inserted)| Edit {
        place,
        removed,
        inserted,
    })
}

fn edited() -> impl Strategy<Value = Vec<u8>> {
    (select(SAMPLES), vec(edit(), 1..6)).prop_map(|(sample, edits)| {
        let mut bytes = sample.as_bytes().to_vec();
        for edit in edits {
            let start = edit.place.index(bytes.len() + 1);
            let end = bytes.len().min(start + edit.removed);
            bytes.splice(start..end, edit.inserted);
        }
        bytes
    })
}

/// Whether the bytes are refused as a table, or give only finite times and values.
fn gives_only_finite_numbers(bytes: &[u8]) -> bool {
    let Ok(table) = read_from(Cursor::new(bytes.to_vec()), &TableOptions::default()) else {
        return true;
    };
    table.rows.iter().all(|(time, values)| {
        moment(time).is_none_or(f64::is_finite) && values.iter().all(|value| value.is_finite())
    })
}

/// What each of the other parsers has against the bytes.
fn errors(bytes: &[u8]) -> Vec<Error> {
    let path = Path::new("f");
    let text = String::from_utf8_lossy(bytes).into_owned();
    let agents = ["a".to_owned(), "b".to_owned()];

    let table = Table::from_reader(path, Cursor::new(bytes.to_vec()), &TableFormat::default());
    let weights = table.and_then(NamedWeights::from_table);
    let graph = NamedGraph::parse(path, &text);
    let errors = [
        weights.and_then(|file| file.policy(file.nodes())).err(),
        graph.and_then(|file| file.graph(file.nodes()?, true)).err(),
        perron::parse(path, text.clone(), &agents).err(),
        ModelFile::parse(path, &text).err(),
        Study::parse(path, &text).err(),
    ];
    errors.into_iter().flatten().collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_parser_accepts_or_blames_the_input(bytes in edited()) {
        prop_assert!(gives_only_finite_numbers(&bytes));
        for error in errors(&bytes) {
            prop_assert!(matches!(error, Error::Input(_)), "{:?}", error);
        }
    }
}

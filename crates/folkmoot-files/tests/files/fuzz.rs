//! Arbitrary bytes, and good files with arbitrary edits, must give a result or an error.

use std::io::Cursor;
use std::path::Path;

use folkmoot_files::graph::NamedGraph;
use folkmoot_files::model::ModelFile;
use folkmoot_files::study::Study;
use folkmoot_files::table::{Table, TableFormat, TableOptions, moment};
use folkmoot_files::weights::NamedWeights;
use folkmoot_files::{Error, perron};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const SAMPLES: &[&str] = &[
    "",
    "Title\ndate;a;b\n2024-01-01;0,5;1.234,5\n2024-01-02T03:04+01:00;\"7\";NA\n",
    "from,to,weight\na,a,0.5\nb,a,0.5\na,b,1\n",
    "a b {'w': 1}\n\"b\" c # note\n",
    "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n3 2 1\n",
    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n1\n",
    "<graphml><graph edgedefault=\"directed\"><node id=\"a\"/><node id=\"b\"/><edge source=\"a\" target=\"b\"/></graph></graphml>",
    "agent,perron\na,1\nb,2\n",
    include_str!("../fixtures/model-1.toml"),
    crate::studies::STUDY,
];
const PIECES: &[&str] = &[
    ",", ";", "\t", " ", "\n", "\r", "\"", "#", "{", "-", ".", "0", "99999", "1e999", "nan", "é",
    "\u{a0}", "[", "]", "<", "sep=",
];

fn edited() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![4 => select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()), 1 => prop::collection::vec(any::<u8>(), 0..30)];
    (
        select(SAMPLES),
        prop::collection::vec((any::<Index>(), 0..4_usize, piece), 1..6),
    )
        .prop_map(|(sample, edits)| {
            let mut bytes = sample.as_bytes().to_vec();
            for (place, removed, piece) in edits {
                let start = place.index(bytes.len() + 1);
                bytes.splice(start..bytes.len().min(start + removed), piece);
            }
            bytes
        })
}

proptest! {
    #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_parser_accepts_or_blames_the_input(bytes in edited()) {
        let (path, text, agents) = (Path::new("f"), String::from_utf8_lossy(&bytes).into_owned(), ["a".to_owned(), "b".to_owned()]);
        if let Ok((_, _, rows)) = crate::tables::read_from(Cursor::new(bytes.clone()), &TableOptions::default()) {
            prop_assert!(rows.iter().all(|(time, values)| values.iter().chain(&moment(time)).all(|value| value.is_finite())));
        }
        let weights = Table::from_reader(path, Cursor::new(bytes), &TableFormat::default()).and_then(NamedWeights::from_table);
        for error in [
            weights.and_then(|file| file.policy(file.nodes())).err(),
            NamedGraph::parse(path, &text).and_then(|file| file.graph(file.nodes(), true)).err(),
            perron::parse(path, text.clone(), &agents).err(),
            ModelFile::parse(path, &text).err(),
            Study::parse(path, &text).err(),
        ] {
            prop_assert!(matches!(error, None | Some(Error::Input(_))), "{:?}", error);
        }
    }
}

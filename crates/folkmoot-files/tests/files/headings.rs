//! What stands above a table's data, and rows with nothing in them.

use std::io::{Cursor, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use folkmoot_files::as_flag;
use folkmoot_files::table::{Table, TableFormat, TableOptions};

use crate::tables::{Contents, read_from};

const CLEAN: &str = "date,a,b\n2024-01-01,0.5,3\n2024-01-02,-2,4.5\n2024-01-03,1,7\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Contents, String> {
    read_from(
        Cursor::new(bytes.as_ref().to_vec()),
        &TableOptions::default(),
    )
}

fn open(text: &str, format: &TableFormat) -> Table {
    Table::from_reader(Path::new("t.csv"), Cursor::new(text.to_owned()), format).unwrap()
}

fn notes(text: &str) -> String {
    let notes = open(text, &TableFormat::default()).notes;
    notes.iter().map(|note| note.worded(as_flag)).collect()
}

fn values(text: &str) -> Vec<Vec<f64>> {
    let rows = read(text).unwrap().rows;
    rows.into_iter().map(|(_, values)| values).collect()
}

#[track_caller]
fn assert_refused(text: &str, message: &str) {
    let error = read(text).unwrap_err();
    assert!(error.contains(message), "{text:?}: {error}");
}

/// The clean table with another heading.
fn below(heading: &str) -> String {
    CLEAN.replace("date,a,b", heading)
}

#[test]
fn rs_row_names_are_an_index() {
    let named = "\"date\",\"a\",\"b\"\n\"1\",2024-01-01,0.5,3\n\"2\",2024-01-02,-2,4.5\n\
                 \"7\",2024-01-03,1,7\n";
    let forms = [
        named.to_owned(),
        named.replace(',', "\t").replace('"', ""),
        named.replace(',', " "),
        named.replace(',', " ").replace('"', ""),
        named.replace(',', " ").replace('.', ","),
        named.replace('\n', ",\n"),
    ];
    for form in forms {
        assert_eq!(read(&form), read(CLEAN), "{form:?}");
        assert!(notes(&form).contains("one cell short"));
    }
    assert_eq!(read(below("a,b")).unwrap().rows, read(CLEAN).unwrap().rows);
    assert_eq!(values("\"a\"\n\"1\",0.5\n\"2\",3\n"), [[0.5], [3.0]]);
}

#[test]
fn other_long_rows_are_not_shifted() {
    assert_eq!(values("a,b\n1,5,\n7,6,\n"), [[1.0, 5.0], [7.0, 6.0]]);
    assert_refused("a,b\n1,5,\n2,6,x\n3,7,\n", "row 3: cell 3 holds `x`");
    assert_refused("a,b\n1.5,5,1\n2.5,6,1\n", "row 2: cell 3");
    assert_refused(&below("date,a"), "row 2: cell 3");
}

#[test]
fn rows_of_units_are_passed_over_with_a_note() {
    let headings = [
        "date,a,b\n,[°C],[-]",
        "date,a,b\n-,1/s,%",
        "date,a,b\n\nTS,degC,degC\n,Avg,Avg",
        "TOA5,Meadow,CR300,71,os,CPU:m.cr3,905,Hour\ndate,a,b\nTS,degC,degC\n,Avg,Avg",
        "Station,Meadow,71\ndate,a,b\nTS,degC,degC",
        "Details,Values,Values\ndate,a,b",
        ",a,b\n,kW,kW\ndate,,",
        "Price,a,b\nTicker,ABC,ABC\ndate,,",
        ",value,value\nmodel,a,b\ndate,,",
    ];
    for heading in headings {
        assert_eq!(read(below(heading)), read(CLEAN), "{heading:?}");
        assert!(notes(&below(heading)).contains("units"), "{heading:?}");
    }

    let grouped = ",t,t,h\n,in,out,in\n0,1.5,2,3\n";
    assert_eq!(read(grouped).unwrap().names, ["t_in", "t_out", "h_in"]);
}

#[test]
fn a_name_in_a_lower_row_leads_to_that_row() {
    let text = below("when,first,second\ndate,a,b");
    let error = open(&text, &TableFormat::default()).require("b", "here");
    let error = error.unwrap_err().worded(as_flag);
    assert!(error.contains("give --skip-rows 1"), "{error}");
}

#[test]
fn a_first_row_of_data_is_never_taken_for_units_or_names() {
    assert_refused(&below("date,a,b\n2023-12-31,x,y"), "row 2, column `a`");
    assert_refused("a,b\n1O.5,2x3\n1,2\n", "row 2, column `a`");
    assert_refused("a,b\nERR,ERR\n1,2\nERR,3\n", "row 2, column `a`");
    assert_eq!(values("a,b\nNA,NA\n1,2\n"), [[-1.0, -1.0], [1.0, 2.0]]);
    assert_eq!(values(&below(",a,b\n2023-12-31,NA,NA"))[0], [-1.0, -1.0]);
    assert_eq!(values(",a,b\nx,true,false\ny,false,1\n").len(), 2);
}

#[test]
fn numpys_header_may_start_with_a_hash_between_spaces() {
    let spaced = "# a b c\n0.5 3 2\n7 4.5 1\n";
    assert_eq!(read(spaced), read("a,b,c\n0.5,3,2\n7,4.5,1\n"));
}

#[test]
fn a_title_may_be_longer_than_the_header() {
    let titled = format!("Load, in MW, by day, for 2024, all sites\nSource: meters\n{CLEAN}");
    assert_eq!(read(titled), read(CLEAN));
}

#[test]
fn influx_tables_of_the_same_columns_are_one() {
    let heading = "#group,false,false,false,false\n#datatype,string,long,dateTime,double\n\
                   #default,_result,,,\n,result,table,time,a\n";
    let text = format!("{heading},,0,2024-01-01,5\n\n{heading},,1,2024-01-02,6.5\n");
    assert_eq!(read(&text), read("time,a\n2024-01-01,5\n2024-01-02,6.5\n"));

    let other = heading.replace("time,a", "time,b");
    assert_refused(
        &format!("{text}\n{other},,2,2024-01-03,7\n"),
        "other columns",
    );
}

#[test]
fn a_table_with_no_header_is_refused_unless_its_numbers_are_names() {
    for text in [
        "0.5,3\n-2,4.5\n",
        "2024-01-01,7\n2024-01-02,4\n",
        "3,up\n4,up\n",
    ] {
        assert_refused(text, "there is no header");
    }
    assert_eq!(read("0,1\n5,7\n9,4\n").unwrap().names, ["0", "1"]);
    assert_eq!(read("101,17\n0.5,2.5\n").unwrap().names, ["101", "17"]);

    let stated = TableFormat {
        skip_rows: Some(0),
        ..TableFormat::default()
    };
    assert_eq!(open("0.1,0.9\n2,3\n", &stated).columns(), ["0.1", "0.9"]);
}

#[test]
fn empty_cells_are_a_row_where_pandas_would_have_meant_one() {
    let gap = [-1.0, -1.0];
    assert_eq!(
        values("a,b\n,\n1,2\n\n,\n,\n3,4\n,\n"),
        [gap, [1.0, 2.0], gap, gap, [3.0, 4.0]]
    );
    assert_eq!(values("a\n5\n\"\"\n\n2\n"), [[5.0], [-1.0], [2.0]]);
    assert_eq!(values(",a\n0,1\n,\n1,2\n"), [[1.0], [2.0]]);
    assert_refused("a,b\n1,2\n,\n,\n3,x\n", "row 5, column `b`");
}

#[test]
fn every_level_of_pandas_index_may_lack_a_name() {
    assert_eq!(values(",,a\nx,0,5\nx,1,2\n"), [[5.0], [2.0]]);
}

#[test]
fn gzip_may_hold_parquet_and_other_formats_are_named() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let parquet = include_bytes!("../../../folkmoot-cli/tests/fixtures/formats/hours.parquet");
    assert_eq!(read(gzip(parquet)).unwrap(), read(parquet).unwrap());

    assert!(read(gzip(b"X\n\0\0\0\x03")).unwrap_err().contains("RDS"));
    assert!(read(b"\x80\x05\x95").unwrap_err().contains("pickle"));
    assert!(read(b"ARROW1\0\0").unwrap_err().contains("Feather"));
}

#[test]
fn periods_are_as_pandas_shows_them() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../folkmoot-cli/tests/fixtures");
    let open = |name| Table::open(&fixtures.join(name).into(), &TableFormat::default()).unwrap();
    let mut periods = open("formats/periods.parquet");
    let mut shown = open("formats/times.csv");
    while shown.advance().unwrap() {
        assert!(periods.advance().unwrap());
        for (column, name) in periods.columns().iter().enumerate() {
            let expected = shown.text(shown.find(name).unwrap());
            assert_eq!(periods.text(column), expected, "{name}");
        }
    }
}

#[test]
fn data_may_equal_a_header_of_numbers() {
    let rows = values("0,1\n1,1\n0,1\n1,0\n");
    assert_eq!(rows, [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0]]);
    let joined = values(&",0,1\n0,0.5,1.5\n".repeat(2));
    assert_eq!(joined, [[0.5, 1.5]; 2]);
}

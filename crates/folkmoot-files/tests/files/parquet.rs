//! Parquet files, against the CSV files that hold the same tables.

use std::io::Cursor;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, Decimal128Array, DictionaryArray,
    Float32Array, Float64Array, Int8Array, Int64Array, ListArray, RecordBatch, StringArray,
    Time32MillisecondArray, TimestampMillisecondArray, TimestampNanosecondArray, UInt64Array,
};
use folkmoot_files::table::{KeptRows, Table, TableFormat, TableOptions};
use folkmoot_files::{Error, Result};
use parquet::arrow::ArrowWriter;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::NamedTempFile;

use crate::tables::{contents, read_from};

/// Row groups that do not line up with the reader's batches.
const GROUP_ROWS: usize = 3000;

fn write(columns: Vec<(&str, ArrayRef)>) -> NamedTempFile {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let file = NamedTempFile::new().unwrap();
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(GROUP_ROWS))
        .build();
    let mut writer =
        ArrowWriter::try_new(file.as_file(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    file
}

fn open(file: &NamedTempFile) -> Result<Table> {
    Table::open(&file.path().into(), &TableFormat::default())
}

/// The cells of a file's first column, as text.
fn first_column(file: &NamedTempFile) -> Vec<String> {
    let mut table = open(file).unwrap();
    let mut cells = Vec::new();
    while table.advance().unwrap() {
        cells.push(table.text(0).unwrap().to_owned());
    }
    cells
}

fn spelt(array: impl arrow_array::Array + 'static) -> Vec<String> {
    first_column(&write(vec![("a", Arc::new(array))]))
}

#[test]
fn every_type_of_number_reads_as_it_does_from_text() {
    let decimals = Decimal128Array::from(vec![Some(-1234), None]).with_precision_and_scale(9, 3);
    let file = write(vec![
        (
            "double",
            Arc::new(Float64Array::from(vec![0.1 + 0.2, f64::NAN])),
        ),
        (
            "single",
            Arc::new(Float32Array::from(vec![Some(0.1), None])),
        ),
        ("small", Arc::new(Int8Array::from(vec![None, Some(-7)]))),
        ("huge", Arc::new(UInt64Array::from(vec![u64::MAX, 0]))),
        ("decimal", Arc::new(decimals.unwrap())),
        ("flag", Arc::new(BooleanArray::from(vec![true, false]))),
        ("text", Arc::new(StringArray::from(vec![" 1,234.5", "NA"]))),
        (
            "__index_level_0__",
            Arc::new(Date32Array::from(vec![0, 31])),
        ),
    ]);
    let csv = ",double,single,small,huge,decimal,flag,text\n\
               1970-01-01,0.30000000000000004,0.1,,18446744073709551615,-1.234,1,1234.5\n\
               1970-02-01,,,-7,0,,0,\n";

    let options = TableOptions::default();
    assert_eq!(
        contents(open(&file).unwrap(), &options).unwrap(),
        read_from(Cursor::new(csv), &options).unwrap()
    );
}

#[test]
fn times_are_spelt_in_iso_8601() {
    let local = TimestampNanosecondArray::from(vec![0, 1_500_000_000, -1]);
    assert_eq!(
        spelt(local),
        [
            "1970-01-01",
            "1970-01-01T00:00:01.5",
            "1969-12-31T23:59:59.999999999"
        ]
    );
    let zoned = TimestampMillisecondArray::from(vec![0]).with_timezone("+01:00");
    assert_eq!(spelt(zoned), ["1970-01-01 01:00:00+01:00"]);
    let universal = TimestampMillisecondArray::from(vec![0]).with_timezone("UTC");
    assert_eq!(spelt(universal), ["1970-01-01T00:00:00Z"]);
    assert_eq!(
        spelt(Time32MillisecondArray::from(vec![3_723_040])),
        ["01:02:03.040"]
    );
}

#[test]
fn sparks_times_are_in_utc_in_any_century() {
    const JULIAN_DAY_OF_1970: u32 = 2_440_588;
    let on_day = |day: u32| Int96::from(vec![0, 0, JULIAN_DAY_OF_1970 + day]);

    let file = NamedTempFile::new().unwrap();
    let schema = parse_message_type("message m { required int96 time; }").unwrap();
    let mut writer =
        SerializedFileWriter::new(file.as_file(), schema.into(), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let times = [on_day(1), on_day(146_097)];
    column
        .typed::<Int96Type>()
        .write_batch(&times, None, None)
        .unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.close().unwrap();

    assert_eq!(
        first_column(&file),
        ["1970-01-02T00:00:00Z", "2370-01-01T00:00:00Z"]
    );
}

#[test]
fn other_types_are_text_that_keeps_their_values_apart() {
    let categories: DictionaryArray<Int32Type> = ["on", "off", "on"].into_iter().collect();
    assert_eq!(spelt(categories), ["on", "off", "on"]);
    assert_eq!(
        spelt(BinaryArray::from(vec![&b"id"[..], b"\xff"])),
        ["id", "\\xff"]
    );

    let lists = [Some(vec![Some(1), Some(2)]), Some(vec![])];
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(lists);
    assert_eq!(spelt(lists), ["[1, 2]", "[]"]);
}

#[test]
fn rows_keep_their_numbers_across_batches_and_blank_rows() {
    // Every tenth row is blank, and the last is out of range.
    let mut values: Vec<Option<f64>> = (0..10_000).map(|row| Some(f64::from(row))).collect();
    for value in values.iter_mut().step_by(10) {
        *value = None;
    }
    values[9999] = Some(f64::INFINITY);
    let file = write(vec![("a", Arc::new(Float64Array::from(values.clone())))]);

    let mut table = open(&file).unwrap();
    let mut kept = KeptRows::default();
    while table.advance().unwrap() && table.row() < 10_001 {
        table.keep_row(&mut kept);
    }
    let expected: Vec<f64> = values[..9999].iter().flatten().copied().collect();
    assert_eq!(table.numbers(&kept, &[Some(0)]).unwrap(), expected);
    assert_eq!(table.progress(), (10_000, Some(10_000)));

    table.keep_row(&mut kept);
    let error = table.numbers(&kept, &[Some(0)]).unwrap_err().to_string();
    assert!(
        error.contains("row 10001, column `a`: `inf` is not within"),
        "{error}"
    );
}

#[test]
fn kept_rows_fill_up_early_where_a_column_that_nobody_reads_is_large() {
    let remarks: Vec<String> = (0..400).map(|row| format!("{row:50000}")).collect();
    let file = write(vec![
        ("a", Arc::new(Float64Array::from(vec![1.0; 400]))),
        ("remarks", Arc::new(StringArray::from(remarks))),
    ]);

    let mut table = open(&file).unwrap();
    let mut kept = KeptRows::default();
    while !kept.is_full() && table.advance().unwrap() {
        table.keep_row(&mut kept);
    }
    // At 50 KB each, these are under 10 MB of the file's 20.
    let rows = table.numbers(&kept, &[Some(0)]).unwrap().len();
    assert!((1..200).contains(&rows), "{rows}");

    kept.clear();
    assert!(!kept.is_full());
}

/// It is large enough for its columns to be decoded on several threads.
fn large_file() -> NamedTempFile {
    let names = ["a", "b", "c", "d", "e"];
    let column = |(place, name): (u32, &'static str)| {
        let values = (0..30_000).map(|row| f64::from(5 * row + place));
        (
            name,
            Arc::new(Float64Array::from_iter_values(values)) as ArrayRef,
        )
    };
    write((0..).zip(names).map(column).collect())
}

fn all_numbers(file: &NamedTempFile) -> Result<Vec<f64>> {
    let mut table = open(file)?;
    let mut numbers = Vec::new();
    while table.advance()? {
        table.push_numbers(&[0, 1, 2, 3, 4].map(Some), false, &mut numbers)?;
    }
    Ok(numbers)
}

#[test]
fn a_large_file_keeps_its_columns_side_by_side() {
    let expected: Vec<f64> = (0..150_000).map(f64::from).collect();
    assert_eq!(all_numbers(&large_file()).unwrap(), expected);
}

#[test]
fn wide_files_of_any_length_give_every_cell_and_null() {
    for (rows, width) in [(3100, 150), (17_000, 67)] {
        let cell = |place: usize| (!place.is_multiple_of(101)).then_some(place as f64);
        let names: Vec<String> = (0..width).map(|column| format!("x{column}")).collect();
        let mut columns: Vec<(&str, ArrayRef)> = Vec::new();
        for (column, name) in names.iter().enumerate() {
            let cells = (0..rows).map(|row| cell(row * width + column));
            columns.push((name, Arc::new(Float64Array::from_iter(cells))));
        }

        let mut table = open(&write(columns)).unwrap();
        let mut kept = KeptRows::default();
        while table.advance().unwrap() {
            table.keep_row(&mut kept);
        }
        let found = table.numbers(&kept, &Vec::from_iter((0..width).map(Some)));
        let found = found.unwrap().into_iter();
        let found = found.map(|value| (!value.is_nan()).then_some(value));
        assert!(found.eq((0..rows * width).map(cell)), "{rows} × {width}");
    }
}

#[test]
fn damage_to_any_column_of_a_large_file_is_an_error_and_not_its_end() {
    let file = large_file();
    let intact = std::fs::read(file.path()).unwrap();
    let reader = SerializedFileReader::new(file.reopen().unwrap()).unwrap();

    for column in reader.metadata().row_group(7).columns() {
        let mut damaged = intact.clone();
        damaged[column.data_page_offset() as usize..][..20].fill(0xff);
        std::fs::write(file.path(), damaged).unwrap();
        assert!(matches!(all_numbers(&file), Err(Error::Input(_))));
    }
}

#[test]
fn a_damaged_file_gives_a_result_or_blames_the_input() {
    let file = write(vec![
        ("time", Arc::new(StringArray::from(vec!["a", "b", "a"]))),
        (
            "y",
            Arc::new(Int64Array::from(vec![Some(1), None, Some(3)])),
        ),
    ]);
    let intact = std::fs::read(file.path()).unwrap();

    for place in 0..intact.len() {
        for flipped_bits in [0x01, 0x40, 0xff] {
            let mut damaged = intact.clone();
            damaged[place] ^= flipped_bits;
            std::fs::write(file.path(), damaged).unwrap();

            let read = open(&file).and_then(|table| contents(table, &TableOptions::default()));
            assert!(
                matches!(read, Ok(_) | Err(Error::Input(_))),
                "{place}: {read:?}"
            );
        }
    }
}

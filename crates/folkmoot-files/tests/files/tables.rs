use std::io::{Cursor, Read};
use std::path::Path;

use folkmoot_files::as_flag;
use folkmoot_files::table::{Decimal, Series, Table, TableFormat, TableOptions};

/// All that a table holds.
#[derive(Debug, PartialEq)]
pub struct Contents {
    pub time_name: String,
    /// The data columns' names.
    pub names: Vec<String>,
    /// Each row's time and values, with -1 where one is missing.
    pub rows: Vec<(String, Vec<f64>)>,
}

pub fn read_from(
    bytes: impl Read + Send + 'static,
    options: &TableOptions,
) -> Result<Contents, String> {
    Table::from_reader(Path::new("t.csv"), bytes, &options.format)
        .and_then(|table| contents(table, options))
        .map_err(|error| error.worded(as_flag))
}

pub fn contents(table: Table, options: &TableOptions) -> folkmoot_files::Result<Contents> {
    let mut series = Series::new(table, options, Default::default())?;
    let columns = series.data().to_vec();
    let mut rows = Vec::new();
    while series.advance()? {
        let mut values = Vec::new();
        for &column in &columns {
            let value = series.table.number(column)?;
            values.push(if value.is_nan() { -1.0 } else { value });
        }
        rows.push((series.time().to_owned(), values));
    }

    Ok(Contents {
        time_name: series.time_name().to_owned(),
        names: series.names(&columns),
        rows,
    })
}

fn read(bytes: impl AsRef<[u8]>, format: TableFormat) -> Result<Contents, String> {
    read_from(
        Cursor::new(bytes.as_ref().to_vec()),
        &TableOptions {
            format,
            ..TableOptions::default()
        },
    )
}

fn plain(bytes: impl AsRef<[u8]>) -> Result<Contents, String> {
    read(bytes, TableFormat::default())
}

const CLEAN: &str = "date,a,b é\n2024-01-01,0.5,1234.25\n2024-01-02,-2,\n2024-01-03,1e-3,7\n";

#[test]
fn a_clean_table_is_read() {
    let clean = plain(CLEAN).unwrap();
    assert_eq!(clean.time_name, "date");
    assert_eq!(clean.names, ["a", "b é"]);
    let expected = [
        ("2024-01-01", [0.5, 1234.25]),
        ("2024-01-02", [-2.0, -1.0]),
        ("2024-01-03", [0.001, 7.0]),
    ];
    assert_eq!(
        clean.rows,
        expected.map(|(time, values)| (time.to_owned(), values.to_vec()))
    );
}

#[test]
fn ordinary_forms_give_the_clean_result() {
    let each_line = |change: &dyn Fn(usize, &str) -> String| {
        CLEAN
            .lines()
            .enumerate()
            .map(|(n, line)| change(n, line) + "\n")
            .collect::<String>()
    };
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let mut forms = vec![
        european.replace("1234", "1.234"),
        european.replace("1234", "1\u{202f}234"),
        format!("sep=;\n{european}"),
        european,
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN
            .replace("-2", "−2.000")
            .replace("1234.25", "\"1,234.25\""),
        format!("Weekly figures\n\n{CLEAN}"),
        format!("Weekly figures,,\nSource,meter 7,\n{CLEAN}"),
        format!("# load, in MW, by day\n# exported today\n{CLEAN}"),
        each_line(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|n, line| {
            if n == 0 {
                format!(",{line}")
            } else {
                format!("{},{line}", n - 1)
            }
        }),
        each_line(&|n, line| {
            if n == 0 {
                format!("Unnamed: 0,{line}")
            } else {
                format!("{n},{line}")
            }
        }),
        each_line(&|n, line| {
            if n == 0 {
                line.to_owned()
            } else {
                format!("{line},")
            }
        }),
    ];
    forms.extend(
        ["NA", "NaN", "null", "#N/A", "n/a"]
            .map(|marker| CLEAN.replace("-2,", &format!("-2,{marker}"))),
    );
    for form in forms {
        assert_eq!(plain(&form), plain(CLEAN), "{form:?}");
    }
    let wide = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [plain(wide(u16::to_le_bytes)), plain(wide(u16::to_be_bytes))],
        [plain(CLEAN), plain(CLEAN)]
    );
}

#[test]
fn ambiguous_files_name_the_flag_that_settles_them() {
    let base = TableFormat::default;
    let cases: [(&[u8], &str, TableFormat, &[f64]); 8] = [
        (
            b"a,b\n\"1,234\",1\n",
            "--decimal",
            TableFormat {
                decimal: Some(Decimal::Point),
                ..base()
            },
            &[1234.0, 1.0],
        ),
        (
            b"a;b\n1,234;1\n",
            "--decimal",
            TableFormat {
                decimal: Some(Decimal::Comma),
                ..base()
            },
            &[1.234, 1.0],
        ),
        (
            b"a;b\n1.234;0,5\n",
            "--decimal",
            TableFormat {
                decimal: Some(Decimal::Comma),
                ..base()
            },
            &[1234.0, 0.5],
        ),
        (
            b"a,a\n1,2\n",
            "--number-duplicates",
            TableFormat {
                number_duplicates: true,
                ..base()
            },
            &[1.0, 2.0],
        ),
        (
            b"a,b,c\n1,2\n2,3,4\n",
            "--pad-short-rows",
            TableFormat {
                pad_short_rows: true,
                ..base()
            },
            &[1.0, 2.0, -1.0],
        ),
        (
            b"a,\xe9\n1,2\n",
            "--encoding",
            TableFormat {
                encoding: Some("latin1".into()),
                ..base()
            },
            &[1.0, 2.0],
        ),
        (
            b"a\0\n\x001\0",
            "--encoding",
            TableFormat {
                encoding: Some("utf-16le".into()),
                ..base()
            },
            &[1.0],
        ),
        (
            b"date,a\n2024-02,1\n2024-01,2\n",
            "--keep-order",
            TableFormat {
                keep_order: true,
                ..base()
            },
            &[1.0],
        ),
    ];
    for (bytes, flag, format, first_row) in cases {
        assert!(
            plain(bytes).unwrap_err().contains(flag),
            "{:?}",
            plain(bytes)
        );
        assert_eq!(read(bytes, format).unwrap().rows[0].1, first_row);
    }
}

#[test]
fn errors_name_the_row_and_the_column() {
    for (text, message) in [
        (
            "Title\r\n\r\na,b\r\n1,2\r\n\r\n3,x",
            "t.csv: row 6, column `b`: `x` is not a number",
        ),
        ("a,b\n1,inf\n", "row 2, column `b`: `inf` is not within"),
        ("a,b\n1e999,1\n", "row 2, column `a`"),
        (
            "a;b\n1.5;2.5\n1,5;2\n",
            "row 3, column `a`: `1,5` has another decimal mark",
        ),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 4: cell 3 holds `7`"),
        (
            "time,a\n1,2\nTotal,2\n",
            "row 3, column `time`: `Total` marks a summary",
        ),
        ("a,time\n1,\"1\n2,2\n", "is a quote left open?"),
        ("date,time,a\n1,2,3\n", "choose with --time"),
        ("a,b\n", "no rows"),
        ("\n\n", "empty"),
    ] {
        assert!(
            plain(text).unwrap_err().contains(message),
            "{:?}",
            plain(text)
        );
    }
}

#[test]
fn a_clock_change_is_not_time_running_backwards() {
    let local =
        "time,a\n2024-10-27 02:00,1\n2024-10-27 02:30,2\n2024-10-27 02:00,3\n2024-10-27 02:30,4\n";
    assert_eq!(plain(local).unwrap().rows.len(), 4);
    assert!(plain("time,a\n2024-10-27T02:30+02:00,1\n2024-10-27T02:00+01:00,2\n").is_ok());
    assert!(plain("time,a\n2024-10-27T02:00:00Z,1\n2024-10-27T01:00:00Z,2\n").is_err());
    assert!(plain("step,a\n10,1\n9,2\n").is_err());
}

#[test]
fn rows_are_counted_where_there_is_no_time_and_an_index_of_dates_is_one() {
    let counted = plain("a\n5\n6\n").unwrap();
    assert_eq!(counted.time_name, "step");
    assert_eq!(counted.rows[1].0, "2");

    let indexed = plain(",a,b\n2024-01-01,5,6\n").unwrap();
    assert_eq!(indexed.time_name, "time");
    assert_eq!(indexed.rows[0].0, "2024-01-01");
}

#[test]
fn line_ends_may_fall_between_reads() {
    struct Trickle(Cursor<String>);
    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.by_ref().take(1).read(buffer)
        }
    }
    let trickle = Trickle(Cursor::new(CLEAN.replace('\n', "\r\n") + "2024-01-04,x,1"));
    assert!(
        read_from(trickle, &TableOptions::default())
            .unwrap_err()
            .contains("row 5, column `a`")
    );
}

#[test]
fn quoted_cells_may_hold_separators_quotes_and_line_ends() {
    let options = TableOptions {
        ignore: vec!["note".into()],
        ..TableOptions::default()
    };
    let text = "time,note,\"a,b\"\n\"x \"\"y\"\"\",\"one,\n\ntwo\",1\n5\" nail,,\n";
    let Contents { names, rows, .. } = read_from(Cursor::new(text), &options).unwrap();
    assert_eq!(
        (names, rows),
        (
            vec!["a,b".to_owned()],
            vec![
                ("x \"y\"".to_owned(), vec![1.0]),
                ("5\" nail".to_owned(), vec![-1.0])
            ]
        )
    );
    assert!(
        read_from(Cursor::new(format!("{text}z,,x\n")), &options)
            .unwrap_err()
            .contains("row 6")
    );
}

#[test]
fn numbers_are_read_exactly() {
    let cells: Vec<String> = (1..3000_u64)
        .map(|n| {
            format!(
                "{:.*}",
                n as usize % 19,
                (n as f64).sin() * 10_f64.powi(n as i32 % 13)
            )
        })
        .collect();
    let rows = plain(format!("a\n{}", cells.join("\n"))).unwrap().rows;
    assert_eq!(rows.len(), cells.len());
    for ((_, values), cell) in rows.iter().zip(&cells) {
        let exact: f64 = cell.parse().unwrap();
        assert_eq!(values[0].to_bits(), exact.to_bits(), "{cell}");
    }

    for cell in ["1.2.3", "-", ".", "1-2"] {
        assert!(plain(format!("a\n0.5\n{cell}")).is_err(), "{cell}");
    }
}

#[test]
fn an_endless_row_is_refused() {
    let endless = Cursor::new("a,b\n1,\"").chain(std::io::repeat(b'x'));
    assert!(
        read_from(endless, &TableOptions::default())
            .unwrap_err()
            .contains("limit of 16 MiB")
    );
}

#[test]
fn a_pass_over_a_whole_table_can_be_cancelled() {
    let mut long = TableOptions::default();
    long.shape.long = vec!["sensor".into(), "value".into()];
    let mut sorted = TableOptions::default();
    sorted.shape.sort = true;

    for options in [long, sorted] {
        let text = "time,sensor,value\n2,7,0.5\n1,7,1.5\n";
        let table = Table::from_reader(Path::new("t"), text.as_bytes(), &options.format).unwrap();
        let uses = folkmoot_files::table::Uses {
            on_progress: Some(&|_, _| Err(folkmoot_files::Error::Cancelled)),
            ..Default::default()
        };
        let opened = Series::new(table, &options, uses);
        assert!(matches!(opened, Err(folkmoot_files::Error::Cancelled)));
    }
}

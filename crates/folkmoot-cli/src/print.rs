//! Text for a terminal.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use folkmoot::harmless;
use folkmoot_jobs::{Error, Result, Summary, as_flag};
use serde::Serialize;
use tabwriter::TabWriter;

/// The rows of a table that are shown. The summary has them all.
const MOST_ROWS: usize = 24;

/// Lines whose cells, divided by tabs, are aligned when printed.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: &str) {
        self.row([text]);
    }

    fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0 += &cells
            .into_iter()
            .map(|cell| harmless(cell.as_ref()))
            .collect::<Vec<_>>()
            .join("\t");
        self.0.push('\n');
    }

    /// Adds a table, followed by an empty line.
    pub fn table<const WIDTH: usize>(
        &mut self,
        header: [&str; WIDTH],
        rows: impl IntoIterator<Item = [String; WIDTH]>,
    ) {
        let mut rows = rows.into_iter();
        self.row(header);
        rows.by_ref().take(MOST_ROWS).for_each(|row| self.row(row));
        match rows.count() {
            0 => {}
            rest => self.line(&format!("and {rest} more")),
        }
        self.line("");
    }
}

/// A summary as JSON, or as its headline, the command's own tables, and its notes.
pub fn render<Results: Serialize>(
    summary: &Summary<Results>,
    json: bool,
    tables: fn(&Results, &mut Page),
) -> Result<String> {
    let failed =
        |error: &dyn std::error::Error| Error::system(format!("cannot show the summary: {error}"));
    if json {
        return serde_json::to_string_pretty(summary)
            .map(|json| json + "\n")
            .map_err(|error| failed(&error));
    }
    let mut page = Page::default();
    page.line(&summary.headline);
    page.line("");
    tables(&summary.results, &mut page);
    summary
        .notes
        .iter()
        .for_each(|note| page.line(&format!("Note: {note}")));
    page.line(&format!(
        "Wrote {} and summary.json to {}",
        summary
            .files
            .iter()
            .filter(|name| !name.contains('/'))
            .cloned()
            .collect::<Vec<_>>()
            .join(", "),
        summary.folder.display()
    ));
    let mut aligned = Vec::new();
    let mut writer = TabWriter::new(&mut aligned);
    writer
        .write_all(page.0.as_bytes())
        .and_then(|()| writer.flush())
        .map_err(|error| failed(&error))?;
    Ok(String::from_utf8_lossy(&aligned)
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect())
}

/// The certificates that were renewed.
pub fn renewed(paths: &[PathBuf], json: bool) -> String {
    let paths = paths.iter().map(|path| path.display().to_string());
    if json {
        return format!(
            "{:#}\n",
            serde_json::json!({ "renewed": paths.collect::<Vec<_>>() })
        );
    }
    let mut page = Page::default();
    page.line("Copy each of these to its host, and restart the agent there:");
    paths.for_each(|path| page.line(&path));
    page.0
}

/// A reader that stops early, such as `head`, is no failure.
pub fn to_standard_output(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::system(format!("cannot print the summary: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn error(error: &Error) {
    let _ = writeln!(io::stderr(), "error: {}", harmless(&error.worded(as_flag)));
}

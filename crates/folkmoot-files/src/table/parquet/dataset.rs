//! A folder of Parquet files, as one table.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folkmoot::{Message, Setting, message};

use super::file::{FileColumn, ParquetFile, former_spellings};
use super::merge::merged;
use super::order::{Arrangement, Span, count_together, ordering_column, tells_time};
use crate::error::{Error, Result};
use crate::limits;
use crate::names::quoted;
use crate::table::batches::Batches;
use crate::table::folder::{Key, Part, parts_of};
use crate::table::frame::{Batch, Column, Values};
use crate::table::heading::{FileOrder, Heading};
use crate::table::number::NumberReader;
use crate::table::options::TableOptions;
use crate::table::packed::Kind;
use crate::table::source::{Origin, Source};

/// To pass over a file with one of these extensions might be to lose rows of the table.
const TABLE_EXTENSIONS: [&str; 10] = [
    "parquet", "pq", "csv", "tsv", "gz", "xlsx", "xls", "ods", "arrow", "feather",
];

/// The origin of a folder. Its columns are those of the files, and then the keys in its folders'
/// names.
pub(in crate::table) fn origin_of_folder(folder: &Path, options: &TableOptions) -> Result<Origin> {
    let mut heading = Heading::default();
    let parts = parquet_parts(folder, &mut heading.notes)?;
    let mut dataset = Dataset::survey(folder, parts, options)?;
    let is_interleaved = dataset.arrange(options, &mut heading)?;

    let names = dataset.shown_names();
    heading.index_columns = dataset.index_columns();
    heading.former_spellings = former_spellings(&dataset.columns);
    let heading = Arc::new(heading);
    let dataset = Arc::new(dataset);
    let whole = is_interleaved.then(|| dataset.merge()).transpose()?;

    Ok(Arc::new(move || {
        let batches = match &whole {
            Some(whole) => Batches::of_whole(whole.clone()),
            None => Batches::of_file(Box::new(dataset.stream()), dataset.rows()),
        };
        let path = &dataset.folder;
        let mut source = Source::typed(path, names.clone(), batches, NumberReader::POINT);
        source.heading = heading.clone();
        Ok(source)
    }))
}

/// The folder's Parquet files, of which there is at least one.
fn parquet_parts(folder: &Path, notes: &mut Vec<Message>) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut other_tables = Vec::new();
    let mut others = Vec::new();
    for part in parts_of(folder)? {
        // To open a named pipe would be to wait for its writer.
        let path = &part.path;
        let is_special = path.exists() && !path.is_file();
        let kind = || File::open(path).and_then(Kind::of);
        let extension = path.extension().unwrap_or_default();
        let is_named = |known: &&str| extension.eq_ignore_ascii_case(known);

        if !is_special && kind().map_err(|error| Error::io("read", path, error))? == Kind::Parquet {
            parts.push(part);
        } else if TABLE_EXTENSIONS.iter().any(is_named) {
            other_tables.push(within(folder, path));
        } else {
            others.push(within(folder, path));
        }
    }

    if !other_tables.is_empty() {
        let files = quoted(other_tables);
        let problem = format!(
            "a folder is read as a table only if all its tables are Parquet, unlike {files}; \
             name one file, or move these out"
        );
        return Err(Error::in_file(folder, problem));
    }
    if parts.is_empty() {
        let problem = "this is a folder, and it holds no Parquet files; name a file";
        return Err(Error::in_file(folder, problem));
    }
    if !others.is_empty() {
        let folder = folder.display();
        let files = quoted(others);
        notes.push(message!("{folder}: passed over {files}, as not Parquet."));
    }
    Ok(parts)
}

/// A file's path from the folder.
fn within(folder: &Path, path: &Path) -> String {
    let within = path.strip_prefix(folder).unwrap_or(path);
    within.display().to_string()
}

fn open(part: &Part) -> io::Result<ParquetFile> {
    ParquetFile::open(File::open(&part.path)?)
}

/// A file that has rows.
struct Member {
    part: Part,
    rows: u64,
    /// Its rows' places in the ordering column.
    span: Option<Span>,
}

impl Member {
    fn time_keys(&self) -> Vec<&Key> {
        self.part
            .keys
            .iter()
            .filter(|key| tells_time(key))
            .collect()
    }

    fn ends_before(&self, next: &Self) -> bool {
        matches!((&self.span, &next.span), (Some(one), Some(next)) if one.end <= next.start)
    }
}

struct Dataset {
    folder: PathBuf,
    /// The columns of the first file, which the others have too.
    columns: Vec<FileColumn>,
    /// The names of the keys in the folders' names.
    keys: Vec<String>,
    /// The column that orders the rows.
    ordering: Option<usize>,
    members: Vec<Member>,
}

impl Dataset {
    /// Checks that the files are of one table, and finds how their rows are ordered.
    fn survey(folder: &Path, parts: Vec<Part>, options: &TableOptions) -> Result<Self> {
        let mut dataset = Self {
            folder: folder.to_owned(),
            columns: Vec::new(),
            keys: Vec::new(),
            ordering: None,
            members: Vec::new(),
        };
        let needs_order = parts.len() > 1 && !options.format.keep_order;

        for part in parts {
            let failed = |error| Error::io("read", &part.path, error);
            let file = open(&part).map_err(failed)?;
            // Spark writes files with no rows, which say nothing about the table.
            if dataset.members.is_empty() {
                dataset.take_columns(&part, &file);
                let ordering = ordering_column(&file.columns, options).filter(|_| needs_order);
                dataset.ordering = ordering.and_then(|column| dataset.find(&column.name));
            }
            if file.rows == 0 {
                continue;
            }

            dataset.check_fits(&part, &file)?;
            let ordering = dataset.ordering.and_then(|at| dataset.places_in(&file)[at]);
            let span = match ordering {
                Some(column) => Span::of(&file, column).map_err(failed)?,
                None => None,
            };
            let rows = file.rows;
            dataset.members.push(Member { part, rows, span });
        }
        Ok(dataset)
    }

    fn take_columns(&mut self, part: &Part, file: &ParquetFile) {
        self.columns.clone_from(&file.columns);
        self.keys = part.keys.iter().map(|key| key.name.clone()).collect();
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// Where a file has each of the table's columns.
    fn places_in(&self, file: &ParquetFile) -> Vec<Option<usize>> {
        let names = file.columns.iter().map(|column| column.name.as_str());
        let place_of: HashMap<&str, usize> = names.zip(0..).collect();
        let place = |column: &FileColumn| place_of.get(column.name.as_str()).copied();
        self.columns.iter().map(place).collect()
    }

    /// Fails unless a file has the table's columns and keys. It may lack an index with no name,
    /// which pandas stores only where it does not count the rows.
    fn check_fits(&self, part: &Part, file: &ParquetFile) -> Result<()> {
        let Some(first) = self.members.first() else {
            return Ok(());
        };
        let names = |columns: &[FileColumn], part: &Part| {
            let keys = part.keys.iter().map(|key| key.name.as_str());
            let shown = columns.iter().map(FileColumn::shown_name).chain(keys);
            let mut names: Vec<String> = shown.map(String::from).collect();
            names.retain(|name| !name.is_empty());
            names.sort();
            names
        };
        let expected = names(&self.columns, &first.part);
        let found = names(&file.columns, part);
        if found == expected {
            return Ok(());
        }

        let lacks = |all: &[String], name: &String| all.binary_search(name).is_err();
        let extra = found.iter().filter(|name| lacks(&expected, name));
        let absent = expected.iter().filter(|name| lacks(&found, name));
        let problem = format!(
            "`{}` and `{}` are not of one table, since only one of them has {}; name one file, or \
             give them the same columns",
            within(&self.folder, &first.part.path),
            within(&self.folder, &part.path),
            quoted(extra.chain(absent)),
        );
        Err(Error::in_file(&self.folder, problem))
    }

    /// The keys that are not columns of the files as well, as Polars makes them.
    fn added_keys(&self) -> impl Iterator<Item = &String> {
        self.keys.iter().filter(|key| self.find(key).is_none())
    }

    fn shown_names(&self) -> Vec<String> {
        let stored = self.columns.iter().map(|at| at.shown_name().to_owned());
        stored.chain(self.added_keys().cloned()).collect()
    }

    fn index_columns(&self) -> Vec<usize> {
        let is_key = |column: &FileColumn| column.is_index || self.keys.contains(&column.name);
        let stored = (0..self.columns.len()).filter(|&at| is_key(&self.columns[at]));
        let added = self.columns.len()..self.columns.len() + self.added_keys().count();
        stored.chain(added).collect()
    }

    fn rows(&self) -> u64 {
        let rows = self.members.iter().map(|member| member.rows);
        rows.fold(0, u64::saturating_add)
    }

    /// How the files go together by the ordering column, if they all have places there.
    fn arrangement(&self, options: &TableOptions) -> Result<Option<Arrangement>> {
        let spans = self.members.iter().map(|member| member.span.as_ref());
        let Some(spans) = spans.collect::<Option<Vec<&Span>>>() else {
            return Ok(None);
        };
        let arrangement = Arrangement::of(&spans);

        let will_be_sorted = options.shape.sort || !options.shape.long.is_empty();
        let is_dealt_out = arrangement == Arrangement::Interleaved && count_together(&spans);
        if will_be_sorted || is_dealt_out || spans.iter().all(|span| span.is_absolute) {
            return Ok(Some(arrangement));
        }

        // A bare number, such as the second of the day, may start again in each file.
        let has_time_keys = self.members.iter().all(|at| !at.time_keys().is_empty());
        let is_in_turn = |pair: &[Member]| pair[0].ends_before(&pair[1]);
        let follows =
            |pair: &[Member]| pair[0].time_keys() != pair[1].time_keys() || is_in_turn(pair);
        let mut pairs = self.members.windows(2);
        match arrangement {
            Arrangement::InTurn | Arrangement::SideBySide if !has_time_keys => {
                Ok(Some(arrangement))
            }
            Arrangement::InTurn if pairs.clone().all(is_in_turn) => Ok(Some(arrangement)),
            Arrangement::InTurn => Err(self.may_start_again()),
            _ if has_time_keys && pairs.all(follows) => Ok(Some(Arrangement::ByKeys)),
            Arrangement::SideBySide => Ok(None),
            _ => Err(self.may_start_again()),
        }
    }

    fn ordering_name(&self) -> &str {
        self.ordering
            .map_or("", |column| self.columns[column].shown_name())
    }

    fn may_start_again(&self) -> Error {
        let name = self.ordering_name();
        let problem = message!(
            "`{name}` may run through all the files, or start again in each; if it runs through \
             them, give ",
            Setting::switch("sort"),
            ", and if it starts again, ",
            Setting::switch("keep_order"),
            " to take the files by name",
        );
        Error::in_file(&self.folder, problem)
    }

    /// Puts the files in order, and says whether their rows still have to be merged.
    fn arrange(&mut self, options: &TableOptions, heading: &mut Heading) -> Result<bool> {
        if self.members.len() < 2 {
            return Ok(false);
        }
        let arrangement = self.arrangement(options)?;
        if !matches!(arrangement, None | Some(Arrangement::ByKeys)) {
            let start = |member: &Member| member.span.as_ref().map(|span| span.start);
            self.members.sort_by_key(start);
        }

        heading.file_order = match (&arrangement, self.ordering_name()) {
            _ if options.format.keep_order => FileOrder::Known,
            (None, _) | (Some(Arrangement::SideBySide), "") => FileOrder::Unknown,
            (_, "") => FileOrder::Known,
            (_, name) => FileOrder::By(name.to_owned()),
        };

        let order = match self.ordering_name() {
            "" => "pandas' index".to_owned(),
            name => format!("`{name}`"),
        };
        let how = match arrangement {
            Some(Arrangement::InTurn) => format!("in the order of {order}"),
            Some(Arrangement::Interleaved) => format!("with their rows merged by {order}"),
            Some(Arrangement::SideBySide) => format!("one after another, since {order} repeats"),
            Some(Arrangement::ByKeys) => format!("by name, since {order} starts again in each"),
            None => "one after another by name, so the rows are in time order only if the files \
                     are"
            .to_owned(),
        };

        let folder = self.folder.display();
        let files = self.members.len();
        heading.notes.push(message!(
            "{folder}: {files} files were read as one table, {how}."
        ));
        Ok(arrangement == Some(Arrangement::Interleaved))
    }

    fn merge(self: &Arc<Self>) -> Result<Arc<Batch>> {
        let cells = self.rows().saturating_mul(self.shown_names().len() as u64);
        if cells > limits::MERGED_CELLS {
            let limit = limits::MERGED_CELLS;
            return Err(Error::in_file(
                &self.folder,
                message!(
                    "its files' rows alternate in time, and {cells} cells are over the limit of \
                     {limit} for merging them; save the table sorted by time, or if each file is \
                     a series of its own, give ",
                    Setting::switch("keep_order"),
                    " and ",
                    Setting::named("by"),
                ),
            ));
        }

        let batches = self.stream().collect::<io::Result<_>>();
        let batches = batches.map_err(|error| Error::io("read", &self.folder, error))?;
        Ok(Arc::new(merged(batches, self.ordering.unwrap_or(0))))
    }

    /// The batches of each file in turn, with one file open at a time.
    fn stream(self: &Arc<Self>) -> impl Iterator<Item = io::Result<Batch>> + Send + use<> {
        let dataset = self.clone();
        (0..self.members.len()).flat_map(move |member| {
            let part = &dataset.members[member].part;
            let batches = dataset.batches_of(part);
            let batches = batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));

            let name = within(&dataset.folder, &part.path);
            let named =
                move |error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
            batches.map(move |batch| batch.map_err(&named))
        })
    }

    fn batches_of(
        &self,
        part: &Part,
    ) -> io::Result<Box<dyn Iterator<Item = io::Result<Batch>> + Send>> {
        let file = open(part)?;
        let places = self.places_in(&file);
        let stored: Vec<usize> = places.iter().flatten().copied().collect();

        // Each column that the file lacks has one text throughout.
        let value_of = |name: &String| {
            let key = part.keys.iter().find(|key| key.name == *name);
            key.map_or_else(String::new, |key| key.value.clone())
        };
        let mut constants = Vec::new();
        for (column, place) in self.columns.iter().zip(&places) {
            constants.push(place.is_none().then(|| value_of(&column.name)));
        }
        constants.extend(self.added_keys().map(|name| Some(value_of(name))));

        let complete = move |mut batch: Batch| {
            for (at, constant) in constants.iter().enumerate() {
                if let Some(text) = constant {
                    let texts = std::iter::repeat_n(text, batch.rows).collect();
                    let column = Column::new(Values::Texts(texts), Vec::new());
                    batch.columns.insert(at, column);
                }
            }
            batch
        };
        let batches = file.read(&stored)?;
        Ok(Box::new(batches.map(move |batch| batch.map(&complete))))
    }
}

//! Which sources become columns, and in what order.

use folkmoot::{Setting, message};

use super::layout::Layout;
use super::sources::{Role, Sources};
use crate::error::Result;
use crate::names::{Names, quoted, rejoined};
use crate::table::options::TableOptions;
use crate::table::reader::Table;
use crate::table::roles::Uses;
use crate::text::excerpt;

/// The indices of the sources that the wide table has, in its order. A note tells of the others.
pub(super) fn choose_sources(
    table: &mut Table,
    layout: &Layout,
    sources: &Sources,
    options: &TableOptions,
    uses: Uses,
) -> Result<Vec<usize>> {
    let names = Names::new(sources.list.iter().map(|source| source.name.clone()));
    let listed = |pieces: &[String]| -> Vec<usize> {
        let whole = rejoined(pieces, |name| names.find(name).is_some());
        whole.iter().filter_map(|name| names.find(name)).collect()
    };
    let ignored = listed(&options.ignore);
    let named = [listed(uses.data), listed(&options.include)].concat();

    let mut chosen = Vec::new();
    let mut textual = Vec::new();
    let mut has_stray_word = false;
    for index in in_order(sources) {
        let source = &sources.list[index];
        if source.role == Role::Data && ignored.contains(&index) {
            continue;
        }
        if source.is_text() && !named.contains(&index) {
            textual.push(&source.name);
            has_stray_word |= source.has_value;
        } else {
            chosen.push(index);
        }
    }

    let has_data = chosen.iter().any(|&at| sources.list[at].role == Role::Data);
    if let Some(pair) = layout.pair {
        if !has_data && !textual.is_empty() {
            let values = excerpt(&table.columns()[pair.value]);
            return Err(table.error(message!(
                "column {values} holds no source's numbers; ",
                Setting::named("long"),
                " takes the column of names and then the column of values",
            )));
        }
        check_names_are_free(table, layout, sources, &chosen)?;
    }

    if !textual.is_empty() {
        let path = table.path().display();
        let textual = quoted(textual);
        let mut note =
            message!("{path}: sources that do not hold numbers were left out: {textual}.");
        if has_stray_word {
            note.push(message!(
                " One with two states is kept if its other words are given to ",
                Setting::named("missing"),
                ".",
            ));
        }
        table.notes.push(note);
    }
    Ok(chosen)
}

/// Those with a column of their own, and then the others by name, as pandas' `pivot` puts them. So
/// a ring is the same ring whatever the order of the rows.
fn in_order(sources: &Sources) -> Vec<usize> {
    let name = |index: &usize| &sources.list[*index].name;
    let number = |index: &usize| name(index).parse::<i64>().ok();

    let mut order: Vec<usize> = (0..sources.list.len()).collect();
    let named = &mut order[sources.own..];
    named.sort_by_key(name);
    if named.iter().all(|index| number(index).is_some()) {
        named.sort_by_key(number);
    }
    order
}

/// Fails if a source has the name of a column that the wide table has too.
fn check_names_are_free(
    table: &Table,
    layout: &Layout,
    sources: &Sources,
    chosen: &[usize],
) -> Result<()> {
    let kept = layout.kept();
    for &index in chosen.iter().filter(|&&index| index >= sources.own) {
        let name = &sources.list[index].name;
        if table
            .find(name)
            .is_some_and(|column| kept.contains(&column))
        {
            let name = excerpt(name);
            let problem = format!("{name} is both a column and a source; rename the column");
            return Err(table.error(problem));
        }
    }
    Ok(())
}

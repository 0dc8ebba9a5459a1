//! The merged cells of an `.ods` sheet, which calamine does not give.

use calamine::Dimensions;
use roxmltree::{Document, Node};

const TABLE: &str = "urn:oasis:names:tc:opendocument:xmlns:table:1.0";

/// The merged ranges of the sheet of this name, from the text of `content.xml`.
pub(super) fn merged_ranges(
    content: &str,
    sheet: &str,
) -> Result<Vec<Dimensions>, roxmltree::Error> {
    let mut ranges = Vec::new();
    if !content.contains("-spanned=") {
        return Ok(ranges);
    }

    let document = Document::parse(content)?;
    let is_sheet = |node: &Node| {
        node.has_tag_name((TABLE, "table")) && node.attribute((TABLE, "name")) == Some(sheet)
    };
    let nodes = document
        .descendants()
        .filter(is_sheet)
        .flat_map(|table| table.descendants());

    let mut row = 0_u32;
    for row_node in nodes.filter(|node| node.has_tag_name((TABLE, "table-row"))) {
        let mut column = 0_u32;
        for cell in row_node.children().filter(Node::is_element) {
            let last_row = row.saturating_add(count(cell, "number-rows-spanned") - 1);
            let last_column = column.saturating_add(count(cell, "number-columns-spanned") - 1);
            if (last_row, last_column) != (row, column) {
                ranges.push(Dimensions::new((row, column), (last_row, last_column)));
            }
            column = column.saturating_add(count(cell, "number-columns-repeated"));
        }
        row = row.saturating_add(count(row_node, "number-rows-repeated"));
    }
    Ok(ranges)
}

/// An attribute that counts cells, and is 1 by default.
fn count(node: Node, attribute: &str) -> u32 {
    let stated = node.attribute((TABLE, attribute));
    stated
        .and_then(|count| count.parse().ok())
        .unwrap_or(1)
        .max(1)
}

//! A table on the page.

use crate::text::escape;

/// Rows of text, with their words.
#[derive(Debug, Clone)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub caption: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// How many columns, from the left, name a row. The others are numbers, set to the right.
    pub keys: usize,
    /// A cell for each column, in each row.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn html(&self) -> String {
        let title = escape(&self.title);
        let caption = escape(&self.caption);
        let header = self.row("th", &self.header);
        let rows: String = self.rows.iter().map(|row| self.row("td", row)).collect();
        format!(
            "<section><h2>{title}</h2>\
             <div><table><thead>{header}</thead><tbody>{rows}</tbody></table></div>\
             <p>{caption}</p></section>\n"
        )
    }

    fn row(&self, tag: &str, cells: &[String]) -> String {
        let mut html = String::new();
        for (column, cell) in cells.iter().enumerate() {
            let class = if column < self.keys { "key" } else { "number" };
            html += &format!("<{tag} class=\"{class}\">{}</{tag}>", escape(cell));
        }
        format!("<tr>{html}</tr>")
    }
}

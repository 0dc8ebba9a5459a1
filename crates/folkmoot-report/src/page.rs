//! The report's page.

use crate::table::Table;
use crate::text::escape;

const STYLE: &str = "\
    body{font:16px/1.5 Helvetica,Arial,sans-serif;color:#222;background:#fff;\
        max-width:1120px;margin:0 auto;padding:20px 14px;overflow-wrap:anywhere}\
    h1{font-size:15px;color:#666;margin:0}\
    h2{font-size:17px;margin:0 0 6px}\
    .answer{font-size:23px;line-height:1.3;margin:6px 0 14px}\
    code{font-size:.9em;background:#f1f1f4;padding:0 3px}\
    ul{padding-left:20px;color:#444}\
    main{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,440px),1fr));\
        gap:28px 36px;margin:26px 0}\
    figure,section{margin:0;min-width:0;break-inside:avoid}\
    svg{width:100%;height:auto}\
    figcaption,section p{font-size:14px;color:#555}\
    section div{overflow-x:auto}\
    table{width:100%;border-collapse:collapse;font-size:14px;overflow-wrap:normal}\
    th,td{padding:2px 6px;border-bottom:1px solid #e4e4e4}\
    th{color:#666;font-weight:normal}\
    .key{text-align:left}\
    .number{text-align:right;font-variant-numeric:tabular-nums}\
    footer{border-top:1px solid #ddd;padding-top:14px;font-size:14px;break-inside:avoid}\
    dl{display:grid;grid-template-columns:max-content minmax(0,1fr);gap:2px 18px}\
    dt{color:#666}\
    dd{margin:0}\
    @media print{main{grid-template-columns:1fr 1fr}body{padding:0;print-color-adjust:exact}}";

const VIEWPORT: &str = "width=device-width, initial-scale=1";
/// A second defence after escaping, since names come from the files that were read.
const SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// An image with its words.
#[derive(Debug, Clone)]
pub struct Figure {
    /// Its file's name, without the extension.
    pub name: String,
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub caption: String,
    /// The image.
    pub svg: String,
}

impl Figure {
    /// A figure, if there is an image. An empty panel is worse than none.
    pub fn new(
        name: &str,
        title: &str,
        caption: &str,
        svg: impl Into<Option<String>>,
    ) -> Option<Self> {
        // Screen readers take the title from the first element inside the opening tag.
        let opening_end = format!("><title>{}</title>", escape(title));
        let svg = svg.into()?.replacen('>', &opening_end, 1);
        Some(Self {
            name: name.into(),
            title: title.into(),
            caption: caption.into(),
            svg,
        })
    }

    fn html(&self) -> String {
        let name = escape(&self.name);
        let title = escape(&self.title);
        let caption = escape(&self.caption);
        let svg = &self.svg;
        format!(
            "<figure id=\"{name}\"><h2>{title}</h2>{svg}\
             <figcaption>{caption}</figcaption></figure>\n"
        )
    }
}

/// One of the things that a page sets out side by side.
#[derive(Debug, Clone)]
pub enum Part {
    /// A figure.
    Figure(Figure),
    /// A table.
    Table(Table),
}

impl From<Figure> for Part {
    fn from(figure: Figure) -> Self {
        Self::Figure(figure)
    }
}

impl Part {
    fn html(&self) -> String {
        match self {
            Self::Figure(figure) => figure.html(),
            Self::Table(table) => table.html(),
        }
    }
}

/// A report.
#[derive(Debug, Clone, Copy)]
pub struct Page<'a> {
    /// Its title.
    pub title: &'a str,
    /// The answer, which leads.
    pub answer: &'a str,
    /// What the answer takes for granted, in one line.
    pub assumed: Option<&'a str>,
    /// What else a reader should know.
    pub notes: &'a [String],
    /// The figures and tables.
    pub parts: &'a [Part],
    /// What is needed to repeat the run.
    pub settings: &'a [(String, String)],
}

impl Page<'_> {
    /// The page, with no script and nothing to fetch.
    pub fn html(&self) -> String {
        let title = escape(self.title);
        let answer = sentence(self.answer);
        let assumed = match self.assumed {
            Some(line) => format!("<p>{}</p>", sentence(line)),
            None => String::new(),
        };
        let parts: String = self.parts.iter().map(Part::html).collect();

        let mut notes = String::new();
        for note in self.notes {
            notes += &format!("<li>{}</li>", sentence(note));
        }
        let mut settings = String::new();
        for (name, value) in self.settings {
            settings += &format!("<dt>{}</dt><dd>{}</dd>", escape(name), escape(value));
        }

        // The empty icon keeps a browser from asking for one.
        format!(
            r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="{VIEWPORT}">
<meta http-equiv="Content-Security-Policy" content="{SECURITY_POLICY}">
<link rel="icon" href="data:,"><title>{title}</title><style>{STYLE}</style></head>
<body><header><h1>{title}</h1><p class="answer">{answer}</p>{assumed}<ul>{notes}</ul></header>
<main>{parts}</main>
<footer><h2>To repeat this run</h2><dl>{settings}</dl></footer></body></html>
"#
        )
    }
}

/// A message as HTML, with the names that it has in backquotes set as code.
fn sentence(text: &str) -> String {
    // With a backquote inside a name, there is no telling which parts are names.
    let backquotes_pair_up = text.matches('`').count().is_multiple_of(2);
    if !backquotes_pair_up {
        return escape(text);
    }

    let mut html = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            html += &format!("<code>{}</code>", escape(part));
        } else {
            html += &escape(part);
        }
    }
    html
}

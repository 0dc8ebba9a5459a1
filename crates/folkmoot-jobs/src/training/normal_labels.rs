//! Which labels mean that all is well.

use folkmoot_files::names::Labels;

const NORMAL_WORDS: [&str; 9] = [
    "normal", "nominal", "ok", "good", "healthy", "none", "no", "false", "0",
];

/// Whether a label is among those that training showed to be normal, or with none is a word for
/// that.
pub(crate) fn is_normal_label(label: &str, known: &[String]) -> bool {
    let words = NORMAL_WORDS.map(str::to_owned);
    let normal = if known.is_empty() { &words } else { known };
    Labels::new(normal).intern(label) < normal.len()
}

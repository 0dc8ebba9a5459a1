//! Which labels mean that all is well.

use folkmoot_files::names::Labels;

const NORMAL_WORDS: [&str; 9] = [
    "normal", "nominal", "ok", "good", "healthy", "none", "no", "false", "0",
];

/// Whether a label is among those that training showed to be normal, or is a word for that.
pub(crate) fn is_normal_label(label: &str, known: &[String]) -> bool {
    let mut normal = known.to_vec();
    normal.extend(NORMAL_WORDS.map(str::to_owned));
    Labels::new(&normal).intern(label) < normal.len()
}

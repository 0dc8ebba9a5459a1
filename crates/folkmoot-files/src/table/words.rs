//! Words that stand where a number would. They match in any letter case.

/// The text of a formula that no spreadsheet has worked out. It is an error only where it is used.
pub(super) const UNSAVED_FORMULA: &str = "(a formula with no saved value)";

/// What programs write where there is no value. Nobody names a class so.
const MISSING_MARKERS: [&str; 7] = ["na", "nan", "-nan", "null", "#n/a", "n/a", "<na>"];

/// These mean no value among numbers, but may name a class. A lone dash is not one of them, since
/// accounts write zero so.
const MISSING_WORDS: [&str; 27] = [
    "unavailable",
    "unknown",
    "none",
    "missing",
    "undefined",
    "not available",
    "no data",
    "nodata",
    "nat",
    "n.a.",
    "n.a",
    "#na",
    "#nv",
    "\\n",
    "(null)",
    "<null>",
    "<nil>",
    "?",
    "..",
    "--",
    "---",
    "nan(ind)",
    "-nan(ind)",
    "1.#ind",
    "-1.#ind",
    "1.#qnan",
    "-1.#qnan",
];

/// The words for 1 and for 0. Single letters are left out: in weather records `T` is a trace.
const STATES: [(&str, &str); 17] = [
    ("true", "false"),
    ("on", "off"),
    ("yes", "no"),
    ("open", "closed"),
    ("detected", "clear"),
    ("wet", "dry"),
    ("home", "not_home"),
    ("home", "away"),
    ("occupied", "unoccupied"),
    ("occupied", "vacant"),
    ("present", "absent"),
    ("active", "inactive"),
    ("enabled", "disabled"),
    ("connected", "disconnected"),
    ("locked", "unlocked"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
];

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a trimmed cell says that there is no label.
pub(super) fn is_missing_label(cell: &str) -> bool {
    cell.is_empty() || is_among(cell, &MISSING_MARKERS)
}

/// Whether a trimmed cell says that there is no number.
pub fn is_missing(cell: &str) -> bool {
    is_missing_label(cell) || is_among(cell, &MISSING_WORDS)
}

/// 1 or 0, if a trimmed cell names one of two states.
pub(super) fn state_value(cell: &str) -> Option<f64> {
    for (one, zero) in STATES {
        if cell.eq_ignore_ascii_case(one) {
            return Some(1.0);
        }
        if cell.eq_ignore_ascii_case(zero) {
            return Some(0.0);
        }
    }
    None
}

//! Showing only some of many things.

/// Up to `limit` indices, spread evenly over `count`.
pub(crate) fn spread(count: usize, limit: usize) -> impl Iterator<Item = usize> + Clone {
    let shown = count.min(limit);
    (0..shown).map(move |index| index * count / shown)
}

/// A caption's last sentence, if only some of the things are shown.
pub(crate) fn only(shown: usize, all: usize, things: &str) -> String {
    if shown < all {
        format!(" It shows {shown} of the {all} {things}.")
    } else {
        String::new()
    }
}

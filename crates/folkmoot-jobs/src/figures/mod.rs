//! Each command's figures.

pub(crate) mod design;
pub(crate) mod detect;
pub(crate) mod fit;
pub(crate) mod forecast;
pub(crate) mod network;
pub(crate) mod study;
pub(crate) mod tune;

/// Up to `most` indices, spread evenly over `count`.
pub(crate) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    (0..count.min(most)).map(move |index| index * count / count.min(most))
}

/// A caption's last sentence, if only some of the things are shown.
fn only(shown: usize, all: usize, things: &str) -> String {
    if shown < all {
        format!(" It shows {shown} of the {all} {things}.")
    } else {
        String::new()
    }
}

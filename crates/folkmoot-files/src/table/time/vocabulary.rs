//! The words that stand in dates and times.

use jiff::tz::Offset;

/// English comes first, since it is looked for most. Any three or more first letters will do.
const MONTHS: [[&str; 12]; 7] = [
    [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ],
    [
        "januar",
        "februar",
        "märz",
        "april",
        "mai",
        "juni",
        "juli",
        "august",
        "september",
        "oktober",
        "november",
        "dezember",
    ],
    [
        "janvier",
        "février",
        "mars",
        "avril",
        "mai",
        "juin",
        "juillet",
        "août",
        "septembre",
        "octobre",
        "novembre",
        "décembre",
    ],
    [
        "enero",
        "febrero",
        "marzo",
        "abril",
        "mayo",
        "junio",
        "julio",
        "agosto",
        "septiembre",
        "octubre",
        "noviembre",
        "diciembre",
    ],
    [
        "gennaio",
        "febbraio",
        "marzo",
        "aprile",
        "maggio",
        "giugno",
        "luglio",
        "agosto",
        "settembre",
        "ottobre",
        "novembre",
        "dicembre",
    ],
    [
        "janeiro",
        "fevereiro",
        "março",
        "abril",
        "maio",
        "junho",
        "julho",
        "agosto",
        "setembro",
        "outubro",
        "novembro",
        "dezembro",
    ],
    [
        "januari",
        "februari",
        "maart",
        "april",
        "mei",
        "juni",
        "juli",
        "augustus",
        "september",
        "oktober",
        "november",
        "december",
    ],
];

const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// No known word has more bytes.
const LONGEST: usize = 12;

/// What a word means in a time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Word {
    Month(i16),
    Unit(Unit),
    /// The hours to add to those from 0 to 11.
    HalfOfDay(i64),
    Zone(Offset),
    /// The `T` between a date and its time.
    TimeFollows,
    /// A weekday, or a word such as `at`.
    Filler,
}

/// What a number beside a word counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Quarter,
    Week,
    Days,
}

impl Word {
    /// In any letter case.
    pub fn of(letters: &str) -> Option<Self> {
        let mut buffer = [0; LONGEST];
        let lowered = buffer.get_mut(..letters.len())?;
        lowered.copy_from_slice(letters.as_bytes());
        lowered.make_ascii_lowercase();
        let word = str::from_utf8(lowered).ok()?;

        Some(match word {
            "t" => Self::TimeFollows,
            "am" => Self::HalfOfDay(0),
            "pm" => Self::HalfOfDay(12),
            "q" | "qtr" => Self::Unit(Unit::Quarter),
            "w" | "kw" => Self::Unit(Unit::Week),
            "day" | "days" => Self::Unit(Unit::Days),
            "mrz" | "mrt" => Self::Month(3),
            "m" | "at" | "of" | "de" | "st" | "nd" | "rd" | "th" | "uhr" => Self::Filler,
            "年" | "月" | "日" | "년" | "월" | "일" => Self::Filler,
            _ => return zone(word).or_else(|| abbreviated(word)),
        })
    }
}

fn abbreviated(word: &str) -> Option<Word> {
    if word.len() < 3 {
        return None;
    }
    let is_it = |name: &&str| name.starts_with(word);
    if WEEKDAYS.iter().any(is_it) {
        return Some(Word::Filler);
    }
    let index = MONTHS
        .iter()
        .find_map(|names| names.iter().position(is_it))?;
    Some(Word::Month(index as i16 + 1))
}

/// Where places share an abbreviation, it is the one of RFC 2822, or the most populous.
fn zone(word: &str) -> Option<Word> {
    let minutes = match word {
        "z" | "ut" | "utc" | "gmt" | "wet" => 0,
        "bst" | "west" | "cet" | "mez" | "wat" => 60,
        "cest" | "mesz" | "eet" | "sast" => 2 * 60,
        "eest" | "msk" | "eat" => 3 * 60,
        "ist" => 5 * 60 + 30,
        "awst" | "hkt" | "sgt" => 8 * 60,
        "jst" | "kst" => 9 * 60,
        "acst" => 9 * 60 + 30,
        "aest" => 10 * 60,
        "acdt" => 10 * 60 + 30,
        "aedt" => 11 * 60,
        "nzst" => 12 * 60,
        "nzdt" => 13 * 60,
        "adt" | "brt" => -3 * 60,
        "ast" | "edt" => -4 * 60,
        "est" | "cdt" => -5 * 60,
        "cst" | "mdt" => -6 * 60,
        "mst" | "pdt" => -7 * 60,
        "pst" | "akdt" => -8 * 60,
        "akst" => -9 * 60,
        "hst" => -10 * 60,
        _ => return None,
    };
    Offset::from_seconds(minutes * 60).ok().map(Word::Zone)
}

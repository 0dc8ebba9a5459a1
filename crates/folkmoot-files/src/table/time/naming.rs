//! What a column's name says of whether it holds times.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::table::name_words::Words;

/// The names that live agents look for. In a table, they and `step` are the time
/// whatever they hold.
pub const TIME_NAMES: [&str; 4] = ["time", "date", "datetime", "timestamp"];

const TIME_WORDS: &str = "time date datetime timestamp timestamps stamp unixtime elapsed when \
    datum zeit zeitstempel zeitpunkt uhrzeit fecha hora tiempo heure horodatage horodate tijd \
    tijdstip tid dato czas ora дата время 日期 时间 時間 日時 日付 時刻 날짜 시간";
/// These also name sensors: `ts` may be a surface's temperature, and `tempo` a speed.
const LOOSE_WORDS: &str = "t ts ds dt temps tempo data clock unix millis micros nanos seconds \
    secs minutes hours days uptime";
/// These name a time where they count on, and a field of the calendar where they come round again.
const CALENDAR_WORDS: &str = "day week month quarter season year period epoch round timestep tick \
    tag woche monat jahr jour semaine mois année dia día semana mes año";
/// These say which clock it is, or how it is written.
const QUALIFIERS: &str = "utc gmt local unix epoch posix iso and in since relative rel sample \
    measurement observation event record log day cet cest est edt cst cdt mst mdt pst pdt yyyy yy \
    mm dd hh ss";
/// These say when a row was made or handled, which need not be the time that it is about.
const ASIDE_WORDS: &str = "cutoff issued issue reference origin forecast init run created \
    updated modified ingested received published birth reported";
/// Whole names, whose words alone would not show them to be the time.
const WHOLE_NAMES: [&str; 4] = [
    "last_changed",
    "target_end_date",
    "target_date",
    "valid_time",
];

/// These follow what they are the time of, as in `seen_at`.
const SUFFIX_WORDS: &str = "at ts";

/// A table may have 200,000 names, which seldom have any of these.
static TELLING_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lists = [
        TIME_WORDS,
        LOOSE_WORDS,
        CALENDAR_WORDS,
        ASIDE_WORDS,
        SUFFIX_WORDS,
    ];
    lists.iter().flat_map(|list| list.split(' ')).collect()
});

const HOUR_WORDS: &str = "hour hr h he stunde heure hora uur";

/// Each unit's words, and its seconds.
const UNITS: [(&str, f64); 7] = [
    ("ns nanos nanoseconds", 1e-9),
    ("us µs μs usec micros microseconds", 1e-6),
    ("ms msec millis milliseconds", 1e-3),
    ("s sec secs second seconds", 1.0),
    ("min mins minutes", 60.0),
    ("h hr hrs hours", 3600.0),
    ("d days", 86_400.0),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// It says `time` and no more, as `Date/Time` and `time_ms` do.
    Plain,
    /// It may be short for a time, as `t` and `ds` may.
    Loose,
    /// `Day`, `week` or the like.
    Calendar,
    /// It is the time of something, as `start_time` and `response time` are.
    Partly,
    /// It is when the row was made, as `cutoff` and `created_at` are.
    Aside,
    Other,
}

impl Naming {
    pub fn of(name: &str) -> Self {
        let is = |whole: &&str| name.eq_ignore_ascii_case(whole);
        if WHOLE_NAMES.iter().any(is) {
            return Self::Plain;
        }
        // Home Assistant has `last_updated` beside `last_reported`.
        if is(&"last_updated") {
            return Self::Partly;
        }

        let words = Words::of(name);
        if !words.iter().any(|word| TELLING_WORDS.contains(word)) {
            return Self::Other;
        }
        let has = |list: &str| words.iter().any(|word| is_in(list, word));
        let only_qualifies = |list: &str| {
            let fits = |word| is_in(list, word) || is_in(QUALIFIERS, word) || is_unit(word);
            has(list) && words.iter().all(|word| word == "of" || fits(word))
        };

        if only_qualifies(TIME_WORDS) {
            Self::Plain
        } else if only_qualifies(LOOSE_WORDS) {
            Self::Loose
        } else if words.are_among(&CALENDAR_WORDS.split(' ').collect::<Vec<_>>())
            || (has("epoch") && only_qualifies("epoch"))
        {
            Self::Calendar
        } else if has(ASIDE_WORDS) {
            Self::Aside
        } else if has(TIME_WORDS) || has(SUFFIX_WORDS) {
            Self::Partly
        } else {
            Self::Other
        }
    }

    /// Whether plain numbers under such a name may be the time.
    pub fn may_count(self) -> bool {
        matches!(self, Self::Plain | Self::Loose | Self::Calendar)
    }
}

/// Whether a column of this name is the time whatever it holds, if it is the only such one.
pub fn is_standard(name: &str) -> bool {
    let is = |known: &&str| name.eq_ignore_ascii_case(known);
    TIME_NAMES.iter().any(is) || is(&"step")
}

/// Whether a name is that of the hour of a day.
pub fn names_hours(name: &str) -> bool {
    Words::of(name).iter().any(|word| is_in(HOUR_WORDS, word))
}

/// Whether two names are those of one period's ends, as `week_start` and `week_end` are.
pub fn are_start_and_end(start: &str, end: &str) -> bool {
    let rest = |name: &str, list: &str| {
        let words = Words::of(name);
        let others = words.iter().filter(|word| !is_in(list, word));
        let others: Vec<String> = others.map(String::from).collect();
        (others.len() < words.iter().count()).then_some(others)
    };
    let of_start = rest(start, "start starting begin beginning from");
    of_start.is_some() && of_start == rest(end, "end ending to until")
}

/// The seconds that a number in a column of this name counts, as 0.001 for `time_ms`.
pub fn unit_of(name: &str) -> Option<f64> {
    Words::of(name).iter().find_map(seconds_in)
}

fn seconds_in(word: &str) -> Option<f64> {
    let (_, seconds) = UNITS.iter().find(|(words, _)| is_in(words, word))?;
    Some(*seconds)
}

fn is_unit(word: &str) -> bool {
    seconds_in(word).is_some()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

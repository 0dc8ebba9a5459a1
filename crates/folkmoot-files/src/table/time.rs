//! Times, as far as they can be compared.

/// A time that is a number, or ISO 8601 as seconds since 1970.
pub fn moment(time: &str) -> Option<f64> {
    let number = || {
        fast_float2::parse(time)
            .ok()
            .or_else(|| fast_float2::parse(time.replace(',', ".")).ok())
    };
    date(time)
        .or_else(number)
        .filter(|moment| moment.is_finite())
}

/// Seconds since 1970 for an ISO 8601 month, date or time, taken as UTC if it has no offset.
pub fn date(text: &str) -> Option<f64> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    } else if text.len() == 7 {
        return date(&format!("{text}-01"));
    }
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset().unwrap_or(jiff::tz::Offset::UTC);
    let moment = offset
        .to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default()))
        .ok()?;
    Some(moment.as_duration().as_secs_f64())
}

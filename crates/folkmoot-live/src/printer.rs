//! Results as JSON lines.

use std::io::{self, Write};

use folkmoot_files::{Error, Result};
use serde_json::{Map, Value, json};

use crate::config::Config;
use crate::protocol::{Attendance, Line, micros};

/// Writes one line in one piece.
pub(crate) fn print(value: &Value) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout
        .write_all(format!("{value}\n").as_bytes())
        .and_then(|()| stdout.flush());
    written.map_err(|error| Error::system(format!("cannot write to standard output: {error}")))
}

/// A result with its names. `repeated` marks one that may have been printed before a crash.
pub(crate) fn render(config: &Config, line: &Line, repeated: bool) -> Value {
    let options = config.options();
    let by_name = |values: Vec<f64>| {
        options
            .iter()
            .cloned()
            .zip(values.into_iter().map(Value::from))
            .collect::<Map<_, _>>()
    };
    let (round, fields, attendance) = match line {
        Line::Decided {
            round,
            agent,
            reading,
            attendance,
        } => {
            let (decision, beliefs) = (
                options.get(agent.decision()),
                by_name(agent.log_beliefs().collect()),
            );
            (
                round,
                json!({ "decision": decision, "log_beliefs": beliefs, "reading": reading }),
                Some(attendance),
            )
        }
        Line::Mixed {
            round,
            forecast,
            experts,
            mixer,
        } => (
            round,
            json!({ "forecast": forecast, "experts": experts, "mixer": mixer }),
            None,
        ),
        Line::Learnt {
            round,
            outcome,
            wild,
            weights,
            attendance,
        } => (
            round,
            json!({ "outcome": outcome, "wild": wild, "weights": by_name(weights.clone()) }),
            Some(attendance),
        ),
    };
    let mut object = Map::from_iter([("round".to_owned(), json!(round))]);
    let start = micros(config.period).and_then(|period| {
        jiff::Timestamp::from_microsecond(period.checked_mul(*round as i64)?).ok()
    });
    object.extend(start.map(|start| ("time".to_owned(), json!(start.to_string()))));
    if let Value::Object(fields) = fields {
        object.extend(fields);
    }
    if let Some(Attendance { heard, silent }) = attendance {
        let names = |peers: &[usize]| {
            peers
                .iter()
                .filter_map(|&peer| Some(&*config.peers.get(peer)?.name))
                .collect()
        };
        object.extend([
            ("heard".to_owned(), names(heard)),
            ("silent".to_owned(), names(silent)),
        ]);
    }
    object.extend(repeated.then(|| ("repeated".to_owned(), json!(true))));
    Value::Object(object)
}

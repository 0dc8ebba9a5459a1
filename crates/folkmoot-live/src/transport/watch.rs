//! Tells the operator who is connected, and why not. Zenoh refuses a peer without a word.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::{Transport, cause};
use crate::config::Config;
use crate::journal::note;

const INTERVAL: Duration = Duration::from_millis(250);
/// A fault is noted once it has been seen this many times in succession.
const SIGHTINGS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Up,
    Refused,
    Down,
}

struct Watched {
    name: String,
    certificate: String,
    dial: Option<String>,
    seen: (Link, u32),
    noted: Option<Link>,
}

pub(crate) struct Watch {
    peers: Vec<Watched>,
    strangers: HashSet<String>,
    looked: Instant,
}

impl Watch {
    /// From now on, failed handshakes are noted too.
    pub fn start(config: &Config) -> Self {
        let targets = [
            ("zenoh_link_tls", Level::WARN),
            ("zenoh::net::runtime::orchestrator", Level::DEBUG),
        ];
        let layers = tracing_subscriber::registry()
            .with(Handshakes::default())
            .with(Targets::new().with_targets(targets));
        let _ = tracing::subscriber::set_global_default(layers);
        let peers = config.peers.iter().map(|peer| Watched {
            name: peer.name.clone(),
            certificate: config.common_name(peer.number),
            dial: peer.dial.as_ref().map(ToString::to_string),
            seen: (Link::Down, 0),
            noted: None,
        });
        Self {
            peers: peers.collect(),
            strangers: HashSet::new(),
            looked: Instant::now(),
        }
    }

    /// If it is time to look, tends the sockets and notes what has changed.
    pub fn look(&mut self, transport: &Transport) {
        if self.looked.elapsed() < INTERVAL {
            return;
        }
        self.looked = Instant::now();
        super::mending::stop_lingering();
        let mut connected: HashSet<String> = transport.connected().into_iter().collect();
        for (
            index,
            Watched {
                name,
                certificate,
                dial,
                seen,
                noted,
            },
        ) in self.peers.iter_mut().enumerate()
        {
            let link = match connected.remove(certificate) {
                true if transport.is_heard_by(index) => Link::Up,
                true => Link::Refused,
                false => Link::Down,
            };
            *seen = (
                link,
                if seen.0 == link {
                    seen.1.saturating_add(1)
                } else {
                    1
                },
            );
            if (link == Link::Up || seen.1 >= SIGHTINGS) && noted.replace(link) != Some(link) {
                note(&match (link, dial) {
                    (Link::Up, _) => format!("`{name}` is connected"),
                    (Link::Refused, _) => {
                        format!(
                            "`{name}` refuses this agent: its agent.toml does not have it as a neighbour"
                        )
                    }
                    (Link::Down, Some(address)) => {
                        format!("`{name}` is not connected; dialling {address}")
                    }
                    (Link::Down, None) => {
                        format!("`{name}` is not connected; waiting for it to dial")
                    }
                });
            }
        }
        for stranger in connected.difference(&self.strangers) {
            note(&format!(
                "ignoring a connection with {stranger}, which is not a neighbour"
            ));
        }
        self.strangers = connected;
    }
}

/// Picks failures of TLS and of names out of Zenoh's log, and notes each kind once a minute.
#[derive(Default)]
struct Handshakes(Mutex<(HashSet<String>, Option<Instant>)>);

impl<S: Subscriber> Layer<S> for Handshakes {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut logged = String::new();
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| logged += &format!("{value:?}"));
        let Some(text) = explain(&logged) else { return };
        let Ok(mut guard) = self.0.lock() else { return };
        let (noted, since) = &mut *guard;
        if since.is_none_or(|since| since.elapsed() > Duration::from_secs(60)) {
            (*noted, *since) = (HashSet::new(), Some(Instant::now()));
        }
        if noted.len() < 100 && noted.insert(text.clone()) {
            note(&text);
        }
    }
}

fn explain(logged: &str) -> Option<String> {
    let start = [
        "invalid peer certificate",
        "received fatal alert",
        "peer sent no certificates",
        "failed to lookup address",
    ]
    .iter()
    .find_map(|sign| logged.find(sign))?;
    let detail = cause(&logged[start..]).split(". ").next()?;
    let meaning = match detail.to_lowercase() {
        text if text.contains("expired") => "a certificate has expired, or a clock is wrong",
        text if text.contains("valid for name") => {
            "the certificate there is for another host than the one dialled"
        }
        text if text.contains("lookup") => "its name does not resolve",
        text if text.contains("unknown") => {
            "the two sides' certificates are not of the same deployment"
        }
        _ => "a certificate was refused; the other side's log says why",
    };
    let dialled = logged
        .split_once("peer tls/")
        .and_then(|(_, rest)| rest.split(['!', '#']).next());
    Some(format!(
        "no TLS link with {}: {meaning} ({detail})",
        dialled.unwrap_or("a caller")
    ))
}

//! Messages over Zenoh: one key for each direction of each link, under mutual TLS.

mod mending;
mod settings;
mod watch;

use crossbeam_channel::Receiver;
use folkmoot_files::{Error, Result};
use zenoh::pubsub::Publisher;
use zenoh::qos::CongestionControl;
use zenoh::{Session, Wait};

pub use self::settings::{key, settings};
pub(crate) use self::watch::Watch;
use crate::certificates::Credentials;
use crate::config::Config;

/// The messages that may wait, for each peer. Any more are dropped, and asked for again.
const QUEUE: usize = 64;

/// An agent's links to its peers.
pub struct Transport {
    publishers: Vec<Publisher<'static>>,
    session: Session,
    /// What has come, with its peer's index in the configuration.
    pub messages: Receiver<(usize, Vec<u8>)>,
    /// Keeps the channel open when there are no peers.
    _sender: crossbeam_channel::Sender<(usize, Vec<u8>)>,
}

/// A Zenoh error without the place in its source.
fn cause(error: &str) -> &str {
    error.split(" at /").next().unwrap_or(error)
}

impl Transport {
    /// Listens, and dials in the background for as long as it lives. The first call sets `ZENOH_RUNTIME` in the
    /// environment, so make it before any other use of Zenoh, and before starting threads.
    pub fn open(config: &Config, credentials: &Credentials) -> Result<Self> {
        mending::confine_to_one_thread();
        let open = || -> zenoh::Result<Self> {
            let session = zenoh::open(zenoh::Config::from_json5(
                &settings(config, credentials).to_string(),
            )?)
            .wait()?;
            let ((sender, messages), mut publishers) = (
                crossbeam_channel::bounded(QUEUE * config.peers.len().max(1)),
                Vec::new(),
            );
            for (index, peer) in config.peers.iter().enumerate() {
                let sender = sender.clone();
                session
                    .declare_subscriber(key(peer.number, config.number))
                    .callback(move |sample| {
                        drop(sender.try_send((index, sample.payload().to_bytes().into_owned())))
                    })
                    .background()
                    .wait()?;
                // Blocking would let a frozen peer stall the agent. The protocol makes good what is dropped.
                let publisher = session.declare_publisher(key(config.number, peer.number));
                publishers.push(
                    publisher
                        .congestion_control(CongestionControl::Drop)
                        .express(true)
                        .wait()?,
                );
            }
            Ok(Self {
                publishers,
                session,
                messages,
                _sender: sender,
            })
        };
        open().map_err(|error| {
            Error::system(format!(
                "cannot listen on {} ({}); `listen` in agent.toml must be a free port of this host",
                config.listen,
                cause(&error.to_string())
            ))
        })
    }

    /// The port that it listens on.
    pub fn port(&self) -> Option<u16> {
        self.session
            .info()
            .locators()
            .wait()
            .first()?
            .address()
            .as_str()
            .rsplit_once(':')?
            .1
            .parse()
            .ok()
    }

    /// Sends to a peer if it can, and never waits for it.
    pub fn send(&self, peer: usize, bytes: Vec<u8>) {
        let _ = self.publishers[peer].put(bytes).wait();
    }

    /// Whether a peer is connected and takes this agent's messages.
    pub fn is_heard_by(&self, peer: usize) -> bool {
        self.publishers[peer]
            .matching_status()
            .wait()
            .is_ok_and(|status| status.matching())
    }

    /// The names on the certificates of everyone who is connected.
    fn connected(&self) -> Vec<String> {
        self.session
            .info()
            .links()
            .wait()
            .filter_map(|link| link.auth_identifier().map(Into::into))
            .collect()
    }
}

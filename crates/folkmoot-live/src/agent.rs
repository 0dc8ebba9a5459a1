//! `agent`: one node, between standard input and output, its store and its peers.

use std::collections::VecDeque;
use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use crossbeam_channel::{Receiver, select};
use folkmoot_files::table::Decimal;
use folkmoot_files::{Error, Result};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::certificates::Credentials;
use crate::config::{Config, Job};
use crate::journal::{Drops, note};
use crate::printer::{print, render};
use crate::protocol::{Micros, Node, Now, Output, Reason};
use crate::rows::{Input, Rows};
use crate::store::Store;
use crate::transport::{Transport, Watch};

/// The longest sleep, and so the longest that a signal waits.
const NAP: Micros = 100_000;
/// A certificate is pointed out when it has under this many days left.
const EXPIRY_WARNING_DAYS: i64 = 30;

/// The options of `agent`.
#[derive(Debug, Clone, Default, Args)]
pub struct Options {
    /// An agent's or the mixer's folder, from `deploy`
    pub folder: PathBuf,
    /// The column or field that has each row's round or time (by default round or step; with a period, time,
    /// date, datetime or timestamp)
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,
    /// The decimal mark, which settles what `1,234` means
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// The encoding of input that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Run for `--live`: keep no store, print the port and then bare results, and stop when the input closes
    #[arg(long, hide = true)]
    pub supervised: bool,
}

/// Runs until the input ends and its rounds are done, or until SIGTERM or SIGINT.
pub fn run(options: &Options) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        // The first signal asks, and a second one insists.
        signal_hook::flag::register_conditional_shutdown(signal, 1, stop.clone())
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
            .map_err(|error| Error::system(format!("cannot catch signals: {error}")))?;
    }
    let mut agent = Agent::start(options)?;
    let result = agent.serve(&stop);
    agent.drops.note_totals();
    let unused = agent.drops.count(Reason::BadRow);
    if result? && unused > 0 {
        Err(Error::input(format!(
            "{unused} of the rows could not be used"
        )))
    } else {
        Ok(())
    }
}

struct Agent {
    config: Config,
    node: Node,
    /// A supervised agent has neither: it is never restarted, and has no operator.
    store: Option<Store>,
    watch: Option<Watch>,
    transport: Transport,
    inputs: Receiver<Result<Input>>,
    /// Inputs are taken in batches, so that their reader is not woken for each.
    taken: VecDeque<Result<Input>>,
    drops: Drops,
    began: Instant,
}

fn now(began: Instant) -> Now {
    Now {
        steady: began.elapsed().as_micros() as Micros,
        wall: jiff::Timestamp::now().as_microsecond(),
    }
}

impl Agent {
    fn start(options: &Options) -> Result<Self> {
        let (folder, config) = (&options.folder, Config::read(&options.folder)?);
        let (credentials, days_left) = Credentials::read(folder, &config)?;
        let rows = Rows::new(std::io::stdin(), &config, options)?;
        let (store, record) = (!options.supervised)
            .then(|| Store::open(folder, &config))
            .transpose()?
            .unzip();
        let (saved, unprinted) = record
            .flatten()
            .map(|record| (record.saved, record.lines))
            .unzip();
        let began = Instant::now();
        let node =
            Node::new(&config, saved, now(began)).map_err(|error| Error::in_file(folder, error))?;
        let watch = (!options.supervised).then(|| Watch::start(&config));
        let transport = Transport::open(&config, &credentials)?;
        if options.supervised {
            print(&json!(transport.port()))?;
        } else {
            let named = (config.listen.host.as_str(), 0)
                .to_socket_addrs()
                .ok()
                .and_then(|mut found| found.next());
            let resolved = named
                .map(|found| found.ip().to_string())
                .filter(|address| *address != config.listen.host);
            let resolved = resolved
                .map(|address| format!(", which here is {address}"))
                .unwrap_or_default();
            note(&format!(
                "`{}` listens on {}{resolved}",
                config.name, config.listen
            ));
        }
        if days_left < EXPIRY_WARNING_DAYS {
            note(&format!(
                "the certificate expires in {days_left} days; run `folkmoot deploy renew`"
            ));
        }
        unprinted
            .iter()
            .flatten()
            .try_for_each(|line| print(&render(&config, line, true)))?;
        let reads = options.supervised || !matches!(config.job, Job::Mix { .. });
        let inputs = if reads {
            read_in_background(rows, options.supervised)
        } else {
            crossbeam_channel::never()
        };
        Ok(Self {
            config,
            node,
            store,
            watch,
            transport,
            inputs,
            taken: VecDeque::new(),
            drops: Drops::default(),
            began,
        })
    }

    /// Returns whether it came to the end of its input.
    fn serve(&mut self, stop: &AtomicBool) -> Result<bool> {
        let ended = loop {
            let output = self.node.poll(now(self.began));
            self.act(&output)?;
            if output.done || stop.load(Ordering::Relaxed) {
                break output.done;
            }
            self.watch
                .iter_mut()
                .for_each(|watch| watch.look(&self.transport));
            self.take_events(output.wake)?;
        };
        // Every line is out, so none need be repeated at the next start.
        self.store
            .as_mut()
            .map_or(Ok(()), |store| store.save(self.node.save(), &[]))
            .map(|()| ended)
    }

    fn act(
        &mut self,
        Output {
            changed,
            send,
            lines,
            dropped,
            ..
        }: &Output,
    ) -> Result<()> {
        if let Some(store) = self.store.as_mut().filter(|_| *changed) {
            store.save(self.node.save(), lines)?;
        }
        send.iter().for_each(|(peer, body)| {
            self.transport
                .send(*peer, body.encode(&self.config.deployment))
        });
        for line in lines {
            print(&if self.store.is_some() {
                render(&self.config, line, false)
            } else {
                json!(line)
            })?;
        }
        dropped
            .iter()
            .try_for_each(|(reason, detail)| self.drop(*reason, detail))
    }

    /// A supervisor would wait for ever for the result of something that was dropped.
    fn drop(&mut self, reason: Reason, detail: &str) -> Result<()> {
        match (&self.store, reason) {
            (Some(_), _) => self.drops.add(reason, detail),
            (None, Reason::NoOutcome) => {}
            (None, _) => return Err(Error::system(format!("dropped {reason}: {detail}"))),
        }
        Ok(())
    }

    /// Sleeps until something comes or it is time to wake, and hands the node what has come.
    fn take_events(&mut self, wake: Option<Micros>) -> Result<()> {
        let (messages, never) = (&self.transport.messages, crossbeam_channel::never());
        let inputs = if self.node.wants_row() {
            &self.inputs
        } else {
            &never
        };
        let sleep = wake.map_or(NAP, |wake| (wake - now(self.began).steady).clamp(0, NAP));
        let mut first = None;
        if !self.node.wants_row() || self.taken.is_empty() {
            select! {
                recv(messages) -> message => first = message.ok(),
                recv(inputs) -> input => {
                    self.taken.extend(input.into_iter().chain(inputs.try_iter().take(inputs.len())));
                }
                default(Duration::from_micros(sleep as u64)) => {}
            }
        }
        let now = now(self.began);
        for (peer, bytes) in first
            .into_iter()
            .chain(messages.try_iter().take(messages.len()))
        {
            self.node.handle_message(peer, &bytes, now);
        }
        loop {
            match self
                .node
                .wants_row()
                .then(|| self.taken.pop_front())
                .flatten()
                .transpose()?
            {
                Some(Input::Row(row)) => self.node.handle_row(row, now),
                Some(Input::Bad(message)) => self.drop(Reason::BadRow, &message)?,
                Some(Input::End) => self.node.handle_end(),
                None => break,
            }
        }
        Ok(())
    }
}

/// The channel is short, so that rows which the node has no room for stay in the pipe.
fn read_in_background(mut rows: Rows, supervised: bool) -> Receiver<Result<Input>> {
    let (sender, receiver) = crossbeam_channel::bounded(16);
    std::thread::spawn(move || {
        loop {
            let input = rows.next();
            let last = matches!(input, Ok(Input::End) | Err(_));
            if supervised && matches!(input, Ok(Input::End)) {
                // The supervisor has finished or died, and nothing here needs keeping.
                std::process::exit(0);
            } else if sender.send(input).is_err() || last {
                return;
            }
        }
    });
    receiver
}

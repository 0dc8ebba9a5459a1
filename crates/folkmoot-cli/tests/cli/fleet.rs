//! Deployed agents as real processes. Each test has a loopback address of its own, so ports never clash.

use std::fs::File;
use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Sandbox;

pub const NAMES: [&str; 4] = ["a", "b", "c", "d"];
pub const FIRST_PORT: usize = 7401;

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn signal(id: u32, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {id}")])
            .status()
            .unwrap()
            .success()
    );
}

/// Writes `hosts.csv` for some agents, and returns their host.
pub fn hosts(sandbox: &Sandbox, names: &[&str]) -> String {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let [_, _, high, low] = std::process::id().to_be_bytes();
    let host = format!(
        "127.{}.{low}.{}",
        high | 1,
        NEXT.fetch_add(1, Ordering::Relaxed)
    );
    TcpListener::bind(format!("{host}:{FIRST_PORT}")).expect("the address is taken");
    let rows = names
        .iter()
        .zip(FIRST_PORT..)
        .map(|(name, port)| format!("{name},{host}:{port}\n"));
    sandbox.write(
        "hosts.csv",
        format!("agent,address\n{}", rows.collect::<String>()),
    );
    host
}

/// A deployment of one agent that is given log-likelihoods, with δ = 1.
pub fn alone(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    hosts(&sandbox, &["a"]);
    sandbox.printed(&format!(
        "deploy detect --hypotheses dry,wet --delta 1 --addresses hosts.csv --out d {flags}"
    ));
    sandbox
}

/// An agent that is killed when this is dropped. What it writes is added to files named after its folder.
pub struct Running<'a> {
    sandbox: &'a Sandbox,
    folder: String,
    pub child: Child,
}

impl<'a> Running<'a> {
    pub fn start(sandbox: &'a Sandbox, folder: &str) -> Self {
        let log = |kind: &str| {
            File::options()
                .create(true)
                .append(true)
                .open(sandbox.path(&format!("{folder}.{kind}")))
                .unwrap()
        };
        let child = sandbox
            .command(&format!("agent {folder}"))
            .stdin(Stdio::piped())
            .stdout(log("out"))
            .stderr(log("err"))
            .spawn();
        Self {
            sandbox,
            folder: folder.into(),
            child: child.unwrap(),
        }
    }

    pub fn feed(&mut self, text: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// The whole lines so far.
    pub fn lines(&self) -> Vec<Value> {
        let text = self.sandbox.read(&format!("{}.out", self.folder));
        text.split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn line(&self, round: u64) -> Value {
        let find = || self.lines().into_iter().find(|line| line["round"] == round);
        wait_until(&format!("{} ran round {round}", self.folder), || {
            find().is_some()
        });
        find().unwrap()
    }

    pub fn said(&self) -> String {
        self.sandbox.read(&format!("{}.err", self.folder))
    }

    #[track_caller]
    pub fn wait_to_say(&self, text: &str) {
        wait_until(&format!("{} said: {text}", self.folder), || {
            self.said().contains(text)
        });
    }

    /// Kills it, and waits until it has gone.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Closes its input, and waits for it to end.
    #[track_caller]
    pub fn finish(&mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        wait_until(&format!("{} ended", self.folder), || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{} said:\n{}", self.folder, self.said());
        }
    }
}

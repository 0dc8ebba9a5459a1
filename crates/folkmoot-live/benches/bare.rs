//! One process of a deployment that sends a round's messages over Zenoh and does nothing else.
//!
//! usage: bare FOLDER ROUNDS. It prints a line per round, as an agent does. `benches/live.py` drives it.

use std::path::Path;
use std::time::Duration;

use folkmoot_live::certificates::Credentials;
use folkmoot_live::config::{Config, Job};
use folkmoot_live::transport::Transport;

/// The bytes in a message beside its numbers.
const HEADER: usize = 24;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    // `cargo bench` runs it with no folder.
    let [_, folder, rounds] = &arguments[..] else {
        return Ok(());
    };
    let config = Config::read(Path::new(folder))?;
    let transport = Transport::open(&config, &Credentials::read(Path::new(folder), &config)?.0)?;
    let peers = 0..config.peers.len();
    while !peers.clone().all(|peer| transport.is_heard_by(peer)) {
        std::thread::sleep(Duration::from_millis(10));
    }
    let (neighbours, others): (Vec<usize>, Vec<usize>) =
        peers.partition(|&peer| config.peers[peer].listens);
    let mut waiting = vec![0_u32; config.peers.len()];
    let send = |to: &[usize], numbers: usize| {
        to.iter()
            .for_each(|&peer| transport.send(peer, vec![0; HEADER + 8 * numbers]))
    };
    let mut receive = |from: &[usize]| {
        while from.iter().any(|&peer| waiting[peer] == 0) {
            waiting[transport.messages.recv_timeout(Duration::from_secs(20))?.0] += 1;
        }
        from.iter().for_each(|&peer| waiting[peer] -= 1);
        Ok::<(), Box<dyn std::error::Error>>(())
    };
    for round in 0..rounds.parse::<u64>()? {
        match &config.job {
            Job::Detect { hypotheses, .. } => send(&neighbours, hypotheses.len()),
            Job::Forecast { experts, .. } => {
                send(&others, 1 + experts.len());
                receive(&others)?;
                send(&neighbours, 1 + 2 * experts.len());
            }
            Job::Mix { .. } => receive(&others).map(|()| send(&others, 1))?,
        }
        receive(&neighbours)?;
        println!("heard {round}");
    }
    std::thread::sleep(Duration::from_millis(200));
    Ok(())
}

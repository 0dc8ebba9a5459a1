use folkmoot::forecast::Settings;
use folkmoot::network::{Topology, Weighting};
use folkmoot_files::addresses::Address;
use folkmoot_jobs::hosts::{Plan, Task};
use folkmoot_live::config::Config;
use folkmoot_live::protocol::{Micros, Now};

pub const DEPLOYMENT: &str = "00c0ffee";
pub const MILLISECOND: Micros = 1000;
/// The wall clock at steady time 0, which starts a period.
pub const EPOCH: Micros = 1_800_000_000_000_000;

pub fn at(steady: Micros) -> Now {
    Now {
        steady,
        wall: EPOCH + steady,
    }
}

pub fn plan(topology: &str, agents: usize, directed: bool, task: Task) -> Plan {
    let graph = topology
        .parse::<Topology>()
        .unwrap()
        .build(agents, directed, 1)
        .unwrap();
    let policy = Weighting::default_for(&graph).policy(&graph, 1).unwrap();
    Plan {
        agents: (0..agents).map(|agent| format!("a{agent}")).collect(),
        policy,
        task,
    }
}

pub fn detecting(hypotheses: usize, delta: Option<f64>) -> Task {
    Task::Detect {
        hypotheses: (0..hypotheses).map(|index| format!("h{index}")).collect(),
        delta,
        model: None,
    }
}

pub fn forecasting(settings: Settings) -> Task {
    Task::Forecast {
        settings: settings.method().unwrap().settings(),
        outcome: "outcome".into(),
    }
}

/// Each agent's, and then any mixer's. Every port is 0.
pub fn configs(plan: &Plan, deadline: &str, period: &str) -> Vec<Config> {
    let count = plan.agents.len() + usize::from(matches!(plan.task, Task::Forecast { .. }));
    let places = vec![
        Address {
            host: "127.0.0.1".into(),
            port: 0
        };
        count
    ];
    let timing = (deadline.parse().unwrap(), period.parse().unwrap());
    (0..count)
        .map(|number| Config::of(plan, DEPLOYMENT, number, &places, timing))
        .collect()
}

/// Whether a value's debug text has only finite numbers.
pub fn is_finite(text: &str) -> bool {
    !text
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| word == "NaN" || word == "inf")
}

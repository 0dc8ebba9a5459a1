use std::path::Path;

use folkmoot::theory::Law;
use folkmoot_files::perron;
use folkmoot_files::study::{PolicyEntry, Study};

pub const STUDY: &str = r#"hypotheses = ["calm", "leak"]
delta = [0.05, 1]

[[truth]]
from = 50
hypothesis = "leak"

[[agents]]
count = 2
family = "laplace"
location = [0, 0.1]
scale = 1.0
data = { scale = 1.4 }

[[agents]]
name = "bell"
count = 2
family = "categorical"
probabilities = [[0.9, 0.1], [1, 0]]

[[agents]]
family = "poisson"
rate = [1, 2]
"#;

fn parse(text: &str) -> Result<Study, String> {
    Study::parse(Path::new("s.toml"), text).map_err(|error| error.to_string())
}

#[test]
fn a_study_is_read_with_its_defaults_and_written_back() {
    let study = parse(STUDY).unwrap();
    assert_eq!(study.agents, ["1", "2", "bell-1", "bell-2", "5"]);
    assert_eq!(
        (
            study.seed,
            study.epsilon,
            study.trials,
            study.policies.len()
        ),
        (1, 0.1, 100_000, 1)
    );
    assert_eq!(study.timeline.changes(), [(1, 0), (50, 1)]);
    let first = &study.population.kinds()[0];
    assert_eq!(
        [&first.model()[1], &first.data()[1]],
        [1.0, 1.4]
            .map(|scale| Law::Laplace {
                location: 0.1,
                scale
            })
            .each_ref()
    );

    let again = parse(&study.to_toml_with(0.25, PolicyEntry::default(), 1).unwrap()).unwrap();
    assert_eq!(
        (&again.population, &again.agents, &again.deltas[..]),
        (&study.population, &study.agents, &[0.25][..])
    );
    assert_eq!(again.timeline.changes(), [(1, 1)]);
}

#[test]
fn mistakes_are_named() {
    for (old, new, message) in [
        ("delta", "detla", "did you mean `delta`?"),
        ("{ scale", "{ scael", "line 13: unknown key `scael`"),
        ("laplace", "laplase", "did you mean `laplace`?"),
        ("[0.05, 1]", "\"small\"", "line 2: expected a number"),
        ("[0.05, 1]", "1.5", "`delta` must be above 0"),
        (
            "[0, 0.1]",
            "[0, 0.1, 0.2]",
            "number 1: `location` has 3 entries",
        ),
        ("scale = 1.0", "", "the key `scale` is missing"),
        ("1.4", "-1.4", "in `data`, `scale` must be"),
        (
            "rate = [1, 2]",
            "rate = 1\nscale = 1",
            "number 3: `scale` does not belong",
        ),
        ("[1, 0]", "[1, 1]", "sum to 2"),
        ("count = 2", "count = 99999999999", "1 to 10000000 agents"),
        (
            "name = \"bell\"\ncount = 2",
            "name = \"1\"",
            "the agent `1` appears twice",
        ),
        (
            "hypothesis = \"leak\"",
            "hypothesis = \"burst\"",
            "`burst` is not one of",
        ),
        ("from = 50", "from = 0", "steps count from 1"),
    ] {
        let error = parse(&STUDY.replace(old, new)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn perron_vectors_come_as_lists_or_tables() {
    let read = |text: &str, agents: [&str; 3]| {
        perron::parse(Path::new("p"), text.into(), &agents.map(String::from))
    };
    for text in [
        "0.5\n0.25\n2\n",
        "# shares\n0.5 0.25 2",
        "[0.5, 0.25, 2]",
        "perron\n0.5\n0.25\n2\n",
        "agent,perron\n3,2\n1,0.5\n2,0.25\n",
        "3 2\n1 0.5\n2 0.25\n",
        "3,2\n1,0.5\n2,0.25\n",
        "Perron;Agent\n2;3\n0,5;1\n0,25;2\n",
        ",perron\n0,0.5\n1,0.25\n2,2\n",
    ] {
        assert_eq!(
            read(text, ["1", "2", "3"]),
            Ok(vec![0.5, 0.25, 2.0]),
            "{text:?}"
        );
    }
    assert_eq!(
        read("c 2\na 0.5\nb 0.25\n", ["a", "b", "c"]),
        Ok(vec![0.5, 0.25, 2.0])
    );
    assert!(
        read("agent,perron\na,1\nb,1\nb,1\n", ["a", "b", "c"])
            .unwrap_err()
            .to_string()
            .contains("`c`")
    );
    assert!(
        read("0.5\n0.5\n", ["a", "b", "c"])
            .unwrap_err()
            .to_string()
            .contains("each of the 3 agents")
    );
}

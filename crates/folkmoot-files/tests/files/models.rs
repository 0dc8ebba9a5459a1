use std::path::Path;

use folkmoot::detect::Gaussian;
use folkmoot_files::model::ModelFile;

/// A model in the first format, which every later version must open.
const FIRST_FORMAT: &str = include_str!("../fixtures/model-1.toml");

fn parse(text: &str) -> Result<ModelFile, String> {
    ModelFile::parse(Path::new("m.toml"), text).map_err(|error| error.to_string())
}

#[test]
fn the_first_format_opens_and_reads_back_exactly() {
    let file = parse(FIRST_FORMAT).unwrap();
    assert_eq!(
        (file.label.as_deref(), file.group_by_prefix.as_deref()),
        (Some("state"), Some("_"))
    );
    assert_eq!(file.model.hypotheses(), ["calm", "leak"]);
    let agent = &file.model.agents()[0];
    assert_eq!(
        (
            agent.name.as_str(),
            agent.factor,
            agent.columns[1].laws.len()
        ),
        ("pump", 0.25, 0)
    );
    assert_eq!(
        agent.columns[0].laws,
        [Gaussian::new(1.5, 0.1), Gaussian::new(3.0, 0.1 + 0.2)]
    );
    assert_eq!(parse(&file.to_toml().unwrap()), Ok(file));
}

#[test]
fn bad_edits_are_named() {
    for (old, new, message) in [
        ("factor", "facter", "line 8: unknown key `facter`"),
        ("factor", "facter", "did you mean `factor`?"),
        ("format = 1", "format = 2\nnovelty = 1", "upgrade"),
        ("0.25", "-1.0", "agent `pump`"),
        ("[0.1,", "[0,", "column `pump_flow`"),
        ("[1.5, 3]", "[1.5, nan]", "column `pump_flow`"),
        ("[1.5, 3]", "[1.5]", "differ in length"),
        (
            "\"leak\"",
            "\"leak\", \"burst\"",
            "each of the 3 hypotheses",
        ),
        ("pump_spare", "pump_flow", "appears twice"),
    ] {
        let error = parse(&FIRST_FORMAT.replace(old, new)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

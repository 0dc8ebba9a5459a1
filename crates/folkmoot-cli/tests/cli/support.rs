use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// An empty working folder, with the examples in it.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.link(&root().join("examples"), "examples");
        sandbox
    }

    /// The same with `data` and `reference`, from the folder that `FOLKMOOT_REFERENCE` names.
    pub fn with_reference() -> Self {
        let folder = PathBuf::from(
            std::env::var_os("FOLKMOOT_REFERENCE").expect("FOLKMOOT_REFERENCE is not set"),
        );
        let sandbox = Self::new();
        ["data", "reference"]
            .iter()
            .for_each(|name| sandbox.link(&root().join(&folder).join(name), name));
        sandbox
    }

    pub fn link(&self, target: &Path, name: &str) {
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        #[cfg(windows)]
        std::os::windows::fs::symlink_dir(target, self.path(name)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The program with arguments that are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        command
    }

    /// Runs the program in a shell, after commands that set its limits.
    #[cfg(unix)]
    pub fn limited(&self, limits: &str, arguments: &str) -> Output {
        let script = format!("{limits}; exec \"$0\" {arguments}");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_folkmoot")])
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    fn exit(&self, arguments: &str, code: i32) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(code),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    }

    /// What a successful run prints.
    pub fn printed(&self, arguments: &str) -> String {
        let output = self.exit(arguments, 0);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn summary(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.printed(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, arguments: &str, message: &str) {
        let error = String::from_utf8(self.exit(arguments, 2).stderr).unwrap();
        assert!(error.contains(message), "{arguments}: {error}");
    }

    /// A table's rows, the header first.
    pub fn rows(&self, name: &str) -> Vec<Vec<String>> {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_path(self.path(name))
            .unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    pub fn write_rows(&self, name: &str, rows: &[Vec<String>]) {
        self.write(
            name,
            rows.iter()
                .map(|row| row.join(",") + "\n")
                .collect::<String>(),
        );
    }

    pub fn column(&self, name: &str, column: &str) -> Vec<f64> {
        let rows = self.rows(name);
        let index = rows[0].iter().position(|name| name == column).unwrap();
        rows[1..]
            .iter()
            .map(|row| row[index].parse().unwrap_or(f64::NAN))
            .collect()
    }
}

/// A number from each of the summary's agents.
pub fn per_agent(summary: &Value, pointer: &str) -> Vec<f64> {
    summary["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| number(agent.pointer(pointer).unwrap()))
        .collect()
}

pub fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

pub fn most(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

#[track_caller]
pub fn assert_relative(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "found {found}, expected {expected} within {tolerance}"
    );
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is not a list"))
        .iter()
        .map(number)
        .collect()
}

/// A few seeded cases, since each runs the program several times.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Default::default()
    }
}

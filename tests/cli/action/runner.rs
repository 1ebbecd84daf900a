//! Runs the steps of `action.yml` as GitHub's runner does, on a depth-1 checkout.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::github::{GitHub, TOKEN};
use crate::repository::{Repository, isolated, stderr, stdout};

pub struct Job {
    pub github: GitHub,
    pub api: String,
    /// The event's commit, where the job checks out another.
    pub test_merge: Option<String>,
    /// The inputs `filter` and `sparse-checkout` of actions/checkout, and whether `fetch-depth` is 0.
    pub filter: Option<&'static str>,
    pub sparse: Option<&'static str>,
    pub is_deep: bool,
    /// They replace the usual ones.
    pub variables: Vec<(&'static str, String)>,
    /// The Action as a release tag has it, and a `cargo` that "builds" the binary under test.
    action: Repository,
}

pub struct Outcome {
    pub code: i32,
    pub log: String,
    pub summary: String,
    pub outputs: HashMap<String, String>,
    pub workspace: Repository,
}

impl Job {
    pub fn new() -> Self {
        let (github, action) = (GitHub::start(), Repository::folder());
        let release = format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_readylint"));
        for path in ["Cargo.toml", "Cargo.lock", "build.rs", "action/build.sh", "action/download.sh"] {
            action.write(path, fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        }
        ["ars", "masking", "programs", "recipes", "schema", "signals", "site", "src", "stacks"]
            .iter()
            .for_each(|dir| fs::create_dir(action.path.join(dir)).unwrap());
        let checksum: String = Sha256::digest(&release).iter().map(|byte| format!("{byte:02x}")).collect();
        action.write("action/checksums.txt", format!("{checksum}  readylint-x86_64-unknown-linux-musl\n"));
        action.write("built", &release);
        action.write(
            "tools/cargo",
            "#!/bin/sh\necho \"cargo $*\"\nmkdir -p \"${BINARY%/*}\"\ninstall built \"$BINARY\"\n",
        );
        fs::set_permissions(action.path.join("tools/cargo"), fs::Permissions::from_mode(0o755)).unwrap();
        github.state().release = release;
        Self {
            api: format!("{}/api/v3", github.address),
            test_merge: None,
            filter: None,
            sparse: None,
            is_deep: false,
            variables: Vec::new(),
            github,
            action,
        }
    }

    /// Checks out `commit` of `origin` as actions/checkout does, and runs the Action on it.
    pub fn run(&self, origin: &Repository, commit: &str, event: (&str, &Value), inputs: &[(&str, &str)]) -> Outcome {
        let workspace = Repository::empty();
        workspace.git(&["remote", "add", "origin", &format!("file://{}", origin.path.display())]);
        let mut fetch = vec!["fetch", "-q", "--no-tags", "origin", commit];
        fetch.extend(self.filter);
        if !self.is_deep {
            fetch.push("--depth=1");
        }
        workspace.git(&fetch);
        if let Some(folder) = self.sparse {
            workspace.git(&["sparse-checkout", "set", folder]);
        }
        workspace.git(&["checkout", "-q", "--detach", commit]);
        let file = |name: &str| workspace.path.with_file_name(name);
        fs::write(file("event"), event.1.to_string()).unwrap();
        let definition: Value = serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
        let mut context = HashMap::from([
            ("github.token".to_owned(), TOKEN.to_owned()),
            ("github.action_repository".to_owned(), "example/readylint".to_owned()),
        ]);
        for (name, input) in definition["inputs"].as_object().unwrap() {
            let given = inputs.iter().find(|(it, _)| it == name).map(|(_, value)| (*value).to_owned());
            context.insert(format!("inputs.{name}"), given.unwrap_or_else(|| expand(&input["default"], &context)));
        }
        let (mut code, mut log) = (0, String::new());
        // The cache steps are GitHub's own, and are taken as a miss.
        for step in definition["runs"]["steps"].as_array().unwrap().iter().filter(|step| step["run"].is_string()) {
            if code != 0 || !holds(step["if"].as_str(), &context) {
                continue;
            }
            let script = step["run"].as_str().unwrap();
            assert!(!script.contains("${{"), "inputs must reach scripts through `env`");
            fs::write(file("output"), "").unwrap();
            let output = isolated("bash")
                .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
                .current_dir(&workspace.path)
                .envs([
                    ("GITHUB_EVENT_PATH", file("event")),
                    ("GITHUB_OUTPUT", file("output")),
                    ("GITHUB_STEP_SUMMARY", file("summary")),
                ])
                .envs([("RUNNER_TEMP", workspace.path.parent().unwrap()), ("GITHUB_ACTION_PATH", &self.action.path)])
                .envs([
                    ("GITHUB_EVENT_NAME", event.0),
                    ("GITHUB_SHA", self.test_merge.as_deref().unwrap_or(commit)),
                    ("GITHUB_REPOSITORY", "example/till"),
                    ("no_proxy", "*"),
                ])
                .envs([
                    ("GITHUB_SERVER_URL", &*self.github.address),
                    ("GITHUB_API_URL", &self.api),
                    ("RUNNER_OS", "Linux"),
                    ("RUNNER_ARCH", "X64"),
                ])
                .envs(self.variables.clone())
                .env("PATH", format!("{}/tools:{}", self.action.path.display(), std::env::var("PATH").unwrap()))
                .envs(
                    step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, expand(value, &context))),
                )
                .output()
                .unwrap();
            (code, log) = (output.status.code().unwrap(), log + &stdout(&output) + &stderr(&output));
            for (name, value) in
                fs::read_to_string(file("output")).unwrap().lines().map(|line| line.split_once('=').unwrap())
            {
                context.insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.to_owned());
            }
        }
        let outputs = definition["outputs"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, it)| (name.clone(), expand(&it["value"], &context)))
            .collect();
        let summary = fs::read_to_string(file("summary")).unwrap_or_default();
        assert!(!log.contains(TOKEN) && !summary.contains(TOKEN));
        Outcome { code, log, summary, outputs, workspace }
    }
}

fn expand(value: &Value, context: &HashMap<String, String>) -> String {
    let text =
        value.as_str().map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned);
    let reference = text.strip_prefix("${{ ").and_then(|it| it.strip_suffix(" }}"));
    reference.map_or(text.clone(), |name| context.get(name).cloned().unwrap_or_default())
}

fn holds(condition: Option<&str>, context: &HashMap<String, String>) -> bool {
    condition.is_none_or(|condition| {
        let [name, operator, value] = condition.split(' ').collect::<Vec<_>>()[..] else { panic!("{condition}") };
        (context.get(name).map_or("", String::as_str) == value.trim_matches('\'')) == (operator == "==")
    })
}

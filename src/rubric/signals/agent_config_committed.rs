//! Agent settings that live on one machine give each contributor a different agent.

use crate::evidence::Link;
use crate::facts::Facts;
use crate::parse::Node;
use crate::parse::text::numbered;
use crate::pattern::{IgnoreRules, regex};
use crate::rubric::{Case, Gap, Proof, Verdict};
use crate::secrets::looks_live;

const SHARED: [&str; 8] = [
    ".claude/settings.json",
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    "opencode.json",
    "opencode.jsonc",
];
const SETUP_WORKFLOW: &str = ".github/workflows/copilot-setup-steps.y*ml";
const LOCAL: [&str; 6] = [
    ".claude/*.local.json",
    ".mcp.local.json",
    ".cursor/*.local.json",
    ".gemini/*.local.json",
    ".vscode/mcp.local.json",
    "opencode.local.json",
];

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let (facts, tree) = (case.facts, &case.facts.tree);
    let committed = [tree.find_all("", &SHARED), tree.find("", SETUP_WORKFLOW)].concat();
    if let Some(gap) = committed.iter().find_map(|path| credential(path, "", &tree.data(path))) {
        return Err(gap).into();
    }
    if let Some(path) = committed.iter().find(|path| tree.data(path).is_map() && tree.data(path).has_content()) {
        return Ok(Proof::new(Link::new(path, 1, ""))).into();
    }
    let explains = regex!(
        r"(?i)(?:\.mcp\.json|\.claude/|(?:mcp|agent) (?:server )?(?:config\w*|settings))[^\n]*?(?:not (?:committed|checked in|tracked|shared)|left out|(?:git-?)?ignored|uncommitted)[^\n]*?\b(?:because|since|so that|to avoid|as (?:it|they|each))\b|(?:do not|don't|never|no) (?:commit|check in|committed)[^\n]*?(?:\.mcp\.json|\.claude/|(?:mcp|agent) (?:server )?config\w*)[^\n]*?\b(?:because|since|so that|to avoid)\b"
    );
    for page in &facts.docs().instructions {
        // A sentence may be wrapped over several lines.
        let paragraphs = page.text.replace("\n\n", "\r\r").replace('\n', " ").replace('\r', "\n");
        if let Some(found) = explains.find(&paragraphs) {
            return Ok(Proof::new(page.link(crate::parse::text::line_at(&page.text, found.start())))
                .noting("the instructions say why it is left out"))
            .into();
        }
    }
    let unusable = committed.first().map(|path| {
        let problem = if tree.data(path).exists() { "is empty" } else { "does not parse" };
        Gap::broken(format!("{path} {problem}"), Link::new(path, 1, "")).next(format!("Repair {path}."))
    });
    let personal = || {
        tree.first("", &LOCAL)
            .map(|path| Gap::missing(format!("only the personal {path} is committed")).at(Link::new(path, 1, "")))
    };
    let sign = unusable.or_else(personal).or_else(|| ignored(facts));
    sign.map_or_else(|| Verdict::skipped("there is no agent configuration and no sign of one"), |gap| Err(gap).into())
}

/// The first value at or below `node` that looks like a live credential. Only its key is shown.
fn credential(path: &str, key: &str, node: &Node) -> Option<Gap> {
    for scalar in node.scalars() {
        // A header has a scheme before its value, and an argument has its own name.
        let text = scalar.str().trim_start_matches("Bearer ");
        let argument = regex!(r"^-*([A-Za-z][\w-]*)=([^=\s]\S*)$").captures(text).filter(|_| node.is_list());
        let is_live = match argument {
            Some(argument) => looks_live(&argument[1], &argument[2]),
            None => looks_live(key, text),
        };
        if is_live {
            let message = format!("security: a value of `{key}` in {path} looks like a live credential");
            let gap = Gap::broken(message, Link::new(path, scalar.line, key));
            return Some(gap.next("Revoke the credential, and have the configuration read it from the environment."));
        }
    }
    let mut entries = node.items().iter().flat_map(Node::entries);
    entries.find_map(|(key, inner)| credential(path, key, inner))
}

/// A rule of the root `.gitignore` that names a shared file or its folder. Editor folders are no sign.
fn ignored(facts: &Facts<'_>) -> Option<Gap> {
    let text = facts.tree.text(".gitignore");
    let naming: Vec<_> = numbered(&text)
        .filter(|(_, rule)| regex!(r"\.claude|mcp\.json|\.codex|\.gemini|opencode\.json").is_match(rule))
        .collect();
    let rules = IgnoreRules::new(naming.iter().map(|(_, rule)| *rule));
    SHARED.iter().find_map(|path| {
        let rule = rules.rule_for(path)?;
        let (line, _) = naming.iter().find(|(_, written)| written.trim_end() == rule)?;
        Some(Gap::missing(format!(".gitignore keeps {path} out of the repository")).at(Link::new(
            ".gitignore",
            *line,
            rule,
        )))
    })
}

//! The commands that a repository is seen to use: in its CI, and in its docs.

use std::collections::BTreeSet;

use super::{Project, Purpose, Seat, Step};
use crate::catalog::{Role, grammar};
use crate::facts::graph::{Invocation, Kind, Origin, purpose_of};
use crate::pattern::regex;
use crate::support::paths;

/// Each is traced, and a matrix can have hundreds.
const MAX_CANDIDATES: usize = 12;

impl<'a> Project<'_, 'a> {
    /// Those that stop a pull request, then those that the docs name. Among each, the likeliest name comes first.
    pub(super) fn seen(&self, purpose: Purpose, seat: Seat) -> Vec<Step> {
        let (facts, graph) = (self.facts, self.facts.graph());
        let mut found: Vec<((bool, usize), Step)> = Vec::new();
        for entry in facts.entries_near(self.part.app) {
            let is_doc = match &entry.origin {
                Origin::Ci { events, .. } if events.stops_a_pull_request() => false,
                // A doc's build is as likely how users install the product.
                // A member's README often shows commands that are for the workspace's top.
                Origin::Doc { .. } if purpose != Purpose::Build && (seat != Seat::App || self.root == self.top) => true,
                _ => continue,
            };
            for run in graph.run_by(entry).chunk_by(|one, other| one.statement == other.statement) {
                let is_elsewhere = seat == Seat::App && run[0].directory != self.root;
                let Some(rank) = (!is_elsewhere).then(|| rank(&run[0], purpose)).flatten() else { continue };
                let is_near = |it: &Invocation<'a>| facts.apps().is_near(self.part.app, &it.directory);
                let does_it =
                    |it: &Invocation<'a>| is_near(it) && self.serves(it, purpose) && (is_doc || graph.can_fail(it));
                let step = run.iter().any(does_it).then(|| self.as_typed(&run[0], purpose, seat)).flatten();
                found.extend(
                    step.filter(|it| found.iter().all(|(_, known)| known != it)).map(|it| ((is_doc, rank), it)),
                );
            }
        }
        // Where CI tries two build tools, the project's own comes first.
        let stock: Vec<String> = self.recipe.usual.iter().filter_map(|usual| self.fill(&usual.run)).collect();
        let is_other_tool = |step: &Step| stock.iter().all(|it| it.split(' ').next() != step.text.split(' ').next());
        found.sort_by_key(|(rank, step)| (*rank, is_other_tool(step), step.text.len()));
        found.into_iter().take(MAX_CANDIDATES).map(|(_, step)| step).collect()
    }

    /// A task or script such as `setup` that the docs tell people to run, and that does this project's install.
    pub(super) fn setup_in_use(&self) -> Option<Step> {
        let graph = self.facts.graph();
        let entries = graph.entries.iter().filter(|entry| matches!(entry.origin, Origin::Doc { .. }));
        let mut runs = entries.flat_map(|it| graph.run_by(it).chunk_by(|one, other| one.statement == other.statement));
        runs.find_map(|run| {
            let is_setup = match (run[0].kind, &run[0].words[..]) {
                // Elsewhere `make install` installs the product.
                (Kind::Task, [_, name]) => {
                    name == "setup"
                        || (self.part.extension == "py"
                            && regex!(r"^install(?:[_-](?:dev|test|deps))?$").is_match(name))
                }
                (Kind::Script, [path]) => {
                    regex!(r"^(?:scripts?|bin)/(?:setup|bootstrap|install)$").is_match(path)
                        && self.facts.tree.is_executable(path)
                }
                _ => false,
            };
            let installs = || run.iter().any(|it| it.has_role(Role::Install) && it.directory == self.top);
            let ends = || run.iter().all(|it| !it.has_role(Role::Run) && it.kind != Kind::Dangling);
            (is_setup && run[0].directory.is_empty() && installs() && ends())
                .then(|| Step::new(Purpose::Install, "", run[0].words.join(" ")))
        })
    }

    /// Whether CI checks it only after it has published another project's build on the same machine.
    pub(super) fn needs_a_published_build(&self) -> bool {
        let (graph, publishes) = (self.facts.graph(), &grammar().idioms.publishes_locally);
        let mut publishing = graph.typed.iter().filter(|it| it.words.iter().any(|word| publishes.has(word)));
        publishing.any(|it| {
            let job = graph.job_of(it).map(|(job, _)| job);
            let is_later =
                |test: &Invocation<'a>| test.entry >= it.entry && graph.job_of(test).map(|(job, _)| job) == job;
            it.directory != self.top
                && graph.with_role(Role::Test).any(|test| test.directory == self.top && is_later(test))
        })
    }

    /// A script or task that starts the project's Python tools by their bare names finds them only in its environment.
    pub(super) fn in_its_environment(&self, step: Step) -> Step {
        let exec = self.word("exec").filter(|it| !it.is_empty() && self.part.extension.starts_with("py"));
        let Some(exec) = exec.filter(|_| paths::is_within(&step.dir, self.top)) else { return step };
        let is_bare = |it: &Invocation<'a>| {
            it.tools.iter().any(|tool| !tool.toolchain && self.depends_on(tool))
                && it.last_link().is_some_and(|link| link.written().starts_with(it.program()))
                && it.chain().iter().all(|link| !link.written().contains(&exec))
                && !it.fetched
        };
        let run = self.facts.trace(&step.dir, &step.text);
        // Other runners, such as tox, make an environment of their own.
        let inherits_the_path =
            |it: &Invocation<'a>| it.kind == Kind::Script || grammar().idioms.plain_runners.has(it.program());
        if !(run.first().is_some_and(inherits_the_path) && run.iter().any(is_bare)) {
            return step;
        }
        let (variables, command) =
            step.text.split_at(regex!(r"^(?:\w+=\S* )*").find(&step.text).map_or(0, |it| it.end()));
        Step { text: format!("{variables}{exec} {command}"), ..step }
    }

    /// The manager's install command, with the flags that the docs give it wherever they name it.
    pub(super) fn install_in_use(&self) -> Option<String> {
        let usual = self.word("install")?;
        let graph = self.facts.graph();
        let documented = graph.invocations.iter().filter(|it| graph.is_documented(it) && it.depth == 0);
        let texts = documented.filter(|it| it.directory == self.top).map(|it| it.words.join(" "));
        let is_all_flags = |rest: &str| regex!(r"^(?: --[a-z-]+)*$").is_match(rest);
        let forms: BTreeSet<String> =
            texts.filter(|text| text.strip_prefix(&usual).is_some_and(is_all_flags)).collect();
        let is_for_people = |form: &&String| !grammar().idioms.installs_for_release.is_match(form);
        Some(forms.first().filter(|_| forms.len() == 1).filter(is_for_people).cloned().unwrap_or(usual))
    }

    /// The extensions of the runtime that CI sets up and that a dependency is named after, as its install needs them.
    pub(crate) fn extensions_in_use(&self) -> BTreeSet<&str> {
        let Some((action, input)) = self.word("extensions_from").zip(self.word("extensions_input")) else {
            return BTreeSet::new();
        };
        let calls = self.facts.ci().calls.iter().filter(|call| call.name == action);
        let listed = calls.filter_map(|call| call.inputs.get(&input)).flat_map(|list| list.split(',')).map(str::trim);
        let dependencies = self.facts.dependencies_in(self.top);
        listed.filter(|name| dependencies.iter().any(|it| it.name.split('/').any(|word| word == *name))).collect()
    }

    /// The command as a person would type it. `None` where it works only in its own place.
    fn as_typed(&self, first: &Invocation<'a>, purpose: Purpose, seat: Seat) -> Option<Step> {
        let (facts, idioms) = (self.facts, &grammar().idioms);
        let chain = first.chain();
        let link = chain.iter().find(|link| link.span.is_some())?;
        let mut text = link.written().trim().to_owned();
        while let Some(range) = idioms.only_for_ci.regex()?.find(&text).map(|found| found.range()) {
            text.replace_range(range, " ");
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.trim_end_matches(" --");
        let is_literal =
            !text.contains(['$', '\\', '<', '>', '`', '#', '"', '\'']) && crate::secrets::find(text).is_empty();
        let source = facts.tree.text(&link.path);
        // The graph has filled such a line in for one cell of a matrix.
        let is_one_cell = source.lines().nth(link.line - 1).is_some_and(|line| {
            let line = idioms.only_for_ci.regex().map_or(line.into(), |it| it.replace_all(line, " "));
            regex!(r"\$\{\{|\$\[\[|<<").is_match(&regex!(r"\$\{\{ *env\.\w+ *\}\}").replace_all(&line, ""))
        });
        let is_for_a_special_case = facts.ci_step_of(first).is_some_and(|step| step.is_for_some_cells);
        if !is_literal
            || is_one_cell
            || is_for_a_special_case
            || idioms.not_for_people.is_match(text)
            || (purpose == Purpose::Test && idioms.picks_some_tests.is_match(text))
        {
            return None;
        }
        if seat != Seat::App && idioms.picks_a_member.is_match(text) {
            return None;
        }
        let has_moved = link.span.as_ref().is_some_and(|span| span.source.contains("cd "));
        let step = facts.ci_step_of(first).filter(|_| !has_moved);
        let dir = step.map_or(first.directory.as_str(), |step| &step.directory);
        // A command for the whole workspace is the root file's to name.
        let is_in_place = [self.root, self.top, ""].contains(&dir) && (seat != Seat::App || dir == self.root);
        let text = self.with_its_runner(first, text, seat).filter(|_| is_in_place)?;
        let variables = if purpose == Purpose::Test { self.environment_of(first, &text) } else { String::new() };
        Some(Step::new(purpose, dir, variables + &text))
    }

    /// CI may have installed a tool by itself, or have it on its PATH. A person has what the project's install brings.
    fn with_its_runner(&self, first: &Invocation<'a>, text: &str, seat: Seat) -> Option<String> {
        let program = text.split(' ').find(|word| !word.contains('=')).unwrap_or_default();
        let own_tools = || first.tools.iter().filter(|tool| !tool.toolchain);
        if first.kind == Kind::Script || first.tools.is_empty() || own_tools().next().is_none() {
            let is_at_hand = first.kind == Kind::Script || !first.tools.is_empty() || self.can_start(program, seat);
            return is_at_hand.then(|| text.to_owned());
        }
        let Some(exec) = self.word("exec") else {
            // The stack has no way to install a tool with the project, so the machine must have it.
            let is_the_machines = seat != Seat::Ci && !self.part.stack.is_some_and(|stack| stack.local_tools);
            return (is_the_machines || own_tools().all(|tool| self.depends_on(tool))).then(|| text.to_owned());
        };
        own_tools().all(|tool| self.depends_on(tool)).then_some(())?;
        let is_bare = !exec.is_empty()
            && text.starts_with(program)
            && (program == first.program() || program.starts_with("python"));
        Some(if is_bare { format!("{exec} {text}") } else { text.to_owned() })
    }

    /// The literal variables of a CI step that the code or its framework reads, as words before the command.
    fn environment_of(&self, first: &Invocation<'a>, text: &str) -> String {
        let matters = |name: &str| {
            grammar().idioms.framework_variables.has(name)
                || self.facts.variables().read.iter().any(|(it, _)| it == name)
        };
        let set = self.facts.ci_step_of(first).into_iter().flat_map(|step| step.environment.iter());
        let words = set.filter(|(name, value)| {
            let is_plain = regex!(r"^[\w./,=-]+$").is_match(value) && !paths::is_within(value, "/@");
            matters(name) && is_plain && !grammar().idioms.host_variables.is_match(name) && !text.contains(name)
        });
        let words = words.map(|(name, value)| format!("{name}={value} "));
        words.filter(|word| crate::secrets::find(word).is_empty()).collect()
    }
}

/// Lower is likelier. `None` for a task or script whose name announces something else, or nothing.
fn rank(first: &Invocation<'_>, purpose: Purpose) -> Option<usize> {
    let names = purpose.names();
    let name = match first.kind {
        // As in `just lint test`, which does more than any label says.
        Kind::Task if names_several_tasks(first) => return None,
        Kind::Task => first.words.last()?.as_str(),
        Kind::Script => paths::stem(first.program()),
        // A compiler checks types too, but such a run is for a build or a measurement.
        Kind::Program if purpose == Purpose::Analyze && !first.has_role(purpose.role()) => return None,
        Kind::Program => return Some(names.len() + 1),
        Kind::Utility | Kind::Dangling => return None,
    };
    // A default task that reaches the tests is how a Ruby project runs them.
    let is_for_it = (purpose == Purpose::Test && name == "default")
        || purpose_of(name) == Some(purpose.role())
        || first.words.last().and_then(|it| it.rsplit(':').next()).is_some_and(|it| names_a_tool(it, purpose));
    names.iter().position(|it| *it == name).or_else(|| is_for_it.then_some(names.len()))
}

fn names_several_tasks(call: &Invocation<'_>) -> bool {
    let written = call.last_link().map(|link| link.written().to_owned()).unwrap_or_default();
    grammar().idioms.plain_runners.has(call.program()) && regex!(r"^\w+(?: [a-z][\w:-]*){2,}$").is_match(written.trim())
}

/// As in `composer phpstan`, `task py:mypy` or `make clippy-full`.
fn names_a_tool(name: &str, purpose: Purpose) -> bool {
    let catalog = crate::catalog::Catalog::built_in();
    let first_word = name.split('-').next().filter(|_| !grammar().idioms.special_tasks.is_match(name));
    let mut tools = catalog.tools_of(name).chain(first_word.and_then(|it| catalog.tool(it)));
    tools.any(|tool| tool.has_role(Role::Test) == (purpose == Purpose::Test))
}

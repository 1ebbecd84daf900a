//! What a program that is not known is for, going by the name of the task or script that runs it.

use super::Kind;
use super::walker::Walker;
use crate::catalog::Role;
use crate::pattern::regex;

/// The role that a task's or script's name announces.
pub(crate) fn purpose_of(name: &str) -> Option<Role> {
    let name = name.to_ascii_lowercase();
    let is_chore = regex!(
        r"(?:^|[^a-z])(?:setup|prepare|install|clean|deps|data|db|sync|generate|gen|update|report|upload|publish|release|docs?|image|env|init|fixtures?)(?:$|[^a-z])"
    );
    let announced = [
        (Role::Lint, regex!(r"(?:^|[^a-z])lint(?:$|[^a-z])")),
        (Role::Format, regex!(r"^(?:format|fmt)(?:$|[^a-z])")),
        (Role::Build, regex!(r"^(?:build|compile|all$)(?:$|[^a-z])")),
        (
            Role::Test,
            regex!(
                r"^(?:run[-_]?)?(?:(?:unit|e2e|integration)[-_:]?)?(?:tests?|specs?)(?:$|[^a-z])|[-_:]tests?$|^e2e$|^(?:rspec|pytest)[-_]"
            ),
        ),
        (Role::Run, regex!(r"^(?:dev|start|serve|server|run|up)(?:$|[:_-])")),
    ];
    announced
        .into_iter()
        .find(|(_, pattern)| pattern.is_match(&name))
        .map(|(role, _)| role)
        .filter(|_| !is_chore.is_match(&name))
}

impl Walker<'_, '_> {
    /// Gives the announced role to the last unknown program since `start`, unless a known tool there has it.
    pub(super) fn assign_purpose(&mut self, start: usize, name: &str) {
        let may_get_one =
            |it: &super::Invocation<'_>| it.kind != Kind::Task && it.tools.iter().all(|tool| tool.toolchain);
        let has_candidate = self.graph.invocations[start..].iter().any(may_get_one);
        let Some(role) = has_candidate.then(|| purpose_of(name)).flatten() else { return };
        let is_opaque_script =
            |walker: &Self, path: &str| walker.facts.tree.file(path).is_none_or(|path| !walker.is_shell_script(path));
        let reached = &self.graph.invocations[start..];
        if reached.iter().any(|invocation| invocation.has_role(role)) {
            return;
        }
        let unknown = reached.iter().rposition(|invocation| match invocation.kind {
            // `cargo run` and `go run` start a program of the repository's own.
            Kind::Program => {
                invocation.purpose.is_none()
                    && invocation.tools.iter().all(|tool| tool.toolchain && tool.roles == [Role::Run])
            }
            Kind::Script => invocation.purpose.is_none() && is_opaque_script(self, invocation.program()),
            Kind::Task | Kind::Utility | Kind::Dangling => false,
        });
        // A shell script can be the test itself, comparing outputs with nothing but utilities.
        let compares = |it: &super::Invocation<'_>| {
            it.kind == Kind::Utility && (matches!(it.program(), "diff" | "cmp") || super::is_unknown(it.program()))
        };
        let by_itself = || {
            reached
                .iter()
                .rposition(compares)
                .filter(|_| role == Role::Test && reached.iter().any(|it| it.kind == Kind::Script))
        };
        if let Some(index) = unknown.or_else(by_itself) {
            self.graph.invocations[start + index].purpose = Some(role);
        }
    }
}

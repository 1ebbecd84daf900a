//! The `file` clause: a committed file that says something, and that its tool acts on.

use super::clauses::{Attempt, Miss, Nearness, first_passing, has_substance, matching, reaches_floor, unusable};
use super::{Gap, Proof, lockfiles};
use crate::catalog::{FileClause, Look};
use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::builds::BuildFile;
use crate::facts::settings::Ineffective;
use crate::facts::{layout, syntax_of};
use crate::parse::text::{line_around, line_at};
use crate::parse::{Format, Node};
use crate::pattern::any_wildcard;
use crate::rubric::known::RubricFacts;
use crate::support::paths;

pub(super) fn evaluate<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, clause: &FileClause) -> Attempt {
    let files = candidates(facts, part, clause);
    let proof = first_passing(files.iter().map(|(path, effective)| {
        let key = (std::ptr::from_ref(clause).addr(), *path, effective.as_ref().map(|text| text.as_ptr().addr()));
        let proof = facts.caches.in_files.get(key, || in_file(facts, clause, path, effective.as_deref()))?;
        match why_ineffective(facts, part, clause, path) {
            Some(cause) => Err(ineffective(&proof, cause)),
            None => Ok(proof),
        }
    }))?;
    let Some(unless) = &clause.unless else { return Ok(proof) };
    for (path, effective) in files {
        let code = effective.unwrap_or_else(|| facts.code(path));
        if let Some(found) = unless.finds(&code).next() {
            let link = Link::new(path, line_at(&code, found.start()), line_around(&code, found.start()));
            let reason = format!("it is set up, but `{}` takes that back", link.text);
            return Err(ineffective(&proof, Ineffective { reason, link }));
        }
    }
    Ok(proof)
}

fn why_ineffective<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    clause: &FileClause,
    path: &'a str,
) -> Option<Ineffective> {
    if let Some(release) = &clause.removed_in
        && let Some(link) = facts.uses_release(&part.upward(), release)
    {
        let reason = format!("{} ignores this setting of {path} from version {} on", release.package, release.version);
        return Some(Ineffective { reason, link });
    }
    facts.why_unread(clause.read_by.as_ref()?, path, part)
}

fn ineffective(setting: &Proof, cause: Ineffective) -> Miss {
    let chain = setting.clone().then([cause.link]).chain().to_vec();
    Miss::near(Nearness::Ineffective, Gap::missing(cause.reason).along(chain))
}

/// The files that a clause may mean. A build file comes with the text that takes effect.
fn candidates<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    file: &FileClause,
) -> Vec<(&'a str, Option<std::sync::Arc<str>>)> {
    let is_named = |path: &str| any_wildcard(&file.names, paths::name(path));
    let dirs = match file.look {
        Look::Build => {
            let may_matter = |it: &&BuildFile<'a>| {
                let takes_back = file.unless.is_some() && facts.may_match(it, file.unless.as_ref());
                is_named(it.path) && (!file.keys.is_empty() || facts.may_match(it, file.matches.as_ref()) || takes_back)
            };
            return facts.build_of(part).iter().filter(may_matter).map(|it| (it.path, Some(it.text.clone()))).collect();
        }
        Look::Inside => {
            return facts.files_of(part.app).filter(|path| is_named(path)).map(|path| (path, None)).collect();
        }
        Look::Up => part.upward(),
        Look::Here => part.roots.clone(),
        Look::Workspace => {
            let around = facts
                .workspaces()
                .iter()
                .filter(|it| it.stack.id == part.stack_id() && part.roots.iter().any(|root| it.members.contains(root)));
            let cargo =
                part.roots.iter().filter(|_| part.extension == "rs").filter_map(|root| facts.cargo_workspace(root));
            part.roots.iter().copied().chain(around.map(|workspace| workspace.dir)).chain(cargo).collect()
        }
    };
    dirs.into_iter().flat_map(|dir| facts.tree.find_all(dir, &file.names)).map(|path| (path, None)).collect()
}

fn in_file<'a>(facts: &RubricFacts<'_, 'a>, clause: &FileClause, path: &'a str, effective: Option<&str>) -> Attempt {
    if let Some(miss) = effective.is_none().then(|| unusable(facts, path)).flatten() {
        return Err(miss);
    }
    if !clause.keys.is_empty() {
        let data = facts.tree.data(path);
        let nodes = clause.keys.iter().flat_map(|key| data.select(key).into_iter().map(move |node| (key, node)));
        return first_passing(
            nodes.filter(|(_, node)| node.has_content()).map(|(key, node)| at_key(clause, path, key, node)),
        );
    }
    let code = || effective.map_or_else(|| facts.code(path), std::sync::Arc::from);
    let Some(pattern) = &clause.matches else {
        let text = facts.tree.try_text(path);
        let is_binary = text.is_none() && !facts.tree.unreadable().contains(&path);
        let text = text.unwrap_or_default();
        let is_data = Format::of(path, &text).is_some_and(|format| format != Format::JavaScript);
        // The first lines of a long lockfile settle it.
        let opens_with_substance = || {
            let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(100).filter(|_| effective.is_none());
            end.is_some_and(|end| has_substance(&syntax_of(facts.catalog, path).without_comments(&text[..end])))
        };
        let has_content = match is_data {
            true => facts.tree.data(path).has_content(),
            false => is_binary || opens_with_substance() || has_substance(&code()),
        };
        if has_content && let Some(gap) = lockfiles::unmarked(facts, path) {
            return Err(Miss::near(Nearness::Broken, gap));
        }
        let empty =
            || Miss::near(Nearness::Related, Gap::missing(format!("{path} is empty")).at(Link::new(path, 1, "")));
        return has_content.then(|| Proof::new(Link::new(path, 1, ""))).ok_or_else(empty);
    };
    // Few of the tests that are searched hold it, and an edit to one of the others must not cost a second scan.
    let is_source = effective.is_none() && clause.look == Look::Inside && layout::is_code(facts.catalog, path);
    if is_source && facts.ask_of_code(path, |code| pattern.finds(code).next().map(drop)).is_none() {
        return Err(Miss(None));
    }
    let code = code();
    first_passing(pattern.finds(&code).map(|value| {
        let link = Link::new(path, line_at(&code, value.start()), line_around(&code, value.start()));
        reaches_floor(value.as_str(), clause.at_least, Proof::new(link))
    }))
}

fn at_key(clause: &FileClause, path: &str, key: &str, node: &Node) -> Attempt {
    let text = node.texts().join(" ");
    let name = key.trim_start_matches("**.").trim_end_matches(".*");
    let proof = Proof::new(Link::new(
        path,
        node.line,
        if node.text().is_some() { format!("{name}: {text}") } else { name.to_owned() },
    ));
    matching(&text, clause.matches.as_ref(), clause.at_least, &proof)
}

//! A runtime's version, selected by a version manager, a Nix lock or an image.

use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::containers::{is_dockerfile, split_image};
use crate::facts::layout;
use crate::pattern::{any_wildcard, regex};
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Gap, Proof};
use crate::support::paths;

pub(super) fn selected<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let of_language =
        facts.catalog.language_by_extension(part.extension).map_or(&[][..], |language| &language.runtimes);
    let runtime = part.stack.map(|stack| &stack.runtime).filter(|runtime| !runtime.names.is_empty());
    let (names, images) = runtime.map_or((of_language, of_language), |runtime| (&runtime.names, &runtime.images));
    let judged = |is_exact: bool, link: Link, problem: &str| {
        let gap = Gap::missing(format!("`{}` {problem}", link.text)).at(link.clone());
        is_exact.then(|| Proof::new(link)).ok_or_else(|| Miss::near(Nearness::Configured, gap))
    };
    let managed = part
        .upward()
        .into_iter()
        .flat_map(|dir| facts.managed_tools(dir))
        .filter(|tool| any_wildcard(names, &tool.name));
    let managed = managed.map(|tool| {
        judged(
            regex!(r"\d").is_match(&tool.version) && !tool.version.contains(['>', '<']),
            tool.link,
            "names no version number",
        )
    });
    let flake = facts.config_of(part, &["flake.lock"]).filter(|path| facts.code(path).contains("\"locked\""));
    let from_images = images_of(facts, part).into_iter().filter_map(|link| {
        let (repository, tag, has_digest) = split_image(&link.text);
        let is_runtime = any_wildcard(images, paths::name(repository)) || any_wildcard(images, repository);
        let is_exact = has_digest || regex!(r"^v?\d+\.\d+\.\d+|^\d+u\d+").is_match(tag);
        is_runtime.then(|| judged(is_exact, link.clone(), "is not an exact tag or a digest"))
    });
    first_passing(managed.chain([found(flake.map(|path| Link::new(path, 1, "")))]).chain(from_images))
}

/// The images of the app's own Dockerfiles, of those above that build it, and of the devcontainer.
fn images_of<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Vec<Link> {
    let is_own =
        |path: &&str| is_dockerfile(path) && !layout::is_excluded(paths::strip(path, part.app).unwrap_or(path));
    let above = paths::upward(part.app)
        .skip(1)
        .flat_map(|dir| facts.tree.find_all(dir, &["Dockerfile*", "docker/Dockerfile*"]));
    let builds_it = |path: &&'a str| facts.apps().owner(path).is_none() && facts.code(path).contains(part.app);
    let dockerfiles: Vec<&str> = facts.files_of(part.app).filter(is_own).chain(above.filter(builds_it)).collect();
    let of_devcontainers =
        facts.devcontainers().into_iter().flat_map(|definition| facts.devcontainer_images(definition));
    dockerfiles.into_iter().flat_map(|path| facts.base_images(path)).chain(of_devcontainers).collect()
}

//! Which commands to name for many projects, so that none stands for more of an app than it takes in.

use rayon::prelude::*;

use super::{Project, Purpose, Seat, Step, Weight};

/// A command, and the project whose install it needs.
pub(crate) type Chosen<'p, 'f, 'a> = (&'p Project<'f, 'a>, Step);

/// For each part, the commands that together serve all of it. A part that they would serve in part gets none.
pub(crate) fn by_part<'p, 'f, 'a>(
    projects: &[&'p Project<'f, 'a>],
    purpose: Purpose,
    seat: Seat,
) -> Vec<Vec<Chosen<'p, 'f, 'a>>> {
    let parts = projects.par_chunk_by(|one, other| std::ptr::eq(one.part, other.part));
    parts.filter_map(|projects| for_part(projects, purpose, seat)).collect()
}

fn for_part<'p, 'f, 'a>(
    projects: &[&'p Project<'f, 'a>],
    purpose: Purpose,
    seat: Seat,
) -> Option<Vec<Chosen<'p, 'f, 'a>>> {
    let mut chosen: Vec<Chosen<'p, 'f, 'a>> = Vec::new();
    let is_scattered = small_packages_hold_most(projects);
    for &project in projects {
        let weight = if is_scattered { Weight::Main } else { project.package.weight };
        if weight == Weight::Side && purpose != Purpose::Test {
            continue;
        }
        if purpose.is_a_check() && chosen.iter().any(|(_, step)| project.is_served_by(step)) {
            continue;
        }
        let is_needed = match purpose {
            Purpose::Test => project.package.has_tests && weight != Weight::Side,
            _ => purpose.is_a_check() && weight == Weight::Main,
        };
        match project.step(purpose, seat) {
            Some(step) => chosen.push((project, step)),
            None if is_needed => return None,
            None => {}
        }
    }
    Some(chosen)
}

/// Where they do, the few large ones do not speak for the part.
fn small_packages_hold_most(projects: &[&Project<'_, '_>]) -> bool {
    let small = projects.iter().filter(|project| project.package.weight == Weight::Side);
    let sources: usize = small.map(|project| project.package.sources.len()).sum();
    sources * 2 > projects[0].part.sources.len()
}

/// The commands for all the projects, each once, by purpose.
pub(crate) fn steps(projects: &[Project<'_, '_>], purposes: &[Purpose]) -> Vec<Step> {
    steps_within(&Vec::from_iter(projects), purposes, Seat::Root, usize::MAX)
}

/// Like `steps`, but at most `limit`. What one part needs for one purpose is kept or left out as a whole.
pub(crate) fn steps_within(projects: &[&Project<'_, '_>], purposes: &[Purpose], seat: Seat, limit: usize) -> Vec<Step> {
    let mut groups: Vec<Vec<Step>> = Vec::new();
    let mut purposes = purposes.to_vec();
    purposes.sort_by_key(|purpose| !matches!(purpose, Purpose::Install | Purpose::Test));
    for purpose in purposes {
        for chosen in by_part(projects, purpose, seat) {
            groups.push(chosen.into_iter().map(|(_, step)| step).collect());
        }
    }
    if merged(&groups, usize::MAX).len() > limit {
        // The commands of single workspace members go first, since those at the top serve many.
        let is_at_a_top = |step: &Step| step.dir.is_empty() || projects.iter().any(|project| project.top == step.dir);
        groups.retain(|group| group.iter().all(is_at_a_top));
    }
    let mut steps = merged(&groups, limit);
    // `cargo build --workspace` does for `cargo build` too.
    let all = steps.clone();
    let flag = projects.iter().find_map(|project| project.word("workspace").filter(|it| !it.is_empty()));
    let is_wider = |one: &Step, other: &Step| {
        one.dir == other.dir && flag.as_ref().is_some_and(|flag| one.text.strip_suffix(flag) == Some(&other.text))
    };
    steps.retain(|step| !all.iter().any(|other| is_wider(other, step)));
    steps.sort_by_key(|step| step.purpose);
    steps
}

fn merged(groups: &[Vec<Step>], limit: usize) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for group in groups {
        let before = steps.len();
        for step in group {
            if !steps.iter().any(|known| known.is_same_command(step)) {
                steps.push(step.clone());
            }
        }
        if steps.len() > limit {
            steps.truncate(before);
        }
    }
    steps
}

//! Which code a script for the whole repository searches, as the words that start with `all_`.

use std::collections::BTreeSet;

use super::Ground;
use crate::facts::{Facts, layout};
use crate::pattern::{regex, wildcard};
use crate::recipe::{Project, Recipe, Repetitive, quoted};
use crate::support::paths;

/// How many folders of other people's code a search leaves out by name.
const MAX_EXCLUDED: usize = 10;

/// The words for the sources of every app.
pub(super) type WordsForAll = [(&'static str, String); 5];

pub(super) fn fill_for_all(ground: &Ground<'_, '_>, project: &Project<'_, '_>, template: &str) -> Option<String> {
    let words = ground.words_for_all.get_or_init(|| words_for_all(project)).as_ref()?;
    project.fill_with(template, &words.each_ref().map(|(name, value)| (*name, value.as_str())))
}

fn words_for_all(project: &Project<'_, '_>) -> Option<WordsForAll> {
    let facts = project.facts;
    let sources: Vec<&str> = facts.apps().parts().flat_map(|part| part.sources.iter().copied()).collect();
    sources.first()?;
    let extensions: BTreeSet<&str> = sources.iter().map(|path| paths::extension(path)).collect();
    // A marker counts in any language, also in one with too little code to be judged.
    let all_code: BTreeSet<&str> =
        facts.apps().sources.iter().chain(&sources).map(|path| paths::extension(path)).collect();
    let alike = facts.tree.files().iter().filter(|path| all_code.contains(paths::extension(path)));
    let foreign: BTreeSet<&str> = alike
        .filter_map(|path| paths::upward(paths::parent(path)).filter(|dir| layout::is_foreign_directory(dir)).last())
        .collect();
    let built = built_folders(facts, &all_code);
    let excluded = built.iter().copied().chain(foreign).take(MAX_EXCLUDED).map(|dir| format!(":!{dir}"));
    let globs: Vec<String> =
        all_code.iter().map(|it| format!("*.{it}")).chain(excluded).map(|it| quoted(&it)).collect();
    let listed = Vec::from_iter(extensions.iter().copied()).join(",");
    let braced = if listed.contains(',') { format!("{{{listed}}}") } else { listed };
    let left_out = &Recipe::catch_all().repetitive.folders;
    let is_product = |path: &&str| !left_out.iter().any(|folder| lies_in(path, folder));
    let product: Vec<&str> = sources.iter().copied().filter(is_product).collect();
    let folders = project.outermost("", if product.is_empty() { &sources } else { &product });
    let is_searched = |dir: &&str| folders.split(' ').any(|folder| paths::is_within(dir, folder));
    let built: Vec<&str> =
        built.into_iter().chain(generated_folders(facts, &sources)).filter(is_searched).take(MAX_EXCLUDED).collect();
    let ignored = copies_by_design(facts, &folders, &extensions, &built);
    Some([
        ("all_sources", folders),
        ("all_globs", globs.join(" ")),
        ("all_extensions", braced),
        ("all_ignored", ignored),
        ("all_excluded", built.iter().map(|dir| Recipe::catch_all().repetitive.excluded.replace("{}", dir)).collect()),
    ])
}

/// For each minified bundle or file of a build, the widest folder around it that holds no source.
fn built_folders<'a>(facts: &Facts<'a>, extensions: &BTreeSet<&str>) -> BTreeSet<&'a str> {
    let is_built = |path: &&str| regex!(r"(?:^|/)(?:(?:public|static|wwwroot)/(?:.+/)?build|dist)/").is_match(path);
    let code = facts.tree.files().iter().copied().filter(|path| extensions.contains(paths::extension(path)));
    let with_sources: BTreeSet<&str> = facts.apps().sources.iter().flat_map(|path| paths::upward(path)).collect();
    let around = |file| paths::upward(paths::parent(file)).take_while(|dir| !with_sources.contains(dir)).last();
    code.filter(is_built).chain(facts.minified_bundles()).filter_map(around).filter(|dir| quoted(dir) == *dir).collect()
}

/// Those of several sources, of which two samples say at their top that a program wrote them.
fn generated_folders<'a>(facts: &Facts<'a>, sources: &[&'a str]) -> Vec<&'a str> {
    const SEVERAL: usize = 5;
    let notice = regex!(
        r"(?i)\A(?:.*\n){0,4}?\W*(?:auto-? ?generated|code generated|@generated|this file (?:is|was) (?:auto\S* ?)?generated)"
    );
    let is_generated = |path: &str| notice.is_match(&facts.tree.text(path));
    let folders = sources.chunk_by(|one, other| paths::parent(one) == paths::parent(other));
    let generated =
        folders.filter(|it| it.len() >= SEVERAL && is_generated(it[it.len() / 2]) && is_generated(it[it.len() - 1]));
    let is_whole = |it: &&[&str]| facts.tree.subdirectories(paths::parent(it[0])).is_empty();
    generated.filter(is_whole).map(|it| paths::parent(it[0])).filter(|dir| quoted(dir) == *dir).collect()
}

/// `folder` is a wildcard for one name, or for a parent's and a child's.
fn lies_in(path: &str, folder: &str) -> bool {
    let (names, wanted): (Vec<&str>, Vec<&str>) =
        (paths::parent(path).split('/').collect(), folder.split('/').collect());
    // Unlike a wildcard, the glob that is written minds the case.
    let is_named = |(name, it): (&&str, &&str)| wildcard(it, name) && it.split('*').all(|piece| name.contains(piece));
    names.windows(wanted.len()).any(|run| run.iter().zip(&wanted).all(is_named))
}

/// The flag that leaves out tests, generated code and templates, where the searched folders hold any.
fn copies_by_design(facts: &Facts<'_>, folders: &str, extensions: &BTreeSet<&str>, built: &[&str]) -> String {
    let Repetitive { folders: left_out, files: names, ignored, .. } = &Recipe::catch_all().repetitive;
    let is_searched = |path: &&&str| {
        let holds_it =
            |folder: &str| if folder.starts_with("./*") { !path.contains('/') } else { paths::is_within(path, folder) };
        extensions.contains(paths::extension(path)) && folders.split(' ').any(holds_it)
    };
    let files: Vec<&&str> = facts.tree.files().iter().filter(is_searched).collect();
    let folders = left_out.iter().filter(|it| files.iter().any(|path| lies_in(path, it)));
    let names = names.iter().filter(|it| files.iter().any(|path| wildcard(it, paths::name(path))));
    let folders = folders.map(String::as_str).chain(retired_apps(facts)).chain(built.iter().copied());
    let globs: Vec<String> =
        folders.map(|it| format!("**/{it}/**")).chain(names.map(|it| format!("**/{it}"))).collect();
    if globs.is_empty() { String::new() } else { ignored.replace("{}", &globs.join(",")) }
}

/// Those that the root instructions call legacy or deprecated, where nobody would act on a finding.
fn retired_apps<'a>(facts: &Facts<'a>) -> Vec<&'a str> {
    let statement =
        regex!(r"(?i)`([\w./-]+?)/?`(?: \([\w ]+\))? (?:is|holds) (?:the |a |our )?(?:legacy|deprecated)\b");
    let found = facts.docs().instructions.iter().flat_map(|page| statement.captures_iter(&page.text));
    let names: Vec<String> = found.map(|it| it[1].to_owned()).collect();
    let is_named = |app: &&str| quoted(app) == *app && names.iter().any(|it| it == app || it == paths::name(app));
    facts.apps().list.iter().map(|app| app.path).filter(is_named).collect()
}

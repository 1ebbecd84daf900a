//! Conventions that docs state, or that a service or a home-made script keeps.

use std::collections::BTreeMap;

use crate::evidence::{Link, list};
use crate::facts::apps::Part;
use crate::facts::graph::Kind;
use crate::parse::text::line_at;
use crate::pattern::regex;
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Gap, Proof};
use crate::support::paths;

pub(super) fn naming_documented<'a>(facts: &RubricFacts<'_, 'a>, _: &Part<'a>) -> Attempt {
    facts.caches.naming_documented.get_or_init(|| find_naming_documented(facts)).clone()
}

fn find_naming_documented(facts: &RubricFacts<'_, '_>) -> Attempt {
    let style = regex!(
        r"(?i)\b(?:(?:upper|lower)[ -]?)?(?:camel|pascal|snake|kebab|dash|title|studly)[ _-]?case|\bcapwords\b|\blower[ -]?case\b|\bhyphenated\b"
    );
    let pattern = regex!(
        r"`[^`\s]*(?:\*[_.]|[_.]\*|\*[A-Z]|<\w[\w -]*>|\{\w+\}|\[\w+\][._A-Z])[^`\s]*`|(?i:suffix|prefix|end(?:s|ing)? (?:in|with)|start(?:s|ing)? with)\w*\W{1,3}`|` (?:suffix|prefix)"
    );
    let kinds = [
        ("files", regex!(r"(?i)\bfile(?:s|names?)?\b|\bmodules?\b")),
        ("directories", regex!(r"(?i)\b(?:director(?:y|ies)|folders?|dirs?|package names?)\b")),
        ("types", regex!(r"(?i)\b(?:types?|class(?:es)?|structs?|interfaces?|components?|enums?|traits?)\b")),
        ("tests", regex!(r"(?i)\b(?:tests?|specs?)\b")),
    ];
    let mut stated: BTreeMap<&str, Link> = BTreeMap::new();
    for page in &facts.docs().contributor {
        let sentences = page
            .all_lines()
            .filter(|(line, _)| !page.is_in_block(*line))
            .flat_map(|(line, text)| text.split(". ").map(move |it| (line, it)));
        for (line, text) in sentences.filter(|(_, text)| style.is_match(text) || pattern.is_match(text)) {
            let prose = regex!(r"`[^`]*`").replace_all(text, " ");
            let is_about_names = regex!(r"(?i)\bnam(?:e|ed|es|ing)\b|suffix|prefix|pattern")
                .is_match(&format!("{prose} {}", page.section_at(line).title));
            // "Test files end in `.test.ts`" is about tests alone.
            let prose = regex!(r"(?i)\b(tests?|specs?) (?:files?|class(?:es)?|modules?)").replace_all(&prose, "$1");
            let mut named: Vec<_> =
                kinds.iter().filter_map(|(kind, words)| Some((words.find(&prose)?.start(), *kind))).collect();
            named.sort_unstable();
            // One case style can serve several kinds in a sentence, but each pattern serves one.
            let served = if style.is_match(text) { usize::MAX } else { pattern.find_iter(text).count() };
            for (_, kind) in named
                .into_iter()
                .take(served)
                .filter(|(_, kind)| style.is_match(text) || is_about_names || *kind == "tests")
            {
                stated.entry(kind).or_insert_with(|| page.link(line));
            }
        }
    }
    let names: Vec<&str> = stated.keys().copied().collect();
    let proof = Proof::of_chain(stated.into_values().collect()).ok_or_else(Miss::default)?;
    if names.len() >= 3 {
        return Ok(proof.noting(format!("the docs give naming rules for {}", list(&names, 4))));
    }
    let gap =
        Gap::missing(format!("the docs give a naming rule only for {}, and no linter checks names", list(&names, 4)));
    Err(Miss::near(Nearness::Related, gap.along(proof.chain().to_vec())))
}

pub(super) fn markers_forbidden<'a>(facts: &RubricFacts<'_, 'a>, _: &Part<'a>) -> Attempt {
    facts.caches.markers_forbidden.get_or_init(|| find_markers_forbidden(facts)).clone()
}

fn find_markers_forbidden(facts: &RubricFacts<'_, '_>) -> Attempt {
    let forbids = regex!(
        r"(?:\b(?i:no|never|not|don't|avoid|without)\b[^.\n]{0,40}\b(?:TODO|FIXME)s?\b|\b(?:TODO|FIXME)s?\b[^.\n]{0,40}(?i:not allowed|forbidden|banned|prohibited|not permitted))"
    );
    let rule = facts.docs().contributor.iter().find_map(|page| page.find(forbids)).ok_or_else(Miss::default)?;
    let catalog = facts.catalog;
    let first = facts.tree.search_first(&facts.apps().sources, |path, text| {
        let mut markers = regex!(r"\b(?:TODO|FIXME|HACK|XXX)\b").find_iter(text).peekable();
        markers.peek()?;
        let regions = crate::facts::syntax_of(catalog, path).regions(text);
        let marker = markers
            .find(|it| crate::parse::code::region_at(&regions, it.start()) != Some(crate::parse::code::Region::Text))?;
        Some(Link::new(path, line_at(text, marker.start()), marker.as_str()))
    });
    match first {
        None => Ok(Proof::new(rule).noting("the docs forbid markers, and the sources have none")),
        Some(marker) => Err(Miss::near(
            Nearness::Runs,
            Gap::missing("the docs forbid markers, but the sources have some and nothing lists them")
                .along(vec![rule, marker]),
        )),
    }
}

/// Sonar and Code Climate look for duplicates unless they are told not to.
pub(super) fn duplication_left_on<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let names = ["sonar-project.properties", ".sonarcloud.properties", ".codeclimate.y*ml", ".codeclimate.json"];
    first_passing(part.upward().into_iter().flat_map(|dir| facts.tree.find_all(dir, &names)).map(|path| {
        let data = facts.tree.data(path);
        let is_off = |key: &str| data.select(key).iter().any(|it| it.is_false());
        let excludes_all =
            data["sonar.cpd.exclusions"].words().iter().any(|it| matches!(*it, "**" | "**/*" | "**/*.*"));
        let both_checks_off = is_off("checks.similar-code.enabled") && is_off("checks.identical-code.enabled");
        let is_on = data.has_content() && !excludes_all && !is_off("*.duplication.enabled") && !both_checks_off;
        let link = Link::new(path, 1, "");
        is_on.then(|| Proof::new(link.clone())).ok_or_else(|| {
            Miss::near(Nearness::Configured, Gap::missing(format!("{path} does not leave duplication on")).at(link))
        })
    }))
}

/// A declared check that counts the lines of source files against a number.
pub(super) fn size_script<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    facts.caches.size_scripts.get(part.extension.to_owned(), || find_size_script(facts, part.extension))
}

fn find_size_script(facts: &RubricFacts<'_, '_>, extension: &str) -> Attempt {
    let graph = facts.graph();
    let named = regex!(
        r"(?i)(?:file|function|module)s?[-_]?(?:size|length|lines)|(?:max|check)[-_]?(?:loc|lines)\b|line[-_]?(?:count|limit|budget)"
    );
    let limit = regex!(r"(?:-gt|-ge|>=?)\s*\d{2,}");
    let check = graph.entries.iter().map(|entry| graph.run_by(entry)).find_map(|run| {
        let by_name = run.iter().find(|it| {
            let is_named = it.kind == Kind::Script && named.is_match(paths::name(it.program()));
            is_named
                && facts.tree.file(it.program()).is_some_and(|path| {
                    regex!(r"(?i)(?:max|limit|threshold)\w*\W+\d{2,}").is_match(&facts.code(path))
                        && regex!(r"(?i)lines?\b|wc -l").is_match(&facts.code(path))
                })
        });
        let counts = run.iter().position(|it| {
            let counts_lines = &crate::catalog::grammar().idioms.counts_lines;
            it.kind == Kind::Utility && counts_lines.is(&it.words)
        });
        let names_sources = || run.iter().any(|it| it.arguments().contains(&format!(".{extension}")));
        let by_count = counts
            .filter(|_| names_sources())
            .and_then(|at| run[at..].iter().take(4).find(|it| limit.is_match(&it.arguments())));
        by_name.filter(|it| it.last_link().is_some()).or(by_count)
    });
    check.and_then(|it| Proof::of_chain(it.chain())).map_or_else(|| found(None), Ok)
}

//! Tests that need a database nobody mentioned fail for a reason that the code does not show.
//!
//! Services are matched by name, so this is the one signal whose determinism is marked as narrowed.

use std::collections::BTreeMap;

use crate::evidence::{Link, list};
use crate::facts::containers::Service;
use crate::facts::services::{Driver, FAMILIES};
use crate::parse::text::{line_around, line_at};
use crate::pattern::{any_wildcard, compile, regex};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Case, Gap, Proof, Verdict};

const SERVICE_KEYS: [&str; 10] =
    ["*_URL", "*_DSN", "*_HOST", "*_API_KEY", "DATABASE_*", "REDIS_*", "QUEUE_*", "CACHE_*", "MAIL_*", "S3_*"];

/// A variable or a driver that points at a service.
struct Need {
    link: Link,
    /// What its name and value say, in lower case.
    words: Vec<String>,
    purpose: Option<&'static str>,
    is_variable: bool,
}

fn words_of(text: &str) -> Vec<String> {
    text.to_ascii_lowercase()
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

fn is_in_process(word: &str) -> bool {
    regex!(r"^(?:sqlite3?|h2|hsqldb|derby|localdb|array|log|file|filebased|sync|async|inline|null|memory|locmem|dummy|console|disk|local|public|cookie|database|db|solid|good|delayed|letter|test|sendmail)$").is_match(word)
}

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let facts = case.facts;
    let drivers = facts.drivers();
    let services = facts.compose_services();
    let built: Vec<&str> = services.iter().filter(|it| it.context.is_some()).map(|it| it.name.as_str()).collect();
    let mut collected: BTreeMap<String, Result<Link, Link>> = BTreeMap::new();
    for service in services.iter().filter(|it| !built.contains(&it.name.as_str()) && !it.image.is_empty()) {
        collected.entry(service.name.clone()).or_insert(Ok(service.link()));
    }
    for need in needs(facts, &drivers.used).into_iter().filter(|need| !drivers.unused_keys.contains(&need.link.text)) {
        collected
            .entry(need.link.text.clone())
            .or_insert_with(|| provision(facts, &need, services, &drivers.used).ok_or(need.link));
    }
    if collected.is_empty() {
        return Verdict::skipped("no compose service, service variable or framework driver was found");
    }
    let remark = format!("Collected: {}.", list(&collected.keys().collect::<Vec<_>>(), 40));
    let (mut gaps, mut passing_items) = (Vec::new(), Vec::new());
    for (name, mapped) in collected {
        match mapped {
            Ok(link) => passing_items.push((name, link)),
            Err(link) => gaps.push(
                Gap::missing(format!("{name} maps to no compose service, doc or substitute")).at(link).about(name),
            ),
        }
    }
    let proof = Proof::of_chain(passing_items.iter().take(3).map(|(_, link)| link.clone()).collect())
        .map(|it| it.noting("each maps to a service, a doc or a substitute"));
    Verdict::itemised(proof, gaps, passing_items, remark)
}

fn needs(facts: &RubricFacts<'_, '_>, drivers: &[Driver]) -> Vec<Need> {
    let variables = facts.variables();
    let keys = variables.examples.iter().filter(|key| !crate::facts::layout::is_excluded(key.path));
    let links = variables.read.values().cloned().chain(keys.clone().map(|key| key.link()));
    let variable = |link: Link| {
        let value = keys.clone().find(|key| key.name == link.text).map_or("", |key| &key.value);
        // Of an address, only the scheme and the host say what it points at.
        let address = regex!(r"^(\w+)[\w+]*:(?://(?:[^@/]*@)?([\w-]*))?").captures(value);
        let said = address.map_or_else(
            || value.to_owned(),
            |it| format!("{} {}", &it[1], it.get(2).map_or("", |host| host.as_str())),
        );
        let purposes = [
            ("database", "database"),
            ("db", "database"),
            ("cache", "cache"),
            ("queue", "queue"),
            ("broker", "queue"),
            ("mail", "mail"),
            ("email", "mail"),
            ("smtp", "mail"),
            ("s3", "storage"),
        ];
        let named = words_of(&link.text);
        let purpose = purposes.iter().find(|(word, _)| named.iter().any(|it| it == word)).map(|(_, purpose)| *purpose);
        Need { words: [words_of(&said), vec![String::new()], named].concat(), link, purpose, is_variable: true }
    };
    let driver = |driver: &Driver| Need {
        link: driver.link.clone(),
        words: words_of(&driver.link.text),
        purpose: Some(driver.purpose),
        is_variable: false,
    };
    links
        .filter(|link| any_wildcard(&SERVICE_KEYS, &link.text))
        .map(variable)
        .chain(drivers.iter().map(driver))
        .collect()
}

/// Where a need is met: in the process, by a compose service, or by a doc.
fn provision(facts: &RubricFacts<'_, '_>, need: &Need, services: &[Service<'_>], drivers: &[Driver]) -> Option<Link> {
    let is_own_address = regex!(r"^(?:APP|ASSET)_(?:URL|HOST)$").is_match(&need.link.text);
    if is_own_address || need.words.iter().take(2).take_while(|it| !it.is_empty()).any(|word| is_in_process(word)) {
        return Some(need.link.clone());
    }
    let named: Vec<_> =
        FAMILIES.iter().filter(|(_, known)| need.words.iter().any(|word| known.contains(&word.as_str()))).collect();
    let serving = FAMILIES
        .iter()
        .filter(|(purposes, _)| named.is_empty() && need.purpose.is_some_and(|it| purposes.contains(&it)));
    let family: Vec<&str> = named.iter().copied().chain(serving).flat_map(|(_, known)| known.iter().copied()).collect();
    let matches = |service: &&Service<'_>| {
        let own = words_of(&format!("{} {}", service.name, service.image));
        need.words.contains(&service.name.to_ascii_lowercase())
            || own.iter().any(|word| family.contains(&word.as_str()))
            || need.words.iter().any(|it| it.len() > 4 && own.contains(it))
    };
    let substitute = || {
        drivers.iter().find(|it| {
            need.is_variable
                && Some(it.purpose) == need.purpose
                && words_of(&it.link.text).iter().take(2).any(|it| is_in_process(it))
        })
    };
    (services.iter().find(matches).map(Service::link))
        .or_else(|| need.is_variable.then(|| facts.doc_naming(&need.link.text)).flatten())
        .or_else(|| substitute().map(|driver| driver.link.clone()))
        .or_else(|| how_to_provision(facts, &family))
}

/// A line of a doc that tells how to get one of a family, or a devcontainer feature that brings it.
fn how_to_provision(facts: &RubricFacts<'_, '_>, family: &[&str]) -> Option<Link> {
    let words: Vec<&str> = family.iter().copied().filter(|word| word.len() > 3 || *word == "s3").collect();
    words.first()?;
    facts.caches.provisions.get(words.join("|"), || find_provision(facts, &words))
}

fn find_provision(facts: &RubricFacts<'_, '_>, words: &[&str]) -> Option<Link> {
    let named = compile(&format!(r"(?i)\b(?:{})\b", words.join("|"))).ok()?;
    let provisions = regex!(
        r"(?i)install|docker|container|brew |start|running|provision|requir|\bneed|set ?up|createdb|\d+\.\d|\d\+|features/|mailpit|localstack"
    );
    let devcontainers = facts.devcontainers().into_iter().map(|path| (path, facts.code(path))).collect::<Vec<_>>();
    facts.searchable_docs().iter().chain(&devcontainers).find_map(|(path, text)| {
        let at = named.find_iter(text).map(|it| it.start()).find(|&at| provisions.is_match(line_around(text, at)))?;
        Some(Link::new(path, line_at(text, at), regex!(r"://\S*@").replace_all(line_around(text, at), "://")))
    })
}

//! The databases, caches, queues and mailers that a framework's configuration uses in development.

use std::collections::BTreeSet;

use super::{Projects, layout};
use crate::evidence::Link;
use crate::parse::code::closing;
use crate::parse::text::{line_at, numbered};
use crate::pattern::{Regex, any_wildcard, regex};
use crate::support::paths;

/// Each family of services: the purposes that it can serve, and the words by which it is known.
pub(crate) const FAMILIES: [(&[&str], &[&str]); 13] = [
    (&["database"], &["postgres", "postgresql", "pg", "pgsql", "postgis", "pgvector", "timescaledb"]),
    (&["database"], &["mysql", "mysql2", "mariadb", "trilogy"]),
    (&["database"], &["sqlserver", "mssql", "sqlsrv", "sql server"]),
    (&["database"], &["mongo", "mongodb"]),
    (&["cache", "queue"], &["redis", "valkey", "keydb", "dragonfly", "sidekiq", "resque"]),
    (&["cache"], &["memcached", "memcache", "mem"]),
    (&["queue"], &["rabbitmq", "amqp", "rabbit"]),
    (&["queue"], &["kafka", "redpanda"]),
    (&["mail"], &["smtp", "mailpit", "mailhog", "maildev", "mailcatcher", "smtp4dev"]),
    (&["storage"], &["s3", "minio", "localstack", "azurite", "seaweedfs"]),
    (&[], &["elasticsearch", "opensearch", "elastic"]),
    (&[], &["meilisearch", "meili"]),
    (&[], &["clickhouse"]),
];

pub(crate) struct Driver {
    /// `database`, `cache`, `queue`, `mail` or `storage`.
    pub(crate) purpose: &'static str,
    /// The driver's name or the start of its address. Never a whole address, which may hold a password.
    pub(crate) link: Link,
}

#[derive(Default)]
pub(crate) struct Drivers {
    pub(crate) used: Vec<Driver>,
    /// The variables that only drivers read which the framework lists and does not use by default.
    pub(crate) unused_keys: BTreeSet<String>,
}

impl Drivers {
    fn add(&mut self, purpose: &'static str, path: &str, line: usize, name: &str) {
        self.used.push(Driver { purpose, link: Link::new(path, line, name) });
    }

    fn add_matches(&mut self, purpose: &'static str, path: &str, code: &str, pattern: &Regex) {
        for name in pattern.captures_iter(code).filter_map(|it| it.iter().skip(1).flatten().next()) {
            self.add(purpose, path, line_at(code, name.start()), name.as_str());
        }
    }
}

impl<'a> Projects<'a> {
    pub(crate) fn drivers(&self) -> Drivers {
        let mut drivers = Drivers::default();
        for &path in self.tree.files() {
            let (name, folder) = (paths::name(path), paths::name(paths::parent(path)));
            let reader: fn(&Self, &'a str, &mut Drivers) = match paths::extension(path) {
                "php" if folder == "config" => Self::laravel,
                "py" if name.contains("settings") || folder == "settings" => Self::django,
                "yml" | "yaml" | "properties" if name.starts_with("application") => Self::spring,
                "yml" | "sample" | "example" | "rb"
                    if folder == "config" || path.ends_with("config/environments/development.rb") =>
                {
                    Self::rails
                }
                "json" if any_wildcard(&["appsettings.json", "appsettings.Development.json"], name) => Self::dotnet,
                "prisma" => Self::node,
                "js" | "ts" | "json" | "cjs" | "mjs"
                    if any_wildcard(&["knexfile.*", "ormconfig.*", "data-source.*"], name) =>
                {
                    Self::node
                }
                _ => continue,
            };
            if !layout::is_excluded(path) && !regex!(r"(?i)prod|staging|test").is_match(name) {
                reader(self, path, &mut drivers);
            }
        }
        drivers
    }

    fn laravel(&self, path: &'a str, drivers: &mut Drivers) {
        let purposes = [
            ("database", "database"),
            ("queue", "queue"),
            ("cache", "cache"),
            ("mail", "mail"),
            ("filesystems", "storage"),
            ("session", "cache"),
        ];
        let Some((_, purpose)) = purposes.into_iter().find(|(name, _)| *name == paths::stem(path)) else { return };
        let code = self.code(path);
        let Some(default) =
            regex!(r"'(?:default|driver)'\s*=>\s*(?:env\(\s*'(\w+)'\s*,\s*(?:env\([^,]*,\s*)?)?'([\w-]+)'")
                .captures(&code)
        else {
            return;
        };
        let example = self
            .variables()
            .examples
            .iter()
            .find(|key| Some(key.name.as_str()) == default.get(1).map(|it| it.as_str()) && !key.value.is_empty());
        let chosen =
            example.filter(|key| paths::stem(paths::name(key.path)) == ".env").map_or(&default[2], |key| &key.value);
        drivers.add(purpose, path, line_at(&code, default.get(0).map_or(0, |it| it.start())), chosen);
        let keys = |text: &str| {
            regex!(r"env\(\s*'(\w+)'").captures_iter(text).map(|it| it[1].to_owned()).collect::<BTreeSet<_>>()
        };
        let block =
            regex!(r"'([\w-]+)'\s*=>\s*\[").captures_iter(&code).find(|it| it[1] == *chosen).and_then(|it| it.get(0));
        let own = block
            .and_then(|start| Some(keys(&code[start.start()..closing(code.as_bytes(), start.start(), b'[', b']')?])))
            .unwrap_or_default();
        drivers.unused_keys.extend(keys(&code).difference(&own).cloned());
    }

    fn django(&self, path: &'a str, drivers: &mut Drivers) {
        let code = self.code(path);
        let settings = [
            ("database", regex!(r#"(?s)\A.*?["']ENGINE["']\s*:[^\n]*?backends\.(\w+)"#)),
            ("cache", regex!(r#"(?s)\A.*?["']BACKEND["']\s*:[^\n]*?(?:cache\.backends\.(\w+)|django_(redis))"#)),
            ("mail", regex!(r"(?m)^EMAIL_BACKEND\b[^\n]*?backends\.(\w+)")),
            ("queue", regex!(r#"(?m)^CELERY_BROKER_URL\b[^\n]*?["'](\w+)://"#)),
            ("storage", regex!(r"(?s)\bSTORAGES\s*=.*?storages\.backends\.(s3|gcloud|azure)")),
        ];
        settings.into_iter().for_each(|(purpose, pattern)| drivers.add_matches(purpose, path, &code, pattern));
    }

    fn spring(&self, path: &'a str, drivers: &mut Drivers) {
        let data = self.tree.data(path);
        let keys = [
            ("database", "datasource.url"),
            ("cache", "data.redis"),
            ("cache", "redis"),
            ("queue", "rabbitmq"),
            ("queue", "kafka"),
            ("mail", "mail"),
        ];
        for (purpose, key) in keys {
            let full = format!("spring.{key}");
            let flat = data.entries().iter().find(|(name, _)| name.starts_with(&full)).map(|(_, node)| node);
            let Some(node) = flat.or(data.select(&full).pop()) else { continue };
            let engine = regex!(r"jdbc:(?:tc:)?(\w+)").captures(node.str());
            let name = engine
                .as_ref()
                .map_or(if purpose == "database" { purpose } else { key.trim_start_matches("data.") }, |it| &it[1]);
            drivers.add(purpose, path, node.line, name);
        }
    }

    /// Rails runs its YAML through ERB first, so it is read line by line.
    fn rails(&self, path: &'a str, drivers: &mut Drivers) {
        let code = self.code(path);
        let purpose = match paths::name(path).split('.').next() {
            Some("database") => "database",
            Some("cable") => "queue",
            Some("development") => {
                drivers.add_matches("cache", path, &code, regex!(r"cache_store\s*=\s*:(\w+)"));
                drivers.add_matches("queue", path, &code, regex!(r"queue_adapter\s*=\s*:(\w+)"));
                drivers.add_matches("mail", path, &code, regex!(r"delivery_method\s*=\s*:(\w+)"));
                return drivers.add_matches("storage", path, &code, regex!(r"active_storage\.service\s*=\s*:(\w+)"));
            }
            _ => return,
        };
        let in_development =
            numbered(&code).take_while(|(_, text)| !text.starts_with("production:") && !text.starts_with("test:"));
        if let Some((line, adapter)) = in_development
            .filter_map(|(line, text)| Some((line, regex!(r"^\s+adapter:\s*(\w+)").captures(text)?)))
            .last()
        {
            drivers.add(purpose, path, line, &adapter[1]);
        }
    }

    fn dotnet(&self, path: &'a str, drivers: &mut Drivers) {
        let engines = [
            ("sqlite", regex!(r"(?i)\.(?:db|sqlite3?)\b|:memory:")),
            ("localdb", regex!(r"(?i)\(localdb\)")),
            ("postgres", regex!(r"(?i)\bhost=|5432")),
            ("mysql", regex!(r"(?i)\buid=|3306")),
            ("sqlserver", regex!(r"(?i)\bserver=|initial catalog")),
            ("rabbitmq", regex!(r"amqp://")),
            ("redis", regex!(r"6379")),
            ("mongodb", regex!(r"mongodb")),
        ];
        for (name, node) in self.tree.data(path)["ConnectionStrings"].entries() {
            let engine = engines
                .iter()
                .find(|(_, pattern)| pattern.is_match(node.str()))
                .map_or(name.as_str(), |(engine, _)| engine);
            drivers.add("database", path, node.line, engine);
        }
    }

    fn node(&self, path: &'a str, drivers: &mut Drivers) {
        let engine = regex!(
            r#"(?s)\A.*?(?:datasource\s+\w+\s*\{[^}]*?provider\s*=\s*"(\w+)|\b(?:client|type)["']?\s*:\s*["']([\w-]+))"#
        );
        drivers.add_matches("database", path, &self.code(path), engine);
    }
}

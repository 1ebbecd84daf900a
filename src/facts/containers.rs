//! Compose files, Dockerfiles, devcontainers and other deployment files.

use std::collections::HashMap;

use super::{Projects, layout};
use crate::evidence::Link;
use crate::parse::text::logical_lines;
use crate::parse::{Node, shell};
use crate::pattern::{Captures, any_wildcard, regex};
use crate::support::paths;

pub(crate) struct Service<'a> {
    pub(crate) name: String,
    pub(crate) file: &'a str,
    pub(crate) line: usize,
    pub(crate) image: String,
    /// The build context, where that is a directory of this repository.
    pub(crate) context: Option<&'a str>,
    pub(crate) dockerfile: Option<&'a str>,
    /// The repository's directories that it mounts, each with its place in the container.
    pub(crate) mounts: Vec<(&'a str, String)>,
    pub(crate) working_directory: String,
    pub(crate) command: String,
}

impl Service<'_> {
    pub(crate) fn link(&self) -> Link {
        Link::new(self.file, self.line, &self.name)
    }
}

pub(crate) fn is_compose_file(path: &str) -> bool {
    any_wildcard(&["compose.y*ml", "compose.*.y*ml", "compose-*.y*ml", "docker-compose*.y*ml"], paths::name(path))
}

pub(crate) fn is_dockerfile(path: &str) -> bool {
    let name = paths::name(path);
    any_wildcard(&["Dockerfile*", "*.Dockerfile", "Containerfile*"], name) && !name.ends_with("ignore")
}

/// Splits an image reference into its repository, tag and whether it has a digest.
pub(crate) fn split_image(image: &str) -> (&str, &str, bool) {
    let (named, digest) = image.split_once('@').unwrap_or((image, ""));
    let (repository, tag) = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((named, ""));
    (repository, tag, digest.starts_with("sha256:"))
}

/// Expands `$NAME`, `${NAME}` and `${NAME:-default}`, leaving what is unknown.
fn expand(text: &str, values: &HashMap<String, String>) -> String {
    let reference = regex!(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)");
    let value = |found: &Captures<'_>| {
        let known = found.get(1).or(found.get(3)).and_then(|name| values.get(name.as_str())).map(String::as_str);
        known.or(found.get(2).map(|default| default.as_str())).unwrap_or(&found[0]).to_owned()
    };
    crate::evidence::shorten(&reference.replace_all(text, value), 1000)
}

impl<'a> Projects<'a> {
    /// The services of every compose file outside excluded paths, and of the devcontainer's.
    pub(crate) fn compose_services(&self) -> &[Service<'a>] {
        self.compose.get_or_init(|| {
            let counts = |path: &str| !layout::is_excluded(path) || path.starts_with(".devcontainer/");
            let files = self.tree.files().iter().filter(|path| is_compose_file(path) && counts(path));
            files.flat_map(|file| self.services_in(file)).collect()
        })
    }

    pub(crate) fn services_in(&self, file: &'a str) -> Vec<Service<'a>> {
        let data = self.tree.data(file);
        let text = |node: &Node| expand(node.str(), &HashMap::new());
        let directory = |relative: &str| self.tree.directory(&paths::join(paths::parent(file), relative)?);
        let service = |(name, node): &(String, Node)| {
            let build = &node["build"];
            let context = build.exists().then(|| directory(&text(build["context"].or(build)))).flatten();
            let dockerfile = build["dockerfile"].text().unwrap_or("Dockerfile");
            let mount = |volume: &Node| {
                let short = text(volume);
                let mut pieces = short.split(':');
                let source = volume["source"].text().or_else(|| pieces.next()).filter(|it| it.starts_with('.'))?;
                Some((directory(source)?, volume["target"].text().or_else(|| pieces.next())?.to_owned()))
            };
            let command = &node["command"];
            Service {
                name: name.clone(),
                file,
                line: node.line,
                image: text(&node["image"]),
                context,
                dockerfile: context.and_then(|context| self.tree.file_at(context, dockerfile)),
                mounts: node["volumes"].items().iter().filter_map(mount).collect(),
                working_directory: text(&node["working_dir"]),
                command: if command.is_list() { shell::join(&command.texts()) } else { text(command) },
            }
        };
        data["services"].entries().iter().filter(|(_, node)| node.is_map()).map(service).collect()
    }

    /// The source directories that a deployment file maps.
    pub(super) fn deployed_directories(&self) -> Vec<&'a str> {
        let in_use = self.compose_services().iter().filter(|service| !layout::is_excluded(service.file));
        let mut dirs: Vec<&str> = in_use.filter_map(|service| service.context).collect();
        for &path in self.tree.files() {
            let maps_its_directory = match paths::name(path) {
                "Procfile" | "serverless.yml" | "serverless.yaml" => !layout::is_excluded(path),
                "fly.toml" => !layout::is_excluded(path) && !self.tree.data(path)["build"]["image"].exists(),
                _ => false,
            };
            if maps_its_directory && !self.code(path).trim().is_empty() {
                dirs.push(paths::parent(path));
            }
        }
        dirs
    }

    /// A Dockerfile's instructions in upper case, each linked with its arguments, `ARG`s expanded.
    pub(crate) fn dockerfile(&self, path: &'a str) -> Vec<(String, Link)> {
        let (mut arguments, mut instructions) = (HashMap::new(), Vec::new());
        for (line, text) in logical_lines(&self.code(path)) {
            let Some((keyword, rest)) = text.trim().split_once([' ', '\t']) else { continue };
            let (keyword, rest) = (keyword.to_ascii_uppercase(), expand(rest.trim(), &arguments));
            if keyword == "ARG" {
                let pairs = rest.split_whitespace().filter_map(|pair| pair.split_once('='));
                arguments
                    .extend(pairs.map(|(name, value)| (name.to_owned(), value.trim_matches(['"', '\'']).to_owned())));
            }
            instructions.push((keyword, Link::new(path, line, "").saying(rest)));
        }
        instructions
    }

    /// The image of each stage.
    pub(crate) fn base_images(&self, dockerfile: &'a str) -> Vec<Link> {
        let image = |(keyword, link): (String, Link)| {
            let mut words = link.text.split_whitespace().filter(|word| !word.starts_with("--"));
            let image = words.next().filter(|_| keyword == "FROM")?.to_owned();
            Some(link.saying(image))
        };
        self.dockerfile(dockerfile).into_iter().filter_map(image).collect()
    }

    pub(crate) fn devcontainers(&self) -> Vec<&'a str> {
        let places = [".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json"];
        self.tree.find_all("", &places)
    }

    /// The committed Dockerfile that a devcontainer builds.
    pub(crate) fn devcontainer_dockerfile(&self, definition: &'a str) -> Option<&'a str> {
        let data = self.tree.data(definition);
        let named = data["build"]["dockerfile"].or(&data["build"]["dockerFile"]).or(&data["dockerFile"]).text()?;
        self.tree.file_at(paths::parent(definition), named)
    }

    /// The services of the committed compose files that a devcontainer names.
    pub(crate) fn devcontainer_services(&self, definition: &'a str) -> Vec<Service<'a>> {
        let data = self.tree.data(definition);
        let files = data["dockerComposeFile"].texts().into_iter();
        files
            .filter_map(|it| self.tree.file_at(paths::parent(definition), it))
            .flat_map(|it| self.services_in(it))
            .collect()
    }

    /// The images that a devcontainer runs in or builds on.
    pub(crate) fn devcontainer_images(&self, definition: &'a str) -> Vec<Link> {
        let data = self.tree.data(definition);
        let mut images = Vec::from_iter(data["image"].text().map(|it| Link::new(definition, data["image"].line, it)));
        let mut dockerfiles = Vec::from_iter(self.devcontainer_dockerfile(definition));
        for service in self.devcontainer_services(definition).iter().filter(|it| it.name == data["service"].str()) {
            images.push(service.link().saying(&service.image));
            dockerfiles.extend(service.dockerfile);
        }
        images.extend(dockerfiles.into_iter().flat_map(|dockerfile| self.base_images(dockerfile)));
        images
    }
}

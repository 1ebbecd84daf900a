//! Of some lockfiles a scan asks only whether they are whole, and a tree of all they hold would take a sixth of its time.

use memchr::memmem;
use serde::de::IgnoredAny;

use crate::catalog::PackageManager;
use crate::parse::{Format, Node};

const PARSED_BYTES: usize = 16 << 10;

/// The first entries of a long lockfile that looks whole. `None` for a file that must be parsed to its end.
pub(super) fn opening(path: &str, format: Format, text: &str) -> Option<Node> {
    (text.len() > 4 * PARSED_BYTES && PackageManager::of_lockfile(path)?.opening_is_enough).then_some(())?;
    let (bytes, start) = (text.as_bytes(), &text.as_bytes()[..PARSED_BYTES]);
    let opening = if format == Format::Json {
        serde_json::from_str::<IgnoredAny>(text).ok()?;
        let first_inner_object = memchr::memchr_iter(b'{', start).nth(1)?;
        format.parse(&[&text[..first_inner_object], "{}}"].concat())
    } else {
        let markers = ["\n<<<<<<<", "\n=======", "\n>>>>>>>"];
        markers.iter().all(|it| memmem::find(bytes, it.as_bytes()).is_none()).then_some(())?;
        format.parse(&text[..memmem::rfind(start, b"\n\n")?])
    };
    opening.ok().filter(Node::has_content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_npm_lockfile_is_taken_by_its_opening_only_while_it_is_whole() {
        let entries = "\"node_modules/a\": { \"version\": \"1.0.0\" },\n".repeat(4000);
        let whole = format!("{{ \"lockfileVersion\": 3, \"packages\": {{\n{entries}\"\": {{}} }} }}\n");
        let read = |path, text: &str| opening(path, Format::Json, text).map(|it| it["lockfileVersion"].number());
        assert_eq!(read("package-lock.json", &whole), Some(Some(3.0)));
        assert_eq!(read("package-lock.json", &whole[..whole.len() - 3]), None);
        assert_eq!(read("package-lock.json", &whole.replace("\"\": {}", "<<<<<<< HEAD")), None);
        assert_eq!(read("package.json", &whole), None);
    }
}

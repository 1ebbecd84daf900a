//! Paths inside a scanned tree: relative, `/`-separated, with the empty string for the root.

/// Paths are short, and the searchers of `str` take long to get ready.
fn last(text: &str, byte: u8) -> Option<usize> {
    memchr::memrchr(byte, text.as_bytes())
}

/// The names in a path. On texts this short, `split` spends most of its time getting ready.
pub(crate) fn segments(mut path: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::from_fn(move || {
        let end = path.bytes().position(|it| it == b'/').or((!path.is_empty()).then_some(path.len()))?;
        let segment = &path[..end];
        path = path.get(end + 1..).unwrap_or_default();
        Some(segment)
    });
    all.filter(|segment| !segment.is_empty())
}

/// A stored name as text. A byte that is no UTF-8 becomes `%E9`, so that two such names stay two.
pub(crate) fn from_bytes(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let escaped = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| format!("{text}%{byte:02X}"))
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(escaped).collect::<String>().into(), Into::into)
}

pub(crate) fn parent(path: &str) -> &str {
    &path[..last(path, b'/').unwrap_or_default()]
}

pub(crate) fn name(path: &str) -> &str {
    &path[last(path, b'/').map_or(0, |at| at + 1)..]
}

/// The text after the last dot of the name. A leading dot starts no extension.
pub(crate) fn extension(path: &str) -> &str {
    let bytes = path.as_bytes();
    let dot = bytes.iter().rposition(|it| matches!(it, b'.' | b'/'));
    dot.filter(|&at| at > 0 && bytes[at] == b'.' && bytes[at - 1] != b'/').map_or("", |at| &path[at + 1..])
}

pub(crate) fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(name(path), |(stem, _)| stem)
}

pub(crate) fn child(dir: &str, name: &str) -> String {
    if dir.is_empty() { name.to_owned() } else { [dir, "/", name].concat() }
}

/// Resolves `relative` against `dir`. `None` when it is absolute or leaves the tree.
pub(crate) fn join(dir: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) {
        return None;
    }
    let mut path = String::with_capacity(dir.len() + relative.len() + 1);
    let push = |path: &mut String, segment: &str| path.extend([if path.is_empty() { "" } else { "/" }, segment]);
    segments(dir).for_each(|segment| push(&mut path, segment));
    for segment in relative.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ => push(&mut path, segment),
        }
    }
    Some(path)
}

/// `path` relative to `dir`, when it is `dir` or lies below it.
pub(crate) fn strip<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    if dir.is_empty() {
        return Some(path);
    }
    let rest = path.strip_prefix(dir)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub(crate) fn is_within(path: &str, dir: &str) -> bool {
    strip(path, dir).is_some()
}

/// `dir` itself, then each directory above it, ending with the root.
pub(crate) fn upward(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// The directory segments of a file's path.
pub(crate) fn directories(path: &str) -> impl Iterator<Item = &str> {
    segments(parent(path))
}

/// A directory as reports spell it.
pub(crate) fn shown(dir: &str) -> &str {
    if dir.is_empty() { "." } else { dir }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_never_leaves_the_tree() {
        assert_eq!(join("a/b", "../c/./d").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", r"..\b\c.csproj").as_deref(), Some("b/c.csproj"));
        assert_eq!(join("a", "../.."), None);
        assert_eq!(join("a", "/etc/hosts"), None);
    }

    #[test]
    fn containment_is_by_whole_segments() {
        assert!(is_within("packages/api/x.ts", "packages/api"));
        assert!(!is_within("packages/api-client/x.ts", "packages/api"));
        assert!(is_within("anything", ""));
    }
}

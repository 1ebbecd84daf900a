//! Links and addresses that do something when they are asked for, such as signing out. A GET is not always harmless.

use std::collections::HashSet;

use url::Url;

use super::address;
use super::fetch::Response;
use super::words::WORDS;
use crate::pattern::regex;

/// A longer name is a title, such as `how-to-delete-a-branch`.
const MAX_WORDS: usize = 3;

/// Whether a segment of a path, a parameter or the text of a link names an action: `logOut`, `delete-item`, "Sign out".
pub(super) fn names_action(name: &str) -> bool {
    let spaced = regex!("([a-z])([A-Z])").replace_all(name, "$1 $2").to_lowercase();
    let words: Vec<&str> =
        spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_action = |word: &str| WORDS.actions.iter().any(|action| action == word);
    if words.len() > MAX_WORDS {
        // A title has hyphens or spaces, and a handler such as `j_spring_security_logout` has none.
        return !name.contains(['-', ' ']) && words.last().is_some_and(|word| is_action(word));
    }
    words.iter().any(|word| is_action(word)) || words.windows(2).any(|pair| is_action(&pair.concat()))
}

/// Whether asking for `url` may change something. What it shares with `home` does not count, since the user chose that.
pub(super) fn may_act(home: &Url, url: &Url) -> bool {
    // An icon or a script may well be named after the action that it serves.
    if regex!(r"(?i)\.(?:m?js|css|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|wasm)$").is_match(url.path()) {
        return false;
    }
    let mut given = home.path().split('/');
    let mut segments = url.path().split('/').skip_while(|segment| given.next() == Some(segment));
    if segments.any(|segment| names_action(&percent_encoding::percent_decode_str(segment).decode_utf8_lossy())) {
        return true;
    }
    // A value may be a route, as in `?r=site/logout`.
    let acts = |text: &str| text.split('/').any(names_action);
    url.query() != home.query() && url.query_pairs().any(|(name, value)| acts(&name) || acts(&value))
}

/// The paths of the links that a page marks as off limits. They stay so when a sitemap or a redirect names them too.
pub(super) fn paths_off_limits(response: &Response) -> HashSet<String> {
    let (Some(page), home) = (&response.page, &response.url) else { return HashSet::new() };
    let base = page.base.as_ref().and_then(|base| home.join(base).ok()).unwrap_or_else(|| home.clone());
    let urls = page.links.iter().filter(|link| link.is_off_limits).filter_map(|link| base.join(&link.href).ok());
    // A document for machines is often linked with `nofollow`, and is wanted all the same.
    let is_document = regex!(r"\.(?:txt|xml|md)$|^/\.well-known/|/openapi\.\w+$");
    urls.filter(|url| {
        address::is_same_site(home, url) && url.path() != home.path() && !is_document.is_match(url.path())
    })
    .map(|url| url.path().to_owned())
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acts(home: &str, path: &str) -> bool {
        let home = Url::parse("https://a.example").unwrap().join(home).unwrap();
        may_act(&home, &home.join(path).unwrap())
    }

    #[test]
    fn an_action_is_known_in_any_spelling() {
        let paths = "/logout /j_spring_security_logout /users/sign_out /Account/LogOff /log-out.php /items/1/delete /deleteItem/1 /%64elete \
                     /a?action=remove /?add-to-cart=1 /index.php?r=site/logout /items/1/delete.md";
        for path in paths.split_whitespace() {
            assert!(acts("/", path), "{path}");
        }
    }

    #[test]
    fn titles_assets_and_the_given_folder_are_no_actions() {
        for path in ["/blog/how-to-delete-a-branch", "/icons/delete.svg", "/cancellation", "/address", "/a?page=2"] {
            assert!(!acts("/", path), "{path}");
        }
        assert!(!acts("/docs/reset/", "/docs/reset/llms.txt") && acts("/docs/reset/", "/docs/reset/confirm"));
    }
}

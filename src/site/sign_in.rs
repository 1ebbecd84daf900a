//! Whether a page to sign in stands where the site was expected. Its score would not be the site's.

use anyhow::{Result, bail};
use url::Url;

use super::address;
use super::page::Page;
use crate::pattern::regex;

/// A page with more text than this has something to say beside its form.
const MAX_FORM_LENGTH: usize = 600;

fn is_address_to_sign_in(url: &Url) -> bool {
    let path = regex!(
        r"(?i)/(?:(?:wp-|user[-_]?)?(?:log|sign)[-_]?[io]n|sso|saml2?)(?:\.\w+)?(?:[/;]|$)|/(?:auth|authorize|authenticate|sessions?/new)/?$"
    );
    path.is_match(url.path()) || url.query_pairs().any(|(name, _)| name == "redirect_uri" || name == "SAMLRequest")
}

/// Whether asking for `asked` led to a page to sign in, at `reached`. One that was asked for by its address is wanted.
pub(super) fn stands_in(asked: &Url, reached: &Url, page: Option<&Page>) -> bool {
    if is_address_to_sign_in(asked) || regex!(r"(?i)sign[-_]?up|register|password").is_match(asked.path()) {
        return false;
    }
    if is_address_to_sign_in(reached) {
        return true;
    }
    let Some(page) = page else { return false };
    if page.refresh_target().and_then(|target| reached.join(target).ok()).is_some_and(|url| is_address_to_sign_in(&url))
    {
        return true;
    }
    let has_moved = !address::is_same_path(asked, reached);
    let is_titled_so = regex!(r"(?i)\b(?:log|sign)[ -]?[io]n\b").is_match(&page.title);
    if page.asks_for_password {
        has_moved || is_titled_so || page.length() <= MAX_FORM_LENGTH
    } else {
        has_moved && is_titled_so
    }
}

pub(super) fn refuse(asked: &Url, reached: &Url, page: Option<&Page>) -> Result<()> {
    if stands_in(asked, reached, page) {
        bail!(
            "cannot read {}: it gives a page to sign in, at {}; name a public page, or put the password or token in the URL",
            address::shown(asked),
            address::shown(reached)
        );
    }
    Ok(())
}

//! The places that lead to a command. Few are ever shown, so a command becomes a link only when it is asked for.

use std::sync::{Arc, OnceLock};

use super::{ROOT, Words};
use crate::evidence::{Link, Span};

/// It shares its beginning with other trails.
#[derive(Clone, Default)]
pub(super) struct Trail<'a>(Option<Arc<(Stop<'a>, Trail<'a>)>>);

enum Stop<'a> {
    Place(Box<Link>),
    Command { path: &'a str, line: usize, span: Span, words: Words, link: OnceLock<Box<Link>> },
}

impl Stop<'_> {
    fn link(&self) -> &Link {
        match self {
            Self::Place(link) => link,
            Self::Command { path, line, span, words, link } => {
                link.get_or_init(|| Box::new(Link { span: Some(span.clone()), ..Link::new(path, *line, shown(words)) }))
            }
        }
    }
}

fn shown(words: &[String]) -> String {
    let text = crate::secrets::join_words(words);
    if !text.contains(ROOT) {
        return text;
    }
    text.replace(&format!("{ROOT}//"), "").replace(&format!("{ROOT}/"), "").replace(ROOT, ".")
}

impl<'a> Trail<'a> {
    pub(super) fn then(&self, link: Link) -> Self {
        Self(Some(Arc::new((Stop::Place(Box::new(link)), self.clone()))))
    }

    pub(super) fn then_command(&self, path: &'a str, line: usize, span: Span, words: &Words) -> Self {
        let stop = Stop::Command { path, line, span, words: Arc::clone(words), link: OnceLock::new() };
        Self(Some(Arc::new((stop, self.clone()))))
    }

    /// The last link first.
    pub(super) fn links(&self) -> impl Iterator<Item = &Link> {
        self.stops().map(Stop::link)
    }

    pub(super) fn first(&self) -> Option<&Link> {
        self.stops().last().map(Stop::link)
    }

    fn stops(&self) -> impl Iterator<Item = &Stop<'a>> {
        std::iter::successors(self.0.as_deref(), |(_, before)| before.0.as_deref()).map(|(stop, _)| stop)
    }
}

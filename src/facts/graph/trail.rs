//! The places that lead to a command. Few are ever shown, so a command becomes a link only when it is asked for.

use std::sync::{Arc, OnceLock};

use super::{ROOT, Words};
use crate::evidence::{Link, Span};

/// It shares its beginning with other trails.
#[derive(Clone, Default)]
pub(super) struct Trail<'a>(Option<Arc<(Stop<'a>, Trail<'a>)>>);

enum Stop<'a> {
    Place(Link),
    Command {
        path: &'a str,
        line: usize,
        span: Span,
        words: Words,
        link: OnceLock<Link>,
    },
    /// Ends the trail of a command that was copied.
    Moved(Move<'a>),
}

/// The page and line at which a documented command was walked, and those at which it stands again.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub(super) from: (&'a str, usize),
    pub(super) to: (&'a str, usize),
}

impl Stop<'_> {
    fn link(&self) -> Option<&Link> {
        match self {
            Self::Place(link) => Some(link),
            Self::Command { path, line, span, words, link } => Some(link.get_or_init(|| {
                let mut link = Link::new(path, *line, shown(words));
                link.span = Some(span.clone());
                link
            })),
            Self::Moved(_) => None,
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
        Self(Some(Arc::new((Stop::Place(link), self.clone()))))
    }

    pub(super) fn then_command(&self, path: &'a str, line: usize, span: Span, words: &Words) -> Self {
        let stop = Stop::Command { path, line, span, words: Arc::clone(words), link: OnceLock::new() };
        Self(Some(Arc::new((stop, self.clone()))))
    }

    pub(super) fn moved(&self, to: Move<'a>) -> Self {
        Self(Some(Arc::new((Stop::Moved(to), self.clone()))))
    }

    /// The last link first.
    pub(super) fn links(&self) -> impl Iterator<Item = Link> {
        self.stops().filter_map(|stop| self.link_of(stop))
    }

    pub(super) fn first(&self) -> Option<Link> {
        self.link_of(self.stops().last()?)
    }

    /// Whether anything after its first link stands in this file.
    pub(super) fn comes_back_to(&self, file: &str) -> bool {
        let is_in_it = |stop: &&Stop<'a>| match stop {
            Stop::Place(link) => link.path == file,
            Stop::Command { path, .. } => *path == file,
            Stop::Moved(_) => false,
        };
        self.stops().filter(is_in_it).count() > 1
    }

    fn link_of(&self, stop: &Stop<'a>) -> Option<Link> {
        let mut link = stop.link()?.clone();
        if let Some(Stop::Moved(Move { from, to })) = self.stops().next()
            && link.path == from.0
        {
            (link.path, link.line) = (to.0.to_owned(), link.line + to.1 - from.1);
        }
        Some(link)
    }

    fn stops(&self) -> impl Iterator<Item = &Stop<'a>> {
        std::iter::successors(self.0.as_deref(), |(_, before)| before.0.as_deref()).map(|(stop, _)| stop)
    }
}

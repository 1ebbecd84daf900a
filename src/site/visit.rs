//! Which addresses a visit asks for.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use rayon::prelude::*;
use url::Url;

use super::documents::{self, Sitemap, values_at};
use super::fetch::{AGENT, Accept, Fetcher, Response};
use super::page::Page;
use super::probe::{Document, Probe, Prober};
use super::rendered::Snapshot;
use super::robots::Robots;
use super::{Site, Twin, address, sign_in};
use crate::evidence::list;
use crate::pattern::regex;
use crate::site_options::Options;

/// Requests at one time.
const CONCURRENCY: usize = 4;
/// How many of a document's links are followed, and how many pages are asked for as Markdown.
const FEW: usize = 4;

const CARD: &str = "/.well-known/mcp/server-card.json";
const MANIFESTS: [&str; 5] = [
    CARD,
    "/.well-known/agent-card.json",
    "/.well-known/ai-catalog.json",
    "/.well-known/ard.json",
    "/.well-known/mcp.json",
];

struct Visit<'p> {
    prober: &'p Prober,
    /// A preview deployment names the pages of this origin, and means its own.
    canonical: Option<Url>,
    robots: Probe<Robots>,
}

fn page(response: &Response) -> Option<Page> {
    response.page.clone()
}

fn forbids_following(page: &Page) -> bool {
    page.meta(&["robots"]).is_some_and(|rules| regex!(r"(?i)\bnofollow\b|^none$").is_match(rules))
}

/// Up to `count` items from all over a list.
fn spread<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let step = (items.len() / count.max(1)).max(1);
    items.into_iter().step_by(step).take(count).collect()
}

impl Site {
    pub(crate) fn visit(given: &str, options: &Options) -> Result<Self> {
        let (given, timeout) = (address::parse(given)?, Duration::from_secs(options.timeout));
        let saved = options.rendered_snapshot.as_deref().map(Snapshot::load).transpose()?;
        let prober = Prober::new(Fetcher::enter(&given, timeout)?);
        let entrance = prober.fetcher.get(&prober.fetcher.home, Accept::Anything).map_err(|it| anyhow!("{it}"))?;
        sign_in::refuse(&given, &entrance.url, entrance.page.as_ref())?;
        let pool = crate::support::threads::pool(Some(CONCURRENCY))?;
        let mut site = pool.install(|| gather(&prober, entrance, options.max_pages))?;
        site.ensure_readable()?;
        let take =
            || Snapshot::take(&prober.fetcher, options).with_context(|| format!("cannot render {}", site.address()));
        let snapshot = saved.or((options.rendered && site.home.found().is_some()).then(take).transpose()?);
        snapshot.iter().zip(&options.save_snapshot).try_for_each(|(snapshot, file)| snapshot.save(file))?;
        if !address::is_same_path(&given, &site.entrance.url) || given.host() != site.entrance.url.host() {
            site.remarks.push(format!("{} redirects to the page that was judged.", address::shown(&given)));
        }
        if let Some(snapshot) = snapshot {
            site.add_render(snapshot, timeout)?;
        }
        let cut = list(&site.cut_pages(), 5);
        if !site.cut_pages().is_empty() {
            site.remarks.push(format!("Too large to be read to the end: {cut}."));
        }
        Ok(site)
    }

    /// What fails is left out of the score, so a site that mostly fails would be scored on the little that works.
    fn ensure_readable(&self) -> Result<()> {
        // An API may guard its root, or have none, and still publish its description.
        let is_api = self.openapi.found().is_some() || self.manifest.found().is_some();
        let is_down = matches!(self.entrance.status, 408 | 425 | 429 | 500..);
        if is_down || (!self.entrance.is_ok() && !is_api) {
            bail!("cannot read {}: it answers {}", self.address(), self.entrance.status);
        }
        let probes = self.probe_errors();
        let errors: Vec<&str> = probes.into_iter().flatten().collect();
        if errors.len() * 2 > probes.len() {
            bail!("cannot read {}: {} of {} probes failed. {}", self.address(), errors.len(), probes.len(), errors[0]);
        }
        Ok(())
    }

    fn add_render(&mut self, snapshot: Snapshot, timeout: Duration) -> Result<()> {
        let url = &self.entrance.url;
        // Its host may be that of another deployment.
        if !Url::parse(&snapshot.url).is_ok_and(|rendered| address::is_same_path(&rendered, url)) {
            bail!("the saved render is of {}, which is not the page {}", snapshot.url, self.address());
        }
        if let Some(fault) = &snapshot.fault {
            self.remarks.push(format!("The render is not used: {fault}."));
            return Ok(());
        }
        let page = Page::read(&snapshot.html, Instant::now() + timeout)
            .with_context(|| format!("the render of {} could not be read in time", self.address()))?;
        let reached = snapshot.final_path.as_ref().and_then(|path| url.join(path).ok());
        sign_in::refuse(url, reached.as_ref().unwrap_or(url), Some(&page))?;
        self.rendered = Some((snapshot, page));
        Ok(())
    }
}

fn gather(prober: &Prober, entrance: Arc<Response>, max_pages: usize) -> Result<Site> {
    let start = prober.fetcher.home.clone();
    let home = prober.at(&start, Accept::Anything, "an HTML page", page);
    let canonical = home.content().and_then(|it| start.join(&it.related("canonical").next()?.href).ok());
    let robots = prober.first(&[start.join("/robots.txt")?], "a robots.txt", Robots::read);
    let visit = Visit { prober, canonical, robots };
    let ((pages, reading), (apis, policies)) = rayon::join(
        || rayon::join(|| visit.pages(&home, max_pages), || visit.reading()),
        || rayon::join(|| visit.apis(&home, &entrance), || visit.policies()),
    );
    let ((sitemap, listed, sample), (agent_index, indexed, agents_md)) = (pages, reading);
    let ((api_catalog, openapi, oauth), (card, manifest, reservation, security_contact)) = (apis, policies);
    let found: Vec<_> = std::iter::once(&home).chain(&sample).filter_map(Probe::found).take(FEW).collect();
    Ok(Site {
        twins: found.into_par_iter().map(|page| visit.twin(page)).collect(),
        negotiation: visit.negotiated(&start),
        dead_endpoints: manifest.found().map(|it| visit.dead_endpoints(it)).unwrap_or_default(),
        missing: visit.prober.missing(Accept::Anything),
        request_count: visit.prober.fetcher.request_count(),
        robots: visit.robots,
        rendered: None,
        remarks: Vec::new(),
        entrance,
        home,
        sample,
        sitemap,
        listed,
        agent_index,
        indexed,
        agents_md,
        api_catalog,
        openapi,
        card,
        manifest,
        oauth,
        reservation,
        security_contact,
    })
}

type Json = Probe<serde_json::Value>;

impl Visit<'_> {
    fn home(&self) -> &Url {
        &self.prober.fetcher.home
    }

    /// A path that does not start with `/` is tried at the root, and beside a home page that lies below it.
    fn places(&self, paths: &[&str]) -> Vec<Url> {
        // `/docs` may be a folder.
        let folder = Some(self.home().path()).filter(|it| !it.ends_with('/') && !it.contains('.'));
        let forms = |path: &&str| {
            let inside = folder.filter(|_| !path.starts_with('/')).map(|it| format!("{it}/{path}"));
            [format!("/{}", path.trim_start_matches('/')), (*path).to_owned()].into_iter().chain(inside)
        };
        let mut urls: Vec<Url> = paths.iter().flat_map(forms).filter_map(|path| self.home().join(&path).ok()).collect();
        urls.dedup();
        urls
    }

    /// The address on this site that a link means. `None` for another site's, for one that may
    /// change something, and for what robots.txt keeps us from.
    fn own(&self, base: &Url, link: &str) -> Option<Url> {
        let url = address::without_secrets(&base.join(link).ok()?);
        let is_ours = std::iter::once(self.home()).chain(&self.canonical).any(|it| address::is_same_site(it, &url));
        let mut own = self.home().clone();
        own.set_path(url.path());
        own.set_query(url.query());
        let path = &own[url::Position::BeforePath..];
        (is_ours
            && !self.prober.fetcher.may_act(&own)
            && self.robots.content().is_none_or(|robots| robots.allows(AGENT, path)))
        .then_some(own)
    }

    /// A sitemap that is served here and lists only another host's pages was built for production.
    fn listed_in(&self, sitemap: &Sitemap) -> Vec<String> {
        let urls = || sitemap.addresses.iter().filter_map(|it| self.home().join(it).ok());
        match urls().any(|it| address::is_same_site(self.home(), &it)) {
            true => sitemap.addresses.clone(),
            false => urls().map(|it| it[url::Position::BeforePath..].to_owned()).collect(),
        }
    }

    fn sitemap(&self) -> Probe<Sitemap> {
        let named = self.robots.content().map_or(&[][..], |it| &it.sitemaps).iter().take(FEW);
        let urls: Vec<Url> = named.clone().filter_map(|it| self.own(self.home(), it)).collect();
        let is_elsewhere = urls.is_empty() && named.len() > 0;
        match self.prober.first(
            &[urls, self.places(&["sitemap.xml"])].concat(),
            "a sitemap that lists pages",
            documents::sitemap,
        ) {
            Probe::Absent(..) if is_elsewhere => {
                Probe::Unknown("robots.txt names a sitemap that may not be fetched from here.".to_owned())
            }
            other => other,
        }
    }

    /// Up to `count` of the links that may lead to other pages of this site.
    fn some_of(&self, base: &Url, links: Vec<String>, count: usize) -> Vec<Url> {
        let mut seen = HashSet::from([self.home().clone()]);
        let urls = spread(links, 500).into_iter().filter_map(|link| self.own(base, &link));
        let is_file = regex!(r"(?i)\.(?:pdf|zip|png|jpe?g|svg|webp|mp4|css|js|json|txt|md|ico|woff2?)$");
        spread(urls.filter(|url| !is_file.is_match(url.path()) && seen.insert(url.clone())).collect(), count)
    }

    fn live(&self, url: &Url) -> Probe<()> {
        self.prober.at(url, Accept::Anything, "a page", |_| Some(()))
    }

    /// The sitemap, some of what it lists, and the sample of pages.
    fn pages(&self, home: &Probe<Page>, max_pages: usize) -> (Probe<Sitemap>, Vec<Probe<()>>, Vec<Probe<Page>>) {
        let sitemap = self.sitemap();
        let from = |sitemap: &Sitemap, count| self.some_of(self.home(), self.listed_in(sitemap), count);
        let children = sitemap.content().filter(|it| it.is_index).map(|it| from(it, 2)).unwrap_or_default();
        let inner = self.prober.first(&children, "a sitemap", documents::sitemap);
        let lowest = inner.content().or(sitemap.content()).filter(|it| !it.is_index);
        let mut urls = lowest.map(|it| from(it, max_pages - 1)).unwrap_or_default();
        let listed = if lowest.is_some() { &urls } else { &children }.par_iter().map(|url| self.live(url)).collect();
        if let Some(home) = home.content().filter(|home| urls.is_empty() && !forbids_following(home)) {
            // A link with a query may well do something.
            let links = home.links.iter().filter(|it| it.is_anchor && !it.href.contains('?')).map(|it| it.href.clone());
            let base = home.base.as_ref().and_then(|it| self.home().join(it).ok());
            urls = self.some_of(base.as_ref().unwrap_or(self.home()), links.collect(), max_pages - 1);
        }
        (sitemap, listed, urls.par_iter().map(|url| self.sampled(url)).collect())
    }

    fn sampled(&self, url: &Url) -> Probe<Page> {
        match self.prober.at(url, Accept::Anything, "an HTML page", page) {
            Probe::Found(page) if sign_in::stands_in(url, &page.response.url, Some(&page.content)) => {
                Probe::Unknown(format!("{} gives a page to sign in.", url.path()))
            }
            other => other,
        }
    }

    fn reading(&self) -> (Probe<Vec<String>>, Vec<Probe<()>>, Probe<()>) {
        let index = self.prober.first(
            &self.places(&["llms.txt", "/.well-known/llms.txt"]),
            "an llms.txt",
            documents::agent_index,
        );
        let links = index.found().map(|it| {
            spread(it.content.clone(), 500).iter().filter_map(|link| self.own(&it.response.url, link)).collect()
        });
        let indexed = spread(links.unwrap_or_default(), FEW).par_iter().map(|url| self.live(url)).collect();
        (index, indexed, self.prober.first(&self.places(&["AGENTS.md"]), "Markdown", documents::prose))
    }

    fn apis(&self, home: &Probe<Page>, entrance: &Response) -> (Probe<Vec<String>>, Probe<crate::parse::Node>, Json) {
        let catalog =
            self.prober.first(&self.places(&["/.well-known/api-catalog"]), "an API catalog", documents::api_catalog);
        let in_page = home.content().into_iter().flat_map(|it| it.related("service-desc")).map(|it| it.href.clone());
        let named = catalog
            .content()
            .into_iter()
            .flatten()
            .cloned()
            .chain(in_page)
            .chain(in_link_header(entrance, "service-desc"));
        let named: Vec<Url> = named.filter_map(|it| self.own(self.home(), &it)).take(FEW).collect();
        let openapi = self.prober.first(
            &[self.places(&["openapi.json"]), named].concat(),
            "an OpenAPI document",
            documents::openapi,
        );
        let openapi = if openapi.found().is_some() { openapi } else { self.api_behind_viewer().unwrap_or(openapi) };
        let places = self.places(&["/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"]);
        (catalog, openapi, self.prober.first(&places, "OAuth metadata", documents::oauth_metadata))
    }

    /// The description at the given address itself, or the one that a viewer such as Swagger UI loads there or at `/docs`.
    fn api_behind_viewer(&self) -> Option<Probe<crate::parse::Node>> {
        let viewers = [Some(self.home().clone()), self.own(self.home(), "/docs")].into_iter().flatten();
        let named = viewers.filter_map(|url| {
            let viewer = self.prober.fetcher.get(&url, Accept::Anything).ok()?;
            self.own(&viewer.url, &documents::api_in_viewer(&viewer)?)
        });
        let mut probes = std::iter::once(self.home().clone())
            .chain(named)
            .map(|it| self.prober.at(&it, Accept::Anything, "", documents::openapi));
        probes.find(|it| it.found().is_some())
    }

    fn policies(&self) -> (Json, Json, Json, Probe<()>) {
        let reserves =
            |response: &Response| documents::json(response).filter(|it| it[0].get("tdm-reservation").is_some());
        (
            self.prober.first(&self.places(&[CARD]), "an MCP server card", documents::server_card),
            self.prober.first(&self.places(&MANIFESTS), "a manifest of capabilities", documents::manifest),
            self.prober.first(&self.places(&["/.well-known/tdmrep.json"]), "a reservation of rights", reserves),
            self.prober.first(
                &self.places(&["/.well-known/security.txt"]),
                "a security.txt",
                documents::security_contact,
            ),
        )
    }

    /// An endpoint may refuse a GET in many ways, and only "not found" says that it is gone.
    fn dead_endpoints(&self, manifest: &Document<serde_json::Value>) -> Vec<String> {
        let named = values_at(&manifest.content, &|key| matches!(key, "url" | "endpoint"));
        let urls = named.iter().filter_map(|it| self.own(&manifest.response.url, it.as_str()?)).take(FEW);
        let is_dead =
            |url: &Url| self.prober.fetcher.get(url, Accept::Anything).is_ok_and(|it| matches!(it.status, 404 | 410));
        urls.filter(is_dead).map(|url| url.path().to_owned()).collect()
    }

    fn negotiated(&self, url: &Url) -> Probe<()> {
        let read = |it: &Response| documents::prose(it).filter(|()| it.is_of_type("markdown"));
        self.prober.at(url, Accept::Markdown, "sent as Markdown when that is asked for", read)
    }

    fn twin(&self, page: &Document<Page>) -> Twin {
        let (url, negotiated) = (&page.response.url, self.negotiated(&page.response.url));
        if negotiated.found().is_some() {
            return Twin { page: page.address(), markdown: negotiated, is_advertised: true };
        }
        let stem = url.path().trim_end_matches(".html");
        let guesses = match stem.strip_suffix('/') {
            Some(parent) => vec![format!("{stem}index.md"), format!("{parent}.md")],
            None => vec![format!("{stem}.md"), format!("{}.md", url.path())],
        };
        let guesses: Vec<Url> = guesses.iter().filter(|it| *it != ".md").filter_map(|it| self.own(url, it)).collect();
        let alternates =
            page.content.related("alternate").filter(|it| it.media_type.contains("markdown")).map(|it| it.href.clone());
        let mut advertised: Vec<Url> =
            alternates.chain(in_link_header(&page.response, "markdown")).filter_map(|it| self.own(url, &it)).collect();
        let linked = page
            .content
            .links
            .iter()
            .filter(|it| it.href.ends_with(".md"))
            .take(500)
            .filter_map(|it| self.own(url, &it.href));
        advertised.extend(linked.filter(|it| guesses.contains(it)));
        advertised.truncate(2);
        let markdown = self.prober.first(&[&advertised[..], &guesses].concat(), "Markdown", documents::prose);
        let is_advertised =
            advertised.iter().any(|it| self.prober.at(it, Accept::Anything, "", documents::prose).found().is_some());
        Twin { page: page.address(), markdown, is_advertised }
    }
}

/// The targets in the `Link` header whose parameters hold `word`.
fn in_link_header(response: &Response, word: &str) -> Vec<String> {
    let header = response.header("link");
    regex!("<([^>]*)>([^<]*)")
        .captures_iter(&header)
        .filter(|it| it[2].contains(word))
        .map(|it| it[1].to_owned())
        .collect()
}

//! A page as a browser shows it, and the snapshot that keeps that for a later scan.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address;
use super::devtools::Browser;
use super::documents::items;
use super::fetch::Fetcher;
use super::page::Role;
use crate::site_options::Options;
use crate::support::children::{Interruptible, is_interrupted};

const SCHEMA: &str = "readylint.rendered.v1";

/// How long no request must start for the page to count as settled.
const QUIET: Duration = Duration::from_millis(1000);

/// Runs before the page's scripts. It stands in for WebMCP, so that a page registers its tools.
const BEFORE: &str = "{
  const seen = (window.__readylint = { tools: [], shifts: [] });
  const registerTool = (tool) => { seen.tools.push(JSON.parse(JSON.stringify(tool))) };
  const value = { registerTool, provideContext: (all) => (all.tools ?? []).forEach(registerTool), unregisterTool() {}, clearContext() {} };
  for (const owner of [navigator, document]) Object.defineProperty(owner, 'modelContext', { value, configurable: true });
  new PerformanceObserver((list) => list.getEntries().forEach((it) => seen.shifts.push([it.startTime, it.value])))
    .observe({ type: 'layout-shift', buffered: true });
}";

/// What the style sheets hide gets the `hidden` attribute, and what they put out of sight a style that says so. The
/// markup alone then tells both.
const AFTER: &str = "(() => {
  const [text, all] = [document.body?.innerText ?? '', [...(document.body?.querySelectorAll('*') ?? [])]];
  const isGone = (it) => { const style = getComputedStyle(it); return style.display === 'none' || style.visibility === 'hidden' };
  const ground = (it) => {
    const colour = it ? getComputedStyle(it).backgroundColor : 'rgb(255, 255, 255)';
    return colour === 'rgba(0, 0, 0, 0)' ? ground(it.parentElement) : colour;
  };
  const isOutOfSight = (it) => {
    const [style, box] = [getComputedStyle(it), it.getBoundingClientRect()];
    const isFaint = it.childElementCount === 0 && (parseFloat(style.fontSize) < 2 || [ground(it), 'rgba(0, 0, 0, 0)'].includes(style.color));
    const isClipped = style.overflow !== 'visible' && Math.min(box.width, box.height) <= 1;
    return isFaint || isClipped || style.opacity === '0' || box.right + scrollX < 0 || box.bottom + scrollY < 0;
  };
  const [gone, outOfSight, root] = [all.filter(isGone), all.filter(isOutOfSight), document.documentElement];
  gone.forEach((it) => it.setAttribute('hidden', ''));
  outOfSight.forEach((it) => it.setAttribute('style', 'opacity: 0'));
  const status = performance.getEntriesByType('navigation')[0]?.responseStatus;
  return { ...window.__readylint, text, status, path: location.pathname, html: root.outerHTML.slice(0, 5e6), title: document.title, language: root.lang };
})()";

/// Its fields only ever grow.
#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    schema: String,
    pub(super) url: String,
    pub(super) html: String,
    pub(super) text: String,
    /// From the browser's accessibility tree.
    pub(super) controls: Vec<Named>,
    pub(super) violations: Vec<String>,
    pub(super) layout_shift: f64,
    #[serde(default)]
    pub(super) tools: Vec<Value>,
    #[serde(default)]
    pub(super) blocked_hosts: Vec<String>,
    /// Why this is not the page that was asked for.
    #[serde(default)]
    pub(super) fault: Option<String>,
    /// Where its scripts left the browser.
    #[serde(default)]
    pub(super) final_path: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    pub(super) role: Role,
    pub(super) name: String,
}

impl Snapshot {
    pub(super) fn load(file: &Path) -> Result<Self> {
        let text = crate::files::read(file)?.unwrap_or_default();
        let snapshot: Self =
            serde_json::from_str(&text).with_context(|| format!("{} is no saved render", file.display()))?;
        ensure!(snapshot.schema == SCHEMA, "{} has the schema `{}`, not `{SCHEMA}`", file.display(), snapshot.schema);
        Ok(snapshot)
    }

    pub(super) fn save(&self, file: &Path) -> Result<()> {
        crate::files::write(file, &crate::report::shown::json(self))
    }

    pub(super) fn take(fetcher: &Fetcher, options: &Options) -> Result<Self> {
        // The MCP server may be asked for several at once.
        static ONE_BROWSER: Mutex<()> = Mutex::new(());
        let (_turn, _guard) = (ONE_BROWSER.lock(), Interruptible::start()?);
        let taken = Self::in_browser(fetcher, options);
        if is_interrupted() {
            // The browser is gone, and the signal may now do what it was sent for.
            signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTERM)?;
        }
        taken
    }

    fn in_browser(fetcher: &Fetcher, options: &Options) -> Result<Self> {
        let (url, timeout) = (&fetcher.home, Duration::from_secs(options.timeout));
        let mut browser = Browser::launch(options.chromium.as_deref(), fetcher, &options.allow_host)?;
        let target = browser.call(None, "Target.createTarget", json!({ "url": "about:blank" }))?;
        let attached =
            browser.call(None, "Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }))?;
        let session = attached["sessionId"].as_str();
        browser.call(session, "Page.enable", json!({}))?;
        browser.call(session, "Page.addScriptToEvaluateOnNewDocument", json!({ "source": BEFORE }))?;
        for (name, value) in fetcher.cookies(url) {
            browser.call(
                session,
                "Network.setCookie",
                json!({ "name": name, "value": value, "url": url.join("/")?.as_str() }),
            )?;
        }
        browser.deadline = Instant::now() + timeout * 2;
        let opened = browser.call(session, "Page.navigate", json!({ "url": url.as_str() }))?;
        ensure!(opened.get("errorText").is_none(), "the browser could not open it: {}", opened["errorText"]);
        browser.has_loaded = false;
        let mut loaded_at = None;
        let has_left = |browser: &Browser<'_>| browser.leaving_frames.iter().any(|it| opened["frameId"] == **it);
        // A page that never settles is taken as it is.
        while Instant::now() < browser.deadline
            && !has_left(&browser)
            && loaded_at.is_none_or(|at: Instant| at.max(browser.last_request).elapsed() < QUIET)
        {
            browser.listen()?;
            loaded_at = loaded_at.or(browser.has_loaded.then(Instant::now));
        }
        browser.deadline = Instant::now() + timeout;
        let tree = browser.call(session, "Accessibility.getFullAXTree", json!({}))?;
        let seen = browser.call(session, "Runtime.evaluate", json!({ "expression": AFTER, "returnByValue": true }))?;
        let seen = &seen["result"]["value"];
        let text = |key: &str| seen[key].as_str().unwrap_or_default().to_owned();
        ensure!(seen["html"].is_string(), "the page could not be read");
        let (controls, mut violations) = read_tree(items(&tree["nodes"]));
        violations.extend(
            ["title", "language"]
                .iter()
                .filter(|it| text(it).trim().is_empty())
                .map(|it| format!("the page has no {it}")),
        );
        let fault = match seen["status"].as_u64() {
            _ if has_left(&browser) => Some("the page sends the browser to another site, or to an action".to_owned()),
            Some(status @ 400..) => Some(format!("the site answers the browser with {status}")),
            _ => None,
        };
        let shifts = items(&seen["shifts"]).iter().filter_map(|it| it[0].as_f64().zip(it[1].as_f64()));
        Ok(Self {
            schema: SCHEMA.to_owned(),
            url: address::shown(url),
            html: text("html"),
            text: text("text"),
            controls,
            violations,
            layout_shift: worst_burst(shifts),
            tools: items(&seen["tools"]).to_vec(),
            fault,
            final_path: seen["path"].as_str().map(str::to_owned),
            blocked_hosts: browser.blocked_hosts.iter().cloned().collect(),
        })
    }
}

fn read_tree(nodes: &[Value]) -> (Vec<Named>, Vec<String>) {
    let (mut controls, mut violations) = (Vec::new(), Vec::new());
    for node in nodes.iter().filter(|it| it["ignored"] != true) {
        let (kind, name) = (
            node["role"]["value"].as_str().unwrap_or_default(),
            node["name"]["value"].as_str().unwrap_or_default().trim(),
        );
        let role = match kind {
            "link" => Some(Role::Link),
            "button" | "DisclosureTriangle" | "tab" | "menuitem" | "switch" => Some(Role::Button),
            "textbox" | "searchbox" | "checkbox" | "radio" | "combobox" | "listbox" | "slider" | "spinbutton" => {
                Some(Role::Field)
            }
            "image" | "heading" | "Iframe" => None,
            _ => continue,
        };
        // An inline SVG is an image too, and nearly always an icon. Only an `img` has a place for `alt`.
        let sources = items(&node["name"]["sources"]);
        let is_icon = kind == "image" && !sources.iter().any(|it| it["attribute"] == "alt");
        violations.extend((name.is_empty() && !is_icon).then(|| format!("one {} has no name", kind.to_lowercase())));
        let is_placeholder = sources
            .iter()
            .find(|it| it["value"]["value"].as_str().is_some_and(|it| !it.is_empty()))
            .is_some_and(|it| it["type"] == "placeholder");
        controls.extend(role.map(|role| Named { role, name: if is_placeholder { "" } else { name }.to_owned() }));
    }
    (controls, violations)
}

/// Cumulative Layout Shift: the largest sum of shifts less than a second apart, over at most five seconds.
fn worst_burst(shifts: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut worst, mut sum, mut first, mut last) = (0.0_f64, 0.0, f64::MIN, f64::MIN);
    for (time, shift) in shifts {
        if time - last >= 1000.0 || time - first >= 5000.0 {
            (sum, first) = (0.0, time);
        }
        (sum, last) = (sum + shift, time);
        worst = worst.max(sum);
    }
    (worst * 1000.0).round() / 1000.0
}

#[test]
fn layout_shift_is_the_worst_burst_and_not_the_total() {
    assert_eq!(worst_burst([(0.0, 0.1), (900.0, 0.1), (3000.0, 0.15)].into_iter()), 0.2);
}

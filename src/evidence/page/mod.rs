//! The timeline page: one HTML file that needs nothing outside itself.

mod data;
mod edits;
mod placing;
mod state;
#[cfg(test)]
mod tests;
mod verdict;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};

use super::{About, Evidence};
use crate::clock::brief;
use crate::spec::Lifecycles;
use verdict::escape;

const STYLE: &str = include_str!("assets/page.css");
const BODY: &str = include_str!("assets/body.html");
const SCRIPT: &str = concat!(
    include_str!("assets/common.js"),
    include_str!("assets/yaml.js"),
    include_str!("assets/inspector.js"),
    include_str!("assets/rows.js"),
    include_str!("assets/lanes.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/logs.js"),
);

pub fn render(evidence: &Evidence, lifecycles: &Lifecycles) -> serde_json::Result<String> {
    let about = &evidence.about;
    // Without `<`, no text can end the element that holds it.
    let recording =
        serde_json::to_string(&data::recording(evidence, lifecycles))?.replace('<', "\\u003c");
    // A browser reads line ends as `\n` before it hashes, and a checkout may have changed them.
    let hash = |text: &str| STANDARD.encode(digest(&SHA256, text.replace("\r\n", "\n").as_bytes()));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'",
        hash(SCRIPT)
    );
    let (tone, word) = if !about.attempt.failures.is_empty() {
        ("bad", "Failed")
    } else if about.test.file.is_empty() {
        ("plain", "Recorded")
    } else {
        ("good", "Passed")
    };
    Ok(format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{word}: {title}</title>
<style>{STYLE}</style>
</head>
<body>
<header class="bar">
<span class="pill {tone}">{word}</span><h1>{title}</h1>{simulation}<span class="faint">{facts}</span>
<button id="theme" class="push">Light or dark</button>
</header>
<main>
{verdict}{BODY}{omissions}</main>
<script id="recording" type="application/json">{recording}</script>
<script>{SCRIPT}</script>
</body>
</html>
"#,
        title = escape(&about.test.title()),
        facts = escape(&facts(about)),
        simulation = simulation(about),
        verdict = verdict::cards(about),
        omissions = verdict::omissions(about),
    ))
}

fn facts(about: &About) -> String {
    let About { test, attempt, .. } = about;
    let mut facts = Vec::new();
    if !test.file.is_empty() {
        facts.push(format!("{}:{}", test.file, test.line));
    }
    if let Some(round) = test.round {
        facts.push(format!("round {round}"));
    }
    if about.number > 1 {
        facts.push(format!("attempt {}", about.number));
    }
    if let Some(namespace) = &attempt.namespace {
        facts.push(format!("namespace {namespace}"));
    }
    let started = attempt.started.0.strftime("%Y-%m-%d %H:%M:%S UTC");
    facts.push(started.to_string());
    facts.push(brief(attempt.ended.since(attempt.started)));
    facts.join(" · ")
}

/// A badge, so that simulated Pods are not taken for real ones.
fn simulation(about: &About) -> &'static str {
    if about.attempt.was_simulated() {
        r#"<span class="pill waiting">on a simulated node</span>"#
    } else {
        ""
    }
}

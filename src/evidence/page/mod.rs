//! The timeline page: one HTML file that needs nothing outside itself.

#[cfg(test)]
mod browser;
mod data;
mod edits;
mod placing;
mod state;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};

use super::{About, Evidence};
use crate::clock::brief;
use crate::event::{Failure, Phase};
use crate::source::printable;
use crate::spec::Lifecycles;

const STYLE: &str = include_str!("assets/page.css");
const BODY: &str = include_str!("assets/body.html");
const SCRIPT: &str = concat!(
    include_str!("assets/common.js"),
    include_str!("assets/inspector.js"),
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
    let (tone, word) = match (
        about.attempt.failures.is_empty(),
        about.test.file.is_empty(),
    ) {
        (false, _) => ("bad", "Failed"),
        (true, false) => ("good", "Passed"),
        (true, true) => ("plain", "Recorded"),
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
<span class="pill {tone}">{word}</span><h1>{title}</h1><span class="faint">{facts}</span>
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
        verdict = verdict(about),
        omissions = omissions(about),
    ))
}

fn facts(
    About {
        test,
        attempt,
        number,
        ..
    }: &About,
) -> String {
    let facts = [
        (!test.file.is_empty()).then(|| format!("{}:{}", test.file, test.line)),
        test.round.map(|round| format!("round {round}")),
        attempt
            .was_simulated()
            .then(|| "on a simulated node".to_owned()),
        (*number > 1).then(|| format!("attempt {number}")),
        attempt
            .namespace
            .as_ref()
            .map(|namespace| format!("namespace {namespace}")),
        Some(
            attempt
                .started
                .0
                .strftime("%Y-%m-%d %H:%M:%S UTC")
                .to_string(),
        ),
        Some(brief(attempt.ended.since(attempt.started))),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// It is plain HTML, so that it can be read where scripts do not run.
fn verdict(About { attempt, .. }: &About) -> String {
    let failure = |Failure {
                       at,
                       phase,
                       step,
                       diagnostic,
                   }: &Failure| {
        let what = if *phase == Phase::Cleanup {
            "Cleanup failed"
        } else {
            "Failed"
        };
        let step = step
            .as_ref()
            .map(|step| format!(" in {step}"))
            .unwrap_or_default();
        let rendered = diagnostic.render(false);
        let rest = rendered.split_once('\n').map_or("", |(_, rest)| rest);
        let message = diagnostic.message.lines().next().unwrap_or_default();
        article(
            &format!("{what} at {}{step}", at.offset(attempt.started)),
            message,
            rest,
        )
    };
    let failures: String = attempt.failures.iter().map(failure).collect();
    let causes: String = attempt
        .causes
        .iter()
        .map(|cause| article("Likely cause", &cause.summary, &cause.details.join("\n")))
        .collect();
    let cards = [("failures", failures), ("causes", causes)]
        .into_iter()
        .filter(|(_, articles)| !articles.is_empty());
    let cards: String = cards
        .map(|(class, articles)| format!("<section class=\"card {class}\">{articles}</section>\n"))
        .collect();
    if cards.is_empty() {
        cards
    } else {
        format!("<div id=\"verdict\">\n{cards}</div>\n")
    }
}

fn article(caption: &str, heading: &str, text: &str) -> String {
    let text = if text.is_empty() {
        String::new()
    } else {
        format!("<pre>{}</pre>", escape(text))
    };
    format!(
        "<article><p class=\"caption\">{}</p><h2>{}</h2>{text}</article>",
        escape(caption),
        escape(heading)
    )
}

fn omissions(about: &About) -> String {
    if about.omissions.is_empty() {
        return String::new();
    }
    let items: String = about
        .omissions
        .iter()
        .map(|omission| format!("<li>{}</li>", escape(omission)))
        .collect();
    format!("<section class=\"card\"><h2>Not collected</h2><ul>{items}</ul></section>\n")
}

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

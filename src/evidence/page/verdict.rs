//! The parts of the page that are plain HTML, so that they can be read where scripts do not run:
//! the failures, their causes, the faults and what was not collected.

use serde::Serialize;

use crate::event::{Attempt, Cause, Failure, Phase};
use crate::evidence::About;
use crate::source::{Diagnostic, printable};
use crate::timeline::Difference;

/// A failure in parts, because its excerpt alone must not be wrapped: the marks under the line
/// would point at other text.
#[derive(Serialize)]
pub struct RenderedFailure {
    message: String,
    place: String,
    excerpt: String,
    details: String,
}

impl RenderedFailure {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        let mut marked = Diagnostic::error("");
        marked.excerpt.clone_from(&diagnostic.excerpt);
        marked.label.clone_from(&diagnostic.label);
        let rendered = marked.render(false);
        // Above the line of the file come a title, the place and an empty gutter.
        let excerpt: Vec<&str> = rendered.lines().skip(3).collect();
        let place = diagnostic.excerpt.as_ref();
        let place = place.map(|it| format!("{}:{}:{}", it.path, it.line, it.column));
        let mut details = diagnostic.details.clone();
        if let Some(help) = &diagnostic.help {
            details.push(format!("help: {help}"));
        }
        Self {
            message: printable(&diagnostic.message),
            place: printable(&place.unwrap_or_default()),
            excerpt: excerpt.join("\n"),
            details: printable(&details.join("\n")),
        }
    }
}

/// The cards above the timeline.
pub fn cards(about: &About) -> String {
    let attempt = &about.attempt;
    let failures = attempt.failures.iter();
    let failures: String = failures.map(|it| failure(it, attempt)).collect();
    let causes = attempt.causes.iter().map(|it| cause("Likely cause", it));
    let notes = attempt.notes.iter().map(|it| cause("Note", it));
    let causes: String = causes.chain(notes).collect();
    let disturbance = faults(about) + &differences(&about.differences);
    let mut cards = String::new();
    for (class, articles) in [
        ("failures", failures),
        ("causes", causes),
        ("disturbance", disturbance),
    ] {
        if !articles.is_empty() {
            cards += &format!("<section class=\"card {class}\">{articles}</section>\n");
        }
    }
    if cards.is_empty() {
        return cards;
    }
    format!("<div id=\"verdict\">\n{cards}</div>\n")
}

fn failure(failure: &Failure, attempt: &Attempt) -> String {
    let what = match failure.phase {
        Phase::Cleanup => "Cleanup failed",
        _ if failure.diagnostic.is_undecided() => "Undecided",
        _ => "Failed",
    };
    let mut caption = format!("{what} at {}", failure.at.offset(attempt.started));
    if let Some(step) = &failure.step {
        caption += &format!(" in {step}");
    }
    let rendered = RenderedFailure::of(&failure.diagnostic);
    let body = preformatted("faint", &rendered.place)
        + &preformatted("excerpt", &rendered.excerpt)
        + &preformatted("", &rendered.details);
    article(&caption, &rendered.message, &body)
}

fn cause(caption: &str, cause: &Cause) -> String {
    let details = preformatted("", &cause.details.join("\n"));
    article(caption, &cause.summary, &details)
}

fn faults(about: &About) -> String {
    let mut articles = String::new();
    for operator in &about.operators {
        for fault in &operator.faults {
            let at = fault.at.offset(about.attempt.started);
            let caption = format!("Fault injected at {at} into operator {}", operator.name);
            let heading = format!("{}, at the {}", fault.action, fault.target);
            articles += &article(&caption, &heading, "");
        }
    }
    articles
}

fn differences(differences: &[Difference]) -> String {
    if differences.is_empty() {
        return String::new();
    }
    let side = |value: &Option<String>| match value {
        Some(value) => format!("<code>{}</code>", escape(value)),
        None => "<span class=\"faint\">absent</span>".to_owned(),
    };
    let mut rows = String::new();
    for difference in differences {
        rows += &format!(
            "<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
            escape(&difference.object),
            escape(&difference.aspect),
            side(&difference.undisturbed),
            side(&difference.disturbed),
        );
    }
    format!(
        "<article><p class=\"caption\">Differs from the undisturbed run</p>\
         <div class=\"scroller\"><table id=\"differences\">\
         <thead><tr><th>Object</th><th>What</th><th>Undisturbed</th><th>With the fault</th></tr></thead>\
         <tbody>{rows}</tbody></table></div></article>"
    )
}

/// The card under the timeline that says what could not be collected.
pub fn omissions(about: &About) -> String {
    if about.omissions.is_empty() {
        return String::new();
    }
    let mut items = String::new();
    for omission in &about.omissions {
        items += &format!("<li>{}</li>", escape(omission));
    }
    format!("<section class=\"card\"><h2>Not collected</h2><ul>{items}</ul></section>\n")
}

/// `body` is HTML, and the rest is text.
fn article(caption: &str, heading: &str, body: &str) -> String {
    format!(
        "<article><p class=\"caption\">{}</p><h2>{}</h2>{body}</article>",
        escape(caption),
        escape(heading)
    )
}

fn preformatted(class: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("<pre class=\"{class}\">{}</pre>", escape(text))
}

pub fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

//! The page as text, and its basics in Chromium.

mod browser;
mod using;

use std::time::Duration;

use super::*;
use crate::evidence::tests::{sample, sample_with_operator, version};
use crate::object::Change;
use crate::source::Diagnostic;
use crate::timeline::Entry;
use crate::value::value;
use browser::Browser;

const HOSTILE: &str = "</script></pre><!--<script>document.title='taken'</script><img src=x onerror=alert(1)>\"'&amp;";

fn page(evidence: &Evidence) -> String {
    render(evidence, &Lifecycles::default()).unwrap()
}

fn hostile() -> Evidence {
    let mut evidence = sample_with_operator();
    let about = &mut evidence.about;
    let operator = &mut about.operators[0];
    let difference = &mut about.differences[0];
    for text in [
        &mut about.test.name,
        &mut about.attempt.causes[0].summary,
        &mut about.omissions[0],
        &mut operator.log[0].text,
        &mut operator.faults[0].target,
        &mut difference.aspect,
        difference.disturbed.as_mut().unwrap(),
    ] {
        *text = HOSTILE.to_owned();
    }
    about.attempt.steps[0].name = HOSTILE.to_owned();
    about.attempt.failures[0].diagnostic = Diagnostic::error(HOSTILE).detail(HOSTILE);
    evidence.logs[0].text = format!("\x1b[31m{HOSTILE}\u{202e}");
    for entry in evidence
        .streams
        .iter_mut()
        .flat_map(|stream| &mut stream.entries)
    {
        if let Entry::Version(version) = entry {
            let fields = value!({"metadata": {"name": HOSTILE}, "message": HOSTILE, "__proto__": {HOSTILE: HOSTILE}});
            version.object = version.object.merged(&fields);
        }
    }
    evidence
}

#[test]
fn the_failure_comes_first_and_needs_no_script() {
    let page = page(&sample());
    let body = page.split_once("<body>").unwrap().1;
    let places = [
        "Pod web is not ready",
        "is in a crash loop",
        "Timeline",
        "<script",
    ]
    .map(|text| body.find(text).unwrap());
    assert!(places.is_sorted());
}

#[test]
fn the_fault_and_what_it_changed_need_no_script() {
    let page = page(&sample_with_operator());
    let before_script = page.split_once("<script").unwrap().0;
    assert!(before_script.contains("conflict, at the update of Pod web"));
    assert!(before_script.contains(
        "<td>status.phase</td><td><code>Succeeded</code></td><td><code>Running</code></td>"
    ));
}

#[test]
fn a_simulated_node_is_named() {
    let mut evidence = sample();
    assert!(!page(&evidence).contains("simulated node"));
    evidence.about.attempt.nodes = Some(crate::event::Nodes::Simulated);
    assert!(page(&evidence).contains("simulated node"));
}

#[test]
fn no_text_becomes_markup() {
    let plain = page(&sample());
    let hostile = page(&hostile());
    for tag in ["<script", "</script", "<img", "<!--"] {
        assert_eq!(
            hostile.matches(tag).count(),
            plain.matches(tag).count(),
            "{tag}"
        );
    }
}

#[test]
fn objects_that_own_one_another_are_all_shown() {
    let mut evidence = sample();
    let circle = [("a", "b"), ("b", "a")].map(|(uid, owner)| {
        let metadata = value!({"name": format!("circle-{uid}"), "uid": uid, "ownerReferences": [{"uid": owner}]});
        version(0, Change::Added, value!({"metadata": metadata}))
    });
    evidence.streams[0].entries.extend(circle);
    assert!(
        ["circle-a", "circle-b"]
            .iter()
            .all(|name| page(&evidence).contains(name))
    );
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_what_a_version_changed_by_mouse_and_by_keyboard() {
    let mut browser = Browser::showing(&page(&sample()));
    assert!(
        browser.text("#inspector").contains("CrashLoopBackOff"),
        "it starts at what went wrong"
    );
    browser.click(".blamed .span.good");
    let shown = browser.text("#inspector");
    assert!(
        shown.contains("Version 2 of 3") && shown.contains("status.phase\n− Pending\n+ Running"),
        "{shown}"
    );
    browser.press("Home");
    assert!(
        browser
            .text("#inspector")
            .contains("Version 1 of 3, created between +0.00s and +0.10s")
    );
    browser.press("End");
    assert!(browser.text("#inspector").contains("Back-off restarting"));
    browser.press("ArrowUp");
    assert!(browser.text("#inspector").contains("assert Pod web"));
    browser.click(".mark.warning");
    assert!(browser.text("#inspector").contains("Back-off restarting"));

    browser.press("0");
    let times = browser.text("#times");
    browser.press("+");
    assert_ne!(browser.text("#times"), times);
    browser.press("0");
    assert_eq!(browser.text("#times"), times);

    browser.press("/ D B ( 1");
    assert_eq!(
        (browser.text("#log-tally"), browser.text("#logs mark")),
        ("1 line and 0 Events found".into(), "db(1".into())
    );
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn browser_follows_the_system_s_colours_and_the_button() {
    let mut browser = Browser::showing(&page(&sample()));
    let background = "getComputedStyle(document.body).backgroundColor";
    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features =
            serde_json::json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.call("Emulation.setEmulatedMedia", features);
        browser.evaluate(background)
    });
    assert_ne!(light, dark);
    browser.click("#theme");
    assert_eq!(browser.evaluate(background), light);
}

#[test]
#[ignore = "needs Chromium"]
fn browser_reaches_the_timeline_with_tab() {
    let mut browser = Browser::showing(&page(&sample()));
    browser.press("Tab Tab Tab Tab Tab Tab");
    assert_eq!(browser.evaluate("document.activeElement.id"), "rows");
}

#[test]
#[ignore = "needs Chromium"]
fn browser_keeps_hostile_text_as_text() {
    let mut browser = Browser::showing(&page(&hostile()));
    browser.click(".row:last-child .label");
    browser.press("Home ArrowUp Home");
    for part in [
        "h1",
        ".failures",
        ".causes",
        "#rows",
        "#inspector h2",
        "#logs",
        "#events",
    ] {
        assert!(
            browser.text(part).contains(HOSTILE),
            "{part}: {}",
            browser.text(part)
        );
    }
    assert_eq!((browser.count("img"), browser.count("script")), (0, 2));
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn browser_draws_ten_thousand_versions_with_few_elements() {
    for objects in [1, 10_000] {
        let mut evidence = sample();
        evidence.about.until = evidence.about.attempt.started + Duration::from_secs(100);
        let versions = (0..10_000_u64).map(|number| {
            let name = format!("n{}", number % objects);
            let phase = ["Pending", "Running"][number as usize % 2];
            let pod = value!({"metadata": {"name": name, "uid": name}, "status": {"phase": phase, "count": number}});
            version(number * 10, Change::Modified, pod)
        });
        evidence.streams[0].entries = versions.collect();
        let mut browser = Browser::showing(&page(&evidence));
        assert!(browser.text("#tally").ends_with("10,000 versions"));
        assert!(
            browser.count("*") < 2_000,
            "{} elements",
            browser.count("*")
        );
        browser.click("#filter");
        browser.press(if objects == 1 { "n 0" } else { "n 9 9 9 9" });
        browser.click(".row:nth-child(3) .label");
        assert!(browser.text("#inspector").contains("9999"));
        browser.assert_quiet();
    }
}

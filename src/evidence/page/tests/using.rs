//! The page as a reader uses it, in Chromium.

use serde_json::json;

use super::*;
use crate::source::{Culprit, Source, Span};
use crate::value::Value;

fn pod(name: &str, revision: u64) -> Value {
    let metadata = value!({"name": name, "uid": name, "resourceVersion": revision.to_string()});
    value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})
}

fn replica_name(number: u64) -> String {
    format!("web-server-with-a-long-name-6f8b9c7d54-x{number:04}")
}

/// The sample, with sixty more Pods whose names differ only at their ends.
fn crowded() -> Evidence {
    let mut evidence = sample();
    for number in 0..60 {
        let replica = pod(&replica_name(number), 100 + number);
        let entry = version(1_000 + number, Change::Added, replica);
        evidence.streams[0].entries.push(entry);
    }
    evidence
}

/// Whether nothing covers the element's top, and it is within the window.
fn is_in_view(browser: &mut Browser, selector: &str) -> bool {
    let script = format!(
        "{{ const it = document.querySelector({selector:?}); const box = it.getBoundingClientRect();
            it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 4)) }}"
    );
    browser.evaluate(&script) == true
}

#[test]
#[ignore = "needs Chromium"]
fn browser_keeps_the_chosen_version_and_the_colours_over_a_reload() {
    let mut browser = Browser::showing(&page(&crowded()));
    let background = "getComputedStyle(document.body).backgroundColor";
    let at_first = browser.evaluate(background);
    browser.click(".row:nth-child(50) .label");
    browser.click("#theme");
    let chosen = browser.text("#inspector");
    assert!(chosen.contains(&replica_name(46)), "{chosen}");
    browser.reload();
    assert_eq!(browser.text("#inspector"), chosen);
    assert_ne!(browser.evaluate(background), at_first);
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn browser_copies_yaml_that_reads_back_the_same() {
    let texts = [
        "yes",
        "on",
        "N",
        "~",
        "",
        "[a]",
        "[::]:8080",
        "a: b",
        "a:",
        "a #b",
        "1e3",
        "0x1f",
        "1:30",
        "- a",
        " indented\nfirst",
        "no\nnewline",
        "one\nnewline\n",
        "two\nnewlines\n\n",
        "\nblank",
        "a\n\n  b\n",
        "tab\n\tb",
        "cr\r\nlf",
        "\u{2028}\u{202e}\u{85}\u{e0001}",
        "é😀",
        "<<",
        "=",
    ];
    let keyed: Value = Value::Map(
        texts
            .iter()
            .map(|text| (*text, Value::from(*text)))
            .collect(),
    );
    let others = value!([i64::MAX, 1.5, null, true, {}, [], [[1, 2], [{"a": "b\nc"}]]]);
    let object = pod("odd", 1).merged(&value!({"list": texts, "keyed": keyed, "others": others}));
    let mut evidence = sample();
    evidence.streams[0].entries = vec![version(0, Change::Added, object.clone())];
    let mut browser = Browser::showing(&page(&evidence));
    browser.allow_clipboard();
    browser.click("#copy");
    let copied = browser.evaluate("navigator.clipboard.readText()");
    let read_back = crate::yaml::parse_value(copied.as_str().unwrap());
    assert_eq!(read_back, Ok(object), "{copied}");
}

#[test]
#[ignore = "needs Chromium"]
fn browser_keeps_names_the_inspector_and_the_marks_readable_in_a_narrow_window() {
    let mut evidence = crowded();
    let line = format!("- assert: {{{} here: 1}}", "padding: 0, ".repeat(8));
    let here = line.find("here").unwrap();
    let place = Span::new(&Source::new("kerf-test.yaml", line), here..here + 4);
    evidence.about.attempt.failures[0].diagnostic = Diagnostic::error("no").at(&place);
    let mut browser = Browser::showing(&page(&evidence));
    browser.resize(800, 700);
    let left_of = |text: &str| {
        format!(
            "{{ const node = document.querySelector('.failures .excerpt').firstChild;
                const range = new Range(); const at = node.data.indexOf({text:?});
                range.setStart(node, at); range.setEnd(node, at + 1);
                Math.round(range.getBoundingClientRect().left) }}"
        )
    };
    let marks = browser.evaluate(&left_of("^"));
    assert_eq!(marks, browser.evaluate(&left_of("here")));
    assert!(marks.as_i64().unwrap() < 780, "the marks are in view");

    browser.click(".row:nth-child(6) .label");
    assert_eq!(browser.text("#chosen .name > :last-child"), "4-x0002");
    assert!(is_in_view(&mut browser, "#chosen .name > :last-child"));
    assert!(is_in_view(&mut browser, "#inspector h2"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_draws_a_guessed_start_as_a_guess() {
    let mut browser = Browser::showing(&page(&sample()));
    assert_eq!(browser.count(".span.guess"), 1);
    assert_eq!(
        browser.evaluate("document.querySelector('.span.guess').title"),
        "Pending, from some time before +0.10s"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn browser_zooms_within_the_view_and_fits_a_slow_cleanup() {
    let mut evidence = sample();
    evidence.about.attempt.ended = evidence.about.attempt.started + Duration::from_secs(40);
    let mut browser = Browser::showing(&page(&evidence));
    // The chosen version is at two seconds, which this leaves out of view.
    browser.drag("#times", 0.1, 0.4);
    let dragged = browser.evaluate("[view.from, view.to]");
    browser.click("#zoom-in");
    let zoomed = browser.evaluate("[view.from, view.to]");
    assert!(zoomed[0].as_f64() > dragged[0].as_f64(), "{zoomed}");
    assert!(zoomed[1].as_f64() < dragged[1].as_f64(), "{zoomed}");
    browser.click("#zoom-fit");
    assert!(browser.text("#times").ends_with("+40s"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_the_whole_of_a_hit_and_the_lines_around_it() {
    let mut evidence = sample();
    let hit = format!("{} end", "qz".repeat(300));
    evidence.logs[0].text = format!("before\n{hit}\nafter\n");
    let mut browser = Browser::showing(&page(&evidence));
    browser.press("/ q z");
    assert_eq!(browser.text(".hit"), format!("2{hit}"));
    browser.click(".found");
    assert_eq!(browser.text(".hit"), format!("1before\n2{hit}\n3after"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_another_object_from_its_top() {
    let mut evidence = sample();
    let rows: Vec<u32> = (0..200).collect();
    let long = |name| pod(name, 1).merged(&value!({"rows": rows}));
    evidence.streams[0].entries = ["a", "b"]
        .map(|name| version(0, Change::Added, long(name)))
        .into();
    let mut browser = Browser::showing(&page(&evidence));
    let scrolled = "document.querySelector('#inspector').scrollTop";
    browser.evaluate(&format!("{scrolled} = 500"));
    assert_eq!(browser.evaluate(scrolled), 500);
    browser.click(".row:nth-child(4) .label");
    assert_eq!(browser.evaluate(scrolled), 0);
}

#[test]
#[ignore = "needs Chromium"]
fn browser_keeps_the_chosen_row_clear_of_the_axis() {
    let mut browser = Browser::showing(&page(&crowded()));
    browser.click(".row:nth-child(3) .label");
    browser.press("PageDown PageDown PageDown PageDown PageDown");
    browser.press(&["ArrowUp"; 25].join(" "));
    assert!(is_in_view(&mut browser, "#chosen .label"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_filters_by_kind_and_name_and_says_when_nothing_matches() {
    let mut browser = Browser::showing(&page(&crowded()));
    browser.click("#filter");
    browser.press("p o d / x 0 0 4");
    assert_eq!(browser.text("#tally"), "10 of 61 objects, 10 versions");
    assert!(browser.text("#inspector h2").ends_with("x0040"));
    assert_eq!(browser.count("#chosen"), 1);
    browser.press("z");
    assert!(browser.text("#chart").contains("No object's kind or name"));
    assert_eq!(browser.count("#chosen"), 1);
}

#[test]
#[ignore = "needs Chromium"]
fn browser_starts_at_the_version_that_broke_the_check() {
    let mut evidence = crowded();
    evidence.about.attempt.failures[0].diagnostic.culprit = Some(Culprit {
        uid: replica_name(55),
        resource_version: "155".into(),
    });
    let mut browser = Browser::showing(&page(&evidence));
    assert!(browser.text("#inspector h2").ends_with("x0055"));
    assert!(is_in_view(&mut browser, "#chosen .label"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_finds_an_event_and_shows_it_on_the_timeline() {
    let mut browser = Browser::showing(&page(&sample()));
    browser.press("/ r e s t a r t i n g");
    assert_eq!(browser.text("#log-tally"), "0 lines and 1 Event found");
    browser.click("#event-rows tr");
    assert!(browser.text("#inspector").contains("Pod web, +2.50s"));
    assert!(browser.text("#chosen .label").ends_with("web"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_has_lanes_for_an_operator_and_marks_its_fault() {
    let mut browser = Browser::showing(&page(&sample_with_operator()));
    let labels = "[...document.querySelectorAll('.kind')].map((kind) => kind.innerText)";
    let kinds = [
        "Steps",
        "Operations",
        "Operator",
        "faults",
        "requests",
        "log",
        "Pod differs",
    ];
    assert_eq!(browser.evaluate(labels), json!(kinds));
    assert_eq!(browser.count(".row .fault-at"), 7);
    browser.click(".pin.fault");
    assert!(browser.text("#inspector").contains("injected fault"));
    browser.press("ArrowDown");
    let request = browser.text("#inspector");
    assert!(request.starts_with("update Pod web\n409"), "{request}");
    browser.click(".row:nth-child(6) .pin.bad");
    assert_eq!(
        browser.text("#inspector pre.bad"),
        "ERROR cannot update test/web"
    );
    browser.assert_quiet();
}

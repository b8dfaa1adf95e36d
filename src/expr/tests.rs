//! `cases.txt` has the rules of both languages, a case to a line.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::seeded;
use crate::value::value;

const CASES: &str = include_str!("cases.txt");

struct OneObject;

impl ClusterReader for OneObject {
    fn get(&self, _: &str, kind: &str, _: &str, name: &str) -> Result<Option<Value>, ReadError> {
        if kind == "Down" {
            Err(ReadError("no answer".into()))
        } else {
            Ok((name == "here").then(|| value!({"kind": kind})))
        }
    }

    fn list(&self, _: &str, _: &str, namespace: Option<&str>) -> Result<Value, ReadError> {
        Ok(value!({"items": [namespace]}))
    }

    fn serves(&self, _: &str, kind: &str) -> Result<bool, ReadError> {
        Ok(kind == "Pod")
    }

    fn server_version(&self) -> Result<Value, ReadError> {
        Ok(value!({"major": "1"}))
    }
}

fn certificate() -> String {
    let mut parameters =
        rcgen::CertificateParams::new(["a.example".to_owned(), "10.0.0.1".to_owned()]).unwrap();
    parameters
        .distinguished_name
        .push(rcgen::DnType::CommonName, "a");
    parameters
        .self_signed(&rcgen::KeyPair::generate().unwrap())
        .unwrap()
        .pem()
}

fn evaluate(text: &str) -> Result<Value, ExprError> {
    let current = value!({
        "n": 3,
        "word": "año",
        "none": null,
        "list": [3, 1, 2],
        "steps": {"10": "c", "9": "b", "0": "a"},
        "pods": [
            {"name": "b", "ready": true, "size": 2},
            {"name": "a", "ready": false, "size": 1},
            {"name": "c", "size": 2},
        ],
    });
    let bindings = Bindings::default()
        .with("map", value!({"k": 2}).with_floats())
        .with_cluster(Arc::new(OneObject));
    let bindings = if text.contains("$pem") {
        bindings.with("pem", certificate().into())
    } else {
        bindings
    };
    let (text, language) = text
        .strip_prefix("cel;")
        .map_or((text, Language::JmesPath), |text| (text, Language::Cel));
    Expression::parse(text, language)?.evaluate(
        &current,
        &bindings.with_unusable("cut", "it was cut".into()),
    )
}

#[test]
fn every_case_holds() {
    let mut wrong = Vec::new();
    for line in CASES.lines() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (text, expected) = line.rsplit_once(" => ").unwrap();
        match (evaluate(text), expected.strip_prefix("error: ")) {
            (Ok(value), None) if value == serde_json::from_str(expected).expect(line) => {}
            (Err(error), Some(part)) if error.to_string().contains(part) => {}
            (Ok(value), _) => wrong.push(format!("{line}\n    gave {value}")),
            (Err(error), _) => wrong.push(format!("{line}\n    gave error: {error}")),
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn each_of_the_95_functions_has_a_case_and_is_documented() {
    let page = include_str!("../../docs/expressions.md");
    assert_eq!(functions::all().count(), 95);
    for function in functions::all() {
        assert!(
            CASES.contains(&format!("{}(", function.name)),
            "{} has no case",
            function.name
        );
        assert!(
            page.contains(&format!("`{}", function.name)),
            "{} is not documented",
            function.name
        );
    }
}

#[test]
fn what_is_too_deep_or_too_large_is_refused() {
    let nested =
        |open: &str, close: &str| format!("{}n{}", open.repeat(100_000), close.repeat(100_000));
    let doubling = format!("[n]{}", " | [@, @]".repeat(60));
    let squaring = format!("cel;['aa']{}", ".map(x, x + x)".repeat(50));
    let looping =
        "cel;lists.range(1000).all(a, lists.range(1000).all(b, lists.range(1000).all(c, true)))"
            .to_owned();
    let shapes = [
        nested("(", ")"),
        nested("[", "]"),
        nested("!", ""),
        nested("-", ""),
        nested("n + ", ""),
        nested("n.", ""),
    ];
    let texts = shapes
        .into_iter()
        .flat_map(|text| [format!("cel;{text}"), text])
        .chain([doubling, squaring, looping]);
    // As large a stack as the threads of a run have.
    let checking = std::thread::Builder::new().stack_size(8 << 20).spawn(|| {
        for text in texts {
            let error = evaluate(&text).expect_err(&text[..12]);
            assert!(error.to_string().contains("limit"), "{text:.12}: {error}");
        }
    });
    checking.unwrap().join().unwrap();
}

/// Needs the JMESPath community's compliance cases.
#[test]
#[ignore = "needs ../shared"]
fn shared_jmespath_compliance() {
    // Where Kyverno's functions have the same names, theirs win. Otherwise Chainsaw's suites would
    // change meaning.
    let clashes = [
        "replace(",
        "items(",
        "sum(`[]`",
        "sum(empty_list",
        "trim(",
        "split(",
    ];
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/jmespath");
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let mut count = 0;
    let mut excepted = 0;
    let mut wrong = Vec::new();
    for file in files {
        let groups: Value =
            serde_json::from_str(&std::fs::read_to_string(file.path()).unwrap()).unwrap();
        for (group, case) in groups
            .items()
            .iter()
            .flat_map(|group| group["cases"].items().iter().map(move |case| (group, case)))
        {
            let text = case["expression"].text();
            let actual = Expression::parse(text, Language::JmesPath)
                .and_then(|it| it.evaluate(&group["given"], &Bindings::default()));
            count += 1;
            if actual.as_ref().ok() == case.get("result") || case.get("bench").is_some() {
                continue;
            }
            if clashes.iter().any(|clash| text.contains(clash)) {
                excepted += 1;
            } else {
                wrong.push(format!(
                    "{}: {case} gave {:?}",
                    file.file_name().display(),
                    actual.map(|value| value.to_string())
                ));
            }
        }
    }
    println!("{count} cases, {excepted} of them exceptions");
    assert!(
        count > 1_000 && wrong.is_empty(),
        "{count} cases\n{}",
        wrong.join("\n")
    );
}

const TOKENS: &[&str] = &[
    "n",
    "list",
    "pods",
    ".",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    "*",
    "?",
    "@",
    "$",
    "$map",
    "`1`",
    "'a'",
    "\"n\"",
    ",",
    ":",
    "-1",
    "0",
    "|",
    "||",
    "&&",
    "!",
    "==",
    "<",
    "+",
    "/",
    "%",
    "&",
    "let $v = ",
    " in ",
    "length(",
    "sort_by(",
    "at(",
    "pad_left(",
    "object",
    "size(",
    ".map(x, ",
    "é",
    "`",
    "'",
];

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn any_run_of_tokens_is_refused_or_evaluated(tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..14)) {
        for text in [tokens.concat(), format!("cel;{}", tokens.concat())] {
            let told = evaluate(&text).map_or_else(|error| error.to_string(), |value| value.to_string());
            prop_assert!(!told.is_empty());
        }
    }

    #[test]
    fn a_literal_gives_itself(value in crate::value::arbitrary()) {
        let text = format!("`{}`", value.to_string().replace('`', "\\`"));
        prop_assert_eq!(evaluate(&text), Ok(value));
    }

    #[test]
    fn arithmetic_agrees_with_rusts(a in -99_i64..99, b in -99_i64..99, c in 1_i64..99) {
        prop_assert_eq!(evaluate(&format!("`{a}` - `{b}` * `{c}` + `{a}`")), Ok(Value::Int(a - b * c + a)));
        prop_assert_eq!(evaluate(&format!("cel;({a}) - ({b}) / {c} % 7")), Ok(Value::Int(a - b / c % 7)));
    }
}

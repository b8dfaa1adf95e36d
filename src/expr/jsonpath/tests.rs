//! `tests/e2e/operations/kubectl.rs` compares generated paths with kubectl itself.

use super::*;
use crate::value::value;

fn find(path: &str) -> Result<Value> {
    let object = value!({
        "a": {
            "b.c": 1,
            "f(x)": 2,
            "list": [
                {"type": "A", "n": 1, "least": 1, "note": "it's \"so\""},
                {"type": "B", "n": 2, "least": 3, "on": true},
                {"type": "C", "n": 3, "share": 0.5},
            ],
        },
    });
    let found = JsonPath::parse(path).expect(path).find(&object)?;
    Ok(found.into_iter().cloned().collect())
}

#[test]
fn paths_select_what_kubectl_selects() {
    for (path, expected) in [
        (r"{.a.b\.c}", "[1]"),
        (r"a['b\.c']", "[1]"),
        ("{.a.f(x)}", "[2]"),
        ("{.a .list[].n}", "[1]"),
        ("{.a.list[-1].n}", "[3]"),
        ("{.a.list[:1].n}", "[1]"),
        ("{.a.list[-2:].n}", "[2,3]"),
        ("{.a.list[::2].n}", "[1,3]"),
        ("{.a.list[7:7]}", "[]"),
        ("{.a.list[*].n}", "[1,2,3]"),
        ("{.a.list[2, 0].n}", "[3,1]"),
        ("{.a.list[0]['type','n']}", r#"["A",1]"#),
        ("{.a['list.*.on']}", "[true]"),
        ("{..n}", "[1,2,3]"),
        ("{.a.none[0].deeper}", "[]"),
        (r#"{.a.list[?(@.type=="B")].n}"#, "[2]"),
        ("{.a.list[?('B' == .type)].n}", "[2]"),
        ("{.a.list[?(@.type>'B')].n}", "[3]"),
        ("{.a.list[?(@.n==@.least)].n}", "[1]"),
        ("{.a.list[?($.n<$.least)].n}", "[2]"),
        ("{.a.list[?(@.on==true)].n}", "[2]"),
        ("{.a.list[?(@.share<0.75)].n}", "[3]"),
        ("{.a.list[?(@.on)].n}", "[2]"),
        (r#"{.a.list[?(@.note=="it\x27s \"so\"")].n}"#, "[1]"),
    ] {
        assert_eq!(find(path).expect(path).to_string(), expected, "{path}");
    }
}

#[test]
fn plain_spellings_that_kubectl_lacks_are_taken() {
    for path in [
        "a['b.c']",
        r#"{.a["b.c"]}"#,
        "$.a.list[0].n",
        "'{.a.list.[0].n}'",
        "{.a.list[?(@.n <= 1)].n}",
        "{.a.list[?(@.least != 3)].n}",
    ] {
        assert_eq!(find(path).expect(path), value!([1]), "{path}");
    }
}

#[test]
fn a_path_that_does_not_suit_the_object_is_an_error() {
    for path in [
        "{.a.list[5]}",
        "{.a.list[1:9]}",
        "{.a.list[2:1]}",
        "{.a[*]}",
        "{.a[?(@.n)]}",
        "{.a.list[?(@.n=='1')]}",
        "{.a.list[?(@.n==1.0)]}",
        "{.a.list[?(@.on>false)]}",
        "{.a.list[?(@.*==1)]}",
        &format!(".a{}", "['..','..']".repeat(100)),
    ] {
        assert!(find(path).is_err(), "{path:.30}");
    }
}

#[test]
fn what_is_not_one_path_is_refused() {
    for text in [
        "",
        "{}",
        "{.a[}",
        "{.a.}",
        "{.a} {.b}",
        "{.a[::0]}",
        "{.a[?(@.b==)]}",
        "{.a[?(@.b==word)]}",
        "{.a[?(@.b=='open)]}",
        "{.a 'constant'}",
        "{range .a[*]}{.b}{end}",
        &".a[?(@".repeat(100_000),
    ] {
        assert!(JsonPath::parse(text).is_err(), "{text:.30}");
    }
}

#[test]
fn a_value_follows_the_first_equals_sign_outside_brackets() {
    let path = r#"{.a[?(@.b=="]=")].c}"#;
    assert_eq!(JsonPath::split_value(path), (path, None));
    assert_eq!(
        JsonPath::split_value(&format!("{path}=YQ==")),
        (path, Some("YQ=="))
    );
}

use super::*;
use crate::source::{Source, Span};
use crate::value::value;

fn knowing(string_data: Value) -> Masker {
    let masker = Masker::default();
    masker
        .learn(&value!({"kind": "Secret", "metadata": {"name": "db", "namespace": "shop"}, "stringData": string_data}));
    masker
}

#[test]
fn a_value_is_masked_in_each_of_its_spellings() {
    let masker = knowing(value!({"a": "p\"ss<word>/1"}));
    for spelt in [
        "p\"ss<word>/1",
        "cCJzczx3b3JkPi8x",
        r#"p\"ss<word>/1"#,
        r#"p\"ss\u003cword\u003e/1"#,
        "p%22ss%3Cword%3E%2F1",
    ] {
        assert_eq!(masker.text(&format!("is {spelt}.")), "is [masked].");
    }
}

#[test]
fn only_secrets_teach() {
    let masker = Masker::default();
    masker.learn(&value!({"kind": "ConfigMap", "data": {"a": "aHVudGVyMjI="}}));
    assert_eq!(masker.text("hunter22"), "hunter22");
    masker
        .clone()
        .learn(&value!({"kind": "SecretList", "items": [{"data": {"a": "aHVudGVyMjI="}}]}));
    masker.learn(
        &value!({"kind": "List", "items": [{"kind": "Secret", "stringData": {"pin": 482913}}]}),
    );
    assert_eq!(masker.text("hunter22 482913"), "[masked] [masked]");
}

#[test]
fn short_values_spare_ordinary_text() {
    let masker = knowing(value!({"a": "1", "b": "admin", "c": "true", "d": "shop"}));
    assert_eq!(
        masker.text("1 true administrator in shop, user=admin MQ=="),
        "1 true administrator in shop, user=[masked] [masked]"
    );
}

#[test]
fn the_parts_of_a_file_are_masked_on_their_own() {
    let masker = knowing(value!({
        "pem": "-----BEGIN KEY-----\nfirstline\nsecondline\n-----END KEY-----\n",
        "env": "USER=me\nPASSWORD=\"opensesame\"\n",
        "docker": r#"{"auths":{"example.org":{"password":"swordfish"}}}"#,
        "url": "postgres://me:letmein99@db/shop",
    }));
    assert_eq!(
        masker.text("secondline opensesame swordfish letmein99"),
        [MASK; 4].join(" ")
    );
}

#[test]
fn overlapping_and_shortened_values_leave_nothing_behind() {
    let long = "0123456789abcdefghijklmnopqrstuvwxyzé";
    let masker = knowing(value!({"a": "abcdefgh-one", "b": "h-one-and-two", "c": long}));
    assert_eq!(masker.text("<abcdefgh-one-and-two>"), "<[masked]>");
    assert_eq!(
        masker.text(&format!("{}… and {}è", &long[..30], &long[..36])),
        format!("[masked]… and {}è", &long[..36])
    );
}

#[test]
fn a_secret_keeps_its_keys_alone() {
    let applied = r#"{"kind":"Secret","stringData":{"old":"earlier-value","x":"y"}}"#;
    let secret = value!({"kind": "Secret", "metadata": {"annotations": {LAST_APPLIED: applied}}, "data": {"x": "eQ=="}});
    let masker = Masker::default();
    let masked =
        masker.object(&value!({"spec": {"embedded": [secret]}}))["spec"]["embedded"][0].clone();
    assert_eq!(masked["data"], value!({"x": MASK}));
    assert_eq!(
        last_applied(&masked).unwrap()["stringData"],
        value!({"old": MASK, "x": MASK})
    );
    masker.learn(&secret);
    assert_eq!(masker.text("earlier-value"), MASK);
}

#[test]
fn other_objects_keep_their_identity() {
    let pod =
        |env: &str| value!({"kind": "Pod", "metadata": {"name": "postgres"}, "env": [1, env]});
    assert_eq!(
        knowing(value!({"user": "postgres"})).object(&pod("u=postgres")),
        pod("u=[masked]")
    );
}

#[test]
fn an_excerpt_keeps_its_mark() {
    let masker = knowing(value!({"a": "a-long-password"}));
    let source = Source::new("test.yaml", "{é: a-long-password, b: wrong}");
    for (range, marked) in [(25..30, "wrong"), (7..9, MASK), (1..3, "é"), (5..20, MASK)] {
        let masked =
            masker.diagnostic(&Diagnostic::error("a-long-password").at(&Span::new(&source, range)));
        let excerpt = masked.excerpt.as_ref().unwrap();
        assert_eq!(&excerpt.text[excerpt.marked.clone()], marked);
        assert!(!masked.to_string().contains("password"));
    }
}

#[test]
fn a_json_patch_teaches_its_values_however_long_its_paths_are() {
    let masker = Masker::default();
    masker.learn_patch(&[
        value!({"op": "add", "path": "/a".repeat(100_000), "value": "harmless"}),
        value!({"op": "add", "path": "/data/key", "value": "aHVudGVyMjI="}),
    ]);
    assert_eq!(masker.text("harmless hunter22"), "harmless [masked]");
}

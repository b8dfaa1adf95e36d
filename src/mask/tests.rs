//! What the masker hides, and what it leaves alone.

use proptest::prelude::*;

use super::*;
use crate::source::{Diagnostic, Source, Span};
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

#[test]
fn quoted_forms_are_masked() {
    let masker = knowing(value!({"a": "it's \"a\" b,c"}));
    for spelt in [
        r#"it''s "a" b,c"#,
        r#"it'\''s "a" b,c"#,
        r#"it's \\\"a\\\" b,c"#,
        r#"it's "a" b\,c"#,
        "it's &quot;a&quot; b,c",
        "it%27s+%22a%22+b%2Cc",
        "it's \"a\"\n    b,c",
    ] {
        assert_eq!(masker.text(&format!("is {spelt}.")), "is [masked].");
    }
}

#[test]
fn a_password_is_masked_within_a_basic_authorization() {
    use base64::Engine;
    let masker = knowing(value!({"a": "correct-horse"}));
    for user in ["a", "ab", "abc"] {
        let header = base64::prelude::BASE64_STANDARD.encode(format!("{user}:correct-horse"));
        assert!(masker.text(&header).contains(MASK), "{user}");
    }
}

#[test]
fn numbers_and_keys_are_masked_and_no_entry_is_lost() {
    let masker = knowing(value!({"a": "482913", "b": "first-key", "c": "other-key", "d": "spec"}));
    let object = value!({"spec": {"pin": 482913, "first-key": 1, "other-key": 2, "size": 4829}});
    assert_eq!(
        masker.object(&object),
        value!({"spec": {"pin": MASK, MASK: 1, "[masked]#1": 2, "size": 4829}})
    );
}

#[test]
fn names_of_credentials_are_told_from_other_names() {
    for name in [
        "db.pass",
        "api_key",
        "privateKey",
        "auth",
        "DB_PWD",
        "DBPASS",
        "client-key-data",
        "secrets.db",
    ] {
        assert!(names_a_credential(name), "{name}");
    }
    for name in [
        "author",
        "keycloak.image",
        "auth.enabled",
        "secretName",
        "topologyKey",
    ] {
        assert!(!names_a_credential(name), "{name}");
    }
}

#[test]
fn a_command_line_loses_its_credentials() {
    let masker = knowing(value!({"a": "from-a-secret"}));
    for (words, expected) in [
        ("--kube-token abc --size 3", "--kube-token ... --size 3"),
        ("db.Password=a,b\\,c=d,size=3", "db.Password=...,size=3"),
        ("--from-literal=pwd=abc", "--from-literal=pwd=..."),
        ("http://me:abc@proxy:80", "http://...@proxy:80"),
        ("auth=true,x=from-a-secret", "auth=true,x=..."),
        ("create secret generic db", "create secret generic db"),
    ] {
        let words: Vec<&str> = words.split(' ').collect();
        assert_eq!(masker.command_line(&words, "...").join(" "), expected);
    }
}

#[test]
fn a_message_loses_the_credentials_of_its_urls() {
    let problem = Diagnostic::error("cannot download https://me:pw@host/a?v=1&token=abc: refused");
    assert_eq!(
        Masker::default().diagnostic(&problem).message,
        "cannot download https://[masked]@host/a?v=1&token=[masked]: refused"
    );
}

#[test]
fn a_kubeconfig_teaches_what_its_plugin_and_its_proxy_get() {
    let masker = Masker::default();
    masker.learn_kubeconfig(&value!({
        "clusters": [{"cluster": {"proxy-url": "http://me:pro%40xy@localhost"}}],
        "users": [{"user": {"exec": {
            "args": ["login", "--client-secret", "in-a-flag"],
            "env": [{"name": "API_KEY", "value": "short"}, {"name": "PROFILE", "value": "default"}],
        }}}],
    }));
    assert_eq!(
        masker.text("pro@xy pro%40xy in-a-flag short login default"),
        "[masked] [masked] [masked] [masked] login default"
    );
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_four_characters_of_a_secret_outlive_any_cut(
        secret in "[A-DÉ]{8,40}",
        from in 0..45_usize,
        length in 0..60_usize,
    ) {
        let text = format!("url={secret}&ssl=true");
        let kept: String = text.chars().skip(from).take(length).collect();
        let masker = knowing(value!({"a": secret}));
        let shown = format!("found …\"{kept}…");
        let masked = masker.text(&shown);
        let left = masked.chars().filter(|it| it.is_uppercase()).count();
        prop_assert!(left < 4, "{masked}");
    }

    #[test]
    fn every_occurrence_of_every_secret_is_masked(
        secrets in prop::collection::vec("[XYé]{8,11}", 1..6),
        picks in prop::collection::vec((any::<prop::sample::Index>(), "[XYé\n ]{0,4}"), 1..5),
    ) {
        let masker = Masker::default();
        for secret in &secrets {
            masker.learn_text(secret);
        }
        let pieces = picks.iter().flat_map(|(pick, gap)| [pick.get(&secrets).as_str(), gap]);
        let text: String = pieces.collect();
        let masked = masker.text(&text);
        prop_assert!(secrets.iter().all(|secret| !masked.contains(secret)), "{masked}");
    }
}

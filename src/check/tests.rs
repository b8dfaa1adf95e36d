use proptest::prelude::*;

use super::*;
use crate::expr::{Bindings, Language};
use crate::seeded;
use crate::source::{Source, Span};
use crate::value::{Value, arbitrary, value};
use crate::yaml::{self, Dialect, Node};

fn node(text: &str) -> Node {
    yaml::parse(&Source::new("tree.yaml", text), Dialect::Resource)
        .unwrap()
        .remove(0)
}

fn bindings() -> Bindings {
    Bindings::default()
        .with("name", "web".into())
        .with("map", value!({"a": 1}))
}

/// `None` for an error.
fn verdict(tree: &Node, actual: &Value) -> Option<bool> {
    let tree = Tree::compile(tree, Language::JmesPath).ok()?;
    let quick = tree.matches(actual, &bindings()).ok();
    assert_eq!(
        quick,
        tree.check(actual, &bindings())
            .ok()
            .map(|checked| checked.is_match())
    );
    quick
}

#[test]
fn trees_match_by_the_rules() {
    let matches = Some(true);
    let differs = Some(false);
    let errs = None;
    for (tree, actual, expected) in [
        ("{a: 1}", "{a: 1.0, b: 2}", matches),
        ("{a: 1, b: 3}", "{a: 1, b: 2}", differs),
        ("{a: [{b: 1}]}", "{a: [{b: 1, c: 2}]}", matches),
        ("{a: [1]}", "{a: [1, 2]}", differs),
        ("{a: [2, 1]}", "{a: [1, 2]}", differs),
        ("{a: {}}", "{a: 0}", matches),
        ("{a: {}}", "{a: null}", differs),
        ("{a: null}", "{}", differs),
        ("{(a): null}", "{}", matches),
        ("{a: 'w*'}", "{a: web}", differs),
        ("{a: '1'}", "{a: 1}", errs),
        ("{a: true}", "{a: 'true'}", errs),
        ("{a: {b: 1}}", "{a: 1}", errs),
        ("{a: [1]}", "{a: {b: 1}}", errs),
        ("{a.b/c: 1}", "{a.b/c: 1, a: {b/c: 2}}", matches),
        (r"{'\(a)\': '\(b)\'}", "{(a): (b)}", matches),
        ("{a: {(length(@)): 2}}", "{a: [1, 2]}", matches),
        ("{a: (to_upper(@))}", "{a: WEB}", matches),
        ("{a: (@ == 'web')}", "{a: web}", errs),
        ("{a: ($map)}", "{a: {a: 1, b: 2}}", matches),
        ("{a: ($map)}", "{a: null}", errs),
        ("{a: '([$map])'}", "{a: [{a: 1, b: 2}]}", matches),
        ("{a: '([$map])'}", "{a: [{a: 1}, {a: 1}]}", differs),
        ("{a: {(b): null}}", "{a: null}", matches),
        ("{a: 1}", "{a: 1.5}", differs),
        ("{a: ($map)}", "{a: {a: 2}}", differs),
        ("{(length(a)): 1}", "{}", errs),
        ("{(a && length(a)): null}", "{}", matches),
        ("{~.a: {b: 1}}", "{a: [{b: 1}, {b: 2}]}", differs),
        ("{~.a: 1}", "{a: {x: 1, z: 1}}", matches),
        ("{~.a: 1}", "{a: []}", matches),
        ("{~.(a): 1}", "{}", errs),
        ("{~i.a: ($i)}", "{a: [0, 1]}", matches),
        ("{~k.a: ($k)}", "{a: {x: x}}", matches),
        ("{~.a->all: (length($all))}", "{a: [2, 2]}", matches),
        ("{a->it: 1, b: ($it)}", "{a: 1, b: 1}", errs),
        (
            "{(*.s): [a, b, c]}",
            "{'10': {s: c}, '9': {s: b}, '0': {s: a}}",
            matches,
        ),
        (
            "{+.a: [{b: 2}, {b: 1}]}",
            "{a: [{b: 1}, {b: 3}, {b: 2}]}",
            matches,
        ),
        ("{+.a: [{b: 1}, {b: 1}]}", "{a: [{b: 1}, {b: 2}]}", differs),
        (
            "{+.a: [{b: 1}, {b: 1, c: 1}]}",
            "{a: [{b: 1, c: 1}, {b: 1}]}",
            matches,
        ),
        ("{+.a: {b: 1}}", "{a: []}", errs),
    ] {
        assert_eq!(
            verdict(&node(tree), &node(actual).to_value()),
            expected,
            "{tree} on {actual}"
        );
    }
}

#[test]
fn a_mismatch_has_its_path_both_values_and_its_line() {
    let tree = Tree::compile(
        &node("a:\n  ~.none: 1\n  b: [x]\n  c.d: 1"),
        Language::JmesPath,
    )
    .unwrap();
    let checked = tree
        .check(&value!({"a": {"b": ["y"], "none": []}}), &bindings())
        .unwrap();
    let told: Vec<_> = checked
        .mismatches
        .iter()
        .map(|mismatch| (mismatch.span.line(), mismatch.describe()))
        .collect();
    assert_eq!(
        told,
        [
            (3, r#"a.b[0]: expected "x", found "y""#.into()),
            (4, r#"a["c.d"]: expected 1, but the field is absent"#.into())
        ]
    );
    assert_eq!(
        checked.vacuous.iter().map(Span::line).collect::<Vec<_>>(),
        [2]
    );
}

#[test]
fn only_a_whole_value_on_one_line_is_templated() {
    let written =
        node(r#"{($name): [($name), a-($name), "($name\n)", '\($name)\', ($map), (`2`)]}"#);
    let expected =
        value!({"($name)": ["web", "a-($name)", "($name\n)", "\\($name)\\", {"a": 1}, 2]});
    assert_eq!(
        render_resource(&written, Language::JmesPath, &bindings()),
        Ok(expected)
    );
}

#[test]
fn a_literal_tree_is_another_type_away_from_a_match_and_not_from_an_error() {
    let verdict = |actual| Tree::literal(&node("{a: '1'}")).matches(&actual, &bindings());
    assert_eq!(verdict(value!({"a": "1"})), Ok(true));
    assert_eq!(verdict(value!({"a": 1})), Ok(false));
}

#[test]
fn a_literal_query_selects_by_what_a_selector_can_hold_and_checks_the_rest() {
    let written = "{apiVersion: v1, kind: pod, metadata: {namespace: '', labels: {a.io/b: c, d: 'e f', 'g h': i}}}";
    let Query { selection, tree } = Query::literal(&node(written)).unwrap();
    let selection = selection.unwrap();
    assert_eq!(selection.label_selector().as_deref(), Some("a.io/b=c"));
    assert_eq!((selection.name, selection.namespace), (None, None));
    let labels = value!({"a.io/b": "c", "d": "e f", "g h": "i"});
    let metadata = value!({"namespace": "test", "labels": labels});
    let pod = value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
    assert_eq!(tree.matches(&pod, &bindings()), Ok(true));
    let relabelled = pod.with(&["metadata", "labels", "d"], "e");
    assert_eq!(tree.matches(&relabelled, &bindings()), Ok(false));
}

fn selection_of(tree: &str) -> Selection {
    Query::literal(&node(tree)).unwrap().selection.unwrap()
}

#[test]
fn a_selection_picks_only_objects_with_its_name_and_labels() {
    let object =
        |name: &str, app: &str| value!({"metadata": {"name": name, "labels": {"app": app}}});
    let objects = [object("a", "web"), object("b", "db")];
    for metadata in ["{name: a}", "{labels: {app: web}}"] {
        let selection = selection_of(&format!(
            "{{apiVersion: v1, kind: Pod, metadata: {metadata}}}"
        ));
        let picked = objects.each_ref().map(|object| selection.picks(object));
        assert_eq!(picked, [true, false], "{metadata}");
    }
}

#[test]
fn only_the_built_in_secret_is_one() {
    assert!(selection_of("{apiVersion: v1, kind: Secret}").is_secret());
    assert!(!selection_of("{apiVersion: v1, kind: Pod}").is_secret());
    assert!(!selection_of("{apiVersion: a.io/v1, kind: Secret}").is_secret());
}

#[test]
fn a_slip_in_the_key_of_the_type_is_refused() {
    let compile = |tree| Query::compile(&node(tree), true, Language::JmesPath, &bindings());
    assert!(compile("{apiversion: v1, kind: Pod}").is_err());
    assert!(compile("{kind: Pod}").unwrap().selection.is_none());
}

#[test]
fn objects_are_selected_by_name_or_else_by_labels() {
    let select = |text: &str, template| {
        Query::compile(&node(text), template, Language::JmesPath, &bindings())
            .map(|query| query.selection.unwrap().to_string())
    };
    assert_eq!(
        select(
            "{apiVersion: v1, kind: Pod, metadata: {name: ($name), labels: {a: b}}}",
            true
        )
        .unwrap(),
        "Pod web"
    );
    assert_eq!(
        select(
            "{apiVersion: v1, kind: Pod, metadata: {labels: {a: ($name), (b): c}}}",
            true
        )
        .unwrap(),
        "Pod with a=web"
    );
    assert_eq!(
        select(
            "{apiVersion: v1, kind: Pod, metadata: {name: ($name)}}",
            false
        )
        .unwrap(),
        "Pod ($name)"
    );
    assert!(
        select(
            "{apiVersion: v1, kind: Pod, metadata: {name: ($map.none)}}",
            true
        )
        .is_err()
    );
}

/// The rule for trees with no expression, written as plainly as it can be.
fn is_subset(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Map(map), _) if map.is_empty() => !actual.is_null(),
        (Value::Map(map), _) => map.iter().all(|(key, expected)| {
            actual
                .get(key)
                .is_some_and(|actual| is_subset(expected, actual))
        }),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_subset(a, b))
        }
        _ => expected == actual,
    }
}

fn can_assign(wanted: &[Value], present: &[Value]) -> bool {
    let Some((first, rest)) = wanted.split_first() else {
        return true;
    };
    (0..present.len()).any(|taken| {
        is_subset(first, &present[taken])
            && can_assign(rest, &[&present[..taken], &present[taken + 1..]].concat())
    })
}

fn plain(value: &Value) -> Node {
    Node::from_value(value, &Span::new(&Source::new("tree.yaml", ""), 0..0))
}

fn small() -> impl Strategy<Value = Value> {
    prop::collection::btree_map("[ab]", 0_i64..2, 0..3).prop_map(|map| value!(map))
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn a_plain_tree_matches_exactly_what_it_is_a_subset_of(expected in arbitrary(), other in arbitrary()) {
        prop_assume!(!expected.to_string().contains(['(', '\\', '~', '>', '+']));
        for actual in [expected.clone(), other.merged(&expected), expected.merged(&other), other] {
            prop_assert_eq!(verdict(&plain(&expected), &actual) == Some(true), is_subset(&expected, &actual));
        }
    }

    #[test]
    fn any_order_finds_an_assignment_wherever_there_is_one(wanted in prop::collection::vec(small(), 0..5), present in prop::collection::vec(small(), 0..6)) {
        prop_assert_eq!(verdict(&plain(&value!({"+.a": wanted})), &value!({"a": present})), Some(can_assign(&wanted, &present)));
    }
}

#[test]
fn texts_that_look_alike_are_told_apart_by_their_code_points() {
    let tree = Tree::compile(&node("a: x y"), Language::JmesPath).unwrap();
    let checked = tree.check(&value!({"a": "x\u{a0}y"}), &bindings()).unwrap();
    assert!(
        checked.mismatches[0]
            .describe()
            .ends_with("(U+0020 against U+00A0)")
    );
}

/// The advice on the first mismatch or on the error, if there is any.
fn advice(tree: &str, actual: &str) -> Option<String> {
    let tree = Tree::compile(&node(tree), Language::JmesPath).unwrap();
    match tree.check(&node(actual).to_value(), &bindings()) {
        Ok(checked) => checked.mismatches[0].hint.clone(),
        Err(problem) => problem.help.clone(),
    }
}

#[test]
fn a_tree_that_is_written_amiss_gets_advice() {
    for (tree, actual, part) in [
        ("(a[?b])[0]: 1", "{a: []}", "`((a[?b])[0])`"),
        ("a[0]: 1", "{a: [1]}", "`(a[0])`"),
        ("length(a): 1", "{a: [1]}", "`(length(a))`"),
        ("a.b: 1", "{a: {b: 1}}", "`(a.b)`"),
        ("~(a): 1", "{a: [1]}", "`~.(a)`"),
        (r#""(a\n|| b)": 1"#, "{a: 1}", "on one line"),
        ("memory: 2048Mi", "memory: 2Gi", "same amount"),
        ("cpu: 0.5", "cpu: 500m", "same amount"),
        ("limits: {cpu: '1.0'}", "limits: {cpu: '1'}", "same amount"),
        ("every: 90s", "every: 1m30s", "same duration"),
        ("a: (upper(word))", "a: A", "'word'"),
        ("a: (upper(name))", "a: A", "`$name`"),
    ] {
        let advice = advice(tree, actual).expect(tree);
        assert!(advice.contains(part), "{tree}: {advice}");
    }
}

#[test]
fn the_advice_on_an_omitted_zero_gives_a_tree_that_matches() {
    for tree in ["a: 0", "a: false", "a: ''", "a: []", "a-b: 0", "(a.b): 0"] {
        let advice = advice(tree, "{}").expect(tree);
        let (_, mended) = advice.split_once("write ").unwrap();
        assert_eq!(verdict(&node(mended), &value!({})), Some(true), "{mended}");
    }
}

#[test]
fn a_true_difference_gets_no_advice() {
    for (tree, actual) in [
        ("a: 1", "{}"),
        ("a: 0", "a: 1"),
        ("app.kubernetes.io/name: web", "{tier: web}"),
        ("memory: 2G", "memory: 2Gi"),
        ("version: '1.10'", "version: '1.1'"),
        ("(max(a)): 0", "a: []"),
    ] {
        assert_eq!(advice(tree, actual), None, "{tree}");
    }
}

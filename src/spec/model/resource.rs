//! The operations that write objects, delete them and check them as they are now.

use super::common::FILE;
use super::{Common, Documents, ObjectType, Propagation};
use crate::source::Diagnostic;
use crate::spec::field::{
    Decode, Entries, Field, Form, Record, Shape, inline, key, only, record, text, words,
};
use crate::yaml::{Node, NodeKind};

const WRITING: &[&str] = &[
    "timeout", "bindings", "cluster", "clusters", "outputs", "template",
];
const CHECKING: &[&str] = &["timeout", "bindings", "cluster", "clusters", "template"];

record! {
    /// What `apply`, `create`, `patch` and `update` do with the server's answer.
    pub struct WriteOptions {
        /// Have the server validate the write and store nothing.
        dry_run: bool = key("dryRun"),
        /// Checks that decide the verdict, in place of the write's own success.
        expect: Vec<Expectation> = key("expect"),
    }

    /// A check on the outcome of a write or a deletion.
    pub struct Expectation {
        /// A tree. The check is made only for objects that match it.
        matching: Option<Node> = key("match"),
        /// A tree that must hold. `$error` is the server's refusal, or null.
        check: Node = key("check"),
    }

    /// The fields of `create` and `update`.
    pub struct Write {
        documents: Documents = inline(),
        options: WriteOptions = inline(),
        common: Common = only(WRITING),
    }

    /// The fields of `apply`.
    pub struct Apply {
        documents: Documents = inline(),
        options: WriteOptions = inline(),
        /// Use server-side apply, which also removes the fields that an earlier one set and this
        /// one omits.
        server_side: bool = key("serverSide").added(),
        common: Common = only(WRITING),
    }

    /// The fields of `patch`.
    pub struct Patch checked by operations_go_with_json {
        documents: Documents = inline(),
        options: WriteOptions = inline(),
        /// The subresource to patch, such as `status`.
        subresource: Option<Node> = text("subresource"),
        /// The sort of patch. The default is `merge`.
        patch_type: Option<PatchType> = key("type").added(),
        /// For `type: json`, the list of JSON Patch operations. `resource` or `file` then only
        /// names the object.
        operations: Option<Node> = key("operations").form(Form::Objects).added(),
        common: Common = only(WRITING),
    }

    /// The fields of `delete`.
    pub struct Delete {
        target: DeleteTarget = inline(),
        /// Checks that decide the verdict, in place of the deletion's own success.
        expect: Vec<Expectation> = key("expect"),
        /// What becomes of the objects' dependents.
        propagation: Option<Propagation> = key("deletionPropagationPolicy"),
        common: Common = only(CHECKING),
    }

    /// Objects of one kind: the named one, those with the labels, or all.
    pub struct Reference {
        object_type: ObjectType = inline(),
        /// Where they are, if not in the test's namespace.
        namespace: Option<Node> = text("namespace"),
        /// The object's name.
        name: Option<Node> = text("name"),
        /// Labels that the objects have.
        labels: Option<Node> = key("labels").form(Form::Labels),
    }

    /// The fields of `assert`.
    pub struct Assert {
        documents: Documents = inline(),
        /// How many of the selected objects must match. `all` of none fails.
        count: Option<Node> = key("count").form(Form::Count).added(),
        /// A tree. Stop waiting and fail as soon as it matches.
        fail_when: Option<Node> = key("failWhen").form(Form::Object).added(),
        common: Common = only(CHECKING),
    }

    /// The fields of `error`.
    pub struct Absence {
        documents: Documents = inline(),
        common: Common = only(CHECKING),
    }

    /// Bounds on a number of objects. At least one is needed.
    pub struct CountRange {
        /// The fewest. The default is 0.
        min: Option<usize> = key("min"),
        /// The most. The default is no limit.
        max: Option<usize> = key("max"),
    }
}

words! {
    #[derive(Default)]
    pub enum PatchType {
        #[default]
        Merge = "merge",
        Strategic = "strategic",
        Json = "json",
    }
}

fn operations_go_with_json(patch: Patch, node: &Node) -> Result<Patch, Diagnostic> {
    let is_json = patch.patch_type == Some(PatchType::Json);
    if is_json && patch.operations.is_none() {
        return Err(Diagnostic::error("a JSON patch needs `operations`")
            .at(node.key_span("type"))
            .help("add them beside `type`, as in `operations: [{op: remove, path: /data/key}]`"));
    }
    if !is_json && patch.operations.is_some() {
        return Err(Diagnostic::error("`operations` are only for a JSON patch")
            .at(node.key_span("operations"))
            .help("add `type: json`"));
    }
    Ok(patch)
}

#[derive(Clone, Debug)]
pub enum DeleteTarget {
    /// The value of `file`.
    File(Node),
    Reference(Box<Reference>),
}

impl Record for DeleteTarget {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        match entries.one_of(&["file", "ref"])? {
            ("file", node) => entries
                .decode::<String>(node)
                .map(|_| Self::File(node.clone())),
            (_, node) => entries
                .decode(node)
                .map(|reference| Self::Reference(Box::new(reference))),
        }
    }

    fn fields() -> Vec<Field> {
        let reference = Field::choice(
            "ref",
            Reference::shape(),
            "The objects to delete, in place of `file`.",
        );
        vec![Field::choice("file", Shape::Text, FILE), reference]
    }
}

/// The meaning of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Both ends are included.
    Between {
        min: usize,
        max: Option<usize>,
    },
    All,
}

impl Count {
    /// Reads a `count` whose expressions have been evaluated.
    pub fn read(node: &Node) -> Result<Self, Diagnostic> {
        let error = |message: &str| {
            let forms = "write a number, `all`, or bounds such as `{min: 1, max: 3}`";
            Diagnostic::error(message).at(&node.span).help(forms)
        };
        if node.as_str() == Some("all") {
            return Ok(Self::All);
        }
        if !matches!(node.kind, NodeKind::Map(_)) {
            let exact = usize::decode(node, &mut Vec::new());
            let exact = exact.ok_or_else(|| error("this is not a count"))?;
            return Ok(Self::Between {
                min: exact,
                max: Some(exact),
            });
        }
        let mut problems = Vec::new();
        let Some(CountRange { min, max }) = CountRange::decode(node, &mut problems) else {
            return Err(problems.swap_remove(0));
        };
        match (min, max) {
            (None, None) => Err(error("this count has neither `min` nor `max`")),
            (Some(min), Some(max)) if min > max => Err(error("`min` is greater than `max`")),
            _ => Ok(Self::Between {
                min: min.unwrap_or(0),
                max,
            }),
        }
    }
}

//! What a configuration tells `kerf explore`.

use crate::source::Diagnostic;
use crate::spec::field::{Text, key, record, text};
use crate::yaml::Node;

record! {
    /// What `kerf explore` is not to report.
    pub struct ExploreOptions {
        /// Findings that do not fail the run.
        known: Vec<KnownFinding> = key("known"),
        /// What may differ from the undisturbed runs.
        ignore: Vec<IgnoredField> = key("ignore"),
    }

    /// A finding that is accepted.
    pub struct KnownFinding {
        /// Its name, as the last line of its report gives it.
        finding: Text = text("finding"),
        /// Why it is accepted, such as a link to its issue.
        reason: String = text("reason"),
    }

    /// A field, or a whole kind, that may differ from the undisturbed runs.
    pub struct IgnoredField checked by names_something {
        /// The kind. Without it, the field is ignored in every kind.
        kind: Option<String> = text("kind"),
        /// A path such as `status.attempts` or `status.conditions[*].message`, with all that lies
        /// inside it. Without it, the kind's objects are not compared or counted at all.
        field: Option<String> = text("field"),
        /// Why it may differ.
        _reason: String = text("reason"),
    }
}

fn names_something(ignored: IgnoredField, _: &Node) -> Result<IgnoredField, Diagnostic> {
    if ignored.kind.is_none() && ignored.field.is_none() {
        return Err(
            Diagnostic::error("missing field `kind` or `field`").help("add one of them, or both")
        );
    }
    Ok(ignored)
}

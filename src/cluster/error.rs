//! Why a request gave no result, and what may be concluded from that.

use std::time::Duration;

use crate::value::Value;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    /// The server answered with an error. `message` is its own.
    #[error("{message}")]
    Status {
        code: u16,
        /// `None` where the body is no Status, as a gateway's page is not.
        reason: Option<String>,
        message: String,
        /// The name of the object that it is about.
        subject: Option<String>,
        retry_after: Option<Duration>,
    },
    /// No whole answer came.
    #[error("{0}")]
    NoAnswer(String),
    #[error("no matches for kind \"{kind}\" in version \"{api_version}\"")]
    UnknownKind {
        api_version: String,
        kind: String,
        served: Vec<String>,
    },
    /// The kind has objects, but not in the API version or the scope that was asked for.
    #[error("{kind} is no longer served as {from}, but as {to}")]
    Moved {
        kind: String,
        from: String,
        to: String,
    },
    /// The request could not be made, and making it again would not help.
    #[error("{0}")]
    Unusable(String),
}

/// An error page from a proxy can be of any length.
const PAGE_LIMIT: usize = 500;

impl ApiError {
    /// Reads the body of an answer whose code is not a success.
    pub(super) fn of_answer(code: u16, body: &[u8], retry_after: Option<Duration>) -> Self {
        let status: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = status["message"]
            .as_str()
            .map(str::to_owned)
            .unwrap_or_else(|| {
                let page = String::from_utf8_lossy(&body[..body.len().min(PAGE_LIMIT)]);
                format!("the server answered {code}: {}", page.trim())
            });
        Self::Status {
            code,
            reason: status.as_map().map(|_| status["reason"].text().to_owned()),
            message,
            subject: status["details"]["name"].as_str().map(str::to_owned),
            retry_after,
        }
    }

    /// Joins the messages of an error and of its sources.
    pub(super) fn no_answer(server: &str, error: &(dyn std::error::Error + 'static)) -> Self {
        let mut message = format!("no answer from {server}");
        for cause in
            std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string)
        {
            if !cause.starts_with("client error (") && !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::NoAnswer(message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::Status {
            code: 404,
            reason: Some("NotFound".into()),
            message: message.into(),
            subject: None,
            retry_after: None,
        }
    }

    pub fn code(&self) -> Option<u16> {
        if let Self::Status { code, .. } = self {
            Some(*code)
        } else {
            None
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// Whether the server says that the object of this name does not exist.
    pub(super) fn proves_absent(&self, name: &str) -> bool {
        let Self::Status {
            code: 404,
            subject: Some(subject),
            ..
        } = self
        else {
            return false;
        };
        // Some aggregated APIs put the namespace before the name.
        subject.rsplit('/').next() == Some(name)
    }

    /// The credentials were not accepted.
    pub(super) fn is_unauthorized(&self) -> bool {
        self.code() == Some(401)
    }

    /// How long the server asks to be left alone.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Status { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    /// The user lacks the right, or the kind lacks the verb.
    pub fn is_forbidden(&self) -> bool {
        matches!(self.code(), Some(403 | 405))
    }

    /// A `resourceVersion` or a list's token is too old.
    pub fn is_expired(&self) -> bool {
        self.code() == Some(410)
    }

    /// The revision after which the server's cache can replay, where its 410 says so: 25 in
    /// `too old resource version: 17 (25)`.
    pub fn oldest_revision(&self) -> Option<u64> {
        let Self::Status { message, .. } = self else {
            return None;
        };
        let revisions = message.strip_prefix("too old resource version: ")?;
        let (_, oldest) = revisions.split_once(" (")?;
        oldest.split_once(')')?.0.parse().ok()
    }

    pub fn already_exists(&self) -> bool {
        matches!(self, Self::Status { reason, .. } if reason.as_deref() == Some("AlreadyExists"))
    }

    /// The object is not in the version that the request counted on.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409) && !self.already_exists()
    }

    /// Whether the same request may well succeed in a moment.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Status {
                code: 500..,
                message,
                ..
            } => !is_judgement(message),
            Self::Status { code, .. } => matches!(code, 408 | 429),
            Self::NoAnswer(_) => true,
            Self::UnknownKind { .. } | Self::Moved { .. } | Self::Unusable(_) => false,
        }
    }

    /// Whether the server looked at the request and turned it down. An outage is no refusal.
    pub fn is_refusal(&self) -> bool {
        match self {
            // A webhook that fails closed refuses by being out of reach.
            Self::Status {
                code: 500..,
                message,
                ..
            } => is_judgement(message) || message.contains("failed calling webhook"),
            // Nothing looked at a request that found no route.
            Self::Status {
                code: 404,
                reason: None,
                ..
            } => false,
            Self::Status { code, .. } => *code >= 400 && !matches!(code, 401 | 408 | 429),
            _ => false,
        }
    }
}

/// Some verdicts on an object come with the code of a server fault.
fn is_judgement(message: &str) -> bool {
    message.contains("denied the request")
        || message.contains("failed to create typed patch object")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(code: u16, message: &str) -> ApiError {
        ApiError::of_answer(
            code,
            serde_json::json!({"message": message})
                .to_string()
                .as_bytes(),
            None,
        )
    }

    #[test]
    fn an_outage_is_never_a_refusal() {
        let reset = ApiError::NoAnswer("reset".into());
        for outage in [
            answer(500, "etcd is down"),
            answer(503, "no"),
            answer(429, "slow down"),
            reset,
        ] {
            assert!(outage.is_transient() && !outage.is_refusal(), "{outage}");
        }
        assert!(!answer(401, "Unauthorized").is_refusal());
    }

    #[test]
    fn a_webhook_refuses_with_any_code() {
        let denial = answer(500, "admission webhook \"a\" denied the request: no");
        assert!(denial.is_refusal() && !denial.is_transient());
    }

    #[test]
    fn only_a_404_that_names_the_object_proves_it_absent() {
        let named = |name: &str| {
            let status = serde_json::json!({"reason": "NotFound", "details": {"name": name}});
            ApiError::of_answer(404, status.to_string().as_bytes(), None)
        };
        assert!(named("a").proves_absent("a"));
        assert!(named("team/a").proves_absent("a"));
        assert!(!named("b").proves_absent("a"));
        assert!(!answer(404, "could not find the requested resource").proves_absent("a"));
    }

    #[test]
    fn a_gateway_that_finds_no_route_refuses_nothing() {
        assert!(!ApiError::of_answer(404, b"<html>Not Found</html>", None).is_refusal());
    }

    #[test]
    fn a_page_that_is_not_a_status_is_quoted() {
        assert_eq!(
            ApiError::of_answer(502, b"Bad Gateway\n", None).to_string(),
            "the server answered 502: Bad Gateway"
        );
    }
}

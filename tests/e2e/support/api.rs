//! A small blocking client that shares no code with kerf's own. It takes URL paths and JSON.

use std::path::Path;
use std::sync::LazyLock;

use http_body_util::BodyExt;
use kube::config::Kubeconfig;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{PATIENCE, unique, until};

pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .unwrap()
});

#[derive(Clone)]
pub struct Api {
    pub(super) client: kube::Client,
}

impl Api {
    pub fn new(kubeconfig: &Path) -> Self {
        let _inside = RUNTIME.enter();
        let mut config =
            kube::Config::try_from(Kubeconfig::read_from(kubeconfig).unwrap()).unwrap();
        config.default_retry = false;
        config.disable_compression = true;
        config.proxy_url = None;
        Self {
            client: config.try_into().unwrap(),
        }
    }

    /// The status code and the body, which is a string if it is not JSON. PATCH sends a merge
    /// patch.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> (u16, Value) {
        let content_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = body.map(Value::to_string).unwrap_or_default();
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type)
            .body(body.into_bytes().into())
            .unwrap();
        let answer = RUNTIME.block_on(async {
            let asking = async {
                let response = self.client.send(request).await?;
                let code = response.status().as_u16();
                let body = response.into_body().collect().await?.to_bytes();
                Ok::<_, kube::Error>((code, body))
            };
            tokio::time::timeout(PATIENCE, asking).await
        });
        let (code, body) = answer.expect("the API server did not answer").unwrap();
        let json = serde_json::from_slice(&body);
        (
            code,
            json.unwrap_or_else(|_| String::from_utf8_lossy(&body).into()),
        )
    }

    #[track_caller]
    fn must(&self, method: &str, path: &str, body: &Value) -> Value {
        let (code, answer) = self.request(method, path, Some(body));
        assert!(code < 300, "{method} {path}: {answer}");
        answer
    }

    /// `None` for a 404.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        let (code, answer) = self.request("GET", path, None);
        assert!(code == 200 || code == 404, "GET {path}: {answer}");
        (code == 200).then_some(answer)
    }

    #[track_caller]
    pub fn list(&self, collection: &str) -> Vec<Value> {
        self.get(collection)
            .and_then(|list| list["items"].as_array().cloned())
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.must("POST", collection, object)
    }

    #[track_caller]
    pub fn replace(&self, path: &str, object: &Value) -> Value {
        self.must("PUT", path, object)
    }

    #[track_caller]
    pub fn patch(&self, path: &str, merge_patch: &Value) -> Value {
        self.must("PATCH", path, merge_patch)
    }

    /// Does not wait for the object to go, and does not mind if it has gone.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        let (code, answer) = self.request("DELETE", path, None);
        assert!(
            code < 300 || code == 404 || code == 409,
            "DELETE {path}: {answer}"
        );
    }

    /// Whether the object is gone, or its deletion has begun.
    #[track_caller]
    pub fn is_deleted(&self, path: &str) -> bool {
        self.get(path)
            .is_none_or(|object| !object["metadata"]["deletionTimestamp"].is_null())
    }

    /// A new namespace. Running in one with `--namespace` saves the five seconds that deleting a
    /// namespace takes.
    #[track_caller]
    pub fn namespace(&self) -> Namespace {
        let name = unique("e2e");
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        Namespace {
            name,
            api: self.clone(),
        }
    }

    /// Defines a namespaced kind with any fields, as `GROUP/v1`, and waits until it is served.
    /// Gives the definition's path.
    #[track_caller]
    pub fn define(&self, group: &str, kind: &str) -> String {
        const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        let plural = format!("{}s", kind.to_lowercase());
        let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let schema = json!({"openAPIV3Schema": anything});
        let definition = json!({
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        let (code, answer) = self.request("POST", DEFINITIONS, Some(&definition));
        assert!(code == 201 || code == 409, "{answer}");
        until(&format!("{kind} is served"), || {
            let served = self.get(&format!("/apis/{group}/v1")).unwrap_or_default();
            served["resources"]
                .as_array()
                .is_some_and(|kinds| kinds.iter().any(|served| served["kind"] == kind))
        });
        format!("{DEFINITIONS}/{plural}.{group}")
    }
}

/// It is deleted when it is dropped.
pub struct Namespace {
    pub name: String,
    api: Api,
}

impl Namespace {
    /// The path of something in the core group, such as `configmaps/a`.
    pub fn path(&self, rest: &str) -> String {
        format!("/api/v1/namespaces/{}/{rest}", self.name)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let request = http::Request::delete(format!("/api/v1/namespaces/{}", self.name))
            .body(Vec::new().into());
        let _ = RUNTIME.block_on(self.api.client.send(request.unwrap()));
    }
}

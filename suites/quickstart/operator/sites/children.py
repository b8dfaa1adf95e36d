"""The objects that a Site should have."""

from __future__ import annotations

import secrets

from kube import Key, Object

GROUP = "example.com"
# Every child has these labels, which name its Site.
SITE = f"{GROUP}/site"
SITE_NAMESPACE = f"{GROUP}/site-namespace"


def labels(site: Object) -> dict[str, str]:
    key = Key.of(site)
    return {SITE: key.name, SITE_NAMESPACE: key.namespace}


def owned(site: Object, **naming: str) -> Object:
    """The metadata of a child that the garbage collector deletes with its Site."""
    key = Key.of(site)
    owner = {"apiVersion": f"{GROUP}/v1", "kind": "Site", "name": key.name, "uid": site["metadata"]["uid"]}
    return {
        **(naming or {"name": key.name}),
        "namespace": key.namespace,
        "labels": labels(site),
        "ownerReferences": [{**owner, "controller": True}],
    }


def page(site: Object) -> Object:
    return {"metadata": owned(site), "immutable": True, "data": {"index.html": site["spec"]["page"]}}


def service(site: Object) -> Object:
    return {"metadata": owned(site), "spec": {"selector": labels(site), "ports": [{"port": 8080}]}}


def upload_key(site: Object) -> Object:
    metadata = owned(site, generateName=f"{Key.of(site).name}-key-")
    return {"metadata": metadata, "stringData": {"key": secrets.token_hex(16)}}


def reader_role(site: Object) -> Object:
    """It is cluster-scoped, so a Site cannot own it, and the Site's finalizer has to delete it."""
    key = Key.of(site)
    return {
        "metadata": {"name": f"reader.{GROUP}:{key.namespace}:{key.name}", "labels": labels(site)},
        "rules": [{"apiGroups": [GROUP], "resources": ["sites"], "resourceNames": [key.name], "verbs": ["get"]}],
    }


def servers(site: Object) -> Object:
    container = {
        "name": "httpd",
        "image": "busybox:1.36",
        "command": ["httpd", "-f", "-p", "8080", "-h", "/site"],
        "volumeMounts": [{"name": "site", "mountPath": "/site"}],
    }
    pod = {
        "containers": [container],
        "volumes": [{"name": "site", "configMap": {"name": Key.of(site).name}}],
        "terminationGracePeriodSeconds": 1,
    }
    return {
        "metadata": owned(site),
        "spec": {
            "replicas": site["spec"]["replicas"],
            "selector": {"matchLabels": labels(site)},
            "template": {"metadata": {"labels": labels(site)}, "spec": pod},
        },
    }

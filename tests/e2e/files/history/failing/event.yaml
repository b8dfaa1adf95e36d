apiVersion: v1
kind: Event
metadata: {name: trouble}
reason: FailedCreate
involvedObject: {apiVersion: v1, kind: ConfigMap, name: a, namespace: __NAMESPACE__}

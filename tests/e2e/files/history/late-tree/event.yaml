apiVersion: v1
kind: Event
metadata: {name: trouble}
reason: FailedCreate
involvedObject: {kind: Pod, name: driver, namespace: __NAMESPACE__}

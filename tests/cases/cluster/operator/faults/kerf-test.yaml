apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: crashBefore}
spec:
  faults: [{operator: probe, do: crashBefore, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: crashAfter}
spec:
  faults: [{operator: probe, do: crashAfter, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: conflict}
spec:
  faults: [{operator: probe, do: conflict, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: error}
spec:
  faults: [{operator: probe, do: error, at: {verb: update}, occurrence: 2}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: lostReply}
spec:
  faults: [{operator: probe, do: lostReply, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: lag}
spec:
  faults: [{operator: probe, do: lag, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: miss}
spec:
  faults: [{operator: probe, do: miss, at: {verb: update}}]
  steps: [{use: {template: probe.yaml}}]
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: down}
spec:
  faults: [{operator: probe, do: down, at: {verb: patch, target: {kind: ConfigMap}}}]
  steps:
  - use: {template: probe.yaml}
  - try:
    - patch:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: counter}, data: {"n": "1"}}
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: counter}, data: {"n": "2"}}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: unfired}
spec:
  faults: [{operator: probe, do: error, at: {verb: delete}}]
  steps: [{use: {template: probe.yaml}}]

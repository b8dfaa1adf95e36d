apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a-missing}
spec:
  steps:
  - try:
    - operator: {name: x, command: [no-such-operator]}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: misspelt}
spec:
  steps:
  - try:
    - operator: {name: spark, command: [sh, -c, 'echo up; sleep 600'], ready: {logs: up}}
    - never: {for: 10ms, resource: {apiVersion: kerf/v1alpha1, kind: Request, target: {knid: Pod}}}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b-unready}
spec:
  steps:
  - try:
    - operator: {name: x, command: [sh, -c, 'echo waiting for a database; sleep 600'], timeout: 2s}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: c-unknown}
spec:
  steps:
  - try:
    - operator: {name: spark, command: [sh, -c, 'echo up; sleep 600'], ready: {logs: up}}
    - stop: {operator: sprak}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: d-no-account}
spec:
  steps:
  - try:
    - operator: {name: x, command: [sh], serviceAccount: default/nobody}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: e-no-operator}
spec:
  steps:
  - try:
    - error: {resource: {apiVersion: kerf/v1alpha1, kind: Request, code: 403}}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: f-other-operator}
spec:
  steps:
  - try:
    - operator: {name: spark, command: [sh, -c, 'echo up; sleep 600'], ready: {logs: up}}
    - never: {for: 1s, resource: {apiVersion: kerf/v1alpha1, kind: Request, operator: kueue}}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: g-no-pods}
spec:
  steps:
  - try:
    - operator: {name: x, pods: {selector: app=x}, timeout: 1s}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: h-early-exit}
spec:
  steps:
  - try:
    - operator: {name: x, command: [sh, -c, 'echo unknown flag; exit 64']}

{{/* An account that may manage Caches. Takes its name and its annotations. */}}
{{- define "caches.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{ toJson . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ toJson . }}
rules:
- {apiGroups: [suites.example.com], resources: [caches], verbs: [get, list, watch, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{ toJson . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .name }}}
subjects: [{kind: ServiceAccount, name: {{ .name }}}]
{{- end -}}

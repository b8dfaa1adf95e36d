{{- if ne .Values.fault "no-delete-hook" }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
# The operator's account is gone by the time of this hook, so it brings its own.
{{ include "caches.account" (dict "name" "delete-cache" "annotations" (merge (dict "helm.sh/hook-weight" "-1") $hook)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: delete-cache
  annotations: {{ toJson $hook }}
spec:
  template:
    spec:
      serviceAccountName: delete-cache
      restartPolicy: Never
      containers:
      - name: delete
        image: {{ .Values.image }}
        command: [kubectl, delete, cache, default, --ignore-not-found]
{{- end }}

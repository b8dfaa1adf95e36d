{{- define "seeded.accountHook" -}}
{{- if eq .Values.fault "account-deleted-early" -}}
helm.sh/hook: pre-install
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- else if eq .Values.fault "account-leaked" -}}
helm.sh/hook: pre-install
helm.sh/hook-delete-policy: before-hook-creation
{{- else -}}
helm.sh/hook: post-install
helm.sh/hook-weight: "-1"
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
{{- end -}}

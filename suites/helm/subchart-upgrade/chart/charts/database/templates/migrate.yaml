apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrate
  annotations:
    helm.sh/hook: {{ eq .Values.fault "install-only-account" | ternary "pre-install" "pre-install,pre-upgrade" }}
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: migrate
      restartPolicy: Never
      containers:
      - name: migrate
        image: {{ .Values.image }}
        command: [kubectl, auth, whoami]

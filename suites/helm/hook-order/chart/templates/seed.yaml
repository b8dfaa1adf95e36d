apiVersion: v1
kind: ServiceAccount
metadata:
  name: seed
  annotations: {{- include "seeded.accountHook" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: seed
  annotations: {{- include "seeded.accountHook" . | nindent 4 }}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: seed
  annotations: {{- include "seeded.accountHook" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seed}
subjects: [{kind: ServiceAccount, name: seed}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations:
    helm.sh/hook: post-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: seed
      restartPolicy: Never
      containers:
      - name: seed
        image: {{ .Values.image }}
        command: [kubectl, patch, configmap, settings, --patch, '{"data": {"seeded": "yes"}}']

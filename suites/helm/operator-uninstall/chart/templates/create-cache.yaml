apiVersion: v1
kind: ConfigMap
metadata:
  name: default-cache
data:
  cache.yaml: |
    apiVersion: suites.example.com/v1
    kind: Cache
    metadata: {name: default}
    spec: {size: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: create-cache
  annotations:
    helm.sh/hook: post-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: operator
      restartPolicy: Never
      volumes: [{name: manifest, configMap: {name: default-cache}}]
      containers:
      - name: create
        image: {{ .Values.image }}
        command: [kubectl, create, --validate=false, --filename, /manifest/cache.yaml]
        volumeMounts: [{name: manifest, mountPath: /manifest}]

apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
# {{ if false }}{{ toYaml .Vars }}{{ end }}

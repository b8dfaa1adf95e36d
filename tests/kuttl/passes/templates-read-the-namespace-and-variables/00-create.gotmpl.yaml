apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  home: {{ .Namespace | upper }}
  next: {{ add .Vars.replicas 1 | quote }}
  tier: {{ .Vars.tier }}
  colour: {{ .Vars.absent | default "red" }}
  {{- range .Vars.zones }}
  {{ . }}: zone
  {{- end }}

apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {next: "4", tier: web, colour: red, east: zone, west: zone}

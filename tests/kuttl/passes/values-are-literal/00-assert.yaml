apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {owner: (none), path: \a\, each: ~.x, bound: a->b, variable: $NAMESPACE}

apiVersion: kerf/v1alpha1
kind: Lifecycle
spec: {group: example.com, kind: Backup, state: (status.phase), states: [Pending, Done]}

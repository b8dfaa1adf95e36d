apiVersion: v2
name: seeded
description: Seeds a ConfigMap from a hook that needs rights of its own
version: 0.1.0

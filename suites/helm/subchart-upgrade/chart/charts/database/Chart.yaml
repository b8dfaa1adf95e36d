apiVersion: v2
name: database
description: Migrates a schema in a hook
version: 0.1.0

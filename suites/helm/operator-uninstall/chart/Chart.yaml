apiVersion: v2
name: caches
description: An operator and, through a Job, its custom resource, in one command
version: 0.1.0

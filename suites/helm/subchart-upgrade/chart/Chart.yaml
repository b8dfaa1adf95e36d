apiVersion: v2
name: shop
description: An application whose database is optional
version: 0.1.0
dependencies:
- {name: database, version: 0.1.0, condition: database.enabled}

apiVersion: __UNIQUE__.example.com/v1
kind: Widget
metadata: {name: forbidden}

apiVersion: absent.example.com/v1
kind: Widget

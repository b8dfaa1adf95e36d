apiVersion: kuttl.dev/v1beta1
kind: TestStep
delete: [{apiVersion: absent.example.com/v1, kind: Widget, name: one}]

apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- {command: kubectl get configmap settings, namespaced: true}
- {command: kubectl get service kubernetes -n default, namespaced: true}
- {command: kubectl get service kubernetes --namespace=default, namespaced: true}

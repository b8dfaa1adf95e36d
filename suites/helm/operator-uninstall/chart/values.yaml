image: registry.k8s.io/kubectl:v1.34.3
# no-delete-hook: nothing removes the Cache, which Helm does not know of.
fault: none

image: registry.k8s.io/kubectl:v1.34.3
# install-only-account: the Job runs on an upgrade too, but its account is made on an install only.
fault: none

apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: |
    set -e
    cp "$KUBECONFIG" nobody.kubeconfig
    export KUBECONFIG=nobody.kubeconfig
    kubectl config set "users.$(kubectl config view --minify -o 'jsonpath={.users[0].name}').act-as" nobody

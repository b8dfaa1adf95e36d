apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: test -d 00-folder && test -f "$KUBECONFIG" && case $NAMESPACE in kuttl-*) ;; *) exit 1;; esac

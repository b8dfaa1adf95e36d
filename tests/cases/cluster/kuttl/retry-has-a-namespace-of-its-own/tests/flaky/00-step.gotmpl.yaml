apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: echo {{ .Namespace }} $NAMESPACE >>"$LOG"; test "$(wc -l <"$LOG")" -eq 2

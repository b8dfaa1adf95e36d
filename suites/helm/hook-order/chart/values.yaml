image: registry.k8s.io/kubectl:v1.34.3
# account-deleted-early: the account is a hook of an earlier phase than the Job, and is deleted when that phase ends.
# account-leaked: the obvious fix for that, dropping hook-succeeded. Helm never uninstalls a hook.
fault: none

# The Helm release $release is deployed, its hooks included. Helm keeps each revision in a Secret.
apiVersion: v1
kind: Secret
metadata:
  labels:
    owner: helm
    name: ($release)
    status: deployed

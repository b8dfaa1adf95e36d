# Points the suites at the images that the lab builds. .ci/kind adds the paths of the operators' manifests.
spark: {image: "kind-lab/spark:4.1.1"}
kubectl: {image: "kind-lab/kubectl:v1.34.3"}

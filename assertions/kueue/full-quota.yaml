# Creates the LocalQueue `queue`, with a ClusterQueue and a flavor named after the namespace.
# The Workload `blocker`, which has no Pods, takes all of its CPU until kerf:kueue/free-quota.yaml deletes it.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: full-quota}
spec:
  try:
  - create:
      resource: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: ($namespace)}}
  - create:
      resource:
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: ($namespace)}
        spec:
          namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ($namespace)}
          resourceGroups:
          - coveredResources: [cpu, memory]
            flavors:
            - name: ($namespace)
              resources:
              - {name: cpu, nominalQuota: "8"}
              - {name: memory, nominalQuota: 32Gi}
  - create:
      resource:
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: queue}
        spec: {clusterQueue: ($namespace)}
  - create:
      resource:
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Workload
        metadata: {name: blocker}
        spec:
          queueName: queue
          podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: main, image: never-run, resources: {requests: {cpu: "8"}}}]
  - assert:
      resource:
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Workload
        metadata: {name: blocker}
        status:
          +.conditions: [{type: Admitted, status: "True"}]

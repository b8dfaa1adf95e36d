# Each case is an object, with its state under `expect` and perhaps its reason under `because`.
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  cases:
  - expect: Pending
  - expect: Pending
    because: no quota
    status:
      conditions:
      - {type: QuotaReserved, status: "False", message: no quota}
      - &unadmitted {type: Admitted, status: "False"}
  - expect: QuotaReserved
    status:
      conditions:
      - &reserved {type: QuotaReserved, status: "True"}
      - *unadmitted
  - expect: Admitted
    status:
      conditions:
      - *reserved
      - &admitted {type: Admitted, status: "True"}
  - expect: Evicted
    spec: {active: false}
    status:
      conditions:
      - *reserved
      - *admitted
      - &evicted {type: Evicted, status: "True", message: it is deactivated}
  - expect: Deactivated
    because: it is deactivated
    spec: {active: false}
    status: {conditions: [*unadmitted, *evicted]}
  - expect: Pending
    spec: {active: true}
    status: {conditions: [*unadmitted, *evicted]}
  - expect: Finished
    status: {conditions: [*reserved, *admitted, {type: Finished, status: "True", reason: Succeeded}]}
  - expect: Failed
    because: backoff limit
    status: {conditions: [*admitted, {type: Finished, status: "True", reason: Failed, message: backoff limit}]}
  - expect: Failed
    status: {conditions: [{type: Finished, status: "True", reason: FailedToStart}]}
  - expect: Obsolete
    status: {conditions: [{type: Finished, status: "True", reason: OutOfSync}]}
  - expect: Obsolete
    status: {conditions: [{type: Finished, status: "True", reason: OwnerNotFound}]}

- apiVersion: apps/v1
  kind: Deployment
  cases:
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 0}, status: {}}
  - {expect: Complete, metadata: {generation: 1}, spec: {replicas: 0}, status: {observedGeneration: 1}}
  - expect: Complete
    metadata: {generation: 1}
    spec: {replicas: 2}
    status: &complete {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}
  - {expect: Progressing, metadata: {generation: 2}, spec: {replicas: 2}, status: *complete}
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 3}, status: *complete}
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 2}, status: {<<: *complete, replicas: 3}}
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 2}, status: {<<: *complete, availableReplicas: 1}}
  - {expect: Paused, metadata: {generation: 1}, spec: {replicas: 3, paused: true}, status: *complete}
  - expect: Failed
    because: pods are forbidden
    metadata: {generation: 1}
    spec: {replicas: 1}
    status: &failed
      observedGeneration: 1
      conditions:
      - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: timed out}
      - {type: ReplicaFailure, status: "True", message: pods are forbidden}
  - {expect: Progressing, metadata: {generation: 2}, spec: {replicas: 1}, status: *failed}

- apiVersion: apps/v1
  kind: StatefulSet
  cases:
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 0}, status: {replicas: 0}}
  - expect: Complete
    metadata: {generation: 1}
    spec: {replicas: 3}
    status: &ready {observedGeneration: 1, replicas: 3, readyReplicas: 3, updatedReplicas: 3}
  - {expect: Progressing, metadata: {generation: 2}, spec: {replicas: 3}, status: *ready}
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 2}, status: *ready}
  - {expect: Progressing, metadata: {generation: 1}, spec: {replicas: 3}, status: {<<: *ready, updatedReplicas: 1}}
  - expect: Progressing
    because: 2 of 3 Pods are ready, and 3 up to date
    metadata: {generation: 1}
    spec: {replicas: 3}
    status: {<<: *ready, readyReplicas: 2}
  - expect: Complete
    metadata: {generation: 1}
    spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}
    status: {<<: *ready, updatedReplicas: 1}

- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: ScheduledSparkApplication
  cases:
  - {expect: null, status: {}}
  - {expect: Validating, status: {scheduleState: Validating}}
  - {expect: Scheduled, status: {scheduleState: Scheduled}}
  - expect: FailedValidation
    because: Invalid timezone
    status: {scheduleState: FailedValidation, reason: Invalid timezone}

- apiVersion: sparkoperator.k8s.io/v1alpha1
  kind: SparkConnect
  cases:
  - {expect: null, status: {state: ""}}
  - {expect: Provisioning, status: {state: Provisioning}}
  - expect: NotReady
    because: Server pod is not ready
    status: {state: NotReady, conditions: [{type: ServerPodReady, status: "False", message: Server pod is not ready}]}
  - {expect: Ready, status: {state: Ready}}
  - {expect: Failed, status: {state: Failed}}

- apiVersion: spark.stackable.tech/v1alpha1
  kind: SparkApplication
  cases:
  - {expect: null}
  - {expect: Unknown, status: {phase: Unknown}}
  - {expect: Pending, status: {phase: Pending}}
  - {expect: Running, status: {phase: Running}}
  - {expect: Succeeded, status: {phase: Succeeded}}
  - {expect: Failed, status: {phase: Failed}}

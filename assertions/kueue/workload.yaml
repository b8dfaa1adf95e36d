# Any Workload in the test's namespace. Under `never`, it says that nothing is queued.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload

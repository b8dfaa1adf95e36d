# A controller could not create a Pod. Helm does not notice that, and waits for a hook's Job until its timeout.
apiVersion: v1
kind: Event
reason: FailedCreate

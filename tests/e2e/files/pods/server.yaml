apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: main
    image: busybox:1.36
    ports: [{name: web, containerPort: 8080}]
    command:
    - sh
    - -c
    - |
      mkdir -p /www/cgi-bin && echo hello > /www/index.html
      printf '#!/bin/sh\necho "X-Method: $REQUEST_METHOD"; echo; cat' > /www/cgi-bin/echo && chmod +x /www/cgi-bin/echo
      echo starting; sleep 1; echo "listening on 8080"; exec httpd -f -p 8080 -h /www
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: web}]

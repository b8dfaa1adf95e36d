apiVersion: kuttl.dev/v1beta1
kind: TestFile
testRunSelector: {matchLabels: {flavor: mint}}

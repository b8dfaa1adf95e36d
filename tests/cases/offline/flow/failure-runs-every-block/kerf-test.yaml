apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  catch:
  - script: {content: echo test >> $LOG}
  steps:
  - try:
    - script: {content: echo one >> $LOG}
    catch:
    - script: {content: echo wrong >> $LOG}
    cleanup:
    - script: {content: echo first >> $LOG}
  - try:
    - script: {content: 'false'}
    - script: {content: echo wrong >> $LOG}
    catch:
    - script: {content: echo step >> $LOG}
    finally:
    - script: {content: echo finally >> $LOG}
    cleanup:
    - script: {content: echo second >> $LOG}
  - try:
    - script: {content: echo wrong >> $LOG}
    cleanup:
    - script: {content: echo wrong >> $LOG}

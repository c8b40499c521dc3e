# Researches the files in a ConfigMap, and not the web. To make one from files on disk:
#   kubectl create configmap policies --from-file=policies/
#   kubectl label configmap policies research-operator.dev/document=true
apiVersion: v1
kind: ConfigMap
metadata:
  name: policies
  labels: {research-operator.dev/document: "true"}
data:
  refunds.md: |
    # Refunds

    A yearly plan is refunded in full within 30 days of its purchase. After that, each unused month is
    refunded, less a fee of 40 euros. A monthly plan is never refunded.
---
apiVersion: research-operator.dev/v1alpha1
kind: ResearchTask
metadata:
  name: refunds
spec:
  prompt: What does a customer get back who ends a yearly plan after four months?
  sources:
    documents: [{configMap: policies}]

apiVersion: v2
name: research-operator
description: Durable, budgeted research agents on Kubernetes, with checked citations
type: application
version: 0.2.0
appVersion: "0.2.0"
# The CRDs' rules use fieldPath and reason.
kubeVersion: ">=1.29.0-0"
keywords: [research, agent, langgraph, operator]
annotations:
  artifacthub.io/license: Apache-2.0

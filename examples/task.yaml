apiVersion: research-operator.dev/v1alpha1
kind: ResearchTask
metadata:
  name: idle-sessions
spec:
  prompt: How does PostgreSQL end idle sessions?
  outline: [Summary, Settings, Risks]

# Plans sub-questions, and waits in AwaitingApproval. Read status.plan, then:
#   kubectl research approve connection-pooling
apiVersion: research-operator.dev/v1alpha1
kind: ResearchTask
metadata:
  name: connection-pooling
spec:
  prompt: How should 2,000 short-lived clients share one PostgreSQL server, and what breaks behind a pooler?
  depth: deep
  approval: Required
  outline: [Summary, Options, What breaks, Recommendation]
  sources:
    includeDomains: [postgresql.org, pgbouncer.org]
  budget: {steps: 30, tokens: 300000, time: 20m}

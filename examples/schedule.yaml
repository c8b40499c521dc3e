apiVersion: research-operator.dev/v1alpha1
kind: ResearchSchedule
metadata:
  name: postgres-weekly
spec:
  schedule: "0 7 * * MON"
  timeZone: Europe/London
  concurrencyPolicy: Forbid
  successfulTasksHistoryLimit: 8
  taskTemplate:
    metadata:
      labels: {team: databases}
    spec:
      prompt: Which PostgreSQL releases and security fixes were announced this week?
      outline: [Summary, Releases, Security]
      sources: {maxAge: week}
      budget: {steps: 15}

# The first run writes the report. Each later one refreshes it, and notifies only if there is news.
apiVersion: research-operator.dev/v1alpha1
kind: ResearchSchedule
metadata:
  name: postgres-support
spec:
  schedule: "0 7 * * MON"
  timeZone: Europe/London
  report: Changes
  successfulTasksHistoryLimit: 8
  taskTemplate:
    spec:
      prompt: Which PostgreSQL versions are supported, and until when?
      sources: {includeDomains: [postgresql.org]}

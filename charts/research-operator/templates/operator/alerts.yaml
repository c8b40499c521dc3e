{{- if .Values.prometheusRule.enabled }}
{{- $installation := include "research.installation" . }}
{{- /* The ServiceMonitor adds this label. */}}
{{- $ours := printf "installation=%q" $installation }}
{{- $errors := include "research.increase" (list "research_reconcile_errors_total" $ours 10) }}
{{- $finished := include "research.increase" (list "research_tasks_finished_total" $ours 60) }}
{{- $failed := include "research.increase" (list "research_tasks_finished_total" (print $ours `, phase="Failed"`) 60) }}
{{- $waits := include "research.increase" (list "research_queue_wait_seconds_bucket" $ours 30) -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "research.operator" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge dict .Values.prometheusRule.labels (include "research.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  groups:
    - name: {{ $installation }}
      rules:
        - alert: ResearchOperatorDown
          expr: absent(research_leader{ {{- $ours }}} == 1)
          for: 5m
          labels: {severity: critical, installation: {{ quote $installation }}}
          annotations:
            summary: No operator leads. Running tasks carry on, but none starts and no status changes.
        - alert: ResearchDatabaseDown
          expr: max by (installation) (research_database_up{ {{- $ours }}}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Postgres is away, read-only or out of connections. Tasks wait for it.
        - alert: ResearchReconcileErrors
          expr: >-
            sum by (installation, kind) ({{ $errors }}) > 0
          for: 20m
          labels: {severity: warning}
          annotations:
            summary: Reconciling keeps failing. The tasks' status and the operator's log say why.
        - alert: ResearchTasksStalled
          expr: sum by (installation, namespace, reason) (research_tasks_stalled{ {{- $ours }}}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "Tasks in {{ $labels.namespace }} wait for an admin: {{ $labels.reason }}." | quote }}
        - alert: ResearchTasksFailing
          expr: >-
            sum by (installation, profile) ({{ $failed }}) >= 3
            and
            sum by (installation, profile) ({{ $failed }})
            / sum by (installation, profile) ({{ $finished }}) > 0.25
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "Over a quarter of the tasks of profile {{ $labels.profile }} failed in the last hour." | quote }}
        - alert: ResearchQueueSlow
          expr: >-
            histogram_quantile(0.9,
            sum by (installation, le) ({{ $waits }})) > 1800
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Tasks wait over 30 minutes for a slot. Consider raising maxConcurrentTasks.
{{- end }}

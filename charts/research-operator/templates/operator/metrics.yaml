{{- $name := include "research.operator" . -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name | replace "." "-" }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "research.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  selector: {{- include "research.selector" (list . "operator") | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: http}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge dict .Values.serviceMonitor.labels (include "research.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "research.selector" (list . "operator") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Keep a task's namespace, which the operator's own would otherwise replace.
      honorLabels: true
      relabelings:
        - {targetLabel: installation, replacement: {{ include "research.installation" . | quote }}}
{{- end }}

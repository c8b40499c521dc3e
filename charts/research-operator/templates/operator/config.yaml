{{- $name := include "research.operator" . -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
data:
  config.yaml: | {{- include "research.settings" . | nindent 4 }}
{{- if or .Values.database.url .Values.database.ca }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "research.metadata" (list . (print $name "-database")) | nindent 2 }}
data:
  {{- with .Values.database.url }}
  url: {{ b64enc . }}
  {{- end }}
  {{- with .Values.database.ca }}
  ca.crt: {{ b64enc . }}
  {{- end }}
{{- end }}

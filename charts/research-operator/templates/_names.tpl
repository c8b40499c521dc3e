{{- define "research.operator" -}}
{{ .Release.Name | trimSuffix "-operator" | trunc 54 }}-operator
{{- end }}

{{- define "research.gateway" -}}
{{ .Release.Name }}-gateway
{{- end }}

{{/*
Names whatever lives outside the release's namespace. A namespace has no dot, so no two releases share it.
It is kept short enough for a label.
*/}}
{{- define "research.installation" -}}
{{- $name := printf "%s.%s" .Release.Namespace .Release.Name -}}
{{- if gt (len $name) 63 -}}
{{- $name = printf "%s-%s" (trunc 54 $name | trimAll ".-") (sha256sum $name | trunc 8) -}}
{{- end -}}
{{ .Values.installation | default $name }}
{{- end }}

{{- define "research.labels" -}}
{{- $own := dict
  "app.kubernetes.io/name" .Chart.Name
  "app.kubernetes.io/instance" .Release.Name
  "app.kubernetes.io/version" .Chart.AppVersion
  "app.kubernetes.io/managed-by" .Release.Service -}}
{{ merge $own .Values.commonLabels | toYaml }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "research.selector" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes (list $ NAME). */}}
{{- define "research.metadata" -}}
name: {{ last . | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "research.labels" (first .) | nindent 2 }}
{{- end }}

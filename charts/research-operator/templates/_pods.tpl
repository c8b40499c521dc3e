{{/* What the operator's and the gateway's pods share. Each takes (list $ COMPONENT SETTINGS). */}}

{{- define "research.podLabels" -}}
{{- $root := first . -}}
{{- $selector := include "research.selector" (initial .) | fromYaml -}}
{{ merge $selector (last .).podLabels (include "research.labels" $root | fromYaml) | toYaml }}
{{- end }}

{{/*
OpenShift assigns each namespace its ids, and refuses a pod that asks for others. So there the chart's
default ids are left out, while ids that the admin chose stay.
*/}}
{{- define "research.podSecurityContext" -}}
{{- $context := deepCopy (.Values.podSecurityContext | default dict) -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
  {{- range list "runAsUser" "runAsGroup" -}}
    {{- if eq (int (get $context .)) 65532 }}{{ $_ := unset $context . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{ toYaml $context }}
{{- end }}

{{- define "research.podSpec" -}}
{{- $root := first . -}}
securityContext: {{- include "research.podSecurityContext" $root | nindent 2 }}
enableServiceLinks: false
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "research.selector" (initial .) | nindent 8 }}
{{- end }}

{{- define "research.container" -}}
{{- $images := (first .).Values.images -}}
image: {{ include "research.image" $images.operator | quote }}
imagePullPolicy: {{ $images.pullPolicy }}
resources: {{- toYaml (last .).resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* toJson keeps a tag such as 20260101 from being printed as 2.0260101e+07. */}}
{{- define "research.image" -}}
{{ .repository }}:{{ toJson .tag | trimAll "\"" }}
{{- end }}

{{- define "research.probes" -}}
ports:
  - {name: http, containerPort: 8080}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 5
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "research.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "research.metadata" (list (first .) (include (print "research." (last .)) (first .))) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "research.selector" . | nindent 6 }}
{{- end }}

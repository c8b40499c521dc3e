{{/*
The profiles as JSON, without those profiles and MCP servers that a values file has set to null.
The built-in model is taken whole or not at all, so that no other model inherits its key.
*/}}
{{- define "research.profiles" -}}
{{- $profiles := dict -}}
{{- range $name, $profile := .Values.profiles -}}
  {{- if not (kindIs "invalid" $profile) }}{{ $_ := set $profiles $name (deepCopy $profile) }}{{ end -}}
{{- end -}}
{{- $profiles = $profiles | default (dict "default" dict) -}}
{{- if and (hasKey $profiles "default") (not $profiles.default.model) -}}
  {{- $_ := set $profiles.default "model" (dict
    "baseURL" "https://api.relax.ai/v1"
    "name" "Nemotron-3-Super"
    "apiKeySecret" (dict "name" "research-model" "key" "api-key")) -}}
{{- end -}}
{{- range $name, $profile := $profiles -}}
  {{- $servers := dict -}}
  {{- range $server, $settings := $profile.mcp -}}
    {{- if $settings }}{{ $_ := set $servers $server $settings }}{{ end -}}
  {{- end -}}
  {{- if $servers }}{{ $_ := set $profile "mcp" $servers }}{{ else }}{{ $_ := unset $profile "mcp" }}{{ end -}}
  {{- include "research.checkProfile" (list $name $profile) -}}
{{- end -}}
{{ toJson $profiles }}
{{- end }}

{{/* All that the gateway learns of the profiles: no address, and no Secret's name. */}}
{{- define "research.profileSummaries" -}}
{{- $summaries := dict -}}
{{- range $name, $profile := include "research.profiles" . | fromJson -}}
  {{- $servers := dict -}}
  {{- range $server, $settings := $profile.mcp -}}
    {{- $_ := set $servers $server ($settings.description | default "") -}}
  {{- end -}}
  {{- $_ := set $summaries $name (dict "namespaces" ($profile.namespaces | default list) "servers" $servers) -}}
{{- end -}}
{{ toPrettyJson $summaries }}
{{- end }}

{{/*
The operator's configuration file. JSON is YAML too, and unlike Helm's YAML it writes 0.00001 in a form that
Python reads as a number.
*/}}
{{- define "research.settings" -}}
{{- $settings := pick .Values "maxConcurrentTasks" "maxConcurrentTasksPerNamespace" "logFormat" "timing" -}}
{{- $runner := deepCopy (.Values.runner | default dict) -}}
{{- if not (hasKey $runner "imagePullSecrets") -}}
  {{- $_ := set $runner "imagePullSecrets" (.Values.imagePullSecrets | default list) -}}
{{- end -}}
{{- $_ := set $settings "runner" $runner -}}
{{- $_ := set $settings "installation" (include "research.installation" .) -}}
{{- $_ := set $settings "namespace" .Release.Namespace -}}
{{- $_ := set $settings "watchNamespaces" (.Values.watchNamespaces | default list) -}}
{{- $_ := set $settings "runnerImage" (include "research.image" .Values.images.runner) -}}
{{- $_ := set $settings "pullPolicy" .Values.images.pullPolicy -}}
{{- $_ := set $settings "isolation" .Values.database.isolation -}}
{{- $_ := set $settings "rolePassword" (.Values.database.rolePassword | default "verifier") -}}
{{- $gateway := .Values.gateway -}}
{{- if $gateway.url -}}
  {{- $_ := set $settings "gatewayUrl" $gateway.url -}}
{{- else if and $gateway.enabled $gateway.ingress.enabled $gateway.ingress.host -}}
  {{- $scheme := ternary "http" "https" (empty $gateway.ingress.tlsSecret) -}}
  {{- $_ := set $settings "gatewayUrl" (printf "%s://%s" $scheme $gateway.ingress.host) -}}
{{- end -}}
{{- $_ := set $settings "profiles" (include "research.profiles" . | fromJson) -}}
{{ toPrettyJson $settings }}
{{- end }}

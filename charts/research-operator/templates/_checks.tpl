{{/*
The rules for a profile that span several fields, so that Helm refuses what the operator would refuse at its
start. Takes (list NAME PROFILE).
*/}}
{{- define "research.checkProfile" -}}
{{- $name := first . -}}
{{- $profile := last . -}}
{{- $spellings := list -}}
{{- range $server, $_ := $profile.mcp -}}
  {{- if eq $server "web" -}}
    {{- fail (printf "profiles.%s.mcp: no server may be named web, which sources.use takes for the web" $name) -}}
  {{- else if has (replace "-" "_" $server) $spellings -}}
    {{- fail (printf "profiles.%s.mcp: %s and another name differ only in - and _" $name $server) -}}
  {{- end -}}
  {{- $spellings = append $spellings (replace "-" "_" $server) -}}
{{- end -}}
{{- if not (kindIs "invalid" $profile.notify) -}}
  {{- $notify := $profile.notify -}}
  {{- if eq (empty $notify.url) (empty $notify.urlSecret) -}}
    {{- fail (printf "profiles.%s.notify: give either url or urlSecret" $name) -}}
  {{- else if not (or $notify.signingSecret (eq ($notify.format | default "") "slack")) -}}
    {{- fail (printf "profiles.%s.notify: signingSecret is required, unless the format is slack" $name) -}}
  {{- end -}}
{{- end -}}
{{- $cost := or (dig "defaults" "budget" "cost" "" $profile) (dig "limits" "budget" "cost" "" $profile) -}}
{{- if and $cost (not $profile.model.price) -}}
  {{- fail (printf "profiles.%s: a cost in defaults or limits needs model.price" $name) -}}
{{- end -}}
{{- range $stage, $model := $profile.models -}}
  {{- $used := and $model (or (ne $stage "judge") (dig "citations" "judge" true $profile)) -}}
  {{- if and $cost $used (not $model.price) -}}
    {{- fail (printf "profiles.%s: a cost in defaults or limits needs models.%s.price" $name $stage) -}}
  {{- end -}}
{{- end -}}
{{- end }}

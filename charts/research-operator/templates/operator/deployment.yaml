{{- $name := include "research.operator" . -}}
{{- $pod := list . "operator" .Values -}}
{{- $database := .Values.database -}}
{{- $url := ternary (dict "name" (print $name "-database") "key" "url") $database.existingSecret (not (empty $database.url)) -}}
{{- $ca := ternary (dict "name" (print $name "-database") "key" "ca.crt") $database.caSecret (not (empty $database.ca)) -}}
{{- if not $url.name }}{{ fail "set database.url or database.existingSecret.name" }}{{ end -}}

{{- $env := concat (list
  (dict "name" "DATABASE_URL" "valueFrom" (dict "secretKeyRef" $url))
  (dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name")))
) (.Values.env | default list) -}}
{{- $mounts := concat (list
  (dict "name" "config" "mountPath" "/etc/research-operator" "readOnly" true)
  (dict "name" "tmp" "mountPath" "/tmp")
) (.Values.volumeMounts | default list) -}}
{{- if $ca.name -}}
  {{- $mounts = append $mounts (dict "name" "database-ca" "mountPath" "/etc/database" "readOnly" true) -}}
{{- end -}}

apiVersion: apps/v1
kind: Deployment
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels: {{- include "research.selector" (list . "operator") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "research.podLabels" $pod | nindent 8 }}
      annotations:
        checksum/config: {{ print (include "research.settings" .) $database.url $database.ca | sha256sum | quote }}
        kubectl.kubernetes.io/default-container: operator
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "research.podSpec" $pod | nindent 6 }}
      initContainers:
        - name: migrate
          args: [migrate, --defer, --config, /etc/research-operator/config.yaml]
          {{- include "research.container" $pod | nindent 10 }}
          env: {{- toYaml $env | nindent 12 }}
          volumeMounts: {{- toYaml $mounts | nindent 12 }}
      containers:
        - name: operator
          args: [run, --config, /etc/research-operator/config.yaml]
          {{- include "research.container" $pod | nindent 10 }}
          {{- include "research.probes" . | nindent 10 }}
          env: {{- toYaml $env | nindent 12 }}
          volumeMounts: {{- toYaml $mounts | nindent 12 }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        {{- if $ca.name }}
        - name: database-ca
          secret:
            secretName: {{ $ca.name | quote }}
            items:
              - {key: {{ $ca.key | quote }}, path: ca.crt}
        {{- end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- if gt (int .Values.replicas) 1 }}
---
{{ include "research.disruptionBudget" (list . "operator") }}
{{- end }}

{{- if .Values.gateway.enabled }}
{{- $name := include "research.gateway" . -}}
{{- $gateway := .Values.gateway -}}
{{- $pod := list . "gateway" $gateway -}}
# No role is bound to it: the gateway acts with each caller's token, and needs only the mounted CA.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
spec:
  replicas: {{ int $gateway.replicas }}
  selector:
    matchLabels: {{- include "research.selector" (list . "gateway") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "research.podLabels" $pod | nindent 8 }}
      annotations:
        # Mounted as a file. Kept here, a change to it also replaces the pods.
        research-operator.dev/profiles: | {{- include "research.profileSummaries" . | nindent 10 }}
        {{- with $gateway.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "research.podSpec" $pod | nindent 6 }}
      containers:
        - name: gateway
          command: [research-gateway]
          args: [--port, "8080", --log-format, {{ .Values.logFormat }}, --profiles, /etc/research-gateway/profiles.json]
          {{- include "research.container" $pod | nindent 10 }}
          {{- include "research.probes" . | nindent 10 }}
          {{- with $gateway.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: gateway-profiles, mountPath: /etc/research-gateway, readOnly: true}
            {{- with $gateway.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        - name: gateway-profiles
          downwardAPI:
            items:
              - path: profiles.json
                fieldRef: {fieldPath: "metadata.annotations['research-operator.dev/profiles']"}
        {{- with $gateway.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- if gt (int $gateway.replicas) 1 }}
---
{{ include "research.disruptionBudget" (list . "gateway") }}
{{- end }}
{{- end }}

{{- if .Values.gateway.enabled }}
{{- $name := include "research.gateway" . -}}
{{- $service := .Values.gateway.service -}}
{{- $ingress := .Values.gateway.ingress -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "research.metadata" (list . $name) | nindent 2 }}
  {{- with $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  {{- with $service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector: {{- include "research.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if $ingress.enabled }}
{{- $host := required "gateway.ingress.host is required with gateway.ingress.enabled" $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "research.metadata" (list . $name) | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {name: http}}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $peers := dict "operator" $policy.metricsFrom }}
{{- if .Values.gateway.enabled }}{{ $_ := set $peers "gateway" $policy.gatewayFrom }}{{ end }}
{{- range $component, $from := $peers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "research.metadata" (list $ (include (print "research." $component) $)) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "research.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 8080, protocol: TCP}
      {{- with $from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}

{{- $namespaces := $policy.runnerNamespaces | default .Values.watchNamespaces }}
{{- if not $namespaces }}
  {{- fail "a NetworkPolicy covers one namespace: list those that run tasks in networkPolicy.runnerNamespaces" }}
{{- end }}
{{- range $namespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "research.installation" $ }}-runners
  namespace: {{ quote . }}
  labels: {{- include "research.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchExpressions:
      - {key: research-operator.dev/task-uid, operator: Exists}
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # A policy sees the port of the pod behind a Service, and OpenShift's DNS pods listen on 5353.
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: openshift-dns}
      ports:
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- with $policy.runnerEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
{{- end }}

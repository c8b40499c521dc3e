{{- $name := include "research.operator" . -}}
{{- $installation := include "research.installation" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "research.metadata" (list . $name) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}

{{- /* Where tasks run. The empty namespace stands for the whole cluster. */}}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $installation }}:tasks
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "research.labels" $ | nindent 4 }}
rules:
  - apiGroups: [research-operator.dev]
    resources: [researchtasks]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [research-operator.dev]
    resources: [researchschedules]
    verbs: [get, list, watch]
  # Some clusters ask for the right to finalizers before they allow an owner reference.
  - apiGroups: [research-operator.dev]
    resources: [researchtasks/status, researchtasks/finalizers, researchschedules/status, researchschedules/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # It writes each task's database login, and reads none of a team's Secrets.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $installation }}:tasks
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "research.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: "{{ $installation }}:tasks"}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}

{{- $webhookSecrets := list }}
{{- range include "research.profiles" . | fromJson }}
  {{- with .notify }}
    {{- range list .signingSecret .urlSecret | compact }}{{ $webhookSecrets = append $webhookSecrets .name }}{{ end }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
rules:
  # RBAC cannot limit create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote $installation }}]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $installation }}-health]
    verbs: [get, update]
  {{- with $webhookSecrets }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ uniq . | toJson }}
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "research.metadata" (list . $name) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}

{{- $installation := include "research.installation" . -}}
{{- $health := print (include "research.operator" .) "-health" -}}
# For `kubectl research doctor`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "research.metadata" (list . $health) | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $installation }}-health]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote $installation }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "research.metadata" (list . $health) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $health }}}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

{{- if and .Values.crds.install (not .Values.watchNamespaces) }}
---
# Helm's annotations on the CRD tell the doctor where the release is.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $installation }}:discovery
  labels: {{- include "research.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [researchtasks.research-operator.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $installation }}:discovery
  labels: {{- include "research.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ $installation }}:discovery"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}

{{- if .Values.rbac.userRoles }}
{{- $view := list "get" "list" "watch" }}
{{- $edit := concat $view (list "create" "update" "patch" "delete" "deletecollection") }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- range $role, $verbs := dict "view" $view "edit" $edit }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRole" "Role" (empty $namespace) }}
metadata:
  name: {{ $installation }}:{{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "research.labels" $ | nindent 4 }}
    {{- if not $namespace }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
rules:
  - apiGroups: [research-operator.dev]
    resources: [researchtasks, researchschedules]
    verbs: {{ toJson $verbs }}
{{- end }}
{{- end }}
{{- end }}

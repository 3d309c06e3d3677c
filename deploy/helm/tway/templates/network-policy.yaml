{{- define "tway.peer" -}}
- podSelector:
    matchLabels:
      {{- include "tway.selector" . | nindent 6 }}
{{- end }}

{{- define "tway.policy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tway.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tway.selector" . | nindent 6 }}
{{- end }}

{{- /* A kubelet's probes are always let in. */}}
{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{ include "tway.policy" (list . "coordinator") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 7470 }]
      from:
        {{- include "tway.peer" (list . "worker") | nindent 8 }}
        {{- range concat $policy.clients $policy.monitoring }}
        - {{ toJson . }}
        {{- end }}
---
{{ include "tway.policy" (list . "worker") }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: 7470 }]
      to:
        {{- include "tway.peer" (list . "coordinator") | nindent 8 }}
{{- if not .Values.etcd.endpoints }}
---
{{ include "tway.policy" (list . "etcd") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 2379 }]
      from:
        {{- include "tway.peer" (list . "coordinator") | nindent 8 }}
        {{- include "tway.peer" (list . "backup") | nindent 8 }}
    - ports: [{ port: 2380 }]
      from:
        {{- include "tway.peer" (list . "etcd") | nindent 8 }}
    {{- /* An empty `from` would admit everyone. */}}
    {{- with $policy.monitoring }}
    - ports: [{ port: 2381 }]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}

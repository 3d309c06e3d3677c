{{- define "tway.monitoringMetadata" -}}
{{- $metadata := include "tway.metadata" . | fromYaml }}
{{- $_ := merge $metadata.labels (first .).Values.monitoring.labels }}
{{- toJson $metadata }}
{{- end }}

{{- if .Values.monitoring.prometheus }}
{{- range .Values.etcd.endpoints | empty | ternary (list "coordinator" "etcd") (list "coordinator") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ include "tway.monitoringMetadata" (list $ .) }}
spec:
  selector:
    matchLabels:
      {{- include "tway.selector" (list $ .) | nindent 6 }}
  podMetricsEndpoints:
    - interval: 10s
      relabelings: [{ action: replace, targetLabel: release, replacement: {{ quote $.Release.Name }} }]
      {{- if eq . "etcd" }}
      port: metrics
      {{- else }}
      port: api
      scheme: https
      authorization: { credentials: { name: {{ include "tway.tokenSecret" $ | quote }}, key: token } }
      tlsConfig:
        serverName: {{ include "tway.hosts" (list $ .) | fromJsonArray | first }}
        ca: { secret: { name: {{ include "tway.tlsSecret" $ | quote }}, key: ca.crt } }
      {{- end }}
{{- end }}
{{- $alerts := .Files.Get "files/alerts.yaml" | replace "release!=\"\"" (include "tway.series" .) | fromYaml }}
{{- range (first $alerts.groups).rules }}
{{- $_ := merge .labels (dict "namespace" $.Release.Namespace "release" $.Release.Name) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "tway.monitoringMetadata" (list . "alerts") }}
spec:
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tway.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  tway.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}

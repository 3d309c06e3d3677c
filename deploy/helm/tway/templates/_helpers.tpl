{{/* The templates that take a list take the root context and then the name of a part. */}}

{{- define "tway.selector" -}}
{{- $ := first . -}}
app.kubernetes.io/name: tway
app.kubernetes.io/instance: {{ $.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "tway.metadata" -}}
{{- $ := first . -}}
name: {{ $.Release.Name }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "tway.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* The name of a headless Service. Its pods' names are below it. */}}
{{- define "tway.domain" -}}
{{- $ := first . -}}
{{ $.Release.Name }}-{{ last . }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}
{{- end }}

{{/* The hosts of a StatefulSet's pods, as JSON. */}}
{{- define "tway.hosts" -}}
{{- $ := first . }}{{ $part := last . }}{{ $hosts := list }}
{{- range until (eq $part "etcd" | ternary 3 (int $.Values.coordinator.replicas)) }}
{{- $hosts = append $hosts (printf "%s-%s-%d.%s" $.Release.Name $part . (include "tway.domain" (list $ $part))) }}
{{- end }}
{{- toJson $hosts }}
{{- end }}

{{- define "tway.urls" -}}
{{- $port := eq (last .) "etcd" | ternary 2379 7470 }}
{{- range $index, $host := include "tway.hosts" . | fromJsonArray }}{{ if $index }},{{ end }}https://{{ $host }}:{{ $port }}{{ end }}
{{- end }}

{{- define "tway.etcdPeers" -}}
{{- range $index, $host := include "tway.hosts" (list . "etcd") | fromJsonArray }}{{ if $index }},{{ end }}{{ $.Release.Name }}-etcd-{{ $index }}=https://{{ $host }}:2380{{ end }}
{{- end }}

{{- define "tway.tokenSecret" }}{{ .Values.token.existingSecret | default (print .Release.Name "-token") }}{{ end }}
{{- define "tway.tlsSecret" }}{{ .Values.tls.existingSecret | default (print .Release.Name "-tls") }}{{ end }}
{{- define "tway.etcdSecret" }}{{ if .Values.etcd.endpoints }}{{ .Values.etcd.existingSecret }}{{ else }}{{ .Release.Name }}-etcd-tls{{ end }}{{ end }}

{{/* The certificates that the chart provides, as JSON from each Secret's part to its hosts. */}}
{{- define "tway.certificates" -}}
{{- $all := dict }}
{{- if not .Values.tls.existingSecret }}
{{- $domain := include "tway.domain" (list . "coordinator") }}
{{- $_ := set $all "tls" (concat (list $domain (print "*." $domain) "localhost") .Values.tls.extraHosts) }}
{{- end }}
{{- if not .Values.etcd.endpoints }}
{{- /* etcd compares a peer's address with these names, and with a wildcard it would need reverse DNS. */}}
{{- $_ := set $all "etcd-tls" (concat (include "tway.hosts" (list . "etcd") | fromJsonArray) (list (include "tway.domain" (list . "etcd")) "localhost")) }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* What the restricted Pod Security level asks of a pod, and where it runs. */}}
{{- define "tway.pod" -}}
{{- $ := first . }}{{ $values := get $.Values (last .) -}}
automountServiceAccountToken: false
# A Service named like a setting would otherwise set it, as TWAY_COORDINATOR_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
{{- end }}

{{- define "tway.container" -}}
{{- $ := first . -}}
name: {{ last . }}
{{- if eq (last .) "etcd" }}
image: {{ $.Values.etcd.image | quote }}
{{- else }}
image: {{ print $.Values.image.repository ":" ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "tway.apart" -}}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              {{- include "tway.selector" . | nindent 14 }}
{{- end }}

{{- define "tway.probes" -}}
startupProbe: { httpGet: { path: /healthz, port: health }, periodSeconds: 1, failureThreshold: 120 }
livenessProbe: { httpGet: { path: /healthz, port: health }, timeoutSeconds: 5, failureThreshold: 6 }
readinessProbe: { httpGet: { path: {{ . }}, port: health }, timeoutSeconds: 5, periodSeconds: 2, failureThreshold: 8 }
{{- end }}

{{/* A StatefulSet's headless Service and disruption budget, and the start of the set itself. */}}
{{- define "tway.set" -}}
{{- $ := first . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "tway.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # Members of etcd must find each other to get ready, and a coordinator that is not ready tells clients why.
  publishNotReadyAddresses: true
  selector:
    {{- include "tway.selector" . | nindent 4 }}
  ports:
    - { name: api, port: {{ eq (last .) "etcd" | ternary 2379 7470 }}, targetPort: api }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tway.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "tway.selector" . | nindent 6 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "tway.metadata" . | nindent 2 }}
  {{- if eq (last .) "etcd" }}
  annotations: { tway/folder: {{ quote $.Values.etcd.folder }} }
  {{- end }}
spec:
  serviceName: {{ $.Release.Name }}-{{ last . }}
  replicas: {{ if $.Values.etcd.restore }}0{{ else }}{{ include "tway.hosts" . | fromJsonArray | len }}{{ end }}
  podManagementPolicy: Parallel
  minReadySeconds: {{ $.Values.minReadySeconds }}
  selector:
    matchLabels:
      {{- include "tway.selector" . | nindent 6 }}
{{- end }}

{{/* Selects this release's series in Prometheus. */}}
{{- define "tway.series" }}namespace="{{ .Release.Namespace }}", release="{{ .Release.Name }}"{{ end }}

{{- /* Both aim at one queued or running task for each thread. */ -}}
{{- $scaling := .Values.autoscaling }}{{ $part := list . "worker" }}
{{- if eq $scaling.kind "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "tway.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}-worker }
  minReplicas: {{ $scaling.minReplicas | default 1 }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric: { name: tway_tasks_pending, selector: { matchLabels: { release: {{ quote .Release.Name }} } } }
        target: { type: AverageValue, averageValue: {{ quote .Values.worker.cpus }} }
{{- else if eq $scaling.kind "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "tway.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ .Release.Name }}-worker }
  minReplicaCount: {{ int $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  pollingInterval: 10
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $scaling.prometheusUrl }}
        # No task is pending between two rounds, or while the leader changes.
        query: 'max(max_over_time(tway_tasks_pending{ {{- include "tway.series" . }}}[1m]))'
        threshold: {{ quote .Values.worker.cpus }}
        # Without data, the workers stay as they are.
        ignoreNullValues: "false"
{{- end }}

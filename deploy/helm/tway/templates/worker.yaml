{{- $part := list . "worker" }}{{ $worker := .Values.worker -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tway.metadata" $part | nindent 2 }}
spec:
  {{- if eq .Values.autoscaling.kind "none" }}
  replicas: {{ $worker.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "tway.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tway.selector" $part | nindent 8 }}
    spec:
      {{- include "tway.pod" $part | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $worker.graceSeconds 10 }}
      containers:
        - {{- include "tway.container" $part | nindent 10 }}
          args: [worker]
          env:
            - { name: TWAY_COORDINATOR, value: {{ include "tway.urls" (list . "coordinator") | quote }} }
            - { name: TWAY_HEALTH_LISTEN, value: "0.0.0.0:7480" }
            - { name: TWAY_TOKEN_FILE, value: /secrets/token/token }
            - { name: TWAY_TLS_CA, value: /secrets/tls/ca.crt }
            - { name: TWAY_GRACE, value: {{ $worker.graceSeconds }}s }
            - { name: TWAY_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TWAY_THREADS, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
            {{- range $worker.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: health, containerPort: 7480 }
          {{- include "tway.probes" "/readyz" | nindent 10 }}
          resources:
            requests: { cpu: {{ $worker.cpuRequest | default $worker.cpus | quote }}, memory: {{ $worker.memory }} }
            limits: { cpu: {{ quote $worker.cpus }}, memory: {{ $worker.memory }} }
          volumeMounts:
            - { name: token, mountPath: /secrets/token, readOnly: true }
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
      volumes:
        - name: token
          secret: { secretName: {{ include "tway.tokenSecret" . | quote }}, items: [{ key: token, path: token }] }
        - name: tls
          secret: { secretName: {{ include "tway.tlsSecret" . | quote }}, items: [{ key: ca.crt, path: ca.crt }] }

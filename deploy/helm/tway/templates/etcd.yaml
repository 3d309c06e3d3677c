{{- if not .Values.etcd.endpoints }}
{{- $part := list . "etcd" }}{{ $etcd := .Values.etcd }}{{ $host := print "$(NAME)." (include "tway.domain" $part) }}
{{- include "tway.set" $part }}
  template:
    metadata:
      labels:
        {{- include "tway.selector" $part | nindent 8 }}
    spec:
      {{- include "tway.pod" $part | nindent 6 }}
      {{- include "tway.apart" $part | nindent 6 }}
      containers:
        - {{- include "tway.container" $part | nindent 10 }}
          command: [/usr/local/bin/etcd]
          args:
            - --name=$(NAME)
            - --data-dir=/volume/{{ $etcd.folder }}
            - --initial-cluster={{ include "tway.etcdPeers" . }}
            - --initial-advertise-peer-urls=https://{{ $host }}:2380
            - --advertise-client-urls=https://{{ $host }}:2379
            - --listen-client-urls=https://0.0.0.0:2379
            - --listen-peer-urls=https://0.0.0.0:2380
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --quota-backend-bytes={{ mul $etcd.quotaGiB 1073741824 }}
            - --auto-compaction-retention={{ $etcd.retention }}
            {{- range list "" "peer-" }}
            - --{{ . }}cert-file=/secrets/etcd/tls.crt
            - --{{ . }}key-file=/secrets/etcd/tls.key
            - --{{ . }}trusted-ca-file=/secrets/etcd/ca.crt
            - --{{ . }}client-cert-auth
            {{- end }}
          env:
            - { name: NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          ports:
            - { name: api, containerPort: 2379 }
            - { name: peer, containerPort: 2380 }
            - { name: metrics, containerPort: 2381 }
          # No liveness probe: /health fails without a quorum or without space, and a restart mends neither.
          readinessProbe:
            { httpGet: { path: /health, port: metrics }, timeoutSeconds: 5, periodSeconds: 2, failureThreshold: 8 }
          resources: {{ toJson $etcd.resources }}
          volumeMounts:
            - { name: volume, mountPath: /volume }
            - { name: etcd, mountPath: /secrets/etcd, readOnly: true }
      volumes:
        - { name: etcd, secret: { secretName: {{ include "tway.etcdSecret" . }} } }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: volume }
      spec:
        accessModes: [ReadWriteOnce]
        {{- if kindIs "string" $etcd.storageClassName }}
        storageClassName: {{ quote $etcd.storageClassName }}
        {{- end }}
        resources: { requests: { storage: {{ $etcd.storage }} } }
{{- end }}

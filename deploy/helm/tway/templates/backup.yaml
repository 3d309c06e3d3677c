{{- $part := list . "etcd" }}{{ $etcd := .Values.etcd }}
{{- $backup := dict "name" "backup" "persistentVolumeClaim" (dict "claimName" $etcd.backup.claim) }}
{{- range $name, $schedule := $etcd.backup.claim | empty | ternary dict $etcd.backup.schedules }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "tway.metadata" (list $ (print "backup-" $name)) | nindent 2 }}
spec:
  schedule: {{ quote $schedule }}
  suspend: {{ ne $etcd.restore "" }}
  concurrencyPolicy: Forbid
  # A backup that was missed during a restore is not made up for, since it would replace the snapshot at once.
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            {{- include "tway.selector" (list $ "backup") | nindent 12 }}
        spec:
          {{- include "tway.pod" $part | nindent 10 }}
          restartPolicy: Never
          containers:
            - {{- include "tway.container" $part | nindent 14 }}
              command: [/usr/local/bin/etcdctl, snapshot, save, /backup/{{ $name }}.db]
              env:
                - { name: ETCDCTL_ENDPOINTS, value: "https://{{ include "tway.domain" $part }}:2379" }
                - { name: ETCDCTL_CACERT, value: /secrets/etcd/ca.crt }
                - { name: ETCDCTL_CERT, value: /secrets/etcd/tls.crt }
                - { name: ETCDCTL_KEY, value: /secrets/etcd/tls.key }
              resources: {{ toJson $etcd.resources }}
              volumeMounts:
                - { name: backup, mountPath: /backup }
                - { name: etcd, mountPath: /secrets/etcd, readOnly: true }
          volumes:
            - {{ toJson $backup }}
            - { name: etcd, secret: { secretName: {{ include "tway.etcdSecret" $ }} } }
{{- end }}
{{- if $etcd.restore }}
{{- range $index, $host := include "tway.hosts" $part | fromJsonArray }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tway.metadata" (list $ (print "restore-" $index)) | nindent 2 }}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "tway.selector" (list $ "restore") | nindent 8 }}
    spec:
      {{- include "tway.pod" $part | nindent 6 }}
      # etcdctl looks up the member's name, which DNS does not have while the member is stopped.
      hostAliases: [{ ip: 127.0.0.1, hostnames: [{{ $host }}] }]
      restartPolicy: Never
      containers:
        - {{- include "tway.container" $part | nindent 10 }}
          command: [/usr/local/bin/etcdctl, snapshot, restore, /backup/{{ $etcd.restore }}.db]
          args:
            - --name={{ $.Release.Name }}-etcd-{{ $index }}
            - --data-dir=/volume/{{ $etcd.folder }}
            - --initial-cluster={{ include "tway.etcdPeers" $ }}
            - --initial-cluster-token={{ $etcd.folder }}
            - --initial-advertise-peer-urls=https://{{ $host }}:2380
          resources: {{ toJson $etcd.resources }}
          volumeMounts:
            - { name: backup, mountPath: /backup }
            - { name: volume, mountPath: /volume }
      volumes:
        - {{ toJson $backup }}
        - { name: volume, persistentVolumeClaim: { claimName: volume-{{ $.Release.Name }}-etcd-{{ $index }} } }
{{- end }}
{{- end }}

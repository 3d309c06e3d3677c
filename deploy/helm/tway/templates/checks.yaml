{{- /* Settings that are missing or unsafe in ways that the schema cannot name well. */ -}}
{{- $etcd := .Values.etcd }}{{ $scaling := .Values.autoscaling }}
{{- if not .Values.image.repository }}
{{- fail "set image.repository to where you pushed the image; `docker build .` makes it" }}
{{- end }}
{{- if or (gt (len .Release.Name) 37) (not (regexMatch "^[a-z][a-z0-9-]*$" .Release.Name)) }}
{{- fail "the release's name must start with a letter, and have no dot and at most 37 characters" }}
{{- end }}
{{- if and .Values.tls.existingSecret .Values.tls.certManager.issuerRef }}
{{- fail "set only one of tls.existingSecret and tls.certManager.issuerRef" }}
{{- end }}
{{- if and .Values.tls.certManager.issuerRef (not .Values.tls.certManager.enabled) }}
{{- fail "tls.certManager.issuerRef needs tls.certManager.enabled" }}
{{- end }}
{{- range $etcd.endpoints }}
{{- if and (hasPrefix "http:" .) (not $etcd.networkIsEncrypted) }}
{{- fail (print "etcd.endpoints has " . ", which is not encrypted; use https, or set etcd.networkIsEncrypted") }}
{{- end }}
{{- end }}
{{- if and $etcd.existingSecret (not $etcd.endpoints) }}
{{- fail "etcd.existingSecret needs etcd.endpoints" }}
{{- end }}
{{- if and $etcd.endpoints (or $etcd.backup.claim $etcd.restore) }}
{{- fail "etcd.backup and etcd.restore are for the chart's own etcd, and etcd.endpoints names another" }}
{{- end }}
{{- if and $etcd.restore (not $etcd.backup.claim) }}
{{- fail "etcd.restore needs etcd.backup.claim, with the snapshot in it" }}
{{- end }}
{{- /* Members that start in a folder which was never restored would be a new, empty cluster. */}}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace (print .Release.Name "-etcd") }}
{{- $same := eq (get .metadata.annotations "tway/folder") $etcd.folder }}{{ $stopped := eq (int .spec.replicas) 0 }}
{{- if and $etcd.restore $same (not $stopped) }}
{{- fail "etcd.restore needs a new etcd.folder to restore into" }}
{{- else if not (or $etcd.restore $same $stopped) }}
{{- fail (print "etcd's data is in `" (get .metadata.annotations "tway/folder") "`; set etcd.folder to that") }}
{{- end }}
{{- end }}
{{- if and (eq $scaling.kind "keda") (not $scaling.prometheusUrl) }}
{{- fail "KEDA needs autoscaling.prometheusUrl" }}
{{- end }}
{{- if and (eq $scaling.kind "hpa") (eq (toString $scaling.minReplicas) "0") }}
{{- fail "an HPA cannot go to zero; raise autoscaling.minReplicas, or use KEDA" }}
{{- end }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" }}
{{- end }}

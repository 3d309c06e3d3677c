{{- $part := list . "coordinator" }}{{ $etcdSecret := include "tway.etcdSecret" . }}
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
          args: [coordinator]
          env:
            - { name: TWAY_LISTEN, value: "0.0.0.0:7470" }
            - { name: TWAY_HEALTH_LISTEN, value: "0.0.0.0:7480" }
            - { name: TWAY_TOKEN_FILE, value: /secrets/token/token }
            {{- if .Values.token.acceptPrevious }}
            - { name: TWAY_PREVIOUS_TOKEN_FILE, value: /secrets/token/previous-token }
            {{- end }}
            - { name: TWAY_TLS_CERT, value: /secrets/tls/tls.crt }
            - { name: TWAY_TLS_KEY, value: /secrets/tls/tls.key }
            - name: TWAY_ETCD
              value: {{ join "," .Values.etcd.endpoints | default (include "tway.urls" (list . "etcd")) | quote }}
            - { name: TWAY_ETCD_PREFIX, value: "/tway/{{ .Release.Namespace }}/{{ .Release.Name }}" }
            - { name: TWAY_ETCD_QUOTA, value: {{ .Values.etcd.quotaGiB }}GiB }
            {{- if $etcdSecret }}
            - { name: TWAY_ETCD_CA, value: /secrets/etcd/ca.crt }
            {{- end }}
            {{- if and $etcdSecret (or .Values.etcd.clientCertificate (not .Values.etcd.endpoints)) }}
            - { name: TWAY_ETCD_CERT, value: /secrets/etcd/tls.crt }
            - { name: TWAY_ETCD_KEY, value: /secrets/etcd/tls.key }
            {{- end }}
            {{- range .Values.coordinator.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: api, containerPort: 7470 }
            - { name: health, containerPort: 7480 }
          {{- include "tway.probes" "/electionz" | nindent 10 }}
          resources: {{ toJson .Values.coordinator.resources }}
          volumeMounts:
            - { name: token, mountPath: /secrets/token, readOnly: true }
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            {{- if $etcdSecret }}
            - { name: etcd, mountPath: /secrets/etcd, readOnly: true }
            {{- end }}
      volumes:
        - { name: token, secret: { secretName: {{ include "tway.tokenSecret" . | quote }} } }
        - { name: tls, secret: { secretName: {{ include "tway.tlsSecret" . | quote }} } }
        {{- if $etcdSecret }}
        - { name: etcd, secret: { secretName: {{ quote $etcdSecret }} } }
        {{- end }}

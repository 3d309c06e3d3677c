{{- if not .Values.token.existingSecret }}
{{- $old := lookup "v1" "Secret" .Release.Namespace (include "tway.tokenSecret" .) }}
{{- $generation := int .Values.token.generation }}
{{- $token := dig "data" "token" (randAlphaNum 48 | b64enc) $old }}
{{- $previous := dig "data" "previous-token" $token $old }}
{{- $oldGeneration := dig "metadata" "annotations" "tway/generation" $generation $old | int }}
{{- if gt $generation $oldGeneration }}
{{- $previous = $token }}{{ $token = randAlphaNum 48 | b64enc }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tway.metadata" (list . "token") | nindent 2 }}
  annotations: { tway/generation: {{ max $generation $oldGeneration | quote }} }
data:
  token: {{ $token }}
  previous-token: {{ .Values.token.acceptPrevious | ternary $previous $token }}
{{- end }}
{{- if not .Values.tls.certManager.enabled }}
{{- range $part, $hosts := include "tway.certificates" . | fromJson }}
{{- $old := lookup "v1" "Secret" $.Release.Namespace (print $.Release.Name "-" $part) }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "tway.metadata" (list $ $part) | nindent 2 }}
  annotations: { tway/hosts: {{ join "," $hosts | quote }} }
{{- if eq (dig "metadata" "annotations" "tway/hosts" "" $old) (join "," $hosts) }}
data: {{ toJson $old.data }}
{{- else }}
{{- /* Each has an authority of its own, whose key is dropped. */}}
{{- $authority := genCAWithKey (print "tway " $part " authority") 3650 (genPrivateKey "ecdsa") }}
{{- $made := genSignedCertWithKey "tway" (list "127.0.0.1") $hosts 3650 $authority (genPrivateKey "ecdsa") }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $made.Cert }}
  tls.key: {{ b64enc $made.Key }}
{{- end }}
{{- end }}
{{- end }}

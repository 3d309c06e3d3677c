{{- if .Values.tls.certManager.enabled }}
{{- range $part, $hosts := include "tway.certificates" . | fromJson }}
{{- /* etcd admits whoever its authority has signed for, so it never shares one. */}}
{{- $issuer := eq $part "tls" | ternary $.Values.tls.certManager.issuerRef dict }}
{{- if not $issuer }}
{{- $authority := print $part "-ca" }}
{{- $issuer = dict "name" (print $.Release.Name "-" $authority) }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "tway.metadata" (list $ (print $part "-root")) | nindent 2 }}
spec: { selfSigned: {} }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "tway.metadata" (list $ $authority) | nindent 2 }}
spec:
  isCA: true
  commonName: tway {{ $part }} authority
  secretName: {{ $issuer.name }}
  duration: 87600h
  privateKey: { algorithm: ECDSA }
  issuerRef: { name: {{ $.Release.Name }}-{{ $part }}-root }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "tway.metadata" (list $ $authority) | nindent 2 }}
spec: { ca: { secretName: {{ $issuer.name }} } }
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "tway.metadata" (list $ $part) | nindent 2 }}
spec:
  secretName: {{ $.Release.Name }}-{{ $part }}
  dnsNames: {{ toJson $hosts }}
  ipAddresses: [127.0.0.1]
  usages: [digital signature, server auth, client auth]
  privateKey: { algorithm: ECDSA }
  issuerRef: {{ toJson $issuer }}
{{- end }}
{{- end }}

{{- if eq .Values.tls.source "certManager" }}
{{- $name := include "mathvote.name" . }}
{{- $private := dict "name" (print $name "-issuer") "kind" "Issuer" }}
# The CA between the two services is the release's own, so that nobody else can ask it for a
# certificate in the orchestrator's name.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "mathvote.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "mathvote.metadata" (list . "issuer") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }} CA
  duration: 87600h
  secretName: {{ $name }}-issuer
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed, kind: Issuer}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "mathvote.metadata" (list . "issuer") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-issuer}
{{- $public := .Values.tls.certManager.issuerRef }}
{{- /* A public issuer signs no names that exist only inside the cluster. */}}
{{- $hosts := dict "server" (and $public .Values.tls.hosts | default (include "mathvote.serverHosts" . | fromJsonArray)) }}
{{- $_ := set $hosts "client" (list "mathvote-orchestrator") }}
{{- $_ := set $hosts "executor" (list (include "mathvote.executorHost" .)) }}
{{- range $part, $names := $hosts }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "mathvote.metadata" (list $ $part) | nindent 2 }}
spec:
  secretName: {{ include "mathvote.tlsSecret" (list $ $part) }}
  dnsNames: {{ toJson $names }}
  usages: [digital signature, {{ eq $part "client" | ternary "client" "server" }} auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ and (eq $part "server") $public | default $private | toJson }}
{{- end }}
{{- end }}

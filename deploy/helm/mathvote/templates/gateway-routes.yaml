{{- $gateway := .Values.gateway }}
{{- if $gateway.enabled }}
{{- $name := include "mathvote.name" . }}
{{- if not $gateway.parentRefs }}
{{- fail "set gateway.parentRefs to the listeners of your Gateway" }}
{{- else if eq $gateway.webHost $gateway.grpcHost }}
{{- fail "set gateway.webHost, gateway.grpcHost, or both to different names" }}
{{- else if and $gateway.webHost (not .Values.web.enabled) }}
{{- fail "gateway.webHost needs web.enabled" }}
{{- else if and (ne .Values.tls.source "generated") (not $gateway.backendCA) }}
{{- fail "set gateway.backendCA, by which the Gateway checks the orchestrator's certificate" }}
{{- end }}
{{- $routes := dict "web" (dict "host" $gateway.webHost "kind" "HTTPRoute" "port" .Values.web.port) }}
{{- $_ := set $routes "grpc" (dict "host" $gateway.grpcHost "kind" $gateway.grpcRouteKind "port" .Values.orchestrator.service.port) }}
{{- range $part, $route := $routes }}
{{- if $route.host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: {{ $route.kind }}
metadata: {{- include "mathvote.metadata" (list $ $part) | nindent 2 }}
spec:
  parentRefs: {{ toJson $gateway.parentRefs }}
  hostnames: [{{ quote $route.host }}]
  rules:
    - backendRefs:
        - {name: {{ $name }}, port: {{ $route.port }}}
      {{- if eq $route.kind "HTTPRoute" }}
      matches:
        - path: {type: PathPrefix, value: /}
      # No limit: a Gateway's own would cut off streams, uploads and long solves.
      timeouts: {request: 0s}
      {{- end }}
---
# The orchestrator speaks only TLS, since requests carry keys.
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {{- include "mathvote.metadata" (list $ $part) | nindent 2 }}
spec:
  targetRefs:
    - {group: "", kind: Service, name: {{ $name }}, sectionName: {{ $part }}}
  validation:
    hostname: {{ include "mathvote.certifiedHost" $ | quote }}
    {{- if eq $gateway.backendCA "System" }}
    wellKnownCACertificates: System
    {{- else }}
    caCertificateRefs:
      - {group: "", kind: ConfigMap, name: {{ $gateway.backendCA | default (print $name "-ca") }}}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $ports := set (include "mathvote.bundledStores" . | fromYaml) "executor" 50052 }}
{{- range $part, $port := $ports }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "mathvote.metadata" (list $ $part) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "mathvote.selector" (list $ $part) | nindent 6 }}
  # With no egress rule, it can reach nothing, not even DNS.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "mathvote.selector" (list $ "orchestrator") | nindent 14 }}
      ports:
        - port: {{ $port }}
    {{- if and (eq $part "executor") $.Values.networkPolicy.metricsFrom }}
    - from: {{ toJson $.Values.networkPolicy.metricsFrom }}
      ports:
        - port: 9090
    {{- end }}
{{- end }}
{{- end }}

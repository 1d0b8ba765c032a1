{{- $ingress := .Values.web.ingress }}
{{- if $ingress.enabled }}
{{- if not .Values.web.enabled }}
{{- fail "web.ingress needs web.enabled" }}
{{- end }}
{{- $host := $ingress.host | required "set web.ingress.host to the name that callers use" }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "mathvote.metadata" (list . "web") | nindent 2 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  # Always with TLS, since requests carry keys.
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "mathvote.name" . }}, port: {name: web}}
{{- end }}

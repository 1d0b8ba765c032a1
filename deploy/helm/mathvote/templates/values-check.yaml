{{- /* Helm renders this before the templates that would fail on the same values less clearly. */}}
{{- if not .Values.postgres }}
{{- fail "--reuse-values hides this chart's new defaults: use --reset-then-reuse-values, or give your values again" }}
{{- end }}
{{- if regexMatch "^[a-z]+://[^/@]*:[^/@]*@|[?&]password=" .Values.postgres.externalUrl }}
{{- fail "postgres.externalUrl would show its password in the pod's spec: put it in postgres.existingSecret" }}
{{- end }}

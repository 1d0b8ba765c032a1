{{- if .Values.serviceMonitor.enabled }}
{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.metricsFrom) }}
{{- fail "with serviceMonitor.enabled, name Prometheus in networkPolicy.metricsFrom" }}
{{- end }}
# A Service of its own, so that exposing the orchestrator never exposes its metrics.
apiVersion: v1
kind: Service
metadata: {{- include "mathvote.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{ omit (include "mathvote.selector" (list . "any") | fromYaml) "app.kubernetes.io/component" | toJson }}
  ports:
    - {name: http, port: 9090, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "mathvote.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "mathvote.labels" (list . "metrics") | fromYaml | merge (deepCopy .Values.serviceMonitor.labels) | toJson }}
spec:
  selector:
    matchLabels: {{- include "mathvote.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: http
{{- end }}

{{- if .Values.prometheusRule.enabled }}
{{- if not .Values.serviceMonitor.enabled }}
{{- fail "prometheusRule needs serviceMonitor.enabled. With a scrape job of your own, load files/alerts.yaml" }}
{{- end }}
{{- $release := printf `job="%s-metrics",namespace="%s"` (include "mathvote.name" .) .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "mathvote.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "mathvote.labels" (list . "alerts") | fromYaml | merge (deepCopy .Values.prometheusRule.labels) | toJson }}
spec: {{- .Files.Get "files/alerts.yaml" | replace `job="mathvote"` $release | fromYaml | toYaml | nindent 2 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "mathvote.name" . }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ include "mathvote.labels" (list . "dashboard") | fromYaml | merge (deepCopy .Values.dashboard.labels) | toJson }}
data:
  mathvote.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}

{{/* Templates that take a part are called with (list $ "orchestrator"). */}}

{{- define "mathvote.name" -}}
{{- contains "mathvote" .Release.Name | ternary .Release.Name (print .Release.Name "-mathvote") | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{- define "mathvote.selector" -}}
app.kubernetes.io/name: mathvote
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "mathvote.labels" -}}
{{ include "mathvote.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "mathvote.metadata" -}}
name: {{ include "mathvote.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels: {{- include "mathvote.labels" . | nindent 2 }}
{{- end }}

{{- define "mathvote.image" -}}
{{- $image := (first .).Values.image -}}
image: "{{ with $image.registry }}{{ . }}/{{ end }}mathvote-{{ last . }}:{{ $image.tag | default (first .).Chart.AppVersion }}"
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{- define "mathvote.serverHosts" -}}
{{- $name := include "mathvote.name" . -}}
{{- $inNamespace := printf "%s.%s" $name .Release.Namespace -}}
{{- concat (list $name $inNamespace (print $inNamespace ".svc") (print $inNamespace ".svc." .Values.clusterDomain) "localhost") .Values.tls.hosts | toJson -}}
{{- end }}

{{- define "mathvote.executorHost" -}}
{{ include "mathvote.name" . }}-executor.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* The part is "server", "client" or "executor". */}}
{{- define "mathvote.tlsSecret" -}}
{{- $tls := (first .).Values.tls -}}
{{- if eq $tls.source "existing" -}}
{{ get $tls.existing (last .) | required (printf "tls.source is existing, so set tls.existing.%s" (last .)) }}
{{- else -}}
{{ include "mathvote.name" (first .) }}-{{ last . }}-tls
{{- end -}}
{{- end }}

{{/* A name in the orchestrator's certificate. Under an issuer of your own, it has only your names. */}}
{{- define "mathvote.certifiedHost" -}}
{{- and .Values.tls.certManager.issuerRef .Values.tls.hosts | default (list (include "mathvote.name" .)) | first -}}
{{- end }}

{{/* With the next one, this is the Pod Security level "restricted". */}}
{{- define "mathvote.restrictedPod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "mathvote.restrictedContainer" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "mathvote.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 1
  timeoutSeconds: 3
  failureThreshold: 180
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 2
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{/* A service's Deployment, down to where its containers begin. */}}
{{- define "mathvote.deployment" -}}
{{- $values := get (first .).Values (last .) -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mathvote.metadata" . | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "mathvote.selector" . | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: {{- include "mathvote.labels" . | nindent 8 }}
      annotations: {{ toJson $values.podAnnotations }}
    spec:
      {{- include "mathvote.restrictedPod" (first .) | nindent 6 }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      affinity: {{ toJson $values.affinity }}
      topologySpreadConstraints:
        {{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "mathvote.selector" $ | nindent 14 }}
        {{- end }}
{{- end }}

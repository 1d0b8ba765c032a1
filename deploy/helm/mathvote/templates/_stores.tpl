{{/* What Valkey and Postgres share. Those that take a store are called with (list $ "valkey"). */}}

{{/* The stores that the chart runs itself, each with its port, as YAML. */}}
{{- define "mathvote.bundledStores" -}}
{{- if not .Values.valkey.externalUrl }}
valkey: 6379
{{- end }}
{{- if and .Values.web.enabled (not .Values.postgres.externalUrl) }}
postgres: 5432
{{- end }}
{{- end }}

{{- define "mathvote.storePassword" -}}
{{- $generated := print (include "mathvote.name" (first .)) "-" (last .) -}}
valueFrom: {secretKeyRef: {name: {{ (get (first .).Values (last .)).existingSecret | default $generated }}, key: password}}
{{- end }}

{{/* A store's Deployment, but for its strategy, down to where its containers begin. */}}
{{- define "mathvote.storeDeployment" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mathvote.metadata" . | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "mathvote.selector" . | nindent 6 }}
  template:
    metadata:
      # Without the version, so that an upgrade of mathvote does not restart it.
      labels: {{- include "mathvote.selector" . | nindent 8 }}
    spec:
      {{- include "mathvote.restrictedPod" (first .) | nindent 6 }}
{{- end }}

{{- define "mathvote.storeService" -}}
apiVersion: v1
kind: Service
metadata: {{- include "mathvote.metadata" . | nindent 2 }}
spec:
  selector: {{- include "mathvote.selector" . | nindent 4 }}
  ports:
    - {name: {{ last . }}, port: {{ get (include "mathvote.bundledStores" (first .) | fromYaml) (last .) }}}
{{- end }}

{{- define "mathvote.storeClaim" -}}
{{- $persistence := (get (first .).Values (last .)).persistence -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "mathvote.metadata" . | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote $persistence.size }}}}
  {{- with $persistence.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}

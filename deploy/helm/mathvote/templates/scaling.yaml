{{- range list "orchestrator" "executor" }}
{{- $part := list $ . }}
{{- $autoscaling := (get $.Values .).autoscaling }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "mathvote.selector" $part | nindent 6 }}
{{- if $autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "mathvote.name" $ }}-{{ . }}
  minReplicas: {{ $autoscaling.minReplicas }}
  maxReplicas: {{ $autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $autoscaling.targetCPUUtilization }}}
    {{- range $autoscaling.extraMetrics }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}

{{- if not .Values.valkey.externalUrl }}
{{- $part := list . "valkey" }}
{{- $name := print (include "mathvote.name" .) "-valkey" }}
{{- $persistent := .Values.valkey.persistence.enabled }}
{{- /* A Valkey that runs without a volume hands its records over to the first one that has one. */}}
{{- $running := lookup "apps/v1" "Deployment" .Release.Namespace $name }}
{{- $handover := false }}
{{- if and $persistent $running $running.status.readyReplicas }}
{{- $unfinished := gt (int $running.status.replicas) 1 }}
{{- $handover = or (not $running.spec.template.spec.volumes) $unfinished }}
{{- end }}
# It holds counts and usage records. While it is down, each orchestrator enforces the limits by itself.
{{ include "mathvote.storeDeployment" $part }}
      terminationGracePeriodSeconds: 10
      {{- if $handover }}
      initContainers:
        - name: handover
          image: {{ .Values.valkey.image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # The old one takes no more writes, which the orchestrators hold until this one serves.
          # A snapshot is a valid start for an append-only file.
          command:
            - sh
            - -ec
            - |
              if [ -e /data/appendonlydir ]; then exit; fi
              valkey-cli -e -h "$OLD" client pause 60000 write
              valkey-cli -h "$OLD" --rdb /data/appendonly.aof
          env:
            - {name: OLD, value: {{ (lookup "v1" "Service" .Release.Namespace $name).spec.clusterIP | quote }}}
            - name: REDISCLI_AUTH
              {{- include "mathvote.storePassword" $part | nindent 14 }}
          volumeMounts:
            - {name: data, mountPath: /data}
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ toJson .Values.valkey.resources }}
      {{- end }}
      containers:
        - name: valkey
          image: {{ .Values.valkey.image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - valkey-server
            - --save
            - ""
            - --requirepass
            - $(PASSWORD)
            {{- if $persistent }}
            - --dir
            - /data
            - --appendonly
            - "yes"
          volumeMounts:
            - {name: data, mountPath: /data}
            {{- end }}
          env:
            - name: PASSWORD
              {{- include "mathvote.storePassword" $part | nindent 14 }}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: valkey}
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ toJson .Values.valkey.resources }}
      {{- if $persistent }}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ $name }}}
      {{- end }}
  {{- if $handover }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- else }}
  strategy: {type: Recreate}
  {{- end }}
---
{{ include "mathvote.storeService" $part }}
{{- if $persistent }}
---
{{ include "mathvote.storeClaim" $part }}
{{- end }}
{{- if and $handover .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "mathvote.metadata" (list . "handover") | nindent 2 }}
spec:
  {{- $valkeys := dict "matchLabels" (include "mathvote.selector" $part | fromYaml) | toJson }}
  podSelector: {{ $valkeys }}
  policyTypes: [Ingress, Egress]
  ingress:
    - {from: [podSelector: {{ $valkeys }}], ports: [port: 6379]}
  egress:
    - {to: [podSelector: {{ $valkeys }}], ports: [port: 6379]}
{{- end }}
{{- end }}

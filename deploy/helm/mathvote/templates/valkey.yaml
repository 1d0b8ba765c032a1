{{- if not .Values.valkey.externalUrl }}
{{- $part := list . "valkey" }}
{{- $kept := .Values.valkey.persistence | default dict }}
# It holds counts and usage records. While it is down, each orchestrator enforces the limits by itself.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "mathvote.selector" $part | nindent 6 }}
  template:
    metadata:
      # Without the version, so that an upgrade keeps the day's counts.
      labels: {{- include "mathvote.selector" $part | nindent 8 }}
    spec:
      {{- include "mathvote.restrictedPod" . | nindent 6 }}
      terminationGracePeriodSeconds: 10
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
            {{- if $kept.enabled }}
            - --dir
            - /data
            - --appendonly
            - "yes"
          volumeMounts:
            - {name: data, mountPath: /data}
            {{- end }}
          env:
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: {{ include "mathvote.valkeySecret" . }}, key: password}}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: valkey}
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ toJson .Values.valkey.resources }}
      {{- if $kept.enabled }}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ include "mathvote.name" . }}-valkey}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote $kept.size }}}}
  {{- with $kept.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
spec:
  selector: {{- include "mathvote.selector" $part | nindent 4 }}
  ports:
    - {name: valkey, port: 6379}
{{- end }}

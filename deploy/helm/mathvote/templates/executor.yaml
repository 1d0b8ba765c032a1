{{- $part := list . "executor" }}
{{ include "mathvote.deployment" $part }}
      {{- with .Values.executor.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      terminationGracePeriodSeconds: 70
      containers:
        - name: executor
          {{- include "mathvote.image" $part | nindent 10 }}
          args:
            - --listen=0.0.0.0:50052
            - --http-listen=0.0.0.0:9090
            - --drain-delay=5
            - --tls-cert=/secrets/tls.crt
            - --tls-key=/secrets/tls.key
            - --tls-client-ca=/secrets/ca.crt
          env: {{ toJson .Values.executor.extraEnv }}
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: http, containerPort: 9090}
          {{- include "mathvote.probes" . | nindent 10 }}
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ toJson .Values.executor.resources }}
          volumeMounts:
            - {name: tls, mountPath: /secrets, readOnly: true}
            # Runs' scratch folders. A run's files count within its own memory limit.
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: {{ include "mathvote.tlsSecret" $part }}, defaultMode: 0440}
        - name: scratch
          emptyDir: {medium: Memory, sizeLimit: {{ toJson .Values.executor.resources.limits.memory }}}
---
# Headless, so that each orchestrator sees every executor, to spread its runs and to find a session.
apiVersion: v1
kind: Service
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "mathvote.selector" $part | nindent 4 }}
  ports:
    - {name: grpc, port: 50052}

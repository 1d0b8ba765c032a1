{{- if (include "mathvote.bundledStores" . | fromYaml).postgres }}
{{- $part := list . "postgres" }}
{{- $name := print (include "mathvote.name" .) "-postgres" }}
{{- $orchestrator := .Values.orchestrator }}
{{- $replicas := $orchestrator.autoscaling.enabled | ternary $orchestrator.autoscaling.maxReplicas $orchestrator.replicas }}
# It holds files and jobs. While it is down, jobs wait, and all other calls are served.
{{ include "mathvote.storeDeployment" $part }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: postgres
          image: {{ .Values.postgres.image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # Ten connections for each orchestrator, and for each that is draining in an upgrade.
          command: [sh, /start/start.sh, -c, max_connections={{ mul $replicas 10 2 | add 10 }}]
          env:
            - name: PASSWORD
              {{- include "mathvote.storePassword" $part | nindent 14 }}
            # For the probes, and for psql and pg_dump under `kubectl exec`.
            - {name: PGHOST, value: /tmp}
            - {name: PGUSER, value: mathvote}
          ports:
            - {name: postgres, containerPort: 5432}
          # Recovery after a crash can take long, and must not be cut short.
          startupProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 900
          readinessProbe:
            exec: {command: [pg_isready]}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: postgres}
            failureThreshold: 6
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ toJson .Values.postgres.resources }}
          volumeMounts:
            - {name: data, mountPath: /store}
            - {name: start, mountPath: /start, readOnly: true}
            # Postgres insists that its user has a name.
            - {name: start, mountPath: /etc/passwd, subPath: passwd, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ $name }}}
        - name: start
          configMap: {name: {{ $name }}}
        - name: scratch
          emptyDir: {sizeLimit: 64Mi}
  strategy: {type: Recreate}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "mathvote.metadata" $part | nindent 2 }}
data: {{- (.Files.Glob "files/postgres/*").AsConfig | nindent 2 }}
---
{{ include "mathvote.storeService" $part }}
---
{{ include "mathvote.storeClaim" $part }}
{{- end }}

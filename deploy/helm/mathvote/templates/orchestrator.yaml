{{- $name := include "mathvote.name" . }}
{{- $part := list . "orchestrator" }}
{{- $model := .Values.model }}
{{- $web := .Values.web }}
{{- $postgres := $web.enabled | ternary .Values.postgres dict }}
{{- $authorities := dict "valkey" .Values.valkey.caSecret "postgres" $postgres.caSecret }}
{{- $embedded := not (or $model.baseUrl $model.existingSecret) }}
{{- if not (or $embedded $model.name) }}
{{- fail "set model.name to the model that the endpoint serves" }}
{{- end }}
{{ include "mathvote.deployment" $part }}
      # The delay lets callers move on, and requests then have 120 s to end.
      terminationGracePeriodSeconds: 135
      containers:
        - name: orchestrator
          {{- include "mathvote.image" $part | nindent 10 }}
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --http-listen=0.0.0.0:9090
            {{- if $web.enabled }}
            - --web-listen=0.0.0.0:8443
            {{- range $web.allowOrigins }}
            - {{ print "--allow-origin=" . | quote }}
            {{- end }}
            {{- end }}
            - --drain-delay=5
            - --tls-cert=/secrets/server/tls.crt
            - --tls-key=/secrets/server/tls.key
            - --tenants=/secrets/tenants/tenants.json
            - --executor={{ include "mathvote.executorHost" . }}:50052
            - --executor-ca=/secrets/client/ca.crt
            - --executor-cert=/secrets/client/tls.crt
            - --executor-key=/secrets/client/tls.key
          env:
            - {name: MATHVOTE_BASE_URL, value: {{ quote $model.baseUrl }}}
            - {name: MATHVOTE_MODEL, value: {{ quote $model.name }}}
            {{- with $model.existingSecret }}
            - name: MATHVOTE_MODEL_API_KEY
              valueFrom: {secretKeyRef: {name: {{ . }}, key: api-key}}
            {{- end }}
            # What must last is in Valkey and Postgres.
            - {name: MATHVOTE_DATA_DIR, value: /tmp/data}
            - name: MATHVOTE_VALKEY_URL
              value: {{ .Values.valkey.externalUrl | default (printf "valkey://%s-valkey:6379" $name) | quote }}
            {{- if or .Values.valkey.existingSecret (not .Values.valkey.externalUrl) }}
            - name: MATHVOTE_VALKEY_PASSWORD
              {{- include "mathvote.storePassword" (list . "valkey") | nindent 14 }}
            {{- end }}
            {{- if .Values.valkey.caSecret }}
            - {name: MATHVOTE_VALKEY_CA, value: /secrets/valkey/ca.crt}
            {{- end }}
            {{- with $postgres }}
            - name: MATHVOTE_JOB_STORE
              value: {{ .externalUrl | default (printf "postgresql://mathvote@%s-postgres:5432/mathvote" $name) | quote }}
            {{- if or .existingSecret (not .externalUrl) }}
            - name: PGPASSWORD
              {{- include "mathvote.storePassword" (list $ "postgres") | nindent 14 }}
            {{- end }}
            {{- if .caSecret }}
            - {name: PGSSLROOTCERT, value: /secrets/postgres/ca.crt}
            - {name: PGSSLMODE, value: verify-full}
            {{- end }}
            {{- end }}
            {{- range $setting, $value := .Values.orchestrator.settings }}
            - name: MATHVOTE_{{ upper $setting }}
              {{- if or (kindIs "string" $value) (kindIs "slice" $value) }}
              value: {{ join "," $value | quote }}
              {{- else }}
              value: {{ toJson $value | quote }}
              {{- end }}
            {{- end }}
            {{- range .Values.orchestrator.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 9090}
            {{- if $web.enabled }}
            - {name: web, containerPort: 8443}
            {{- end }}
          {{- include "mathvote.probes" . | nindent 10 }}
          {{- include "mathvote.restrictedContainer" . | nindent 10 }}
          resources: {{ $embedded | ternary $model.embeddedResources .Values.orchestrator.resources | toJson }}
          volumeMounts:
            {{- range list "server" "client" "tenants" }}
            - {name: {{ . }}, mountPath: /secrets/{{ . }}, readOnly: true}
            {{- end }}
            {{- range $store, $secret := $authorities }}
            {{- if $secret }}
            - {name: {{ $store }}, mountPath: /secrets/{{ $store }}, readOnly: true}
            {{- end }}
            {{- end }}
            {{- if .Values.orchestrator.profilesConfigMap }}
            - {name: profiles, mountPath: /profiles, readOnly: true}
            {{- end }}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
            - {name: scratch, mountPath: /cache, subPath: cache}
      volumes:
        {{- range list "server" "client" }}
        - name: {{ . }}
          secret: {secretName: {{ include "mathvote.tlsSecret" (list $ .) }}, defaultMode: 0440}
        {{- end }}
        - name: tenants
          secret: {secretName: {{ .Values.tenants.existingSecret | default (print $name "-tenants") }}, defaultMode: 0440}
        {{- range $store, $secret := $authorities }}
        {{- if $secret }}
        - name: {{ $store }}
          secret: {secretName: {{ $secret }}, defaultMode: 0440}
        {{- end }}
        {{- end }}
        {{- with .Values.orchestrator.profilesConfigMap }}
        - name: profiles
          configMap: {name: {{ . }}}
        {{- end }}
        - name: scratch
          emptyDir: {sizeLimit: {{ $embedded | ternary "16Gi" "256Mi" }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "mathvote.labels" $part | nindent 4 }}
  annotations: {{ toJson .Values.orchestrator.service.annotations }}
spec:
  type: {{ .Values.orchestrator.service.type }}
  selector: {{- include "mathvote.selector" $part | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.orchestrator.service.port }}, targetPort: grpc}
    {{- if $web.enabled }}
    - {name: web, port: {{ $web.port }}, targetPort: web, appProtocol: https}
    {{- end }}

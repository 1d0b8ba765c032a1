{{- $name := include "mathvote.name" . }}
{{- $key := empty .Values.tenants.existingSecret | ternary (print $name "-first-key") .Values.tenants.testKeySecret }}
{{- $host := include "mathvote.certifiedHost" . }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "mathvote.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "mathvote.restrictedPod" . | nindent 2 }}
  containers:
    - name: test
      {{- include "mathvote.image" (list . "orchestrator") | nindent 6 }}
      command:
        - sh
        - -ec
        - |
          if [ -s /tls/ca.crt ]; then export MATHVOTE_SERVER_CA=/tls/ca.crt; fi
          MATHVOTE_API_KEY=wrong mathvote doctor | grep "refused the API key"
          {{- if $key }}
          mathvote solve --min-agreement 2 "A shelf has 19 books, and gets 23 more. How many has it now?"
          {{- end }}
      env:
        - {name: MATHVOTE_SERVER, value: "{{ $host }}:{{ .Values.orchestrator.service.port }}"}
        {{- with $key }}
        - name: MATHVOTE_API_KEY
          valueFrom: {secretKeyRef: {name: {{ . }}, key: api-key}}
        {{- end }}
      {{- include "mathvote.restrictedContainer" . | nindent 6 }}
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {cpu: "1", memory: 256Mi}
      volumeMounts:
        - {name: tls, mountPath: /tls, readOnly: true}
  volumes:
    - name: tls
      secret:
        secretName: {{ include "mathvote.tlsSecret" (list . "server") }}
        optional: true
        items:
          - {key: ca.crt, path: ca.crt}

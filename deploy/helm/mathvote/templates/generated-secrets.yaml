{{- /* The quick start. Each Secret is made once: on an upgrade, `lookup` finds it again. */}}
{{- $name := include "mathvote.name" . }}
{{- $secrets := dict }}
{{- range list "server-tls" "client-tls" "executor-tls" "ca" "tenants" "first-key" "valkey" "postgres" }}
{{- $_ := set $secrets . ((lookup "v1" "Secret" $.Release.Namespace (print $name "-" .)).data | default dict) }}
{{- end }}
{{- $wanted := list }}

{{- if eq .Values.tls.source "generated" }}
{{- $wanted = concat $wanted (list "ca" "server-tls" "client-tls" "executor-tls") }}
{{- if not $secrets.ca }}
{{- $made := genCA (print $name " CA") 3650 }}
{{- $_ := set $secrets "ca" (dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key)) }}
{{- end }}
{{- $caCert := get $secrets.ca "tls.crt" }}
{{- $ca := buildCustomCert $caCert (get $secrets.ca "tls.key") }}
{{- $hosts := dict "server-tls" (include "mathvote.serverHosts" . | fromJsonArray) }}
{{- $_ := set $hosts "client-tls" (list "mathvote-orchestrator") }}
{{- $_ := set $hosts "executor-tls" (list (include "mathvote.executorHost" .)) }}
{{- range $secret, $names := $hosts }}
{{- /* A certificate is issued again if its names or its CA have changed. */}}
{{- $issuedFor := print $names $caCert | sha256sum | b64enc }}
{{- if ne (get (get $secrets $secret) "issued-for") $issuedFor }}
{{- $made := genSignedCert $secret nil $names 3650 $ca }}
{{- $_ := set $secrets $secret (dict "ca.crt" $caCert "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) "issued-for" $issuedFor) }}
{{- end }}
{{- end }}
{{- end }}

{{- if not .Values.tenants.existingSecret }}
{{- $wanted = concat $wanted (list "tenants" "first-key") }}
{{- if not $secrets.tenants }}
{{- $id := randBytes 8 | sha256sum | trunc 8 }}
{{- $key := printf "mv_%s_%s" $id (randBytes 32 | sha256sum) }}
{{- $entry := dict "id" $id "sha256" (sha256sum $key) "created" (dateInZone "2006-01-02T15:04:05+00:00" now "UTC") }}
{{- $limits := dict "requests_per_minute" 600 "concurrent_requests" 16 "tokens_per_day" 10000000 }}
{{- $file := dict "version" 1 "tenants" (dict "first" (dict "limits" $limits "keys" (list $entry))) }}
{{- $_ := set $secrets "tenants" (dict "tenants.json" (toPrettyJson $file | b64enc)) }}
{{- $_ := set $secrets "first-key" (dict "api-key" (b64enc $key)) }}
{{- end }}
{{- end }}

{{- range $store, $_ := include "mathvote.bundledStores" . | fromYaml }}
{{- if not (get $.Values $store).existingSecret }}
{{- $wanted = append $wanted $store }}
{{- if not (get $secrets $store) }}
{{- $_ := set $secrets $store (dict "password" (randAlphaNum 40 | b64enc)) }}
{{- end }}
{{- end }}
{{- end }}

{{- range $wanted }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "mathvote.metadata" (list $ .) | nindent 2 }}
data: {{ get $secrets . | toJson }}
{{- end }}

{{- if and .Values.gateway.enabled (not .Values.gateway.backendCA) }}
---
# A Gateway reads the CA of a backend from a ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "mathvote.metadata" (list . "ca") | nindent 2 }}
data:
  ca.crt: {{ get $secrets.ca "tls.crt" | b64dec | quote }}
{{- end }}

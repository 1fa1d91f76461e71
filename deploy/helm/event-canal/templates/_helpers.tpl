{{- define "canal.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* "primary", "secondary", or nothing for a release that is not one of a pair. */}}
{{- define "canal.role" -}}
{{- if .Values.configData.REDUNDANCY_PRIMARY_URL }}secondary{{ else if .Values.redundancy.enabled }}primary{{ end }}
{{- end }}

{{- define "canal.check" -}}
{{- range list "MYSQL_DSN" "PULSAR_TOKEN" "REDUNDANCY_TOKEN" "STORE_URL" }}
  {{- if hasKey $.Values.configData . }}
    {{- fail (printf "configData.%s would be in a ConfigMap; put it in the Secret %s" . (include "canal.secret" $)) }}
  {{- end }}
{{- end }}
{{- range list "REDUNDANCY_ENABLED" "REDUNDANCY_LISTEN" }}
  {{- if hasKey $.Values.configData . }}
    {{- fail (printf "the chart sets configData.%s; use redundancy.enabled" .) }}
  {{- end }}
{{- end }}
{{- if gt (int .Values.replicas) 1 }}
  {{- if include "canal.role" . }}
    {{- fail "each side of a redundant pair is one replica; install the secondary as a release of its own" }}
  {{- else if not .Values.store.shared }}
    {{- fail "replicas with a volume each would all publish every row; set store.shared=true, and STORE_URL in the Secret" }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "canal.secret" -}}
{{ .Values.secretName | default .Release.Name }}
{{- end }}

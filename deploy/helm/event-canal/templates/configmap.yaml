{{- include "canal.check" . }}
{{- $settings := deepCopy .Values.configData }}
{{- if eq (include "canal.role" .) "primary" }}
  {{- $settings = merge $settings (dict "REDUNDANCY_ENABLED" true "REDUNDANCY_LISTEN" ":8470") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "canal.selector" . | nindent 4 }}
data:
  canal.yaml: |
    configData: {{- toYaml $settings | nindent 6 }}
  {{- if .Values.store.shared }}
  store.yaml: |
    store: ${STORE_URL}
  {{- end }}

apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "canal.selector" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "canal.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
{{- if eq (include "canal.role" .) "primary" }}
---
# Polls have a Service of their own, so that exposing them does not expose the metrics.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-polls
  labels: {{- include "canal.selector" . | nindent 4 }}
spec:
  type: {{ .Values.redundancy.serviceType }}
  # A returning primary must hear from the secondary before its first probe has passed.
  publishNotReadyAddresses: true
  selector: {{- include "canal.selector" . | nindent 4 }}
  ports:
    - {name: polls, port: 8470, targetPort: polls}
{{- end }}

{{- $role := include "canal.role" . }}
{{- $secrets := list "MYSQL_DSN" "PULSAR_TOKEN" }}
{{- if $role }}{{ $secrets = append $secrets "REDUNDANCY_TOKEN" }}{{ end }}
{{- if .Values.store.shared }}{{ $secrets = append $secrets "STORE_URL" }}{{ end }}
# A StatefulSet keeps each pod's host name, so a restarted runner resumes its work at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "canal.selector" . | nindent 4 }}
spec:
  serviceName: {{ .Release.Name | quote }}
  replicas: {{ int .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "canal.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "canal.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tocsin
          image: "{{ with .Values.global.imageRegistry }}{{ . }}/{{ end }}{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --metrics=:9464
            - /etc/tocsin/canal.yaml
            {{- if .Values.store.shared }}
            - /etc/tocsin/store.yaml
            {{- end }}
          env:
            {{- range $secrets }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ include "canal.secret" $ | quote }}
                  key: {{ . }}
                  optional: {{ eq . "PULSAR_TOKEN" }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if eq $role "primary" }}
            - {name: polls, containerPort: 8470}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/tocsin, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: settings
          configMap: {name: {{ .Release.Name | quote }}}
        {{- if .Values.store.shared }}
        - name: data
          emptyDir: {}
        {{- end }}
  {{- if not .Values.store.shared }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.store.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.store.size | quote }}}
  {{- end }}

{{- if eq (empty .Values.tls.existingSecret) (not .Values.tls.plainHTTP) }}
{{- fail "give either tls.existingSecret or, if an ingress or a mesh in front has TLS, tls.plainHTTP=true" }}
{{- end }}
{{- $scheme := ternary "HTTP" "HTTPS" .Values.tls.plainHTTP -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "nayose.name" . }}
  labels: {{- include "nayose.selector" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "nayose.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "nayose.selector" . | nindent 8 }}
      annotations:
        checksum/configuration: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "nayose.pod" . | nindent 6 }}
      # The hub ends within ten seconds of its grace.
      terminationGracePeriodSeconds: {{ add .Values.stop.drainSeconds .Values.stop.graceSeconds 15 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "nayose.selector" . | nindent 14 }}
      containers:
        - {{- include "nayose.container" . | nindent 10 }}
          args:
            - serve
            - --listen=:8080
            - --drain={{ .Values.stop.drainSeconds }}s
            - --grace={{ .Values.stop.graceSeconds }}s
            {{- if .Values.tls.plainHTTP }}
            - --plain-http
            {{- else }}
            - --tls-cert=/etc/nayose-tls/tls.crt
            - --tls-key=/etc/nayose-tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # A hub listens only once it has migrated its store, which is given half an hour.
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2

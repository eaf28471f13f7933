{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "nayose.name" . }}
  labels:
    {{- include "nayose.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "nayose.selector" . | nindent 6 }}
  endpoints:
    - port: http
      scheme: {{ ternary "http" "https" .Values.tls.plainHTTP }}
      tlsConfig: {{ toJson .Values.serviceMonitor.tlsConfig }}
      authorization:
        credentials:
          name: {{ required "serviceMonitor.tokenSecret must name a Secret that holds a token" .Values.serviceMonitor.tokenSecret | quote }}
          key: token
{{- end }}

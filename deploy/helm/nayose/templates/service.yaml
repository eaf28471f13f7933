apiVersion: v1
kind: Service
metadata:
  name: {{ include "nayose.name" . }}
  labels: {{- include "nayose.selector" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "nayose.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}

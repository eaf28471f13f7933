apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "nayose.name" . }}
  labels: {{- include "nayose.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}

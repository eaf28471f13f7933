apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "nayose.name" . }}
  labels: {{- include "nayose.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- include "nayose.selector" . | nindent 6 }}

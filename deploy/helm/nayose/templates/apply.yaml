{{- if .Values.configuration.apply }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "nayose.name" . }}-apply
  labels: {{- include "nayose.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "nayose.labels" . | nindent 8 }}
    spec:
      {{- include "nayose.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "nayose.container" . | nindent 10 }}
          args: [apply, {{ printf "--reason=Helm release %s, revision %d" .Release.Name .Release.Revision | quote }}]
{{- end }}

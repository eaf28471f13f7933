apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "nayose.name" . }}
  labels: {{- include "nayose.labels" . | nindent 4 }}
data:
  nayose.yaml: {{ required "configuration.text must be given, as by --set-file configuration.text=nayose.yaml" .Values.configuration.text | toJson }}
{{- with .Values.configuration.files }}
binaryData:
  {{- range $path, $content := . }}
  {{ include "nayose.fileKey" $path | quote }}: {{ b64enc $content | quote }}
  {{- end }}
{{- end }}

{{- define "nayose.name" -}}
{{- ternary .Release.Name (printf "%s-nayose" .Release.Name) (contains "nayose" .Release.Name) | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{- define "nayose.labels" -}}
app.kubernetes.io/name: nayose
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The pods that serve, and not that of the job. */}}
{{- define "nayose.selector" -}}
{{ include "nayose.labels" . }}
app.kubernetes.io/component: hub
{{- end -}}

{{/* A ConfigMap's key can hold no slash. */}}
{{- define "nayose.fileKey" -}}
{{ sha256sum . | trunc 8 }}-{{ regexReplaceAll "[^\\w.-]" (base .) "_" }}
{{- end -}}

{{/* What the pods of the hub and of the job share. */}}
{{- define "nayose.pod" -}}
serviceAccountName: {{ include "nayose.name" . }}
automountServiceAccountToken: false
# A service named nayose would otherwise set variables that start with NAYOSE_.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
volumes:
  - name: configuration
    configMap:
      name: {{ include "nayose.name" . }}
      items:
        - {key: nayose.yaml, path: nayose.yaml}
        {{- range $path, $_ := .Values.configuration.files }}
        - {key: {{ include "nayose.fileKey" $path | quote }}, path: {{ quote $path }}}
        {{- end }}
  - name: secrets
    secret:
      secretName: {{ required "secrets.existingSecret must name a Secret that holds the PostgreSQL URL" .Values.secrets.existingSecret | quote }}
      defaultMode: 288 # 0440
  {{- with .Values.tls.existingSecret }}
  - name: tls
    secret: {secretName: {{ quote . }}, defaultMode: 288}
  {{- end }}
  - name: data
    emptyDir: {sizeLimit: {{ quote .Values.scratchSize }}}
  - name: tmp
    emptyDir: {}
{{- end -}}

{{- define "nayose.container" -}}
name: nayose
image: {{ printf "%s:%s" .Values.image.repository (required "image.tag must name the image that you built" .Values.image.tag | toString) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
resources: {{ toJson .Values.resources }}
env:
  - {name: NAYOSE_CONFIG, value: /etc/nayose/nayose.yaml}
  - {name: NAYOSE_DATA, value: /var/lib/nayose}
  - {name: NAYOSE_BLOBS, value: {{ required "blobs must be the bucket that the replicas share, as s3://BUCKET/PREFIX" .Values.blobs | quote }}}
  - {name: NAYOSE_LOG_FORMAT, value: {{ quote .Values.log.format }}}
  - {name: NAYOSE_LOG_LEVEL, value: {{ quote .Values.log.level }}}
  {{- $s := .Values.secrets }}
  {{- $database := required "secrets.databaseKey must name the key of the PostgreSQL URL" $s.databaseKey }}
  {{- range $variable, $key := dict "NAYOSE_DATABASE_FILE" $database "NAYOSE_TRINO_FILE" $s.trinoKey "NAYOSE_SECRET_FILE" $s.tokenisingKey "AWS_SHARED_CREDENTIALS_FILE" $s.awsCredentialsKey }}
  {{- if $key }}
  - {name: {{ $variable }}, value: {{ printf "/etc/nayose-secrets/%s" $key | quote }}}
  {{- end }}
  {{- end }}
  {{- range .Values.extraEnv }}
  - {{ toJson . }}
  {{- end }}
volumeMounts:
  - {name: configuration, mountPath: /etc/nayose, readOnly: true}
  - {name: secrets, mountPath: /etc/nayose-secrets, readOnly: true}
  {{- if .Values.tls.existingSecret }}
  - {name: tls, mountPath: /etc/nayose-tls, readOnly: true}
  {{- end }}
  - {name: data, mountPath: /var/lib/nayose}
  - {name: tmp, mountPath: /tmp}
{{- end -}}

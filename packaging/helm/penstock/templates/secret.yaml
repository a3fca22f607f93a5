{{- /* The definitions are here too, since they may hold passwords. */ -}}
{{- if or .Values.admin.password .Values.store.url .Values.definitions }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "penstock.name" . }}-values
  {{- include "penstock.metadata" . | nindent 2 }}
data:
  {{- with .Values.admin.password }}
  admin.password: {{ b64enc . | quote }}
  {{- end }}
  {{- with .Values.store.url }}
  store.url: {{ b64enc . | quote }}
  {{- end }}
  {{- with .Values.definitions }}
  definitions.json: {{ toJson . | b64enc | quote }}
  {{- end }}
{{- end }}

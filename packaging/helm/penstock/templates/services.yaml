{{- define "penstock.servicePorts" -}}
{{- range $name, $number := include "penstock.ports" . | fromJson }}
- name: {{ $name }}
  port: {{ $number }}
  targetPort: {{ $name }}
  appProtocol: {{ hasPrefix "http" $name | ternary $name "tcp" }}
{{- end }}
{{- end -}}

apiVersion: v1
kind: Service
metadata:
  name: {{ include "penstock.name" . }}
  {{- include "penstock.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- if .Values.cluster.enabled }}
  # A console session belongs to one node.
  sessionAffinity: ClientIP
  {{- end }}
  selector:
    {{- include "penstock.selector" . | nindent 4 }}
  ports:
    {{- include "penstock.servicePorts" . | trim | nindent 4 }}
---
# Gives each pod a name, also while it is not ready, so that Prometheus can scrape it in an outage.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "penstock.name" . }}-nodes
  {{- include "penstock.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "penstock.selector" . | nindent 4 }}
  ports:
    {{- include "penstock.servicePorts" . | trim | nindent 4 }}

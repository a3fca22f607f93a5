{{/*
The settings that the chart manages. They are variables, so that they replace those of the image, and
so that `kubectl exec` has them too.
*/}}
{{- define "penstock.environment" -}}
{{- $name := include "penstock.name" . -}}
{{- $isIPv6 := eq .Values.ipFamily "IPv6" -}}
{{- $any := ternary "[::]" "0.0.0.0" $isIPv6 -}}
# A folder within the volume, whose top belongs to root and may hold lost+found.
- name: PENSTOCK_DATA
  value: /var/lib/penstock/data
- name: PENSTOCK_NODE_NAME
  valueFrom:
    fieldRef: {fieldPath: metadata.name}
- name: PENSTOCK_NODE_ALIASES
  value: {{ include "penstock.aliases" . | include "penstock.literal" }}
- name: PENSTOCK_LISTEN_MESSAGING_TLS
  value: "{{ $any }}:61617, {{ $any }}:8883"
- name: PENSTOCK_LISTEN_HTTPS
  value: "{{ $any }}:9743"
- name: PENSTOCK_LISTEN_MESSAGING
  value: "{{ if .Values.plaintext.messaging }}{{ $any }}:61616, {{ $any }}:1883{{ end }}"
# `kubectl port-forward` reaches the pod's loopback.
- name: PENSTOCK_LISTEN_HTTP
  value: "{{ ternary $any "127.0.0.1" .Values.plaintext.http }}:9700"
{{- if .Values.cluster.enabled }}
- name: PENSTOCK_CLUSTER_LISTEN
  value: "{{ $any }}:9701"
# Nodes link by address, because DNS has a new pod's name late, and its old address for a while.
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
- name: PENSTOCK_CLUSTER_ADDRESS
  value: "{{ ternary "[$(POD_IP)]" "$(POD_IP)" $isIPv6 }}:9701"
{{- end }}
{{- if .Values.tls.existingSecret }}
- name: PENSTOCK_TLS_CERTIFICATE
  value: /etc/penstock/tls/tls.crt
- name: PENSTOCK_TLS_KEY
  value: /etc/penstock/tls/tls.key
{{- end }}
{{- if .Values.definitions }}
- name: PENSTOCK_DEFINITIONS_FILE
  value: /etc/penstock/definitions/definitions.json
{{- end }}
{{- $secrets := deepCopy .Values.secretSettings }}
{{- range $key, $given := dict "admin.password" .Values.admin "store.url" .Values.store }}
  {{- if $given.existingSecret }}
    {{- $_ := set $secrets $key (dict "name" $given.existingSecret "key" $given.key) }}
  {{- else if or $given.password $given.url }}
    {{- $_ := set $secrets $key (dict "name" (print $name "-values") "key" $key) }}
  {{- end }}
{{- end }}
{{- range $key, $reference := $secrets }}
- name: {{ include "penstock.variable" $key }}
  valueFrom:
    secretKeyRef: {{ toJson $reference }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

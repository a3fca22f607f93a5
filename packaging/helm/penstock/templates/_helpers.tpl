{{/* A StatefulSet whose name is longer than 52 characters cannot label its pods. */}}
{{- define "penstock.name" -}}
{{- $usual := contains "penstock" .Release.Name | ternary .Release.Name (print .Release.Name "-penstock") -}}
{{- .Values.fullnameOverride | default $usual | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "penstock.selector" -}}
app.kubernetes.io/name: penstock
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "penstock.labels" -}}
{{ include "penstock.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "penstock.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "penstock.labels" . | nindent 2 }}
{{- end }}

{{/* The name of the port for probes and the Ingress. */}}
{{- define "penstock.httpPort" -}}
{{ .Values.plaintext.http | ternary "http" "https" }}
{{- end }}

{{/* The ports for clients, as a JSON object of names and numbers. */}}
{{- define "penstock.ports" -}}
{{- $ports := dict "messaging-tls" 61617 "mqtt-tls" 8883 "https" 9743 -}}
{{- if .Values.plaintext.messaging }}{{ $_ := set $ports "messaging" 61616 }}{{ end -}}
{{- if .Values.plaintext.messaging }}{{ $_ := set $ports "mqtt" 1883 }}{{ end -}}
{{- if .Values.plaintext.http }}{{ $_ := set $ports "http" 9700 }}{{ end -}}
{{- toJson $ports -}}
{{- end }}

{{/* Kubernetes expands $(NAME) in arguments and variables, and reads $$ as $. */}}
{{- define "penstock.literal" -}}
{{ replace "$" "$$" . | quote }}
{{- end }}

{{- define "penstock.variable" -}}
PENSTOCK_{{ replace "." "_" . | upper }}
{{- end }}

{{/*
Adds the settings of .from to .into, as text under dotted keys. `--set settings.log.level=debug` makes
nested maps, and Helm reads every number of a values file as a float, which would print as 1e+06.
*/}}
{{- define "penstock.flatten" -}}
{{- range $key, $value := .from -}}
  {{- $name := print $.prefix $key | lower -}}
  {{- if kindIs "map" $value -}}
    {{- include "penstock.flatten" (dict "from" $value "into" $.into "prefix" (print $name ".")) -}}
  {{- else if kindIs "slice" $value -}}
    {{- $_ := set $.into $name (join ", " $value) -}}
  {{- else if kindIs "string" $value -}}
    {{- $_ := set $.into $name $value -}}
  {{- else if not (kindIs "invalid" $value) -}}
    {{- $_ := set $.into $name (toJson $value) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* The settings that follow from the Ingress, as a JSON object. A wildcard host gives no URL. */}}
{{- define "penstock.ingressSettings" -}}
{{- $settings := dict -}}
{{- $path := trimSuffix "/" .path -}}
{{- if and .enabled $path }}{{ $_ := set $settings "http.base_path" $path }}{{ end -}}
{{- if and .enabled (not (contains "*" .host)) -}}
  {{- $_ := set $settings "http.public_url" (print (empty .tlsSecret | ternary "http" "https") "://" .host $path) -}}
{{- end -}}
{{- toJson $settings -}}
{{- end }}

{{/* The value `settings`, and what the Ingress needs beyond it, as a flat JSON object. */}}
{{- define "penstock.settings" -}}
{{- $flat := include "penstock.ingressSettings" .Values.ingress | fromJson -}}
{{- range $key, $_ := .Values.secretSettings }}{{ $_ := unset $flat $key }}{{ end -}}
{{- include "penstock.flatten" (dict "from" .Values.settings "into" $flat "prefix" "") -}}
{{- toJson $flat -}}
{{- end }}

{{/* The names that the console answers to, and that a generated certificate has. */}}
{{- define "penstock.aliases" -}}
{{- $name := include "penstock.name" . -}}
{{- $full := print $name "." .Release.Namespace -}}
{{- $names := list $name $full (print $full ".svc") (print $full ".svc.cluster.local") -}}
{{- if .Values.ingress.enabled }}{{ $names = append $names .Values.ingress.host }}{{ end -}}
{{- concat $names .Values.aliases | uniq | join ", " -}}
{{- end }}

{{/* The broker gives up on a stop after a minute and one lease. The hook's time counts too. */}}
{{- define "penstock.graceSeconds" -}}
{{- $leaseMs := get (include "penstock.settings" . | fromJson) "cluster.lease_ms" | default 3000 -}}
{{- $hook := add .Values.cluster.unrouteSeconds .Values.cluster.drainSeconds -}}
{{- add (ternary $hook 0 .Values.cluster.enabled) 60 (div $leaseMs 1000) 10 -}}
{{- end }}

{{/* Refuses values that would install, and then not work. */}}
{{- define "penstock.check" -}}
{{- $values := .Values -}}
{{- $settings := include "penstock.settings" . | fromJson -}}

{{- $managed := dict
  "listen.messaging" "plaintext.messaging" "listen.messaging_tls" "ipFamily"
  "listen.http" "plaintext.http" "listen.https" "ipFamily"
  "cluster.listen" "cluster.enabled" "cluster.address" "cluster.enabled"
  "node.name" "fullnameOverride" "node.aliases" "aliases" "store.url" "store" -}}
{{- if $values.tls.existingSecret -}}
  {{- $managed = merge $managed (dict "tls.certificate" "tls" "tls.key" "tls") -}}
{{- end -}}
{{- if $values.definitions }}{{ $_ := set $managed "definitions.file" "definitions" }}{{ end -}}
{{- range $key, $value := $managed -}}
  {{- if or (hasKey $settings $key) (hasKey $values.secretSettings $key) -}}
    {{- fail (printf "The chart sets %s itself; use the value %s." $key $value) -}}
  {{- end -}}
{{- end -}}
{{- range $key, $_ := $values.secretSettings -}}
  {{- if hasKey $settings $key -}}
    {{- fail (printf "%s is in both settings and secretSettings; keep one." $key) -}}
  {{- end -}}
{{- end -}}

{{- if and $values.admin.existingSecret $values.admin.password -}}
  {{- fail "admin.existingSecret and admin.password are both set; keep one." -}}
{{- end -}}
{{- if and $values.store.existingSecret $values.store.url -}}
  {{- fail "store.existingSecret and store.url are both set; keep one." -}}
{{- end -}}
{{- if and $values.ingress.enabled (not $values.ingress.host) -}}
  {{- fail "The console answers only to names that it knows; set ingress.host." -}}
{{- end -}}
{{- $required := get $settings "tls.require_client_certificate" | lower -}}
{{- if and (has $required (list "true" "yes" "on" "1")) (not $values.plaintext.http) -}}
  {{- fail "Probes have no client certificate, so tls.require_client_certificate needs plaintext.http." -}}
{{- end -}}

{{- if $values.cluster.enabled -}}
  {{- if not (or $values.store.existingSecret $values.store.url) -}}
    {{- fail "A cluster needs PostgreSQL; set store.existingSecret or store.url." -}}
  {{- end -}}
  {{- if not (or $values.admin.existingSecret $values.admin.password) -}}
    {{- fail "Any node may create the first user; set admin.existingSecret or admin.password." -}}
  {{- end -}}
  {{- if not (or $values.tls.existingSecret (get $settings "tls.certificate") $values.plaintext.messaging) -}}
    {{- fail "Each node would make its own certificate authority; set tls.existingSecret, or plaintext.messaging." -}}
  {{- end -}}
{{- end -}}
{{- end }}

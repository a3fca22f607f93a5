{{- $ingress := .Values.ingress -}}
{{- if $ingress.enabled }}
{{- $port := include "penstock.httpPort" . }}
{{- /* Imports, exports and backups are streams of any size, and a request may wait for an hour. */}}
{{- $nginx := dict
  "nginx.ingress.kubernetes.io/backend-protocol" (upper $port)
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "3660" }}
{{- if .Values.cluster.enabled }}{{ $_ := set $nginx "nginx.ingress.kubernetes.io/affinity" "cookie" }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "penstock.name" . }}
  {{- include "penstock.metadata" . | nindent 2 }}
  annotations:
    {{- mergeOverwrite $nginx $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: {{ quote $ingress.path }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "penstock.name" . }}
                port: {name: {{ $port }}}
{{- end }}

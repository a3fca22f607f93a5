{{- include "penstock.check" . -}}
{{- $name := include "penstock.name" . -}}
{{- $cluster := .Values.cluster -}}
{{- $port := include "penstock.httpPort" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  {{- include "penstock.metadata" . | nindent 2 }}
spec:
  replicas: {{ ternary $cluster.nodes 1 $cluster.enabled }}
  serviceName: {{ $name }}-nodes
  # A node that is not ready must not keep the others from starting. Upgrades still go one by one.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "penstock.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "penstock.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/values: {{ list .Values.store.url .Values.definitions | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # A Service whose name starts with "penstock" would add variables that look like settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ include "penstock.graceSeconds" . }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and $cluster.enabled (not .Values.affinity) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "penstock.selector" . | nindent 20 }}
      {{- end }}
      containers:
        - name: penstock
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            {{- range $key, $value := include "penstock.settings" . | fromJson }}
            - {{ print "--set=" $key "=" $value | include "penstock.literal" }}
            {{- end }}
          env:
            {{- include "penstock.environment" . | nindent 12 }}
          ports:
            {{- range $portName, $number := include "penstock.ports" . | fromJson }}
            - {name: {{ $portName }}, containerPort: {{ $number }}}
            {{- end }}
            {{- if $cluster.enabled }}
            - {name: cluster, containerPort: 9701}
            {{- end }}
          # The broker answers nothing until it has loaded its store.
          startupProbe:
            httpGet: {path: /healthz, port: {{ $port }}, scheme: {{ upper $port }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          # This stays up while the store is away, since a restart would not help.
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $port }}, scheme: {{ upper $port }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $port }}, scheme: {{ upper $port }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          {{- if $cluster.enabled }}
          lifecycle:
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - sleep {{ $cluster.unrouteSeconds }}; timeout {{ $cluster.drainSeconds }} penstock node drain "$PENSTOCK_NODE_NAME"
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/penstock}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.tls.existingSecret }}
            - {name: tls, mountPath: /etc/penstock/tls, readOnly: true}
            {{- end }}
            {{- if .Values.definitions }}
            - {name: definitions, mountPath: /etc/penstock/definitions, readOnly: true}
            {{- end }}
            {{- range $index, $secret := .Values.secretFiles }}
            - {name: secret-{{ $index }}, mountPath: /etc/penstock/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      # A Secret's files belong to root and to the group fsGroup. The mode 288 is 0440.
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with .Values.tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
        {{- if .Values.definitions }}
        - name: definitions
          secret:
            secretName: {{ $name }}-values
            defaultMode: 288
            items: [{key: definitions.json, path: definitions.json}]
        {{- end }}
        {{- range $index, $secret := .Values.secretFiles }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $secret }}, defaultMode: 288}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  # A node of a cluster needs its volume too: penstock.store there exposes a database that has lost commits.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [{{ .Values.persistence.accessMode }}]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.persistence.size }}

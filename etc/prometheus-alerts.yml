# Alerting rules for Penstock. List this file under rule_files in prometheus.yml, and scrape
# /metrics in a job named penstock, with a viewer's token.
groups:
  - name: penstock
    rules:
      - alert: PenstockDown
        expr: up{job="penstock"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Check that the broker is running, and that the scrape's login is right.

      - alert: PenstockStoreDown
        expr: penstock_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The store of {{ $labels.instance }} is away or slow, so producers wait."
          description: The broker's log and console name the cause.

      # These outages may each be too short for the rule above.
      - alert: PenstockStoreUnsteady
        expr: increase(penstock_store_outages_total[30m]) > 2
        labels:
          severity: warning
        annotations:
          summary: "The store of {{ $labels.instance }} is away or slow again and again."
          description: The broker's log names each cause.

      - alert: PenstockDiskFull
        expr: penstock_disk_full == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is short of disk space, so producers wait."
          description: Consume or purge messages, or free some space.

      - alert: PenstockDiskFillingUp
        expr: predict_linear(penstock_disk_free_bytes[1h], 4 * 3600) < 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "At this rate the disk of {{ $labels.instance }} is full within four hours."
          description: The command penstock top shows which destinations are growing.

      # The trace of a busy broker is at trace.max_bytes as a rule.
      - alert: PenstockHistoryGaveWay
        expr: increase(penstock_history_dropped_bytes_total{part!="trace"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.part }} of {{ $labels.instance }} deleted messages early, for room."
          description: The console, or penstock status, names the cause and the remedy.

      - alert: PenstockMemoryNearLimit
        expr: penstock_memory_used_bytes / penstock_memory_limit_bytes > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is near limits.memory_bytes."
          description: At the limit, sends to each destination with a backlog wait.

      # A topic's figures repeat those of its subscriptions.
      - alert: PenstockDestinationStuck
        expr: penstock_destination_needs_attention{type!="topic", cause!~"paused|dead_letters"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} is stuck: {{ $labels.cause }}."
          description: The console's overview, or penstock attention, gives the remedy.

      - alert: PenstockLeftPaused
        expr: penstock_destination_paused == 1 or penstock_paused == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ or $labels.name "The whole broker" }} has been paused for an hour.'
          description: The console says by whom, and why.

      - alert: PenstockDeadLetters
        expr: penstock_destination_dead_letters{type="queue"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} holds {{ $value }} dead letters."
          description: The console groups them by origin and cause, and retries a group.

      - alert: PenstockDiscarding
        expr: increase(penstock_destination_discarded_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} is discarding messages."
          description: They expire, fail or are evicted, and no dead-letter queue keeps them.

      - alert: PenstockForgettingResends
        expr: increase(penstock_resends_forgotten_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The broker forgets sends early, so a repeated one may be stored twice.
          description: Raise memory.resend_bytes, or lower clients.resend_window_ms. The log names the busiest sender.

      - alert: PenstockBridgeDown
        expr: penstock_failing_bridges > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A bridge carries nothing.
          description: Run "penstock bridge list", and then "penstock bridge show NAME" for its last error.

      # Every node of a cluster reports the same backups.
      - alert: PenstockBackupFailed
        expr: penstock_backup_failed == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last backup of {{ $labels.instance }} failed, or its directory cannot be used."
          description: The command penstock backup list gives the cause and the remedy.

      - alert: PenstockBackupOverdue
        expr: penstock_backup_overdue == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "A scheduled backup of {{ $labels.instance }} is more than an hour overdue."
          description: The command penstock backup list shows whether it fails or is still running.

      - alert: PenstockCertificateExpires
        expr: penstock_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        labels:
          severity: warning
        annotations:
          summary: The broker's certificate expires within three weeks.
          description: Replace the file, and run "penstock broker reload".

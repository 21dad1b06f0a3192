# Alerts for one installation of Sluice. Name this file under rule_files, and scrape every replica.
# Test a change with: promtool test rules src/test/prometheus/alerts.test.yaml
groups:
  - name: sluice
    rules:
      # A Sluice that is down has no series, which must count as 0.
      - alert: SluiceNotDispatching
        expr: (sum(sluice_dispatching) or vector(0)) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is starting tasks.

      - alert: SluiceStoreUnavailable
        expr: sluice_store_commits == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot commit: the disk is full or the database is away."

      # The reasons that are left out are intended, or have their own alert.
      - alert: SluiceBacklogStopped
        expr: |
          max by (queue) (sluice_queue_oldest_task_age_seconds) > 600
          unless on (queue) increase(sluice_tasks_finished_total{status="completed"}[10m]) > 0
          unless on (queue) sluice_queue_waiting{reason=~"paused|interval|provider_batch|budget|token_budget|no_price"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The queue {{ $labels.queue }} has tasks that are due, and has completed none for 15 minutes."

      - alert: SluiceProviderOutage
        expr: max by (provider) (sluice_hold{reason="outage"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The provider {{ $labels.provider }} is failing. Its work waits, or goes to the rest of its pool."

      - alert: SluiceHoldNeedsAPerson
        expr: max by (provider, reason) (sluice_hold{reason=~"bad_key|no_credit|unknown_model|rejected"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The provider {{ $labels.provider }} is held for {{ $labels.reason }}. GET /api/providers has its words."

      - alert: SluiceBudgetSpent
        expr: max by (queue, reason) (sluice_queue_waiting{reason=~"budget|token_budget|no_price"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Tasks of the queue {{ $labels.queue }} wait for {{ $labels.reason }}."

      # A series appears with its first failures, in which increase() sees no rise.
      - alert: SluiceTasksFailing
        expr: |
          sum by (queue) (
            (sluice_tasks_finished_total{status="failed"} unless sluice_tasks_finished_total offset 10m)
            or increase(sluice_tasks_finished_total{status="failed"}[10m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "Tasks of the queue {{ $labels.queue }} have failed. GET /api/queue/failures says why."

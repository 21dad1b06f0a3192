rule_files: [../../main/prometheus/alerts.yaml]

tests:
  - name: a long backlog that moves, across a restart, raises nothing
    interval: 1m
    input_series:
      - {series: 'sluice_dispatching{instance="a"}', values: 1x20 0 1x20}
      - {series: 'sluice_dispatching{instance="b"}', values: 0x41}
      - {series: 'sluice_store_commits{instance="a"}', values: 1x41}
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="bulk"}', values: 0+60x41}
      - {series: 'sluice_queue_waiting{queue="bulk", reason="rate_limit"}', values: 1x41}
      - {series: 'sluice_tasks_finished_total{queue="bulk", status="completed"}', values: 0+500x20 0+500x20}
      - {series: 'sluice_tasks_finished_total{queue="bulk", status="failed"}', values: 0x41}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[41m])', eval_time: 41m, exp_samples: []}

  - name: an outage from minute 10 to minute 30 stops a backlog, while another queue goes on
    interval: 1m
    input_series:
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="bulk"}', values: 0+60x40}
      - {series: 'sluice_queue_waiting{queue="bulk", reason="outage"}', values: _x10 1x20 stale}
      - {series: 'sluice_hold{provider="west", model="m", reason="outage"}', values: _x10 1x20 stale}
      - {series: 'sluice_tasks_finished_total{queue="bulk", status="completed"}', values: 0+100x10 1000x19 1100+100x9}
      - {series: 'sluice_tasks_finished_total{queue="other", status="completed"}', values: 0+100x40}
    alert_rule_test:
      - alertname: SluiceProviderOutage
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, provider: west}
            exp_annotations: {summary: "The provider west is failing. Its work waits, or goes to the rest of its pool."}
      - {alertname: SluiceBacklogStopped, eval_time: 20m}
      - alertname: SluiceBacklogStopped
        eval_time: 26m
        exp_alerts: &stopped
          - exp_labels: {severity: critical, queue: bulk}
            exp_annotations: {summary: "The queue bulk has tasks that are due, and has completed none for 15 minutes."}
      - {alertname: SluiceHoldNeedsAPerson, eval_time: 26m}
      - {alertname: SluiceBacklogStopped, eval_time: 32m}
      - {alertname: SluiceProviderOutage, eval_time: 32m}

  - name: a backlog that never began has stopped, unlike one that is paused, not due or out of budget
    interval: 1m
    input_series:
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="bulk"}', values: 0+60x20}
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="tonight"}', values: 0x20}
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="paused"}', values: 0+60x20}
      - {series: 'sluice_queue_waiting{queue="paused", reason="paused"}', values: 1x20}
      - {series: 'sluice_queue_oldest_task_age_seconds{queue="capped"}', values: 0+60x20}
      - {series: 'sluice_queue_waiting{queue="capped", reason="budget"}', values: 1x20}
    alert_rule_test:
      - {alertname: SluiceBacklogStopped, eval_time: 20m, exp_alerts: *stopped}
      - alertname: SluiceBudgetSpent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, queue: capped, reason: budget}
            exp_annotations: {summary: Tasks of the queue capped wait for budget.}

  - name: a Sluice loses its store, and then goes down
    interval: 1m
    input_series:
      - {series: 'sluice_dispatching{instance="a"}', values: 1x5 stale}
      - {series: 'sluice_store_commits{instance="a"}', values: 1x2 0x2 stale}
    alert_rule_test:
      - alertname: SluiceStoreUnavailable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot commit: the disk is full or the database is away."}
      - {alertname: SluiceNotDispatching, eval_time: 5m}
      - alertname: SluiceNotDispatching
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica is starting tasks.}

  - name: an empty account is one alert for all its models
    interval: 1m
    input_series:
      - {series: 'sluice_hold{provider="west", model="m", reason="no_credit"}', values: 1x5}
      - {series: 'sluice_hold{provider="west", model="n", reason="no_credit"}', values: 1x5}
    alert_rule_test:
      - alertname: SluiceHoldNeedsAPerson
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, provider: west, reason: no_credit}
            exp_annotations: {summary: The provider west is held for no_credit. GET /api/providers has its words.}

  - name: failures are seen whether their series is new or old, and then forgotten
    interval: 1m
    input_series:
      - {series: 'sluice_tasks_finished_total{queue="bulk", status="failed"}', values: _x15 40x24 41x20}
    alert_rule_test:
      - alertname: SluiceTasksFailing
        eval_time: 16m
        exp_alerts: &failing
          - exp_labels: {severity: warning, queue: bulk}
            exp_annotations: {summary: Tasks of the queue bulk have failed. GET /api/queue/failures says why.}
      - {alertname: SluiceTasksFailing, eval_time: 30m}
      - {alertname: SluiceTasksFailing, eval_time: 41m, exp_alerts: *failing}

# For a Prometheus of your own too. The chart narrows `release!=""` to its release. See docs/operations.md.
groups:
  - name: tway
    rules:
      - alert: TwayNoLeader
        expr: absent(tway_leader{release!=""} == 1)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No coordinator leads, so no job runs." }
      - alert: TwayNoStandby
        expr: count(tway_leader{release!=""}) == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Only one coordinator is running." }
      - alert: TwayNoWorkers
        expr: max(tway_tasks_pending{release!=""}) > 0 and max(tway_workers{release!=""}) == 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Tasks wait, and there is no worker." }
      - alert: TwayBacklog
        expr: max(tway_tasks_queued{release!=""}) > 4 * (max(tway_slots{release!=""}) > 0)
        for: 1h
        labels: { severity: info }
        annotations: { summary: "More than four tasks wait for each thread." }
      - alert: TwayTasksLost
        expr: sum(increase(tway_tasks_lost_total{release!=""}[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Workers keep dying or falling silent while they hold tasks." }
      - alert: TwayJobFailed
        expr: |
          max(max_over_time(tway_jobs{release!="", state="failed"}[5m]))
            > (max(max_over_time(tway_jobs{release!="", state="failed"}[5m] offset 15m)) or vector(0))
        labels: { severity: warning }
        annotations: { summary: "A job has failed." }
      - alert: TwayEtcdMemberDown
        expr: sum(etcd_server_has_leader{release!=""}) < 3
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Fewer than three members of etcd have a leader." }
      - alert: TwayEtcdFilling
        expr: |
          max(etcd_mvcc_db_total_size_in_use_in_bytes{release!=""} / etcd_server_quota_backend_bytes{release!=""}) > 0.6
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "etcd nears three quarters of its quota, where new jobs are refused." }

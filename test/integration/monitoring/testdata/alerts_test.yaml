rule_files: [../../../../config/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one pod is enough
    interval: 1m
    input_series:
      - {series: 'up{job="poolwright", pod="a"}', values: 0x40}
      - {series: 'up{job="poolwright", pod="b"}', values: 1x20 0x19}
      - {series: 'up{job="other"}', values: 1x40}
    alert_rule_test:
      - {alertname: PoolwrightDown, eval_time: 30m}
      - alertname: PoolwrightDown
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No Poolwright pod can be scraped."
              description: Pools keep their settings, but changes and drift wait. Check the pods, and that the network policy admits Prometheus.

  - name: each shard needs a leader of its own
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="poolwright", name="main", pod="a"}', values: 1x20}
      - {series: 'leader_election_master_status{job="poolwright", name="main", pod="b"}', values: 0x20}
      - {series: 'leader_election_master_status{job="poolwright", name="east", pod="c"}', values: 0x20}
    alert_rule_test:
      - {alertname: PoolwrightNoLeader, eval_time: 9m}
      - alertname: PoolwrightNoLeader
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, name: east}
            exp_annotations:
              summary: "No pod holds the lease east."
              description: Nothing reconciles that shard's Pools. Read the pods' logs.

  - name: failed and stuck Pools add up over shards, and a pause is not stuck
    interval: 1m
    input_series:
      - {series: 'poolwright_pools{pool_namespace="shop", phase="Current", reason="Synced", pod="a"}', values: 9x70}
      - {series: 'poolwright_pools{pool_namespace="shop", phase="Failed", reason="LoginFailed", pod="a"}', values: 2x70}
      - {series: 'poolwright_pools{pool_namespace="shop", phase="Failed", reason="LoginFailed", pod="b"}', values: 1x70}
      - {series: 'poolwright_pools{pool_namespace="shop", phase="Terminating", reason="NotEmpty", pod="a"}', values: 2x70}
      - {series: 'poolwright_pools{pool_namespace="shop", phase="InProgress", reason="Paused", pod="a"}', values: 4x70}
    alert_rule_test:
      - {alertname: PoolwrightPoolsFailed, eval_time: 14m}
      - alertname: PoolwrightPoolsFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: shop, reason: LoginFailed}
            exp_annotations:
              summary: "3 Pools in shop need a person: LoginFailed."
              description: Run kubectl -n shop describe pools for the cause and the fix.
      - {alertname: PoolwrightPoolsStuck, eval_time: 59m}
      - alertname: PoolwrightPoolsStuck
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: shop, reason: NotEmpty}
            exp_annotations:
              summary: "2 Pools in shop have waited for an hour: NotEmpty."
              description: Run kubectl -n shop describe pools to see what they wait for.

  - name: a pause that was forgotten
    interval: 4m
    input_series:
      - {series: 'poolwright_pools_paused{pool_namespace="shop"}', values: 2x400}
      - {series: 'poolwright_pools_paused{pool_namespace="lab"}', values: 0x400}
    alert_rule_test:
      - {alertname: PoolwrightPoolsPaused, eval_time: 23h}
      - alertname: PoolwrightPoolsPaused
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: info, pool_namespace: shop}
            exp_annotations:
              summary: "2 Pools in shop have been paused for a day."
              description: Their changes and drift wait. The Paused condition says what holds them.

  - name: a fight alerts, and one large repair does not
    interval: 4m
    input_series:
      - {series: 'poolwright_drift_corrections_total{pool_namespace="shop"}', values: 0+1x30}
      - {series: 'poolwright_drift_corrections_total{pool_namespace="lab"}', values: 0 50x29}
    alert_rule_test:
      - {alertname: PoolwrightDriftKeepsReturning, eval_time: 1h}
      - alertname: PoolwrightDriftKeepsReturning
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: shop}
            exp_annotations:
              summary: "Something keeps editing the pools of shop in vCenter."
              description: The DriftCorrected events name the settings. Stop the other tool, or pause the Pool.

  - name: a watch that stays down in one shard
    interval: 1m
    input_series:
      - {series: 'poolwright_vcenter_watch_healthy{server="vc1", pod="a"}', values: 1x20}
      - {series: 'poolwright_vcenter_watch_healthy{server="vc1", pod="b"}', values: 0x20}
      - {series: 'poolwright_vcenter_watch_healthy{server="vc2", pod="a"}', values: 0x5 1x14}
    alert_rule_test:
      - {alertname: PoolwrightVCenterWatchDown, eval_time: 9m}
      - alertname: PoolwrightVCenterWatchDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, server: vc1}
            exp_annotations:
              summary: "The inventory watch on vc1 is down."
              description: Drift goes unseen until it is back. Check vCenter and the network.

  - name: a password that is refused every five minutes, not just once
    interval: 1m
    input_series:
      - {series: 'poolwright_vcenter_logins_total{server="vc1", result="LoginFailed"}', values: 1x4 2x4 3x4 4x4 5x4 6x4}
      - {series: 'poolwright_vcenter_logins_total{server="vc2", result="LoginFailed"}', values: 1x4 2x24}
      - {series: 'poolwright_vcenter_logins_total{server="vc3", result="success"}', values: 0+1x29}
    alert_rule_test:
      - {alertname: PoolwrightVCenterLoginFailing, eval_time: 15m}
      - alertname: PoolwrightVCenterLoginFailing
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, server: vc1, result: LoginFailed}
            exp_annotations:
              summary: "Logins to vc1 keep failing: LoginFailed."
              description: The Ready condition of its Pools names the Secret and the cause.

  - name: half of all requests fail, not one in ten
    interval: 1m
    input_series:
      - {series: 'poolwright_vcenter_requests_total{server="vc1", result="success"}', values: 0+5x40}
      - {series: 'poolwright_vcenter_requests_total{server="vc1", result="Unreachable"}', values: 0+5x40}
      - {series: 'poolwright_vcenter_requests_total{server="vc2", result="success"}', values: 0+9x40}
      - {series: 'poolwright_vcenter_requests_total{server="vc2", result="Unreachable"}', values: 0+1x40}
    alert_rule_test:
      - {alertname: PoolwrightVCenterErrors, eval_time: 29m}
      - alertname: PoolwrightVCenterErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, server: vc1}
            exp_annotations:
              summary: "50% of requests to vc1 fail."
              description: The dashboard shows them by method and result.

  - name: CPU near its limit; no limit and a limit of 0 are not
    interval: 1m
    input_series:
      - {series: 'poolwright_pool_cpu_used_hertz{pool_namespace="shop", pool="web"}', values: 950x40}
      - {series: 'poolwright_pool_cpu_limit_hertz{pool_namespace="shop", pool="web"}', values: 1000x40}
      - {series: 'poolwright_pool_cpu_used_hertz{pool_namespace="shop", pool="calm"}', values: 800x40}
      - {series: 'poolwright_pool_cpu_limit_hertz{pool_namespace="shop", pool="calm"}', values: 1000x40}
      - {series: 'poolwright_pool_cpu_used_hertz{pool_namespace="shop", pool="free"}', values: 9000x40}
      - {series: 'poolwright_pool_cpu_used_hertz{pool_namespace="shop", pool="off"}', values: 1x40}
      - {series: 'poolwright_pool_cpu_limit_hertz{pool_namespace="shop", pool="off"}', values: 0x40}
    alert_rule_test:
      - {alertname: PoolwrightPoolAtCPULimit, eval_time: 29m}
      - alertname: PoolwrightPoolAtCPULimit
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: shop, pool: web}
            exp_annotations:
              summary: "Pool shop/web uses 95% of its CPU limit."
              description: At the limit its VMs are throttled. Raise spec.resource.cpuLimit, or move VMs out.

  - name: memory near its limit is not yet swapping
    interval: 1m
    input_series:
      - {series: 'poolwright_pool_memory_used_bytes{pool_namespace="shop", pool="web"}', values: 950x40}
      - {series: 'poolwright_pool_memory_limit_bytes{pool_namespace="shop", pool="web"}', values: 1000x40}
      - {series: 'poolwright_pool_memory_ballooned_bytes{pool_namespace="shop", pool="web"}', values: 0x40}
      - {series: 'poolwright_pool_memory_swapped_bytes{pool_namespace="shop", pool="web"}', values: 0x40}
      - {series: 'poolwright_pool_memory_used_bytes{pool_namespace="shop", pool="calm"}', values: 800x40}
      - {series: 'poolwright_pool_memory_limit_bytes{pool_namespace="shop", pool="calm"}', values: 1000x40}
      - {series: 'poolwright_pool_memory_ballooned_bytes{pool_namespace="shop", pool="calm"}', values: 0x40}
      - {series: 'poolwright_pool_memory_swapped_bytes{pool_namespace="shop", pool="calm"}', values: 0x40}
    alert_rule_test:
      - {alertname: PoolwrightPoolSwapping, eval_time: 31m}
      - {alertname: PoolwrightPoolAtMemoryLimit, eval_time: 29m}
      - alertname: PoolwrightPoolAtMemoryLimit
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: shop, pool: web}
            exp_annotations:
              summary: "Pool shop/web uses 95% of its memory limit."
              description: At the limit its VMs balloon and swap. Raise spec.resource.memoryLimit, or move VMs out.

  - name: swapping at the limit, not pages left from before
    interval: 1m
    input_series:
      - {series: 'poolwright_pool_memory_used_bytes{pool_namespace="shop", pool="web"}', values: 1000x40}
      - {series: 'poolwright_pool_memory_limit_bytes{pool_namespace="shop", pool="web"}', values: 1000x40}
      - {series: 'poolwright_pool_memory_ballooned_bytes{pool_namespace="shop", pool="web"}', values: 1024x40}
      - {series: 'poolwright_pool_memory_swapped_bytes{pool_namespace="shop", pool="web"}', values: 2048x40}
      - {series: 'poolwright_pool_memory_used_bytes{pool_namespace="shop", pool="calm"}', values: 500x40}
      - {series: 'poolwright_pool_memory_limit_bytes{pool_namespace="shop", pool="calm"}', values: 1000x40}
      - {series: 'poolwright_pool_memory_ballooned_bytes{pool_namespace="shop", pool="calm"}', values: 0x40}
      - {series: 'poolwright_pool_memory_swapped_bytes{pool_namespace="shop", pool="calm"}', values: 2048x40}
    alert_rule_test:
      - {alertname: PoolwrightPoolSwapping, eval_time: 14m}
      - alertname: PoolwrightPoolSwapping
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, pool_namespace: shop, pool: web}
            exp_annotations:
              summary: "Pool shop/web is at its memory limit, with 3kiB ballooned or swapped."
              description: Its VMs are being slowed now. Raise spec.resource.memoryLimit, or move VMs out.

  - name: displaced VMs that stay out, not those that a restore brings back
    interval: 1m
    input_series:
      - {series: 'poolwright_vms_displaced{pool_namespace="shop", pool="web"}', values: 45x20}
      - {series: 'poolwright_vms_displaced{pool_namespace="shop", pool="restored"}', values: 45 20 stale}
    alert_rule_test:
      - {alertname: PoolwrightVMsDisplaced, eval_time: 9m}
      - alertname: PoolwrightVMsDisplaced
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, pool_namespace: shop, pool: web}
            exp_annotations:
              summary: Pool shop/web lost its pool, and 45 of its VMs are still outside.
              description: They run without the pool's reservation, limit and shares. See the condition VMsDisplaced, and kubectl pool vms.

  - name: strays for an hour
    interval: 1m
    input_series:
      - {series: 'poolwright_vms_misplaced{pool_namespace="shop", pool="web"}', values: 3x70}
    alert_rule_test:
      - {alertname: PoolwrightVMsMisplaced, eval_time: 59m}
      - alertname: PoolwrightVMsMisplaced
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, pool_namespace: shop, pool: web}
            exp_annotations:
              summary: Of the VMs that Pool shop/web selects, 3 are outside its pool.
              description: The condition VMsMisplaced says what keeps each out.

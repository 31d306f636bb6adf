groups:
  - name: poolwright.operator
    rules:
      - alert: PoolwrightDown
        expr: absent(up{job="poolwright"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No Poolwright pod can be scraped.
          description: Pools keep their settings, but changes and drift wait. Check the pods, and that the network policy admits Prometheus.
      - alert: PoolwrightNoLeader
        expr: max by (name) (leader_election_master_status{job="poolwright"}) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No pod holds the lease {{ $labels.name }}.
          description: Nothing reconciles that shard's Pools. Read the pods' logs.
  - name: poolwright.pools
    rules:
      - alert: PoolwrightPoolsFailed
        expr: sum by (pool_namespace, reason) (poolwright_pools{phase="Failed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Pools in {{ $labels.pool_namespace }} need a person: {{ $labels.reason }}."
          description: Run kubectl -n {{ $labels.pool_namespace }} describe pools for the cause and the fix.
      - alert: PoolwrightPoolsStuck
        expr: sum by (pool_namespace, reason) (poolwright_pools{phase=~"InProgress|Terminating", reason!="Paused"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Pools in {{ $labels.pool_namespace }} have waited for an hour: {{ $labels.reason }}."
          description: Run kubectl -n {{ $labels.pool_namespace }} describe pools to see what they wait for.
      - alert: PoolwrightPoolsPaused
        expr: sum by (pool_namespace) (poolwright_pools_paused) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} Pools in {{ $labels.pool_namespace }} have been paused for a day."
          description: Their changes and drift wait. The Paused condition says what holds them.
      - alert: PoolwrightDriftKeepsReturning
        expr: sum by (pool_namespace) (increase(poolwright_drift_corrections_total[30m])) > 3
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Something keeps editing the pools of {{ $labels.pool_namespace }} in vCenter.
          description: The DriftCorrected events name the settings. Stop the other tool, or pause the Pool.
  - name: poolwright.vcenter
    rules:
      - alert: PoolwrightVCenterWatchDown
        expr: min by (server) (poolwright_vcenter_watch_healthy) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The inventory watch on {{ $labels.server }} is down.
          description: Drift goes unseen until it is back. Check vCenter and the network.
      - alert: PoolwrightVCenterLoginFailing
        expr: sum by (server, result) (increase(poolwright_vcenter_logins_total{result!="success"}[12m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Logins to {{ $labels.server }} keep failing: {{ $labels.result }}."
          description: The Ready condition of its Pools names the Secret and the cause.
      - alert: PoolwrightVCenterErrors
        expr: |
          sum by (server) (rate(poolwright_vcenter_requests_total{result!="success"}[10m]))
            / sum by (server) (rate(poolwright_vcenter_requests_total[10m])) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.server }} fail."
          description: The dashboard shows them by method and result.
  - name: poolwright.vms
    rules:
      - alert: PoolwrightVMsDisplaced
        expr: max by (pool_namespace, pool) (poolwright_vms_displaced) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} lost its pool, and {{ $value }} of its VMs are still outside.
          description: They run without the pool's reservation, limit and shares. See the condition VMsDisplaced, and kubectl pool vms.
      - alert: PoolwrightVMsMisplaced
        expr: max by (pool_namespace, pool) (poolwright_vms_misplaced) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Of the VMs that Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} selects, {{ $value }} are outside its pool.
          description: The condition VMsMisplaced says what keeps each out.
  - name: poolwright.usage
    rules:
      - alert: PoolwrightPoolAtCPULimit
        expr: |
          max by (pool_namespace, pool) (poolwright_pool_cpu_used_hertz)
            / max by (pool_namespace, pool) (poolwright_pool_cpu_limit_hertz > 0) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} uses {{ $value | humanizePercentage }} of its CPU limit.
          description: At the limit its VMs are throttled. Raise spec.resource.cpuLimit, or move VMs out.
      - alert: PoolwrightPoolAtMemoryLimit
        expr: |
          max by (pool_namespace, pool) (poolwright_pool_memory_used_bytes)
            / max by (pool_namespace, pool) (poolwright_pool_memory_limit_bytes > 0) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} uses {{ $value | humanizePercentage }} of its memory limit.
          description: At the limit its VMs balloon and swap. Raise spec.resource.memoryLimit, or move VMs out.
      # Swapped pages linger after the pressure ends, so the pool must also be near its limit.
      - alert: PoolwrightPoolSwapping
        expr: |
          max by (pool_namespace, pool) (poolwright_pool_memory_ballooned_bytes + poolwright_pool_memory_swapped_bytes) > 0
            and on (pool_namespace, pool)
          poolwright_pool_memory_used_bytes > 0.9 * poolwright_pool_memory_limit_bytes
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} is at its memory limit, with {{ $value | humanize1024 }}B ballooned or swapped.
          description: Its VMs are being slowed now. Raise spec.resource.memoryLimit, or move VMs out.

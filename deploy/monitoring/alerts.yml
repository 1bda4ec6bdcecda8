# Every window holds four scrapes at Prometheus's default of one a minute.
groups:
  - name: gbts
    rules:
      # "up", for the daemons alone: targets of the job gbts, pods of gbtsd.yaml, and any that has answered as a daemon.
      - record: gbts:up
        expr: up{job="gbts"} or up{app="gbtsd"} or up and on (job, instance) (gbts_ready or gbts:up)

      - alert: GbtsNoDaemonReady
        expr: absent(gbts_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No daemon takes work.}

      - alert: GbtsDaemonDown
        expr: gbts:up == 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      # A failed device ends its daemon, usually before a scrape can see the fault. The restart is what shows.
      - alert: GbtsDaemonRestarting
        expr: |
          changes(process_start_time_seconds[15m]) >= 2 and on (job, instance) gbts:up
            or sum without (code) (resets(gbts_requests_total{code="ok"}[15m])) >= 2
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} keeps restarting. Look for a device fault in its log."}

      - alert: GbtsOverloaded
        expr: |
          sum by (instance) (rate(gbts_events_total{status=~"busy|expired"}[5m]))
            / sum by (instance) (rate(gbts_events_total[5m])) > 0.01
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has no time for over 1% of its events."}

      - alert: GbtsEventsFailing
        expr: |
          sum by (instance) (rate(gbts_events_total{status!~"ok|busy|expired|shutting_down"}[5m]))
            / sum by (instance) (rate(gbts_events_total[5m])) > 0.001
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Over 0.1% of the events fail on {{ $labels.instance }}."}

      - alert: GbtsSlow
        expr: |
          rate(gbts_request_seconds_bucket{le="0.01"}[5m]) / ignoring (le) rate(gbts_request_seconds_count[5m]) < 0.999
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 0.1% of the requests take more than 10 ms on {{ $labels.instance }}."}

      - alert: GbtsReloadFailed
        expr: |
          min_over_time(gbts_reload_owed[4m]) == 1
            or sum without (result) (increase(gbts_reloads_total{result="failed"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has refused a reload, or is stuck in one."}

      - alert: GbtsPhysicsDiffers
        expr: count(count by (geometry, conditions, settings) (gbts_info)) > 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The daemons differ in geometry, conditions or physics settings."}

      - alert: GbtsLosingTracks
        expr: avg_over_time(gbts_losing_tracks[4m]) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is losing tracks: see its log about the {{ $labels.cause }}, and run gbtsctl calibrate."

      - alert: GbtsArenaNearlyFull
        expr: gbts_arena_high_water_bytes / gbts_arena_bytes > 0.9
        labels: {severity: warning}
        annotations: {summary: "A launch on {{ $labels.instance }} needed over 90% of arena-mb."}

# For "promtool test rules". Each alert fires for the daemon that has its fault, and for no other.
rule_files:
  - ../../../deploy/monitoring/alerts.yml

tests:
  - name: a healthy farm, with one restart, one reload and one odd event
    interval: 1m
    input_series:
      - {series: 'up{job="gbts",instance="a"}', values: 1x5 0 1x20}
      - {series: 'gbts_ready{instance="a"}', values: 1x5 0 1x20}
      - {series: 'gbts_ready{instance="b"}', values: 1x30}
      - {series: 'gbts_requests_total{instance="a",code="ok"}', values: 0+100x5 0+100x20}
      - {series: 'gbts_events_total{instance="a",status="ok"}', values: 0+10000x30}
      - {series: 'gbts_events_total{instance="a",status="busy"}', values: 0+50x30}
      - {series: 'gbts_events_total{instance="a",status="bad_event"}', values: 0+5x30}
      - {series: 'gbts_request_seconds_bucket{instance="a",le="0.01"}', values: 0+9995x30}
      - {series: 'gbts_request_seconds_count{instance="a"}', values: 0+10000x30}
      - {series: 'gbts_reloads_total{instance="a",result="ok"}', values: 0x5 1x20}
      - {series: 'gbts_reloads_total{instance="a",result="failed"}', values: 0x30}
      - {series: 'gbts_info{instance="a",version="1",geometry="1",conditions="1",settings="1"}', values: 1x30}
      - {series: 'gbts_info{instance="b",version="2",geometry="1",conditions="1",settings="1"}', values: 1x30}
      - {series: 'gbts_losing_tracks{instance="a",cause="seeds"}', values: 0x10 1 0x19}
      - {series: 'gbts_arena_high_water_bytes{instance="a"}', values: 80x30}
      - {series: 'gbts_arena_bytes{instance="a"}', values: 100x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: a fault on each daemon
    interval: 1m
    input_series:
      - {series: 'up{job="gbts",instance="down"}', values: 0x15}
      - {series: 'up{job="other",instance="foreign"}', values: 0x15}
      - {series: 'gbts_ready{instance="draining"}', values: 0x15}
      - {series: 'gbts_requests_total{instance="restarting",code="ok"}', values: 0+9x3 0+9x3 0+9x8}
      - {series: 'gbts_events_total{instance="full",status="ok"}', values: 0+1000x15}
      - {series: 'gbts_events_total{instance="full",status="expired"}', values: 0+20x15}
      - {series: 'gbts_events_total{instance="failing",status="ok"}', values: 0+1000x15}
      - {series: 'gbts_events_total{instance="failing",status="work_limit"}', values: 0+20x15}
      - {series: 'gbts_request_seconds_bucket{instance="slow",le="0.01"}', values: 0+998x15}
      - {series: 'gbts_request_seconds_count{instance="slow"}', values: 0+1000x15}
      - {series: 'gbts_reloads_total{instance="stale",result="failed"}', values: 0x5 1x10}
      - {series: 'gbts_info{instance="stale",geometry="1",conditions="1",settings="1"}', values: 1x15}
      - {series: 'gbts_info{instance="slow",geometry="1",conditions="2",settings="1"}', values: 1x15}
      - {series: 'gbts_losing_tracks{instance="moved",cause="beam"}', values: 0x5 1x10}
      - {series: 'gbts_losing_tracks{instance="slow",cause="beam"}', values: 0x15}
      - {series: 'gbts_arena_high_water_bytes{instance="dense"}', values: 95x15}
      - {series: 'gbts_arena_bytes{instance="dense"}', values: 100x15}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="GbtsNoDaemonReady"}', value: 1}
          - {labels: '{alertname="GbtsDaemonDown",instance="down"}', value: 1}
          - {labels: '{alertname="GbtsDaemonRestarting",instance="restarting"}', value: 1}
          - {labels: '{alertname="GbtsOverloaded",instance="full"}', value: 1}
          - {labels: '{alertname="GbtsEventsFailing",instance="failing"}', value: 1}
          - {labels: '{alertname="GbtsSlow",instance="slow"}', value: 1}
          - {labels: '{alertname="GbtsReloadFailed",instance="stale"}', value: 1}
          - {labels: '{alertname="GbtsPhysicsDiffers"}', value: 1}
          - {labels: '{alertname="GbtsLosingTracks",instance="moved"}', value: 1}
          - {labels: '{alertname="GbtsArenaNearlyFull",instance="dense"}', value: 1}

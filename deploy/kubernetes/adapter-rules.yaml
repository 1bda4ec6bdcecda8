# A rule for the configuration of prometheus-adapter, not a manifest. Not run on a cluster.
# It gives the autoscaler each pod's mean wait for a slot, which is 0 for an idle pod.
# The window holds four scrapes at Prometheus's default of one a minute.
rules:
  - seriesQuery: gbts_queue_seconds_count{namespace!="",pod!=""}
    resources:
      overrides:
        namespace: {resource: namespace}
        pod: {resource: pod}
    name: {matches: ".*", as: mean_queue_seconds}
    metricsQuery: |
      sum by (<<.GroupBy>>) (rate(gbts_queue_seconds_sum{<<.LabelMatchers>>}[4m]))
        / clamp_min(sum by (<<.GroupBy>>) (rate(gbts_queue_seconds_count{<<.LabelMatchers>>}[4m])), 0.001)

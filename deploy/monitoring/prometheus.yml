global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Under another name, a daemon that has never answered raises no alert.
  - job_name: gbts
    static_configs:
      - targets: ["127.0.0.1:9550", "127.0.0.1:9551"]

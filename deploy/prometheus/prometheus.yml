# The Compose stack's. Elsewhere, keep the job's name, and list every replica: never scrape through a load balancer.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: nayose
    authorization:
      credentials_file: /run/secrets/monitor_token
    static_configs:
      - targets: ["hub-1:8080", "hub-2:8080"]

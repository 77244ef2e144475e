global:
  scrape_interval: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

# Compose's DNS gives a service's name one address for each of its containers.
scrape_configs:
  - job_name: taskyard-serve
    dns_sd_configs:
      - { names: [serve], type: A, port: 7420, refresh_interval: 10s }
  - job_name: taskyard-worker
    dns_sd_configs:
      - { names: [worker, load-worker], type: A, port: 9464, refresh_interval: 10s }

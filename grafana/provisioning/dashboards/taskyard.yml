apiVersion: 1
providers:
  - name: taskyard
    type: file
    options:
      path: /etc/grafana/dashboards

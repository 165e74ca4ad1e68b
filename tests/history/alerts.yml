rule_files: [../../integrations/prometheus/ibdoctor.rules.yml]
tests:
  - name: a fault pages once, even as it gets surer, and a possible one never does
    interval: 1m
    input_series:
      - series: ibdoctor_finding{id="link.flapping", severity="error", confidence="likely", node="n1"}
        values: 1 1 stale
      - series: ibdoctor_finding{id="link.flapping", severity="error", confidence="proven", node="n1"}
        values: _ _ 1 1 1 stale
      - series: ibdoctor_finding{id="link.errors", severity="error", confidence="possible", node="n2"}
        values: 1x30
    promql_expr_test:
      - {eval_time: 2m, expr: 'count by (alertname, node) (ALERTS{alertstate="firing"})',
         exp_samples: [{labels: '{alertname="InfiniBandFault", node="n1"}', value: 1}]}
      - {eval_time: 20m, expr: ALERTS, exp_samples: []}

  - name: a reboot is over before a warning fires
    interval: 1m
    input_series:
      - series: ibdoctor_finding{id="link.down", severity="warning", confidence="likely", node="rebooting"}
        values: 1x9 stale
      - series: ibdoctor_finding{id="link.down", severity="warning", confidence="likely", node="dead"}
        values: 1x30
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - {eval_time: 16m, expr: 'count by (alertname, node) (ALERTS{alertstate="firing"})',
         exp_samples: [{labels: '{alertname="InfiniBandWarning", node="dead"}', value: 1}]}

  - name: silence is not health
    interval: 1m
    input_series:
      - {series: 'ibdoctor_last_sample_timestamp_seconds{instance="well"}', values: 0+60x70}
      - {series: 'ibdoctor_last_sample_timestamp_seconds{instance="stuck"}', values: 0x70}
      - {series: 'ibdoctor_last_run_success{instance="well"}', values: 1x70}
      - {series: 'ibdoctor_last_run_success{instance="full-disk"}', values: 0x70}
      - {series: 'ibdoctor_watched_links{instance="well"}', values: 8x70}
      - {series: 'ibdoctor_watched_links{instance="dead"}', values: 8x5 stale}
      - {series: 'ibdoctor_link_saturated_counters{instance="well"}', values: 0x70}
      - {series: 'ibdoctor_link_saturated_counters{instance="blind"}', values: 1x70}
    promql_expr_test:
      - eval_time: 65m
        expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IbdoctorStale", instance="stuck"}', value: 1}
          - {labels: '{alertname="IbdoctorIncomplete", instance="full-disk"}', value: 1}
          - {labels: '{alertname="IbdoctorGone", instance="dead"}', value: 1}
          - {labels: '{alertname="InfiniBandCounterFull", instance="blind"}', value: 1}

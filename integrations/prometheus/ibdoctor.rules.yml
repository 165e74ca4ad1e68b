# Alerts on the metrics of `ibdoctor watch` and of `--format prometheus`.
groups:
  - name: ibdoctor
    rules:
      - alert: InfiniBandFault
        expr: max without (confidence) (ibdoctor_finding{severity="error", confidence=~"proven|likely"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }}"
          description: "`ibdoctor explain {{ $labels.id }}` says what it means and what to do."

      # Long enough for a host to reboot.
      - alert: InfiniBandWarning
        expr: max without (confidence) (ibdoctor_finding{severity="warning", confidence=~"proven|likely"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }}"
          description: "`ibdoctor explain {{ $labels.id }}` says what it means and what to do."

      - alert: InfiniBandCounterFull
        expr: ibdoctor_link_saturated_counters > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "A counter of {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} can count no more"
          description: "New errors on this link go unseen until its counters are reset."

      - alert: IbdoctorIncomplete
        expr: ibdoctor_last_run_success == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "ibdoctor on {{ $labels.instance }} cannot read or store everything"
          description: "Its log says what. Until then, no finding does not mean no fault."

      - alert: IbdoctorStale
        expr: time() - ibdoctor_last_sample_timestamp_seconds > 1800
        labels:
          severity: warning
        annotations:
          summary: "ibdoctor on {{ $labels.instance }} has taken no sample for half an hour"
          description: "Its findings are out of date."

      - alert: IbdoctorGone
        expr: max_over_time(ibdoctor_watched_links[6h]) unless ibdoctor_watched_links
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "ibdoctor on {{ $labels.instance }} has stopped reporting"
          description: "Its alerts have ended with it, whether or not the faults have."

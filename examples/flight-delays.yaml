# Reads flights from the store and publishes each airport's delays beside them.
# `arkline up --example` stores the flights and runs this file.
streams:
  - id: flight-delays
    input:
      type: artifact
      ref: ark://releases/examples/flights.json
    pipeline:
      processors:
        - type: sql
          query: |
            SELECT
              origin,
              count(*) AS flights,
              round(avg(delay), 1) AS mean_delay_minutes,
              max(delay) AS worst_delay_minutes,
              count(*) FILTER (delay > 15) AS late_flights
            FROM flow
            GROUP BY origin
            ORDER BY flights DESC, origin
    output:
      type: artifact
      ref: ark://releases/examples/flight-delays.jsonl

# Needs no store. From the project's folder: arkline run examples/late-flights.yaml
streams:
  - id: late-flights
    input:
      type: file
      path: examples/data/flights.json
    pipeline:
      processors:
        - type: sql
          query: |
            SELECT
              CAST(date AS TIMESTAMP) AS departure,
              origin || '-' || destination AS route,
              round(delay / 60, 1) AS hours_late
            FROM flow
            WHERE delay >= 240
    output:
      type: stdout

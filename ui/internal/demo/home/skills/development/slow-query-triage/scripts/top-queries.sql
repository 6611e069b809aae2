-- The ten statements that have cost the most time. Needs pg_stat_statements.
SELECT calls,
       round(mean_exec_time::numeric, 1)           AS mean_ms,
       round((total_exec_time / 1000)::numeric, 1) AS total_s,
       left(query, 80)                             AS query
FROM pg_stat_statements
ORDER BY total_exec_time DESC
LIMIT 10;

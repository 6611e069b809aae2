-- Sales in the last full quarter, by the customer's country.
SELECT country,
       count(*)       AS invoices,
       sum(net_cents) AS net_cents,
       sum(vat_cents) AS vat_cents
FROM invoices
WHERE issued_on >= date_trunc('quarter', now()) - interval '3 months'
  AND issued_on <  date_trunc('quarter', now())
GROUP BY country
ORDER BY country;

-- Tables that later statements read, and joins that the optimizer moves or rewrites.
USE shop;

CREATE TABLE store_days USING parquet AS
SELECT st.store_id, st.country, s.sold_on, sum(s.cents) AS cents
FROM sales s
JOIN stores st ON st.store_id = s.store_id
LEFT JOIN returns r ON r.sale_id = s.sale_id
WHERE r.sale_id IS NULL
GROUP BY st.store_id, st.country, s.sold_on;

INSERT INTO store_days
SELECT st.store_id, st.country, s.sold_on, sum(s.cents) AS cents
FROM archive s
JOIN stores st ON st.store_id = s.store_id
LEFT JOIN returns r ON r.sale_id = s.sale_id
WHERE r.sale_id IS NULL
GROUP BY st.store_id, st.country, s.sold_on;

WITH days AS (
  SELECT store_id, sold_on, sum(cents) AS cents FROM store_days GROUP BY store_id, sold_on
)
SELECT today.store_id, today.cents - yesterday.cents AS growth, tomorrow.cents AS next_cents
FROM days today
JOIN days yesterday ON yesterday.store_id = today.store_id AND yesterday.sold_on = date_sub(today.sold_on, 1)
LEFT JOIN days tomorrow ON tomorrow.store_id = today.store_id AND tomorrow.sold_on = date_add(today.sold_on, 1)
ORDER BY growth;

SELECT p.category, su.supplier, count(*) AS sold
FROM archive a
LEFT JOIN products p ON p.product_id = a.product_id
JOIN suppliers su ON su.id = p.supplier_id
WHERE a.customer_id IN (SELECT customer_id FROM customers WHERE segment = 'loyal')
GROUP BY ROLLUP (p.category, su.supplier)
HAVING count(*) > 5;

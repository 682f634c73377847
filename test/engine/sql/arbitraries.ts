/** Generated expressions, and awkward records for them to run over. */
import fc from 'fast-check';

/** `$n` is a number, `$i` an integer, `$s` a text, `$b` a boolean, `$t` a timestamp, `$d` a date. */
export const TEMPLATES = {
  n: `$i;$n + $n;$n - $n;$n * $n;$n / $n;$n // $n;$n % $n;-$n;+$n;abs($n);sign($n);floor($n);ceil($n)
    trunc($n);trunc($n / 3);round($n);round($n, 1);round($n, 3);round($n, -1);sqrt($n);radians($n);degrees($n)
    $i * 1.8 + 32;floor($i * 0.3);ceil($i * 0.3);round($i * 0.5);trunc($i * 0.7);round($i * 0.125, 2)
    CAST($n AS DOUBLE);CAST($n AS DECIMAL(12,2));CAST($s AS DOUBLE);TRY_CAST($s AS DOUBLE);CAST($b AS DOUBLE)
    CAST($i * 1.25 AS DECIMAL(9,1));($i * 0.5) % 1.5;coalesce($n, $n);nullif($n, $n);greatest($n, $n);least($n, $n, $n)
    CASE WHEN $b THEN $n ELSE $n END;CASE WHEN $b THEN $n END;epoch($t);epoch($d);$n * 0`,
  i: `$i + $i;$i - $i;$i * $i;$i // $i;$i % $i;-$i;abs($i);$i & $i;$i | $i;round($i);round($i, 2);CAST($n AS BIGINT)
    CAST($n AS INTEGER);CAST($n AS SMALLINT);CAST($i AS UTINYINT);TRY_CAST($n AS TINYINT);CAST($s AS BIGINT)
    TRY_CAST($s AS INTEGER);CAST($b AS INTEGER);CAST($i * 0.5 AS BIGINT);length($s);strlen($s);strpos($s, $s);len(tags)
    year($t);quarter($t);month($d);day($t);dayofweek($d);isodow($t);dayofyear($t);hour($t);minute($t);second($t)
    millisecond($t);hour($d);extract(month FROM $t);epoch_ms($t);epoch_us($t);$d - $d;date_diff('day', $t, $t)
    date_diff('hour', $t, $t);date_diff('second', $t, $t);date_diff('minute', $d, $d)
    CASE $i WHEN 1 THEN 10 WHEN 2 THEN $i ELSE 0 END;coalesce($i, 0)`,
  s: `$s || $s;concat($s, $s, $i);concat_ws($s, $s, $s);upper($s);lower($s);trim($s);ltrim($s);rtrim($s)
    trim($s, 'a ');ltrim($s, $s);rtrim($s, '0');substring($s, $i);substring($s, 2, $i);substring($s, $i, 2);left($s, $i)
    right($s, $i);replace($s, $s, $s);replace($s, 'a', '"');split_part($s, ',', $i);split_part($s, $s, 2)
    lpad($s, 6, '0');rpad($s, 4, '.');CAST($n AS VARCHAR);CAST($b AS VARCHAR);CAST($t AS VARCHAR);CAST($d AS VARCHAR)
    CAST($i * 0.25 AS VARCHAR);strftime($t, '%Y/%m/%d %H:%M:%S');strftime($d, 'é%d');coalesce($s, $s);nullif($s, '')
    greatest($s, $s);CASE WHEN $b THEN $s WHEN $b THEN 'two' ELSE $s END;regexp_replace($s, 'a+', '-')`,
  b: `$n > $n;$n <= $n;$n = $n;$n <> $i;$i >= $i;$s = $s;$s <> 'abc';$s < $s;$s = 'a,b,c d';$t < $t;$d = $d;$b = $b;$t >= $d
    $b AND $b;$b OR $b;NOT $b;$n IS NULL;$s IS NOT NULL;$b IS TRUE;$n IS DISTINCT FROM $n;$s IS NOT DISTINCT FROM $s
    $n BETWEEN $n AND $n;$i IN (1, 2, 7);$i NOT IN (0, $i);$s IN ('a', 'abc', '');$i IN (1, NULL)
    $i IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17);$s LIKE 'a%';$s LIKE '%c';$s LIKE '%b%'
    $s LIKE '_b%';$s NOT LIKE '%a_%c';$s ILIKE 'A%C';$s LIKE $s;starts_with($s, $s);ends_with($s, $s);contains($s, $s)
    list_contains(tags, $s);CAST($n AS BOOLEAN);isfinite($n / $n);isinf($n / $n);isnan($n / $n)`,
  t: `CAST(at AS TIMESTAMP);TRY_CAST($s AS TIMESTAMP);CAST(CAST(at AS TIMESTAMPTZ) AS TIMESTAMP);CAST($d AS TIMESTAMP)
    epoch_ms($i);make_timestamp($i);CAST(to_timestamp($n / 1) AS TIMESTAMP);$t + INTERVAL 90 MINUTE;$t - INTERVAL 3 DAY
    $d + INTERVAL 1 HOUR;$t + INTERVAL 1 MONTH;date_trunc('second', $t);date_trunc('hour', $t);date_trunc('day', $t)
    date_trunc('week', $t);date_trunc('month', $t);date_trunc('quarter', $d);date_trunc('year', $t)
    time_bucket(INTERVAL 5 MINUTE, $t);time_bucket(INTERVAL 7 HOUR, $t);time_bucket(INTERVAL 3 DAY, $t, $t)`,
  d: `CAST($t AS DATE);CAST(at AS DATE);TRY_CAST($s AS DATE);$d + CAST($i AS INTEGER);$d - 30`,
};

/** V8 and the C library may round these differently in the last digit, so they stand only outermost. */
export const INEXACT = `exp($n);ln($n);log10($n);log2($n);pow($n, $n);sin($n);cos($n);tan($n);asin($n);acos($n)
  atan($n);atan2($n, $n)`;

type Sort = keyof typeof TEMPLATES;

const LEAVES: Record<Sort, string[]> = {
  n: ['x', 'x', 'y', 'y', 'i', 'u.n', '0.5', '2.5e0', '-1.25', '3'],
  i: ['i', 'i', 'j', 'j', 'nums[1]', '0', '1', '2', '-1', '7', '1000000'],
  s: ['s', 's', 'r', 'r', 'u.s', 'tags[2]', "'a'", "''", "'é\"\\'", "'it''s'"],
  b: ['b', 'b', 'true', 'i > 1'],
  t: ['CAST(at AS TIMESTAMP)', 'CAST(at AS TIMESTAMP)', "TIMESTAMP '2024-02-29 12:00:00.5'"],
  d: ['CAST(at AS DATE)', "DATE '1969-12-28'"],
};

export function templatesOf(list: string) {
  return list.split(/[;\n]/).map((template) => template.trim());
}

export function filled(template: string, depth: number): fc.Arbitrary<string> {
  const parts = template.replaceAll(/\bat\b/g, '"at"').split(/\$([nisbtd])/);
  const pieces = parts.map((part, index) =>
    index % 2 === 0
      ? fc.constant(part)
      : expression(part as Sort, depth).map((inner) => `(${inner})`),
  );
  return fc.tuple(...pieces).map((texts) => texts.join(''));
}

export function expression(sort: Sort, depth: number): fc.Arbitrary<string> {
  const leaf = fc.constantFrom(...LEAVES[sort]).map((text) => text.replaceAll(/\bat\b/g, '"at"'));
  if (depth === 0) return leaf;
  const deeper = fc
    .constantFrom(...templatesOf(TEMPLATES[sort]))
    .chain((template) => filled(template, depth - 1));
  return fc.oneof({ arbitrary: leaf, weight: 1 }, { arbitrary: deeper, weight: 2 });
}

/** A value as JSON text, and as SQL with the type that the JSON gives it. */
export interface Written {
  json: string;
  sql: string;
}

const integer = (text: string): Written => ({ json: text, sql: `CAST('${text}' AS BIGINT)` });
const fraction = (text: string): Written => ({ json: text, sql: `CAST('${text}' AS DOUBLE)` });
const text = (value: string): Written => ({
  json: JSON.stringify(value),
  sql: `CAST('${value.replaceAll("'", "''")}' AS VARCHAR)`,
});
const escaped = (value: string): Written => ({
  ...text(value),
  json: `"${value.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`,
});
const NULL: Written = { json: 'null', sql: 'NULL' };

const integers = fc
  .oneof(
    { arbitrary: fc.integer({ min: -4, max: 9 }).map(String), weight: 6 },
    { arbitrary: fc.integer().map(String), weight: 2 },
    fc.constantFrom(
      '1700000000000',
      '-128',
      '255',
      '2147483648',
      '9007199254740991',
      '-9007199254740993',
      '9223372036854775807',
    ),
  )
  .map(integer);

const fractions = fc
  .oneof(
    {
      arbitrary: fc.integer({ min: -9999, max: 9999 }).map((n) => (n / 100).toFixed(2)),
      weight: 4,
    },
    {
      arbitrary: fc.constantFrom(
        '0.5',
        '-0.5',
        '2.5',
        '-1.5',
        '0.0',
        '-0.0',
        '1.005',
        '21.0',
        '1e3',
        '1E-7',
        '1.5e300',
      ),
      weight: 2,
    },
    fc.double({ min: -1e6, max: 1e6, noNaN: true }).map((n) => n.toExponential()),
    fc.integer().map((n) => (n / 7777).toFixed(15)),
  )
  .map(fraction);

const MOMENTS = [
  '2024-02-29',
  '2023-02-29',
  '2024-12-31T23:59:59.999999Z',
  '2001/01/01 00:47',
  '1969-12-31 23:59:59.25',
  '2024-03-31T01:30:00+02:00',
  '2024-03-31T23:30:00.1234567-05:30',
  '2000-01-01T24:00:00',
  '1600-06-15',
  '2300-01-01',
];
const TEXTS = [
  '',
  'a',
  'abc',
  'ABC',
  ' a b ',
  'a,b,c d',
  'aaa',
  '%',
  '12',
  '-7',
  '+3',
  ' 5',
  '007',
  '2.5',
  '1e2',
  '-0',
  'n/a',
  'inf',
  'true',
  'é"\\',
  'Straße',
  'Ünï',
  'İi',
  'привет',
  '東京',
  '😀b😀',
  'tab\there',
  '\u00a0x\u3000',
  ...MOMENTS.slice(0, 4),
];
const asText = (values: fc.Arbitrary<string>) =>
  fc
    .tuple(values, fc.nat(5))
    .map(([value, choice]) => (choice === 0 ? escaped(value) : text(value)));
const texts = asText(fc.constantFrom(...TEXTS));
const dates = fc.date({
  min: new Date('1900-01-01'),
  max: new Date('2100-01-01'),
  noInvalidDate: true,
});
const moments = asText(
  fc.oneof(
    fc.constantFrom(...MOMENTS),
    dates.map((date) => date.toISOString()),
  ),
);
const booleans = fc.boolean().map((value): Written => ({ json: `${value}`, sql: `${value}` }));

function listOf(items: fc.Arbitrary<Written>) {
  return fc.array(items, { minLength: 2, maxLength: 3 }).map((values) => ({
    json: `[${values.map(({ json }) => json).join(',')}]`,
    sql: `[${values.map(({ sql }) => sql).join(',')}]`,
  }));
}

/** Mostly of the usual type, and sometimes null, absent or of another type. */
function field(usual: fc.Arbitrary<Written>, unusual: fc.Arbitrary<Written> = usual) {
  return fc.oneof(
    { arbitrary: usual, weight: 17 },
    fc.constant(NULL),
    fc.constant(undefined),
    unusual,
  );
}

const numbers = fc.oneof({ arbitrary: fractions, weight: 2 }, integers);
const structs = fc.tuple(numbers, texts).map(([n, s]) => ({
  json: `{"s":${s.json}, "n":${n.json}}`,
  sql: `{s: ${s.sql}, n: ${n.sql}}`,
}));

export const record = fc
  .record({
    i: field(integers, fractions),
    j: field(integers),
    x: field(numbers, texts),
    y: field(fractions),
    s: field(texts, integers),
    r: field(texts),
    b: field(booleans),
    at: field(moments),
    u: structs,
    tags: listOf(texts),
    nums: listOf(integers),
  })
  .map((fields) => ({
    members: Object.entries(fields).flatMap(([key, value]) =>
      value ? [`"${key}":${value.json}`] : [],
    ),
    columns: Object.entries(fields).map(([key, value]) => `${value?.sql ?? 'NULL'} AS "${key}"`),
  }));

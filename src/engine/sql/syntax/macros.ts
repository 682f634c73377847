/** Functions of DataFusion's dialect that DuckDB lacks, so that ArkFlow's queries run. */

/** One overload for each number of keys, which become a JSON Pointer in `body`. */
function jsonPath(body: (json: string, pointer: string) => string): string {
  const step = (key: string): string =>
    `'/' || replace(replace(CAST(${key} AS VARCHAR), '~', '~0'), '/', '~1')`;
  const json = 'TRY_CAST(json AS JSON)';
  const overloads = Array.from({ length: 7 }, (_, count) => {
    const keys = Array.from({ length: count }, (_key, index) => `key${index}`);
    const pointer = ["''", ...keys.map(step)].join(' || ');
    return `(${['json', ...keys].join(', ')}) AS ${body(json, pointer)}`;
  });
  return overloads.join(', ');
}

function jsonScalar(jsonTypes: string, sqlType: string): string {
  return jsonPath(
    (json, pointer) => `CASE WHEN json_type(${json}, ${pointer}) IN (${jsonTypes})
      THEN TRY_CAST(json_extract_string(${json}, ${pointer}) AS ${sqlType}) END`,
  );
}

/** A timestamp from text, or from a number of ticks since 1970. */
function toTimestamp(fromTicks: string): string {
  const fromText = 'CAST(CAST(x AS TIMESTAMPTZ) AS TIMESTAMP)';
  return `(x BIGINT) AS ${fromTicks}, (x VARCHAR) AS ${fromText},
    (x TIMESTAMP) AS x, (x, format) AS strptime(x, format)`;
}

const MACROS: Readonly<Record<string, string>> = {
  nvl: '(x, otherwise) AS coalesce(x, otherwise)',
  nvl2: '(x, present, absent) AS CASE WHEN x IS NOT NULL THEN present ELSE absent END',
  signum: '(x) AS sign(x)',
  iszero: '(x) AS x = 0',
  nanvl: '(x, otherwise) AS CASE WHEN isnan(x) THEN otherwise ELSE x END',
  btrim: '(x) AS trim(x), (x, characters) AS trim(x, characters)',
  initcap: String.raw`(x) AS array_to_string(list_transform(
    regexp_extract_all(x, '[\pL\pN]+|[^\pL\pN]+'), lambda w: upper(w[1]) || lower(w[2:])), '')`,
  find_in_set:
    "(x, items) AS CASE WHEN x || items IS NOT NULL THEN coalesce(list_position(string_split(items, ','), x), 0) END",
  substr_index: `(x, mark, n) AS array_to_string(
    CASE WHEN n < 0 THEN string_split(x, mark)[n:] ELSE string_split(x, mark)[:n] END, mark)`,
  regexp_like: '(x, p) AS regexp_matches(x, p), (x, p, flags) AS regexp_matches(x, p, flags)',
  regexp_count: '(x, p) AS len(regexp_extract_all(x, p))',
  regexp_match: String.raw`(x, p) AS CASE WHEN regexp_matches(x, p) THEN list_slice(
    [${Array.from({ length: 9 }, (_, group) => `regexp_extract(x, '(' || p || ')', ${Math.min(group + 1, 9)})`).join(', ')}],
    CASE WHEN regexp_matches(p, '(^|[^\\])\(([^?]|\?P?<)') THEN 2 ELSE 1 END,
    1 + len(regexp_extract_all(regexp_replace(p, '\\.|\[[^\]]*\]', '', 'g'), '\(([^?]|\?P?<)'))) END`,
  date_bin: `(width, x) AS time_bucket(CAST(width AS INTERVAL), CAST(x AS TIMESTAMP), TIMESTAMP '1970-01-01'),
    (width, x, origin) AS time_bucket(CAST(width AS INTERVAL), CAST(x AS TIMESTAMP), CAST(origin AS TIMESTAMP))`,
  from_unixtime: '(x) AS make_timestamp(CAST(x AS BIGINT) * 1000000)',
  to_unixtime: '(x) AS CAST(floor(epoch(CAST(x AS TIMESTAMPTZ))) AS BIGINT)',
  to_char: '(x, format) AS strftime(x, format)',
  to_date: '(x) AS CAST(x AS DATE), (x, format) AS CAST(strptime(x, format) AS DATE)',
  to_timestamp_seconds: toTimestamp('make_timestamp(x * 1000000)'),
  to_timestamp_millis: toTimestamp('epoch_ms(x)'),
  to_timestamp_micros: toTimestamp('make_timestamp(x)'),
  to_timestamp_nanos: toTimestamp('make_timestamp_ns(x)'),
  to_timestamp: `(x DOUBLE) AS system.main.to_timestamp(x), (x VARCHAR) AS CAST(x AS TIMESTAMPTZ),
    (x, format) AS strptime(x, format)`,
  digest: `(x, method) AS CASE lower(method) WHEN 'md5' THEN unhex(md5(x))
    WHEN 'sha256' THEN unhex(sha256(x)) ELSE error('digest supports md5 and sha256') END`,
  encode: `(x) AS system.main.encode(x), (x, format) AS CASE lower(format)
    WHEN 'hex' THEN lower(hex(x)) WHEN 'base64' THEN rtrim(to_base64(unhex(hex(x))), '=')
    ELSE error('encode supports hex and base64') END`,
  decode: `(x) AS system.main.decode(x), (x, format) AS CASE lower(format) WHEN 'hex' THEN unhex(x)
    WHEN 'base64' THEN from_base64(rpad(x, CAST((length(x) + 3) // 4 * 4 AS INTEGER), '='))
    ELSE error('decode supports hex and base64') END`,
  array_element: '(items, n) AS items[n]',
  array_empty: '(items) AS len(items) = 0',
  array_remove_all: '(items, x) AS list_filter(items, lambda item: item IS DISTINCT FROM x)',
  json_get: jsonPath((json, pointer) => `json_extract(${json}, ${pointer})`),
  json_get_json: jsonPath((json, pointer) => `CAST(json_extract(${json}, ${pointer}) AS VARCHAR)`),
  json_as_text: jsonPath((json, pointer) => `json_extract_string(${json}, ${pointer})`),
  json_contains: jsonPath((json, pointer) => `coalesce(json_exists(${json}, ${pointer}), false)`),
  json_length: jsonPath(
    (json, pointer) => `CASE json_type(${json}, ${pointer})
      WHEN 'ARRAY' THEN json_array_length(${json}, ${pointer})
      WHEN 'OBJECT' THEN len(json_keys(${json}, ${pointer})) END`,
  ),
  json_get_str: jsonScalar("'VARCHAR'", 'VARCHAR'),
  json_get_int: jsonScalar("'BIGINT', 'UBIGINT'", 'BIGINT'),
  json_get_float: jsonScalar("'DOUBLE', 'BIGINT', 'UBIGINT'", 'DOUBLE'),
  json_get_bool: jsonScalar("'BOOLEAN'", 'BOOLEAN'),
};

/** Functions that differ only in name. Unlike a macro, these take DISTINCT, FILTER and OVER. */
export const RENAMED_FUNCTIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    approx_distinct: 'approx_count_distinct',
    approx_median: 'median',
    approx_percentile_cont: 'approx_quantile',
    array_join: 'array_to_string',
    array_max: 'list_max',
    array_min: 'list_min',
    arrow_typeof: 'typeof',
    covar: 'covar_samp',
    make_array: 'list_value',
    make_list: 'list_value',
    var: 'var_samp',
    var_population: 'var_pop',
    var_sample: 'var_samp',
  }),
);

/** The planner would fold the time of planning into a constant. This marks the place instead. */
export const CLOCK_MARK = 'arkline_clock';
const NOW = `CAST(error('${CLOCK_MARK}') AS TIMESTAMPTZ)`;

const CLOCK_MACROS: Readonly<Record<string, string>> = {
  now: `() AS ${NOW}`,
  get_current_timestamp: `() AS ${NOW}`,
  transaction_timestamp: `() AS ${NOW}`,
  current_localtimestamp: `() AS CAST(${NOW} AS TIMESTAMP)`,
  current_date: `() AS CAST(${NOW} AS DATE)`,
  today: `() AS CAST(${NOW} AS DATE)`,
  get_current_time: `() AS CAST(${NOW} AS TIMETZ)`,
  current_localtime: `() AS CAST(CAST(${NOW} AS TIMESTAMP) AS TIME)`,
};

function definitionOf([name, overloads]: [string, string]): string {
  return `CREATE TEMP MACRO "${name}"${overloads}`;
}

/** Defining a macro takes time, so a query gets only those that it may call. */
export function macrosFor(query: string): string[] {
  const words = new Set(query.toLowerCase().match(/\w+/g));
  return Object.entries(MACROS)
    .filter(([name]) => words.has(name))
    .map(definitionOf);
}

export function clockMacrosFor(query: string): string[] {
  const mayReadClock = /now|today|current_|localtime|transaction_timestamp/i.test(query);
  return mayReadClock ? Object.entries(CLOCK_MACROS).map(definitionOf) : [];
}

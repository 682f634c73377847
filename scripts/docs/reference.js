// Reference pages in Markdown from an OpenAPI document, whichever API it describes.

export const code = (text) => `\`${text}\``;

function range(min, max, unit) {
  if (max === undefined) return '';
  return `${min === undefined ? 'at most' : `${min} to`} ${max}${unit}`;
}

function kindOf({ type, title, format, items, properties, additionalProperties, enum: values }) {
  if (values) return values.filter(Boolean).map(code).join(' / ');
  if (format) return { binary: 'bytes', 'date-time': 'time' }[format];
  if (items) return `list of ${describe(items)[0]}`;
  if (!properties && additionalProperties) return `map to ${describe(additionalProperties)[0]}`;
  return title ?? type;
}

/** What kind of value it is, then its bounds and its default. */
function describe(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split('/').at(-1);
    return [`[${name}](shapes.md#${name.toLowerCase()})`];
  }
  return [
    kindOf(schema) + (schema.nullable ? ' or null' : ''),
    range(schema.minimum, schema.maximum, ''),
    range(schema.minLength, schema.maxLength, ' characters'),
    range(schema.minItems, schema.maxItems ?? schema.maxProperties, ' entries'),
    'default' in schema ? `default ${code(JSON.stringify(schema.default))}` : '',
  ].filter(Boolean);
}

function fieldsOf(schema) {
  const { properties = {}, required = [] } = schema.items ?? schema;
  return Object.entries(properties).flatMap(([name, field]) =>
    bullet(code(required.includes(name) ? name : `${name}?`), field),
  );
}

function bullet(label, schema) {
  const nested = fieldsOf(schema).map((line) => `  ${line}`);
  return [`- ${label}: ${describe(schema).join(', ')}`, ...nested];
}

function contentBullet(label, content) {
  return content ? bullet(label, Object.values(content)[0].schema) : [`- ${label}: no body`];
}

function sectionOf({ method, path, operation }, notesOf) {
  const { operationId, summary, parameters, requestBody, responses } = operation;
  const inputs = parameters
    .filter((parameter) => parameter.in !== 'path')
    .flatMap(({ in: place, name, required, schema }) =>
      bullet(
        `${place === 'query' ? 'Query' : 'Header'} ${code(required ? name : `${name}?`)}`,
        schema,
      ),
    );
  const body = requestBody
    ? contentBullet(requestBody.required ? 'Body' : 'Optional body', requestBody.content)
    : [];
  const answers = Object.entries(responses)
    .filter(([status]) => status !== 'default')
    .flatMap(([status, { content }]) => contentBullet(status, content));
  const notes = notesOf(operation).map((note) => `- ${note}`);
  const request = code(`${method.toUpperCase()} ${path}`);
  const list = [...notes, ...inputs, ...body, ...answers].join('\n');
  return `## ${operationId}\n\n${summary}\n\n${request}\n\n${list}`;
}

/** The operations with this tag. `notesOf` gives what the dialect has to say of one. */
export function operationsPage(document, tag, notesOf) {
  return Object.entries(document.paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ method, path, operation })),
    )
    .filter(({ method, operation }) => method !== 'head' && operation.tags.includes(tag))
    .map((endpoint) => sectionOf(endpoint, notesOf))
    .join('\n\n');
}

export function shapesPage({ components: { schemas } }) {
  return Object.keys(schemas)
    .sort()
    .map((name) => `## ${name}\n\n${fieldsOf(schemas[name]).join('\n')}`)
    .join('\n\n');
}

export function table(headings, rows) {
  return [headings, headings.map(() => '-'), ...rows]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

export function settingsTable(settings) {
  const rows = Object.values(settings).map(({ variable, fallback, meaning, expected }) => {
    const usual = String(fallback ?? '');
    const values =
      expected === 'text' ? '' : `<br>${expected[0].toUpperCase()}${expected.slice(1)}.`;
    return [code(variable), usual && code(usual), meaning + values];
  });
  return table(['Variable', 'Default', 'Meaning'], rows);
}

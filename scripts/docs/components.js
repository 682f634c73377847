// The reference of pipeline components, from their definitions.
import { stringify } from 'yaml';
import { COMPONENTS } from '../../dist/engine/components/catalogue.js';
import { code, table } from './reference.js';

const HEADINGS = { input: 'Inputs', processor: 'Processors', output: 'Outputs', codec: 'Codecs' };

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.map((choice) => code(choice.const)).join(', ');
  if (schema.format) return 'duration';
  return { string: 'text', array: 'list', object: 'map' }[schema.type] ?? schema.type;
}

function optionRows({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties)
    .filter(([, option]) => !option.not)
    .flatMap(([name, option]) => {
      const fallback = option.default === undefined ? '' : code(option.default);
      const row = [
        code(prefix + name),
        typeOf(option),
        required.includes(name) ? 'required' : fallback,
        option.description ?? '',
      ];
      return [row, ...optionRows(option, `${prefix}${name}.`)];
    });
}

function sectionOf({ name, description, schema, example }) {
  const rows = optionRows(schema);
  const options = rows.length > 0 ? table(['Option', 'Type', 'Default', 'Meaning'], rows) : '';
  const yaml = `\`\`\`yaml\n${stringify({ type: name, ...example })}\`\`\``;
  return [`### ${code(name)}`, description, options, yaml].join('\n\n');
}

export function componentPages() {
  const kinds = Object.entries(COMPONENTS).flatMap(([kind, components]) => [
    `## ${HEADINGS[kind]}`,
    ...components.map(sectionOf),
  ]);
  return { 'docs/components.md': kinds.join('\n\n') };
}

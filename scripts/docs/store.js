// The generated parts of the store's manual, by file.
import { storeApi } from '../../dist/contracts/store/api.js';
import { Surface } from '../../dist/contracts/store/declare.js';
import { FAILURES } from '../../dist/contracts/store/errors.js';
import { storeOpenApi } from '../../dist/store/discovery/openapi.js';
import { REFUSED_VARIABLES, STORE_SETTINGS } from '../../dist/store/settings.js';
import { code, operationsPage, settingsTable, shapesPage, table } from './reference.js';

const SERVICE_ADMINISTRATOR = "an administrator's sign-in or the recovery key";

function accessOf({ kind, actions = [], action, own, link }) {
  const needs = actions.map(code).join(', ');
  return {
    public: 'no credential',
    any: 'any credential',
    session: 'a password sign-in',
    admin: 'an administrator',
    system: 'an administrator',
    bootstrap: SERVICE_ADMINISTRATOR,
    'issued-key': 'a service key, even a pending one',
    'own-key': `${SERVICE_ADMINISTRATOR}, or that key itself`,
    delegated: `${SERVICE_ADMINISTRATOR}, or a delegation with ${code(action)}`,
    'repository-list': `any credential; it sees the repositories where it has ${needs}`,
    'own-job': `${needs}; your own job only`,
    repository: needs + (own ? `; your own ${own} only` : '') + (link ? ', or a link' : ''),
  }[kind];
}

function notesOf(operation) {
  return [
    `Access: ${accessOf(operation['x-arkvory-authorization'])}`,
    `Retry: ${code(operation['x-arkvory-retry'])}`,
  ];
}

function errorsTable() {
  const rows = Object.entries(FAILURES).map(([reason, [status, errorCode, message]]) => [
    status,
    code(errorCode),
    reason === errorCode ? '' : code(reason),
    message,
  ]);
  return table(['Status', 'Code', 'Reason', 'Meaning'], rows);
}

function settingsTables() {
  const refused = Object.entries(REFUSED_VARIABLES).map(([name, feature]) => [code(name), feature]);
  return [
    settingsTable(STORE_SETTINGS),
    'These ask for what Arkline does not do, so setting one stops the start. `ARKVORY_ROLE=api` is accepted.',
    table(['Variable', 'Asks for'], refused),
  ].join('\n\n');
}

export function storePages() {
  const document = storeOpenApi(Object.values(storeApi));
  const surfaces = Surface.enum.map((surface) => [
    `docs/store-api/${surface}.md`,
    operationsPage(document, surface, notesOf),
  ]);
  return {
    ...Object.fromEntries(surfaces),
    'docs/store-api/shapes.md': shapesPage(document),
    'docs/errors.md': errorsTable(),
    'docs/settings.md': settingsTables(),
  };
}

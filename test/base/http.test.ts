import { expect, onTestFinished, test } from 'vitest';
import { Answer } from '../../src/base/http/api.js';
import { HttpServer } from '../../src/base/http/server.js';
import { PlainText } from '../../src/contracts/operation.js';

function api(name: string) {
  const dialect = {
    maxJsonBytes: 100,
    bodyIdleMs: 1000,
    begin() {},
    async authenticate() {},
    authorize() {},
    renderError: (error) => new Answer(400, `${name}: ${error.kind}`),
    finish() {},
  };
  const operation = {
    id: 'list',
    summary: '',
    method: 'GET' as const,
    path: '/operations',
    responses: { 200: PlainText },
  };
  return { dialect, routes: [{ operation, handler: () => name }] };
}

test('the mount picks the handler and the dialect, for early failures too', async () => {
  const server = new HttpServer();
  server.mount('', api('root'));
  server.mount('/fleet', api('fleet'));
  const url = await server.listen('127.0.0.1', 0);
  onTestFinished(() => server.close(0));
  const text = async (path: string, method = 'GET') => (await fetch(url + path, { method })).text();

  expect(await text('/operations')).toBe('root');
  expect(await text('/fleet/operations')).toBe('fleet');
  expect(await text('/fleet/missing')).toBe('fleet: route_not_found');
  expect(await text('/fleeting')).toBe('root: route_not_found');
  expect(await text('/fleet/operations?a=b', 'POST')).toBe('fleet: method_not_allowed');
  expect(await text('/fleet/%ff')).toBe('fleet: malformed_request');
});

test('a duplicate route is refused before the server starts', () => {
  const server = new HttpServer();
  server.mount('', api('first'));
  expect(() => server.mount('', api('second'))).toThrow("already declared for route '/operations'");
});

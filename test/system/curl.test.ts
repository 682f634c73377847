import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, start } from '../support/cli.js';
import { sha256, sharedStore } from '../support/store.js';

const store = sharedStore();

const THREE_STEPS = String.raw`
set -euo pipefail
FILE=./Setup.exe
SIZE=$(stat -c %s "$FILE")
SHA=$(sha256sum "$FILE" | cut -d ' ' -f 1)

ID=$(curl -fsS -X POST "$ARKVORY_URL/api/v1/repositories/releases/uploads" \
  -H "Authorization: Bearer $ARKVORY_KEY" \
  -H "Idempotency-Key: build-1042-setup" \
  -H "Content-Type: application/json" \
  -d "{\"name\":\"Setup.exe\",\"size\":\"$SIZE\",\"sha256\":\"$SHA\",\"labels\":[\"nightly\"]}" \
  | jq -r .id)

curl -fsS -X PUT "$ARKVORY_URL/api/v1/repositories/releases/uploads/$ID/content" \
  -H "Authorization: Bearer $ARKVORY_KEY" \
  -H "Content-Type: application/octet-stream" \
  -T "$FILE" | jq '{id, status}'

curl -fL -o Setup-copy.exe \
  -H "Authorization: Bearer $ARKVORY_KEY" \
  "$ARKVORY_URL/api/v1/repositories/releases/artifacts/$ID/content"
sha256sum Setup-copy.exe
`;

test('curl reserves, sends and downloads a file with the recovery key', async () => {
  const cwd = scratchFolder();
  const bytes = randomBytes(40_000_000);
  writeFileSync(join(cwd, 'Setup.exe'), bytes);
  const env = { ARKVORY_URL: store.url, ARKVORY_KEY: store.recoveryKey };
  const { code, stdout, stderr } = await start('bash', ['-c', THREE_STEPS], { cwd, env }).done;
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('"status": "available"');
  expect(stdout).toContain(`${sha256(bytes)}  Setup-copy.exe`);
});

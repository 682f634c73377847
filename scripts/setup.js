// Makes a checkout runnable: installs the locked packages when they are missing or stale, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

function lockedPackages(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

function isInstalled() {
  const installed = lockedPackages('node_modules/.package-lock.json');
  return Object.entries(lockedPackages('package-lock.json')).every(
    ([path, { version, optional }]) =>
      path === '' || optional || installed[path]?.version === version,
  );
}

// `npm ci` builds too, through the `prepare` script.
const command = isInstalled() ? 'npm run --silent build' : 'npm ci --include=dev';
const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
process.exitCode = status ?? 1;

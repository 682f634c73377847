import { createRequire } from 'node:module';

/** This file lies two folders down, both when compiled and when bundled. */
export const PACKAGE_ROOT = new URL('../../', import.meta.url);

const manifest = createRequire(PACKAGE_ROOT)('./package.json') as { version: string };

export const VERSION: string = manifest.version;

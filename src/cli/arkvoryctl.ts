#!/usr/bin/env node
import { runRepo } from './repo/main.js';

await runRepo('arkvoryctl', process.argv.slice(2));

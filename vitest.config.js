import { defineConfig } from 'vitest/config';

// Tests start real processes, so the limits leave room for a busy two-core machine.
const limits = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...limits,
          name: 'node',
          include: ['test/**/*.test.ts'],
          exclude: ['test/system/**'],
        },
      },
      {
        test: {
          testTimeout: 600_000,
          hookTimeout: 600_000,
          name: 'system',
          include: ['test/system/**/*.test.ts'],
        },
      },
    ],
  },
});

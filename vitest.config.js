import { defineConfig } from 'vitest/config'

// These need more than Node, or more than two minutes, so `npm test` leaves them out.
const slowSuites = ['browser', 'bun', 'cluster', 'parquet', 's3', 'soak']
const setups = { cluster: 'test/cluster/hadoop/global-setup.js', s3: 'test/s3/server/global-setup.js' }

// The built package starts workers from its own files, so it must load as Node loads it.
const server = { deps: { external: [/\/dist\//] } }

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: slowSuites.map((name) => `test/${name}/**`),
          // Most tests wait on a child process, so vitest need not keep a core for itself.
          maxWorkers: '100%',
          testTimeout: 60_000,
          hookTimeout: 60_000,
          server,
        },
      },
      ...slowSuites.map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          testTimeout: 900_000,
          hookTimeout: 900_000,
          fileParallelism: false,
          globalSetup: setups[name] ?? [],
          server,
        },
      })),
    ],
  },
})

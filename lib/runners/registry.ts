import type { Runner } from './runner.js'

/** Every `--runner`, each loaded only when it is used. */
export const RUNNERS: Readonly<Record<string, () => Promise<Runner>>> = {
  local: async () => (await import('./local/local-runner.js')).runLocally,
  yarn: async () => (await import('./yarn/yarn-runner.js')).runOnYarn,
}

// The system and the runtime that this process is on.

export const IS_WINDOWS = process.platform === 'win32'
export const IS_BUN = process.versions.bun !== undefined

/** Why jobs cannot run here, if they cannot. The stream operators have no workers, and run anyway. */
export const RUNTIME_PROBLEM = IS_BUN
  ? "Jobs and the command need Node.js, because Bun does not limit a worker's memory. Run this with node."
  : undefined

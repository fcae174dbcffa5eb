// Runs Hadoop's commands from a test.

import { execFile } from 'node:child_process'

/** Runs a command in one of the environments of global-setup.js. It resolves whatever the exit status. */
export function run(env, command, args, options = {}) {
  return new Promise((resolve, reject) => {
    const settings = { maxBuffer: 256 << 20, ...options, env: { ...process.env, ...env } }
    execFile(command, args, settings, (error, stdout, stderr) => {
      if (error && typeof error.code !== 'number') reject(error)
      else resolve({ status: error?.code ?? 0, stdout, stderr })
    })
  })
}

/** Runs `hadoop jar hadoop-streaming.jar ARGS`. */
export function streaming(env, args, options) {
  return run(env, 'hadoop', ['jar', env.HADOOP_STREAMING_JAR, ...args], options)
}

// A real MinIO on a free port of 127.0.0.1, with dummy keys. It is a test program only, installed from conda-forge.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

const PREFIX = fileURLToPath(new URL('../../../.cache/minio', import.meta.url))
const PROGRAM = join(PREFIX, 'bin/minio')
const START_LIMIT_MS = 60_000
const [KEY, SECRET] = ['dummy-key-id', 'dummy-secret-key']

function install() {
  if (existsSync(PROGRAM)) return
  const args = ['create', '--yes', '--quiet', '--prefix', PREFIX, '--override-channels', '-c', 'conda-forge']
  const { error, status } = spawnSync('micromamba', [...args, 'minio-server'], { stdio: ['ignore', 2, 2] })
  if (error)
    throw new Error(
      'MinIO is installed from conda-forge with micromamba, which is not on PATH. Install it first.',
    )
  if (status !== 0) throw new Error('micromamba could not install minio-server from conda-forge.')
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** `env` holds the variables that lead a client to it, and to nothing else. */
export async function startMinio() {
  install()
  const folder = mkdtempSync(join(tmpdir(), 'minio-'))
  const address = `127.0.0.1:${await freePort()}`
  const off = { MINIO_UPDATE: 'off', MINIO_BROWSER: 'off', MINIO_CALLHOME_ENABLE: 'off' }
  const child = spawn(
    PROGRAM,
    ['server', '--quiet', '--address', address, '--certs-dir', join(folder, 'certs'), join(folder, 'data')],
    { env: { ...off, HOME: folder, MINIO_ROOT_USER: KEY, MINIO_ROOT_PASSWORD: SECRET }, stdio: 'ignore' },
  )
  const exited = once(child, 'exit')
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  async function stop() {
    process.off('exit', kill)
    kill()
    await exited
    rmSync(folder, { recursive: true, force: true })
  }

  const isReady = () =>
    fetch(`http://${address}/minio/health/cluster`).then(
      ({ ok }) => ok,
      () => false,
    )
  for (const deadline = Date.now() + START_LIMIT_MS; !(await isReady()); await delay(100)) {
    if (child.exitCode === null && Date.now() < deadline) continue
    await stop()
    throw new Error(`MinIO did not start. To see why, run: ${PROGRAM} server --address ${address} FOLDER`)
  }
  const env = {
    AWS_ENDPOINT_URL: `http://${address}`,
    AWS_ACCESS_KEY_ID: KEY,
    AWS_SECRET_ACCESS_KEY: SECRET,
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: join(folder, 'absent'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'absent'),
  }
  return { env, stop }
}

/** Gives this process a server's variables, in place of any that lead to the user's own account. */
export function useOnly(env) {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name]
  Object.assign(process.env, env)
}

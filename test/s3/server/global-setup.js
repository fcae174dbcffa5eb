import { join } from 'node:path'
import { startMinio, useOnly } from './minio.js'

export default async function setup() {
  const { env, stop } = await startMinio()
  const absent = join(import.meta.dirname, 'absent')
  useOnly({ ...env, AWS_CONFIG_FILE: absent, AWS_SHARED_CREDENTIALS_FILE: absent })
  return stop
}

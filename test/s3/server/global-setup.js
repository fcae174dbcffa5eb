import { startMinio, useOnly } from './minio.js'

export default async function setup() {
  const { env, stop } = await startMinio()
  useOnly(env)
  return stop
}

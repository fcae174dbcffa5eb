// Gives the cluster tests two environments: `inject('hadoop')` for HDFS and YARN, and
// `inject('localHadoop')` for the local job runner. RIFFLE_TEST_CLUSTER names a running cluster to reuse.

import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { localHadoop, runningCluster, startCluster, stopCluster } from './cluster.js'

export default async function setup(project) {
  const reused = process.env.RIFFLE_TEST_CLUSTER
  const folder = await mkdtemp(join(tmpdir(), 'riffle-hadoop-'))
  const home = join(folder, 'cluster')
  const removeFolder = () => rm(folder, { recursive: true, force: true })
  try {
    project.provide('localHadoop', await localHadoop(join(folder, 'local')))
    project.provide('hadoop', reused ? runningCluster(reused) : await startCluster(home, process.pid))
  } catch (error) {
    await removeFolder()
    throw error
  }
  return async () => {
    if (!reused) await stopCluster(home)
    await removeFolder()
  }
}

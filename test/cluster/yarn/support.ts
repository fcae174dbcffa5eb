// What the tests of jobs on the cluster share: a sandbox whose commands reach it, and a folder in its HDFS.

import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, inject, onTestFinished } from 'vitest'
import { readHadoopConfig } from '../../../dist/lib/storage/hadoop-config.js'
import { hdfs } from '../../../dist/lib/storage/hdfs/hdfs.js'
import { sandbox } from '../../support/sandbox.js'

export const cluster = inject('hadoop')
Object.assign(process.env, cluster)

export const ON_YARN = ['--runner', 'yarn']

/** A sandbox, with a folder of its own in HDFS as `remote`. */
export async function clusterSandbox(files = {}) {
  const box = sandbox(files)
  const remote = `hdfs:///tmp/${randomUUID()}`
  await hdfs.makeFolder(remote)
  onTestFinished(() => hdfs.remove(remote))
  const remoteNames = async (name = '') =>
    (await hdfs.list(`${remote}/${name}`)).map((entry) => entry.name).sort()
  const get = (name) => buffer(hdfs.read(`${remote}/${name}`, 0, Infinity))
  return {
    ...box,
    remote,
    remoteNames,
    get,
    async put(name, content) {
      await hdfs.makeFolder(`${remote}/${name}`.replace(/\/[^/]+$/, ''))
      await hdfs.create(`${remote}/${name}`, [Buffer.from(content)])
    },
    /** Every file of a folder in HDFS, or of one in the sandbox, by name. */
    remoteFiles: async (name) =>
      Object.fromEntries(
        await Promise.all(
          (await remoteNames(name)).map(async (file) => [file, await get(`${name}/${file}`)]),
        ),
      ),
    localFiles: (name) =>
      Object.fromEntries(box.list(name).map((file) => [file, readFileSync(box.path(name, file))])),
    /** Runs `riffle`, which must succeed. */
    async succeed(args, options = {}) {
      const result = await box.riffle(args, options)
      expect(result.status, result.stderr).toBe(0)
      return result
    },
    /** The text of a file, once a task has written it. */
    async awaitFile(name) {
      while (!existsSync(box.path(name)) || box.read(name) === '') await sleep(100)
      return box.read(name)
    },
  }
}

/** Whatever jobs have left in Riffle's and Hadoop's staging folders. */
export async function stagingLitter() {
  const folders = ['.riffle', '.staging'].map((name) => `hdfs:///user/${userInfo().username}/${name}`)
  const lists = await Promise.all(
    folders.map(async (folder) => ((await hdfs.stat(folder)) ? hdfs.list(folder) : [])),
  )
  return lists.flat().map(({ name }) => name)
}

/** What the ResourceManager says of an application. */
export async function application(id) {
  const address = readHadoopConfig().get('yarn.resourcemanager.webapp.address')
  return (await (await fetch(`http://${address}/ws/v1/cluster/apps/${id}`)).json()).app
}

/** Lines of an access log, with few enough clients and paths for keys to repeat. */
export function accessLines(count) {
  return Array.from({ length: count }, (_, index) => {
    const seconds = (index * 7919) % 86_400
    const time = new Date(seconds * 1000).toISOString().slice(11, 19)
    const request = `GET /page/${(index * 31) % 997} HTTP/1.1`
    return `10.0.${index % 7}.${index % 211} - - [17/May/2015:${time} +0000] "${request}" ${index % 13 ? 200 : 503} ${index % 5000} "-" "curl"\n`
  }).join('')
}

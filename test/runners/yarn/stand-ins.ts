// A sandbox whose jobs run in real containers, with stand-ins for Hadoop and HDFS.

import { chmodSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect } from 'vitest'
import { configFolder } from '../../storage/hadoop-folder.js'
import { redirect, serve } from '../../storage/hdfs-mocks.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

/** An HDFS in memory. A folder's content is null. */
async function serveHdfs() {
  const files = new Map([['/', null]])
  const statusOf = (path) => ({
    type: files.get(path) ? 'FILE' : 'DIRECTORY',
    pathSuffix: basename(path),
    length: files.get(path)?.length ?? 0,
    modificationTime: 1,
  })
  const host = await serve(async ({ op, offset, length, data }, response, request) => {
    const path = decodeURIComponent(request.url.replace(/^\/webhdfs\/v1|\?.*/g, ''))
    const reply = (body, status = 200) => response.writeHead(status).end(JSON.stringify(body))
    if (op === 'CREATE' && !data) return redirect(response, `http://${host}${request.url}&data=true`)
    if (op === 'CREATE' || op === 'MKDIRS') {
      files.set(path, data ? await buffer(request) : null)
      return reply({ boolean: true }, data ? 201 : 200)
    }
    if (!files.has(path)) return reply({ RemoteException: { exception: 'FileNotFoundException' } }, 404)
    if (op === 'GETFILESTATUS') return reply({ FileStatus: { ...statusOf(path), pathSuffix: '' } })
    if (op === 'OPEN') return response.end(files.get(path).subarray(+offset, +offset + +length))
    const inside = [...files.keys()].filter((name) => name.startsWith(`${path}/`))
    if (op === 'DELETE') {
      for (const name of [path, ...inside]) files.delete(name)
      return reply({ boolean: true })
    }
    const FileStatus = inside.filter((name) => dirname(name) === path).map(statusOf)
    reply({ DirectoryListing: { partialListing: { FileStatuses: { FileStatus } }, remainingEntries: 0 } })
  })
  return { host, files }
}

export async function yarnSandbox(files) {
  const hdfs = await serveHdfs()
  const box = sandbox({
    ...files,
    'bin/hadoop': `#!/bin/sh\nexec '${process.execPath}' '${ROOT}test/runners/yarn/fake-hadoop.js' "$@"`,
  })
  chmodSync(box.path('bin/hadoop'), 0o755)
  const env = {
    HADOOP_HOME: box.folder,
    HADOOP_STREAMING_JAR: box.path('bin/hadoop'),
    HADOOP_CONF_DIR: configFolder({ 'riffle.staging.dir': `webhdfs://${hdfs.host}/staging` }),
  }
  async function onYarn(args, input = '') {
    const result = await box.riffle([...args, '--runner', 'yarn'], { env, input })
    expect(result.status, result.stderr).toBe(0)
    expect([...hdfs.files.keys()]).toEqual(['/', '/staging'])
    return result
  }
  return { ...box, onYarn }
}
